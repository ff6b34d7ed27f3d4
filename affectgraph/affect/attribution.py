"""Split a state's distance from its baseline among the signals that made it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from affectgraph.affect.moods import fading, shares
from affectgraph.model.signals import DIMENSIONS, Dimension, LogEntry, Rules


class Contribution(NamedTuple):
    """What remains now of one log entry's push on a node."""

    entry: LogEntry
    node: str
    remaining: dict[Dimension, float]


def contributions(
    rules: Rules, entries: Iterable[LogEntry], nodes: Sequence[str], now: float
) -> Iterator[Contribution]:
    """Yield what remains of each entry's push on the first of `nodes` that it changed.

    `entries` are newest first. A push is worn away by decay, and by each later signal.
    """
    unclaimed = [1.0] * len(DIMENSIONS)
    for entry in entries:
        changed = {node: (i, share) for i, (node, share) in enumerate(shares(rules, entry))}
        node = next((node for node in nodes if node in changed), None)
        if node is None:
            continue
        place, share = changed[node]
        kept = fading(rules, now - entry.at.timestamp())
        remaining = {}
        for i, (name, dynamics) in enumerate(zip(DIMENSIONS, rules.dynamics, strict=True)):
            if name in entry.targets:
                rose = entry.moved[place * len(DIMENSIONS) + i] > 0
                pull = share * (dynamics.alpha_up if rose else dynamics.alpha_down)
                distance = entry.targets[name] - dynamics.baseline
                remaining[name] = pull * distance * kept[i] * unclaimed[i]
                unclaimed[i] *= 1 - pull
        yield Contribution(entry, node, remaining)


def changes(rules: Rules, entries: Iterable[LogEntry], node: str) -> Iterator[Contribution]:
    """Yield how far each entry moved the node when it happened."""
    size = len(DIMENSIONS)
    for entry in entries:
        for place, (changed, _) in enumerate(shares(rules, entry)):
            if changed == node:
                moved = entry.moved[place * size : (place + 1) * size]
                yield Contribution(entry, node, dict(zip(DIMENSIONS, moved, strict=True)))
