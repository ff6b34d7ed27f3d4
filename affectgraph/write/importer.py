"""Import files: read them all, find what is new, and apply that in time order."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from contextvars import copy_context
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version
from itertools import groupby
from threading import Event as Flag

from affectgraph.errors import FormatError
from affectgraph.graph import known
from affectgraph.loaders.files import LOADER_VERSION, Transcript
from affectgraph.loaders.options import Options
from affectgraph.loaders.projects import KnownProjects, is_gone, main_checkout
from affectgraph.loaders.sources import Source, skipped
from affectgraph.model import tombstones
from affectgraph.model.annotations import AnnotatedEvent
from affectgraph.model.events import Event
from affectgraph.model.messages import Message, digest
from affectgraph.model.results import ImportReport, Revivable, Skipped
from affectgraph.model.text import counted
from affectgraph.write.completing import derive_again
from affectgraph.write.deduplication import ImportDeduplicator, ImportRemarks
from affectgraph.write.jobs import Progress, quiet
from affectgraph.write.spool import Spool
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_release = cache(partial(version, "affectgraph"))


class Importer:
    """One import of transcripts, and the counts and remarks for its report."""

    def __init__(
        self,
        writes_for: Callable[[str], Writes],
        user: str,
        options: Options,
        *,
        keep_users: bool = False,
        revive: bool = False,
        progress: Progress = quiet,
    ) -> None:
        self.writes_for = writes_for
        self.user = user
        self._options = options
        self.keep_users = keep_users
        self.revive = revive
        self.progress = progress
        self.counts: Counter[str] = Counter()
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []
        self.users: Counter[str] = Counter()
        """The new scenarios of each user."""
        self.revivable: list[Revivable] = []
        self.remarks = ImportRemarks()
        self._cancelled = Flag()

    def run(self, sources: Sequence[Source]) -> ImportReport:
        """Import these files, skipping those unchanged since their last import."""
        store = self.writes_for(self.user).store
        hashes = {digest(source.name): self._hash(source) for source in sources}
        unchanged = (
            known.unchanged_files(store.reads, hashes) if hashes and not self.revive else set()
        )
        whole = []
        with closing(Spool()) as spool:
            for number, source in enumerate(sources):
                self.progress("Reading files", number, len(sources))
                if digest(source.name) in unchanged:
                    self.skipped.append(
                        skipped(source.name, "unchanged since its last import", error=False)
                    )
                elif self._spool(spool, source):
                    whole.append(source.name)
            self.progress("Reading files", len(sources), len(sources))
            self._keep_new(spool)
            self._store(spool)
        for user, ids in self.remarks.completed.items():
            derive_again(self.writes_for(user), ids, self.progress)
            self.notes.append(
                f"{counted(len(ids), 'stored conversation')} gained tool calls' facts"
            )
        self.skipped += [skipped(*entry, error=False) for entry in self.remarks.forgotten]
        held_back = {path for path, _ in self.remarks.forgotten}
        if files := {digest(name) for name in whole if name not in held_back}:
            store.note_files({path: hashes[path] for path in files})
        notes = self.notes + self.remarks.notes()
        return ImportReport(
            **self.counts,
            skipped=self.skipped,
            notes=notes,
            users=dict(+self.users),
            revivable=self.revivable,
        )

    def add(self, messages: Sequence[Message]) -> None:
        """Store the new ones of the messages at the end of a live transcript."""
        with closing(Spool()) as spool:
            spool.add(messages, self.user, self.user)
            self._keep_new(spool, live=True)
            self._store(spool)

    def _hash(self, source: Source) -> str:
        """Hash a file's size and time together with all that decides how it is read."""
        how = (self._options, self.keep_users, _release(), LOADER_VERSION)
        return digest(source.size, source.modified_ns, how)

    def _spool(self, spool: Spool, source: Source) -> bool:
        """Read a file into the spool, and return whether it had no error."""
        transcript = Transcript(source, self._options)
        before = spool.conversations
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

    def _keep_new(self, spool: Spool, *, live: bool = False) -> None:
        """Accept only new messages, to spare the models. The write checks again, under the lock."""
        done = 0
        for user, listed in groupby(spool.in_order(), lambda entry: entry[0]):
            deduplicator = ImportDeduplicator(
                self.writes_for(user), spool, self.remarks, revive=self.revive, live=live
            )
            stored = KnownProjects(self.writes_for(user).jobs.finish().projects)
            repositories = [*filter(None, spool.projects), *stored.folders()]
            checkout_of = cache(partial(main_checkout, known=repositories))
            waiting = deque((number, False) for _, number in listed)
            while waiting:
                self.progress("Finding what is new", done, spool.conversations)
                number, last_try = waiting.popleft()
                conversation = spool.conversation(number)
                _reassign_removed_worktrees(conversation, checkout_of)
                new = deduplicator.new_in(conversation, last_try=last_try)
                if new is None:
                    waiting.append((number, True))
                else:
                    spool.accept(user, new)
                    done += 1

    def _store(self, spool: Spool) -> None:
        """Annotate and commit in batches. Neo4j commits one while the models read the next."""
        done = 0
        committing: Future[Counter[str]] | None = None
        with ThreadPoolExecutor(1) as committer, ExitStack() as leaving:
            leaving.callback(self._cancelled.set)  # so that Ctrl-C need not wait for a whole batch
            for user, batch in spool.batches():
                self.progress("Remembering", done, spool.size)
                writes = self.writes_for(user)
                items = writes.preparer.messages(batch, datetime.now(UTC))
                self.counts += committing.result() if committing else Counter()
                committing = committer.submit(copy_context().run, self._commit, writes, items)
                done += len(batch)
            self.counts += committing.result() if committing else Counter()
        self.progress("Remembering", done, spool.size)

    def _commit(self, writes: Writes, items: list[AnnotatedEvent]) -> Counter[str]:
        """Apply one batch, but for what has been forgotten, and count what was stored."""

        def work(writer: Writer) -> Counter[str]:
            counts: Counter[str] = Counter()
            scenarios = {str(item.event.scenario_id) for item in items}
            # A scenario may have been forgotten since the import began.
            reads = writer.ledger.reads
            resumed = scenarios & self.remarks.resumed
            forgotten = known.forgotten(reads, scenarios - resumed)
            own = [tombstones.of_event(i.event.id) for i in items if i.event.scenario_id in resumed]
            erased_events = known.look_up(reads, (), own).tombstones if own else ()
            for item in items:
                if self._cancelled.is_set():
                    raise CancelledError
                event = item.event
                if event.scenario_id in forgotten or (
                    erased_events and tombstones.of_event(event.id) in erased_events
                ):
                    self.remarks.leave_out(event.source, f"the scenario {event.scenario_id}")
                elif writer.is_new(event) and (applied := writer.apply(item)):
                    count_event(counts, event)
                    counts["emotions"] += len(applied.step.emotions)
            counts["scenarios"] = writer.opened
            return counts

        counts = writes.transact(items, work)
        self.users[writes.store.user] += counts["scenarios"]
        return counts


def _reassign_removed_worktrees(
    conversation: Sequence[Message], checkout_of: Callable[[str, str], str | None]
) -> None:
    """Give the turns that were taken in a worktree which is gone to its main checkout."""
    places = {(m.project, m.branch or "") for m in conversation if m.project and not m.remote}
    found = {
        project: checkout
        for project, branch in sorted(places)
        if is_gone(project) and (checkout := checkout_of(project, branch))
    }
    for message in conversation if found else ():
        message.project = found.get(message.project or "", message.project)


def count_event(counts: Counter[str], event: Event | Message) -> None:
    """Add an event to the counts of an import report."""
    counts.update(
        events=1,
        user_messages=int(event.role == "user"),
        tool_failures=int(event.role == "tool" and event.is_error),
        interrupts=int(event.kind == "interrupt"),
        rejections=int(event.kind == "rejection"),
        unread=int(isinstance(event, Event) and event.unread),
    )
