"""The command line: it parses, calls Memory and prints. Heavy imports wait for their command."""

import io
import logging
import os
import sys

import typer

from affectgraph.cli import (
    admin,
    affect,
    beliefs,
    evaluate,
    history,
    lessons,
    reads,
    runtime,
    serve,
    storage,
)
from affectgraph.errors import AffectGraphError
from affectgraph.model.text import printable

app = typer.Typer(
    help="Episodic memory for AI agents that remembers how things went.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (history, reads, lessons, affect, beliefs, storage, serve, admin):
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


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("affectgraph")
    log.addHandler(logging.StreamHandler(sys.stderr))
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        sys.exit(app(prog_name="affectgraph", standalone_mode=False) or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except typer.Abort:
        _fail("Stopped.", 130)
    except (AffectGraphError, OSError) as error:
        _fail(f"Error: {error}", 1)
    except typer.TyperException as error:
        message = error.format_message()
        if message.startswith("Usage:"):
            print(message)
            sys.exit(2)
        command = getattr(getattr(error, "ctx", None), "command_path", "affectgraph")
        _fail(f"Error: {message} See `{command} --help`.", 2)


def _fail(message: str, code: int) -> None:
    print(" ".join(printable(message).split()), file=sys.stderr)
    sys.exit(code)
