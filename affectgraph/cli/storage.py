"""Commands for cold storage, exports and the search index."""

from pathlib import Path
from typing import Annotated

import typer

from affectgraph.cli import render
from affectgraph.cli.common import AllUsers, Now, Run, ScenarioId, command, progress_bar
from affectgraph.model.text import counted

app = typer.Typer()


@command(app)
def archive(
    run: Run,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Just these, cold or not.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Give each reason; move nothing.")
    ] = False,
    budget: Annotated[int | None, typer.Option(help="Keep at most this many hot.")] = None,
    now: Now = None,
) -> None:
    """Move cold scenarios out of the hot graph."""
    named = [run.full_id(i) for i in ids] if ids else None
    report = run.memory.archive(scenarios=named, dry_run=dry_run, budget=budget, now=now)
    run.show(report, render.archive)


@command(app)
def restore(run: Run, scenario: ScenarioId) -> None:
    """Bring a cold scenario back."""
    was_cold = run.memory.restore(run.full_id(scenario))
    run.say({"restored": was_cold}, "Restored." if was_cold else "It was not cold.")


@command(app)
def pin(
    run: Run,
    scenario: ScenarioId,
    remove: Annotated[bool, typer.Option("--remove", help="Unpin it.")] = False,
) -> None:
    """Keep a scenario hot for good."""
    run.memory.pin(run.full_id(scenario), pinned=not remove)
    run.say({"pinned": not remove}, "Unpinned." if remove else "Pinned.")


@command(app)
def export(
    run: Run,
    path: Annotated[Path, typer.Argument(help="Such as backup.jsonl, or backup.jsonl.gz.")],
) -> None:
    """Write all of a user to a file that `import` reads back."""
    count = run.memory.export(path)
    run.say({"scenarios": count}, f"Exported {counted(count, 'scenario')} to {path}.")


@command(app)
def reindex(run: Run, all_users: AllUsers = False) -> None:
    """Encode everything again with the present encoder. It resumes if it is cut off."""
    with progress_bar() as progress:
        count = sum(memory.reindex(progress=progress) for memory in run.memories(all_users))
    run.say({"scenarios": count}, f"Encoded {counted(count, 'scenario')}.")


@command(app)
def stats(run: Run) -> None:
    """Show how much is hot and how much is cold."""
    found = run.memory.stats()
    rows = [(name.replace("_", " "), f"{value:,}") for name, value in found if value is not None]
    run.table(found, ("", "size"), rows)
