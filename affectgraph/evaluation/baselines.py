"""Search that ignores feeling: BM25, vectors, and the sum of their z-scores."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from affectgraph.model.scenarios import Array
from affectgraph.model.text import terms
from affectgraph.understand.protocols import Encoder, encode

_K1, _B = 1.2, 0.75


def _unit_rows(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))


def _z_scores(scores: Array) -> Array:
    return np.asarray((scores - scores.mean()) / max(float(scores.std()), 1e-9))


class Baselines:
    """An index of episodes: `texts` for keywords, and the messages of `encoded` for vectors."""

    def __init__(
        self, encoder: Encoder, texts: Mapping[str, str], encoded: Mapping[str, Sequence[str]]
    ) -> None:
        self._encoder = encoder
        self._ids = list(texts)
        self._counts = [Counter(terms(text)) for text in texts.values()]
        lengths = np.array([counts.total() for counts in self._counts], dtype=np.float32)
        self._damping = _K1 * (1 - _B + _B * lengths / max(float(lengths.mean()), 1))
        self._vectors = [_unit_rows(encode(encoder, encoded.get(i) or [""])) for i in self._ids]

    def scores(self, query: str) -> dict[str, Array]:
        """Return each method's score for every episode."""
        keywords = np.zeros(len(self._ids), dtype=np.float32)
        for term in set(terms(query)):
            counts = np.array([found[term] for found in self._counts], dtype=np.float32)
            holding = np.count_nonzero(counts)
            rarity = math.log(1 + (len(counts) - holding + 0.5) / (holding + 0.5))
            keywords += rarity * counts / (counts + self._damping)
        (direction,) = _unit_rows(encode(self._encoder, [query]))
        vectors = np.array([(messages @ direction).max() for messages in self._vectors])
        return {
            "BM25": keywords,
            "vectors": vectors,
            "fused": _z_scores(keywords) + _z_scores(vectors),
        }

    def rankings(self, query: str, limit: int) -> dict[str, list[str]]:
        """Return each method's best episodes, best first."""
        return {
            name: [self._ids[i] for i in np.argsort(-scores, kind="stable")[:limit]]
            for name, scores in self.scores(query).items()
        }
