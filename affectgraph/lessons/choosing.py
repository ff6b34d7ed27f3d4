"""Choose the rules and the facts that matter to a request. No I/O."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

import numpy as np

from affectgraph.lessons.index import Entry, directions, say_the_same
from affectgraph.model.scenarios import Array
from affectgraph.model.teachings import SUBJECTS, Teaching
from affectgraph.model.text import GENERIC, words_of
from affectgraph.understand import stance
from affectgraph.understand.lesson_reader import LessonReader

_READ_CHARACTERS = 2000
_MOST_RULES = 30
_UNRELATED = 0.1
_NEWLY_RELEVANT = 0.5
_RELEVANCE = 5
_FACT_NEARNESS = 0.35
_FACT_NEED = 0.15
_FACT_WORTH = 1.2
_MOST_FACTS = 5
_BEARS_ON = {"health": ("food", "transport", "leisure"), "faith": ("food",)}


class Request:
    """A request, as the lesson reader sees it."""

    def __init__(self, text: str, reader: LessonReader) -> None:
        self.text = text
        self.reader = reader
        self.words = frozenset(words_of(text[:_READ_CHARACTERS]) - GENERIC)

    @cached_property
    def vector(self) -> Array:
        """Return its unit vector."""
        return self.reader.vector(self.text)

    def nearness(self, teachings: Sequence[Teaching]) -> Array:
        """Rate from about 0 to 1 how much each teaching is about the request."""
        if not teachings:
            return np.zeros(0, np.float32)
        shares = [self._share_of(stance.rule_terms(teaching.text)) for teaching in teachings]
        return np.asarray(directions(teachings) @ self.vector + 0.4 * np.array(shares))

    def _share_of(self, words: frozenset[str]) -> float:
        """Return the share of these words that the request has. A rare word counts for more."""
        if self.words.isdisjoint(words):
            return 0.0
        return float(
            self.reader.rarity(words & self.words).sum() / (self.reader.rarity(words).sum() + 0.5)
        )


def rules_for(
    request: Request, held: Sequence[Entry], now: datetime, since: datetime | None
) -> list[Entry]:
    """Order the rules by weight and by how near they are to the request, with none twice.

    With `since`, the conversation began then and was briefed. Only rules that are newer, or are
    about the request, are then kept.
    """
    rules = [entry for entry in held if entry.kind == "rule"]
    worth = {}
    for entry, near in zip(rules, request.nearness([e.representative for e in rules]), strict=True):
        if since is None or near >= _NEWLY_RELEVANT or entry.last_at > since:
            worth[entry] = entry.weight(now) ** 0.5 * (1 + _RELEVANCE * max(0.0, near - _UNRELATED))
    best = sorted(worth, key=lambda entry: -worth[entry])[:_MOST_RULES]
    settled = [entry.representative for entry in best if entry.is_settled]
    return [
        entry
        for entry in best
        if entry.is_settled
        or not any(say_the_same(entry.representative, one, request.reader) for one in settled)
    ]


def facts_for(request: Request, held: Sequence[Entry]) -> list[Entry]:
    """Choose the facts near a request or on a subject that it needs, and the user's name."""
    facts = [entry for entry in held if entry.kind == "fact"]
    if not facts:
        return []
    needed = dict(zip(SUBJECTS, request.reader.needs(request.vector).tolist(), strict=True))
    needed |= {name: max(needed[s] for s in (name, *also)) for name, also in _BEARS_ON.items()}
    worth = {}
    for entry, near in zip(facts, request.nearness([e.representative for e in facts]), strict=True):
        subject = entry.representative.subject
        need = 0 if subject == "project" else needed.get(subject, 0) / _FACT_NEED
        is_name = "name" in stance.stance_of(entry.text, rule=False).picks
        worth[entry] = max(near / _FACT_NEARNESS, need) + near + (_FACT_WORTH + 1 if is_name else 0)
    best = sorted(
        (entry for entry in facts if worth[entry] >= _FACT_WORTH), key=lambda e: -worth[e]
    )
    return best[:_MOST_FACTS]
