"""Describe a user's message by its wording, and by the cues that the model read in it."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from affectgraph.actions.checks import allowed_in
from affectgraph.model.annotations import BoundaryRequest, Delivery, Opening, Speech
from affectgraph.model.beliefs import Band, Boundary, BoundaryKind
from affectgraph.model.events import Spoken
from affectgraph.model.text import count_words, has_chinese, quote, words_of
from affectgraph.understand.cue_reader import Cues, skim
from affectgraph.understand.patterns import options, pattern
from affectgraph.understand.prose import own_words, sentences

# How many characters of a message the patterns read.
_START = 2000
_LONG_START = 4000


_DENIAL = pattern("denial")
_FAREWELL = pattern("farewell")
_HIGHLY_SENSITIVE = pattern("sensitive")
LEFT_OFF = pattern("left_off")
_GO_ON = pattern("go_on")
_REFERS_BACK = pattern("refers_back")
_OF_A_PERSON = pattern("of_a_person")
_NEGATION = pattern("negation")
_SECOND_CLAUSE = pattern("second_clause")

# A verdict is often three words before a long request, which drowns them for the reader.
_VERDICT = pattern("verdict")
_BUT = pattern("but")
_SHARP = pattern("sharp")
SWEARS = pattern("swears")
_REPEATS = pattern("repeats")
_SHOUTS = re.compile(r"\b[A-Z]{2,}\W+[A-Z]{2,}\W+[A-Z]{2,}\b|[!?！？]{3}")
_TECHNICAL = re.compile(
    r"`[^`]|\w/\w+[/.]\w|\w\.(?:py|js|ts|tsx|go|rs|java|json|ya?ml|toml|md|sql|sh)\b|\w\(\)"
    r"|\b[a-z]+_[a-z]+|\b[a-z]+[A-Z][a-z]+|\s--\w|\b(?:git|npm|pip|docker|PR|API|CI|commit|branch)\b"
)
_TROUBLE = pattern("trouble")

_OF_ONESELF = pattern("of_oneself")

_PEOPLE = options("person")

_SIGNS: dict[str, Spoken] = {
    "leaving": "leaving",
    "hint": "hint",
    "person": "asked_for_person",
    "back": "came_back",
    "broken": "promise_broken",
    "staying": "staying",
    "distrust": "distrust",
    "crisis": "crisis",
    "safe": "safe",
}
# The labels that set and lift each kind of boundary.
_BOUNDARIES: dict[BoundaryKind, tuple[str, str]] = {
    "topic": ("close", "open"),
    "gaze": ("gaze", "gaze_ok"),
    "distance": ("distance", "distance_ok"),
}
_SURELY_LIFTS = 0.8


def read_speech(text: str, cues: Sequence[Cues]) -> Speech:
    """Read the wording of a user's message. Pasted logs and code say nothing of its tone."""
    typed = own_words(text)
    start = typed[:_LONG_START]
    said = {label for one in cues for label in one.chances if one.says(label)}
    return Speech(
        typed=quote(typed),
        word_count=count_words(typed),
        keywords=frozenset(words_of(text[:_START])),
        opening=opening_of(text),
        is_chinese=has_chinese(text),
        is_technical=bool(_TECHNICAL.search(text[:_START])),
        reports_failure=bool(_TROUBLE.search(text[:_LONG_START])),
        is_negated=is_negated(start),
        opens_with_praise=_opens_with_praise(text),
        is_sharp=bool(_SHARP.search(start[:_START])),
        shouts=bool(_SHOUTS.search(start)),
        swearing=_swearing(start),
        repeats_itself=bool(_REPEATS.search(start)),
        denies_distress=is_denial(text),
        is_farewell=is_farewell(text),
        takes_leave=_ends_on_farewell(text),
        deliveries=tuple(_deliveries(cues)),
        person=person_in(start),
        signs=frozenset(sign for label, sign in _SIGNS.items() if label in said),
        boundaries=tuple(boundary_requests(cues)),
        allows=allowed_in(start),
    )


def _deliveries(cues: Sequence[Cues]) -> Iterator[Delivery]:
    """Yield the user's word on what they wait for. Thanks alone does not say that it came."""
    for one in cues:
        waits = one.says("waiting") or one.says("broken")
        if waits or (one.says("came") and not is_question(one.text)):
            came = one.chances.get("came", 0) > one.chances.get("waiting", 0) and one.says("came")
            yield Delivery(came, one.awaited, frozenset(words_of(one.text)))


