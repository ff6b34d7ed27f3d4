"""What an encoder and a feeling reader must offer to be passed to Memory."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from affectgraph.errors import ModelError
from affectgraph.model.events import Reading
from affectgraph.model.recall import Intent
from affectgraph.model.scenarios import StoredPersona


class Encoder(Protocol):
    @property
    def name(self) -> str:
        """Recorded with the vectors. Change it whenever they would change."""

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row for each text. Only its direction matters."""


class Utterance(NamedTuple):
    """The user's own words, without pasted code or logs, and the reply that they answer."""

    text: str
    before: str = ""


class Reader(Protocol):
    def read(self, utterances: Sequence[Utterance]) -> Sequence[Reading]:
        """One reading for each utterance."""


class QueryReader(Protocol):
    def refine(self, query: str, intent: Intent) -> Intent:
        """Improve on what the parser made of a query."""


def encode(encoder: Encoder, texts: Sequence[str]) -> NDArray[np.float32]:
    """Call an encoder that may be the caller's own, and check what it gives."""
    vectors = np.asarray(encoder.encode(texts), dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
        raise ModelError(f"The encoder {encoder.name} must give one finite vector for each text.")
    return vectors


def check_encoder(persona: StoredPersona, name: str, width: int = 0) -> None:
    """Vectors from two encoders cannot be compared, even when they are equally wide."""
    if persona.encoder not in (None, name) or (width and persona.width not in (0, width)):
        raise ModelError(
            f"This memory was written with the encoder {persona.encoder}, and this one is {name}. "
            "Go back to it, or run `affectgraph reindex` to change over."
        )
