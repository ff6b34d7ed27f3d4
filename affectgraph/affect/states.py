"""A node's state at a time, and a parent's view of its descendants."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from affectgraph.affect.persona import as_values
from affectgraph.affect.update import values_at
from affectgraph.model.results import Family, State
from affectgraph.model.rules import DIMENSIONS, Rules
from affectgraph.model.signals import Mood


class Descendant(NamedTuple):
    id: str
    mood: Mood
    last_at: float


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
