"""Read the signs that no wording rule foresaw, from a message's vector and its n-grams.

It is linear, and needs no encoding of its own. See training/train_signs.py.
"""

from functools import cache
from pathlib import Path

import numpy as np

from affectgraph.model.labels import Spoken
from affectgraph.model.segments import Array, unpack
from affectgraph.understand import ngrams

WEIGHTS = Path(__file__).parent / "data" / "signs.npz"
KINDS: tuple[Spoken, ...] = ("hint", "asked_for_person", "came_back")
"""Leaving is read as a hint, which counts only after the user was let down."""


@cache
def _weights() -> dict[str, Array]:
    with np.load(WEIGHTS) as file:
        return {key: file[key].astype(np.float32) for key in file.files}


def signs_in(text: str, vector: bytes) -> tuple[Spoken, ...]:
    """`vector` must be the default encoder's."""
    weights, (buckets, shares) = _weights(), ngrams.features(text)
    logits = unpack(vector, len(vector))[0] @ weights["dense"] + shares @ weights["grams"][buckets]
    return tuple(
        kind for kind, sure in zip(KINDS, logits + weights["bias"] > 0, strict=True) if sure
    )
