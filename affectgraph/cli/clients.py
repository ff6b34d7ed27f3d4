"""Commands that put the memory inside coding agents."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.cli.admin import start_all
from affectgraph.cli.agent_entry import run_hook, run_mcp
from affectgraph.cli.common import Run, command, confirm, print_json, warn
from affectgraph.cli.options import User, Yes, flag, option
from affectgraph.errors import AffectGraphError, InvalidInputError
from affectgraph.model.text import printable

if TYPE_CHECKING:
    from affectgraph.agents.clients.connecting import ClientChanges

app = typer.Typer()

Clients = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[CLIENT]...",
        help="claude-code, codex, gemini-cli, cursor or opencode. [default: all that are found]",
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes; make none.")]
Home = Annotated[str | None, typer.Option(help="The memory's folder.")]


@command(app, json=False)
def connect(
    run: Run,
    clients: Clients = None,
    project: Path | None = option("Only opt this project back in."),
    notes: bool = option("Let the agent write notes on conversations.", True),
    start: bool = option("Start the memory afterwards.", True),
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Set up hooks and MCP in your coding agents. It shows the changes, and asks first."""
    if project:
        return _opt_project(run, project, clients, out=False, dry_run=dry_run)
    plans = _change_clients(
        run, clients or [], connect=True, ask=not yes, dry_run=dry_run, notes=notes
    )
    if not dry_run and any(not plan.fault for plan in plans):
        if start:
            _start_memory(run)
        print("Restart the clients that are running. `affectgraph import` reads your past work.")
    raise typer.Exit(any(plan.fault for plan in plans))


@command(app, user=False, json=False)
def disconnect(
    run: Run,
    clients: Clients = None,
    project: Path | None = option("Only opt this project out."),
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Undo `connect`. What is remembered stays."""
    if project:
        return _opt_project(run, project, clients, out=True, dry_run=dry_run)
    plans = _change_clients(run, clients or [], connect=False, ask=not yes, dry_run=dry_run)
    raise typer.Exit(any(plan.fault for plan in plans))


def _change_clients(
    run: Run, names: list[str], *, connect: bool, ask: bool, dry_run: bool, notes: bool = True
) -> "list[ClientChanges]":
    """Show what connecting or disconnecting would change, then ask and make the changes."""
    from affectgraph.agents.clients import connecting

    found = connecting.chosen_clients(names)
    if not found and connect:
        raise InvalidInputError("No coding agent was found. Name one, as in `connect claude-code`.")
    plan_for = partial(
        connecting.plan, settings=run.settings, user=run.user, connect=connect, notes=notes
    )
    plans = [plan_for(name, together=found) for name in found]
    for plan in plans:
        _show_plan(plan, "is connected" if connect else "is not connected")
    changing = [] if dry_run else [plan.client for plan in plans if plan.changed]
    if changing and ask:
        confirm("Make these changes?", "Nothing was changed.")
    for name in changing:
        # Plan again, as a client that is running may have written meanwhile.
        plan = plan_for(name, together=found)
        plans[found.index(name)] = plan
        connecting.apply_changes(plan, run.settings, connect=connect)
        _show_plan(plan._replace(files=()), "is connected" if connect else "is disconnected")
    return plans


def _show_plan(plan: "ClientChanges", unchanged: str) -> None:
    """Print the files that a plan changes, or why it changes none."""
    from affectgraph.agents.clients.setups import CLIENTS

    title = CLIENTS[plan.client].title
    if plan.fault:
        warn(f"{title} is left alone. {plan.fault}")
        return
    lines = [title if plan.changed else f"{title} {unchanged}."]
    for file in plan.changed:
        fate = " (new)" if file.old is None else " (removed)" if file.text is None else ""
        lines += [f"  {file.path}{fate}", *(f"    {change}" for change in file.changes)]
    print(printable("\n".join(lines)), flush=True)


def _start_memory(run: Run) -> None:
    """Start the memory now, so that the downloads are seen and the first prompt is briefed."""
    from affectgraph.agents.thin import command as thin_client
    from affectgraph.hook_files import HookFiles

    HookFiles(run.settings.home, run.settings.user).make()
    code = thin_client.run(["start", "--user", run.user] if run.user else ["start"])
    if code is None:
        try:
            start_all(run)
        except (AffectGraphError, OSError) as error:
            warn(f"Error: {error}")
            code = 1
    if code:
        warn("The memory has not started. Turns wait in their transcripts until it does.")


def _opt_project(
    run: Run, folder: Path, clients: list[str] | None, *, out: bool, dry_run: bool
) -> None:
    """Opt a project out of the memory, or back in."""
    from affectgraph.loaders import projects
    from affectgraph.loaders.projects import project_of

    if clients or dry_run:
        raise InvalidInputError("--project holds for every client, and takes no other argument.")
    home = run.settings.home
    project = project_of(str(folder.expanduser().resolve()))
    listed = [entry.folder for entry in projects.opt_outs(home)]
    if not (Path(project).is_dir() or project in listed):
        raise InvalidInputError(f"There is no folder {project}.")
    (projects.opt_out if out else projects.opt_in)(home, project)
    if out:
        print(printable(f"Nothing in {project} is stored or briefed from now on."))
    elif projects.is_opted_out(home, project):
        raise InvalidInputError(f"A folder above it is opted out: {', '.join(listed)}.")
    else:
        print(printable(f"{project} is opted in."))


@app.command()
def mcp(
    beside_hook: bool = flag("--beside-hook", "List only the tools that add to a hook."),
    workspace: str | None = option("The client's folder. [default: its first root, or this one]"),
    home: Home = None,
    user: User = None,
) -> None:
    """Serve the Model Context Protocol on standard input and output."""
    run_mcp(beside_hook=beside_hook, workspace=workspace, home=home, user=user)


@app.command()
def hook(
    settings: bool = flag("--print-settings", "Print what to add to Claude Code's settings."),
    client: str | None = option("Which client runs it."),
    home: Home = None,
    user: User = None,
) -> None:
    """Handle one event of a coding agent's hook. It reads standard input, and always succeeds."""
    if settings:
        from affectgraph.agents.clients.setups import ClientSetup, group_of, hook_entries
        from affectgraph.agents.thin.link import Link
        from affectgraph.hook_files import HookFiles

        link = Link(home, user)
        files = HookFiles(link.home, link.user).folder
        wish = ClientSetup("claude-code", Path(), ["--user", user] if user else [], files=files)
        found = hook_entries(wish).items()
        print_json({"hooks": {event: [group_of(wish.client, event, one)] for event, one in found}})
        warn("Merge this into ~/.claude/settings.json, or let `affectgraph connect` do it.")
    else:
        run_hook(client=client, home=home, user=user)
