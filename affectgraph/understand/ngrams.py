"""What the transformer smooths over in a message, such as `???`, CAPS and emoji."""

import re
import zlib

import numpy as np
from numpy.typing import NDArray

BUCKETS = 2**16
_TOKEN = re.compile(r"[a-z']+|\d+|[^\sa-z\d]")


def _grams(text: str) -> set[str]:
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


def features(text: str, before: str = "") -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Bucket numbers and weights for a message and the reply that it answers."""
    own = sorted(_grams(text[:600]))
    context = sorted({f"b{token}" for token in _TOKEN.findall(before[:160].lower())})
    buckets = [zlib.crc32(gram.encode("utf-8", "replace")) % BUCKETS for gram in own + context]
    weights = [len(own) ** -0.5] * len(own) + [0.4 / max(len(context), 6) ** 0.5] * len(context)
    return np.array(buckets, dtype=np.int64), np.array(weights, dtype=np.float32)
