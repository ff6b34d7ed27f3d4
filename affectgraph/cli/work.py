"""Commands for what agents did: the hand-over, known errors, and checks on tool calls."""

from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph import caller
from affectgraph.cli import render
from affectgraph.cli.common import Run, agrees, command, warn
from affectgraph.cli.history import standard_input
from affectgraph.cli.options import Now, Yes, flag, option
from affectgraph.cli.screen import Screen
from affectgraph.errors import InvalidInputError
from affectgraph.model.text import counted

if TYPE_CHECKING:
    from affectgraph import results

app = typer.Typer()
_ALL = 100_000
_SHOWN_STOPS = 10


@command(app)
def handover(
    run: Run,
    project: str | None = option("[default: this folder's]"),
    branch: str | None = option("[default: the one that is checked out, or else any]"),
    now: Now = None,
) -> None:
    """Show where the last conversation left its work, in whichever client."""
    from affectgraph.actions.git import branch_in
    from affectgraph.loaders.projects import is_trunk

    place = project or str(caller.folder())
    current = branch or branch_in(place)
    found = (
        None if is_trunk(current) and not branch else run.memory.handover(place, current, now=now)
    )
    found = found or (None if branch else run.memory.handover(place, now=now))
    if found:
        run.show(found, show_handover)
    else:
        run.say(None, f"No conversation is stored for {place}. `affectgraph projects` lists them.")


def show_handover(screen: Screen, found: "results.Handover") -> None:
    """Print a hand-over."""
    screen.line((found.title or found.scenario_id, "bold"))
    about = screen.time(found.at), found.client, found.branch and f"on {found.branch}"
    screen.line(
        (found.scenario_id, "cyan"), ("  " + " · ".join(filter(None, about)), "dim"), indent=3
    )
    for said in found.earlier:
        screen.field(
            "earlier", (f"{'you' if said.role == 'user' else 'agent'}: “{said.text}”", "dim")
        )
    for name, text in (("you", found.request), ("agent", found.answer)):
        if text:
            screen.field(name, f"“{text}”")
    for commit in found.commits:
        screen.field("commit", f"{commit.hash} {commit.subject}".strip())
    if found.pull_request:
        screen.field("merged" if found.is_merged else "opened", found.pull_request)
    if check := found.check:
        result = "passed" if check.passed else f"failed. {check.failure}".strip()
        since = "" if found.is_checked else " Code was edited after it."
        screen.field("check", f"{check.command}: {result}", (since, "dim"))
    for text in found.open:
        screen.field("open", text)


@command(app)
def known_error(
    run: Run,
    words: Annotated[list[str], typer.Argument(metavar="ERROR", help="- reads standard input.")],
    project: str | None = option("Only from this one."),
    now: Now = None,
) -> None:
    """Show what worked when a command failed with this error before."""
    text = standard_input() if words == ["-"] else " ".join(words)
    run.show(run.memory.known_error(text, project, now=now), _show_errors)


def _show_errors(screen: Screen, found: "list[results.KnownError]") -> None:
    if not found:
        screen.line(
            "No command is known to cure that. `affectgraph recall` finds where it occurred."
        )
    for known in found:
        screen.heading(known.error)
        screen.field("failed", known.failed)
        screen.field("worked", known.worked)
        screen.field("where", (f"{screen.day(known.at)}, {known.scenario_id}", "dim"))


@command(app)
def checks(run: Run, project: str | None = option("Only those that hold in it.")) -> None:
    """List the checks that are on, and the active lessons that could have one."""
    from affectgraph.understand.check_templates import proposed_check

    active = run.memory.lessons(project, _ALL, "active")
    on = [lesson for lesson in active if lesson.check]
    if on or run.as_json:
        run.show(on, render.lessons)
    else:
        run.screen.line("No check is on. `affectgraph check LESSON` shows what one would stop.")
    for lesson in () if run.as_json else (one for one in active if not one.check):
        if proposal := proposed_check(lesson.text):
            run.screen.heading(f"“{lesson.text}” could stop {proposal.describe()}", style="")
            run.screen.note(f"affectgraph check {lesson.id}", indent=3)


@command(app, encodes=True)
def check(
    run: Run,
    id: Annotated[str, typer.Argument(metavar="LESSON")],
    commands: list[str] | None = typer.Option(
        None, "--command", help="Such as 'git push --force'."
    ),
    unless: list[str] | None = option("A command that excuses it."),
    branch: list[str] | None = option("Stop the command only on this branch."),
    needs: list[str] | None = option("A command, or tests or lint, that must have passed."),
    path: list[str] | None = option("A file or folder that must not be edited."),
    adds: list[str] | None = option("Text that an edit must not add."),
    off: bool = flag("--off", "Turn the check off."),
    dry_run: bool = flag("--dry-run", "Only show what it would have stopped."),
    yes: Yes = False,
) -> None:
    """Replay a lesson's check on your history, and turn it on, so that it stops such calls."""
    parts = {"commands": commands, "unless": unless, "branches": branch, "needs": needs}
    given = {name: own for name, own in (parts | {"paths": path, "adds": adds}).items() if own}
    if off and given:
        raise InvalidInputError("--off takes no other part of a check.")
    if off:
        lesson = run.memory.set_check(id, None)
        run.say(lesson, f"No check is on for “{lesson.text}”")
        return
    replay = run.memory.replay_check(id, given or None)
    run.show(replay, _show_replay)
    if replay.check == replay.lesson.check or dry_run:
        return
    if yes or agrees("Turn it on?"):
        run.memory.set_check(id, replay.check)
        warn(
            "It is on, in each client that `affectgraph connect` has given the hook for tool calls."
        )
    else:
        warn("Nothing was changed.")


def _show_replay(screen: Screen, replay: "results.CheckReplay") -> None:
    screen.line((f"“{replay.lesson.text}”", "bold"))
    screen.field("stops", replay.check.describe())
    calls = counted(replay.calls, "past call")
    screen.heading(f"Of {calls}, it would have stopped {replay.stopped:,}.", style="")
    for stop in replay.stops[:_SHOWN_STOPS]:
        screen.line((f"{screen.day(stop.at)}  ", "dim"), stop.quote[:200], indent=3)
    if len(replay.stops) > _SHOWN_STOPS:
        screen.note("--json lists more.", indent=3)
