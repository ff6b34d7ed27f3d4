"""Commands for cold storage, backup and erasure."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.cli.common import Json, Now, ScenarioId, User, progress_bar, running
from affectgraph.model.text import counted

if TYPE_CHECKING:
    from affectgraph.cli.screen import Screen
    from affectgraph.model.results import ArchiveReport

app = typer.Typer()


def _render_archive(screen: "Screen", report: "ArchiveReport") -> None:
    if report.dry_run:
        rows = [("archive", i, why) for i, why in report.reasons.items()]
        screen.table(
            ("", "id", "reason"), rows + [("keep", i, why) for i, why in report.kept.items()]
        )
    verb = "Would archive" if report.dry_run else "Archived"
    screen.line(f"{verb} {len(report.archived):,}; {len(report.kept):,} stay hot.")


@app.command()
def archive(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Just these, cold or not.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Give each reason; move nothing.")
    ] = False,
    budget: Annotated[int | None, typer.Option(help="Keep at most this many hot.")] = None,
    now: Now = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Move cold scenarios out of the hot graph."""
    with running(user, as_json) as run:
        named = [run.full_id(i) for i in ids] if ids else None
        report = run.memory.archive(
            scenarios=named, dry_run=dry_run, budget=budget, now=run.time(now)
        )
        run.show(report, _render_archive)


@app.command()
def restore(scenario: ScenarioId, user: User = None, as_json: Json = False) -> None:
    """Bring a cold scenario back."""
    with running(user, as_json) as run:
        was_cold = run.memory.restore(run.full_id(scenario))
        run.say({"restored": was_cold}, "Restored." if was_cold else "It was not cold.")


@app.command()
def pin(
    scenario: ScenarioId,
    remove: Annotated[bool, typer.Option("--remove", help="Unpin it.")] = False,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Keep a scenario hot for good."""
    with running(user, as_json) as run:
        run.memory.pin(run.full_id(scenario), pinned=not remove)
        run.say({"pinned": not remove}, "Unpinned." if remove else "Pinned.")


@app.command()
def export(
    path: Annotated[Path, typer.Argument(help="Such as backup.jsonl, or backup.jsonl.gz.")],
    user: User = None,
    as_json: Json = False,
) -> None:
    """Write all of a user to a file that `import` reads back."""
    with running(user, as_json) as run:
        count = run.memory.export(path)
        run.say({"scenarios": count}, f"Exported {counted(count, 'scenario')} to {path}.")


@app.command()
def reindex(
    all_users: Annotated[bool, typer.Option("--all-users", help="For every user.")] = False,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Encode everything again with the present encoder. It resumes if it is cut off."""
    with running(user, as_json) as run:
        with progress_bar() as progress:
            names = run.memory.users() if all_users else [run.memory.user]
            count = sum(run.memory.for_user(name).reindex(progress=progress) for name in names)
        run.say({"scenarios": count}, f"Encoded {counted(count, 'scenario')}.")


@app.command()
def stats(user: User = None, as_json: Json = False) -> None:
    """Show how much is hot and how much is cold."""
    with running(user, as_json) as run:
        found = run.memory.stats()
        rows = [
            (name.replace("_", " "), f"{value:,}") for name, value in found if value is not None
        ]
        run.show(found, lambda screen, _: screen.table(("", "size"), rows))
