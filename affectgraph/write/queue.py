"""Carry the journal's writes to Neo4j, in order, on a background thread."""

import logging
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile

from filelock import FileLock
from pydantic import TypeAdapter

from affectgraph.errors import DamagedFileError, InvalidInputError, ModelError, StorageError
from affectgraph.graph.connection import Database
from affectgraph.model.annotations import AnnotatedEvent
from affectgraph.model.events import Event
from affectgraph.model.messages import Message, digest
from affectgraph.model.runtime import Change, Flushed
from affectgraph.write.journal import Entry, Journal
from affectgraph.write.writes import Writes

_log = logging.getLogger("affectgraph")
_BATCH = 200
_LONGEST_PAUSE = _PATIENCE_ON_CLOSE = 10  # seconds
_MESSAGE = TypeAdapter(Message)


def _as_event(entry: Entry) -> Event:
    change = Change.model_validate_json(entry.payload)
    data = change.model_dump(mode="json", exclude={"id", "at"}) | {"routine": True}
    return Event(id=change.id, scenario_id=entry.scenario, kind="state", at=change.at, data=data)


def as_change(event: Event) -> Change:
    """Return the session's change that an event stores."""
    return Change(id=event.id, at=event.at, **event.data)


class Queue:
    """Stores journalled writes.

    An entry leaves the journal only after its commit. A repeat is known by its event id.
    """

    def __init__(
        self, journal: Journal, database: Database, writes_for: Callable[[str], Writes]
    ) -> None:
        self.journal, self._writes_for = journal, writes_for
        self._database, self._address = database, digest(database.address)
        self.home = journal.path.parent
        self._stores = journal.path.with_name("stores")
        self._changed = threading.Condition()
        self._worker: threading.Thread | None = None
        self._asked = self._answered = 0  # the latest wake-up, and the latest that was attempted
        self._hurry = threading.Event()
        self._closing = False
        self._outage: str | None = None
        self._held: dict[str, str] = {}  # why each user's writes are held up

    def put(self, user: str, scenario: str | None, write: Message | Change) -> None:
        """Journal a write, and have it stored in the background."""
        if isinstance(write, Change):
            kind, payload = "change", write.model_dump_json()
        else:
            kind, payload = "message", _MESSAGE.dump_json(write).decode()
        self.journal.append(user, scenario, kind, payload, self._address)
        self._wake()

    def resume(self) -> None:
        """Note which store this address leads to, and take up what was left. Call on connecting."""
        if self._store_at(self._address) != self._database.identity:
            with suppress(OSError):
                self._stores.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._stores.mkdir(exist_ok=True)
                (self._stores / self._address).write_text(self._database.identity)
        if self.journal.path.exists():
            self._wake()

    def _store_at(self, address: str) -> str | None:
        """Return the identity of the store that last answered at an address."""
        with suppress(OSError):
            return (self._stores / address).read_text(errors="replace")
        return None

    def destinations(self) -> set[str]:
        """Return this store's addresses, and any that never answered. Other stores' writes wait."""
        same = (None, self._store_at(self._address))
        return {self._address, *(a for a in self.journal.addresses() if self._store_at(a) in same)}

    def _wake(self) -> int:
        """Ask for an attempt, starting the worker if need be, and return the request's number."""
        with self._changed:
            self._asked += 1
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="journal", daemon=True)
                self._worker.start()
            return self._asked

    def flush(self, user: str, timeout: float) -> Flushed:
        """Wait for one whole attempt that begins after this call."""
        if not self.journal.path.exists():
            return Flushed(ok=True, pending=0, failures=[])
        self.journal.retry_refused(user)
        if self.journal.backlog(user, self.journal.addresses()):
            with self._changed:
                asked = self._wake()
                self._hurry.set()
                self._changed.wait_for(lambda: self._answered >= asked, timeout)
        backlog = self.journal.backlog(user, self.destinations())
        reasons = (*backlog, self._held.get(user), self._outage) if backlog else ()
        failures = [*filter(None, reasons), *self.journal.unreported(user)]
        if backlog and not failures:
            failures = ["Still writing."]
        return Flushed(ok=not failures, pending=sum(backlog.values()), failures=failures)

    def close(self) -> None:
        """Give the worker a few seconds, unless Neo4j is known to be away."""
        with self._changed:
            worker, self._closing = self._worker, True
        self._hurry.set()
        if worker:
            worker.join(0.2 if self._outage else _PATIENCE_ON_CLOSE)
        self._closing = bool(worker and worker.is_alive())
        self.journal.close()

    @contextmanager
    def erasing(self, user: str, scenario: str | None) -> Iterator[None]:
        """Erase from the journal, and hold it still meanwhile, so that it brings nothing back."""
        self._database.connect()
        with self._exclusive():
            self.journal.erase(user, scenario)
            yield

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        """Admit one writer at a time across processes, so that order is kept."""
        self.journal.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.journal.path.with_suffix(".lock")):
            yield

    def _work(self) -> None:
        """Drain the journal until nothing more is asked, backing off during an outage."""
        pause = 0.5
        while True:
            self._hurry.clear()
            asked = self._asked
            try:
                self._held = {}
                if self.journal.addresses():
                    self._database.connect()
                    ours = self.destinations()
                    while self._store_next(ours):
                        pass
                self._outage = None
            except (StorageError, OSError) as error:
                if self._outage is None:
                    _log.warning("Writes wait in the journal. %s", error)
                self._outage = str(error)
            with self._changed:
                self._answered = asked
                self._changed.notify_all()
                is_done = self._closing if self._outage else asked == self._asked
                if is_done:
                    self._worker, self._closing = None, False
                    return
            if self._outage:
                self._hurry.wait(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)

    def _store_next(self, addresses: Collection[str]) -> bool:
        """Store the next message, or run of one session's changes. Return False if none waits."""
        with self._exclusive():
            waiting = self.journal.waiting(addresses, self._held, _BATCH)
            if not waiting:
                return False
            alike = (waiting[0].user, waiting[0].scenario, "change")
            batch = list(takewhile(lambda e: (e.user, e.scenario, e.kind) == alike, waiting))
            batch = batch or waiting[:1]
            try:
                self._store(batch)
                self.journal.finish(batch)
            except ModelError as error:  # such as a reindex that is due: it holds up this user only
                self._held[batch[0].user] = str(error)
            except InvalidInputError as error:  # no retry will help, so nothing waits behind it
                _log.warning("A journalled write was refused, and is set aside: %s", error)
                self.journal.set_aside(batch, str(error))
            except DamagedFileError as error:
                self.journal.refuse(batch, str(error))
            except StorageError:
                raise
            except Exception as error:  # one bad write must not hold up the rest
                _log.warning("A journalled write was refused, and is kept: %s", error)
                self.journal.refuse(batch, f"{type(error).__name__}: {error}")
        return True

    def _store(self, batch: Sequence[Entry]) -> None:
        writes = self._writes_for(batch[0].user)
        if batch[0].kind == "message":
            message = _MESSAGE.validate_json(batch[0].payload)
            assert message.at is not None
            writes.observe(message, message.at)
            return
        items = [AnnotatedEvent(event=_as_event(entry)) for entry in batch]
        writes.transact(items, lambda w: [w.apply(item) for item in items if w.is_new(item.event)])
