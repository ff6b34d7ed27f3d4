"""Read an export back. Each step can be repeated, so one that was cut off can be run again."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from pathlib import Path

from affectgraph.cold.archiving import Archiver
from affectgraph.cold.export_format import Header, read_lines
from affectgraph.cold.reindexing import reencoded
from affectgraph.graph.bundles import add_contents, with_free_ids
from affectgraph.graph.codec import unpack_mood
from affectgraph.graph.connection import Tx
from affectgraph.graph.known import known, leave_marks
from affectgraph.model import marks
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Event
from affectgraph.model.scenarios import Domain
from affectgraph.model.signals import domain_node
from affectgraph.reading.protocols import check_encoder, encode
from affectgraph.upkeep.rebuild import replay
from affectgraph.writing.importer import Progress, count_event
from affectgraph.writing.prepare import Prepared
from affectgraph.writing.service import Writes
from affectgraph.writing.writer import Writer

_BATCH_SCENARIOS, _BATCH_EVENTS = 100, 2000


class Merge:
    """A new scenario comes in exactly as it was. One that exists gains the events it lacks."""

    def __init__(
        self, writes: Writes, archiver: Archiver, header: Header, path: Path, *, revive: bool
    ) -> None:
        self._writes, self._archiver, self._header, self._path = writes, archiver, header, path
        self._revive, self._encoder = revive, writes.preparer.encoder
        self._foreign = header.encoder not in (None, self._encoder.name)
        self._width = (
            encode(self._encoder, ["how wide?"]).shape[1] if self._foreign else header.width
        )
        self._had_scenarios = False
        self.counts: Counter[str] = Counter(files=1)
        self.forgotten: list[str] = []

    def run(self, progress: Progress) -> None:
        writes = self._writes
        if self._width:
            writes.graph.database.need_width(self._width)
        self._had_scenarios = bool(
            writes.graph.ask("read/ids_after", after=writes.graph.rows.owner, limit=1)
        )
        writes.transact([], self._begin)
        total = 0
        for batch in self._batches():
            progress("Restoring scenarios", total, total + len(batch))
            batch = (
                [reencoded(bundle, self._encoder) for bundle in batch] if self._foreign else batch
            )
            counts, forgotten = writes.transact([], partial(self._insert, batch))
            self.counts += counts
            self.forgotten += forgotten
            total += len(batch)
        cold, missing = dict[str, int](), list[Event]()
        for batch in self._batches():
            missing += writes.transact([], partial(self._join, batch))
            cold |= {b.scenario.id: len(b.events) for b in batch if b.scenario.cold}
        self._add_events(sorted(missing, key=lambda event: (event.at, event.position)))
        writes.transact([], self._end)
        while moved := self._archiver.move(cold):  # again, for parents that came before a child
            cold = {name: size for name, size in cold.items() if name not in set(moved)}

    def _batches(self) -> Iterator[list[Bundle]]:
        batch: list[Bundle] = []
        for line in read_lines(self._path):
            batch += [line.scenario] if line.scenario else []
            if len(batch) >= _BATCH_SCENARIOS or sum(len(b.events) for b in batch) >= _BATCH_EVENTS:
                yield batch
                batch = []
        if batch:
            yield batch

    def _begin(self, writer: Writer) -> None:
        ledger, header = writer.ledger, self._header
        if self._width:
            check_encoder(ledger.persona, self._encoder.name, self._width)
            ledger.change_persona(encoder=self._encoder.name, width=self._width)
        ledger.change_persona(type_domains=header.type_domains | ledger.persona.type_domains)
        erased = self._erased(ledger.tx, filter(None, (b.scenario_id for b in header.boundaries)))
        kept = [boundary for boundary in header.boundaries if boundary.scenario_id not in erased]
        boundaries = dict.fromkeys((*ledger.persona.boundaries, *kept))
        ledger.change_persona(boundaries=tuple(boundaries))
        new = [domain for domain in header.domains if domain.name not in ledger.domains]
        for domain in new:
            ledger.put_domain(Domain(name=domain.name, keywords=domain.keywords))
            ledger.put_mood(domain_node(domain.name), unpack_mood(domain.mood))
            for other, weight in domain.related.items():
                ledger.relate(domain.name, other, weight)
        stored = known(ledger.tx, events=header.events).events
        for event in header.events:
            if event.id not in stored:
                ledger.add_event(event)

    def _end(self, writer: Writer) -> None:
        """The export's markers come last: it may also hold a later scenario that reused an id."""
        tx = writer.ledger.tx
        leave_marks(tx, self._header.forgotten)
        if writer.ledger.persona.stale:
            replay(writer.ledger)

    def _erased(self, tx: Tx, ids: Iterable[str]) -> set[str]:
        """Those of `ids` that were forgotten here, and are to stay so."""
        return set() if self._revive else known(tx, scenarios=ids).forgotten

    def _insert(self, batch: Sequence[Bundle], writer: Writer) -> tuple[Counter[str], list[str]]:
        ledger, tx, rows = writer.ledger, writer.ledger.tx, writer.ledger.tx.rows
        ledger.load(bundle.scenario.id for bundle in batch)
        absent = [bundle for bundle in batch if ledger.find(bundle.scenario.id) is None]
        erased = self._erased(tx, (n for b in absent for n in (b.scenario.id, *b.scenario.cites)))
        if self._revive:
            left = [mark for b in absent for mark in marks.left_by(b.scenario.id, b.events)]
            tx.run("import/revive", marks=left)
        new = [
            reduce(Bundle.without_mention_of, erased & set(b.scenario.cites), b).with_scenario(
                cold=False
            )
            for b in absent
            if b.scenario.id not in erased
        ]
        new = [with_free_ids(tx, bundle) for bundle in new] if self._had_scenarios else new
        stored = [
            rows.scenario(b.scenario) | {"mood": b.mood, "recalled_at": b.recalled_at} for b in new
        ]
        tx.save("write/save_scenarios", stored)
        tx.save("write/place_scenarios", [rows.place(bundle.scenario) for bundle in new])
        add_contents(tx, new, self._width)
        counts: Counter[str] = Counter(scenarios=len(new))
        for bundle in new:
            persona, tally = ledger.persona, bundle.scenario.tally
            ledger.states.emotions += tally.emotions
            ledger.states.valence += tally.valence
            ledger.change_persona(
                signals=max([persona.signals, *(entry.number + 1 for entry in bundle.log)]),
                segments=persona.segments + len(bundle.segments),
                met=persona.met + tally.met,
                missed=persona.missed + tally.missed,
                stale=persona.stale or self._had_scenarios,
            )
            for expectation in bundle.expectations:
                ledger.put_expectation(expectation)
            counts["emotions"] += len(bundle.emotions)
            for event in bundle.events:
                count_event(counts, event)
        return counts, [bundle.scenario.id for bundle in absent if bundle.scenario.id in erased]

    def _join(self, batch: Sequence[Bundle], writer: Writer) -> list[Event]:
        """With every scenario in, add edges and parents, and find the events still missing."""
        tx = writer.ledger.tx
        edges = [e for b in batch for e in b.edges if e.source == b.scenario.id]
        tx.save("export/add_edges", [tx.rows.edge(edge) for edge in edges])
        tx.run("export/add_parents", ids=[bundle.scenario.id for bundle in batch])
        if not self._had_scenarios:
            return []
        writer.ledger.load(bundle.scenario.id for bundle in batch)
        events = [e for b in batch if writer.ledger.find(b.scenario.id) for e in b.events]
        writer.ledger.seen.update(known(tx, events=events).events)
        # Deadlines are worked out again, and links came in as edges.
        missing = [e for e in events if e.kind not in ("deadline", "link") and writer.is_new(e)]
        erased = self._erased(tx, (str(event.scenario_id) for event in missing))
        self.forgotten += erased
        return [event for event in missing if event.scenario_id not in erased]

    def _add_events(self, events: Sequence[Event]) -> None:
        for event in events:
            (item,) = self._writes.preparer.fill([Prepared(event)], read=False)
            if self._writes.transact([item], partial(_apply_if_new, item)):
                count_event(self.counts, event)


def _apply_if_new(item: Prepared, writer: Writer) -> bool:
    return writer.is_new(item.event) and writer.apply(item) is not None
