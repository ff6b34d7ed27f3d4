"""Validate a lesson's check, and replay it on the user's history."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from affectgraph.actions.checks import Checker
from affectgraph.errors import InvalidInputError
from affectgraph.graph import activity
from affectgraph.graph.reads import View
from affectgraph.lessons.index import Entry
from affectgraph.loaders.projects import KnownProjects
from affectgraph.model.activity import LessonCheck
from affectgraph.model.events import Event
from affectgraph.model.lessons import CheckReplay
from affectgraph.model.recall import Evidence
from affectgraph.model.text import printable, quote
from affectgraph.model.tool_calls import ToolCall, is_delegate, is_editor, is_shell, writes_whole
from affectgraph.recall.boundaries import within_boundaries
from affectgraph.understand.check_templates import proposed_check
from affectgraph.understand.replies import read_reply
from affectgraph.understand.tool_use import read_tool_use

_MOST_PATTERNS = 20
_LONGEST_PATTERN = 200
_MOST_SCENARIOS = 500
_AT_ONCE = 25
_MOST_STOPS = 200


def checked(given: LessonCheck | Mapping[str, Any]) -> LessonCheck:
    """Return a caller's check, or raise if it cannot work. One pattern may stand for a list."""
    if not isinstance(given, LessonCheck | Mapping):
        raise InvalidInputError('A check is a mapping, such as {"commands": ["git push --force"]}.')
    try:
        fields = {name: [own] if isinstance(own, str) else own for name, own in dict(given).items()}
        check = LessonCheck.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInputError(f"The check's {fault['loc'][0]!r}: {fault['msg']}.") from None
    for name, patterns in check:
        is_sound = all(one.strip() and one == printable(one) for one in patterns)
        if not is_sound or max(map(len, patterns), default=0) > _LONGEST_PATTERN:
            raise InvalidInputError(
                f"Each of {name} takes 1 to {_LONGEST_PATTERN} plain characters."
            )
        if len(patterns) > _MOST_PATTERNS:
            raise InvalidInputError(f"A check has at most {_MOST_PATTERNS} {name}.")
    words = (word for one in (*check.commands, *check.unless, *check.needs) for word in one.split())
    if operator := next((word for word in words if word in ("&&", "||", ";", "|", ">")), None):
        raise InvalidInputError(f"A pattern is one command, so it cannot hold {operator!r}.")
    if not (check.commands or check.needs or check.paths or check.adds):
        raise InvalidInputError("A check must name commands, needs, paths or adds.")
    is_of_edits = check.adds or (check.paths and not check.needs)
    if (is_of_edits and (check.commands or check.needs)) or (
        (check.branches or check.unless) and not check.commands
    ):
        raise InvalidInputError(
            "A check stops commands or edits, and not both. Branches and unless go with commands."
        )
    return check


def replay(view: View, entry: Entry, given: LessonCheck | Mapping[str, Any] | None) -> CheckReplay:
    """Run a check on the calls of the lesson's projects. By default, its own or a proposed one."""
    lesson = entry.lesson(view.now)
    check = (lesson.check or proposed_check(lesson.text)) if given is None else checked(given)
    if check is None:
        raise InvalidInputError(
            "No template fits this lesson's words. Say what it forbids: a command, a path, or text "
            "that an edit adds."
        )
    known = KnownProjects(view.persona.projects)
    names = [name for project in entry.projects for name in known.names_of(project)]
    ids = [one.id for one in activity.latest(view, names or None, None, _MOST_SCENARIOS)]
    calls = 0
    stops: list[Evidence] = []
    for start in range(0, len(ids), _AT_ONCE):
        for _, events in activity.turns(view.reads, ids[start : start + _AT_ONCE]):
            calls += sum(bool(_call_of(event).target) for event in events)
            stops += stopped_in(events, check)
    shown = within_boundaries(view, sorted(stops, key=lambda stop: stop.at, reverse=True))
    return CheckReplay(
        lesson=lesson, check=check, calls=calls, stopped=len(stops), stops=shown[:_MOST_STOPS]
    )


def _call_of(event: Event) -> ToolCall:
    """Return an event's command or edit, as the hook would have been given it."""
    if not event.target or event.name == "user's shell":
        return ToolCall()
    if is_shell(event.name):
        return ToolCall(event.target)
    files = tuple(event.target.splitlines()) if is_editor(event.name) else ()
    # The history lacks what a file held before it was written anew, and so what that added.
    overwrites = writes_whole(event.name) and "creat" not in event.text.lower()
    return ToolCall("", files, "" if overwrites else event.data.get("change", ""))


def stopped_in(events: Sequence[Event], check: LessonCheck) -> Iterator[Evidence]:
    """Yield the calls and the claims of one conversation that a check would have stopped."""
    folder = next((event.project for event in events if event.project), "")
    checker = Checker([check.model_dump() | {"id": ""}], {}, folder)
    branch = named = next((event.branch for event in events if event.branch), "")
    for event, following in zip(events, [*events[1:], None], strict=True):
        call = _call_of(event)
        is_closing = event.role == "assistant" and (following is None or following.role == "user")
        is_claim = is_closing and checker.unfinished() and read_reply(event.text).done
        tool = read_tool_use(event) if call.command and check.branches else None
        if tool and tool.commit and tool.branch:  # its output says where it really was
            branch = tool.branch
        if is_claim or checker.stopping(call, branch):
            yield Evidence(
                scenario_id=event.scenario_id or "",
                event_id=event.id,
                at=event.at,
                role=event.role or "tool",
                quote=quote(call.target or event.text, 400),
                line=event.data.get("line"),
            )
        if event.role == "tool" and call.command:
            checker.after_command(call.command, event.text, is_error=event.is_error)
        elif event.role == "tool" and call.files and not event.is_error:
            checker.after_edit(call)
        elif is_delegate(event.name):  # the hook sees that agent's checks, and the history does not
            checker.state["due"] = []
        if event.branch and event.branch != named:
            branch = named = event.branch
        branch = tool.branch if tool and tool.branch else branch
