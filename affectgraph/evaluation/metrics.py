"""Ranking measures and their intervals."""

import math
from collections.abc import Collection, Sequence

from affectgraph.model.base import Record

_Z = 1.96


class Share(Record):
    """A proportion with its 95% Wilson interval."""

    value: float
    low: float
    high: float
    n: int

    @classmethod
    def of(cls, outcomes: Sequence[bool]) -> "Share":
        n = len(outcomes)
        if not n:
            return cls(value=0, low=0, high=1, n=0)
        p, pull = sum(outcomes) / n, _Z**2 / n
        centre = (p + pull / 2) / (1 + pull)
        half = _Z * math.sqrt(p * (1 - p) / n + pull / (4 * n)) / (1 + pull)
        return cls(value=p, low=max(0, centre - half), high=min(1, centre + half), n=n)


def first_hit(ranking: Sequence[str], relevant: Collection[str]) -> float:
    """The rank of the first relevant id, from 1. Infinity if there is none."""
    return next((rank for rank, found in enumerate(ranking, 1) if found in relevant), math.inf)
