"""Read the feeling of a query that uses no listed phrase. See training/train_queries.py."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from affectgraph.model.recall import FEELINGS, Intent
from affectgraph.reading import ngrams
from affectgraph.reading.local_models import transformer
from affectgraph.reading.model_files import DEFAULT_MODEL
from affectgraph.reading.transformer import Array, Transformer

WEIGHTS = Path(__file__).parent / "data" / "queries.npz"
CLASSES = (*FEELINGS, "none")

_LONGEST_QUERY = 300
_SURE_ENOUGH = 0.7
_RUNNER_UP = 0.5


def dense_features(model: Transformer, texts: Sequence[str]) -> Array:
    trunks = model.trunk(texts)
    pairs = zip(model.sentence_vectors(texts), trunks, strict=True)
    return np.stack([np.concatenate([vector, trunk.mean(axis=0)]) for vector, trunk in pairs])


class LocalQueryReader:
    def __init__(self, cache_folder: Path, folder: Path | None = None) -> None:
        self._model = (str(folder or DEFAULT_MODEL), cache_folder)

    @cached_property
    def _weights(self) -> dict[str, Array]:
        with np.load(WEIGHTS) as file:
            return dict(file)

    def refine(self, query: str, intent: Intent) -> Intent:
        """A guess counts for less than a listed phrase, and takes no words from the topic."""
        if intent.arc or intent.like_now or not intent.topic or len(query) > _LONGEST_QUERY:
            return intent
        weights = self._weights
        buckets, shares = ngrams.features(query)
        logits = dense_features(transformer(*self._model), [query])[0] @ weights["head"]
        logits += weights["bias"] + shares @ weights["grams"][buckets]
        odds = np.exp(logits - logits.max())
        *felt, none = (odds / odds.sum()).tolist()
        if 1 - none < _SURE_ENOUGH:
            return intent
        ranked = sorted(zip(felt, FEELINGS, strict=True), reverse=True)
        stage = tuple(name for share, name in ranked[:2] if share >= _RUNNER_UP * ranked[0][0])
        stage = stage if "calm" not in stage else stage[:1]
        return intent.model_copy(
            update={"arc": (stage,), "certainty": round(0.8 * (1 - none) ** 2, 3)}
        )
