"""Commands for lessons, the briefing and the digest."""

import sys
from collections import Counter
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from affectgraph import caller
from affectgraph.cli import render
from affectgraph.cli.common import Run, agrees, command, confirm, print_json, warn
from affectgraph.cli.history import standard_input
from affectgraph.cli.options import Limit, Now, Project, Time, Yes, flag, option, time_option
from affectgraph.model.text import counted

if TYPE_CHECKING:
    from affectgraph.model.lessons import Lesson, Status

app = typer.Typer()
_ALL = 100_000
_KEYS = "[a]ccept, [r]eword, [d]rop, [s]kip or [q]uit?"


@command(app)
def lessons(
    run: Run,
    project: str | None = option("Only those that hold in it."),
    limit: Limit = 20,
    status: str | None = option("Only the active, or the suggested."),
    evidence: bool = flag("--evidence", "Show where each was given."),
    write: Path | None = option("Keep them in a block of, say, AGENTS.md.", metavar="FILE"),
    yes: Yes = False,
    now: Now = None,
) -> None:
    """List your standing rules and lasting facts: the active ones, then the suggested."""
    if write:
        _write_rules_file(run, caller.path(write), project, limit, ask=not yes)
    else:
        found = run.memory.lessons(project, limit, cast("Status | None", status), now=now)
        run.show(found, partial(render.lessons, evidence=evidence))
        if not run.as_json:
            _show_conflicts(run, project or str(caller.folder()))


def _show_conflicts(run: Run, project: str) -> None:
    """Show the lessons that a project's rules file opposes."""
    from affectgraph.briefing import rules_file

    find = partial(rules_file.conflicts, lessons=run.parts.lessons, project=project)
    render.conflicts(run.screen, run.parts.views.as_of(datetime.now(UTC), find))


def _write_rules_file(run: Run, path: Path, project: str | None, limit: int, *, ask: bool) -> None:
    """Update the block of lessons in a rules file, after showing the change."""
    from affectgraph.briefing import rules_file

    project = project or str(path.absolute().parent)
    plan = partial(rules_file.plan, path=path, project=project, limit=limit)
    change = run.parts.views.as_of(datetime.now(UTC), lambda view: plan(view, run.parts.lessons))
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
    if change.others:
        summary += f" It keeps {counted(change.others, 'other line')} in the block."
    if not change.lessons:
        summary += " Only active lessons go there: see `affectgraph review`, and --project."
    conflicts = [{"lesson": one, "file": sentence} for one, sentence in change.conflicts]
    result = {"path": str(path), "changed": changed, "lessons": change.lessons}
    run.say(result | {"conflicts": conflicts}, summary)
    if not run.as_json:
        render.conflicts(run.screen, change.conflicts)


@command(app, encodes=True)
def review(run: Run, project: str | None = option("Only those that hold in it.")) -> None:
    """Accept, reword or drop the suggested lessons, a key each, the costliest first."""
    found = run.memory.lessons(project, _ALL, "suggested")
    if run.as_json:
        print_json(found)
    elif found:
        _review(run, found)
    else:
        run.screen.line("There is nothing to review.")


def offer_review(run: Run, *, ask: bool) -> None:
    """Say how many suggestions wait, and go through them if someone is there who wants to."""
    found = run.memory.lessons(None, _ALL, "suggested")
    if not found:
        return
    count = counted(len(found), "suggested lesson")
    run.screen.heading(f"`affectgraph review` goes through {count}, the costliest first.", style="")
    if ask and sys.stdin.isatty() and agrees("Review them now? You can stop at any time."):
        _review(run, found)


def _review(run: Run, suggested: "list[Lesson]") -> None:
    """Show each suggestion with its evidence, and store the answer at once."""
    done: Counter[str] = Counter()
    for number, one in enumerate(suggested, 1):
        run.screen.line("")
        render.lesson(run.screen, one, number)
        render.lesson_evidence(run.screen, one.evidence[-3:])
        key = _choice(f"({number} of {len(suggested)}) {_KEYS}")
        if key == "q":
            break
        if key == "a":
            run.memory.accept_lesson(one.id)
        elif key == "d":
            run.memory.drop_lesson(one.id)
        elif key == "r":
            text = _answer("In your words:").strip()
            if not any(map(str.isalnum, text)):
                continue
            run.memory.edit_lesson(one.id, text)
        done[key] += 1
    accepted = done["a"] + done["r"]
    left = len(suggested) - accepted - done["d"]
    run.screen.line(f"Accepted {accepted} and dropped {done['d']}; {left} still suggested.")


def _choice(question: str) -> str:
    """Ask until the answer is one of the review's keys. Enter skips, and the end of input quits."""
    while True:
        typed = _key(question) if sys.stdin.isatty() else _answer(question)[:1]
        key = (typed.strip().lower() or "s") if typed else "q"
        if key in set("ardsq"):
            return key


def _key(question: str) -> str:
    """Ask for one key at the terminal, and show it."""
    print(f"{question} ", end="", file=sys.stderr, flush=True)
    key = caller.read_key()
    warn(key if key.isalpha() else "")
    return key


def _answer(question: str) -> str:
    """Ask for a line, and return it with its end. It is empty once the input has ended."""
    print(f"{question} ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().lstrip(" \t")


@command(app, encodes=True)
def accept_lesson(run: Run, id: str) -> None:
    """Make a suggested lesson active, so that agents are told it."""
    run.show(run.memory.accept_lesson(id), render.lesson)


@command(app, encodes=True)
def teach(
    run: Run,
    words: Annotated[list[str], typer.Argument(metavar="TEXT")],
    project: Project = None,
    until: Annotated[datetime | None, time_option("When it ends.")] = None,
) -> None:
    """Give a rule or a fact outright. With no project it holds everywhere."""
    run.show(run.memory.teach(" ".join(words), project, until=until), render.lesson)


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
