"""Commands for an agent's runtime state. Only `restore` treats a session as restarted."""

import json
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.cli.common import Run, command, print_json
from affectgraph.cli.options import option, time_option
from affectgraph.errors import InvalidInputError, NotFoundError, StorageError

if TYPE_CHECKING:
    from affectgraph.results import Session, Snapshot

app = typer.Typer(help="Look at or change an agent's runtime state.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The session's name.")]
Pattern = Annotated[str, typer.Argument(help="A path, or a pattern such as 'src/**'.")]
Until = Annotated[datetime | None, time_option("When it expires.")]


def _flush(run: Run) -> None:
    """Store the writes that wait in the journal, or fail with the reason."""
    flushed = run.memory.flush()
    if not flushed.ok:
        raise StorageError(f"{flushed.pending:,} writes wait in the journal. {flushed.failures[0]}")


def _save(run: Run, name: str, snapshot: "Snapshot") -> None:
    """Wait until a session's change is stored, and print its new version."""
    _flush(run)
    run.say(snapshot.as_json(), f"{name} is at version {snapshot.version}.")


def _open(run: Run, name: str) -> "Session":
    """Open a session as it stands, since it may still be running."""
    return run.memory.session(name, restore=False)


def _open_existing(run: Run, name: str) -> "Session":
    found = _open(run, name)
    if not found.restored.found:
        raise NotFoundError(f"There is no session {name!r}. `affectgraph session list` names them.")
    return found


@command(app, "list")
def list_(run: Run) -> None:
    """List the sessions, latest first."""
    names = run.memory.sessions()
    run.table(names, ("session",), ([name] for name in names))


@command(app)
def show(
    run: Run, name: Name, version: int | None = option("Replay the log to this point.")
) -> None:
    """Print the state, as JSON."""
    print_json(_open_existing(run, name).replay(version).as_json())


@command(app)
def log(run: Run, name: Name) -> None:
    """Print every change, as JSON."""
    print_json(_open_existing(run, name).log())


@command(app)
def restore(
    run: Run,
    name: Annotated[str | None, typer.Argument(help="[default: the last]")] = None,
    slice: list[str] | None = option("Keep only these slices."),
    keep_messages: bool = True,
    max_days: float = typer.Option(7, min=0, max=36_500),
) -> None:
    """Restore a session after a restart, and print what was found, as JSON."""
    from affectgraph.model.runtime import SLICES

    found = run.memory.session(
        name, slices=slice or SLICES, keep_messages=keep_messages, max_age=timedelta(max_days)
    )
    _flush(run)
    print_json(found.restored)


@command(app, "set")
def set_(
    run: Run, name: Name, slice: str, key: str, value: Annotated[str, typer.Argument(help="JSON.")]
) -> None:
    """Store a value in settings, connection, ui or context."""
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"The value is not JSON ({error}). Quote text twice.") from None
    _save(run, name, _open(run, name).set(slice, key, parsed))


@command(app)
def remove(run: Run, name: Name, slice: str, key: str) -> None:
    """Remove an entry from any slice."""
    _save(run, name, _open(run, name).remove(slice, key))


@command(app)
def undo(run: Run, name: Name) -> None:
    """Take back the latest update."""
    _save(run, name, _open(run, name).undo())


@command(app)
def grant(
    run: Run,
    name: Name,
    action: str,
    pattern: Pattern = "/",
    risk: str = typer.Option("low", metavar="low|medium|high"),
    until: Until = None,
) -> None:
    """Grant an action."""
    _save(run, name, _open(run, name).grant(action, pattern, risk=risk, until=until))


@command(app)
def deny(run: Run, name: Name, action: str, pattern: Pattern = "/", until: Until = None) -> None:
    """Deny an action."""
    _save(run, name, _open(run, name).deny(action, pattern, until=until))


@command(app)
def check(run: Run, name: Name, action: str, path: Pattern = ".") -> None:
    """Print granted, denied or ask."""
    decision = _open(run, name).check(action, path)
    run.say(decision, decision)


@command(app, json=False)
def flush(run: Run) -> None:
    """Store the writes that wait in the journal."""
    _flush(run)
    print("Nothing waits in the journal.")
