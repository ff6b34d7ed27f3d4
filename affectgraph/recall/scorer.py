"""Score candidates, and say how likely each is to be the one that was meant. No I/O happens here.

Both are linear models. `training/train_recall.py` learns their weights.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from affectgraph.recall import weights


class Scorer(NamedTuple):
    """The weights of the features for `ranking`, and of those for the `confidence` in a hit."""

    ranking: Mapping[str, float] = weights.RANKING
    confidence: Mapping[str, float] = weights.BELIEF

    def parts(self, features: Mapping[str, Any]) -> dict[str, Any]:
        """Return each part's weighted sum. A score adds those, and only its differences matter."""
        sums: dict[str, Any] = {}
        for name, values in features.items():
            part = name.partition(".")[0]
            sums[part] = sums.get(part, 0) + self.ranking.get(name, 0) * values
        return sums

    def chance(self, features: Mapping[str, float]) -> float:
        """Return the probability that a hit with these confidence features is right."""
        odds = sum(self.confidence.get(name, 0) * value for name, value in features.items())
        return 1 / (1 + math.exp(-max(odds, -30)))
