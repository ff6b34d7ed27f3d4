"""What the explorer draws: a scenario's neighbourhood, and trust over time."""

from collections import defaultdict
from datetime import datetime

from affectgraph.affect.replay import States, shares
from affectgraph.affect.update import values_at
from affectgraph.graph.codec import inflate, inflate_edge
from affectgraph.graph.connection import Tx
from affectgraph.model.results import Neighbourhood, TrustPoint
from affectgraph.model.rules import Rules
from affectgraph.model.scenarios import StoredPersona, StoredScenario
from affectgraph.model.signals import LogEntry
from affectgraph.views.scenarios import stored_scenario

_NEAREST, _LATEST_ENTRIES, _POINTS = 12, 5000, 300


def neighbourhood(tx: Tx, scenario_id: str) -> Neighbourhood:
    """The nearest scenarios along Emotion Edges, the strongest edges first."""
    stored_scenario(tx, scenario_id)
    ids, frontier = [scenario_id], [scenario_id]
    while frontier and len(ids) < _NEAREST:
        rows = tx.run("read/neighbours", frontier=frontier, known=ids, limit=_NEAREST - len(ids))
        frontier = [row["id"] for row in rows]
        ids += frontier
    found = (inflate(StoredScenario, row["scenario"]) for row in tx.run("read/scenarios", ids=ids))
    return Neighbourhood(
        scenarios=sorted((scenario.public() for scenario in found), key=lambda s: s.opened_at),
        edges=[inflate_edge(row["edge"]) for row in tx.run("read/edges_among", ids=ids)],
    )


def trust_history(
    tx: Tx, rules: Rules, persona: StoredPersona, now: datetime
) -> dict[str, list[TrustPoint]]:
    """A replay of the latest entries. The average forgets, so older ones hardly move the line."""
    rows = tx.run("affect/latest_log", now=now.timestamp(), limit=_LATEST_ENTRIES)
    entries = [inflate(LogEntry, row["entry"]) for row in rows]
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
