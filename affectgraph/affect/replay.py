"""Apply log entries to states. Live writes and `rebuild` both go through here, so they agree."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from affectgraph.affect.persona import baselines
from affectgraph.affect.update import at_rest, inherit, resume, update, values_at
from affectgraph.model.rules import Rules
from affectgraph.model.signals import LogEntry, Mood, domain_node, scenario_node


def shares(rules: Rules, entry: LogEntry) -> Iterator[tuple[str, float]]:
    """Each node that the entry changes, with its share, the source first."""
    yield scenario_node(entry.scenario_id), entry.strength
    for reached in entry.reached:
        if reached.changed:
            yield reached.node, rules.spread * reached.reach * entry.strength


@dataclass
class States:
    """Moods by node, and the persona's sums that set the baselines."""

    rules: Rules
    moods: dict[str, Mood] = field(default_factory=dict)
    emotions: int = 0
    valence: float = 0

    def apply(self, entry: LogEntry) -> LogEntry:
        """Change the moods, and return the entry with how far it moved each."""
        rules, at = self.rules, entry.at.timestamp()
        resting = at_rest(baselines(rules, self.emotions, self.valence))
        source = scenario_node(entry.scenario_id)
        domain = self.moods.setdefault(domain_node(entry.domain), resting)
        if entry.kind == "open" or source not in self.moods:
            self.moods[source] = inherit(rules, domain, at)
        if entry.kind == "resume":
            self.moods[source] = resume(rules, self.moods[source], domain, at)
        if entry.kind != "signal":
            return entry
        moved: list[float] = []
        for node, share in shares(rules, entry):
            old = self.moods.get(node, resting)
            new = self.moods[node] = update(rules, old, entry.targets, share, at, resting.baselines)
            moved += (b - a for a, b in zip(values_at(rules, old, at), new.values, strict=True))
        if entry.valence is not None:
            self.emotions += 1
            self.valence += entry.valence
        return entry.model_copy(update={"moved": tuple(moved)})
