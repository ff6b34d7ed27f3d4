"""Import files: read them all, find what is new, and apply that in time order."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import groupby

from affectgraph.errors import FormatError
from affectgraph.graph.known import known
from affectgraph.loaders.files import LOADER_VERSION, Transcript
from affectgraph.loaders.options import Options
from affectgraph.loaders.sources import Source, skipped
from affectgraph.model.events import Event
from affectgraph.model.messages import Message, digest
from affectgraph.model.results import ImportReport, Skipped
from affectgraph.writing.arrivals import Arrivals, Remarks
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
        self._release = version("affectgraph")
        self.counts: Counter[str] = Counter()
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []
        self.remarks = Remarks()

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
            self._sift(spool)
            self._store(spool)
        self.skipped += [skipped(*entry, error=False) for entry in self.remarks.forgotten]
        held_back = {path for path, _ in self.remarks.forgotten}
        if files := [mark for name, mark in whole if name not in held_back]:
            graph.tell("import/note_files", files=files)
        notes = self.notes + self.remarks.notes()
        return ImportReport(**self.counts, skipped=self.skipped, notes=notes)

    def _mark(self, source: Source) -> dict[str, str]:
        how = (self._options, self.keep_users, self._release, LOADER_VERSION)
        return {
            "path": digest(source.name),
            "fingerprint": digest(source.size, source.modified_ns, how),
        }

    def _spool(self, spool: Spool, source: Source) -> bool:
        """Says whether the file was read without a fault."""
        transcript, before = Transcript(source, self._options), spool.conversations
        try:
            spool.add(transcript, None if self.keep_users else self.user, self.user)
        except FormatError as error:
            self.skipped.append(skipped(source.name, str(error)))
            return False
        findings = transcript.findings
        if spool.conversations == before and not findings.skipped:
            findings.skip(None, "holds no messages", error=False)
        self.counts["files"] += spool.conversations > before
        self.skipped += findings.skipped
        self.notes += findings.notes
        return not any(entry.error for entry in findings.skipped)

    def _sift(self, spool: Spool) -> None:
        """Spare the models what is stored already. The transaction checks again, under the lock."""
        done = 0
        for user, listed in groupby(spool.in_order(), lambda entry: entry[0]):
            arrivals = Arrivals(self._writes_for(user), spool, self.remarks, revive=self.revive)
            waiting = deque((number, False) for _, number in listed)
            while waiting:
                self.progress("Finding what is new", done, spool.conversations)
                number, last_try = waiting.popleft()
                new = arrivals.new_in(spool.conversation(number), last_try=last_try)
                if new is None:
                    waiting.append((number, True))
                else:
                    spool.accept(user, new)
                    done += 1

    def _store(self, spool: Spool) -> None:
        """Neo4j commits one batch while the models read the next."""
        done = 0
        committing: Future[Counter[str]] | None = None
        with ThreadPoolExecutor(1) as committer:
            for user, batch in spool.batches():
                self.progress("Remembering", done, spool.size)
                writes = self._writes_for(user)
                items = writes.preparer.messages(batch, datetime.now(UTC))
                self.counts += committing.result() if committing else Counter()
                committing = committer.submit(self._commit, writes, items)
                done += len(batch)
            self.counts += committing.result() if committing else Counter()
        self.progress("Remembering", done, spool.size)

    def _commit(self, writes: Writes, items: list[Prepared]) -> Counter[str]:
        def work(writer: Writer) -> Counter[str]:
            counts: Counter[str] = Counter()
            scenarios = {str(item.event.scenario_id) for item in items}
            # A scenario may have been forgotten since the import began.
            forgotten = known(writer.ledger.tx, scenarios=scenarios).forgotten
            for item in items:
                event = item.event
                if event.scenario_id in forgotten:
                    self.remarks.leave_out(event.source, f"the scenario {event.scenario_id}")
                elif writer.is_new(event) and (step := writer.apply(item)):
                    count_event(counts, event)
                    counts["emotions"] += len(step.emotions)
            counts["scenarios"] = writer.opened
            return counts

        return writes.transact(items, work)


def count_event(counts: Counter[str], event: Event | Message) -> None:
    counts.update(
        events=1,
        user_messages=int(event.role == "user"),
        tool_failures=int(event.role == "tool" and event.is_error),
        interrupts=int(event.kind == "interrupt"),
        rejections=int(event.kind == "rejection"),
        unread=int(isinstance(event, Event) and event.unread),
    )
