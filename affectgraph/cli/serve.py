"""Commands that serve the memory over HTTP, and on a page."""

import logging
import re
import sys
from datetime import timedelta
from importlib.util import find_spec
from typing import Annotated

import typer

from affectgraph import caller
from affectgraph.cli.common import User, running, warn
from affectgraph.errors import InvalidInputError

app = typer.Typer()

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
_SERVING = ("fastapi", "limits", "plotly", "prometheus_client", "uvicorn")
_PAGE_PORT = 8766  # the same each time, so that bookmarks hold
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def _need(extra: str, *modules: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise InvalidInputError(
            f"This command needs {', '.join(missing)}. Install affectgraph with its `{extra}` "
            f'extra: pip install ".[{extra}]" in its folder.'
        )


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = 8765,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another name that clients reach it by.")
    ] = None,
    threads: Annotated[int, typer.Option(min=1, help="How many calls run at once.")] = 40,
    log: Annotated[bool, typer.Option(help="Print a line of JSON for each request.")] = True,
    user: User = None,
) -> None:
    """Serve the HTTP API and the explorer, and run maintenance every hour."""
    _need("serve", *_SERVING)
    from affectgraph.http import launch, monitor

    if log:
        monitor.LOG.addHandler(logging.StreamHandler(sys.stdout))
    with running(user) as run:
        launch.run(
            run.memory,
            host,
            port,
            allow_host or [],
            lambda url, _: warn(f"Serving at {url}"),
            threads=threads,
        )


@app.command()
def ui(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="[default: 8766, or else a free one]")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    user: User = None,
) -> None:
    """Explore the memory in a browser."""
    _need("serve", *_SERVING)
    import webbrowser

    from affectgraph.http import launch

    served = caller.current()

    def ready(url: str, token: str) -> None:
        print(address := f"{url}/#token={token}", flush=True)
        if browser:
            (served.browse if served and served.browse else webbrowser.open)(address)

    with running(user, encodes=True) as run:
        port = launch.free_or_any(_PAGE_PORT) if port is None else port
        launch.run(run.memory, "127.0.0.1", port, [], ready, one_off=True)


@app.command()
def token(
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
    from affectgraph.settings import load_settings

    master = tokens.master_token(load_settings())
    narrowed = any(option is not None for option in (user, scope or None, expires, rate))
    if revoke is None:
        print(tokens.issue(master, user, scope or (), _span(expires), rate) if narrowed else master)
    elif narrowed:
        raise InvalidInputError("--revoke takes no other option.")
    else:
        from affectgraph.graph import records
        from affectgraph.memory.wiring import parts_of

        name = tokens.id_to_revoke(master, revoke)
        with running(None) as run:
            records.revoke(parts_of(run.memory).store.reads, name)
        print(f"The token {name} is revoked.")


def _span(text: str | None) -> timedelta | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"(\d{1,6}) ?([smhd])", text)):
        raise InvalidInputError("--expires takes a number and s, m, h or d, such as 30d.")
    return timedelta(**{_UNITS[found[2]]: int(found[1])})
