"""The built-in encoder and feeling reader. Neither loads anything until it is used."""

import hashlib
import threading
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from affectgraph.model.events import Reading
from affectgraph.model.labels import ACTS, LABELS
from affectgraph.model.messages import digest
from affectgraph.model.segments import Array
from affectgraph.understand import ngrams
from affectgraph.understand.model_files import (
    DEFAULT_MODEL,
    DEFAULT_WEIGHTS,
    Usage,
    model_folder,
    usage_of,
    weights_of,
)
from affectgraph.understand.protocols import Utterance
from affectgraph.understand.transformer import Exported, Transformer

WEIGHTS = Path(__file__).parent / "data" / "reader.npz"
FORMAT_1_READER = "feeling-ca0698da232f"
DEEP_SHARE, SURFACE_SHARE = 0.7, 0.4
_REPLY_CHARACTERS, _REPLY_TOKENS = 80, 20

_loading = threading.Lock()


@cache
def _load(name: str, cache_folder: Path) -> Transformer:
    folder = model_folder(name, cache_folder)
    is_default = name == DEFAULT_MODEL or weights_of(folder) == DEFAULT_WEIGHTS
    return Transformer(folder, cache_folder, small=is_default)


def transformer(name: str, cache_folder: Path) -> Transformer:
    """One copy for the process."""
    with _loading:
        return _load(name, cache_folder)


def default_model(cache_folder: Path, own_copy: Path | None) -> Transformer:
    """The model that the readers were trained on: from `own_copy`, if that holds its weights."""
    is_it = own_copy and weights_of(model_folder(str(own_copy), cache_folder)) == DEFAULT_WEIGHTS
    return transformer(str(own_copy) if is_it else DEFAULT_MODEL, cache_folder)


def dense_features(model: Transformer, texts: Sequence[str]) -> Array:
    """For a small classifier: each text's sentence vector, and its mean halfway up the model."""
    trunks = model.trunk(texts)
    pairs = zip(model.sentence_vectors(texts), trunks, strict=True)
    return np.stack([np.concatenate([vector, trunk.mean(axis=0)]) for vector, trunk in pairs])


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
    """A tuned copy of the default encoder's upper half, and n-grams. See training/.

    The upper half sees the message together with the start of the reply before it.
    """

    def __init__(self, cache_folder: Path, folder: Path | None = None, weights: Path = WEIGHTS):
        self._model, self._file = (cache_folder, folder), weights

    @cached_property
    def name(self) -> str:
        return f"feeling-{hashlib.sha256(self._file.read_bytes()).hexdigest()[:12]}"

    @cached_property
    def _weights(self) -> dict[str, Array]:
        with np.load(self._file) as file:
            return {key: file[key].astype(np.float32) for key in file.files}

    def read(self, utterances: Sequence[Utterance]) -> list[Reading]:
        return default_model(*self._model).once_each(self.name, utterances, self._read)

    def _read(self, utterances: Sequence[Utterance]) -> list[Reading]:
        model, weights = default_model(*self._model), self._weights
        pairs = paired_states(model, utterances)
        joined = [np.concatenate([own, reply + weights["reply"]]) for own, reply in pairs]
        tops, readings = model.top(joined, self.name, weights), []
        for utterance, (own, _), top in zip(utterances, pairs, tops, strict=True):
            deep = head_outputs(own, top[: len(own)], weights)
            buckets, shares = ngrams.features(*utterance)
            outputs = DEEP_SHARE * deep + SURFACE_SHARE * (shares @ weights["grams"][buckets])
            readings.append(reading_of(outputs))
        return readings


def head_outputs(own: Array, top: Array, weights: Mapping[str, Array]) -> Array:
    """What a tuned upper half makes of a text, from its states below and above that half."""
    pooled = np.concatenate([top.mean(axis=0), own.mean(axis=0), top.max(axis=0)])
    return np.asarray(pooled @ weights["head"] + weights["bias"])


def paired_states(model: Transformer, utterances: Sequence[Utterance]) -> list[tuple[Array, Array]]:
    """The lower half's output for each message, and for the start of the reply before it."""
    starts = [utterance.before[:_REPLY_CHARACTERS] for utterance in utterances]
    own = model.trunk([utterance.text for utterance in utterances])
    replies = iter(model.trunk([start for start in starts if start]))
    return [
        (states, next(replies)[1:-1][:_REPLY_TOKENS] if start else states[:0])
        for states, start in zip(own, starts, strict=True)
    ]


def reading_of(outputs: Array) -> Reading:
    """The outputs are logits of the labels, the intensity, and logits of "about" and the acts."""
    logits, (intensity,), others = np.split(outputs, [len(LABELS), len(LABELS) + 1])
    about, *acts = (1 / (1 + np.exp(-others))).tolist()
    mix = np.exp(logits - logits.max()).tolist()
    return Reading.of(mix, float(intensity), about, dict(zip(ACTS, acts, strict=True)))
