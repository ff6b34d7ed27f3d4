"""Commands for whoever runs a server: the HTTP API, the explorer, tokens, users and backups."""

import logging
import re
import sys
from datetime import datetime, timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from affectgraph import caller
from affectgraph.cli import render
from affectgraph.cli.common import Run, command, confirm, progress_bar, warn
from affectgraph.cli.options import Limit, Now, Yes, flag, option, time_option
from affectgraph.errors import InvalidInputError
from affectgraph.model.text import counted

app = typer.Typer()

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
_SERVE_EXTRA = ("fastapi", "limits", "plotly", "prometheus_client", "uvicorn")
_PAGE_PORT = 8766  # the same each time, so that bookmarks hold
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def _require_serve_extra() -> None:
    if missing := [name for name in _SERVE_EXTRA if find_spec(name) is None]:
        raise InvalidInputError(
            f"This command needs {', '.join(missing)}. Install affectgraph with its `serve` "
            'extra: pip install ".[serve]" in its folder.'
        )


@command(app, json=False)
def serve(
    run: Run,
    host: str = option("The address to listen on.", "127.0.0.1"),
    port: Port = 8765,
    allow_host: list[str] | None = option("Another name that clients reach it by."),
    threads: int = option("How many calls run at once.", 40, min=1),
    log: bool = option("Print a line of JSON for each request.", True),
) -> None:
    """Serve the HTTP API and the explorer, and run maintenance every hour."""
    _require_serve_extra()
    from affectgraph.http import launch, monitor

    if log:
        monitor.LOG.addHandler(logging.StreamHandler(sys.stdout))

    def ready(url: str, _: str) -> None:
        warn(f"Serving at {url}")

    launch.run(run.memory, host, port, allow_host or [], ready, threads=threads)


@command(app, json=False, encodes=True)
def ui(
    run: Run,
    port: int | None = option("[default: 8766, or else a free one]", min=0, max=65535),
    browser: bool = option("Open the page.", True),
) -> None:
    """Explore the memory in a browser."""
    _require_serve_extra()
    import webbrowser

    from affectgraph.http import launch

    served = caller.current()

    def ready(url: str, token: str) -> None:
        address = f"{url}/#token={token}"
        print(address, flush=True)
        if browser:
            (served.browse if served and served.browse else webbrowser.open)(address)

    port = launch.port_if_free(_PAGE_PORT) if port is None else port
    launch.run(run.memory, "127.0.0.1", port, [], ready, one_off=True)


@command(app, user=False, json=False)
def token(
    run: Run,
    user: str | None = option("Bind it to this user."),
    scope: list[str] | None = option(
        "read, speak, write, erase, operate or metrics. "
        "[default: read and speak; with no user, also write]"
    ),
    expires: str | None = option("After this long, such as 15m or 30d. [default: 30d for a user]"),
    rate: int | None = option("At most this many requests a minute."),
    revoke: str | None = option("End this token, or the one of this id."),
) -> None:
    """Print the master token, or with any option a new and narrower one."""
    from affectgraph.http import tokens

    master = tokens.master_token(run.settings)
    narrowed = any(given is not None for given in (user, scope or None, expires, rate))
    if revoke is None and narrowed:
        print(tokens.issue(master, user, scope or (), _parse_duration(expires), rate))
    elif revoke is None:
        print(master)
    elif narrowed:
        raise InvalidInputError("--revoke takes no other option.")
    else:
        from affectgraph.graph import records

        name = tokens.id_to_revoke(master, revoke)
        records.revoke(run.parts.store.reads, name)
        print(f"The token {name} is revoked.")


def _parse_duration(text: str | None) -> timedelta | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,6}) ?([smhd])", text)
    if not found:
        raise InvalidInputError("--expires takes a number and s, m, h or d, such as 30d.")
    return timedelta(**{_UNITS[found[2]]: int(found[1])})


@command(app, user=False)
def users(
    run: Run,
    sign: list[str] | None = option(
        "leaving, came_back, asked_for_person, promise_broken, promise_due, unhappy or distrust."
    ),
    since: Annotated[datetime | None, time_option("With a sign since then.")] = None,
    below: float | None = option("With a lower standing, 0 to 1."),
    order: str = option("standing, recent or name.", "standing"),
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
def erasures(run: Run, user: str | None = option("Only this user's."), limit: Limit = 100) -> None:
    """List what was erased, the latest first. The record holds hashes, and no text."""
    run.show(run.memory.erasures(user, limit=limit), render.erasures)


@command(app, user=False)
def backup(
    run: Run,
    path: Annotated[Path, typer.Argument(help="Such as backup.zip.")],
    restore: bool = flag("--restore", "Read it into this store."),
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
