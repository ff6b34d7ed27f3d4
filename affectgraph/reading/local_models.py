"""The built-in encoder and feeling reader. Neither loads anything until it is used."""

import hashlib
import threading
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from affectgraph.model.events import Reading
from affectgraph.model.labels import LABELS
from affectgraph.reading import ngrams
from affectgraph.reading.layers import Array
from affectgraph.reading.model_files import DEFAULT_MODEL, model_folder
from affectgraph.reading.protocols import Utterance
from affectgraph.reading.transformer import Transformer

WEIGHTS = Path(__file__).parent / "data" / "reader.npz"
DEEP_SHARE, SURFACE_SHARE = 0.65, 0.45

_loading = threading.Lock()


@cache
def _load(name: str, cache_folder: Path) -> Transformer:
    return Transformer(model_folder(name, cache_folder), cache_folder)


def transformer(name: str, cache_folder: Path) -> Transformer:
    """One copy for the process."""
    with _loading:
        return _load(name, cache_folder)


class LocalEncoder:
    """Mean-pooled sentence vectors from a BERT-shaped model, by hub name or from `folder`."""

    def __init__(self, cache_folder: Path, name: str | None = None, folder: Path | None = None):
        self.name = name or DEFAULT_MODEL
        self._model = (str(folder or self.name), cache_folder)

    def encode(self, texts: Sequence[str]) -> Array:
        return transformer(*self._model).sentence_vectors(texts)


class LocalReader:
    """A tuned copy of the default encoder's upper half, and n-grams. See training/."""

    def __init__(self, cache_folder: Path, folder: Path | None = None) -> None:
        self._model = (str(folder or DEFAULT_MODEL), cache_folder)

    @cached_property
    def _weights(self) -> tuple[str, dict[str, Array]]:
        name = f"feeling-{hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:12]}"
        with np.load(WEIGHTS) as file:
            return name, {key: file[key].astype(np.float32) for key in file.files}

    def read(self, utterances: Sequence[Utterance]) -> list[Reading]:
        model = transformer(*self._model)
        name, weights = self._weights
        trunks = model.trunk([utterance.text for utterance in utterances])
        tops = model.top(trunks, name, weights)
        readings = []
        for utterance, trunk, top in zip(utterances, trunks, tops, strict=True):
            pooled = np.concatenate([top.mean(axis=0), trunk.mean(axis=0)])
            deep = pooled @ weights["head"] + weights["bias"]
            buckets, shares = ngrams.features(*utterance)
            outputs = DEEP_SHARE * deep + SURFACE_SHARE * (shares @ weights["grams"][buckets])
            logits, (intensity, about) = outputs[: len(LABELS)], outputs[len(LABELS) :].tolist()
            mix = np.exp(logits - logits.max()).tolist()
            readings.append(Reading.of(mix, intensity, float(1 / (1 + np.exp(-about)))))
        return readings
