"""Split a query into its topic, feelings, outcome, time and order."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import pairwise
from typing import get_args

from affectgraph.model.events import PLACES
from affectgraph.model.recall import ORDERS, Intent
from affectgraph.model.scenarios import Highlight
from affectgraph.model.text import HAN, count_words, terms
from affectgraph.understand.cues import LEFT_OFF, is_question
from affectgraph.understand.literals import is_pasted, literals_in
from affectgraph.understand.patterns import pattern, source
from affectgraph.understand.phrases import Phrase, find_phrases
from affectgraph.understand.prose import FILE_NAME
from affectgraph.understand.protocols import Asked
from affectgraph.understand.when import Window, find_window

_ASKS_FOR_A_FIX = pattern("asks_for_a_fix")
_AHEAD = pattern("ahead")
_THEN = pattern("then")
_NEGATED = re.compile(f"(?:{source('not_felt')})$")
_FELT_WITH = {
    "swearing": "anger",
    "shouting": "anger",
    "praise": "good",
    "false_claim": "bad",
    "repetition": "frustration",
}
_SURELY = 0.85
_IN_THE_TOPIC = 0.3
_IN_A_LONG_TOPIC, _LONG_TOPIC = 0.08, 3  # there, a word too many costs less than one too few
MAX_PARSED_QUERY = 600  # a long query is pasted text, whose feelings and dates are not instructions


def is_negative(feeling: str) -> bool:
    """Return whether a feeling of a query is a bad one."""
    return feeling == "bad" or any(name == feeling and p[0] < 0 for name, p in PLACES.items())


class _Query:
    """A query, with each part blanked out as it is understood. `whole` keeps every part."""

    def __init__(self, text: str, subject: Sequence[float]) -> None:
        self.text = text
        self.whole = text.lower() if len(text.lower()) == len(text) else text
        # No part of a file's name is a feeling or a date.
        self.lower = FILE_NAME.sub(lambda name: "x" * len(name[0]), self.whole)
        self._subject = subject

    def is_subject(self, start: int, end: int) -> bool:
        """Return whether the model is sure that a span is part of the subject."""
        return sum(self._subject[start:end]) >= _SURELY * (end - start)

    def blank(self, start: int, end: int) -> None:
        """Blank out a span, keeping every position."""
        self.text = self.text[:start] + "\0" * (end - start) + self.text[end:]
        self.lower = self.lower[:start] + "\0" * (end - start) + self.lower[end:]

    def topic(self, least: float) -> str:
        """Return the words left that have this chance to be the subject, if one is a keyword."""
        pairs = zip(self.text.replace("\0", " "), self._subject, strict=True)
        left = " ".join("".join(one if chance >= least else " " for one, chance in pairs).split())
        text = re.sub(f"(?<=[{HAN}]) (?=[{HAN}])", "，", left)
        return text.strip(" ,，.。?？!！:：") if terms(text) else ""


def parse_query(
    text: str, now: datetime, read: Callable[[str], Asked], filtered: bool = False
) -> Intent:
    """Split a query into its topic, feelings, outcome, time and order.

    `now` is in the user's zone. `filtered` says that a name has been taken from the text.
    The model can `read` its subject, and what it asks for. No listed phrase counts in the subject.
    """
    plain = " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").split())
    question = _ASKS_FOR_A_FIX.match(plain[:MAX_PARSED_QUERY])
    rest = text[question.end() :].strip(" ?？:：") if question else text
    if len(plain) > MAX_PARSED_QUERY or is_pasted(rest):
        pasted = {"topic": " ".join(rest.split()), "literals": literals_in(rest), "is_pasted": True}
        return Intent.model_validate(pasted | {"shows": question and "fix"})
    subject, asks = read(plain)
    query = _Query(plain, subject)
    if left_off := LEFT_OFF.search(query.lower):
        query.blank(*left_off.span())
    window = _take_window(query, now)
    wanted, avoid = _take_feelings(query)

    def likeliest(*names: str) -> str | None:
        return max(asks.keys() & names, key=asks.__getitem__, default=None)

    shows = likeliest("fix", *get_args(Highlight))
    solved = {"solved": True, "unsolved": False, None: None}[likeliest("solved", "unsolved")]
    arc = _stages(wanted, query.whole)
    if avoid and not arc:
        arc.append(("calm" if all(map(is_negative, avoid)) else "bad",))
    if shows in _FELT_WITH and not arc:
        arc.append((_FELT_WITH[shows],))
    is_framed = arc or window or filtered or left_off or asks
    is_long = count_words(query.topic(_IN_THE_TOPIC)) >= _LONG_TOPIC
    return Intent.model_validate(
        {
            "topic": query.topic(_IN_A_LONG_TOPIC if is_long else _IN_THE_TOPIC)
            if is_framed
            else plain,
            "arc": arc,
            "avoid": list(dict.fromkeys(feeling for feeling in avoid if feeling != "calm")),
            "solved": solved,
            "since": window and window[0],
            "until": window and window[1],
            "order": "latest" if left_off else likeliest(*ORDERS),
            "feeling_words": " ".join(query.whole[p.start : p.end] for p in wanted),
            "sequel": "sequel" in asks and len(arc) < 2 and shows != "fix",
            "shows": shows,
            "literals": literals_in(rest),
            "handover": bool(left_off),
            "is_question": is_question(plain),
            **{name: name in asks for name in ("like_now", "eventful", "overview")},
        }
    )


def _take_window(query: _Query, now: datetime) -> Window | None:
    """Take the time phrase out of a query, unless the query asks about what is to come."""
    found = find_window(query.lower, now)
    if found is None:
        return None
    window, span = found
    if window[1] > now and _AHEAD.search(query.lower):
        return None
    query.blank(*span)
    return window


def _take_feelings(query: _Query) -> tuple[list[Phrase], list[str]]:
    """Take the feelings out of a query. Return the wanted phrases, and the negated feelings."""
    wanted, avoid = [], []
    for phrase in find_phrases(query.lower):
        if query.is_subject(phrase.start, phrase.end):
            continue
        negation = _NEGATED.search(query.lower, 0, phrase.start)
        query.blank(negation.start() if negation else phrase.start, phrase.end)
        if negation:
            avoid.append(phrase.feeling)
        else:
            wanted.append(phrase)
    return wanted, avoid


def _stages(phrases: list[Phrase], text: str) -> list[tuple[str, ...]]:
    """Group feelings of one sign into a stage. A change of sign, or "then", starts the next."""
    stages: list[tuple[str, ...]] = [(phrase.feeling,) for phrase in phrases[:1]]
    for previous, phrase in pairwise(phrases):
        between = text[previous.end : phrase.start]
        turns = is_negative(previous.feeling) != is_negative(phrase.feeling)
        calm = "calm" in (previous.feeling, phrase.feeling) and not _THEN.search(between)
        if turns and {"after", "following"} & {*between.split()}:
            stages.insert(-1, (phrase.feeling,))
        elif (turns and not calm) or re.search(r"\bthen\b|后来|然后", between):
            stages.append((phrase.feeling,))
        elif phrase.feeling not in stages[-1]:
            stages[-1] += (phrase.feeling,)
    return stages
