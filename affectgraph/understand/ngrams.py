"""Apply linear models of hashed n-grams. They keep what a transformer misses, such as CAPS."""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from affectgraph.model.scenarios import Array

BUCKETS = 2**16
_TOKEN = re.compile(r"[a-z']+|\d+|[^\sa-z\d]")


def load_weights(path: Path) -> dict[str, Array]:
    """Load a file of weights. The large table of n-grams stays in half precision."""
    with np.load(path) as file:
        return {k: file[k] if k == "grams" else file[k].astype(np.float32) for k in file.files}


def _ngrams(text: str) -> set[str]:
    lower = " ".join(text.lower().replace("’", "'").split())
    tokens = ["^", *_TOKEN.findall(lower), "$"]
    grams = {f"w{token}" for token in tokens}
    for size in (2, 3):
        grams.update("w" + " ".join(tokens[i : i + size]) for i in range(len(tokens) - size + 1))
    for token in tokens:
        if len(token) > 4:
            padded = f"<{token}>"
            grams.update(f"c{padded[i : i + 4]}" for i in range(len(padded) - 3))
    if re.search(r"\b[A-Z]{3,}\W+[A-Z]{2,}\b", text):
        grams.add("shouting")
    return grams


def ngram_features(text: str, before: str = "") -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Hash a message and the reply before it into n-gram buckets and their weights."""
    own = sorted(_ngrams(text[:600]))
    context = sorted({f"b{token}" for token in _TOKEN.findall(before[:160].lower())})
    buckets = [zlib.crc32(gram.encode("utf-8", "replace")) % BUCKETS for gram in own + context]
    weights = [len(own) ** -0.5] * len(own) + [0.4 / max(len(context), 6) ** 0.5] * len(context)
    return np.array(buckets, dtype=np.int64), np.array(weights, dtype=np.float32)


def ngram_logits(weights: Mapping[str, Array], text: str, before: str = "") -> Array:
    """Apply a reader's linear model of n-grams."""
    buckets, shares = ngram_features(text, before)
    return np.asarray(shares @ weights["grams"][buckets])


def sigmoid(logits: Array) -> Array:
    """Turn logits into probabilities."""
    return np.asarray(1 / (1 + np.exp(-logits)))
