"""Decide a permission from grants and denials. A denial wins."""

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from affectgraph.errors import InvalidInputError
from affectgraph.model.limits import check_text
from affectgraph.model.runtime import Decision

_LONGEST_PATH = 4096


def spellings(path: str | os.PathLike[str], root: Path, *, local: bool = True) -> tuple[str, str]:
    """Return a path or pattern made absolute: as written, and with symbolic links followed.

    One that is not `local` is on another machine, whose links cannot be seen.
    """
    text = check_text(
        os.fspath(path) if isinstance(path, os.PathLike) else path, "The path", _LONGEST_PATH
    )
    if not text or "\0" in text:
        raise InvalidInputError(f"{text!r:.80} is not a path.")
    if not local and text.startswith("~"):
        raise InvalidInputError("The server does not know where ~ is. Give the whole path.")
    whole = root / os.path.expanduser(text)  # noqa: PTH111 (Path's can raise)
    written = Path(os.path.normpath(whole)).as_posix()
    return written, Path(os.path.realpath(whole)).as_posix() if local else written


def check_pattern(pattern: str) -> None:
    """Refuse a pattern in which `**` is only part of a name."""
    if any("**" in part and part != "**" for part in pattern.split("/")):
        raise InvalidInputError(
            "In a pattern, ** must stand alone between slashes, as in **/*.env."
        )


def _matches(pattern: str, path: str) -> bool:
    """Return whether a pattern covers a path or a folder above it. Only `**` crosses folders."""
    names = [name for name in path.split("/") if name]
    reached = {0}
    for part in filter(None, pattern.replace("[", "[[]").split("/")):
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(names) and fnmatchcase(names[i], part)}
    return bool(reached)


def decide(
    rules: Iterable[Mapping[str, Any]], action: str, path: Sequence[str], now: datetime
) -> Decision:
    """Decide an action on a path, given in both its spellings.

    A denial holds for either spelling, in any letter case. A grant holds for the real path only.
    """
    decision: Decision = "ask"
    forms = {*path, posixpath.normpath(path[0].replace("\\", "/"))}
    for rule in rules:
        expired = rule["expires_at"] and datetime.fromisoformat(rule["expires_at"]) <= now
        if expired or rule["action"] not in ("*", action):
            continue
        if rule["effect"] == "deny":
            patterns = (rule["pattern"].casefold(), rule["real"].casefold())
            if any(_matches(pattern, form.casefold()) for pattern in patterns for form in forms):
                return "denied"
        elif rule["confirmed"] and _matches(rule["real"], path[1]):
            decision = "granted"
    return decision
