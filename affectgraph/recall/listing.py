"""What the explorer lists and draws: scenarios, threads, tones, and trust over time."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby, starmap
from math import inf
from operator import attrgetter
from typing import Any

from affectgraph.affect.appraisal import went_badly
from affectgraph.affect.moods import States, shares, values_at
from affectgraph.graph import listing
from affectgraph.graph.reads import Reads, View
from affectgraph.model.limits import check_name
from affectgraph.model.listing import Listed, Listing, ListingFilters, Threads, Tone
from affectgraph.model.results import Reach, TrustPoint, reaches
from affectgraph.model.scenarios import StoredScenario, Tally
from affectgraph.model.topics import StoredTopic

_NEAREST, _LATEST_ENTRIES, _STRETCHES = 12, 5000, 200
_IN_A_SILENCE = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
_PLEASED, _SHOWN_PARTS = 0.3, 6
_SIZES = {"longest": "tally.user_messages", "worst": "tally.negative"}


def _tone(tally: Tally, ending: str) -> Tone:
    """Rate a scenario. It went well if it pleased the user, or overcame some slight trouble."""
    if went_badly(tally):
        return "bad"
    is_pleasing = tally.valence + tally.agent_negative > _PLEASED or "praise" in tally.highlights
    return "good" if ending == "resolved" or (is_pleasing and ending != "unresolved") else "calm"


def _dated(one: listing.Summary) -> float:
    """Return when a scenario counts in a chart: when it last went badly, or else was active."""
    hurt_at = one.tally.negative_at
    return hurt_at.timestamp() if hurt_at and went_badly(one.tally) else one.last_at


def _listed(scenario: StoredScenario, topics: Sequence[StoredTopic] = ()) -> Listed:
    tally = scenario.tally
    worst = max(topics, key=lambda one: (one.ending == "unresolved", one.pain()), default=None)
    return Listed(
        **dict(scenario.public()) | {"context": None},
        turns=tally.user_messages,
        corrections=tally.corrections,
        tone=_tone(tally, scenario.ending),
        trouble=worst.gap.reality if worst and worst.gap else None,
        trouble_event_id=worst.gap_event_id if worst else None,
    )


def _matching(reads: Reads, filters: ListingFilters) -> list[listing.Summary]:
    """Load all that pass the filters, the latest first."""
    start, end = filters.dated or (-inf, inf)
    _, found = listing.listing(reads, **_asked(filters) | {"offset": 0, "limit": 10**9})
    return [
        one
        for one in found
        if start <= _dated(one) < end and filters.tone in (None, _tone(one.tally, one.ending))
    ]


def _asked(filters: ListingFilters) -> dict[str, Any]:
    since = filters.since.timestamp() if filters.since else -inf
    until = filters.until.timestamp() if filters.until else inf
    return dict(filters, since=max(since, filters.dated[0] if filters.dated else -inf), until=until)


def list_scenarios(reads: Reads, filters: ListingFilters) -> Listing:
    """Return one page of the scenarios that pass the filters, and the edges among them."""
    if filters.tone or filters.dated or filters.order != "latest":  # these need every tally
        found = _matching(reads, filters)
        if size := _SIZES.get(filters.order):
            found.sort(key=attrgetter(size), reverse=True)
        total, page = len(found), found[filters.offset :][: filters.limit]
    else:
        total, page = listing.listing(reads, **_asked(filters))
    ids = [one.id for one in page]
    listed = list(starmap(_listed, listing.troubled(reads, ids)))
    return Listing(total=total, scenarios=listed, edges=reads.edges_among(ids))


def tones(reads: Reads, filters: ListingFilters) -> list[tuple[str, float, Tone, int]]:
    """List each scenario's project, time, tone and count of corrections."""
    return [
        (one.project or "", _dated(one), _tone(one.tally, one.ending), one.tally.corrections)
        for one in _matching(reads, filters)
    ]


