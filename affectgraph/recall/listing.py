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
from affectgraph.model.listing import Filters, Listed, Listing, Threads, Tone
from affectgraph.model.results import Neighbourhood, Reach, TrustPoint, reaches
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


def list_scenarios(reads: Reads, filters: Filters) -> Listing:
    since, until = filters.since, filters.until
    span = {
        "since": since.timestamp() if since else -inf,
        "until": until.timestamp() if until else inf,
    }
    total, found = listing.listing(reads, **dict(filters) | span)
    edges = reads.edges_among([scenario.id for scenario in found])
    return Listing(total=total, scenarios=list(map(_listed, found)), edges=edges)


def tones(
    reads: Reads, since: datetime | None, project: str | None
) -> list[tuple[str | None, float, Tone, int]]:
    """Each scenario's project, time, tone and count of corrections."""
    found = listing.tallies(reads, since.timestamp() if since else -inf, project)
    return [(name, at, _tone(tally), tally.corrections) for name, at, tally in found]


def threads(reads: Reads, project: str | None, offset: int, limit: int) -> Threads:
    """The most recently active first."""
    near: dict[str, list[str]] = defaultdict(list)
    for source, target in listing.joined(reads, project):
        near[target].append(source)
        near[source].append(target)
    found, seen = [], set()
    for start in near:
        if start not in seen:
            seen.add(start)
            found.append(thread := [start])
            for name in thread:  # it grows as it is read
                thread += (new := set(near[name]) - seen)
                seen |= new
    page = found[offset : offset + limit]
    place = {name: number for number, name in enumerate(near)}
    shown = [sorted(thread, key=place.__getitem__)[:_SHOWN_PARTS] for thread in page]
    nodes = {n.scenario.id: n.scenario for n in reads.nodes(i for ids in shown for i in ids)}
    return Threads(
        total=len(found),
        threads=[
            Listing(
                total=len(thread),
                scenarios=sorted(
                    (_listed(nodes[i]) for i in ids if i in nodes), key=lambda s: s.opened_at
                ),
            )
            for thread, ids in zip(page, shown, strict=True)
        ],
    )


def around(reads: Reads, scenario_id: str) -> Listing:
    """A neighbourhood, with how each scenario went."""
    ids = _nearest(reads, scenario_id)
    found = [_listed(node.scenario) for node in reads.nodes(ids)]
    return Listing(total=len(found), scenarios=found, edges=reads.edges_among(ids))


def spread(reads: Reads, scenario_id: str, event_id: str) -> list[Reach]:
    """All that an event's signals changed, the strongest first."""
    entries = reads.log_of([check_name(scenario_id, "The scenario id")])[scenario_id]
    own = (entry for entry in entries if entry.event_id == event_id)
    found = {(one.kind, one.id): one for entry in own for one in reaches(entry.reached)}
    return sorted(found.values(), key=lambda one: -one.reach)


def _nearest(reads: Reads, scenario_id: str) -> list[str]:
    """The nearest scenarios along Emotion Edges, the strongest edges first."""
    ids = frontier = [reads.node(check_name(scenario_id, "The scenario id")).scenario.id]
    while frontier and len(ids) < _NEAREST:
        frontier = reads.neighbours(frontier, ids, _NEAREST - len(ids))
        ids = ids + frontier
    return ids


def neighbourhood(reads: Reads, scenario_id: str) -> Neighbourhood:
    ids = _nearest(reads, scenario_id)
    found = (node.scenario.public() for node in reads.nodes(ids))
    return Neighbourhood(
        scenarios=sorted(found, key=lambda s: s.opened_at), edges=reads.edges_among(ids)
    )


def trust_history(view: View) -> dict[str, list[TrustPoint]]:
    """A replay of the latest entries. The average forgets, so older ones hardly move the line."""
    reads, persona, rules, now = view
    entries = reads.latest_log(now, _LATEST_ENTRIES)
    felt = [entry.valence for entry in entries if entry.valence is not None]
    states = States(rules, {}, max(0, persona.emotions - len(felt)), persona.valence - sum(felt))
    lines: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def draw_to(node: str, at: float) -> None:
        """Through a silence, the line follows the curve on which trust returns to rest."""
        if line := lines[node]:
            start, mood = line[-1][0], states.moods[node]
            times = [start + (at - start) * share for share in _IN_A_SILENCE]
            line += [(t, values_at(rules, mood, t)[0]) for t in times if t - start > 3600]

    for entry in entries:
        domains = tuple(step for step in entry.reached if step.node.startswith("d:"))
        entry, at = entry.model_copy(update={"reached": domains}), entry.at.timestamp()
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
    """Each stretch of time keeps its ends and its lowest point, as a reader looks for the dips."""
    step = (line[-1][0] - line[0][0]) / _STRETCHES + 1
    kept: list[tuple[float, float]] = []
    for _, stretch in groupby(line, lambda point: point[0] // step):
        points = list(stretch)
        kept += dict.fromkeys([points[0], min(points, key=lambda point: point[1]), points[-1]])
    return [TrustPoint(at=datetime.fromtimestamp(at, UTC), trust=trust) for at, trust in kept]
