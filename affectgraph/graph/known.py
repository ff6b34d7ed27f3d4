"""What the store already holds of something that is about to be written."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from affectgraph.graph.connection import Tx
from affectgraph.model import marks
from affectgraph.model.events import Event
from affectgraph.model.messages import Message

_MARKS_AT_ONCE = 20_000


class Known(NamedTuple):
    events: dict[str, str]
    """The scenario of each of those that are in the hot graph."""
    forgotten: set[str]
    """The ids of the scenarios that were erased."""


def known(
    tx: Tx, *, events: Iterable[Event | Message] = (), scenarios: Iterable[str] = ()
) -> Known:
    names = {marks.of_scenario(name): name for name in scenarios}
    found = look_up(tx, [event.id for event in events], names)
    return Known(found.events, {names[mark] for mark in found.marks})


class Found(NamedTuple):
    events: dict[str, str]
    """The scenario of each event id that is stored."""
    marks: set[str]
    """Those of the marks that something forgotten has left."""


def look_up(
    tx: Tx,
    ids: Iterable[str] = (),
    forgotten: Iterable[str] = (),
    *,
    cold_in: Iterable[str] = (),
    cold_during: tuple[datetime, datetime] | None = None,
) -> Found:
    """Look for events in the hot graph, and in the cold scenarios of these ids or this time."""
    wanted = list(ids)
    (row,) = tx.run(
        "import/known",
        ids=wanted,
        marks=list(forgotten),
        scenarios=list(cold_in),
        during=cold_during and [moment.timestamp() for moment in cold_during],
    )
    cold = {mark: home for home, seen in row["cold"] for mark in marks.of_fingerprints(seen)}
    homes = {i: cold[mark] for i in wanted if (mark := marks.of_event(i)) in cold} if cold else {}
    return Found(homes | dict(row["seen"]), set(row["forgotten"]))


def leave_marks(tx: Tx, left: Iterable[str]) -> None:
    """Keep these from being imported again."""
    listed = sorted(left)
    for start in range(0, len(listed), _MARKS_AT_ONCE):
        tx.run("forget/mark", marks=listed[start : start + _MARKS_AT_ONCE])


class Talk(NamedTuple):
    """A scenario's messages. A cold one's are in its file, and are not listed here."""

    messages: list[Message]
    cold: bool
    by_turn: bool


def talks(tx: Tx, ids: Iterable[str]) -> dict[str, Talk]:
    """Those of these scenarios that exist."""
    return {
        row["id"]: Talk(
            [
                Message(uid, row["id"], datetime.fromtimestamp(at, UTC), role, text, source=source)
                for uid, at, role, text, source in row["messages"]
            ],
            row["cold"],
            row["by_turn"],
        )
        for row in tx.run("import/talks", ids=list(ids))
    }
