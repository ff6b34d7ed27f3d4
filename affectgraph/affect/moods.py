"""Moods: how signals move them, how they fade, and what they are at a time.

Times are epoch seconds.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from affectgraph.affect.persona import as_values, baselines
from affectgraph.model.results import Family, State
from affectgraph.model.rules import DIMENSIONS, Dimension, Rules
from affectgraph.model.signals import Descendant, LogEntry, Mood, domain_node, scenario_node


def fading(rules: Rules, seconds: float) -> tuple[float, ...]:
    """How much of a distance from the baseline remains after `seconds`, for each dimension."""
    return tuple(0.5 ** (max(seconds, 0) / 3600 / d.half_life_hours) for d in rules.dynamics)


def at_rest(baselines: tuple[float, ...]) -> Mood:
    return Mood(baselines, baselines)


def values_at(rules: Rules, mood: Mood, now: float) -> tuple[float, ...]:
    if mood.at is None or now <= mood.at:
        return mood.values
    parts = zip(mood.values, mood.baselines, fading(rules, now - mood.at), strict=True)
    return tuple(base + (value - base) * kept for value, base, kept in parts)


def update(
    rules: Rules,
    mood: Mood,
    targets: Mapping[Dimension, float],
    share: float,
    at: float,
    baselines: tuple[float, ...],
) -> Mood:
    """Move toward `targets`. A late signal does not rewind the node: it counts for less."""
    latest = at if mood.at is None else max(at, mood.at)
    before = values_at(rules, mood, at)
    after = list(before)
    parts = zip(DIMENSIONS, rules.dynamics, fading(rules, latest - at), strict=True)
    for i, (name, dynamics, kept) in enumerate(parts):
        if name in targets:
            distance = targets[name] - before[i]
            alpha = dynamics.alpha_up if distance > 0 else dynamics.alpha_down
            after[i] += alpha * share * kept * distance
    falling = after[1] < before[1] if "satisfaction" in targets else mood.falling
    return Mood(tuple(after), baselines, latest, falling)


def inherit(rules: Rules, domain: Mood, at: float) -> Mood:
    """A new scenario starts from its domain, the less so the further apart their times are."""
    if domain.at is None:
        return domain
    values = values_at(rules, domain, domain.at + abs(at - domain.at))
    return Mood(values, domain.baselines, at)


def resume(rules: Rules, own: Mood, domain: Mood, at: float) -> Mood:
    """A scenario that is taken up again keeps its state, with trust no higher than its domain's."""
    trust, *others = values_at(rules, own, at)
    ceiling = values_at(rules, domain, at)[0]
    if trust <= ceiling:
        return own
    return own._replace(values=(ceiling, *others), at=max(at, own.at or at))


def vividness(valence: float, decay_rate: float, seconds: float) -> float:
    return abs(valence) * math.exp(-decay_rate * max(seconds, 0) / 86_400)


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


def state_of(
    rules: Rules,
    mood: Mood,
    now: datetime,
    domain: str,
    scenario_id: str | None = None,
    descendants: Sequence[Descendant] = (),
) -> State:
    return State(
        **dict(zip(DIMENSIONS, values_at(rules, mood, now.timestamp()), strict=True)),
        at=now,
        scenario_id=scenario_id,
        domain=domain,
        falling=mood.falling,
        family=_family(rules, descendants, now.timestamp()) if descendants else None,
    )


def _family(rules: Rules, descendants: Sequence[Descendant], now: float) -> Family:
    latest = max(d.last_at for d in descendants)
    half_life = rules.family_half_life_hours * 3600
    weights = [0.5 ** ((latest - d.last_at) / half_life) for d in descendants]
    values = [values_at(rules, d.mood, now) for d in descendants]
    mean = [
        sum(w * v for w, v in zip(weights, column, strict=True)) / sum(weights)
        for column in zip(*values, strict=True)
    ]
    worst, worst_id = min(zip(values, (d.id for d in descendants), strict=True))
    return Family(
        descendants=len(values),
        aggregate=as_values(mean),
        worst_id=worst_id,
        worst=as_values(worst),
    )
