"""Delete what is forgotten, and leave the marks that keep imports from restoring it."""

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

_SCENARIOS, _NODES, _MARKS = 25, 2000, 20_000
_LEAST_MARGIN_HOURS = 30 * 24  # the log may have been written with a longer `open_hours`
_RUN_UP, _PAGE = 150, 100


def add_tombstones(ledger: Ledger, left: Iterable[str]) -> None:
    """Keep these from being imported again."""
    listed = sorted(left)
    for start in range(0, len(listed), _MARKS):
        ledger.run("erasure/leave_marks", marks=listed[start : start + _MARKS])


def drop_tombstones(ledger: Ledger, left: Iterable[str]) -> None:
    ledger.run("erasure/drop_marks", marks=list(left))


def all_tombstones(reads: Reads) -> list[str]:
    return [row["mark"] for row in reads.run("erasure/marks")]


def withdraw_teachings(ledger: Ledger, teachings: Sequence[Teaching]) -> None:
    """Delete teachings that were edited or dropped, so that no older export brings them back."""
    add_tombstones(ledger, map(tombstones.of_withdrawn_teaching, teachings))
    ledger.put_teachings([], [teaching.id for teaching in teachings])


def erase_teachings(ledger: Ledger, teachings: Sequence[Teaching]) -> None:
    add_tombstones(ledger, map(tombstones.of_erased_teaching, teachings))
    ledger.put_teachings([], [teaching.id for teaching in teachings])
    ledger.erases |= bool(teachings)


def erase_scenarios(ledger: Ledger, nodes: Sequence[Node]) -> None:
    ledger.erases = True
    for node in nodes:
        scenario, events = node.scenario, list[Event]()
        try:
            events = ledger.reads.bundle(scenario.id).events
        except StorageError as error:
            if not scenario.cold:
                raise
            logging.getLogger("affectgraph").warning(
                "%s If the file is elsewhere, delete it by hand.", error
            )
        cold = tombstones.of_event_hashes(node.fingerprints)
        add_tombstones(ledger, tombstones.left_by(scenario.id, events).union(cold))
    bundles.take_out(ledger, [node.scenario for node in nodes])


def scenarios_naming(ledger: Ledger, scenario_id: str) -> list[str]:
    """The scenarios that name it: by an edge, as their parent, or in a belief's evidence."""
    return [row["id"] for row in ledger.run("erasure/naming", id=scenario_id)]


def entries_through(ledger: Ledger, scenario: StoredScenario, open_hours: float) -> list[LogEntry]:
    """Other scenarios' log entries that touched it."""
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
    """Pages of the log entries that concern these nodes, from a little before `first` onward."""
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
    bundles.discard_files(ledger, old.scenario.id)  # a crash may have left a file of it
    bundles.rewrite_events(
        ledger, (b for a, b in zip(old.events, new.events, strict=True) if a != b)
    )
    ledger.run("ledger/save_scenarios", rows=[ledger.tx.rows.scenario(new.scenario)])
    if (old.beliefs, old.verdicts) != (
        new.beliefs,
        new.verdicts,
    ) or old.scenario.cites != new.scenario.cites:
        ledger.run("erasure/clear_beliefs", id=old.scenario.id)
        ledger.put_beliefs(new.beliefs)
        ledger.add_verdicts(new.verdicts)


def clear_parent(ledger: Ledger, child: str, parent: str) -> None:
    """Clear its parent if that is the forgotten one, even where its cold file cannot be read."""
    if (scenario := ledger.find(child)) and scenario.parent == parent:
        ledger.put_scenario(scenario.model_copy(update={"parent": None}))


def drop_unused_domain(ledger: Ledger, scenario: StoredScenario) -> bool:
    """Delete its domain if nothing else uses that. Says whether another scenario has its type."""
    asked = scenario.type if scenario.type in ledger.persona.type_domains else None
    (row,) = ledger.run("erasure/unused", domain=scenario.domain, type=asked)
    if row["unused"]:
        del ledger.domains[scenario.domain]
    return bool(row["type_in_use"])


def erase_some(ledger: Ledger) -> None:
    """One step of forgetting a user. A scenario goes whole, so that none is seen in part."""
    ledger.erases = ledger.discarded = True
    if nodes := list(islice(ledger.reads.all_nodes(_SCENARIOS), _SCENARIOS)):
        erase_scenarios(ledger, nodes)
        return
    erase_teachings(ledger, [t for t in lessons.taught(ledger.reads)[0] if t.is_outright])
    for label in erasable_labels():
        if ledger.run("erasure/delete_some", label=label, limit=_NODES)[0]["deleted"] == _NODES:
            return
    files, folder = ledger.reads.files, ledger.persona.cold_folder
    for name in files.names(folder) if folder else ():
        files.delete(name)
    ledger.run("erasure/delete_some", label="Persona", limit=1)


def drop_if_empty(ledger: Ledger) -> None:
    """Taking the lock makes a persona. One that was made only for that goes again."""
    if ledger.is_new:
        ledger.run("erasure/delete_some", label="Persona", limit=1)
        ledger.discarded = True
