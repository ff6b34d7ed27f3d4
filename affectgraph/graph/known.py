"""What the store already holds of something that is about to be written."""

from collections.abc import Iterable
from typing import NamedTuple

from affectgraph.graph.connection import Tx
from affectgraph.model.events import Event
from affectgraph.model.messages import Message


class Known(NamedTuple):
    events: set[str]
    """The ids of those that are in the hot graph."""
    fingerprints: bytes
    """Of every event of the scenarios that are cold."""
    forgotten: set[str]
    """The ids of the scenarios that were erased."""


def known(
    tx: Tx, *, events: Iterable[Event | Message] = (), scenarios: Iterable[str] = ()
) -> Known:
    names = {tx.rows.marker(name): name for name in scenarios}
    (row,) = tx.run(
        "import/known",
        ids=[event.id for event in events],
        scenarios=list(names.values()),
        markers=list(names),
    )
    forgotten = {names[marker] for marker in row["forgotten"]}
    return Known(set(row["seen"]), b"".join(row["cold"]), forgotten)
