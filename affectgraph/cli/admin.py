"""Commands that look after the installation."""

from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.agents.thin.link import Link
from affectgraph.cli.common import (
    Json,
    Now,
    Project,
    ScenarioId,
    User,
    print_json,
    progress_bar,
    running,
    warn,
)
from affectgraph.errors import InvalidInputError
from affectgraph.model.text import counted

if TYPE_CHECKING:
    from affectgraph.graph.local.server import LocalServer

app = typer.Typer()
db = typer.Typer(help="Start, stop, check or compact the local Neo4j.", no_args_is_help=True)
app.add_typer(db, name="db")


def _local() -> "LocalServer":
    from affectgraph.graph.local import local_server
    from affectgraph.settings import load_settings

    settings = load_settings()
    if settings.neo4j_uri:
        raise InvalidInputError(
            "AFFECTGRAPH_NEO4J_URI selects a server that is not ours to start or stop."
        )
    return local_server(settings)


@db.command()
def start(as_json: Json = False) -> None:
    """Start it. Any other command does so too."""
    _local()
    with running(None) as run, run.memory:
        status(as_json)


@db.command("stop")
def stop_server() -> None:
    """Stop it, and the resident. They also stop by themselves when idle."""
    server = _local()
    Link().stop()
    print("Stopped." if _purge_and_stop(server) else "It was not running.")


def _purge_and_stop(server: "LocalServer") -> bool:
    """Stop the server, with no erased text left in its files. Return whether it was running."""
    from affectgraph.graph.local import compaction

    was_running = server.stop()
    if server.is_purge_due():
        warn("Removing erased text from Neo4j's files first...")
        try:
            with progress_bar() as progress:
                compaction.compact(server, progress)
        finally:
            server.stop()
    return was_running


@app.command("start")
def start_all(user: User = None) -> None:
    """Start the resident, Neo4j and the models, and wait until they are ready."""
    from affectgraph.memory.warming import load_all

    with running(user) as run:
        load_all(run.memory)
    print("The memory is ready.")


@app.command()
def stop() -> None:
    """Stop the resident and the local Neo4j. The next command starts them again."""
    from affectgraph.graph.local import local_server
    from affectgraph.settings import load_settings

    stopped = Link().stop() | _purge_and_stop(local_server(load_settings()))
    print("Stopped." if stopped else "Nothing was running.")


@db.command()
def compact(as_json: Json = False) -> None:
    """Remove erased text from its files now, and give the space back."""
    from affectgraph.graph.local import compaction

    server = _local()
    before = server.size()
    with running(None, as_json) as run:
        with progress_bar() as progress:
            compaction.compact(server, progress)
        after = server.size()
        run.say(
            {"bytes_before": before, "bytes_after": after},
            f"Compacted from {before / 1e6:,.1f} MB to {after / 1e6:,.1f} MB.",
        )


@db.command()
def status(as_json: Json = False) -> None:
    """Say whether it is running, and where."""
    from affectgraph.settings import load_settings
    from affectgraph.upkeep.doctor import server_status

    found = server_status(load_settings())
    if as_json:
        print_json(found)
    elif not found["local"]:
        print(f"Using the server at {found['uri']}: {found.get('problem', 'running')}")
    elif found["running"]:
        print(f"Running at {found['uri']} (pid {found['pid']}), with its data in {found['home']}.")
    else:
        print(f"Stopped. The next command starts it, with its data in {found['home']}.")


@app.command()
def doctor(user: User = None, as_json: Json = False) -> None:
    """Check the installation, the store, and that each client's last turn arrived."""
    from affectgraph.agents.clients import arrival

    with running(user, as_json) as run:
        checks = run.memory.doctor() + arrival.checks(run.memory)
        run.show(
            checks,
            lambda screen, _: screen.table(
                ("", "check", "finding"),
                ((("ok", "green") if c.ok else ("FAIL", "red"), c.name, c.detail) for c in checks),
            ),
        )
    if not all(check.ok for check in checks):
        raise typer.Exit(1)


@app.command()
def config(user: User = None, as_json: Json = False) -> None:
    """Show each setting and where it came from."""
    from affectgraph.settings import explain_settings

    found = explain_settings(user=user)
    rows = [
        (name, "" if s["value"] is None else str(s["value"]), s["origin"])
        for name, s in found.items()
    ]
    with running(user, as_json) as run:
        run.show(found, lambda screen, _: screen.table(("setting", "value", "from"), rows))


@app.command()
def decay(
    all_users: Annotated[bool, typer.Option("--all-users", help="For every user.")] = False,
    now: Now = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Run maintenance: store passed deadlines and current values, and apply retention."""
    from affectgraph.model.results import Maintenance

    with running(user, as_json) as run:
        names = run.memory.users() if all_users else [run.memory.user]
        runs = [run.memory.for_user(name).decay(now=run.time(now)) for name in names]
        done = Maintenance(
            swept=sum(r.swept for r in runs),
            archived=[i for r in runs for i in r.archived],
            erased=sum(r.erased for r in runs),
        )
        run.say(
            done, f"Swept {done.swept:,}; archived {len(done.archived):,}; erased {done.erased:,}."
        )


@app.command()
def correct(
    scenario: ScenarioId,
    event: Annotated[str | None, typer.Option(help="A message's id, from `show --all`.")] = None,
    label: Annotated[
        str | None, typer.Option(help="What was really felt in it, or neutral.")
    ] = None,
    ending: Annotated[
        str | None, typer.Option(metavar="resolved|unresolved|moved_on|smooth")
    ] = None,
    title: Annotated[str | None, typer.Option()] = None,
    domain: Annotated[str | None, typer.Option()] = None,
    project: Project = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Put right a message's feeling, or a scenario's ending, title, domain or project."""
    from affectgraph.cli import render

    fields = {"ending": ending, "title": title, "domain": domain, "project": project}
    with running(user, as_json) as run:
        section = run.memory.correct(run.full_id(scenario), event=event, label=label, **fields)
        run.show(section, render.cross_section)


@app.command()
def rederive(user: User = None, as_json: Json = False) -> None:
    """Work out everything again from the events, with today's reader and rules."""
    with running(user, as_json) as run:
        with progress_bar() as progress:
            count = run.memory.rederive(progress=progress)
        run.say({"scenarios": count}, f"Derived {counted(count, 'scenario')} again.")


@app.command()
def rebuild(user: User = None, as_json: Json = False) -> None:
    """Work out all states again, in time order."""
    with running(user, as_json) as run:
        count = run.memory.rebuild()
        run.say({"replayed": count}, f"Replayed {counted(count, 'entry')}.")


@app.command()
def demo() -> None:
    """Load a sample history into a scratch store and ask it a few questions."""
    from affectgraph.cli.demo import run

    run()
