"""Commands for whoever runs a store of many users."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from affectgraph import caller
from affectgraph.cli import render
from affectgraph.cli.common import Limit, Now, Run, Yes, command, confirm, progress_bar, time_option
from affectgraph.model.text import counted

app = typer.Typer()


@command(app, user=False)
def users(
    run: Run,
    sign: Annotated[
        list[str] | None,
        typer.Option(
            help="leaving, came_back, asked_for_person, promise_broken, promise_due or unhappy."
        ),
    ] = None,
    since: Annotated[datetime | None, time_option("With a sign since then.")] = None,
    below: Annotated[float | None, typer.Option(help="With a lower standing, 0 to 1.")] = None,
    order: Annotated[str, typer.Option(help="standing, recent or name.")] = "standing",
    limit: Limit = 20,
    now: Now = None,
) -> None:
    """List the users by how our service has gone for them, the worst first."""
    signs = [kind.replace("-", "_") for kind in sign or ()]
    found = run.memory.standings(
        signs=signs, since=since, below=below, order=order, limit=limit, now=now
    )
    run.show(found, render.standings)


@command(app)
def standing(run: Run, now: Now = None) -> None:
    """Show how our service has gone for one user, with every sign."""
    run.show(run.memory.standing(now=now), render.standing)


@command(app, user=False)
def erasures(
    run: Run,
    user: Annotated[str | None, typer.Option("--user", help="Only this user's.")] = None,
    limit: Limit = 100,
) -> None:
    """List what was erased, the latest first. The record holds hashes, and no text."""
    run.show(run.memory.erasures(user, limit=limit), render.erasures)


@command(app, user=False)
def backup(
    run: Run,
    path: Annotated[Path, typer.Argument(help="Such as backup.zip.")],
    restore: Annotated[bool, typer.Option("--restore", help="Read it into this store.")] = False,
    yes: Yes = False,
) -> None:
    """Write the whole store, hot and cold, to one file. Servers can go on meanwhile."""
    if not (restore or yes) and caller.path(path).exists():
        confirm(f"Replace {path}? To read it, pass --restore.", "Nothing was written.")
    with progress_bar() as progress:
        call = run.memory.restore_backup if restore else run.memory.backup
        done = call(path, progress=progress)
    scenarios = counted(done.scenarios, "new scenario" if restore else "scenario")
    counts = f"{counted(done.users, 'user')} and {scenarios}"
    summary = f"Restored {counts}." if restore else f"Wrote {counts} to {path}."
    if restore and done.erased_since:
        summary += f" Left out {done.erased_since:,} who were erased since."
    run.say(done, summary)
