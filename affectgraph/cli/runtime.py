"""Commands for an agent's runtime state. Only `restore` treats a session as restarted."""

import json
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any

import typer

from affectgraph.cli.common import Json, Run, User, print_json, running
from affectgraph.errors import InvalidInputError, NotFoundError, StorageError

if TYPE_CHECKING:
    from affectgraph.sessions.session import Session

app = typer.Typer(help="Look at or change an agent's runtime state.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The session's name.")]
Pattern = Annotated[str, typer.Argument(help="A path, or a pattern such as 'src/**'.")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="When it expires.")]


def _flush(run: Run) -> None:
    if not (flushed := run.memory.flush()).ok:
        raise StorageError(f"{flushed.pending:,} writes wait in the journal. {flushed.failures[0]}")


def _change(
    name: str, user: str | None, as_json: bool, call: "Callable[[Session, Run], Any]"
) -> None:
    with running(user, as_json) as run:
        snapshot = call(run.memory.session(name, restore=False), run)
        _flush(run)
        run.say(snapshot.as_json(), f"{name} is at version {snapshot.version}.")


def _existing(run: Run, name: str) -> "Session":
    found = run.memory.session(name, restore=False)
    if not found.restored.found:
        raise NotFoundError(f"There is no session {name!r}. `affectgraph session list` names them.")
    return found


@app.command("list")
def list_(user: User = None, as_json: Json = False) -> None:
    """List the sessions, latest first."""
    with running(user, as_json) as run:
        names = run.memory.sessions()
        run.show(names, lambda screen, _: screen.table(("session",), ([name] for name in names)))


@app.command()
def show(
    name: Name,
    version: Annotated[int | None, typer.Option(help="Replay the log to this point.")] = None,
    user: User = None,
    _: Json = False,
) -> None:
    """Print the state, as JSON."""
    with running(user) as run:
        print_json(_existing(run, name).replay(version).as_json())


@app.command()
def log(name: Name, user: User = None, _: Json = False) -> None:
    """Print every change, as JSON."""
    with running(user) as run:
        print_json(_existing(run, name).log())


@app.command()
def restore(
    name: Annotated[str | None, typer.Argument(help="[default: the last]")] = None,
    slice: Annotated[list[str] | None, typer.Option(help="Keep only these slices.")] = None,
    keep_messages: bool = True,
    max_days: Annotated[float, typer.Option(min=0, max=36_500)] = 7,
    user: User = None,
    _: Json = False,
) -> None:
    """Restore a session after a restart, and print what was found, as JSON."""
    from affectgraph.model.runtime import SLICES

    with running(user) as run:
        found = run.memory.session(
            name, slices=slice or SLICES, keep_messages=keep_messages, max_age=timedelta(max_days)
        )
        _flush(run)
        print_json(found.restored)


@app.command("set")
def set_(
    name: Name,
    slice: str,
    key: str,
    value: Annotated[str, typer.Argument(help="JSON.")],
    user: User = None,
    as_json: Json = False,
) -> None:
    """Store a value in settings, connection, ui or context."""
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"The value is not JSON ({error}). Quote text twice.") from None
    _change(name, user, as_json, lambda own, _: own.set(slice, key, parsed))


@app.command()
def remove(name: Name, slice: str, key: str, user: User = None, as_json: Json = False) -> None:
    """Remove an entry from any slice."""
    _change(name, user, as_json, lambda own, _: own.remove(slice, key))


@app.command()
def undo(name: Name, user: User = None, as_json: Json = False) -> None:
    """Take back the latest update."""
    _change(name, user, as_json, lambda own, _: own.undo())


@app.command()
def grant(
    name: Name,
    action: str,
    pattern: Pattern = "/",
    risk: Annotated[str, typer.Option(metavar="low|medium|high")] = "low",
    until: Until = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Grant an action."""
    _change(
        name,
        user,
        as_json,
        lambda own, run: own.grant(action, pattern, risk=risk, until=run.time(until)),
    )


@app.command()
def deny(
    name: Name,
    action: str,
    pattern: Pattern = "/",
    until: Until = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Deny an action."""
    _change(name, user, as_json, lambda own, run: own.deny(action, pattern, until=run.time(until)))


@app.command()
def check(
    name: Name, action: str, path: Pattern = ".", user: User = None, as_json: Json = False
) -> None:
    """Print granted, denied or ask."""
    with running(user, as_json) as run:
        decision = run.memory.session(name, restore=False).check(action, path)
        run.say(decision, decision)


@app.command()
def flush(user: User = None) -> None:
    """Store the writes that wait in the journal."""
    with running(user) as run:
        _flush(run)
        print("Nothing waits in the journal.")
