"""Whose folder, variables and terminal count: this process's, or those of the one it is serving.

The thin client imports this, so it stays light.
"""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from rich.console import Console

Json = dict[str, Any]
OWN_STREAMS: Json = {"redirect_stdout": False, "redirect_stderr": False}
"""For a progress bar, which would otherwise take over every caller's streams."""


class Caller:
    """A process that the resident works for, as `description` gives it."""

    def __init__(self, described: Json) -> None:
        self.described = described
        self.streams: dict[str, TextIO] = {}
        self.interrupted = False
        self.browse: Callable[[str], object] | None = None
        self.read_key: Callable[[], str] | None = None


_current: ContextVar[Caller | None] = ContextVar("caller", default=None)
current = _current.get


@contextmanager
def serving(caller: Caller) -> Iterator[None]:
    """Work for `caller` until the block ends, in this thread alone."""
    token = _current.set(caller)
    try:
        yield
    finally:
        _current.reset(token)


def description() -> Json:
    """Return the caller's folder, variables and usual places, as JSON for the resident."""
    return {"folder": str(folder()), "variables": dict(variables()), "places": places()}


def folder() -> Path:
    """Return the caller's working folder."""
    if caller := current():
        return Path(caller.described["folder"])
    try:
        return Path.cwd()
    except OSError:  # it was deleted, and its old name still says which project this is
        return Path(os.environ.get("PWD") or os.sep)


def variables() -> Mapping[str, str]:
    """Return the caller's environment variables."""
    return caller.described["variables"] if (caller := current()) else os.environ


def places() -> Json:
    """Return the usual `home` and `cache`, and the settings `files`, the lowest in rank first."""
    if caller := current():
        return dict(caller.described["places"])
    from platformdirs import PlatformDirs

    usual = PlatformDirs("affectgraph")
    files = [str(Path(p, "config.toml")) for p in (usual.site_config_dir, usual.user_config_dir)]
    return {"home": usual.user_data_dir, "cache": usual.user_cache_dir, "files": files}


def path(given: str | os.PathLike[str]) -> Path:
    """Return a path as the caller means it, by the caller's home and working folders."""
    text = os.fspath(given)
    caller = current()
    if caller and text.partition("/")[0] == "~" and (home := variables().get("HOME")):
        text = home + text[1:]
    whole = Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises on ~nobody)
    return folder() / whole if caller else whole


def stop_if_interrupted() -> None:
    """Raise KeyboardInterrupt, once, if the caller has pressed Ctrl-C."""
    if (caller := current()) and caller.interrupted:
        caller.interrupted = False
        raise KeyboardInterrupt


def read_key() -> str:
    """Wait for one key at the caller's terminal. Return "" for the end of input."""
    if (caller := current()) and caller.read_key:
        return caller.read_key()
    from typer import getchar

    try:
        return getchar()
    except EOFError:
        return ""


def console(stream: str, **options: Any) -> "Console":
    """Return a console on the caller's "stdout" or "stderr", which other threads may use too."""
    from rich.console import Console

    streams = caller.streams if (caller := current()) else {}
    return Console(file=streams.get(stream, getattr(sys, stream)), _environ=variables(), **options)
