"""Forget a scenario or a whole user. It is the one exception to append-only."""

import contextlib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from affectgraph import hook_files
from affectgraph.affect.moods import States, at_rest, values_at
from affectgraph.errors import DamagedFileError, FormatError, NotFoundError
from affectgraph.graph import bundles, erasure, lessons, records
from affectgraph.graph.ledger import Ledger
from affectgraph.hook_files import HookFiles
from affectgraph.loaders.options import Options
from affectgraph.loaders.sources import size_and_mtime
from affectgraph.loaders.tail import Tail
from affectgraph.model import tombstones
from affectgraph.model.limits import check_name
from affectgraph.model.results import ErasureKind
from affectgraph.model.scenarios import no_scenario
from affectgraph.model.signals import (
    DIMENSIONS,
    LogEntry,
    Reached,
    Rules,
    domain_node,
    scenario_node,
)
from affectgraph.upkeep.erasing_messages import edits_of
from affectgraph.write.moods import replay_moods
from affectgraph.write.queue import Queue
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_SHORT_LOG = 1000
_CONVERGED = 3e-4


def forget(writes: Writes, queue: Queue, scenario_id: str, kind: ErasureKind = "scenario") -> None:
    """Erase a scenario and all that was derived from it."""
    with queue.erasing(writes.store.user, check_name(scenario_id, "The scenario id")):
        unread = _unread_turns(queue, writes, scenario_id)

        def work(writer: Writer) -> None:
            _erase(writer, scenario_id, kind)
            erasure.add_tombstones(writer.ledger, unread)

        writes.transact([], work, insist=True)


def forget_user(writes: Writes, queue: Queue) -> int:
    """Erase all of a user, and return how many scenarios there were."""
    with queue.erasing(writes.store.user, None):
        writes.jobs.finish()  # queued events must be back in their scenarios, to leave tombstones
        if unread := _unread_turns(queue, writes, None):
            writes.store.write(lambda ledger: erasure.add_tombstones(ledger, unread))
        HookFiles(queue.home, writes.store.user).clear()
        sizes = writes.store.reads.sizes()
        count = sizes["hot_scenarios"] + sizes["cold_scenarios"]
        writes.store.begin_erasing(count)
        writes.jobs.finish()
    return count


def _unread_turns(queue: Queue, writes: Writes, scenario_id: str | None) -> set[str]:
    """Return tombstones for the unread turns of a conversation's transcript, or with None of all.

    A hook goes on storing a forgotten conversation, from the turn after the last tombstone.
    """
    files = HookFiles(queue.home, writes.store.user)
    left: set[str] = set()
    for path in [files.note(scenario_id)] if scenario_id else files.notes.glob("*.json"):
        note, cursor = hook_files.read(path), hook_files.read(path.with_suffix(".read"))
        with contextlib.suppress(FormatError, OSError, KeyError, TypeError):
            transcript, name = Path(note["transcript"]), note["id"]
            if cursor.get("stamp") != list(size_and_mtime(transcript)):
                batches = Tail(transcript, Options(), name, note["folder"]).new_messages()
                left |= {tombstones.of_event(message.id) for batch in batches for message in batch}
                left |= {tombstones.of_scenario(name), tombstones.of_events_in(name)}
    return left


def forget_older(writes: Writes, queue: Queue, before: datetime) -> int:
    """Erase the scenarios and taught lessons older than `before`. Returns how many scenarios."""
    writes.jobs.finish()
    reads = writes.store.reads
    erased = 0
    for scenario_id in reads.idle_since(before):
        with contextlib.suppress(NotFoundError):  # another server was first
            if reads.node(scenario_id).scenario.last_at < before:
                forget(writes, queue, scenario_id, "retention")
                erased += 1
    if taught := [t for t in lessons.outright(reads) if t.at < before]:
        writes.transact([], lambda writer: erasure.erase_teachings(writer.ledger, taught))
    return erased


