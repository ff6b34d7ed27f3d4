"""The default encoder: a retrieval model, tuned so that a vague memory is near its conversation.

`training/train_encoder.py` makes its weights.
"""

import threading
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from affectgraph.model.scenarios import Array
from affectgraph.understand.local_models import TrainedReader, load_transformer
from affectgraph.understand.model_files import DEFAULT_MODEL, SEARCH_MODEL, model_folder
from affectgraph.understand.transformer import Transformer

WEIGHTS = Path(__file__).parent / "data" / "encoder.npz"
_TOKENS = 160
_loading = threading.Lock()


@cache
def search_model(cache_folder: Path) -> Transformer:
    """Load the encoder's model. It has the readers' vocabulary, and so shares their tokenizer."""
    tokenize = load_transformer(DEFAULT_MODEL, cache_folder).tokenize
    folder = model_folder(SEARCH_MODEL, cache_folder)
    return Transformer(folder, cache_folder, compact=True, tokenize=tokenize, tokens=_TOKENS)


class SearchEncoder(TrainedReader):
    """Makes the vectors that recall searches."""

    kind = "search"
    file = WEIGHTS

    @cached_property
    def model(self) -> Transformer:
        """Load the model."""
        with _loading:
            return search_model(self._cache)

    def supersedes(self, stored: str) -> bool:
        """Return whether a name is that of an earlier default encoder."""
        return stored != self.name and (stored == DEFAULT_MODEL or stored.startswith("search-"))

    def encode(self, texts: Sequence[str]) -> Array:
        """Return one vector for each text."""
        return np.stack(self.model.once_each(self.name, texts, self._encode))

    def _encode(self, texts: Sequence[str]) -> Iterator[Array]:
        """Take each text's first state, less what all texts have in common."""
        for states in self.model.whole(texts, self.name, self.weights):
            yield states[0] / np.linalg.norm(states[0]) - self.weights["centre"]
