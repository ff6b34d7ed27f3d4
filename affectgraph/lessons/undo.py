"""Take back a change to the lessons, while nothing else has changed them."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from affectgraph.errors import InvalidInputError
from affectgraph.graph import lessons
from affectgraph.graph.reads import View
from affectgraph.lessons.service import Lessons
from affectgraph.model.teachings import LessonNote, Teaching
from affectgraph.recall.as_of import Views
from affectgraph.write.writer import Writer


class _Stored(NamedTuple):
    """All that accepting, editing and dropping can change, and the stamp of that state."""

    stamp: str
    calls: dict[str, Teaching]
    drops: dict[str, datetime | None]


def undoable(
    views: Views, service: Lessons, change: Callable[[], object]
) -> Callable[[Writer], None]:
    """Make a change, and return the work that undoes it."""

    def read(view: View) -> _Stored:
        known = service.known_then(view._replace(now=datetime.max.replace(tzinfo=UTC)))
        calls = {one.id: one for one in known.teachings if one.is_outright}
        return _Stored(view.persona.taught, calls, {n.id: n.dropped_at for n in known.notes})

    before = views.as_of(datetime.now(UTC), read)
    change()
    after = views.as_of(datetime.now(UTC), read)
    gone = [one for name, one in before.calls.items() if after.calls.get(name) != one]
    new = [name for name, one in after.calls.items() if before.calls.get(name) != one]
    notes = [
        LessonNote(id=name, dropped_at=before.drops.get(name))
        for name, at in after.drops.items()
        if at != before.drops.get(name)
    ]
    return partial(_undo, after.stamp, gone, new, notes)


def _undo(
    stamp: str, gone: list[Teaching], new: list[str], notes: list[LessonNote], writer: Writer
) -> None:
    if writer.ledger.persona.taught != stamp:
        raise InvalidInputError("The lessons have changed since, so this cannot be undone.")
    lessons.put_back(writer.ledger, gone, new, notes)
