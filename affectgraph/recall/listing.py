"""What the explorer lists and draws: scenarios, threads, tones, and trust over time."""

from collections import defaultdict
from datetime import UTC, datetime
from itertools import groupby
from math import inf

from affectgraph.affect.appraisal import went_badly
from affectgraph.affect.moods import States, shares, values_at
from affectgraph.graph import listing
from affectgraph.graph.reads import Reads, View
from affectgraph.model.limits import check_name
from affectgraph.model.listing import Listed, Listing, ListingFilters, Threads, Tone
from affectgraph.model.results import Reach, TrustPoint, reaches
from affectgraph.model.scenarios import StoredScenario, Tally

_NEAREST, _LATEST_ENTRIES, _STRETCHES = 12, 5000, 200
_IN_A_SILENCE = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
_PLEASED, _SHOWN_PARTS = 0.3, 6


def _tone(tally: Tally) -> Tone:
    return "bad" if went_badly(tally) else "good" if tally.valence > _PLEASED else "calm"


def _listed(scenario: StoredScenario) -> Listed:
    tally = scenario.tally
    return Listed(
        **dict(scenario.public()) | {"context": None},
        turns=tally.user_messages,
        corrections=tally.corrections,
        tone=_tone(tally),
    )


def list_scenarios(reads: Reads, filters: ListingFilters) -> Listing:
    """Return one page of the scenarios that pass the filters, and the edges among them."""
    since = filters.since.timestamp() if filters.since else -inf
    until = filters.until.timestamp() if filters.until else inf
    total, found = listing.listing(reads, **dict(filters, since=since, until=until))
    edges = reads.edges_among([scenario.id for scenario in found])
    return Listing(total=total, scenarios=list(map(_listed, found)), edges=edges)


def tones(
    reads: Reads, since: datetime | None, project: str | None
) -> list[tuple[str | None, float, Tone, int]]:
    """List each scenario's project, time, tone and count of corrections."""
    found = listing.tallies(reads, since.timestamp() if since else -inf, project)
    return [(name, at, _tone(tally), tally.corrections) for name, at, tally in found]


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
