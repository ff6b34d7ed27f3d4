"""Tell a lesson from its opposite. Their vectors are close, so it goes by wording."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from affectgraph.model.text import terms, words_of
from affectgraph.understand.cues import cue, plain

_NEGATES = cue(
    r"not|no(?: more| longer| need)?|never|\w{1,12}n't|dont|stop(?= \w+ing)|quit|avoid|forget|skip"
    r"|without|instead of|rather than|drop(?:ped)?|hate|dislike|gave up"
    r"|(?:moved|switched)(?: away)? from",
    "而不是|不(?:[要用再许許准得能必]|需要)?|[别別勿]|禁止|避免|忘[记記了]|没有?|[讨討][厌厭]|戒了?",
)
_CLAUSES = re.compile(r"[,;:!，；：。！]|\.\s| - |—|\b(?:but|so)\b|但是?", re.IGNORECASE)
_ONLY_IF = cue("until|unless|without", "除非")
_WHEN = cue("before|after|when|while|because|if", "因[为為]|如果")
_COMPLAINT = cue(
    r"why|didn'?t|you(?:'re| are| were| have|'ve| keep| never| did| just| still| haven't|\s\w+ed)",
    "[为為]什[么麼]|怎[么麼]|你(?:[又还還没沒在]|根本|一直|是不是)",
)
_CHANGES = cue(
    r"actually|instead|any ?more|no longer|now|from here on|these days|changed|change of"
    r"|switch(?:ed|ing)?|moved|migrated|(?:my|our) new|second thoughts?",
    "改|[换換]|搬|[现現]在|不再|新|[迁遷]",
)
_WHERE = re.compile(
    r"\b(?:in|for|on|when) [^,.;]*|[^，。,]{0,60}?(?:里|中(?!文)|文件|[时時]候?)(?=.)",
    re.IGNORECASE,
)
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


def _options(**named: str) -> dict[str, re.Pattern[str]]:
    """Compile each option's cue, given as "english" or "english/chinese"."""
    return {name: cue(*f"{words}/(?!)".split("/")[:2]) for name, words in named.items()}


def _tools(names: str) -> dict[str, re.Pattern[str]]:
    return _options(**{name: name for name in names.split()})


# Of each of these a person wants one. The first two are chosen apart for each kind of text.
_FOR_A_TEXT = (
    _options(
        english="english/英[文语語]",
        chinese="chinese|mandarin/中文|[汉漢][语語]",
        japanese="japanese/日[文语語]",
        spanish="spanish",
        german="german",
        french="french",
    ),
    _options(
        short=r"short(?:er)?|brief|concise|terse/[简簡][短洁潔]|短一[点點]",
        long=r"long(?:er)?|detail(?:ed)?|verbose/[详詳][细細]",
    ),
)
_CHOICES = (
    _tools("npm pnpm yarn bun"),
    _tools("node bun deno"),
    _tools("pip uv poetry conda"),
    _tools("jest vitest mocha"),
    _tools("black ruff yapf"),
    _tools("pytest unittest"),
    _options(tabs="tabs/制表符", spaces=r"spaces/空格"),
    _options(single="single quotes/[单單]引[号號]", double="double quotes/[双雙]引[号號]"),
    _options(metric="metric|celsius/公制|[摄攝]氏", imperial="imperial|fahrenheit/英制|[华華]氏"),
)
_TEXTS = _options(
    comments="comments?|docstrings?/[注註][释釋解]",
    commits="commits?/提交",
    documents="docs?|documentation|readme/文[档檔]",
    replies=r"answers?|repl(?:y|ies)|respon\w+|speak|talk|expla\w+|be/回[答复覆]|交流|[说說]|解[释釋]",
)
# A person has one of each of these at a time.
_HELD = {
    "home": r"\b(?:i|we)(?:'m|'re|'ve| am| are| have)? (?:now |just |recently |currently )?"
    r"(?:li(?:ve|ving) (?:in|at|on)(?! an? )|based in|(?:moved|relocated)(?: house)? to)"
    r"|\b(?:my|our) (?:new |home |current )*address(?: is| has changed to|:)"
    r"|我们?(?:家|[现現]在|目前|已[经經]|[刚剛]|上[个個]?[周月]|最近)*(?:住在?|搬家?[到去])"
    r"|我家?的?新?地址(?:是|改[成为為到])|^新地址是|^new address\b|^(?:just )?moved to",
    "name": r"\bcall me|\bmy name(?: is|'s)|\bi go by|叫我|我叫|我的名字[是叫]",
    "job": r"\bi(?:'m| am)? (?:now )?work(?:ing)? (?:at|for)|\bi (?:just )?(?:joined|started at)"
    r"|\bnew job at|我(?:[现現]在)?在(?=.{1,12}(?:工作|上班))",
    "age": r"\bi(?:'m| am| just turned| turned) (?=\d\d\b)|我今年",
}
_OWN = re.compile(
    r"\b(?:my|our) (?:new |current )?(?P<slot>phone(?: number)?|number|e-?mail|time ?zone|budget"
    r"|car|laptop|editor|manager|boss|doctor|birthday|(?:default|main) branch|database|office"
    r"|favou?rite \w+)(?: address)? (?:is|has changed to)\b"
    r"|我们?的?新?(?P<han>手[机機][号號]|[电電][话話]|[邮郵]箱|[预預]算|生日|[时時][区區])[码碼]?(?:是|[改换換]成)",
    re.IGNORECASE,
)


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


def _chosen(options: dict[str, re.Pattern[str]], text: str) -> frozenset[str]:
    return frozenset(name for name, words in options.items() if words.search(text))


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
    for slot, pattern in _HELD.items():
        if found := re.search(pattern, wanted, re.IGNORECASE):
            picks[slot] = rule_terms(wanted[found.end() :])
    if found := _OWN.search(wanted):
        picks[(found["slot"] or found["han"]).lower()] = rule_terms(wanted[found.end() :])
    pro, contra = rule_terms(wanted), rule_terms(refused)
    return Stance(
        pro - contra,
        contra - pro,
        {slot: value for slot, value in picks.items() if value},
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
