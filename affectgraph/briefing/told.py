"""Look back at what a conversation's agent was told: briefings, hints, and the stops of checks."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from affectgraph import hook_files
from affectgraph.actions.checks import state_file
from affectgraph.actions.outcome import outcome_of
from affectgraph.actions.remedies import error_key
from affectgraph.briefing.composer import OF_THE_REQUEST
from affectgraph.errors import NotFoundError
from affectgraph.graph.reads import View
from affectgraph.lessons.service import Lessons
from affectgraph.model.events import Event
from affectgraph.model.lessons import BriefedLine, BriefingItem, Lesson
from affectgraph.model.listing import ListingFilters, Told
from affectgraph.model.messages import digest
from affectgraph.model.text import quote
from affectgraph.model.tool_output import STOPPED
from affectgraph.recall.listing import list_scenarios

_SLACK = timedelta(seconds=1)


def line_of(item: BriefingItem, at: datetime) -> BriefedLine:
    """Make the record of a briefed line."""
    if item.kind in ("rule", "fact"):
        return BriefedLine(at=at, kind=item.kind, lesson_id=item.id)
    if item.kind in OF_THE_REQUEST or not item.evidence:
        return BriefedLine(at=at, kind=item.kind)
    said = item.evidence[-1]
    source = digest(said.scenario_id)
    return BriefedLine(
        at=at, kind=item.kind, source=source, source_at=said.at, event_id=said.event_id
    )


def told_in(view: View, lessons: Lessons, scenario_id: str, events: Sequence[Event]) -> list[Told]:
    """List all that an agent was told, each with the event that called for it."""
    said = [event for event in events if event.role == "user" and event.kind == "message"]
    found = []
    for stored in view.reads.node(scenario_id).briefed if said else ():
        line = BriefedLine.model_validate_json(stored)
        prompt = min(said, key=lambda event: abs(event.at - line.at))
        lesson = _lesson(view, lessons, line.lesson_id) if line.lesson_id else None
        found.append(Told(after=prompt.id, kind=line.kind, lesson=lesson, **_source(view, line)))
    for event in events:
        if stop := event.is_error and re.match(STOPPED, event.text):
            found.append(Told(after=event.id, kind="stop", lesson=_lesson(view, lessons, stop[1])))
    return found


def hints_in(
    view: View, lessons: Lessons, files: Path, scenario_id: str, events: Sequence[Event]
) -> Iterator[Told]:
    """Yield the hints that the hook noted in its `files`, each with what is known of its error."""
    given = set(hook_files.read(Path(state_file(str(files), scenario_id))).get("hints", ()))
    for event in (one for one in events if given and one.target):
        misuse = outcome_of(str(event.target), event.text, is_error=event.is_error).misuse
        name = hook_files.short_hash(error_key(misuse.removeprefix("Output: ")))
        if name in given:
            given.remove(name)
            known = lessons.known_errors(view._replace(now=event.at), event.text, None)
            source = [
                {"scenario_id": one.scenario_id, "event_id": one.event_id, "quote": one.worked}
                for one in known
                if one.scenario_id != scenario_id
            ]
            yield Told.model_validate({"after": event.id, "kind": "hint", **next(iter(source), {})})


def _lesson(view: View, lessons: Lessons, lesson_id: str) -> Lesson | None:
    with suppress(NotFoundError):
        return lessons.find(lesson_id, view.now).lesson(view.now)
    return None


def _source(view: View, line: BriefedLine) -> dict[str, Any]:
    """Find what a line quoted, unless that has been erased."""
    if line.source_at is None:
        return {}
    span = ListingFilters(since=line.source_at - _SLACK, until=line.source_at + _SLACK, limit=200)
    for scenario in list_scenarios(view.reads, span).scenarios:
        if digest(scenario.id) == line.source:
            event = view.reads.events([line.event_id]).get(line.event_id)
            words = quote(event.text, 200) if event else scenario.title
            return {"scenario_id": scenario.id, "event_id": line.event_id, "quote": words}
    return {}
