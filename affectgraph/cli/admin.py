"""Commands that look after the installation."""

from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.agents.thin.link import Link
from affectgraph.cli import render
from affectgraph.cli.common import Run, command, print_json, progress_bar, warn
from affectgraph.cli.options import AllUsers, Now, Project, ScenarioId, option
from affectgraph.errors import InvalidInputError
from affectgraph.model.text import counted

if TYPE_CHECKING:
    from affectgraph.graph.local.server import LocalServer

app = typer.Typer()
db = typer.Typer(help="Start, stop, check or compact the local Neo4j.", no_args_is_help=True)
app.add_typer(db, name="db")


def _local_server(run: Run) -> "LocalServer":
    """Return the local server, or fail if the settings select another."""
    from affectgraph.graph.local import local_server

    if run.settings.neo4j_uri:
        raise InvalidInputError(
            "AFFECTGRAPH_NEO4J_URI selects a server that is not ours to start or stop."
        )
    return local_server(run.settings)


@command(db, user=False)
def start(run: Run) -> None:
    """Start it. Any other command does so too."""
    _local_server(run)
    with run.memory:
        status(run)


@command(db, user=False)
def login(run: Run) -> None:
    """Start it, and print its address, user name and password, for a Neo4j client."""
    server = _local_server(run)
    with run.memory:
        found = {"uri": server.start().uri, "username": "neo4j", "password": server.password()}
    run.table(found, ("setting", "value"), found.items())


@command(db, "stop", user=False, json=False)
def stop_server(run: Run) -> None:
    """Stop it, and the resident. They also stop by themselves when idle."""
    server = _local_server(run)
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


@command(app, "start", json=False)
def start_all(run: Run) -> None:
    """Start the resident, Neo4j and the models, and wait until they are ready."""
    from affectgraph.memory.warming import load_all

    load_all(run.memory)
    print("The memory is ready.")


@command(app, user=False, json=False)
def stop(run: Run) -> None:
    """Stop the resident and the local Neo4j. The next command starts them again."""
    from affectgraph.graph.local import local_server

    stopped = Link().stop() | _purge_and_stop(local_server(run.settings))
    print("Stopped." if stopped else "Nothing was running.")


@command(db, user=False)
def compact(run: Run) -> None:
    """Remove erased text from its files now, and give the space back."""
    from affectgraph.graph.local import compaction

    server = _local_server(run)
    before = server.size()
    with progress_bar() as progress:
        compaction.compact(server, progress)
    after = server.size()
    summary = f"Compacted from {before / 1e6:,.1f} MB to {after / 1e6:,.1f} MB."
    run.say({"bytes_before": before, "bytes_after": after}, summary)


@command(db, user=False)
def status(run: Run) -> None:
    """Say whether it is running, and where."""
    from affectgraph.upkeep.doctor import server_status

    found = server_status(run.settings)
    if run.as_json:
        print_json(found)
    elif not found["local"]:
        print(f"Using the server at {found['uri']}: {found.get('problem', 'running')}")
    elif found["running"]:
        print(f"Running at {found['uri']} (pid {found['pid']}), with its data in {found['home']}.")
    else:
        print(f"Stopped. The next command starts it, with its data in {found['home']}.")


@command(app)
def doctor(run: Run) -> None:
    """Check the installation, the store, and that each client's last turn arrived."""
    from affectgraph.agents.clients import arrival

    checks = run.memory.doctor() + arrival.checks(run.memory)
    rows = ((("ok", "green") if c.ok else ("FAIL", "red"), c.name, c.detail) for c in checks)
    run.table(checks, ("", "check", "finding"), rows)
    if not all(check.ok for check in checks):
        raise typer.Exit(1)


@command(app)
def config(run: Run) -> None:
    """Show each setting and where it came from."""
    from affectgraph.settings import explain_settings

    found = explain_settings(user=run.user)
    rows = [
        (name, "" if s["value"] is None else str(s["value"]), s["origin"])
        for name, s in found.items()
    ]
    run.table(found, ("setting", "value", "from"), rows)


@command(app, json=False)
def timezone(run: Run, name: Annotated[str, typer.Argument(help="Such as Asia/Shanghai.")]) -> None:
    """Set the zone in which this user's promises fall due. "" goes back to that of the settings."""
    run.memory.set_timezone(name or None)


@command(app)
def decay(run: Run, all_users: AllUsers = False, now: Now = None) -> None:
    """Run maintenance: store passed deadlines and current values, and apply retention."""
    from affectgraph.model.results import Maintenance

    runs = [memory.decay(now=now) for memory in run.memories(all_users)]
    done = Maintenance(
        swept=sum(r.swept for r in runs),
        archived=[i for r in runs for i in r.archived],
        erased=sum(r.erased for r in runs),
    )
    run.say(done, f"Swept {done.swept:,}; archived {len(done.archived):,}; erased {done.erased:,}.")


@command(app)
def correct(
    run: Run,
    scenario: ScenarioId,
    event: str | None = option("A message's id, from `show --all`."),
    label: str | None = option("What was really felt in it, or neutral."),
    ending: str | None = typer.Option(None, metavar="resolved|unresolved|moved_on|smooth"),
    title: str | None = None,
    domain: str | None = None,
    project: Project = None,
) -> None:
    """Put right a message's feeling, or a scenario's ending, title, domain or project."""
    run.arguments["scenario"] = run.full_id(scenario)
    run.show(run.memory.correct(**run.arguments), render.scenario)


@command(app)
def rederive(run: Run) -> None:
    """Work out everything again from the events, with today's reader and rules."""
    with progress_bar() as progress:
        count = run.memory.rederive(progress=progress)
    run.say({"scenarios": count}, f"Derived {counted(count, 'scenario')} again.")


@command(app)
def rebuild(run: Run) -> None:
    """Work out all states again, in time order."""
    count = run.memory.rebuild()
    run.say({"replayed": count}, f"Replayed {counted(count, 'entry')}.")


@app.command()
def demo() -> None:
    """Load a sample history into a scratch store and ask it a few questions."""
    from affectgraph.cli.demo import run

    run()
