"""Read the feeling of a query that uses no listed phrase. See training/train_queries.py."""

from functools import cached_property
from pathlib import Path

import numpy as np

from affectgraph.model.recall import FEELINGS, Intent
from affectgraph.model.scenarios import Array
from affectgraph.understand import local_models
from affectgraph.understand.intent import is_negative
from affectgraph.understand.local_models import default_model, dense_features

WEIGHTS = Path(__file__).parent / "data" / "queries.npz"
CLASSES = (*FEELINGS, "none")

_LONGEST_QUERY = 300
_SURE_ENOUGH = 0.8
_CLEAR = 0.7


class LocalQueryReader:
    """A small classifier on top of the default encoder."""

    def __init__(self, cache_folder: Path, folder: Path | None = None) -> None:
        self._model = (cache_folder, folder)

    @cached_property
    def _weights(self) -> dict[str, Array]:
        with np.load(WEIGHTS) as file:
            return dict(file)

    def refine(self, query: str, intent: Intent) -> Intent:
        """A guess counts for less than a listed phrase, and takes no words from the topic."""
        if intent.arc or intent.like_now or not intent.topic or len(query) > _LONGEST_QUERY:
            return intent
        weights = self._weights
        buckets, shares = local_models.features(query)
        logits = dense_features(default_model(*self._model), [query])[0] @ weights["head"]
        logits += weights["bias"] + shares @ weights["grams"][buckets]
        odds = np.exp(logits - logits.max())
        *felt, none = (odds / odds.sum()).tolist()
        if 1 - none < _SURE_ENOUGH:
            return intent
        # Whether it was good or bad is a surer guess than which feeling it was.
        sides: dict[str, list[tuple[float, str]]] = {"bad": [], "good": [], "calm": []}
        for share, name in zip(felt, FEELINGS, strict=True):
            sides[name if name == "calm" else "bad" if is_negative(name) else "good"].append(
                (share, name)
            )
        weight, side = max(
            (sum(share for share, _ in group), name) for name, group in sides.items()
        )
        share, name = max(sides[side])
        stage = (name,) if share >= _CLEAR * weight else tuple(dict.fromkeys((name, side)))
        return intent.model_copy(update={"arc": (stage,), "certainty": round(weight**2, 3)})
