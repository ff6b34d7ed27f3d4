"""One user's store: reads, and write transactions under the user's lock."""

import contextlib
import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, TypeVar

from cachetools import LRUCache

from affectgraph.errors import StorageError
from affectgraph.graph import bundles, records
from affectgraph.graph.codec import Row, Rows, unpack_mood
from affectgraph.graph.cold_files import ColdFiles
from affectgraph.graph.connection import Database, Tx
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Reads
from affectgraph.model.events import Event
from affectgraph.model.lessons import BriefedLine
from affectgraph.model.signals import Mood
from affectgraph.model.teachings import LessonNote

T = TypeVar("T")
_MATERIALISE_BATCH = 1000
_WAITING_BRIEFINGS = 10_000
# A call begins with one of these. The leader's bookmark then makes a follower wait until it has
# every earlier write, whichever server took that.
_FROM_THE_LEADER = (
    "reads/persona",
    "reads/last_reply",
    "reads/users",
    "records/ended",
    "bundles/waiting",
)


class _RollBack(Exception):
    """Carries a result out of a transaction that must not commit."""


class Background:
    """The writes that no answer waits for, and the thread that runs them."""

    def __init__(self) -> None:
        self.worker = ThreadPoolExecutor(1, "background")
        self.notes: dict[str, dict[str, LessonNote]] = defaultdict(dict)
        """By user: those that wait for that user's next event."""
        self.briefed: LRUCache[tuple[str, str | None], list[str]] = LRUCache(_WAITING_BRIEFINGS)
        """By user and scenario: the latest briefing, which waits for that scenario's next event."""
        self.lock = threading.Lock()

    def wait(self) -> None:
        """Wait until the queued work is done."""
        self.worker.submit(int).result()


class Store:
    """One user's reads and writes. The user is bound once, here, so that no query can omit it."""

    def __init__(
        self, database: Database, files: ColdFiles, background: Background, user: str
    ) -> None:
        self.database = database
        self.files = files
        self.user = user
        self._rows = Rows(user)
        self.background = background
        self.has_erased = False
        # Neo4j reads what is committed, so one transaction would isolate these no better.
        self.reads = Reads(self._run, self._rows, files)

    def _run(self, name: str, /, *, write: bool = False, **parameters: Any) -> list[Row]:
        write |= self.database.routes and name in _FROM_THE_LEADER
        return self.database.transact(
            self._rows, lambda tx: tx.run(name, **parameters), write=write, atomic=False
        )

    def write(
        self,
        work: Callable[[Ledger], T],
        events: Sequence[Event] = (),
        *,
        insist: bool = False,
    ) -> T:
        """Run `work` and save its ledger. It may be run again, so it must have no side effects.

        With `insist`, failing to delete cold files afterwards is an error. Else they wait.
        """
        waiting_notes = self.background.notes.get(self.user, {}) if events else {}
        notes = list(waiting_notes.values())
        with self.background.lock:
            names = {event.scenario_id for event in events}
            briefed = {name: self.background.briefed.pop((self.user, name), []) for name in names}

        def attempt(tx: Tx) -> tuple[T, bool]:
            ledger = Ledger(tx, self.files, events)
            waiting = ledger.persona.files_to_delete
            result = work(ledger)
            ledger.put_notes(notes)
            ledger.save()
            for name, lines in briefed.items():
                bundles.add_briefed(ledger, str(name), lines)
            self._before_commit(ledger)
            unused = () if ledger.discarded else ledger.persona.files_to_delete
            return result, bool(unused) and (not events or unused != waiting)

        result, files_wait = self.database.transact(self._rows, attempt, write=True, atomic=True)
        for note in notes:
            waiting_notes.pop(note.id, None)
        if files_wait:
            with contextlib.suppress(*(() if insist else (StorageError,))):
                self.database.transact(self._rows, self._delete_files, write=True, atomic=True)
        return result

    def _before_commit(self, ledger: Ledger) -> None:
        """Request the purge before an erasure commits, so that no crash can come between them."""
        self.has_erased |= ledger.erases
        if ledger.erases and self.database.local:
            self.database.local.request_purge()

    def _delete_files(self, tx: Tx) -> None:
        """Delete the cold files that an earlier commit stopped pointing to."""
        ledger = Ledger(tx, self.files)
        for name in ledger.persona.files_to_delete:
            self.files.delete(name)
        ledger.change_persona(files_to_delete=())
        ledger.save()

    def try_out(self, work: Callable[[Ledger], T]) -> T:
        """Run `work` as a write, roll it back, and return its result."""

        def then_roll_back(ledger: Ledger) -> None:
            raise _RollBack(work(ledger))

        try:
            self.write(then_roll_back)
        except _RollBack as done:
            result: T = done.args[0]
        return result

    def begin_erasing(self, scenarios: int) -> None:
        """Mark the user to be erased, and record that with the number of their scenarios."""

        def begin(ledger: Ledger) -> None:
            ledger.change_persona(erasing=True)
            records.note_erasure(ledger, "user", None, scenarios)

        self.background.notes.pop(self.user, None)
        self.write(begin)

    def note_recall(self, scenario_id: str, at: datetime) -> None:
        """Note in the background that a scenario was a first hit, so that it stays hot."""

        def note() -> None:
            try:
                self._run("bundles/note_recall", write=True, id=scenario_id, now=at.timestamp())
            except StorageError as error:
                logging.getLogger("affectgraph").warning("A recall was not noted. %s", error)

        self.background.worker.submit(note)

    def note_later(self, notes: Iterable[LessonNote]) -> None:
        """Store notes with the user's next event. A briefing with no turn after it was unused."""
        for note in notes:
            self.background.notes[self.user].setdefault(note.id, note)

    def note_briefing(self, scenario_id: str, lines: Sequence[BriefedLine]) -> None:
        """Store what an agent was told with its scenario's next event."""
        stored = [line.model_dump_json(exclude_defaults=True) for line in lines]
        with self.background.lock:
            self.background.briefed[self.user, scenario_id] = stored

    def note_files(self, files: Mapping[str, str]) -> None:
        """Record that these files were imported whole: a hash of each one's path and state."""
        self._run("store/note_files", write=True, files=list(map(list, files.items())))

    def revive(self, tombstones: Iterable[str]) -> None:
        """Delete tombstones, so that what was erased can be imported again."""
        self._run("erasure/drop_tombstones", write=True, marks=list(tombstones))

    def materialise(self, values_of: Callable[[Mood], Mapping[str, float]], stale: float) -> int:
        """Store plain mood values on the nodes not written since `stale`. Returns how many."""

        def batch(ledger: Ledger) -> tuple[int, str | None]:
            found = ledger.run(
                "store/to_materialise", after=after, limit=_MATERIALISE_BATCH, stale=stale
            )
            rows = [
                {"key": row["key"], "values": values_of(unpack_mood(row["mood"]))}
                for row in found
                if row["due"]
            ]
            ledger.tx.save("store/materialise", rows)
            return len(rows), found[-1]["key"] if len(found) >= _MATERIALISE_BATCH else None

        after: str | None = self._rows.owner
        written = 0
        while after:
            more, after = self.write(batch)
            written += more
        return written
