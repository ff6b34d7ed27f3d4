"""Decay, and the asymmetric moving average. Times are epoch seconds."""

import math
from collections.abc import Mapping

from affectgraph.model.rules import DIMENSIONS, Dimension, Rules
from affectgraph.model.signals import Mood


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
