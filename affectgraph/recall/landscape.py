"""What the explorer draws: a scenario's neighbourhood, and trust over time."""

from collections import defaultdict

from affectgraph.affect.moods import States, shares, values_at
from affectgraph.graph.reads import Reads, View
from affectgraph.model.limits import check_name
from affectgraph.model.results import Neighbourhood, TrustPoint

_NEAREST, _LATEST_ENTRIES, _POINTS = 12, 5000, 300


def neighbourhood(reads: Reads, scenario_id: str) -> Neighbourhood:
    """The nearest scenarios along Emotion Edges, the strongest edges first."""
    ids = frontier = [reads.node(check_name(scenario_id, "The scenario id")).scenario.id]
    while frontier and len(ids) < _NEAREST:
        frontier = reads.neighbours(frontier, ids, _NEAREST - len(ids))
        ids = ids + frontier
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
    lines: dict[str, list[TrustPoint]] = defaultdict(list)
    for entry in entries:
        domains = tuple(step for step in entry.reached if step.node.startswith("d:"))
        states.apply(entry := entry.model_copy(update={"reached": domains}))
        for node, _ in list(shares(rules, entry))[1:] if "trust" in entry.targets else ():
            lines[node].append(TrustPoint(at=entry.at, trust=states.moods[node].values[0]))
    for node, line in lines.items():
        line.append(
            TrustPoint(at=now, trust=values_at(rules, states.moods[node], now.timestamp())[0])
        )
    return {node[2:]: _thinned(line) for node, line in sorted(lines.items())}


def _thinned(line: list[TrustPoint]) -> list[TrustPoint]:
    """Each stretch keeps its lowest point, as the dips are what a reader looks for."""
    step = len(line) // _POINTS + 1
    stretches = (line[i : min(i + step, len(line) - 1)] for i in range(0, len(line) - 1, step))
    return [*(min(stretch, key=lambda point: point.trust) for stretch in stretches), line[-1]]
