"""What a feeling in a query asks of the labels that were read from messages."""

from collections.abc import Sequence

import numpy as np

from affectgraph.model.events import LABELS, PLACES
from affectgraph.model.recall import Intent
from affectgraph.model.scenarios import Array

# People and readers both mix up kindred feelings, so each accepts some of its neighbours.
_KIN: dict[str, dict[str, float]] = {
    "frustration": {"anger": 0.8, "confusion": 0.25, "disappointment": 0.25},
    "anger": {"frustration": 0.45, "disgust": 0.2},
    "anxiety": {},
    "disappointment": {"sadness": 0.45, "frustration": 0.15},
    "sadness": {"disappointment": 0.4},
    "embarrassment": {"guilt": 0.4},
    "guilt": {"embarrassment": 0.35},
    "disgust": {"anger": 0.25},
    "confusion": {"frustration": 0.2},
    "anticipation": {"delight": 0.5, "satisfaction": 0.3},
    "satisfaction": {"delight": 0.7, "relief": 0.5},
    "relief": {"satisfaction": 0.45, "delight": 0.35},
    "delight": {"satisfaction": 0.4, "anticipation": 0.4, "relief": 0.2},
    "bad": {
        **{label: 0.6 for label in LABELS if PLACES[label][0] < 0},
        **{"frustration": 1, "anger": 1, "confusion": 0.3},
    },
    "good": {"delight": 1, "satisfaction": 0.9, "relief": 0.6, "anticipation": 0.6},
    "calm": {},
}

AGENTS_SHARE = 0.15
"""What an emotion of the agent's counts for, beside one of the user's."""
NEGATIVE: Array = np.array([PLACES[label][0] < 0 for label in LABELS], dtype=np.float32)
FELT: Array = np.array([abs(PLACES[label][0]) for label in LABELS], dtype=np.float32)


def label_weights(feelings: Sequence[str]) -> Array:
    """Weigh each label for these feelings. A named feeling outweighs a vague one beside it."""
    named = any(feeling in LABELS for feeling in feelings)
    weights = np.zeros(len(LABELS), dtype=np.float32)
    for feeling in feelings:
        own = np.array([_KIN[feeling].get(name, float(name == feeling)) for name in LABELS])
        weights = np.maximum(weights, own * (0.6 if named and feeling not in LABELS else 1))
    return weights.astype(np.float32)


def arc_weights(intent: Intent) -> Array:
    """Weigh each label for all the feelings of a query, in any stage."""
    return label_weights([feeling for stage in intent.arc for feeling in stage])


def same_sign(weights: Array) -> Array:
    """Return 1 for each label on the side, good or bad, that `weights` lean to."""
    return NEGATIVE if weights @ NEGATIVE >= weights.sum() / 2 else (FELT > 0) - NEGATIVE


def labels_of(weights: Array, least: float) -> list[str]:
    """List the labels that weigh at least `least`, the weightiest first."""
    return [LABELS[i] for i in np.argsort(-weights, kind="stable") if weights[i] >= least]
