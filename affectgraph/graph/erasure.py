"""Delete what is forgotten, and leave the tombstones that keep imports from restoring it."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from affectgraph.errors import StorageError
from affectgraph.graph import bundles, lessons
from affectgraph.graph.codec import erasable_labels, inflate
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Node, Reads
from affectgraph.model import tombstones
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Event
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.signals import LogEntry, scenario_node
from affectgraph.model.teachings import Teaching

_BATCH_SCENARIOS = 25
_BATCH_NODES = 2000
_BATCH_TOMBSTONES = 20_000
_LEAST_MARGIN_HOURS = 30 * 24  # the log may have been written with a longer `open_hours`
_RUN_UP = 150
_PAGE = 100


def add_tombstones(ledger: Ledger, hashes: Iterable[str]) -> None:
    """Store tombstones, which keep erased things from being imported again."""
    listed = sorted(hashes)
    for start in range(0, len(listed), _BATCH_TOMBSTONES):
        ledger.run("erasure/add_tombstones", marks=listed[start : start + _BATCH_TOMBSTONES])


def drop_tombstones(ledger: Ledger, hashes: Iterable[str]) -> None:
    """Delete tombstones, so that what they stand for can be imported again."""
    ledger.run("erasure/drop_tombstones", marks=list(hashes))


def all_tombstones(reads: Reads) -> list[str]:
    """Return all of the user's tombstones."""
    return [row["tombstone"] for row in reads.run("erasure/tombstones")]


def withdraw_teachings(ledger: Ledger, teachings: Sequence[Teaching]) -> None:
    """Delete teachings that were edited or dropped, so that no older export brings them back."""
    add_tombstones(ledger, map(tombstones.of_withdrawn_teaching, teachings))
    ledger.put_teachings([], [teaching.id for teaching in teachings])


def erase_teachings(ledger: Ledger, teachings: Sequence[Teaching]) -> None:
    """Erase teachings, and leave their tombstones."""
    add_tombstones(ledger, map(tombstones.of_erased_teaching, teachings))
    ledger.put_teachings([], [teaching.id for teaching in teachings])
    ledger.erases |= bool(teachings)


def erase_scenarios(ledger: Ledger, nodes: Sequence[Node]) -> None:
    """Erase whole scenarios, and leave tombstones for them and their events."""
    ledger.erases = True
    for node in nodes:
        scenario = node.scenario
        events: list[Event] = []
        try:
            events = ledger.reads.bundle(scenario.id).events
        except StorageError as error:
            if not scenario.cold:
                raise
            logging.getLogger("affectgraph").warning(
                "%s If the file is elsewhere, delete it by hand.", error
            )
        cold = tombstones.of_event_hashes(node.event_hashes)
        add_tombstones(ledger, tombstones.left_by(scenario.id, events).union(cold))
    bundles.take_out(ledger, [node.scenario for node in nodes])


def scenarios_naming(ledger: Ledger, scenario_id: str) -> list[str]:
    """List the scenarios that name this one: by an edge, as parent, or in a belief's evidence."""
    return [row["id"] for row in ledger.run("erasure/naming", id=scenario_id)]


def entries_through(ledger: Ledger, scenario: StoredScenario, open_hours: float) -> list[LogEntry]:
    """Return the log entries of other scenarios that touched this one."""
    margin = 3600 * max(open_hours, _LEAST_MARGIN_HOURS)
    rows = ledger.run(
        "erasure/entries_through",
        id=scenario.id,
        node=scenario_node(scenario.id),
        since=scenario.opened_at.timestamp() - margin,
        until=scenario.last_at.timestamp() + margin,
    )
    return [inflate(LogEntry, row["entry"]) for row in rows]


def entries_around(
    ledger: Ledger, first: LogEntry, nodes: Collection[str]
) -> Iterator[list[LogEntry]]:
    """Yield pages of the log entries about these nodes, starting a little before `first`."""
    asked: dict[str, Any] = {"nodes": list(nodes), "domains": [n[2:] for n in nodes if n[0] == "d"]}
    asked |= {"at": first.at.timestamp(), "number": first.number, "before": _RUN_UP, "after": _PAGE}
    while rows := ledger.run("erasure/entries_near", **asked):
        yield [inflate(LogEntry, row["entry"]) for row in rows]
        asked |= {"at": rows[-1]["entry"]["at"], "number": rows[-1]["entry"]["number"], "before": 0}


def rewrite_scenario(ledger: Ledger, old: Bundle, new: Bundle) -> None:
    """Store a scenario again, now that something is erased from its events or its beliefs."""
    ledger.erases = True
    if old.scenario.cold:
        bundles.rewrite_cold_file(ledger, new)
        return
    bundles.discard_files(ledger, old.scenario.id)  # a crash may have hashes a file of it
    bundles.rewrite_events(
        ledger, (b for a, b in zip(old.events, new.events, strict=True) if a != b)
    )
    ledger.run("ledger/save_scenarios", rows=[ledger.tx.rows.scenario(new.scenario)])
    same_beliefs = (old.beliefs, old.verdicts) == (new.beliefs, new.verdicts)
    if not same_beliefs or old.scenario.cites != new.scenario.cites:
        ledger.run("erasure/clear_beliefs", id=old.scenario.id)
        ledger.put_beliefs(new.beliefs)
        ledger.add_verdicts(new.verdicts)


def clear_parent(ledger: Ledger, child: str, parent: str) -> None:
    """Unset a child's parent if it is `parent`. This needs no readable cold file."""
    if (scenario := ledger.find(child)) and scenario.parent == parent:
        ledger.put_scenario(scenario.model_copy(update={"parent": None}))


def drop_unused_domain(ledger: Ledger, scenario: StoredScenario) -> bool:
    """Delete an erased scenario's domain if unused. Returns whether its type is still in use."""
    asked = scenario.type if scenario.type in ledger.persona.type_domains else None
    (row,) = ledger.run("erasure/unused", domain=scenario.domain, type=asked)
    if row["unused"]:
        del ledger.domains[scenario.domain]
    return bool(row["type_in_use"])


def erase_some(ledger: Ledger) -> None:
    """Do one step of erasing a user. Scenarios go whole, so that none is ever seen in part."""
    ledger.erases = ledger.discarded = True
    if nodes := list(islice(ledger.reads.all_nodes(_BATCH_SCENARIOS), _BATCH_SCENARIOS)):
        erase_scenarios(ledger, nodes)
        return
    erase_teachings(ledger, lessons.outright(ledger.reads))
    for label in erasable_labels():
        if (
            ledger.run("erasure/delete_some", label=label, limit=_BATCH_NODES)[0]["deleted"]
            == _BATCH_NODES
        ):
            return
    files, folder = ledger.reads.files, ledger.persona.cold_folder
    for name in files.names(folder) if folder else ():
        files.delete(name)
    ledger.run("erasure/delete_some", label="Persona", limit=1)


def drop_if_empty(ledger: Ledger) -> None:
    """Delete the persona if it was made only to take this transaction's lock."""
    if ledger.is_new:
        ledger.run("erasure/delete_some", label="Persona", limit=1)
        ledger.discarded = True
