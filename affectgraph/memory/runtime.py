"""Calls that go through the journal, and so return at once."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from affectgraph.errors import InvalidInputError
from affectgraph.loaders.sources import as_paths
from affectgraph.memory.base import Base, StrPath
from affectgraph.model.limits import check_choice, check_name
from affectgraph.model.runtime import SLICES, Flushed
from affectgraph.runtime.session import Session
from affectgraph.writing import requests


class Runtime(Base):
    def submit(
        self,
        text: str,
        *,
        scenario: str | None = None,
        role: str = "user",
        id: str | None = None,
        name: str | None = None,
        is_error: bool = False,
        domain: str | None = None,
        at: datetime | None = None,
    ) -> str:
        """`observe` without waiting. Returns the event's id."""
        message = requests.message(
            text, scenario, role, id, self._time(at), name=name, is_error=is_error, domain=domain
        )
        self._parts.sessions.put(message.scenario_id, message)
        return message.id

    def flush(self, *, timeout: float = 60) -> Flushed:
        """Wait until Neo4j has this user's journalled writes, or say what holds them up."""
        return self._parts.sessions.flush(timeout)

    def sessions(self) -> list[str]:
        """The sessions' names, latest first."""
        return self._parts.sessions.names()

    def session(
        self,
        name: str | None = None,
        *,
        restore: bool = True,
        slices: Sequence[str] = SLICES,
        keep_messages: bool = True,
        max_age: timedelta = timedelta(days=7),
        root: StrPath | None = None,
        now: datetime | None = None,
    ) -> Session:
        """Open or restore a session, by default the last. `.restored` says what was found.

        With `restore` false it is taken as it stands, for a look at one that is still running.
        """
        listed = [slices] if isinstance(slices, str) else slices
        kept = [check_choice(slice, "A slice", SLICES) for slice in listed]
        if not isinstance(max_age, timedelta):
            raise InvalidInputError("max_age must be a timedelta.")
        name = next(iter(self.sessions()), "default") if name is None else name
        folder = Path.cwd() if root is None else as_paths([root])[0].absolute()
        session = Session(self._parts.sessions, check_name(name, "The session's name"), folder)
        if restore:
            session._restore(kept, max_age, self._time(now, "now"))
        if session.restored.found and (session.restored.declined or not keep_messages):
            session.clear_messages()
        return session
