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
_START_TOLERANCE = 1.5


def file_hash(path: Path) -> str | None:
    """Return a file's SHA-256, or None if it cannot be read."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return None


def process_start(pid: int) -> float | None:
    """Return when a process started, or None if it is not running."""
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except psutil.Error:
        return None


def _task_status(task: dict[str, Any]) -> str:
    """Return "running" or "dead", or "unknown" for a task on another machine."""
    if task["host"] != socket.gethostname():
        return "unknown"
    start = process_start(task["pid"]) if task["pid"] and task["started"] else None
    return "running" if start and abs(start - task["started"]) < _START_TOLERANCE else "dead"


def review(
    history: History, slices: Collection[Slice], age: timedelta, max_age: timedelta
) -> tuple[list[Edit], Restored]:
    """Return the edits that make a stored state true again, and a report of them.

    Only `slices` are kept. Of a state older than `max_age`, only the denials are.
    """
    state = history.snapshot.as_json()
    dropped = [name for name in SLICES if age > max_age or name not in slices]
    edits = [Edit(slice=name, key=key, removed=True) for name in dropped for key in state[name]]
    if age > max_age:
        edits = [e for e in edits if not (e.slice == "permissions" and e.key.startswith("deny "))]
        return edits, Restored(found=True, declined=f"last used {age.days} days ago")
    state |= {name: {} for name in dropped}
    report = Restored(found=True, cut_off_turn=history.open_turn)
    for key, task in state["tasks"].items():
        if task["status"] == "running" and (status := _task_status(task)) != "running":
            edits.append(Edit(slice="tasks", key=key, value=task | {"status": status}))
            if status == "dead":
                report.dead_tasks.append(key)
    for key, rule in state["permissions"].items():
        if rule["effect"] == "grant" and rule["risk"] == "high":
            edits.append(Edit(slice="permissions", key=key, value=rule | {"confirmed": False}))
            report.to_confirm.append(f"{rule['action']} {rule['pattern']}")
    for key, digest in state["context"].items():
        path = key.removeprefix(FILE_KEY)
        if key.startswith(FILE_KEY) and file_hash(Path(path)) != digest:
            edits.append(Edit(slice="context", key=key, removed=True))
            report.dropped_files.append(path)
    return edits, report
