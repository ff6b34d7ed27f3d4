"""Assemble and run the commands. Heavy imports wait until their command runs."""

import logging
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import typer

from affectgraph.cli import (
    admin,
    affect,
    beliefs,
    clients,
    evaluate,
    graph,
    history,
    lessons,
    notes,
    reads,
    runtime,
    serve,
    storage,
    work,
)
from affectgraph.errors import AffectGraphError
from affectgraph.model.text import printable

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_GROUPS = (history, reads, lessons, work, notes, affect, beliefs, storage, clients, serve)
for group in (*_GROUPS, graph, admin):
    app.add_typer(group.app)
app.add_typer(runtime.app, name="session")
app.add_typer(evaluate.app, name="eval")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("affectgraph"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True),
) -> None:
    """Episodic memory for AI agents that remembers how things went."""


def log_to_stderr() -> None:
    """Send the package's log to stderr."""
    log = logging.getLogger("affectgraph")
    log.addHandler(logging.StreamHandler(sys.stderr))
    log.setLevel(logging.INFO)
    log.propagate = False


@cache
def _parser() -> Any:
    return typer.main.get_command(app)


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    try:
        return int(_parser()(list(arguments), "affectgraph", standalone_mode=False) or 0)
    except BrokenPipeError:
        raise
    except typer.Abort:
        return _fail("Stopped.", 130)
    except (AffectGraphError, OSError) as error:
        return _fail(f"Error: {error}", 1)
    except typer.TyperException as error:
        message = error.format_message()
        if message.startswith("Usage:"):
            print(message)
            return 2
        command = getattr(getattr(error, "ctx", None), "command_path", "affectgraph")
        return _fail(f"Error: {message} See `{command} --help`.", 2)


def _fail(message: str, code: int) -> int:
    """Print an error on one line, and return the exit code."""
    print(" ".join(printable(message).split()), file=sys.stderr)
    return code
