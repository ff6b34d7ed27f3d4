"""Commands that serve the memory over HTTP, and on a page."""

from importlib.util import find_spec
from typing import Annotated

import typer

from affectgraph import caller
from affectgraph.cli.common import User, running, warn
from affectgraph.errors import InvalidInputError

app = typer.Typer()

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]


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
    user: User = None,
) -> None:
    """Serve the HTTP API and the explorer, and run maintenance every hour."""
    _need("serve", "fastapi", "uvicorn", "plotly")
    from affectgraph.serve import launch

    with running(user) as run:
        launch.run(
            run.memory, host, port, allow_host or [], lambda url, _: warn(f"Serving at {url}")
        )


@app.command()
def ui(
    port: Port = 0,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    user: User = None,
) -> None:
    """Explore the memory in a browser."""
    _need("serve", "fastapi", "uvicorn", "plotly")
    import webbrowser

    from affectgraph.serve import launch

    served = caller.current()

    def ready(url: str, token: str) -> None:
        print(address := f"{url}/#token={token}", flush=True)
        if browser:
            (served.browse if served and served.browse else webbrowser.open)(address)

    with running(user, encodes=True) as run:
        launch.run(run.memory, "127.0.0.1", port, [], ready, one_off=True)


@app.command()
def token(
    user: Annotated[str | None, typer.Option("--user", help="Bind it to this user.")] = None,
) -> None:
    """Print the server's token, or one that opens a single user's memory."""
    from affectgraph.serve.tokens import master_token, token_for
    from affectgraph.settings import load_settings

    master = master_token(load_settings())
    print(master if user is None else token_for(master, user))
