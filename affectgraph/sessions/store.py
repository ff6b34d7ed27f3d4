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


class Log(NamedTuple):
    """A session's changes. `heard` is how far into the journal's mirror it goes."""

    changes: list[Change]
    offline: bool
    active_at: datetime | None
    heard: int


class SessionStore:
    """Writes a user's sessions through the journal, and reads them from both."""

    def __init__(self, writes: Writes, queue: Queue) -> None:
        self._writes, self._reads, self._queue = writes, writes.store.reads, queue
        self._journal, self._user = queue.journal, writes.store.user

    def put(self, scenario: str | None, write: Message | Change) -> None:
        self._queue.put(self._user, scenario, write)

    def flush(self, timeout: float) -> Flushed:
        return self._queue.flush(self._user, check_number(timeout, "timeout", 0, 86_400))

    def names(self) -> list[str]:
        """Latest first."""
        unsent = self._journal.sessions(self._user, "queue")
        with suppress(StorageError):
            self._writes.jobs.finish()
            stored = self._reads.sessions()
            return list(dict.fromkeys(unsent + stored))
        return self._journal.sessions(self._user, "mirror")

    def events(self, name: str) -> list[Event]:
        try:
            self._writes.jobs.finish()
            return self._reads.bundle(name).events
        except NotFoundError:
            return []

    def log(self, name: str) -> Log:
        journal, user = self._journal, self._user
        # In this order, a change that is committed meanwhile is seen twice instead of never.
        mirrored, unsent = journal.mirrored(user, name), journal.unsent_changes(user, name)
        try:
            events = self.events(name)
        except DamagedFileError:
            raise  # it is no outage: waiting will not mend it
        except StorageError:
            log = list(map(Change.model_validate_json, mirrored.values()))
            return Log(log, True, log[-1].at if log else None, max(mirrored, default=0))
        stored = [as_change(event) for event in events if event.kind == "state"]
        ours = self._queue.destinations()
        waiting = [Change.model_validate_json(text) for address, text in unsent if address in ours]
        log = list({change.id: change for change in (*stored, *waiting)}.values())
        if len(log) != len(mirrored):
            journal.mirror(user, name, [change.model_dump_json() for change in log], mirrored)
        times = [event.at for event in events] + [change.at for change in waiting]
        return Log(log, False, max(times, default=None), max(mirrored, default=0))

    def changes_after(self, name: str, heard: int) -> tuple[int, list[Change]]:
        rows = self._journal.mirrored(self._user, name, heard)
        return max(rows, default=heard), list(map(Change.model_validate_json, rows.values()))
