"""Judge the wording of a lesson, and tidy away the insult and the run-up around it."""

import re

from affectgraph.model.text import count_words, has_chinese, printable
from affectgraph.understand.cues import SWEARS
from affectgraph.understand.patterns import pattern, source
from affectgraph.understand.stance import is_complaint

_NAME_CALLING = pattern("name_calling")
_OATH = pattern("oath")
RUN_UP = re.compile(f"^(?:{source('run_up')})+", re.IGNORECASE)
_OF_ONESELF = pattern("of_oneself")
_OWN_STATE = pattern("own_state")
_POINTS_AWAY = pattern("points_away")
_BROKEN_OFF = pattern("broken_off")


def speaks_of_oneself(sentence: str) -> bool:
    """Return whether a sentence is in the first person singular."""
    return bool(_OF_ONESELF.search(sentence))


def tells_own_state(sentence: str) -> bool:
    """Return whether the speaker says what they are or have, as in "I am colour-blind"."""
    return bool(_OWN_STATE.search(sentence))


def is_fragment(text: str) -> bool:
    """Return whether a sentence is a question, or begins or breaks off in mid-thought."""
    return bool(_BROKEN_OFF.search(text))


def vagueness(text: str) -> float:
    """Score how hard a sentence is to understand alone."""
    score = len(_POINTS_AWAY.findall(text)) + max(0, len(text) / 50 - 1.5)
    score += 2 if is_fragment(text) else 0
    score += 1 if is_complaint(text) else 0
    return score + (0.5 if count_words(text) < 3 else 0)


def tidy(sentence: str) -> str:
    """Strip insults, oaths and the run-up from a lesson, unless too little would be left."""
    text = _OATH.sub("", _NAME_CALLING.sub("", printable(sentence)))
    clauses = re.split(r"(?<=[,，])", text)
    text = "".join(c for c in clauses if not (SWEARS.search(c) and count_words(c) <= 3))
    text = " ".join(RUN_UP.sub("", text).split()).rstrip(" ,，:：;-")
    text = re.sub(r",? for the \w+ time\b", "", text)
    text = re.sub(r"\s?(?:(?<!\.)\.{2,}|…|(?<![!！?？])([!！?？])[!！?？]+)$", r"\1", text)
    return text if count_words(text) >= 2 or (text and has_chinese(text)) else printable(sentence)
