"""Tell a lesson from its opposite. Their vectors are close, so it goes by wording."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from affectgraph.model.text import terms, words_of
from affectgraph.understand.cues import plain
from affectgraph.understand.patterns import options, pattern

_NEGATES = pattern("refuses")
_CLAUSES = re.compile(r"[,;:!，；：。！]|\.\s| - |—|\b(?:but|so)\b|但是?", re.IGNORECASE)
_ONLY_IF = pattern("only_if")
_WHEN = pattern("when")
_COMPLAINT = pattern("complaint")
_CHANGES = pattern("changes")
_WHERE = pattern("where")
_NO_PLACE = frozenset(terms("english chinese detail project repo code indentation"))
_EMPTY = frozenset(
    terms(
        "use using add put make sure always never ever please want need prefer like let keep "
        "actually instead anymore longer now forward future switch changed mind fine every "
        "anything go ahead 使用 以后 一律 总是 现在 改用 改成 添加 都用"
    )
)
# What a sentence that takes a rule back may hold, whichever rule it is.
_TAKING_BACK = (
    "rule lesson instruction preference memory note one last forget drop remove delete scrap kill "
    "ditch cancel ignore disregard discard withdraw undo stop take back get rid follow apply hold "
    "remember said told asked wrong bad stupid silly outdated obsolete old mistake incorrect true "
    "valid needed right thanks ok okay yes yeah oh really"
)
_TAKING_BACK_HAN = frozenset(
    "那这這条條个個规規则則不对對错錯忘记記掉它删刪除取消作废廢过過时時请請把吧是的"
)


def _tools(names: str) -> dict[str, re.Pattern[str]]:
    return {name: re.compile(f"(?i)(?<![a-z]){name}(?![a-z])") for name in names.split()}


# Of each of these a person wants one. The first two are chosen apart for each kind of text.
_FOR_A_TEXT = options("language"), options("length")
_CHOICES = (
    _tools("npm pnpm yarn bun"),
    _tools("node bun deno"),
    _tools("pip uv poetry conda"),
    _tools("jest vitest mocha"),
    _tools("black ruff yapf"),
    _tools("pytest unittest"),
    *map(options, ("indent", "quotes", "units")),
)
_TEXTS = options("text")


class Stance(NamedTuple):
    """The terms that a sentence is for and against, and what it `picks` where only one can hold.

    `changes` says that it announces a change. `where` holds the terms that limit where it applies.
    """

    wanted: frozenset[str]
    refused: frozenset[str]
    picks: dict[str, frozenset[str]]
    changes: bool
    where: frozenset[str]


def _spans(sentence: str) -> Iterator[tuple[str, bool]]:
    """Yield each stretch of a sentence, and whether it is wanted or refused."""
    for clause in _CLAUSES.split(sentence):
        main = _WHEN.split(clause)[0]
        action, *condition = _ONLY_IF.split(main, 1)
        if condition and _NEGATES.search(action):  # "never X without Y" is about Y
            yield condition[0], True
        else:
            yield from ((span, turn % 2 == 0) for turn, span in enumerate(_NEGATES.split(main)))


def rule_terms(text: str) -> frozenset[str]:
    """Return a text's terms, without those that any rule might have."""
    words = words_of(re.sub("[了我]", " ", text)) - _EMPTY
    return frozenset(re.sub(r"(?<=\w{4})er$", "", word) for word in words)


def subject_terms(sentence: str) -> frozenset[str]:
    """Return the terms that say which rule a sentence is about. "Forget that rule" has none."""
    found = rule_terms(sentence) - rule_terms(_TAKING_BACK)
    return frozenset(term for term in found if not _TAKING_BACK_HAN.issuperset(term))


def _chosen(group: dict[str, re.Pattern[str]], text: str) -> frozenset[str]:
    return frozenset(name for name, words in group.items() if words.search(text))


def is_complaint(sentence: str) -> bool:
    """Return whether a sentence complains of what the agent did."""
    return bool(_COMPLAINT.search(_WHEN.split(sentence)[0]))


def stance_of(sentence: str, *, rule: bool) -> Stance:
    """Read what a sentence wants and refuses.

    A complaint only names a deed, so it takes no side.
    """
    text = plain(sentence)
    spans = [] if is_complaint(text) else list(_spans(text))
    wanted, refused = (" , ".join(s for s, side in spans if side is way) for way in (True, False))
    picks = {}
    if rule:
        picks = {str(number): _chosen(group, wanted) for number, group in enumerate(_CHOICES)}
        for kind in _chosen(_TEXTS, text):
            picks |= {f"{kind}{n}": _chosen(group, wanted) for n, group in enumerate(_FOR_A_TEXT)}
        picks = {slot: names for slot, names in picks.items() if len(names) == 1}
    pro, contra = rule_terms(wanted), rule_terms(refused)
    return Stance(
        pro - contra,
        contra - pro,
        picks,
        bool(_CHANGES.search(text)),
        frozenset(words_of(" ".join(_WHERE.findall(text))) - _NO_PLACE if rule else ()),
    )


def differ_in_scope(first: Stance, second: Stance) -> bool:
    """Return whether each applies where the other does not, as to Go files and Python files."""
    return bool(first.where - second.where and second.where - first.where)


def picks_alike(first: Stance, second: Stance) -> bool:
    """Return whether both make the same choice for some slot."""
    return any(second.picks.get(slot) == value for slot, value in first.picks.items())


def _picks_otherwise(first: Stance, second: Stance) -> bool:
    """Return whether they choose differently for a slot. A more exact value is no other one."""
    values = ((value, second.picks.get(slot, value)) for slot, value in first.picks.items())
    return any(not (one <= other or other <= one) for one, other in values)


def _contradicts(first: Stance, second: Stance) -> bool:
    """Return whether one refuses what the other mainly wants, or each some wish of the other."""

    def refuses(one: Stance, other: Stance) -> bool:
        flipped = other.wanted & one.refused
        named = other.wanted & (one.refused | one.wanted)
        return len(flipped) > 0.6 * len(one.refused) and len(named) > 0.5 * len(other.wanted)

    pairs = ((first, second), (second, first))
    mutual = all(len(a.refused & b.wanted) >= max(1, len(a.refused) / 2) for a, b in pairs)
    return mutual or refuses(first, second) or refuses(second, first)


def opposes(first: Stance, second: Stance, *, related: bool = True) -> bool:
    """Return whether two stances cannot both be followed.

    Sentences that are not `related` in meaning oppose each other only by a choice.
    """
    if differ_in_scope(first, second):
        return False
    return _picks_otherwise(first, second) or (related and _contradicts(first, second))


def revises(later: Stance, earlier: Stance) -> bool:
    """Return whether `later` announces a change, and is `earlier` with a word or two exchanged."""
    kept = later.wanted & earlier.wanted
    gone = earlier.wanted - kept
    new = later.wanted - kept
    return later.changes and 0 < len(new) <= 3 and 0 < len(gone) <= min(len(kept), 2)
