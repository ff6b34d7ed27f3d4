"""Commands that serve the memory over HTTP, and on a page."""

import logging
import re
import sys
from datetime import timedelta
from importlib.util import find_spec
from typing import Annotated

import typer

from affectgraph import caller
from affectgraph.cli.common import Run, command, warn
from affectgraph.errors import InvalidInputError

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
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = 8765,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another name that clients reach it by.")
    ] = None,
    threads: Annotated[int, typer.Option(min=1, help="How many calls run at once.")] = 40,
    log: Annotated[bool, typer.Option(help="Print a line of JSON for each request.")] = True,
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
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="[default: 8766, or else a free one]")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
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

    port = launch.free_or_any(_PAGE_PORT) if port is None else port
    launch.run(run.memory, "127.0.0.1", port, [], ready, one_off=True)


@command(app, user=False, json=False)
def token(
    run: Run,
    user: Annotated[str | None, typer.Option("--user", help="Bind it to this user.")] = None,
    scope: Annotated[
        list[str] | None,
        typer.Option(
            help="read, speak, write, erase, operate or metrics. "
            "[default: read and speak; with no user, also write]"
        ),
    ] = None,
    expires: Annotated[
        str | None,
        typer.Option(help="After this long, such as 15m or 30d. [default: 30d for a user]"),
    ] = None,
    rate: Annotated[int | None, typer.Option(help="At most this many requests a minute.")] = None,
    revoke: Annotated[
        str | None, typer.Option(help="End this token, or the one of this id.")
    ] = None,
) -> None:
    """Print the master token, or with any option a new and narrower one."""
    from affectgraph.http import tokens

    master = tokens.master_token(run.settings)
    narrowed = any(option is not None for option in (user, scope or None, expires, rate))
    if revoke is None:
        print(
            tokens.issue(master, user, scope or (), _parse_duration(expires), rate)
            if narrowed
            else master
        )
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
