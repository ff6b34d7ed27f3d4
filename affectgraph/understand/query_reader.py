"""Read the feeling of a query that uses no listed phrase. See training/train_queries.py."""

from pathlib import Path

import numpy as np

from affectgraph.model.recall import FEELINGS, Intent
from affectgraph.understand.intent import is_negative
from affectgraph.understand.local_models import TrainedReader, dense_features, ngram_logits

WEIGHTS = Path(__file__).parent / "data" / "queries.npz"
CLASSES = (*FEELINGS, "none")

_LONGEST_QUERY = 300
_SURE_ENOUGH = 0.8
_CLEAR = 0.7


class LocalQueryReader(TrainedReader):
    """Reads a query's feeling with a small classifier on top of the default encoder."""

    kind = "queries"
    file = WEIGHTS

    def refine(self, query: str, intent: Intent) -> Intent:
        """Guess a query's feeling. It counts for less than a phrase, and leaves the topic."""
        if intent.arc or intent.like_now or not intent.topic or len(query) > _LONGEST_QUERY:
            return intent
        logits = dense_features(self.model, [query])[0] @ self.weights["head"]
        logits += self.weights["bias"] + ngram_logits(self.weights, query)
        odds = np.exp(logits - logits.max())
        *felt, none = (odds / odds.sum()).tolist()
        if 1 - none < _SURE_ENOUGH:
            return intent
        # Whether it was good or bad is a surer guess than which feeling it was.
        sides: dict[str, list[tuple[float, str]]] = {"bad": [], "good": [], "calm": []}
        for share, name in zip(felt, FEELINGS, strict=True):
            side = name if name == "calm" else "bad" if is_negative(name) else "good"
            sides[side].append((share, name))
        weight, side = max((sum(s for s, _ in group), name) for name, group in sides.items())
        share, name = max(sides[side])
        stage = (name,) if share >= _CLEAR * weight else tuple(dict.fromkeys((name, side)))
        return intent.model_copy(update={"arc": (stage,), "certainty": round(weight**2, 3)})
