"""Commands for lessons, the briefing and the digest."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from affectgraph import caller
from affectgraph.cli.common import Json, Now, Project, Run, User, Yes, confirm, running, warn
from affectgraph.model.text import counted

app = typer.Typer()


@app.command()
def lessons(
    project: Annotated[str | None, typer.Option(help="Only those that hold in it.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", help="At most this many.")] = 20,
    evidence: Annotated[
        bool, typer.Option("--evidence", help="Show where each was given.")
    ] = False,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep them in a block of, say, AGENTS.md.")
    ] = None,
    yes: Yes = False,
    now: Now = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """List the standing rules and lasting facts that you have given."""
    from affectgraph.cli import render_lessons

    with running(user, as_json) as run:
        if write:
            _write(run, caller.path(write), project, limit, ask=not yes)
        else:
            found = run.memory.lessons(project, limit, now=run.time(now))
            run.show(found, partial(render_lessons.lessons, evidence=evidence))


def _write(run: Run, path: Path, project: str | None, limit: int, *, ask: bool) -> None:
    from affectgraph.memory.wiring import parts_of

    project = project or str(path.absolute().parent)
    change = parts_of(run.memory).briefings.plan_file(path, project, limit)
    changed = change.new != change.old
    if changed:
        for line in change.diff():
            (warn if run.as_json else _print)(line)
        if ask:
            confirm(f"Write this to {path}?", "Nothing was written.")
        change.write()
    held = counted(len(change.lessons), "lesson")
    told = f"{path} {'now' if changed else 'is unchanged, and'} holds {held}."
    told += f" It says {change.said_already} more in its own words." * bool(change.said_already)
    told += " --project chooses another project's." * (not change.lessons)
    run.say({"path": str(path), "changed": changed, "lessons": change.lessons}, told)


def _print(line: str) -> None:
    from affectgraph.model.text import printable

    print(printable(line), flush=True)


@app.command()
def teach(
    words: Annotated[list[str], typer.Argument(metavar="TEXT")],
    project: Project = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Give a rule or a fact outright. With no project it holds everywhere."""
    from affectgraph.cli import render_lessons

    with running(user, as_json, encodes=True) as run:
        lesson = run.memory.teach(" ".join(words), project)
        run.show(lesson, lambda screen, _: render_lessons.lessons(screen, [lesson]))


@app.command()
def edit_lesson(
    id: str,
    words: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]")] = None,
    project: Annotated[
        str | None, typer.Option(help='Move it there, or with "" make it general.')
    ] = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Reword a lesson or move it, and keep its evidence."""
    from affectgraph.cli import render_lessons

    with running(user, as_json, encodes=True) as run:
        lesson = run.memory.edit_lesson(id, " ".join(words) if words else None, project)
        run.show(lesson, lambda screen, _: render_lessons.lessons(screen, [lesson]))


@app.command()
def drop_lesson(id: str, user: User = None, as_json: Json = False) -> None:
    """Withdraw a lesson. It comes back only if you give it again."""
    with running(user, as_json) as run:
        lesson = run.memory.drop_lesson(id)
        run.say(lesson, f"Dropped “{lesson.text}”")


@app.command()
def brief(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="- reads standard input.")],
    scenario: Annotated[str | None, typer.Option(help="The conversation that it is in.")] = None,
    project: Annotated[
        str | None, typer.Option(help="[default: the scenario's, or this folder's]")
    ] = None,
    max_chars: Annotated[int, typer.Option(help="The block's budget.")] = 1500,
    skip: Annotated[list[str] | None, typer.Option(help="An item's id, to leave it out.")] = None,
    now: Now = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Print what an agent should know before it answers this message."""
    from affectgraph.cli.history import standard_input

    text = standard_input() if words == ["-"] else " ".join(words)
    project = project or (None if scenario else str(caller.folder()))
    with running(user, as_json, encodes=True) as run:
        found = run.memory.brief(text, scenario, project, max_chars, skip or (), run.time(now))
        if found.prompt or as_json:
            run.show(found, lambda *_: print(found.prompt))
        else:
            warn(f"There is nothing to say{f' in the project {project}' * bool(project)}.")


@app.command()
def digest(
    since: Annotated[str | None, typer.Option(metavar="TIME", help="[default: a week ago]")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME")] = None,
    project: Annotated[str | None, typer.Option(help="Alone, it covers all its time.")] = None,
    now: Now = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Sum up a week or a project: the work, the trouble, and what you had to repeat."""
    from affectgraph.cli import render_lessons

    with running(user, as_json) as run:
        found = run.memory.digest(run.time(since), run.time(until), project, now=run.time(now))
        run.show(found, render_lessons.digest)
