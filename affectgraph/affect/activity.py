"""Follow what the agent does with its tools, and move trust in each kind of work by it.

A command is expected to be understood, an edit to pass the next check, and a claim of success to
follow a check that passed. Each such gap is too small to be an emotion, and only sends a signal.
"""

from typing import Any

from affectgraph.actions.remedies import error_key, is_guard, remedy_in
from affectgraph.affect.step import Step
from affectgraph.model.activity import MOST_REMEDIES, CheckResult, KnownError, Mistake
from affectgraph.model.annotations import ToolUse
from affectgraph.model.text import quote, short_path

_TRIES = 4
_MOST_MISTAKES = 2
_MOST_COMMITS = 5
_MOST_FILES = 12
_MOST_VERIFIERS = 8
_LONGEST_VERIFIER = 80
_EDIT_WEIGHT = 3
_EARLIER_TURNS = 4
# The strengths of signals.
_MISUSED = 0.08
_FAILED_CHECK = 0.08
_PASSED_CHECK = 0.15
_UNCHECKED_CLAIM = 0.15
_REFUTED_CLAIM = 0.35


def _change(step: Step, **changes: Any) -> None:
    step.change(activity=step.scenario.activity.model_copy(update=changes))


def _counted(counts: dict[str, int], name: str, more: int = 1) -> dict[str, int]:
    return counts | {name: counts.get(name, 0) + more}


def domain_at_issue(step: Step) -> str:
    """Return the domain that an event's feelings are about: its call's, or the last turn's."""
    worked_on = step.scenario.activity.worked_on
    return step.annotation.tool.domain or max(worked_on, key=worked_on.__getitem__, default="")


def on_message(step: Step, *, follows_a_claim: bool) -> None:
    """Weigh the claim that ended the agent's turn, and note the user's message as the request."""
    activity = step.scenario.activity
    if follows_a_claim and activity.has_edited and not activity.is_midway:
        if activity.unchecked:
            step.send_signal({"trust": 0}, _UNCHECKED_CLAIM, "success claimed with no check")
        elif activity.check and not activity.check.passed:
            step.send_signal({"trust": 0}, _REFUTED_CLAIM, "success claimed after a failed check")
    overrides = activity.overrides
    for name in step.speech.allows:
        overrides = _counted(overrides, name) if name in activity.stops else overrides
    begins = not step.topic.turns and (step.topic.number > 0 or not activity.goal)
    turn = {"request": step.event.id, "answer": "", "is_midway": False, "worked_on": {}}
    earlier = (*activity.earlier, *filter(None, (activity.request, activity.answer)))
    turn |= {"has_edited": False, "is_stopped": False, "earlier": earlier[-_EARLIER_TURNS:]}
    _change(step, goal=step.event.id if begins else activity.goal, overrides=overrides, **turn)


def on_reply(step: Step) -> None:
    """Note the agent's reply as its answer so far."""
    _change(step, answer=step.event.id, is_midway=False, is_stopped=False)


def on_call(step: Step, tool: ToolUse) -> None:
    """Add a tool call to the scenario's activity."""
    activity = step.scenario.activity
    is_stopped = step.event.kind in ("interrupt", "rejection")
    is_midway = activity.is_midway or step.event.kind != "interrupt"
    changes: dict[str, Any] = {"is_midway": is_midway, "is_stopped": is_stopped}
    if tool.stopped_by:
        changes["stops"] = _counted(activity.stops, tool.stopped_by)
    if tool.is_plan:
        changes["goal"] = step.event.id
    if tool.domain:
        weight = _EDIT_WEIGHT if tool.changed_files else 1
        changes["worked_on"] = _counted(activity.worked_on, tool.domain, weight)
    if tool.changed_files:
        files = dict.fromkeys([*activity.uncommitted, *map(short_path, tool.changed_files)])
        changes |= {"uncommitted": tuple(files)[-_MOST_FILES:], "changes": activity.changes + 1}
    if tool.edits_code:
        changes["unchecked"] = tuple(dict.fromkeys([*activity.unchecked, tool.domain]))
        changes["has_edited"] = True
    if tool.delegates:  # the other agent may have checked and committed the work
        changes |= {"unchecked": (), "uncommitted": (), "check": None}
    if tool.commit:
        commits = (*activity.commits, tool.commit)[-_MOST_COMMITS:]
        changes |= {"commits": commits, "changes": activity.changes + 1}
    if tool.settles_edits:
        changes["uncommitted"] = ()
    if tool.pull_request:
        changes |= {"pull_request": tool.pull_request, "is_merged": False}
        changes["pull_request_branch"] = tool.branch or step.scenario.branch or ""
    if tool.merges:
        changes["is_merged"] = True
    _change(step, **changes)
    if tool.branch:
        step.change(branch=tool.branch)
    if tool.verifier:
        _on_verifier(step, tool)
    if tool.command and not step.event.data.get("knock_on"):
        _look_for_remedies(step, tool)


def _on_verifier(step: Step, tool: ToolUse) -> None:
    """Note a check's result. The first after an edit moves trust in the work that was edited."""
    activity = step.scenario.activity
    if activity.unchecked:
        step.work_domain = activity.unchecked[-1]
        if tool.failed:
            step.send_signal({"trust": 0}, _FAILED_CHECK, "a check failed after an edit")
        else:
            trust = step.rules.accepted_trust
            step.send_signal({"trust": trust}, _PASSED_CHECK, "a check passed after an edit")
    command = quote(tool.verifier, _LONGEST_VERIFIER)
    result = CheckResult(command=command, passed=not tool.failed, failure=quote(tool.failure))
    has_room = command in activity.passed or len(activity.passed) < _MOST_VERIFIERS
    counts = result.passed and has_room and command == tool.verifier
    passed_so_far = _counted(activity.passed, command) if counts else activity.passed
    _change(step, check=result, unchecked=(), passed=passed_so_far)


def _look_for_remedies(step: Step, tool: ToolUse) -> None:
    """Keep a command that was not understood in mind for a few more, until a variant works."""
    activity = step.scenario.activity
    event = step.event
    if not (tool.misuse or activity.mistakes):
        return
    waiting = []
    remedies = {(error_key(one.error), one.worked): one for one in activity.remedies}
    for mistake in activity.mistakes:
        if not tool.failed and (found := remedy_in(mistake.error, mistake.command, tool.command)):
            place = {"at": event.at, "scenario_id": step.scenario.id, "event_id": event.id}
            known = KnownError(**found._asdict(), **place, project=step.topic.project)
            remedies[error_key(known.error), known.worked] = known
        elif mistake.tries > 1:
            waiting.append(mistake._replace(tries=mistake.tries - 1))
    if tool.misuse:
        step.send_signal({"trust": 0}, _MISUSED, "a command was not understood")
        waiting += [] if is_guard(tool.misuse) else [Mistake(tool.misuse, tool.command, _TRIES)]
    kept = tuple(remedies.values())[-MOST_REMEDIES:]
    _change(step, mistakes=tuple(waiting[-_MOST_MISTAKES:]), remedies=kept)
