"""Import files: read them all into a spool, then apply their events in time order."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

from affectgraph.errors import FormatError
from affectgraph.graph.known import known
from affectgraph.loaders.files import Options, Transcript
from affectgraph.loaders.sources import Source, skipped
from affectgraph.model.events import Event
from affectgraph.model.messages import Message, digest, fingerprint
from affectgraph.model.results import ImportReport, Skipped
from affectgraph.writing.prepare import Prepared
from affectgraph.writing.service import Writes
from affectgraph.writing.spool import Spool
from affectgraph.writing.writer import Writer

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and its total."""


class Importer:
    def __init__(
        self,
        writes_for: Callable[[str], Writes],
        user: str,
        options: Options,
        *,
        keep_users: bool,
        revive: bool,
        progress: Progress | None,
    ) -> None:
        self._writes_for, self.user, self._options = writes_for, user, options
        self.keep_users, self.revive = keep_users, revive
        self.progress = progress or (lambda stage, done, total: None)
        self._release = version("affectgraph")  # a later one may read more from the same file
        self.counts: Counter[str] = Counter()
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []
        self.forgotten: dict[tuple[str, str | None], str | None] = {}

    def run(self, sources: Sequence[Source]) -> ImportReport:
        graph = self._writes_for(self.user).graph
        marks = [self._mark(source) for source in sources]
        rows = graph.ask("import/unchanged", files=marks) if marks else []
        unchanged = set() if self.revive else {row["path"] for row in rows}
        whole = []
        with closing(Spool()) as spool:
            for number, (source, mark) in enumerate(zip(sources, marks, strict=True)):
                self.progress("Reading files", number, len(sources))
                if mark["path"] in unchanged:
                    self.skipped.append(
                        skipped(source.name, "unchanged since its last import", error=False)
                    )
                elif self._spool(spool, source):
                    whole.append((source.name, mark))
            self.progress("Reading files", len(sources), len(sources))
            self._store(spool)
        for (_, scenario_id), path in self.forgotten.items():
            reason = f"the scenario {scenario_id} was forgotten; --revive imports it again"
            self.skipped.append(skipped(path, reason, error=False))
        if files := [mark for name, mark in whole if name not in self.forgotten.values()]:
            graph.tell("import/note_files", files=files)
        return ImportReport(**self.counts, skipped=self.skipped, notes=self.notes)

    def _mark(self, source: Source) -> dict[str, str]:
        how = (self._options, self.keep_users, self._release)
        return {
            "path": digest(source.name),
            "fingerprint": digest(source.size, source.modified_ns, how),
        }

    def _spool(self, spool: Spool, source: Source) -> bool:
        """Says whether the file was read without a fault."""
        transcript, before = Transcript(source, self._options), spool.size
        try:
            spool.add(transcript, None if self.keep_users else self.user, self.user)
        except FormatError as error:
            self.skipped.append(skipped(source.name, str(error)))
            return False
        findings = transcript.findings
        if spool.size == before and not findings.skipped:
            findings.skip(None, "holds no messages", error=False)
        self.counts["files"] += spool.size > before
        self.skipped += findings.skipped
        self.notes += findings.notes
        return not any(entry.error for entry in findings.skipped)

    def _store(self, spool: Spool) -> None:
        """Neo4j commits one batch while the models read the next."""
        done = 0
        committing: Future[Counter[str]] | None = None
        with ThreadPoolExecutor(1) as committer:
            for user, batch in spool.batches():
                self.progress("Remembering", done, spool.size)
                writes = self._writes_for(user)
                new = list(self._unknown(writes, batch))
                items = writes.preparer.messages(new, datetime.now(UTC))
                self.counts += committing.result() if committing else Counter()
                committing = committer.submit(_commit, writes, items) if items else None
                done += len(batch)
            self.counts += committing.result() if committing else Counter()
        self.progress("Remembering", done, spool.size)

    def _unknown(self, writes: Writes, batch: list[Message]) -> Iterator[Message]:
        """Spare the models what is already stored. The transaction checks again, under the lock."""
        graph, scenarios = writes.graph, {m.scenario_id for m in batch if m.scenario_id}
        stored, cold, forgotten = graph.read(partial(known, events=batch, scenarios=scenarios))
        if forgotten and self.revive:
            graph.tell("import/revive", markers=sorted(map(graph.rows.marker, forgotten)))
            forgotten = set()
        for message in batch:
            if message.scenario_id in forgotten:
                self.forgotten[graph.rows.user, message.scenario_id] = message.source
            elif message.id not in stored and fingerprint(message.id) not in cold:
                yield message


def count_event(counts: Counter[str], event: Event | Message) -> None:
    counts.update(
        events=1,
        user_messages=int(event.role == "user"),
        tool_failures=int(event.role == "tool" and event.is_error),
        interrupts=int(event.kind == "interrupt"),
        rejections=int(event.kind == "rejection"),
        unread=int(isinstance(event, Event) and event.unread),
    )


def _commit(writes: Writes, items: list[Prepared]) -> Counter[str]:
    def work(writer: Writer) -> Counter[str]:
        counts: Counter[str] = Counter()
        for item in items:
            event = item.event
            if writer.is_new(event) and (step := writer.apply(item)):
                count_event(counts, event)
                counts["emotions"] += len(step.emotions)
        counts["scenarios"] = writer.opened
        return counts

    return writes.transact(items, work)
