"""A stretch of a scenario, kept for retrieval only."""

from collections import Counter
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from pydantic import AliasChoices, Field

from affectgraph.model.base import Record
from affectgraph.model.labels import LABELS

Array = NDArray[np.float32]

TEXT, SAID, GIVEN, APPRAISED = range(4)
"""Kinds of point: other text, a message of the user's, an injected emotion, one of the agent's.

Only the first two have a vector.
"""

POINT = np.dtype(
    [
        ("position", "<i4"),
        ("at", "<f8"),
        ("kind", "u1"),
        ("valence", "<f2"),
        ("mix", "<f2", len(LABELS)),
    ]
)


class Segment(Record):
    """A few turns of a scenario, as recall searches them.

    `points` packs a POINT row for each text or emotion,
    and `vectors` an int8 vector for each that has one.

    `terms` holds each term between spaces, repeated by its weight. `project` is its topic's.
    """

    scenario_id: str
    number: int
    started_at: datetime
    ended_at: datetime
    turns: int = 0
    terms: str = ""
    points: bytes = Field(b"", validation_alias=AliasChoices("points", "moments"))
    vectors: bytes = b""
    project: str | None = None

    def vectors_by_position(self) -> dict[int, bytes]:
        """The packed vector of each event that has one."""
        points = np.frombuffer(self.points, POINT)
        positions = points["position"][points["kind"] <= SAID].tolist()
        width = len(self.vectors) // max(len(positions), 1)
        return {at: self.vectors[i * width : (i + 1) * width] for i, at in enumerate(positions)}

    def vector(self) -> list[float] | None:
        """The mean direction of its texts, for the vector index."""
        count = int((np.frombuffer(self.points, POINT)["kind"] <= SAID).sum())
        if not count:
            return None
        mean = unpack(self.vectors, len(self.vectors) // count).sum(axis=0)
        return [float(x) for x in mean] if mean.any() else None


def join_terms(counts: Counter[str]) -> str:
    return "".join(f" {term} " * count for term, count in counts.items())


def felt_term(label: str) -> str:
    """Kept among the terms, so that one index lookup can ask for a topic and a feeling."""
    return f"felt_{label}"


def pack(vector: NDArray[np.float32]) -> bytes:
    """Only a vector's direction matters, and a byte a number keeps that to a cosine of 0.9999."""
    scale = 127 / max(float(np.abs(vector).max()), 1e-9)
    return np.round(vector * scale).astype(np.int8).tobytes()


def unpack(packed: bytes, width: int) -> NDArray[np.float32]:
    """Rows of length one."""
    rows = np.frombuffer(packed, np.int8).reshape(-1, width).astype(np.float32)
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-9)[:, None]
    return rows
