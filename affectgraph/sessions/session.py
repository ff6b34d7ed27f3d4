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
    """Get one from `Memory.session`. Safe across threads. Relative paths start at `root`."""

    def __init__(self, store: SessionStore, name: str, root: Path) -> None:
        self.name, self.root, self._store = name, root, store
        self._local = True  # false when its paths and processes are an HTTP client's
        log, offline, self._active_at, self._heard = store.log(name)
        self._known = {change.id for change in log}
        self._history = History(log)
        self._lock = threading.RLock()
        self._subscriptions: list[_Subscription] = []
        self.restored = Restored(found=bool(log), offline=offline)

    def _restore(self, slices: Collection[Slice], max_age: timedelta, now: datetime) -> None:
        if self._active_at and self._history.changes:
            edits, report = restoring.review(self._history, slices, now - self._active_at, max_age)
            self.restored = report.model_copy(update={"offline": self.restored.offline})
            if edits or self._history.open_turn is not None:
                self._commit("restore", edits)

    def _commit(self, action: Any, edits: Sequence[Edit] = (), note: str = "") -> Snapshot:
        with self._lock:
            at = datetime.now(UTC)
            change = Change(
                id=uuid.uuid4().hex, at=at, action=action, edits=tuple(edits), note=note
            )
            self._store.put(self.name, change)
            return self._catch_up(change)

    def _catch_up(self, *own: Change) -> Snapshot:
        """Take in what this home's other processes have changed, such as a denial by command."""
        with self._lock:
            self._heard, changes = self._store.changes_after(self.name, self._heard)
            new = {c.id: c for c in (*changes, *own) if c.id not in self._known}
            if new:
                self._known.update(new)
                self._history.extend(new.values())
            snapshot = self.state
            for subscription in list(self._subscriptions) if new else ():
                self._tell(subscription)
            return snapshot

    def _put(self, slice: Slice, key: str, value: Any) -> Snapshot:
        return self._commit("update", [Edit(slice=slice, key=key, value=value)])

    # State

    @property
    def state(self) -> Snapshot:
        """The present snapshot. It never changes."""
        return self._history.snapshot

    def set(self, slice: str, key: str, value: Any) -> Snapshot:
        """Store any JSON in settings, connection, ui or context. Secrets are redacted."""
        name, key = check_choice(slice, "slice", _FREE_FORM), check_name(key, "The key")
        if name == "context" and key.startswith(restoring.FILE_KEY):
            raise InvalidInputError(f"Keys that start {restoring.FILE_KEY!r} are for cache_file.")
        plain = limits.check_json(
            value if limits.nests_too_deep(value) else thawed(value), "The value"
        )
        return self._put(name, key, redact_json(plain, key))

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
        """Every change, in order."""
        return list(self._history.changes)

    def replay(self, version: int | None = None) -> Snapshot:
        """The state after the first `version` changes."""
        if version is not None:
            check_count(version, "version", 0, self.state.version)
        return History(self.log()[:version]).snapshot

    def subscribe(
        self, selector: str | Callable[[Snapshot], Any], callback: Callable[[Any], object]
    ) -> Callable[[], None]:
        """Call back whenever a slice, or what a function selects, changes. Returns its undoing."""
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

    def _tell(self, subscription: _Subscription) -> None:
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
        """A high-risk grant must be given again after a restart."""
        return self._rule("grant", action, pattern, risk, until)

    def deny(
        self,
        action: str,
        pattern: StrPath = "/",
        *,
        until: datetime | None = None,
        observe: bool = False,
    ) -> Snapshot:
        """A denial wins over any grant. With `observe`, it is also remembered as a rejection."""
        snapshot = self._rule("deny", action, pattern, "low", until)
        if observe:
            self._observe(f"{action} {pattern}", "tool", kind="rejection", name=action)
        return snapshot

    def _rule(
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
        """Whether an action is "granted" or "denied", or is one to "ask" about."""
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
        """Keeps the end of the output. With `observe`, it is also remembered as a tool result."""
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
        if (digest := restoring.file_hash(Path(name))) is None:
            raise NotFoundError(f"{name} is not a file that can be read.")
        return self._put("context", restoring.FILE_KEY + name, digest)

    def begin_turn(self, label: str = "a turn") -> Snapshot:
        """A turn that is never ended is reported when the session is restored."""
        return self._commit("begin_turn", note=redact(check_name(label, "The label")))

    def end_turn(self) -> Snapshot:
        """End the turn that is under way."""
        return self._commit("end_turn")

    @contextmanager
    def turn(self, label: str = "a turn") -> Iterator[None]:
        """A turn that an exception cuts off stays unended."""
        self.begin_turn(label)
        yield
        self.end_turn()

    # Messages

    def submit(self, text: str, *, role: str = "user") -> str:
        """`Memory.submit`, into this session's scenario."""
        return self._observe(text, role)

    def _observe(
        self,
        text: str,
        role: str,
        *,
        kind: Any = None,
        name: str | None = None,
        is_error: bool = False,
    ) -> str:
        message = requests.message(
            text, self.name, role, None, datetime.now(UTC), name=name, is_error=is_error
        )
        if kind:
            message.kind, message.role = kind, None
        self._store.put(self.name, message)
        return message.id

    def messages(self) -> list[Event]:
        """The transcript since it was last cleared. This call needs Neo4j."""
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
