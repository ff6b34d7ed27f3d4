"""A session: what is true now for one agent. Its writes return at once."""

import logging
import os
import socket
import threading
import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from pathlib import Path
from typing import Any

from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.model import limits
from affectgraph.model.beliefs import BANDS
from affectgraph.model.events import Event
from affectgraph.model.limits import check_choice, check_count, check_name, check_time
from affectgraph.model.redaction import redact, redact_json
from affectgraph.model.runtime import SLICES, Change, Decision, Edit, Flushed, Restored, Slice
from affectgraph.sessions import permissions, restoring
from affectgraph.sessions.snapshots import History, Snapshot, thawed
from affectgraph.sessions.store import SessionStore
from affectgraph.write import requests

StrPath = str | os.PathLike[str]
_FREE_FORM: tuple[Slice, ...] = ("settings", "connection", "ui", "context")
_KEPT_OUTPUT = 10_000


@dataclass(eq=False)
class _Subscription:
    select: Callable[[Snapshot], Any]
    callback: Callable[[Any], object]
    last: Any


class Session:
    """An agent's runtime state, from `Memory.session`. It is safe across threads.

    Relative paths start at `root`.
    """

    def __init__(self, store: SessionStore, name: str, root: Path) -> None:
        self.name = name
        self.root = root
        self._store = store
        self._local = True  # false when its paths and processes are an HTTP client's
        log, offline, self._active_at, self._cursor = store.log(name)
        self._known_ids = {change.id for change in log}
        self._history = History(log)
        self._lock = threading.RLock()
        self._subscriptions: list[_Subscription] = []
        self.restored = Restored(found=bool(log), offline=offline)

    def _restore(self, slices: Collection[Slice], max_age: timedelta, now: datetime) -> None:
        """Check the stored state against the world, and log the edits that make it true."""
        if self._active_at and self._history.changes:
            edits, report = restoring.review(self._history, slices, now - self._active_at, max_age)
            self.restored = report.model_copy(update={"offline": self.restored.offline})
            if edits or self._history.open_turn is not None:
                self._commit("restore", edits)

    def _commit(self, action: Any, edits: Sequence[Edit] = (), note: str = "") -> Snapshot:
        """Write a change to the journal, and apply it."""
        with self._lock:
            change = Change(
                id=uuid.uuid4().hex,
                at=datetime.now(UTC),
                action=action,
                edits=tuple(edits),
                note=note,
            )
            self._store.put(self.name, change)
            return self._catch_up(change)

    def _catch_up(self, *own: Change) -> Snapshot:
        """Apply new changes, those of this home's other processes too, and notify subscribers."""
        with self._lock:
            self._cursor, changes = self._store.changes_after(self.name, self._cursor)
            new = {c.id: c for c in (*changes, *own) if c.id not in self._known_ids}
            if new:
                self._known_ids.update(new)
                self._history.extend(new.values())
            snapshot = self.state
            for subscription in list(self._subscriptions) if new else ():
                self._notify(subscription)
            return snapshot

    def _put(self, slice: Slice, key: str, value: Any) -> Snapshot:
        return self._commit("update", [Edit(slice=slice, key=key, value=value)])

    # State

    @property
    def state(self) -> Snapshot:
        """Return the present snapshot, which never changes."""
        return self._history.snapshot

    def set(self, slice: str, key: str, value: Any) -> Snapshot:
        """Store any JSON in settings, connection, ui or context. Secrets are redacted."""
        name = check_choice(slice, "slice", _FREE_FORM)
        key = check_name(key, "The key")
        if name == "context" and key.startswith(restoring.FILE_KEY):
            raise InvalidInputError(f"Keys that start {restoring.FILE_KEY!r} are for cache_file.")
        plain = value if limits.nests_too_deep(value) else thawed(value)
        return self._put(name, key, redact_json(limits.check_json(plain, "The value"), key))

    def remove(self, slice: str, key: str) -> Snapshot:
        """Remove an entry from any slice."""
        name = check_choice(slice, "slice", SLICES)
        if not isinstance(key, str) or key not in getattr(self.state, name):
            raise NotFoundError(f"The slice {name} has no entry {key!r:.80}.")
        return self._commit("update", [Edit(slice=name, key=key, removed=True)])

    def undo(self) -> Snapshot:
        """Take back the latest update that stands. The undo is logged too."""
        with self._lock:
            self._catch_up()
            if not self._history.undoable:
                raise InvalidInputError("There is nothing to undo.")
            return self._commit("undo", self._history.undoable[-1])

    def log(self) -> list[Change]:
        """Return every change, in order."""
        return list(self._history.changes)

    def replay(self, version: int | None = None) -> Snapshot:
        """Return the state after the first `version` changes."""
        if version is not None:
            check_count(version, "version", 0, self.state.version)
        return History(self.log()[:version]).snapshot

    def subscribe(
        self, selector: str | Callable[[Snapshot], Any], callback: Callable[[Any], object]
    ) -> Callable[[], None]:
        """Call back when a slice, or what a function selects, changes. Return how to cancel."""
        select = (
            selector if callable(selector) else attrgetter(check_choice(selector, "slice", SLICES))
        )
        with self._lock:
            subscription = _Subscription(select, callback, select(self.state))
            self._subscriptions.append(subscription)

        def cancel() -> None:
            with self._lock:
                self._subscriptions = [s for s in self._subscriptions if s is not subscription]

        return cancel

    def _notify(self, subscription: _Subscription) -> None:
        try:
            value = subscription.select(self.state)
            if value is not subscription.last and value != subscription.last:
                subscription.last = value
                subscription.callback(value)
        except Exception:
            logging.getLogger("affectgraph").exception("A subscriber failed.")

    def flush(self, *, timeout: float = 60) -> Flushed:
        """Wait until Neo4j has this user's writes, or say what holds them up."""
        return self._store.flush(timeout)

    # Permissions

    def grant(
        self,
        action: str,
        pattern: StrPath = "/",
        *,
        risk: str = "low",
        until: datetime | None = None,
    ) -> Snapshot:
        """Grant an action. A high-risk grant must be given again after a restart."""
        return self._put_rule("grant", action, pattern, risk, until)

    def deny(
        self,
        action: str,
        pattern: StrPath = "/",
        *,
        until: datetime | None = None,
        observe: bool = False,
    ) -> Snapshot:
        """Deny an action, whatever is granted. `observe` also remembers it as a rejection."""
        snapshot = self._put_rule("deny", action, pattern, "low", until)
        if observe:
            self._observe(f"{action} {pattern}", "tool", kind="rejection", name=action)
        return snapshot

    def _put_rule(
        self, effect: str, action: str, pattern: StrPath, risk: str, until: datetime | None
    ) -> Snapshot:
        written, real = permissions.spellings(pattern, self.root, local=self._local)
        permissions.check_pattern(written)
        rule = {
            "effect": effect,
            "action": check_name(action, "The action").casefold(),
            "pattern": written,
            "real": real,
            "risk": check_choice(risk, "risk", BANDS),
            "expires_at": None if until is None else check_time(until, "until").isoformat(),
            "confirmed": True,
        }
        return self._put("permissions", f"{effect} {rule['action']} {written}", rule)

    def check(self, action: str, path: StrPath = ".", *, now: datetime | None = None) -> Decision:
        """Return "granted", "denied" or "ask" for an action on a path."""
        return permissions.decide(
            self._catch_up().permissions.values(),
            check_name(action, "The action").casefold(),
            permissions.spellings(path, self.root, local=self._local),
            check_time(now, "now"),
        )

    # Tasks, files and turns

    def start_task(self, name: str, *, pid: int | None = None) -> Snapshot:
        """Note work that runs in the process `pid`. By default that is this one."""
        pid = os.getpid() if pid is None else check_count(pid, "pid", 1, 2**31 - 1)
        here = {"started": restoring.process_start(pid), "host": socket.gethostname()}
        task = {"status": "running", "pid": pid} | (here if self._local else dict.fromkeys(here))
        return self._put("tasks", check_name(name, "The task"), task)

    def finish_task(
        self, name: str, *, failed: bool = False, output: str = "", observe: bool = False
    ) -> Snapshot:
        """End a task and keep the end of its output. `observe` also stores a tool result."""
        if check_name(name, "The task") not in self.state.tasks:
            raise NotFoundError(f"The session {self.name!r} has no task {name!r}.")
        output = redact(limits.check_text(output, "The output", limits.MAX_MESSAGE))[-_KEPT_OUTPUT:]
        result = {"status": "failed" if failed else "completed", "output": output}
        snapshot = self._put("tasks", name, thawed(self.state.tasks[name]) | result)
        if observe:
            self._observe(output, "tool", name=name, is_error=failed)
        return snapshot

    def cache_file(self, path: StrPath) -> Snapshot:
        """Note a file's hash in the context. Restoring drops it if the file has changed."""
        name = permissions.spellings(path, self.root, local=self._local)[0]
        digest = restoring.file_hash(Path(name))
        if digest is None:
            raise NotFoundError(f"{name} is not a file that can be read.")
        return self._put("context", restoring.FILE_KEY + name, digest)

    def begin_turn(self, label: str = "a turn") -> Snapshot:
        """Begin a turn. One that is never ended is reported when the session is restored."""
        return self._commit("begin_turn", note=redact(check_name(label, "The label")))

    def end_turn(self) -> Snapshot:
        """End the turn that is under way."""
        return self._commit("end_turn")

    @contextmanager
    def turn(self, label: str = "a turn") -> Iterator[None]:
        """Begin and end a turn around a block. An exception leaves the turn unended."""
        self.begin_turn(label)
        yield
        self.end_turn()

    # Messages

    def submit(self, text: str, *, role: str = "user") -> str:
        """Queue a message for this session's scenario, as `Memory.submit` does."""
        return self._observe(text, role)

    def _observe(self, text: str, role: str, *, kind: Any = None, **fields: Any) -> str:
        """Queue an event for this session's scenario, and return its id."""
        message = requests.message(text, self.name, role, None, datetime.now(UTC), **fields)
        if kind:
            message.kind = kind
            message.role = None
        self._store.put(self.name, message)
        return message.id

    def messages(self) -> list[Event]:
        """Return the transcript since it was last cleared. This call needs Neo4j."""
        self.flush()
        since = self._history.cleared_at
        events = self._store.events(self.name)
        return [event for event in events if event.role and not (since and event.at <= since)]

    def clear_messages(self) -> Snapshot:
        """Start the transcript afresh. The state stays, and so does the memory of what was said."""
        return self._commit("clear_messages")


def open_session(
    store: SessionStore,
    name: str | None,
    root: Path,
    slices: Sequence[str],
    max_age: timedelta,
    now: datetime,
    *,
    restore: bool,
    keep_messages: bool,
) -> Session:
    """Open a session, by default the latest, and with `restore` treat it as restarted."""
    listed = [slices] if isinstance(slices, str) else slices
    kept = [check_choice(slice, "A slice", SLICES) for slice in listed]
    if not isinstance(max_age, timedelta):
        raise InvalidInputError("max_age must be a timedelta.")
    name = next(iter(store.names()), "default") if name is None else name
    session = Session(store, check_name(name, "The session's name"), root)
    if restore:
        session._restore(kept, max_age, now)
    if session.restored.found and (session.restored.declined or not keep_messages):
        session.clear_messages()
    return session