def threads(reads: Reads, project: str | None, offset: int, limit: int) -> Threads:
    """Return one page of the threads, the most recently active first."""
    near: dict[str, list[str]] = defaultdict(list)
    for source, target in listing.joined(reads, project):
        near[target].append(source)
        near[source].append(target)
    thread_of: dict[str, str] = {}
    members = defaultdict(list)
    for start in near:
        frontier = set() if start in thread_of else {start}
        while frontier:
            thread_of |= dict.fromkeys(frontier, start)
            frontier = {
                other for name in frontier for other in near[name] if other not in thread_of
            }
        members[thread_of[start]].append(start)
    page = list(members.values())[offset : offset + limit]
    nodes = reads.nodes(name for thread in page for name in thread[:_SHOWN_PARTS])
    shown = {node.scenario.id: _listed(node.scenario) for node in nodes}
    listed = []
    for thread in page:
        scenarios = [shown[name] for name in thread if name in shown]
        scenarios.sort(key=lambda scenario: scenario.opened_at)
        listed.append(Listing(total=len(thread), scenarios=scenarios))
    return Threads(total=len(members), threads=listed)


def around(reads: Reads, scenario_id: str) -> Listing:
    """Return the scenarios near one, with how each went."""
    ids = _nearest(reads, scenario_id)
    found = [_listed(node.scenario) for node in reads.nodes(ids)]
    return Listing(total=len(found), scenarios=found, edges=reads.edges_among(ids))


def spread(reads: Reads, scenario_id: str, event_id: str) -> list[Reach]:
    """List all that an event's signals changed, the strongest first."""
    entries = reads.log_of([check_name(scenario_id, "The scenario id")])[scenario_id]
    own = (entry for entry in entries if entry.event_id == event_id)
    found = {(one.kind, one.id): one for entry in own for one in reaches(entry.reached)}
    return sorted(found.values(), key=lambda one: -one.reach)


def _nearest(reads: Reads, scenario_id: str) -> list[str]:
    """List the nearest scenarios along Emotion Edges, the strongest edges first."""
    ids = frontier = [reads.node(check_name(scenario_id, "The scenario id")).scenario.id]
    while frontier and len(ids) < _NEAREST:
        frontier = reads.neighbours(frontier, ids, _NEAREST - len(ids))
        ids = ids + frontier
    return ids


def trust_history(view: View) -> dict[str, list[TrustPoint]]:
    """Replay the latest log entries to chart each domain's trust. Older ones hardly move it."""
    reads, persona, rules, now = view
    entries = reads.latest_log(now, _LATEST_ENTRIES)
    felt = [entry.valence for entry in entries if entry.valence is not None]
    states = States(rules, {}, max(0, persona.emotions - len(felt)), persona.valence - sum(felt))
    lines: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def draw_to(node: str, at: float) -> None:
        """Extend a line through a silence, along the curve on which trust returns to rest."""
        if line := lines[node]:
            start = line[-1][0]
            times = [start + (at - start) * share for share in _IN_A_SILENCE]
            line += [
                (t, values_at(rules, states.moods[node], t)[0]) for t in times if t - start > 3600
            ]

    for entry in entries:
        domains = tuple(step for step in entry.reached if step.node.startswith("d:"))
        entry = entry.model_copy(update={"reached": domains})
        at = entry.at.timestamp()
        moved = [node for node, _ in shares(rules, entry)][1:] if "trust" in entry.targets else []
        for node in moved:
            draw_to(node, at)
        states.apply(entry)
        for node in moved:
            lines[node].append((at, states.moods[node].values[0]))
    for node, line in lines.items():
        draw_to(node, now.timestamp())
        line.append((now.timestamp(), values_at(rules, states.moods[node], now.timestamp())[0]))
    return {node[2:]: _thinned(line) for node, line in sorted(lines.items())}


def _thinned(line: list[tuple[float, float]]) -> list[TrustPoint]:
    """Thin a line. Each stretch of time keeps its ends and its lowest point, to show the dips."""
    step = (line[-1][0] - line[0][0]) / _STRETCHES + 1
    kept: list[tuple[float, float]] = []
    for _, stretch in groupby(line, lambda point: point[0] // step):
        points = list(stretch)
        kept += dict.fromkeys([points[0], min(points, key=lambda point: point[1]), points[-1]])
    return [TrustPoint(at=datetime.fromtimestamp(at, UTC), trust=trust) for at, trust in kept]
