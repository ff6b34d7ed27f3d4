"""The built-in encoder, and the readers of feeling, signs and domains that run on it.

It is linear, and needs no encoding of its own. See training/train_signs.py.
"""

import contextlib
import hashlib
import re
import threading
import zlib
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from affectgraph.model.domains import FILE, keywords_in, shipped
from affectgraph.model.events import Reading
from affectgraph.model.files import replacing
from affectgraph.model.labels import ACTS, LABELS, Spoken
from affectgraph.model.messages import digest
from affectgraph.model.scenarios import Array, unpack
from affectgraph.understand.model_files import (
    DEFAULT_MODEL,
    DEFAULT_WEIGHTS,
    Usage,
    model_folder,
    usage_of,
    weights_of,
)
from affectgraph.understand.protocols import Encoder, Utterance
from affectgraph.understand.transformer import Exported, Transformer

# What the transformer smooths over in a message, such as `???`, CAPS and emoji.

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


# The built-in encoder and feeling reader. Neither loads anything until it is used.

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
            buckets, shares = features(*utterance)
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


# Read the signs that no wording rule foresaw, from a message's vector and its n-grams.

SIGN_WEIGHTS = Path(__file__).parent / "data" / "signs.npz"
KINDS: tuple[Spoken, ...] = ("hint", "asked_for_person", "came_back")
"""Leaving is read as a hint, which counts only after the user was let down."""


@cache
def _weights() -> dict[str, Array]:
    with np.load(SIGN_WEIGHTS) as file:
        return {key: file[key].astype(np.float32) for key in file.files}


def signs_in(text: str, vector: bytes) -> tuple[Spoken, ...]:
    """`vector` must be the default encoder's."""
    weights, (buckets, shares) = _weights(), features(text)
    logits = unpack(vector, len(vector))[0] @ weights["dense"] + shares @ weights["grams"][buckets]
    return tuple(
        kind for kind, sure in zip(KINDS, logits + weights["bias"] > 0, strict=True) if sure
    )


# Guess the domain of a piece of work from its words and its vector.

_KEYWORD_WEIGHT, _HINT_WEIGHT, _CONFIDENT = 0.18, 0.25, 0.36


class DomainGuesser:
    """Compares a text with the shipped examples of each domain."""

    def __init__(self, encoder: Encoder, cache_folder: Path) -> None:
        self._encoder, self._cache = encoder, cache_folder
        self._centres = cache(self._load)

    def _load(self, width: int) -> Array:
        """Kept on disk, as encoding the examples would cost a short command half a second."""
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
        """The domain, or None when the text says too little. `hint` is the source's usual one."""
        direction = vector / max(float(np.linalg.norm(vector)), 1e-9)
        scores = {
            name: float(centre @ direction)
            + _KEYWORD_WEIGHT * min(2, len(keywords_in(entry["keywords"]).intersection(found)))
            + _HINT_WEIGHT * (name == hint)
            for centre, (name, entry) in zip(
                self._centres(len(vector)), shipped()["domains"].items(), strict=True
            )
        }
        best = max(scores, key=scores.__getitem__)
        return best if scores[best] >= _CONFIDENT + _HINT_WEIGHT * bool(hint) else None
