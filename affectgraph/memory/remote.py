"""A memory on a server. Its calls are made from those of `Memory`, as the routes are."""

import copy
import inspect
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_type_hints

from pydantic import TypeAdapter

from affectgraph.errors import InvalidInputError
from affectgraph.loaders.projects import project_named
from affectgraph.loaders.sources import Source, as_paths, sources_of
from affectgraph.memory import Memory, StrPath
from affectgraph.memory.wire import Wire
from affectgraph.model.calls import GROUPS, SESSION_CALLS, is_repeatable
from affectgraph.model.limits import check_name
from affectgraph.model.recall import Intent
from affectgraph.model.results import ImportReport
from affectgraph.model.runtime import SLICES, Restored
from affectgraph.sessions.session import Session
from affectgraph.sessions.snapshots import Snapshot, read_only_copy

if TYPE_CHECKING:
    _Memory = Memory
    _Session = Session
else:
    _Memory = _Session = object


class RemoteMemory(_Memory):
    """A memory on a server, with `Memory`'s calls, results and errors. Safe across threads.

    With no `user`, it is the token's. A call that is safe to repeat is tried again for
    `retry_seconds` while no server answers.
    """

    def __init__(
        self,
        url: str,
        token: str,
        user: str | None = None,
        *,
        timeout: float = 120,
        retry_seconds: float = 10,
    ) -> None:
        self._wire = Wire(url, token, timeout, retry_seconds)
        self._owns_wire = True
        self._named = None if user is None else check_name(user, "The user")
        self.user = self._named or self._wire.bound_user or "default"

    def for_user(self, user: str) -> Self:
        """Return another user's memory, over the same connections."""
        other = copy.copy(self)
        other.user = other._named = check_name(user, "The user")
        other._owns_wire = False
        return other

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections, unless this memory came from `for_user`."""
        if self._owns_wire:
            self._wire.close()

    def _post(self, route: str, body: Mapping[str, Any], *, repeatable: bool) -> Any:
        return self._wire.post(route, self._named, body, repeatable=repeatable)

    def import_files(self, paths: StrPath | Iterable[StrPath], **options: Any) -> ImportReport:
        """Upload the files, one at a time. A dry run and `keep_users` need `Memory`."""
        options.pop("progress", None)
        columns = [
            f"{meaning}={name}" for meaning, name in (options.pop("columns", None) or {}).items()
        ]
        given = {name: value for name, value in options.items() if value}
        if refused := given.keys() - {"date_order", "encoding", "revive", "user_is", "agent_is"}:
            raise InvalidInputError(f"A server's import does not take {', '.join(refused)}.")
        listed = sources_of(paths)
        total = ImportReport()
        total.skipped.extend(entry for entry in listed if not isinstance(entry, Source))
        for path in dict.fromkeys(entry.path for entry in listed if isinstance(entry, Source)):
            query = given | {"name": path.name, "column": columns}
            total += ImportReport(**self._wire.upload(path, self._named, query))
        return total

    def export(self, path: StrPath) -> int:
        """Download this user's export. Returns how many scenarios."""
        return self._wire.download(as_paths([path])[0], self._named)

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
    ) -> "RemoteSession":
        """Open a session as `Memory.session` does, less what needs local files or processes."""
        if now is not None:
            raise InvalidInputError("A server restores a session by its own clock.")
        name = name or next(iter(self.sessions()), None) or uuid.uuid4().hex[:12]
        body = {"session": name, "slices": slices, "keep_messages": keep_messages}
        body["max_days"] = max_age / timedelta(days=1)
        found = self._post("session/restore", body, repeatable=True) if restore else {}
        return RemoteSession(self, name, Path(root or "").absolute(), Restored(**found))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if not name.startswith("_") and hasattr(Memory, name):
                raise AttributeError(f"A server does not offer `{name}`. Use Memory, beside it.")
            raise AttributeError(f"RemoteMemory has no attribute {name!r}")


class RemoteSession(_Session):
    """A session on a server, with the calls that have routes."""

    def __init__(self, memory: RemoteMemory, name: str, root: Path, restored: Restored) -> None:
        self._memory, self.name, self.root, self.restored = memory, name, root, restored

    @property
    def state(self) -> Snapshot:
        """Fetch the session's present state."""
        return self.replay()

    def _post(self, route: str, body: Mapping[str, Any], *, repeatable: bool) -> Any:
        own = {"session": self.name, "root": self.root}
        return self._memory._post(route, own | dict(body), repeatable=repeatable)


@cache
def _result_parser(call: Callable[..., Any]) -> Callable[[Any], Any]:
    kind = get_type_hints(call)["return"]
    if kind is Snapshot:
        return lambda found: Snapshot(**read_only_copy(found))
    return TypeAdapter(kind).validate_python


def _remote_method(call: Callable[..., Any], route: str) -> Callable[..., Any]:
    """Make a method that posts the arguments of `call` to its route."""
    signature = inspect.signature(call)
    is_event = "id" in signature.parameters and "at" in signature.parameters
    is_always_repeatable = is_event or is_repeatable(route)

    @wraps(call)
    def method(self: RemoteMemory | RemoteSession, /, *arguments: Any, **named: Any) -> Any:
        body = dict(signature.bind(self, *arguments, **named).arguments)
        body |= body.pop("parts", {})
        del body["self"]
        body.pop("progress", None)
        if isinstance(body.get("query"), Intent):
            body["intent"] = body.pop("query")
        if body.get("project") is not None and call is not Memory.recall:
            body["project"] = project_named(body["project"])  # a path is one of this machine
        if is_event and body.get("id") is None:
            body["id"] = uuid.uuid4().hex  # so that a retry counts once
        # With no scenario named, a retry that overtakes the first try would open a second one.
        repeatable = is_always_repeatable or (
            call is Memory.observe_messages and bool(body.get("scenario"))
        )
        return _result_parser(call)(self._post(route, body, repeatable=repeatable))

    return method


for _name in " ".join(GROUPS.values()).split():
    setattr(RemoteMemory, _name, _remote_method(getattr(Memory, _name), _name))
for _name in SESSION_CALLS.split():
    setattr(RemoteSession, _name, _remote_method(getattr(Session, _name), f"session/{_name}"))
