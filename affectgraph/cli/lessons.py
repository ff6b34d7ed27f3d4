"""Commands for lessons, the briefing and the digest."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from affectgraph import caller
from affectgraph.cli import render
from affectgraph.cli.common import Run, command, confirm, print_json, warn
from affectgraph.cli.history import standard_input
from affectgraph.cli.options import Limit, Now, Project, Time, Yes, flag, option, time_option
from affectgraph.model.text import counted

app = typer.Typer()


@command(app)
def lessons(
    run: Run,
    project: str | None = option("Only those that hold in it."),
    limit: Limit = 20,
    evidence: bool = flag("--evidence", "Show where each was given."),
    write: Path | None = option("Keep them in a block of, say, AGENTS.md.", metavar="FILE"),
    yes: Yes = False,
    now: Now = None,
) -> None:
    """List the standing rules and lasting facts that you have given."""
    if write:
        _write_rules_file(run, caller.path(write), project, limit, ask=not yes)
    else:
        found = run.memory.lessons(project, limit, now=now)
        run.show(found, partial(render.lessons, evidence=evidence))


def _write_rules_file(run: Run, path: Path, project: str | None, limit: int, *, ask: bool) -> None:
    """Update the block of lessons in a rules file, after showing the change."""
    project = project or str(path.absolute().parent)
    change = run.parts.briefings.plan_file(path, project, limit)
    changed = change.new != change.old
    if changed:
        for line in change.diff():
            run.remark(line)
        if ask:
            confirm(f"Write this to {path}?", "Nothing was written.")
        change.write()
    held = counted(len(change.lessons), "lesson")
    summary = f"{path} {'now' if changed else 'is unchanged, and'} holds {held}."
    if change.said_already:
        summary += f" It says {change.said_already} more in its own words."
    if not change.lessons:
        summary += " --project chooses another project's."
    run.say({"path": str(path), "changed": changed, "lessons": change.lessons}, summary)


@command(app, encodes=True)
def teach(
    run: Run, words: Annotated[list[str], typer.Argument(metavar="TEXT")], project: Project = None
) -> None:
    """Give a rule or a fact outright. With no project it holds everywhere."""
    run.show(run.memory.teach(" ".join(words), project), render.lesson)


@command(app, encodes=True)
def edit_lesson(
    run: Run,
    id: str,
    words: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]")] = None,
    project: str | None = option('Move it there, or with "" make it general.'),
) -> None:
    """Reword a lesson or move it, and keep its evidence."""
    lesson = run.memory.edit_lesson(id, " ".join(words) if words else None, project)
    run.show(lesson, render.lesson)


@command(app)
def drop_lesson(run: Run, id: str) -> None:
    """Withdraw a lesson. It comes back only if you give it again."""
    lesson = run.memory.drop_lesson(id)
    run.say(lesson, f"Dropped “{lesson.text}”")


@command(app, encodes=True)
def brief(
    run: Run,
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="- reads standard input.")],
    scenario: str | None = option("The conversation that it is in."),
    project: str | None = option("[default: the scenario's, or this folder's]"),
    max_chars: int = option("The block's budget.", 1500),
    skip: list[str] | None = option("An item's id, to leave it out."),
    now: Now = None,
) -> None:
    """Print what an agent should know before it answers this message."""
    text = standard_input() if words == ["-"] else " ".join(words)
    project = project or (None if scenario else str(caller.folder()))
    found = run.memory.brief(text, scenario, project, max_chars, skip or (), now)
    if run.as_json:
        print_json(found)
    elif found.prompt:
        print(found.prompt)
    else:
        warn("There is nothing to say" + (f" in the project {project}." if project else "."))


@command(app)
def digest(
    run: Run,
    since: Annotated[datetime | None, time_option("[default: a week ago]")] = None,
    until: Time = None,
    project: str | None = option("Alone, it covers all its time."),
    now: Now = None,
) -> None:
    """Sum up a week or a project: the work, the trouble, and what you had to repeat."""
    run.show(run.memory.digest(since, until, project, now=now), render.digest)
