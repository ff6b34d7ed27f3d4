"""Read an export back. Each step can be repeated, so one that was cut off can be run again."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path

from affectgraph.affect.expectations import next_due
from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.graph import bundles, erasure, known, lessons, records
from affectgraph.graph.codec import unpack_mood
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Reads
from affectgraph.model import tombstones
from affectgraph.model.annotations import AnnotatedEvent
from affectgraph.model.bundles import Bundle, in_batches
from affectgraph.model.events import Event
from affectgraph.model.notes import Note, note_in, with_note
from affectgraph.model.scenarios import DERIVED, Domain
from affectgraph.model.signals import domain_node
from affectgraph.understand.protocols import check_encoder, encode, is_named
from affectgraph.upkeep import archiving
from affectgraph.upkeep.erasing_messages import message_in, replace_events, without_text
from affectgraph.upkeep.export_format import Header, read_lines
from affectgraph.upkeep.rederiving import changes_the_past
from affectgraph.upkeep.reindexing import reencoded
from affectgraph.write import moods, replay, upgrade
from affectgraph.write.importer import count_event
from affectgraph.write.jobs import Progress
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_BATCH_SCENARIOS, _BATCH_EVENTS = 100, 2000
_ALL_ERASURES = 2**31


class Merge:
    """Merges one export into a user's memory.

    A new scenario comes in exactly as it was. One that exists gains the events it lacks.
    """

    def __init__(self, writes: Writes, header: Header, path: Path, *, revive: bool) -> None:
        self._writes = writes
        self._header = header
        self._path = path
        self._revive = revive
        self._encoder = writes.preparer.encoder
        self._foreign = not is_named(self._encoder, header.encoder)
        self._width = (
            encode(self._encoder, ["how wide?"]).shape[1] if self._foreign else header.width
        )
        self._had_scenarios = False
        self.counts: Counter[str] = Counter(files=1)
        self.forgotten: list[str] = []
        self.refused: list[str] = []
        self.held_back: Counter[str] = Counter()
        """What was erased here and is left out, by the fields of `Revivable`."""

    def run(self, progress: Progress) -> None:
        """Insert the new scenarios, add missing edges and events, then archive what was cold."""
        writes = self._writes
        writes.jobs.finish()
        if not self._revive and self._was_erased_whole():
            return
        if self._width:
            writes.store.database.need_width(self._width)
        self._had_scenarios = any(writes.store.reads.all_nodes(page=1))
        self.counts += writes.transact([], self._begin)
        total = 0
        for batch in self._batches():
            progress("Restoring scenarios", total, total + len(batch))
            if self._foreign:
                batch = [reencoded(bundle, self._encoder) for bundle in batch]
            counts, forgotten = writes.transact([], partial(self._insert, batch))
            self.counts += counts
            self.forgotten += forgotten
            total += len(batch)
        cold: dict[str, int] = {}
        missing: list[Event] = []
        for batch in self._batches():
            missing += writes.transact([], partial(self._link_and_find_missing, batch))
            cold |= {b.scenario.id: len(b.events) for b in batch if b.scenario.cold}
        self._add_events(sorted(missing, key=lambda event: (event.at, event.position)))
        writes.transact([], self._end)
        for batch in self._batches():
            self.counts["events"] += writes.transact([], partial(self._reconcile_erased, batch))
        self.held_back["scenarios"] = len(set(self.forgotten))
        if writes.jobs.finish().is_outdated:
            writes.jobs.upgrade(progress)
        # Repeated for the parents that came before a child.
        while moved := archiving.move_to_cold(writes, cold):
            cold = {name: size for name, size in cold.items() if name not in set(moved)}

    def _was_erased_whole(self) -> bool:
        """Return whether the user was erased here after the export, and count what it holds.

        Only a part of a memory leaves tombstones, so none of it may come back by itself.
        """
        reads, header = self._writes.store.reads, self._header
        erasures = records.erasures(reads, _ALL_ERASURES, everyone=False)
        erased_at = max((one.at for one in erasures if one.kind == "user"), default=None)
        if erased_at is None:
            return False
        ids = [bundle.scenario.id for batch in self._batches() for bundle in batch]
        gone = known.forgotten(reads, ids) - {node.scenario.id for node in reads.nodes(ids)}
        stored = {teaching.id for teaching in lessons.taught(reads)[0]}
        taught = [t for t in header.teachings if t.at <= erased_at and t.id not in stored]
        closed = {b for b in header.boundaries if b.at <= erased_at} - {*reads.persona().boundaries}
        if len(gone) < len(ids) and (reads.persona().signals or not gone):
            return False  # it has been revived, or is another memory's
        self.forgotten += sorted(gone)
        self.held_back.update(scenarios=len(gone), lessons=len(taught), boundaries=len(closed))
        return bool(gone or taught or closed)

    def _batches(self) -> Iterator[list[Bundle]]:
        """Read the export's scenarios again from its start, a few at a time."""
        found = (line.scenario for line in read_lines(self._path) if line.scenario)
        return in_batches(found, lambda b: len(b.events), _BATCH_SCENARIOS, _BATCH_EVENTS)

    def _begin(self, writer: Writer) -> Counter[str]:
        """Merge the export's header: its models, rules, boundaries, domains and teachings."""
        ledger, header = writer.ledger, self._header
        if self._width:
            check_encoder(ledger.persona, self._encoder, self._width)
            ledger.change_persona(
                encoder=ledger.persona.encoder or self._encoder.name, width=self._width
            )
        if not self._had_scenarios:  # its scenarios come in as these derived them
            ledger.change_persona(rules=header.rules, reader=header.reader)
        ledger.change_persona(timezone=ledger.persona.timezone or header.timezone)
        ledger.change_persona(type_domains=header.type_domains | ledger.persona.type_domains)
        erased = self._erased(
            ledger.reads, filter(None, (b.scenario_id for b in header.boundaries))
        )
        kept = [boundary for boundary in header.boundaries if boundary.scenario_id not in erased]
        boundaries = dict.fromkeys((*ledger.persona.boundaries, *kept))
        ledger.change_persona(boundaries=tuple(boundaries))
        new = [domain for domain in header.domains if domain.name not in ledger.domains]
        for domain in new:
            ledger.put_domain(Domain(name=domain.name, keywords=domain.keywords))
            ledger.put_mood(domain_node(domain.name), unpack_mood(domain.mood))
            for other, weight in domain.related.items():
                ledger.relate(domain.name, other, weight)
        ledger.put_notes(header.notes)
        ledger.change_persona(projects=header.projects | ledger.persona.projects)
        stored = ledger.reads.events(event.id for event in header.events)
        for event in header.events:
            if event.id not in stored:
                ledger.add_event(event)
        return Counter(lessons=self._merge_teachings(ledger))

    def _merge_teachings(self, ledger: Ledger) -> int:
        """Store and count what calls taught, unless it was edited, dropped or erased since."""
        given = self._header.teachings
        own = lessons.taught(ledger.reads)[0]
        if self._revive:
            erasure.drop_tombstones(ledger, map(tombstones.of_erased_teaching, given))
        kinds = tombstones.of_erased_teaching, tombstones.of_withdrawn_teaching
        found = known.look_up(ledger.reads, (), (of(t) for t in given for of in kinds)).tombstones
        stored = {teaching.id: teaching.at for teaching in own}
        newer = [t for t in given if t.id not in stored or t.at > stored[t.id]]
        current = [t for t in newer if tombstones.of_withdrawn_teaching(t) not in found]
        new = [t for t in current if tombstones.of_erased_teaching(t) not in found]
        self.held_back["lessons"] = len(current) - len(new)
        theirs = set(self._header.forgotten)
        ledger.put_teachings(
            new,
            [t.id for t in own if t.is_outright and tombstones.of_withdrawn_teaching(t) in theirs],
        )
        return len(new)

    def _reconcile_erased(self, batch: Sequence[Bundle], writer: Writer) -> int:
        """Erase the messages that either side has erased, or revive and count them."""
        ledger = writer.ledger
        given = {tombstones.of_erased_message(e.id): e for bundle in batch for e in bundle.events}
        changed, revived = [], []
        for tombstone in sorted(known.look_up(ledger.reads, (), given).tombstones):
            event = given[tombstone]
            with suppress(NotFoundError):
                stored = message_in(ledger.reads, str(event.scenario_id), event.id)
                if self._revive and not event.was_erased:
                    revived.append(tombstone)
                    changed.append(event.model_copy(update={"position": stored.position}))
                elif not stored.was_erased:
                    changed.append(without_text(stored))
                self.held_back["messages"] += int(not (self._revive or event.was_erased))
        erasure.drop_tombstones(ledger, revived)
        replace_events(ledger, changed)
        return len(revived)

    def _end(self, writer: Writer) -> None:
        """Add the export's tombstones. They come last, as a later scenario may reuse an id."""
        erasure.add_tombstones(writer.ledger, self._header.forgotten)
        if self._header.derived < DERIVED:
            writer.ledger.change_persona(derived=self._header.derived, converted=0)
        if writer.ledger.persona.stale:
            moods.replay_moods(writer.ledger, writer.rules)

    def _erased(self, reads: Reads, ids: Iterable[str]) -> set[str]:
        """Return those of `ids` that were erased here, and are not being revived."""
        return set() if self._revive else known.forgotten(reads, ids)

    def _insert(self, batch: Sequence[Bundle], writer: Writer) -> tuple[Counter[str], list[str]]:
        """Insert the absent scenarios. Returns the counts, and the ids left out as erased."""
        ledger = writer.ledger
        ledger.load(bundle.scenario.id for bundle in batch)
        absent = [bundle for bundle in batch if ledger.find(bundle.scenario.id) is None]
        erased = self._erased(
            ledger.reads, (n for b in absent for n in (b.scenario.id, *b.scenario.cites))
        )
        if self._revive:
            erasure.drop_tombstones(
                ledger, (m for b in absent for m in tombstones.left_by(b.scenario.id, b.events))
            )
        new = [
            reduce(Bundle.without_mention_of, erased & set(b.scenario.cites), b).with_scenario(
                cold=False
            )
            for b in absent
            if b.scenario.id not in erased
        ]
        new = [bundles.with_free_ids(ledger, b) for b in new] if self._had_scenarios else new
        bundles.add(ledger, new)
        counts: Counter[str] = Counter(scenarios=len(new))
        for bundle in new:
            persona, tally = ledger.persona, bundle.scenario.tally
            ledger.count(**tally.sums())
            ledger.change_persona(
                signals=max([persona.signals, *(entry.number + 1 for entry in bundle.log)]),
                stale=persona.stale or self._had_scenarios,
            )
            for expectation in bundle.expectations:
                ledger.put_expectation(expectation, next_due(writer.rules, expectation))
            counts["emotions"] += len(bundle.emotions)
            for event in bundle.events:
                count_event(counts, event)
        return counts, [bundle.scenario.id for bundle in absent if bundle.scenario.id in erased]

    def _link_and_find_missing(self, batch: Sequence[Bundle], writer: Writer) -> list[Event]:
        """Add edges and parents, once all scenarios are in, and return the missing events."""
        ledger = writer.ledger
        edges = [e for b in batch for e in b.edges if e.source == b.scenario.id]
        bundles.add_relationships(ledger, edges, (bundle.scenario.id for bundle in batch))
        if not self._had_scenarios:
            return []
        ledger.load(bundle.scenario.id for bundle in batch)
        events = [e for b in batch if ledger.find(b.scenario.id) for e in b.events]
        ledger.seen.update(known.look_up(ledger.reads, (event.id for event in events)).events)
        # Deadlines are worked out again, and links came in as edges.
        missing = [e for e in events if e.kind not in ("deadline", "link") and writer.is_new(e)]
        erased = self._erased(ledger.reads, (str(event.scenario_id) for event in missing))
        self.forgotten += erased
        return [event for event in missing if event.scenario_id not in erased]

    def _add_events(self, events: Sequence[Event]) -> None:
        """Apply events one by one, and note those that do not fit."""
        for event in events:
            if self._header.derived < DERIVED:
                event = upgrade.convert_event(event)
            (item,) = self._writes.preparer.events([event])
            try:
                if self._writes.transact([item], partial(_apply_if_new, item)):
                    count_event(self.counts, event)
            except (InvalidInputError, NotFoundError) as error:  # such as a late revision
                self.refused.append(f"the {event.kind} event {event.id} does not fit here: {error}")


def _apply_if_new(item: AnnotatedEvent, writer: Writer) -> bool:
    """Apply an export's event. A note is left out if it may retell what was erased here."""
    if note := note_in([item.event]):
        reads = writer.ledger.reads
        if any(event.was_erased for event in reads.bundle(str(item.event.scenario_id)).events):
            return False
        note = reduce(Note.without_links_to, known.forgotten(reads, note.linked()), note)
        item = item.model_copy(update={"event": with_note(item.event, note)})
    applied = writer.apply(item) if writer.is_new(item.event) else None
    if applied and changes_the_past(item.event):
        replay.apply_correction(writer, applied.step.scenario.id, applied.step.scenario.opened_at)
    return applied is not None
