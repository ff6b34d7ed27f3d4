"""Gather what a briefing says of the person: concern, warnings, promises, and what they closed."""

from collections.abc import Sequence
from datetime import timedelta

from affectgraph.affect.promises import OPEN_FOR, fit_of
from affectgraph.briefing import composer
from affectgraph.graph import lessons
from affectgraph.graph.reads import View
from affectgraph.lessons.choosing import ONLY_IF_NEEDED, Request
from affectgraph.lessons.index import LessonIndex
from affectgraph.model.events import Expectation
from affectgraph.model.lessons import BriefingItem
from affectgraph.model.recall import Evidence, Intent
from affectgraph.model.scenarios import WARNINGS, pack
from affectgraph.model.standings import Sign
from affectgraph.model.teachings import Teaching
from affectgraph.model.text import words_of
from affectgraph.recall.boundaries import closed_in_meaning, within_boundaries
from affectgraph.recall.search import Search, is_within
from affectgraph.recall.standings import standing
from affectgraph.understand.prose import spoken_sentences

_DUE_SOON, _A_WEEK = timedelta(days=1), timedelta(days=7)
_UNCONFIRMED = timedelta(days=2)  # after that, silence mostly means that it was kept
# People seldom say that they trust again, or that someone has called.
_LASTS = {"distrust": timedelta(days=14), "asked_for_person": timedelta(days=3)}
_WEIGHTY_WARNING = 0.17  # lost trust weighs less once the user has been content again
_MOST_PROMISES = 3
_PERHAPS = 0.2
_LIKELY_EPISODE = 0.3
_NEAR_EPISODE = 0.35
_WORK = 0.9


def warnings(view: View, request: Request, scope: list[str] | None) -> list[Sign | BriefingItem]:
    """Return the line of care after words of crisis, or else the latest signs, one of each kind."""
    found = standing(view, WARNINGS, scope, hints=False) if view.persona.warnings else None
    if (found and found.concern == "high") or request.saying("crisis"):
        return [composer.CARE]
    signs = [
        sign
        for sign in (found.signs if found else ())
        if view.now - sign.at <= _LASTS.get(sign.kind, timedelta.max)
    ]
    first = (next((sign for sign in signs if sign.kind == kind), None) for kind in WARNINGS)
    return [*within_boundaries(view, (s for s in first if s and s.weight >= _WEIGHTY_WARNING))]


def promises(
    view: View,
    request: Request,
    scenario_id: str | None,
    scope: list[str] | None,
    *,
    is_first: bool,
) -> list[Expectation]:
    """List the promises that are due within a week of now or are asked about, the latest first.

    An expectation that a call set is listed only when it is nearly due.
    """
    if not (view.persona.missed or view.persona.next_due or view.persona.promised):
        return []
    found = []
    may_wait = any(one.chances.get("waiting", 0) >= _PERHAPS for one in request.cues)
    for owed, scenario in lessons.owed(view.reads, view.now - OPEN_FOR, view.now + OPEN_FOR):
        is_theirs = scenario.id == scenario_id or (
            owed.promise and is_within(scenario.project, scope)
        )
        if not (is_theirs and owed.by and owed.at <= view.now):
            continue
        lately = _A_WEEK
        if owed.outcome == "unconfirmed" and not may_wait:  # they would have said so by now
            lately = _UNCONFIRMED if is_first else timedelta()
        is_timely = -lately <= owed.by - view.now <= (_A_WEEK if owed.promise else _DUE_SOON)
        if is_timely or any(
            fit_of(owed, one.awaited, request.words) > 1 or one.says("distrust")
            for one in request.cues
        ):
            found.append(owed)
    return within_boundaries(view, found)[:_MOST_PROMISES]


def closed_topics(view: View, project: str | None) -> list[BriefingItem]:
    """Return the line that names the closed topics. An agent that works in a project needs none."""
    names = [
        b.told
        for b in view.persona.boundaries
        if b.kind == "topic" and not b.erases and b.at <= view.now
    ]
    return [composer.boundary_item(names)] if names and project is None else []


def closes_a_topic(request: Request) -> bool:
    """Return whether a message closes a topic, or asks to forget something other than a rule."""
    return not all(map(request.reader.takes_a_rule_back, request.saying("close", "forget")))


def told(view: View, request: Request, found: Sequence[Teaching]) -> list[BriefingItem]:
    """Word the codes and amounts that touch no closed topic."""
    closed = closed_in_meaning(view, found, request.reader)
    return [
        composer.told_item(one, view.persona.zone)
        for one in within_boundaries(view, found)
        if one not in closed
    ]


def episode(
    view: View, request: Request, search: Search, index: LessonIndex, leave_out: Sequence[str]
) -> list[BriefingItem]:
    """Return the line on an earlier, eventful conversation about the same thing, if any."""
    if not request.rare_words or all(one.chances.get("work", 0) >= _WORK for one in request.cues):
        return []
    intent = Intent(topic=request.text[:600], within=("",) if view.persona.projects else None)
    for hit in search.hits(view, intent, 2, _LIKELY_EPISODE, leave_out):
        felt = [
            one
            for one in hit.evidence
            if one.role == "user" and (one.label != "neutral" or hit.gap)
        ]
        said = next((one for one in felt if request.rare_words & words_of(one.quote)), None)
        if said and _may_be_quoted(view, request, index, said, hit.scenario_id):
            return [composer.episode_item(hit, said, view.persona.zone)]
    return []


def _may_be_quoted(
    view: View, request: Request, index: LessonIndex, said: Evidence, scenario_id: str
) -> bool:
    """Return whether a message is near the request, with nothing closed, outdated or private."""
    if any(
        one.event_id == said.event_id
        for entry in index.entries
        if entry.kind == "fact" and (entry.conflicts or entry.representative.slot in ONLY_IF_NEEDED)
        for one in entry.said
    ):
        return False
    cues = request.reader.cues.read(spoken_sentences(said.quote))
    if any(one.says(cue) for one in cues for cue in ("crisis", "close", "forget", "leaving")):
        return False
    vector = pack(request.reader.vector(said.quote))
    whole = Teaching(
        text=said.quote,
        kind="fact",
        chance=1,
        clarity=1,
        vector=vector,
        at=said.at,
        scenario_id=scenario_id,
    )
    is_near = request.nearness([whole])[0] >= _NEAR_EPISODE
    return is_near and not closed_in_meaning(view, [whole], request.reader)
