"""Measures, as pure functions."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from statistics import correlation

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
        """Return the share of the outcomes that are true."""
        n = len(outcomes)
        if not n:
            return cls(value=0, low=0, high=1, n=0)
        p = sum(outcomes) / n
        pull = _Z**2 / n
        centre = (p + pull / 2) / (1 + pull)
        half = _Z * math.sqrt(p * (1 - p) / n + pull / (4 * n)) / (1 + pull)
        return cls(value=p, low=max(0, centre - half), high=min(1, centre + half), n=n)


def first_hit(ranking: Sequence[str], relevant: Collection[str]) -> float:
    """Return the rank of the first relevant id, from 1, or infinity if there is none."""
    return next((rank for rank, found in enumerate(ranking, 1) if found in relevant), math.inf)


def mean(values: Iterable[float]) -> float:
    """Return the mean, or 0 for no values."""
    listed = list(values)
    return sum(listed) / len(listed) if listed else 0.0


def ndcg(ranking: Sequence[str], relevant: Collection[str]) -> float:
    """Return the normalised discounted cumulative gain of a ranking."""
    gains = [1 / math.log2(rank + 2) for rank in range(max(len(ranking), len(relevant)))]
    gained = sum(gain for gain, found in zip(gains, ranking, strict=False) if found in relevant)
    return gained / sum(gains[: len(relevant)])


def f1_by_label(pairs: Sequence[tuple[str, str]]) -> dict[str, float]:
    """Return each true label's F1, from pairs of the true label and the one found."""
    true = Counter(a for a, _ in pairs)
    found = Counter(b for _, b in pairs)
    right = Counter(a for a, b in pairs if a == b)
    return {label: 2 * right[label] / (true[label] + found[label]) for label in true}


def cosine(a: Sequence[float], b: Sequence[float]) -> float:
    """Return the cosine of two vectors, or 0 if either is zero."""
    lengths = math.hypot(*a) * math.hypot(*b)
    return sum(x * y for x, y in zip(a, b, strict=True)) / lengths if lengths else 0.0


def jaccard(a: Collection[str], b: Collection[str]) -> float:
    """Return the Jaccard distance, which is 0 for equal sets."""
    return len(set(a) ^ set(b)) / max(len({*a, *b}), 1)


def edit_distance(a: Sequence[str], b: Sequence[str]) -> float:
    """Return the edit distance in whole actions, as a share of the longer plan."""
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(above[j] + (x != y), above[j + 1] + 1, row[j] + 1))
    return row[-1] / max(len(a), len(b), 1)


def decay_fit(days: Sequence[float], values: Sequence[float]) -> float:
    """Return R² for an exponential or a power law, whichever fits better. 0 if it hardly fades."""
    if min(values) <= 0 or values[-1] > 0.8 * values[0]:
        return 0.0
    logs = [math.log(value) for value in values]
    return max(correlation(x, logs) ** 2 for x in (days, [math.log1p(day) for day in days]))
