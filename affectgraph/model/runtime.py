"""Runtime state: its changes, and what restoring and flushing report."""

from datetime import datetime
from typing import Any, Literal, get_args

from affectgraph.model.base import Record

Slice = Literal["tasks", "permissions", "settings", "connection", "ui", "context"]
SLICES: tuple[Slice, ...] = get_args(Slice)
Decision = Literal["granted", "denied", "ask"]


class Edit(Record):
    """One value that a change of a session sets or removes."""

    slice: Slice
    key: str
    value: Any = None
    removed: bool = False


class Change(Record):
    """One entry of a session's log. It is stored as an event of the session's scenario."""

    id: str
    at: datetime
    action: Literal["update", "undo", "begin_turn", "end_turn", "restore", "clear_messages"]
    edits: tuple[Edit, ...] = ()
    note: str = ""


class Restored(Record):
    """What opening a session found. `offline` says that it came from this machine's journal."""

    found: bool = False
    declined: str | None = None
    offline: bool = False
    cut_off_turn: str | None = None
    dead_tasks: list[str] = []
    dropped_files: list[str] = []
    to_confirm: list[str] = []


class Flushed(Record):
    """The result of a flush. `pending` writes are safe in the journal, held up by `failures`."""

    ok: bool
    pending: int
    failures: list[str]
