"""Choose the lessons that matter to a request. No I/O."""

from collections.abc import Sequence
from datetime import datetime

from affectgraph.lessons.book import Book
from affectgraph.lessons.entry import Entry
from affectgraph.model.scenarios import Array
from affectgraph.model.teachings import SUBJECTS

_UNRELATED = 0.1
_FACT_NEARNESS, _FACT_NEED = 0.25, 0.15
_BEARS_ON = {"health": ("food", "transport", "leisure"), "faith": ("food",)}
_MOST_FACTS = 5


def rules_for(
    book: Book, near: dict[Entry, float], held: Sequence[Entry], now: datetime
) -> list[Entry]:
    """The weightiest, and those that concern the request. Age only lowers their place."""
    dials = book.dials
    bonus = {
        e: dials.relevance * max(0.0, near[e] - _UNRELATED) for e in held if e.face.kind == "rule"
    }
    sure = (e for e, more in bonus.items() if e.is_sure or e.strength * (1 + more) >= dials.briefed)
    return sorted(sure, key=lambda entry: -(entry.weight(now) ** 0.5) * (1 + bonus[entry]))


def facts_for(near: dict[Entry, float], held: Sequence[Entry], needs: Array) -> list[Entry]:
    """Those near the request or on a subject that it needs. The user's name always matters."""
    needed = dict(zip(SUBJECTS, needs.tolist(), strict=True))
    needed |= {name: max(needed[s] for s in (name, *also)) for name, also in _BEARS_ON.items()}
    worth = {
        entry: max(near[entry] / _FACT_NEARNESS, needed.get(entry.face.subject, 0) / _FACT_NEED)
        + near[entry]
        + ("name" in entry.stance.picks)
        for entry in held
        if entry.face.kind == "fact" and (entry.is_sure or entry.face.chance >= 0.4)
    }
    return sorted((e for e in worth if worth[e] >= 1.2), key=lambda e: -worth[e])[:_MOST_FACTS]
