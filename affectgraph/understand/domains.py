"""Guess the domain of a piece of work from its words and its vector."""

import contextlib
import hashlib
from collections.abc import Collection
from functools import cache
from pathlib import Path

import numpy as np

from affectgraph.model.domains import FILE, keywords_in, shipped
from affectgraph.model.files import replacing
from affectgraph.model.segments import Array
from affectgraph.understand.protocols import Encoder

_KEYWORD_WEIGHT, _HINT_WEIGHT, _CONFIDENT = 0.18, 0.25, 0.36


class DomainGuesser:
    """Compares a text with the shipped examples of each domain."""

    def __init__(self, encoder: Encoder, cache_folder: Path) -> None:
        self._encoder, self._cache = encoder, cache_folder
        self._centres = cache(self._load)

    def _load(self, width: int) -> Array:
        """Kept on disk, as encoding the examples would cost a short command half a second."""
        origin = hashlib.sha256(self._encoder.name.encode() + FILE.read_bytes()).hexdigest()[:16]
        path = self._cache / "domains" / f"{origin}-{width}.npy"
        with contextlib.suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path), dtype=np.float32)
        examples = [entry["examples"] for entry in shipped()["domains"].values()]
        centres = np.stack([np.mean(self._encoder.encode(texts), axis=0) for texts in examples])
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9)
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                np.save(file, centres)
        return np.asarray(centres, dtype=np.float32)

    def guess(self, found: Collection[str], vector: Array, hint: str | None = None) -> str | None:
        """The domain, or None when the text says too little. `hint` is the source's usual one."""
        direction = vector / max(float(np.linalg.norm(vector)), 1e-9)
        scores = {
            name: float(centre @ direction)
            + _KEYWORD_WEIGHT * min(2, len(keywords_in(entry["keywords"]).intersection(found)))
            + _HINT_WEIGHT * (name == hint)
            for centre, (name, entry) in zip(
                self._centres(len(vector)), shipped()["domains"].items(), strict=True
            )
        }
        best = max(scores, key=scores.__getitem__)
        return best if scores[best] >= _CONFIDENT + _HINT_WEIGHT * bool(hint) else None
