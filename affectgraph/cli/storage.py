"""Commands that decide what is kept and where: cold storage, exports and erasure."""

import math
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from affectgraph.cli import render
from affectgraph.cli.common import Run, command, confirm, progress_bar, warn
from affectgraph.cli.options import AllUsers, Now, ScenarioId, Yes, flag, option
from affectgraph.errors import InvalidInputError
from affectgraph.model.text import counted, quote

app = typer.Typer()


@command(app)
def archive(
    run: Run,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Just these, cold or not.")
    ] = None,
    dry_run: bool = flag("--dry-run", "Give each reason; move nothing."),
    budget: int | None = option("Keep at most this many hot."),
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
def pin(run: Run, scenario: ScenarioId, remove: bool = flag("--remove", "Unpin it.")) -> None:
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
    """Show how much is hot and how much is cold, and what notes have cost."""
    found = run.memory.stats()
    rows = [(name.replace("_", " "), f"{value:,}") for name, value in found if value is not None]
    run.table(found, ("", "size"), rows)


@command(app)
def forget(
    run: Run,
    scenario: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A scenario's whole id.")
    ] = None,
    event: str | None = option("Only this message of it. `show --all` lists the ids."),
    everything: bool = flag("--all", "The whole user."),
    yes: Yes = False,
) -> None:
    """Erase a message, a scenario or a whole user, hot and cold. It cannot be undone."""
    if (scenario is None) != everything or (event and everything):
        raise InvalidInputError("Give a scenario's id, or --all for the whole user.")
    if scenario is None:
        what = f"everything of the user {run.memory.user!r}"
    else:
        what = _describe(run, scenario, event)
    if not yes:
        confirm(f"Erase {what}, for good?", "Nothing was erased.")
    summary = f"Erased {what}."
    if scenario is None:
        count = run.memory.forget_user()
        summary += "" if count else " They had no scenarios: is that the right name?"
    else:
        run.memory.forget(scenario, event)
        count = 1 if event is None else 0
    run.say({"scenarios": count}, f"{summary} {_when_it_leaves_the_disk(run)}")


def _describe(run: Run, scenario: str, event: str | None) -> str:
    """Return what would be erased, after saying what becomes of the lessons edited from it."""
    from affectgraph.graph import lessons
    from affectgraph.upkeep.erasing_messages import edits_of, message_in

    whole_id = run.full_id(scenario)
    if whole_id != scenario:
        raise InvalidInputError(f"To forget a scenario, give its whole id: {whole_id}")
    reads = run.parts.store.reads
    sources = [t for t in lessons.taught_in(reads, scenario) if event in (None, t.event_id)]
    copied, reworded = edits_of(reads, sources)
    for edit in copied:
        warn(f"The lesson “{edit.text}” goes too, as its words are from there.")
    for edit in reworded:
        warn(f"The lesson “{edit.text}” stays, as you wrote its words yourself.")
    if event is None:
        return f"the scenario {scenario!r}"
    warn(f"The message is “{quote(message_in(reads, scenario, event).text)}”")
    return f"one message of the scenario {scenario!r}"


@command(app)
def forget_lesson(run: Run, id: str, yes: Yes = False) -> None:
    """Erase a lesson, and the sentences in which you gave it. It cannot be undone."""

    teachings = run.parts.lessons.teachings_of(id, datetime.now(UTC))
    if not yes:
        for teaching in teachings:
            warn(f"{teaching.at:%Y-%m-%d}  “{teaching.text}”")
        confirm("Erase the lesson and these words, for good?", "Nothing was erased.")
    run.memory.forget_lesson(id)
    run.say({"sentences": len(teachings)}, f"Erased the lesson. {_when_it_leaves_the_disk(run)}")


def _when_it_leaves_the_disk(run: Run) -> str:
    from affectgraph.graph.local import local_server, purge

    if run.settings.neo4j_uri:
        return "Your Neo4j server keeps the text in its files until its operator compacts them."
    minutes = math.ceil(purge.seconds_needed(local_server(run.settings)) / 60)
    return (
        f"The text leaves Neo4j's files within about {counted(minutes, 'minute')}, or "
        f"{minutes + purge.MOST_WAIT_SECONDS // 60} if the memory is written to all the while."
    )
