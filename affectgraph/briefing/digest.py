"""Sum up a period or a project: the work, the trouble, and whether the lessons are sticking."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from math import inf
from typing import Any

from affectgraph.affect.appraisal import went_badly
from affectgraph.errors import InvalidInputError
from affectgraph.graph import lessons
from affectgraph.graph.reads import View
from affectgraph.lessons.service import Lessons, resolved
from affectgraph.loaders.projects import KnownProjects
from affectgraph.model.lessons import SHORT_ID, Digest, Repeats, Trend, Work
from affectgraph.model.text import quote
from affectgraph.model.topics import StoredTopic
from affectgraph.recall.boundaries import within_boundaries

_WEEK = timedelta(days=7)
_LISTED = 10
_LIKELY_THREAD = 0.4
_ENOUGH_CONVERSATIONS = 3


def digest(
    view: View,
    service: Lessons,
    since: datetime | None,
    until: datetime | None,
    project: str | None,
) -> Digest:
    """Sum up a period, which by default is the last week, or all of a project's time."""
    project = resolved(view, project)
    until = until or view.now
    since = since or (None if project else until - _WEEK)
    if since and since >= until:
        raise InvalidInputError("since must come before until.")
    span = (since.timestamp() if since else 0, until.timestamp())
    names = KnownProjects(view.persona.projects).names_of(project)
    found = lessons.period(view.reads, span, names or None, _LIKELY_THREAD)
    works = {work.scenario_id: work for work in within_boundaries(view, map(_work, found))}
    found = [one for one in found if one.scenario.id in works and one.scenario.tally.events]
    by_pain = sorted(found, key=lambda one: -one.scenario.tally.negative)
    hanging = [_work(one, left_open=True) for one in found if _is_left_open(one)]
    lists: dict[str, list[Any]] = {
        "worked_on": sorted(works.values(), key=lambda work: -work.turns),
        "went_badly": [works[o.scenario.id] for o in by_pain if _went_badly_since(o, since)],
        "left_hanging": within_boundaries(view, hanging),
        "recurring": [[works[name] for name in thread] for thread in _troubled_threads(found)],
        "lessons": _repeats(view, service, span, project),
    }
    first_few = {name: whole[:_LISTED] for name, whole in lists.items()}
    first_few["worked_on"] = lists["worked_on"][: 2 * _LISTED]
    return Digest(
        since=since,
        until=until,
        project=project,
        scenarios=len(found),
        corrections=sum(one.scenario.tally.corrections for one in found),
        totals={name: len(whole) for name, whole in lists.items()},
        **first_few,
    )


def left_open(view: View) -> list[str]:
    """List the ids of all that a digest of all time has as left hanging."""
    found = lessons.period(view.reads, (-inf, inf), None, _LIKELY_THREAD)
    return [one.scenario.id for one in found if _is_left_open(one)]


def _went_badly_since(one: lessons.Worked, since: datetime | None) -> bool:
    tally = one.scenario.tally
    return went_badly(tally) and not (since and tally.negative_at and tally.negative_at < since)


def _is_left_open(one: lessons.Worked) -> bool:
    """Return whether any of its work is unresolved. An ending that was corrected decides alone."""
    if "ending" in one.scenario.corrected:
        return one.scenario.ending == "unresolved"
    endings = [one.scenario.ending, *(topic.ending for topic in one.topics)]
    return "unresolved" in endings and not one.solved_later


def _work(one: lessons.Worked, *, left_open: bool = False) -> Work:
    """Sum up one scenario. With `left_open`, name it after its worst unresolved topic."""
    scenario = one.scenario
    topics = [topic for topic in one.topics if topic.ending == "unresolved" or not left_open]
    worst = max(topics, key=StoredTopic.pain, default=None)
    fix = worst and worst.fix
    return Work(
        scenario_id=scenario.id,
        title=(left_open and worst and worst.title) or scenario.title or scenario.id,
        project=scenario.project,
        at=scenario.opened_at,
        ending="unresolved" if left_open else scenario.ending,
        turns=scenario.tally.user_messages,
        corrections=scenario.tally.corrections,
        trouble=worst.gap.reality if worst and worst.gap else None,
        fix=quote(fix.text, 200) if fix and fix.verified is not False else None,
    )


def _troubled_threads(found: Sequence[lessons.Worked]) -> list[list[str]]:
    """Group the scenarios in which one problem gave trouble, the longest thread first."""
    roots: dict[str, str] = {}
    threads = defaultdict(list)
    for one in sorted(found, key=lambda one: one.scenario.opened_at):
        name = one.scenario.id
        if one.topics:
            roots[name] = next((roots[i] for i in one.continues if i in roots), name)
            threads[roots[name]].append(name)
    return sorted((names for names in threads.values() if len(names) > 1), key=len, reverse=True)


def _repeats(
    view: View, service: Lessons, span: tuple[float, float], project: str | None
) -> list[Repeats]:
    """Count the repeats of each rule that was given in the period, or briefed by its end."""
    entries = service.held(view, project)
    until = datetime.fromtimestamp(span[1], UTC)
    opened = lessons.openings(view.reads, until) if entries else {}
    known = KnownProjects(view.persona.projects)
    found = []
    for entry in entries:
        given = {t.scenario_id: t.at for t in entry.said if t.at <= until}
        briefed = entry.briefed_at if entry.briefed_at and entry.briefed_at <= until else None
        in_period = sum(at.timestamp() >= span[0] for at in given.values())
        stops = entry.stops and service.habits(view).counts(entry.id[:SHORT_ID], *span)[0]
        if entry.kind != "rule" or not (briefed or stops or (in_period and len(given) > 1)):
            continue
        first = entry.teachings[0]
        scope = project or entry.project
        again = [at.timestamp() for name, at in given.items() if name != first.scenario_id]
        began = first.at.timestamp()
        chances = [
            at
            for name, times in opened.items()
            if scope is None or (name and known.canonical(name) == scope)
            for at in times
            if at > began
        ]
        turn = briefed.timestamp() if briefed else span[1] + 1
        repeated, could = (sum(at < turn for at in times) for times in (again, chances))
        later = len(again) - repeated
        before = (repeated, max(could, repeated))
        after = (later, max(len(chances) - could, later))
        trend = _trend(before, after) if briefed else "not briefed"
        lesson = entry.lesson(view.now)
        found.append(
            Repeats(
                lesson=lesson,
                in_period=in_period,
                before=before,
                after=after,
                trend=trend,
                stops=stops,
            )
        )
    return sorted(found, key=lambda one: -one.in_period)


def _trend(before: tuple[int, int], after: tuple[int, int]) -> Trend:
    """Compare the rates of repeats. The conversation that first gave the lesson counts as one."""
    if after[1] < _ENOUGH_CONVERSATIONS:
        return "too early"
    return "less" if after[0] / after[1] < (before[0] + 1) / (before[1] + 1) else "no less"
