"""Check a stored state against the world as it is now."""

import hashlib
import socket
from collections.abc import Collection
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil

from affectgraph.model.runtime import SLICES, Edit, Restored, Slice
from affectgraph.sessions.snapshots import History

FILE_KEY = "file:"
# A start time is read against the boot time, which the clock's corrections can move a little.
_SAME_START = 1.5


def file_hash(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return None


def process_start(pid: int) -> float | None:
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except psutil.Error:
        return None


def _fate(task: dict[str, Any]) -> str:
    if task["host"] != socket.gethostname():
        return "unknown"
    start = process_start(task["pid"]) if task["pid"] and task["started"] else None
    return "running" if start and abs(start - task["started"]) < _SAME_START else "dead"


def review(
    history: History, slices: Collection[Slice], age: timedelta, max_age: timedelta
) -> tuple[list[Edit], Restored]:
    """The edits that make the state true again, and a report of them."""
    state = history.snapshot.as_json()
    kept = () if age > max_age else slices
    edits = [
        Edit(slice=name, key=key, removed=True)
        for name in SLICES
        if name not in kept
        for key in state[name]
    ]
    if age > max_age:
        edits = [e for e in edits if (e.slice, e.key[:5]) != ("permissions", "deny ")]
        return edits, Restored(found=True, declined=f"last used {age.days} days ago")
    held: dict[str, Any] = {name: state[name] if name in kept else {} for name in SLICES}
    fates = {name: _fate(t) for name, t in held["tasks"].items() if t["status"] == "running"}
    gone = {name: fate for name, fate in fates.items() if fate != "running"}
    risky = {
        key: rule
        for key, rule in held["permissions"].items()
        if (rule["effect"], rule["risk"]) == ("grant", "high")
    }
    stale = [
        key
        for key, digest in held["context"].items()
        if key.startswith(FILE_KEY) and file_hash(Path(key.removeprefix(FILE_KEY))) != digest
    ]
    edits += [
        Edit(slice="tasks", key=n, value=held["tasks"][n] | {"status": f}) for n, f in gone.items()
    ]
    edits += [
        Edit(slice="permissions", key=k, value=r | {"confirmed": False}) for k, r in risky.items()
    ]
    edits += [Edit(slice="context", key=key, removed=True) for key in stale]
    return edits, Restored(
        found=True,
        cut_off_turn=history.open_turn,
        dead_tasks=[name for name, fate in gone.items() if fate == "dead"],
        dropped_files=[key.removeprefix(FILE_KEY) for key in stale],
        to_confirm=[f"{rule['action']} {rule['pattern']}" for rule in risky.values()],
    )
