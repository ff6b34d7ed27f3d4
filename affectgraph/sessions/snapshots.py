"""Immutable snapshots, and the replay of a log. No I/O."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from types import MappingProxyType
from typing import Any

from affectgraph.model.runtime import SLICES, Change, Edit

Values = Mapping[str, Any]


def read_only_copy(value: Any) -> Any:
    """Return a read-only copy of a JSON value."""
    if isinstance(value, Mapping):
        return MappingProxyType({key: read_only_copy(item) for key, item in value.items()})
    return tuple(map(read_only_copy, value)) if isinstance(value, list | tuple) else value


def thawed(value: Any) -> Any:
    """Return a frozen value as plain dicts and lists."""
    if isinstance(value, Mapping):
        return {key: thawed(item) for key, item in value.items()}
    return list(map(thawed, value)) if isinstance(value, tuple) else value


def _empty() -> Values:
    return MappingProxyType({})


@dataclass(frozen=True)
class Snapshot:
    """A session's state after `version` changes. A slice that did not change keeps its identity."""

    version: int = 0
    tasks: Values = field(default_factory=_empty)
    permissions: Values = field(default_factory=_empty)
    settings: Values = field(default_factory=_empty)
    connection: Values = field(default_factory=_empty)
    ui: Values = field(default_factory=_empty)
    context: Values = field(default_factory=_empty)

    def as_json(self) -> dict[str, Any]:
        """Return the state as plain JSON."""
        return {"version": self.version} | {name: thawed(getattr(self, name)) for name in SLICES}


class History:
    """A session's log, with the snapshot, undo stack and open turn that follow from it."""

    def __init__(self, changes: Iterable[Change] = ()) -> None:
        self.changes: list[Change] = []
        self.snapshot = Snapshot()
        self.undoable: list[Sequence[Edit]] = []
        self.open_turn: str | None = None
        self.cleared_at: datetime | None = None
        self.extend(changes)

    def extend(self, changes: Iterable[Change]) -> None:
        """Apply changes in order, and make one new snapshot."""
        drafts: dict[str, dict[str, Any]] = {}
        for change in changes:
            inverse = []
            for edit in change.edits:
                if edit.slice not in drafts:
                    drafts[edit.slice] = getattr(self.snapshot, edit.slice).copy()
                values = drafts[edit.slice]
                old = {"value": thawed(values.get(edit.key)), "removed": edit.key not in values}
                inverse.append(edit.model_copy(update=old))
                if edit.removed:
                    values.pop(edit.key, None)
                else:
                    values[edit.key] = read_only_copy(edit.value)
            self._record(change, inverse[::-1])
        changed = {
            name: MappingProxyType(values)
            for name, values in drafts.items()
            if values != getattr(self.snapshot, name)
        }
        self.snapshot = replace(self.snapshot, version=len(self.changes), **changed)

    def _record(self, change: Change, inverse: Sequence[Edit]) -> None:
        """Add a change to the log, and update the undo stack and the open turn."""
        self.changes.append(change)
        if change.action == "update":
            self.undoable.append(inverse)
        elif change.action == "undo":
            del self.undoable[-1:]
        elif change.action == "clear_messages":
            self.cleared_at = change.at
        else:
            self.open_turn = change.note if change.action == "begin_turn" else None
        if change.action == "restore":  # an undo must not bring back what restoring distrusted
            self.undoable.clear()
