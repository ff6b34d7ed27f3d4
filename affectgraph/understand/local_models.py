"""The built-in encoder, and the readers of feeling and domains that run on it.

None loads anything until it is used. The scripts in training/ make their weights.
"""

import contextlib
import hashlib
import re
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from affectgraph.model.domains import FILE, keywords_in, shipped
from affectgraph.model.events import ACTS, LABELS, Reading
from affectgraph.model.files import replacing
from affectgraph.model.messages import digest
from affectgraph.model.scenarios import Array
from affectgraph.model.text import HAN
from affectgraph.understand.model_files import (
    DEFAULT_MODEL,
    DEFAULT_WEIGHTS,
    Usage,
    model_folder,
    usage_of,
    weights_of,
)
from affectgraph.understand.ngrams import load_weights, ngram_logits, sigmoid
from affectgraph.understand.protocols import Encoder, Utterance
from affectgraph.understand.transformer import Exported, Transformer

WEIGHTS = Path(__file__).parent / "data" / "reader.npz"
_DEEP_SHARE = 0.7
_NGRAM_SHARE = 0.4
_REPLY_CHARACTERS = 80
_REPLY_TOKENS = 20

_WORD = re.compile(f"[{HAN}]|[^\\s,.;:!?，。；：！？{HAN}]+")
_loading = threading.Lock()

# How a domain is guessed.
_KEYWORD_WEIGHT = 0.18
_HINT_WEIGHT = 0.25
_CONFIDENT = 0.36


@cache
def _load(name: str, cache_folder: Path) -> Transformer:
    folder = model_folder(name, cache_folder)
    is_default = name == DEFAULT_MODEL or weights_of(folder) == DEFAULT_WEIGHTS
    return Transformer(folder, cache_folder, compact=is_default)


def load_transformer(name: str, cache_folder: Path) -> Transformer:
    """Return the process's one copy of a model."""
    with _loading:
        return _load(name, cache_folder)


def default_model(cache_folder: Path, own_copy: Path | None) -> Transformer:
    """Return the model that the readers were trained on, from `own_copy` if that holds it."""
    is_it = own_copy and weights_of(model_folder(str(own_copy), cache_folder)) == DEFAULT_WEIGHTS
    return load_transformer(str(own_copy) if is_it else DEFAULT_MODEL, cache_folder)


class LocalEncoder:
    """Makes sentence vectors with a model of the hub, by its name or from `folder`."""

    def __init__(self, cache_folder: Path, name: str | None = None, folder: Path | None = None):
        self._given = name
        self._cache = cache_folder
        self._source = str(folder or name or DEFAULT_MODEL)
        self._label = name or Path(self._source).name

    @cached_property
    def _usage(self) -> Usage:
        if self._source == DEFAULT_MODEL:
            return Usage()
        return usage_of(model_folder(self._source, self._cache), self._label)

    @cached_property
    def name(self) -> str:
        """Name the model. What follows the @ is a hash of its weights and their use."""
        if self._source == DEFAULT_MODEL:
            return DEFAULT_MODEL
        weights = weights_of(model_folder(self._source, self._cache))
        if (weights, self._usage) == (DEFAULT_WEIGHTS, Usage()):
            return DEFAULT_MODEL
        return f"{self._label}@{digest(weights, *self._usage[:3])[:12]}"

    @property
    def former_name(self) -> str | None:
        """Return the name that format 1 recorded, which pooled every model by the mean."""
        return self._given if self._given != DEFAULT_MODEL and self._usage == Usage() else None

    def encode(self, texts: Sequence[str]) -> Array:
        """Return one vector for each text."""
        prefixed = [self._usage.text_prefix + text for text in texts]
        return self._model.sentence_vectors(prefixed, self._usage.pooling)

    def encode_queries(self, texts: Sequence[str]) -> Array:
        """Return one vector for each query."""
        prefixed = [self._usage.query_prefix + text for text in texts]
        return self._model.sentence_vectors(prefixed, self._usage.pooling)

    @cached_property
    def _model(self) -> Transformer | Exported:
        if self._usage.built_in:
            return load_transformer(self._source, self._cache)
        with _loading:
            return Exported(model_folder(self._source, self._cache))


class TrainedReader:
    """A file of trained weights that run on the default model. `folder` may hold that model."""

    kind: str
    file: Path

    def __init__(self, cache_folder: Path, folder: Path | None = None, weights: Path | None = None):
        self._cache = cache_folder
        self._folder = folder
        self.file = weights or self.file

    @cached_property
    def name(self) -> str:
        """Name the reader by its kind and a hash of its weights."""
        return f"{self.kind}-{hashlib.sha256(self.file.read_bytes()).hexdigest()[:12]}"

    @cached_property
    def weights(self) -> dict[str, Array]:
        """Load the weights, by name."""
        return load_weights(self.file)

    @cached_property
    def model(self) -> Transformer:
        """Load the default model."""
        return default_model(self._cache, self._folder)