def people_in(text: str) -> list[str]:
    """List the other people that a text names by their relation to the user, in its order."""
    found = (
        (match.start(), name) for name, words in _PEOPLE.items() for match in words.finditer(text)
    )
    return [name for _, name in sorted(found)]


def person_in(text: str) -> str:
    """Return the last of the `people_in` a text, if any."""
    return "".join(people_in(text)[-1:])


def plain(text: str) -> str:
    """Strip a text and straighten its apostrophes."""
    return text.replace("’", "'").strip()


def is_question(text: str) -> bool:
    """Return whether a text ends in a question mark."""
    return text.rstrip().endswith(("?", "？"))


def _says_little_but(pattern: re.Pattern[str], text: str, others: int) -> bool:
    """Return whether a text matches, with at most `others` keywords beside the match."""
    rest, found = pattern.subn(" ", plain(text[:500]))
    return bool(found) and len(words_of(rest)) <= others * (2 if has_chinese(rest) else 1)


def is_denial(text: str) -> bool:
    """Return whether a text says "I'm fine" and little else, unlike "I'm fine, but he is ill"."""
    return _says_little_but(_DENIAL, text, 1) and sensitivity_of(_DENIAL.sub("", text)) != "high"


def is_farewell(text: str) -> bool:
    """Return whether a text says goodbye and little else."""
    return _says_little_but(_FAREWELL, text, 2) and not is_question(text)


def _ends_on_farewell(text: str) -> bool:
    return any(map(is_farewell, clauses(text[-200:])[-2:])) and not text.rstrip().endswith("?")


def _opens_with_praise(text: str) -> bool:
    """Return whether a message begins with a good verdict that no "but" takes back."""
    opening = " ".join(sentences(text[:300])[:2])[:60]
    praise = _VERDICT.search(opening)
    return praise is not None and not _BUT.search(opening[: praise.end() + 25])


def _swearing(typed: str) -> int:
    """Score the swearing in a message, from 0 to 5."""
    oaths = min(len(SWEARS.findall(typed)), 3)
    return oaths + 2 if oaths and "fuck" in typed.lower() else oaths


def opening_of(text: str) -> Opening:
    """Read what the start of a message says about the conversation that it belongs to."""
    return Opening(frozenset(words_of(text[:600])), bool(_REFERS_BACK.search(text[:200])))


def takes_work_up(text: str, *, is_first: bool) -> bool:
    """Return whether a message asks where the work was left, or as the first only says to go on."""
    return bool(LEFT_OFF.search(text[:_START])) or (is_first and _says_little_but(_GO_ON, text, 2))


def clauses(text: str) -> list[str]:
    """Split a text at its punctuation and at "but"."""
    parts = re.split(r"[.,;!?。，；！？\n]|\bbut\b|但是", plain(text))
    return [part for part in parts if part.strip()]


def is_negated(text: str) -> bool:
    """Return whether a text holds a negation."""
    return bool(_NEGATION.search(plain(text)))


def is_one_proposition(text: str) -> bool:
    """Return whether a text makes a single statement."""
    return not _SECOND_CLAUSE.search(text.strip())


def sensitivity_of(text: str, *, observed: bool = False) -> Band:
    """Rate how private a text is. What was `observed` of a body or manner is always private."""
    if _HIGHLY_SENSITIVE.search(text):
        return "high"
    return "medium" if observed and _OF_A_PERSON.search(text) else "low"


def sets_boundary(text: str) -> bool:
    """Return whether a text seems to ask for a boundary, by its n-grams alone."""
    return any(skim(one).says(sets) for one in sentences(text) for sets, _ in _BOUNDARIES.values())


def boundary_requests(cues: Sequence[Cues]) -> Iterator[BoundaryRequest]:
    """Yield what a message lifts and then what it sets, so that setting wins."""
    for lifts, one, (kind, (sets, opens)) in product((True, False), cues, _BOUNDARIES.items()):
        erases = kind == "topic" and not lifts and one.says("forget")
        if one.chances.get(opens, 0) >= _SURELY_LIFTS if lifts else erases or one.says(sets):
            named = list(filter(words_of, one.subjects)) if kind == "topic" else []
            yield from (BoundaryRequest(kind, topic, lifts, erases) for topic in named or [""])


def is_personal(boundary: Boundary) -> bool:
    """Return whether a boundary closes a part of the user's life, and not a detail of the work."""
    return sensitivity_of(boundary.topic) != "low" or bool(_OF_ONESELF.search(boundary.topic))