def _erase(writer: Writer, scenario_id: str, kind: ErasureKind) -> None:
    """Erase a scenario under the lock, with every mention of it and its effect on the moods."""
    ledger = writer.ledger
    node = scenario_node(scenario_id)
    found = ledger.reads.nodes([scenario_id])
    if not found:
        if ledger.persona.files_to_delete:
            return  # an earlier try was cut off before it deleted the files
        raise no_scenario(scenario_id)
    scenario = found[0].scenario
    sources = lessons.taught_in(ledger.reads, scenario_id)
    erasure.erase_teachings(ledger, edits_of(ledger.reads, sources)[0])
    bundles.discard_files(ledger, scenario_id)
    for name in sorted({*erasure.scenarios_naming(ledger, scenario_id)} - {scenario_id}):
        with contextlib.suppress(DamagedFileError):
            old = ledger.reads.bundle(name)
            erasure.rewrite_scenario(ledger, old, old.without_mention_of(scenario_id))
        erasure.clear_parent(ledger, name, scenario_id)
    passed_through = erasure.entries_through(ledger, scenario, writer.rules.open_hours)
    sent = [e for e in ledger.reads.log_of([scenario_id])[scenario_id] if e.kind == "signal"]
    bypassing = [_bypassing(ledger, writer.rules, entry, node) for entry in passed_through]
    rerouted = [
        new for old, new in zip(passed_through, bypassing, strict=True) if _spread_from(old, node)
    ]
    whole_log = ledger.persona.signals <= _SHORT_LOG
    if not whole_log and (rerouted or any(entry.reached for entry in sent)):
        _undo_mood_changes(writer, scenario_id, sent, rerouted)
    ledger.rewrite_entries(bypassing)
    erasure.erase_scenarios(ledger, found)
    records.note_erasure(ledger, kind, scenario_id, 1)

    persona = ledger.persona
    type_in_use = erasure.drop_unused_domain(ledger, scenario)
    ledger.change_persona(
        boundaries=tuple(b for b in persona.boundaries if b.scenario_id != scenario_id),
        type_domains={
            t: d for t, d in persona.type_domains.items() if type_in_use or t != scenario.type
        },
    )
    if whole_log and (sent or rerouted):
        replay_moods(ledger, writer.rules)


def _spread_from(entry: LogEntry, node: str) -> bool:
    return any(reached.via == node for reached in entry.reached)


def _undo_mood_changes(
    writer: Writer, gone: str, sent: Sequence[LogEntry], rerouted: Sequence[LogEntry]
) -> None:
    """Remove a scenario's effect from the moods, at a cost that does not grow with the log.

    The stretch that it touched is replayed with it and without, until the two agree, and each mood
    moves by the difference.
    """
    ledger, rules = writer.ledger, writer.rules
    changed = [*sent, *rerouted]
    nodes = {reached.node for entry in changed for reached in entry.reached}
    instead = {(entry.scenario_id, entry.number): entry for entry in rerouted}
    sums = ledger.persona.emotions, ledger.persona.valence
    was, now = States(rules, {}, *sums), States(rules, {}, *sums)
    first = min(changed, key=lambda e: (e.at, e.number))
    last = max(entry.at for entry in changed)

    def difference(node: str, at: float) -> list[float]:
        resting = at_rest(was.moods[node].baselines)
        old, new = (values_at(rules, states.moods.get(node, resting), at) for states in (was, now))
        return [b - a for a, b in zip(old, new, strict=True)]

    for page in erasure.entries_around(ledger, first, nodes):
        for entry in page:
            was.apply(entry)
            if entry.scenario_id != gone:
                now.apply(instead.get((entry.scenario_id, entry.number), entry))
        domains = [node for node in was.moods if node[0] == "d"]
        at = page[-1].at
        if at >= last and all(
            abs(d) < _CONVERGED for n in domains for d in difference(n, at.timestamp())
        ):
            break
    differing = [
        n
        for n, mood in was.moods.items()
        if mood.at and max(map(abs, difference(n, mood.at))) > 1e-6
    ]
    ledger.load(node[2:] for node in differing if node[0] == "s")
    for node in set(differing) & ledger.moods.keys() - {scenario_node(gone)}:
        mood, replayed = ledger.moods[node], was.moods[node]
        if mood.at is not None and (mood.at == replayed.at or node[0] == "s"):
            moved = zip(mood.values, difference(node, mood.at), strict=True)
            values = tuple(min(1.0, max(0.0, value + more)) for value, more in moved)
            latest = mood.at == replayed.at
            falling = node in now.moods and now.moods[node].falling if latest else mood.falling
            ledger.put_mood(node, mood._replace(values=values, falling=falling))


def _bypassing(ledger: Ledger, rules: Rules, entry: LogEntry, gone: str) -> LogEntry:
    """Return a log entry without the node `gone`.

    A scenario that the signal reached through that node keeps what would have come by its domain.
    """
    lost = {gone}
    kept = {}
    for reached in entry.reached:
        if reached.node in lost or reached.via in lost:
            lost.add(reached.node)
        else:
            kept[reached.node] = reached
    for reached in entry.reached:
        if reached.node in lost - {gone} and reached.changed:
            scenario = ledger.find(reached.node[2:]) if reached.node.startswith("s:") else None
            home = kept.get(domain_node(scenario.domain)) if scenario else None
            if home and (reach := home.reach * rules.hop_decay) > rules.reach_floor:
                kept[reached.node] = Reached(reached.node, reach, home.node, True)
    # `moved` has a row for the source, and one for each node that was changed.
    size = len(DIMENSIONS)
    changed = [r.node for r in entry.reached if r.changed]
    rows = {node: entry.moved[i * size : (i + 1) * size] for i, node in enumerate(["", *changed])}
    moved = [x for node in ["", *(r.node for r in kept.values() if r.changed)] for x in rows[node]]
    return entry.model_copy(update={"reached": tuple(kept.values()), "moved": tuple(moved)})