class Tagger(TrainedReader):
    """A reader that runs a tuned copy of the upper half, and tags tokens as a text's subject."""

    def outputs(self, texts: Sequence[str]) -> Iterator[tuple[Array, Array]]:
        """Yield each text's logits, and each of its characters' chance to be in the subject."""
        trunks = self.model.trunk(texts)
        tops = self.model.top(trunks, self.name, self.weights)
        for text, trunk, top in zip(texts, trunks, tops, strict=True):
            tags = sigmoid(top[1:-1] @ self.weights["tag"] + self.weights["tag_bias"])
            chances = np.zeros(len(text), np.float32)
            for span, chance in zip(self.model.spans(text), tags, strict=False):
                chances[slice(*span)] = chance
            for word in _WORD.finditer(text):
                chances[slice(*word.span())] = chances[slice(*word.span())].mean()
            yield head_outputs(trunk, top, self.weights), chances


class LocalReader(TrainedReader):
    """Reads feelings with a tuned copy of the default encoder's upper half, and n-grams.

    The upper half sees the message together with the start of the reply before it.
    """

    kind = "feeling"
    file = WEIGHTS

    def read(self, utterances: Sequence[Utterance]) -> list[Reading]:
        """Return one reading for each utterance."""
        return self.model.once_each(self.name, utterances, self._read)

    def _read(self, utterances: Sequence[Utterance]) -> Iterator[Reading]:
        pairs = paired_states(self.model, utterances)
        joined = [np.concatenate([own, reply + self.weights["reply"]]) for own, reply in pairs]
        tops = self.model.top(joined, self.name, self.weights)
        for utterance, (own, _), top in zip(utterances, pairs, tops, strict=True):
            deep = head_outputs(own, top[: len(own)], self.weights)
            outputs = _DEEP_SHARE * deep + _NGRAM_SHARE * ngram_logits(self.weights, *utterance)
            # The labels' logits, the intensity, and the logits of "about the agent" and the acts.
            logits, (intensity,), others = np.split(outputs, [len(LABELS), len(LABELS) + 1])
            about, *acts = sigmoid(others).tolist()
            mix = np.exp(logits - logits.max()).tolist()
            yield Reading.of(mix, float(intensity), about, dict(zip(ACTS, acts, strict=True)))


class DomainGuesser:
    """Compares a text with the shipped examples of each domain."""

    def __init__(self, encoder: Encoder, cache_folder: Path) -> None:
        self._encoder = encoder
        self._cache = cache_folder
        self._centres = cache(self._load)

    def _load(self, width: int) -> Array:
        """Return each domain's mean vector. They are kept on disk, which saves half a second."""
        origin = hashlib.sha256(self._encoder.name.encode() + FILE.read_bytes()).hexdigest()[:16]
        path = self._cache / "domains" / f"{origin}-{width}.npy"
        with contextlib.suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path), dtype=np.float32)
        examples = [entry["examples"] for entry in shipped()["domains"].values()]
        centres = np.stack([np.mean(self._encoder.encode(texts), axis=0) for texts in examples])
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9)
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                np.save(file, centres)
        return np.asarray(centres, dtype=np.float32)

    def guess(self, found: Collection[str], vector: Array, hint: str | None = None) -> str | None:
        """Guess a text's domain from its terms and vector, or return None if they say too little.

        `hint` is the usual domain of the text's source.
        """
        direction = vector / max(float(np.linalg.norm(vector)), 1e-9)
        centres = self._centres(len(vector))
        scores = {}
        for centre, (name, entry) in zip(centres, shipped()["domains"].items(), strict=True):
            keywords = min(2, len(keywords_in(entry["keywords"]).intersection(found)))
            hinted = _HINT_WEIGHT if name == hint else 0
            scores[name] = float(centre @ direction) + _KEYWORD_WEIGHT * keywords + hinted
        best = max(scores, key=scores.__getitem__)
        return best if scores[best] >= _CONFIDENT + (_HINT_WEIGHT if hint else 0) else None


def dense_features(model: Transformer, texts: Sequence[str]) -> Array:
    """Return each text's sentence vector, joined to its mean state halfway up the model."""
    trunks = model.trunk(texts)
    pairs = zip(model.sentence_vectors(texts), trunks, strict=True)
    return np.stack([np.concatenate([vector, trunk.mean(axis=0)]) for vector, trunk in pairs])


def head_outputs(own: Array, top: Array, weights: Mapping[str, Array]) -> Array:
    """Apply a tuned head to a text's states from below and above the upper half."""
    pooled = np.concatenate([top.mean(axis=0), own.mean(axis=0), top.max(axis=0)])
    return np.asarray(pooled @ weights["head"] + weights["bias"])


def paired_states(model: Transformer, utterances: Sequence[Utterance]) -> list[tuple[Array, Array]]:
    """Run the lower half on each message, and on the start of the reply before it."""
    starts = [utterance.before[:_REPLY_CHARACTERS] for utterance in utterances]
    own = model.trunk([utterance.text for utterance in utterances])
    replies = iter(model.trunk([start for start in starts if start]))
    return [
        (states, next(replies)[1:-1][:_REPLY_TOKENS] if start else states[:0])
        for states, start in zip(own, starts, strict=True)
    ]
