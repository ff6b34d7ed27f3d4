"""Score candidates, and say how likely each is to be the one that was meant. No I/O happens here.

Both are linear models. `training/train_recall.py` learns their weights.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from affectgraph.model.recall import Intent
from affectgraph.recall import weights
from affectgraph.recall.features import asks_for_feeling

_FAR = 4.0


class Scorer(NamedTuple):
    """`ranking` weighs the features, and `belief` the signs that a hit is right."""

    ranking: Mapping[str, float] = weights.RANKING
    belief: Mapping[str, float] = weights.BELIEF

    def parts(self, features: Mapping[str, Any]) -> dict[str, Any]:
        """Each part's sum. A score is the sum of its parts, and only its differences matter."""
        sums: dict[str, Any] = {}
        for name, values in features.items():
            part = name.partition(".")[0]
            sums[part] = sums.get(part, 0) + self.ranking.get(name, 0) * values
        return sums

    def chance(self, signs: Mapping[str, float]) -> float:
        odds = sum(self.belief.get(name, 0) * value for name, value in signs.items())
        return 1 / (1 + math.exp(-max(odds, -30)))


def signs_of(
    intent: Intent, topic_words: float, measures: Mapping[str, float], score: float, rivals: Any
) -> dict[str, float]:
    """What shows whether a hit is right: how well it fits, and how it stands among its `rivals`."""
    lead = score - float(np.logaddexp.reduce(rivals)) if len(rivals) else _FAR
    behind = max(0.0, float(np.max(rivals)) - score) if len(rivals) else 0.0
    signs = {
        "bias": 1.0,
        "lead": max(-_FAR, min(_FAR, lead)),
        "behind": behind,
        "rivals": math.log1p(len(rivals)),
        "sequel": intent.sequel,
    }
    if intent.topic:
        kind = "felt" if asks_for_feeling(intent) else "plain"
        sure = min(topic_words, 4) / 4 if kind == "felt" and intent.certainty == 1 else 1
        signs |= {kind: sure, "words": math.log1p(min(topic_words, 12))}
        for name in (
            "nearest",
            "held",
            "held_anywhere",
            "foreign",
            "best_nearest",
            "known",
            "stands_out",
            "segment_cosine",
        ):
            signs[f"{kind}_{name}"] = sure * measures[name]
    if "fit" in measures and intent.certainty == 1:
        signs |= {"feeling": 1.0, "fit": math.log(0.01 + min(measures["fit"], 0.6))}
        signs |= {"unfelt": measures["fit"] < 0.05, "corrected": measures["corrected"]}
    elif "fit" in measures:
        signs["guessed"] = 1.0
    if "shown" in measures:
        signs["not_shown"] = 1 - measures["shown"]
    return signs
