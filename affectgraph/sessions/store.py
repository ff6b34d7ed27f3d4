"""One user's sessions, as Neo4j and the journal hold them together."""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from affectgraph.errors import DamagedFileError, NotFoundError, StorageError
from affectgraph.model.events import Event
from affectgraph.model.limits import check_number
from affectgraph.model.messages import Message
from affectgraph.model.runtime import Change, Flushed
from affectgraph.write.queue import Queue, as_change
from affectgraph.write.writes import Writes


class SessionLog(NamedTuple):
    """A session's changes. `cursor` is the last row of the journal's mirror that they include."""

    changes: list[Change]
    offline: bool
    active_at: datetime | None
    cursor: int


class SessionStore:
    """Writes a user's sessions through the journal, and reads them from both."""

    def __init__(self, writes: Writes, queue: Queue) -> None:
        self._writes = writes
        self._queue = queue
        self._user = writes.store.user

    def put(self, scenario: str | None, write: Message | Change) -> None:
        """Queue a message or a change in the journal."""
        self._queue.put(self._user, scenario, write)

    def flush(self, timeout: float) -> Flushed:
        """Wait until Neo4j has the user's queued writes."""
        return self._queue.flush(self._user, check_number(timeout, "timeout", 0, 86_400))

    def names(self) -> list[str]:
        """Return the sessions' names, latest first. Without Neo4j, those that the journal knows."""
        unsent = self._queue.journal.sessions(self._user, "queue")
        with suppress(StorageError):
            self._writes.jobs.finish()
            return list(dict.fromkeys(unsent + self._writes.store.reads.sessions()))
        return self._queue.journal.sessions(self._user, "mirror")

    def events(self, name: str) -> list[Event]:
        """Return the stored events of a session's scenario."""
        try:
            self._writes.jobs.finish()
            return self._writes.store.reads.bundle(name).events
        except NotFoundError:
            return []

    def log(self, name: str) -> SessionLog:
        """Read a session's changes from Neo4j and the queue, or in an outage from the mirror."""
        journal = self._queue.journal
        # In this order, a change that is committed meanwhile is seen twice instead of never.
        mirrored = journal.mirrored(self._user, name)
        unsent = journal.unsent_changes(self._user, name)
        cursor = max(mirrored, default=0)
        try:
            events = self.events(name)
        except DamagedFileError:
            raise  # it is no outage: waiting will not mend it
        except StorageError:
            log = list(map(Change.model_validate_json, mirrored.values()))
            return SessionLog(log, True, log[-1].at if log else None, cursor)
        stored = [as_change(event) for event in events if event.kind == "state"]
        ours = self._queue.destinations()
        waiting = [Change.model_validate_json(text) for address, text in unsent if address in ours]
        log = list({change.id: change for change in (*stored, *waiting)}.values())
        if len(log) != len(mirrored):
            journal.mirror(self._user, name, [change.model_dump_json() for change in log], mirrored)
        times = [event.at for event in events] + [change.at for change in waiting]
        return SessionLog(log, False, max(times, default=None), cursor)

    def changes_after(self, name: str, cursor: int) -> tuple[int, list[Change]]:
        """Return the new cursor, and the changes that the mirror has gained since `cursor`."""
        rows = self._queue.journal.mirrored(self._user, name, cursor)
        return max(rows, default=cursor), list(map(Change.model_validate_json, rows.values()))
