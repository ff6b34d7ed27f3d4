"""The built-in encoder and feeling reader. Neither loads anything until it is used."""

import hashlib
import threading
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from affectgraph.model.events import Reading
from affectgraph.model.labels import LABELS
from affectgraph.model.messages import digest
from affectgraph.model.segments import Array
from affectgraph.reading import ngrams
from affectgraph.reading.model_files import (
    DEFAULT_MODEL,
    DEFAULT_WEIGHTS,
    Usage,
    model_folder,
    usage_of,
    weights_of,
)
from affectgraph.reading.protocols import Utterance
from affectgraph.reading.transformer import Exported, Transformer

WEIGHTS = Path(__file__).parent / "data" / "reader.npz"
FORMAT_1_READER = "feeling-ca0698da232f"
DEEP_SHARE, SURFACE_SHARE = 0.65, 0.45

_loading = threading.Lock()


@cache
def _load(name: str, cache_folder: Path) -> Transformer:
    return Transformer(model_folder(name, cache_folder), cache_folder)


def transformer(name: str, cache_folder: Path) -> Transformer:
    """One copy for the process."""
    with _loading:
        return _load(name, cache_folder)


def default_model(cache_folder: Path, own_copy: Path | None) -> Transformer:
    """The model that the readers were trained on: from `own_copy`, if that holds its weights."""
    is_it = own_copy and weights_of(model_folder(str(own_copy), cache_folder)) == DEFAULT_WEIGHTS
    return transformer(str(own_copy) if is_it else DEFAULT_MODEL, cache_folder)


class LocalEncoder:
    """Sentence vectors from a model of the hub, by its name or from `folder`."""

    def __init__(self, cache_folder: Path, name: str | None = None, folder: Path | None = None):
        self._given, self._cache = name, cache_folder
        self._source = str(folder or name or DEFAULT_MODEL)

    @cached_property
    def _usage(self) -> Usage:
        if self._source == DEFAULT_MODEL:
            return Usage()
        return usage_of(
            model_folder(self._source, self._cache), self._given or Path(self._source).name
        )

    @cached_property
    def name(self) -> str:
        """What follows the @ stands for its weights and their use, wherever they are kept."""
        if self._source == DEFAULT_MODEL:
            return DEFAULT_MODEL
        weights = weights_of(model_folder(self._source, self._cache))
        if (weights, self._usage) == (DEFAULT_WEIGHTS, Usage()):
            return DEFAULT_MODEL
        return f"{self._given or Path(self._source).name}@{digest(weights, *self._usage[:3])[:12]}"

    @property
    def former_name(self) -> str | None:
        """Format 1 recorded a hub name alone, and pooled every model by the mean."""
        return self._given if self._given != DEFAULT_MODEL and self._usage == Usage() else None

    def encode(self, texts: Sequence[str]) -> Array:
        return self._vectors([self._usage.text_prefix + text for text in texts])

    def encode_queries(self, texts: Sequence[str]) -> Array:
        return self._vectors([self._usage.query_prefix + text for text in texts])

    def _vectors(self, texts: Sequence[str]) -> Array:
        if self._usage.built_in:
            return transformer(self._source, self._cache).sentence_vectors(
                texts, self._usage.pooling
            )
        return self._exported.sentence_vectors(texts, self._usage.pooling)

    @cached_property
    def _exported(self) -> Exported:
        return Exported(model_folder(self._source, self._cache))


class LocalReader:
    """A tuned copy of the default encoder's upper half, and n-grams. See training/."""

    def __init__(self, cache_folder: Path, folder: Path | None = None) -> None:
        self._model = (cache_folder, folder)

    @cached_property
    def name(self) -> str:
        return f"feeling-{hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:12]}"

    @cached_property
    def _weights(self) -> dict[str, Array]:
        with np.load(WEIGHTS) as file:
            return {key: file[key].astype(np.float32) for key in file.files}

    def read(self, utterances: Sequence[Utterance]) -> list[Reading]:
        model, weights = default_model(*self._model), self._weights
        trunks = model.trunk([utterance.text for utterance in utterances])
        tops = model.top(trunks, self.name, weights)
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
