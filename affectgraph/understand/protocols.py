"""Define what a custom encoder or reader must offer, and check an encoder's work."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from affectgraph.errors import ModelError
from affectgraph.model.events import Reading
from affectgraph.model.recall import Intent
from affectgraph.model.scenarios import StoredPersona

_WEIGHTS = re.compile(r"@[0-9a-f]{12}$")


class Encoder(Protocol):
    """Turns texts into vectors."""

    @property
    def name(self) -> str:
        """Return the name that is stored with the vectors. Change it whenever they would change."""

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one row for each text. Only its direction matters."""


class Utterance(NamedTuple):
    """The user's own words, without pasted code or logs, and the reply that they answer."""

    text: str
    before: str = ""


class Reader(Protocol):
    """Reads feelings. One with a `name` is not asked again about what it has read."""

    def read(self, utterances: Sequence[Utterance]) -> Sequence[Reading]:
        """Return one reading for each utterance."""


class Asked(NamedTuple):
    """Each character's chance to be in a query's `subject`, and how surely it `asks` for things."""

    subject: Sequence[float]
    asks: Mapping[str, float]


class QueryReader(Protocol):
    """Reads what a query asks for."""

    def asked_in(self, query: str) -> Asked:
        """Read a query's subject, and what it asks for."""

    def refine(self, query: str, intent: Intent) -> Intent:
        """Improve on what the parser made of a query."""


def encode(encoder: Encoder, texts: Sequence[str], method: str = "encode") -> NDArray[np.float32]:
    """Call an encoder that may be the caller's own, and check what it gives."""
    vectors = np.asarray(getattr(encoder, method, encoder.encode)(texts), dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
        raise ModelError(f"The encoder {encoder.name} must give one finite vector for each text.")
    return vectors


def encode_query(encoder: Encoder, query: str) -> NDArray[np.float32]:
    """Encode a query, with the encoder's `encode_queries` if it has one."""
    return np.asarray(encode(encoder, [query], "encode_queries")[0])


def is_named(encoder: Encoder, stored: str | None) -> bool:
    """Return whether the vectors stored under a name, if any, are this encoder's."""
    if stored in (None, encoder.name) or stored == getattr(encoder, "former_name", None):
        return True
    weights = _WEIGHTS.search(encoder.name)
    return bool(weights and stored and stored.endswith(weights[0]))


def is_moving_to(encoder: Encoder, persona: StoredPersona) -> bool:
    """Return whether an upgrade is replacing an earlier default encoder's vectors by this one's."""
    supersedes = getattr(encoder, "supersedes", None)
    return bool(supersedes and persona.is_outdated and supersedes(persona.encoder or ""))


def check_encoder(persona: StoredPersona, encoder: Encoder, width: int = 0) -> None:
    """Raise ModelError if the memory's vectors, whatever their width, are another encoder's."""
    is_its = is_named(encoder, persona.encoder) or is_moving_to(encoder, persona)
    if not is_its or (width and persona.width not in (0, width)):
        raise ModelError(
            f"This memory was written with the encoder {persona.encoder}, and this one is "
            f"{encoder.name}. Go back to it, or run `affectgraph reindex` to change over."
        )
