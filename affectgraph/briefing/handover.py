"""Say where the latest conversation of a project left its work."""

from collections.abc import Iterator
from datetime import timedelta

from affectgraph.graph import activity
from affectgraph.graph.reads import View
from affectgraph.lessons.service import resolved
from affectgraph.loaders.projects import KnownProjects, is_trunk
from affectgraph.model.activity import Handover
from affectgraph.model.beliefs import Said
from affectgraph.model.events import Event
from affectgraph.model.limits import check_name
from affectgraph.model.notes import note_in
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.text import quote, quote_ends
from affectgraph.model.tool_calls import PLAN
from affectgraph.recall.boundaries import within_boundaries
from affectgraph.understand.prose import own_words, plan_heading

_LATEST = 8
_REQUEST = 300
_ANSWER = 900
_MOST_FILES = 6
_STALE = timedelta(days=14)


def latest(
    view: View, project: str | None, branch: str | None = None, exclude: str | None = None
) -> Handover | None:
    """Return the hand-over of a project, or of any. Pass over a mere question."""
    branch = None if branch is None else check_name(branch, "The branch")
    names = KnownProjects(view.persona.projects).names_of(resolved(view, project))
    found = [
        one for one in activity.latest(view, names or None, branch, _LATEST) if one.id != exclude
    ]
    worked = (one for one in found if one.activity.changes or one.tally.user_messages > 1)
    scenario = next(worked, None) or next(iter(found), None)
    return of_scenario(view, scenario) if scenario else None


def unfinished_until(found: Handover) -> float:
    """Return until when a hand-over is given unasked: while its branch is fresh and unmerged."""
    return 0 if is_trunk(found.branch) or found.is_merged else (found.at + _STALE).timestamp()


def of_scenario(view: View, scenario: StoredScenario) -> Handover | None:
    """Return a scenario's hand-over, unless it touches a closed topic."""
    work = scenario.activity
    earlier = [one for one in dict.fromkeys([work.goal, *work.earlier]) if one != work.request]
    if scenario.cold or scenario.noted:
        bundle = view.reads.bundle(scenario.id)
        events = {event.id: event for event in bundle.events}
    else:
        events = view.reads.events(filter(None, (*earlier, work.request, work.answer)))
    note = note_in(list(events.values()))
    is_current = note and note.topics and note.messages == scenario.tally.user_messages
    noted = note.topics[-1] if note and is_current else None
    answer = events.get(work.answer)
    turns = sorted((events[one] for one in earlier if one in events), key=lambda e: e.position)
    is_elsewhere = not is_trunk(scenario.branch) and not is_trunk(work.pull_request_branch)
    is_elsewhere &= work.pull_request_branch != scenario.branch
    found = Handover(
        scenario_id=scenario.id,
        title=noted.title if noted else scenario.title,
        project=scenario.project,
        branch=scenario.branch,
        client=scenario.client,
        at=scenario.last_at,
        earlier=[_said(event) for event in turns],
        request=_said(events[work.request]).text if work.request in events else "",
        answer=quote_ends(answer.text, _ANSWER) if answer else "",
        is_midway=work.is_midway,
        commits=list(work.commits),
        pull_request=None if is_elsewhere else work.pull_request or None,
        is_merged=work.is_merged and not is_elsewhere,
        check=work.check,
        is_checked=not work.unchecked,
        open=[*_left_open(scenario), *([noted.left_open] if noted and noted.left_open else [])],
    )
    return next(iter(within_boundaries(view, [found])), None)


def _said(event: Event) -> Said:
    """Quote a reply, what the user typed, or the heading of the plan that they approved."""
    if event.role == "assistant":
        return Said(role="assistant", text=quote_ends(event.text, _REQUEST))
    words = plan_heading(event.text) if event.name == PLAN else own_words(event.text) or event.text
    return Said(role="user", text=quote(words, _REQUEST))


def _left_open(scenario: StoredScenario) -> Iterator[str]:
    """Say what the calls show to be unfinished."""
    work = scenario.activity
    if work.is_midway:
        who = "The user stopped the agent" if work.is_stopped else "The agent stopped"
        yield f"{who} in the middle of its work."
    elif work.request and not work.answer:
        yield "The last request has no answer."
    if work.uncommitted:
        more = " and more" * (len(work.uncommitted) > _MOST_FILES)
        files = ", ".join(work.uncommitted[-_MOST_FILES:])
        yield f"The agent made no commit after its edits to {files}{more}."
