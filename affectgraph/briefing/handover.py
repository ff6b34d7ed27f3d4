"""Say where the latest conversation of a project left its work."""

from collections.abc import Iterator, Mapping
from datetime import timedelta

from affectgraph.graph import activity
from affectgraph.graph.reads import View
from affectgraph.lessons.service import resolved
from affectgraph.loaders.projects import KnownProjects, is_trunk
from affectgraph.model.activity import Handover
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


def is_unfinished(found: Handover, view: View) -> bool:
    """Return whether a hand-over is of a branch of its own, which is fresh and not yet merged."""
    return not (is_trunk(found.branch) or found.is_merged or view.now - found.at > _STALE)


def of_scenario(view: View, scenario: StoredScenario) -> Handover | None:
    """Return a scenario's hand-over, unless it touches a closed topic."""
    work = scenario.activity
    if scenario.cold or scenario.noted:
        bundle = view.reads.bundle(scenario.id)
        events = {event.id: event for event in bundle.events}
    else:
        events = view.reads.events(filter(None, (work.goal, work.request, work.answer)))
    note = note_in(list(events.values()))
    is_current = note and note.topics and note.messages == scenario.tally.user_messages
    noted = note.topics[-1] if note and is_current else None
    answer = events.get(work.answer)
    found = Handover(
        scenario_id=scenario.id,
        title=noted.title if noted else scenario.title,
        project=scenario.project,
        branch=scenario.branch,
        client=scenario.client,
        at=scenario.last_at,
        goal="" if work.goal == work.request else _asked(events, work.goal),
        request=_asked(events, work.request),
        answer=quote_ends(answer.text, _ANSWER) if answer else "",
        is_midway=work.is_midway,
        commits=list(work.commits),
        pull_request=work.pull_request or None,
        is_merged=work.is_merged,
        check=work.check,
        is_checked=not work.unchecked,
        open=[*_left_open(scenario), *([noted.left_open] if noted and noted.left_open else [])],
    )
    return next(iter(within_boundaries(view, [found])), None)


def _asked(events: Mapping[str, Event], event_id: str) -> str:
    """Quote what the user typed in a message, or the heading of the plan that they approved."""
    event = events.get(event_id)
    if event and event.name == PLAN:
        return quote(plan_heading(event.text), _REQUEST)
    return quote(own_words(event.text) or event.text, _REQUEST) if event else ""


def _left_open(scenario: StoredScenario) -> Iterator[str]:
    """Say what the calls show to be unfinished."""
    work = scenario.activity
    if work.is_midway:
        yield "The agent stopped in the middle of its work."
    elif work.request and not work.answer:
        yield "The last request has no answer."
    if work.uncommitted:
        yield f"No commit followed the edits to {', '.join(work.uncommitted[-_MOST_FILES:])}."
