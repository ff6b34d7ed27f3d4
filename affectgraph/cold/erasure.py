"""Forget a scenario or a whole user. It is the one exception to append-only."""

import contextlib

from affectgraph.cold import user_erasure
from affectgraph.cold.tier import Tier, discard
from affectgraph.errors import DamagedFileError
from affectgraph.graph.bundles import add_beliefs, bundle_of
from affectgraph.graph.codec import inflate
from affectgraph.graph.connection import Tx
from affectgraph.graph.known import leave_marks
from affectgraph.model.bundles import event_without
from affectgraph.model.events import Event
from affectgraph.model.scenarios import StoredScenario, no_scenario
from affectgraph.model.signals import LogEntry, Reached, domain_node, scenario_node
from affectgraph.upkeep.rebuild import replay
from affectgraph.writing.ledger import Ledger
from affectgraph.writing.service import Writes


def forget_scenario(writes: Writes, tier: Tier, scenario_id: str) -> None:
    writes.transact([], lambda writer: _erase(writer.ledger, tier, scenario_id), insist=True)


def _erase(ledger: Ledger, tier: Tier, scenario_id: str) -> None:
    tx, rows = ledger.tx, ledger.tx.rows
    found = tx.run("read/contents", ids=[scenario_id], segments=False)
    if not found:
        if ledger.persona.litter:
            return  # an earlier try was cut off before it deleted the files
        raise no_scenario(scenario_id)
    scenario = inflate(StoredScenario, found[0]["scenario"])
    ends = {edge[end] for edge in found[0]["edges"] for end in ("source", "target")}
    citing = {row["id"] for row in tx.run("forget/citing", id=scenario_id)}
    if ledger.persona.shelf:
        files = tier.files.names(ledger.persona.shelf, scenario_id)
        discard(ledger, files)
    for neighbour in sorted({*ends, *citing, *found[0]["children"]} - {scenario_id}):
        _erase_from(ledger, tier, neighbour, scenario_id)

    node = scenario_node(scenario_id)
    (traces,) = tx.run("forget/traces", id=scenario_id, nodes=[node])
    calls = [rows.event(event_without(inflate(Event, row), scenario_id)) for row in traces["calls"]]
    entries = [_bypassing(ledger, inflate(LogEntry, row), node) for row in traces["entries"]]
    tx.save("write/save_signals", [rows.entry(entry) for entry in entries])
    tx.run("cold/empty", ids=[scenario_id])
    log = rows.log_prefix(scenario_id)
    (left,) = tx.run("forget/scenario", id=scenario_id, type=scenario.type, log=log, calls=calls)
    leave_marks(tx, user_erasure.marks_of(found[0], tier.files))

    persona, tally = ledger.persona, scenario.tally
    ledger.change_persona(
        cold=persona.cold - scenario.cold,
        segments=persona.segments - (0 if scenario.cold else tally.segments),
        met=persona.met - tally.met,
        missed=persona.missed - tally.missed,
        boundaries=tuple(b for b in persona.boundaries if b.scenario_id != scenario_id),
        type_domains={
            t: d
            for t, d in persona.type_domains.items()
            if left["type_in_use"] or t != scenario.type
        },
    )
    replay(ledger)


def _erase_from(ledger: Ledger, tier: Tier, neighbour: str, gone: str) -> None:
    tx = ledger.tx
    (contents,) = tx.run("read/contents", ids=[neighbour], segments=False)
    if contents["scenario"]["cold"]:
        with contextlib.suppress(DamagedFileError):
            tier.refile(ledger, tier.whole(contents).without_mention_of(gone))
        return
    if ledger.persona.shelf:  # a crash may have left a file of it
        discard(ledger, tier.files.names(ledger.persona.shelf, neighbour))
    if gone in contents["scenario"].get("cites", ()):
        bundle = bundle_of(contents).without_mention_of(gone)
        tx.run("beliefs/clear", id=neighbour)
        tx.save("write/save_scenarios", [tx.rows.scenario(bundle.scenario)])
        add_beliefs(tx, [bundle])


def _bypassing(ledger: Ledger, entry: LogEntry, gone: str) -> LogEntry:
    """A scenario that a signal reached through the forgotten one keeps what came by its domain."""
    lost, kept = {gone}, {}
    for reached in entry.reached:
        if reached.node in lost or reached.via in lost:
            lost.add(reached.node)
        else:
            kept[reached.node] = reached
    for reached in entry.reached:
        if reached.node in lost - {gone} and reached.changed:
            scenario = ledger.find(reached.node[2:]) if reached.node.startswith("s:") else None
            home = kept.get(domain_node(scenario.domain)) if scenario else None
            if home and (reach := home.reach * ledger.rules.hop_decay) > ledger.rules.reach_floor:
                kept[reached.node] = Reached(reached.node, reach, home.node, True)
    return entry.model_copy(update={"reached": tuple(kept.values()), "moved": ()})


def forget_user(writes: Writes, tier: Tier) -> int:
    """Returns how many scenarios there were."""

    def begin(tx: Tx) -> int:
        ledger = Ledger(tx, writes.rules)
        ledger.change_persona(erasing=True)
        ledger.save()
        (sizes,) = tx.run("read/sizes")
        return int(sizes["hot_scenarios"] + sizes["cold_scenarios"])

    count = writes.graph.write(begin)
    user_erasure.finish(writes.graph, tier.files)
    return count
