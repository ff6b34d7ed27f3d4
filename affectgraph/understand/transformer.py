"""Tokenize text and run a BERT-shaped model on onnxruntime, as one trunk and several tops.

Results are kept for recent texts, so that a briefing, retrieval and feeling pay for each once.
"""

import hashlib
import json
import math
import os
import shutil
import threading
import time
import zlib
from base64 import b64decode
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache
from filelock import FileLock
from ml_dtypes import bfloat16
from safetensors import safe_open

from affectgraph.errors import ModelError
from affectgraph.model.scenarios import Array
from affectgraph.understand.model_files import EXPORT

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Tokenize = Callable[[str], list[int]]

# How the work is shared among the cores.
_BATCH_TOKENS = 256
_BULK_TEXTS = 8
_SHORT_TOKENS = 32
_CORES = os.cpu_count() or 1
_CROWDED_SECONDS = 5
_all_cores = threading.Lock()

PROBE_WIDTH = 384
_MAX_TOKENS = 96
_BYTES_KEPT = 24 << 20
_BUILD = 3
"""Raise it when the files that are made from a model change."""

_DTYPES: dict[str, Any] = {"F32": np.float32, "F16": np.float16, "BF16": bfloat16}
_POOL: dict[str, Callable[[Array], Array]] = {
    "mean": lambda states: states.mean(axis=0),
    "max": lambda states: states.max(axis=0),
    "cls": lambda states: states[0],
}
_CHECKSUM = "checksum"
_WORDS = "embeddings.word_embeddings.weight"


class Transformer:
    """One model's embeddings and layers. Safe across threads.

    A `compact` one multiplies in 8 bits and tokenizes with SentencePiece, unless it is given a way
    to `tokenize`. Only the built-in models were checked for that. It reads `tokens` of a text.
    """

    def __init__(
        self,
        folder: Path,
        cache: Path,
        *,
        compact: bool = False,
        tokenize: Tokenize | None = None,
        tokens: int = _MAX_TOKENS,
    ) -> None:
        self._compact = compact
        self._config = json.loads((folder / "config.json").read_text("utf-8"))
        self._file = folder / "model.safetensors"
        self._cache = cache / "graphs"
        self._words = _map_tensor(self._file, _WORDS)
        # RoBERTa counts positions from after its padding token.
        first = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        places = _map_tensor(self._file, "embeddings.position_embeddings.weight")[first:][:tokens]
        types = _map_tensor(self._file, "embeddings.token_type_embeddings.weight")
        self._places = places.astype(np.float32) + types[0].astype(np.float32)
        if tokenize:
            self.tokenize = tokenize
        elif compact:
            pieces = self._built("pieces", partial(_write_sentencepiece, folder=folder))
            self._pieces = _load_sentencepiece(pieces)
            self.tokenize = partial(self._pieces.encode, add_bos=True, add_eos=True)
        else:
            self.tokenize = general_tokenizer(folder)
        depth = self._config["num_hidden_layers"]
        self.top_layers = range(depth // 2, depth)
        self._loaded: dict[str, Layers] = {}
        self._kept: LRUCache[tuple[str, Hashable], Any] = LRUCache(_BYTES_KEPT, _size_of)
        self._lock = threading.Lock()
        self._loading = threading.Lock()

    def once_each(
        self, kind: str, keys: Sequence[K], work: Callable[[list[K]], Iterable[V]]
    ) -> list[V]:
        """Return a result for each key, calling `work` only on those that are not cached."""
        with self._lock:
            found = {key: self._kept[kind, key] for key in keys if (kind, key) in self._kept}
        if new := [key for key in dict.fromkeys(keys) if key not in found]:
            found.update(zip(new, work(new), strict=True))
            with self._lock:
                self._kept.update(((kind, key), found[key]) for key in new)
        return [found[key] for key in keys]

    def trunk(self, texts: Sequence[str]) -> list[Array]:
        """Return each text's token states halfway up the model."""

        def run(new: list[str]) -> list[Array]:
            trunk = self._layers("trunk", range(self.top_layers.start), {})
            return trunk.run([self.embed(text) for text in new])

        return self.once_each("trunk", texts, run)

    def sentence_vectors(self, texts: Sequence[str], pooling: str = "mean") -> Array:
        """Return one pooled vector for each text."""

        def run(new: list[str]) -> Iterable[Array]:
            return map(_POOL[pooling], self.top(self.trunk(new)))

        return np.stack(self.once_each(pooling, texts, run))

    def top(
        self, states: Sequence[Array], name: str = "top", lora: Mapping[str, Array] | None = None
    ) -> list[Array]:
        """Run the upper layers. `name` stands for `lora`: each matrix's `.up` and `.down`."""
        return self._layers(name, self.top_layers, lora or {}).run(states)

    def whole(self, texts: Sequence[str], name: str, lora: Mapping[str, Array]) -> list[Array]:
        """Run all the layers, as `top` runs the upper ones."""
        layers = self._layers(name, range(self.top_layers.stop), lora)
        return layers.run([self.embed(text) for text in texts])

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return where each token lies in a text. Only the default model can tell."""
        return list(self._pieces.encode(text, return_type="offset_mapping")["offsets"])

    def embed(self, text: str) -> Array:
        """Return a text's token states below the first layer."""
        ids = _token_ids(self.tokenize, text, len(self._places))
        return np.asarray(self._words[ids].astype(np.float32) + self._places[: len(ids)])

    def _layers(self, name: str, layers: range, lora: Mapping[str, Array]) -> "Layers":
        with self._loading:
            if name not in self._loaded:
                write = partial(self._write_graph, layers=layers, lora=lora)
                graph = self._built(f"{name}-int8" if self._compact else name, write)
                overflow_safe = self._compact and overflows(self._built("probe", _write_probe))
                self._loaded[name] = Layers(graph, overflow_safe=overflow_safe)
            return self._loaded[name]

    def _built(self, name: str, write: Callable[[Path], None]) -> Path:
        """Return a file that is made from the model, and made again if it is damaged."""
        stat = self._file.stat()
        origin = f"{self._file.resolve()} {stat.st_size} {stat.st_mtime_ns} {_BUILD}"
        folder = self._cache / f"{hashlib.sha256(origin.encode()).hexdigest()[:12]}-{name}"
        if not _is_intact(folder):
            self._cache.mkdir(parents=True, exist_ok=True)
            with FileLock(self._cache / "build.lock"):
                if not _is_intact(folder):
                    draft = folder.with_suffix(".part")
                    shutil.rmtree(draft, ignore_errors=True)
                    draft.mkdir()
                    write(draft / "model")
                    (draft / _CHECKSUM).write_bytes(_checksum(draft))
                    shutil.rmtree(folder, ignore_errors=True)
                    draft.rename(folder)
        return folder / "model"

    def _write_graph(self, path: Path, layers: range, lora: Mapping[str, Array]) -> None:
        from affectgraph.understand.onnx_graph import write_graph

        with safe_open(self._file, "numpy") as file:
            names = [key for key in file.keys() if _tensor_name(key) != _WORDS]  # noqa: SIM118
            weights = {_tensor_name(k): file.get_tensor(k).astype(np.float32) for k in names}
        for matrix in (key.removesuffix(".up") for key in lora if key.endswith(".up")):
            weights[matrix] = weights[matrix] + lora[f"{matrix}.up"] @ lora[f"{matrix}.down"]
        heads = self._config["num_attention_heads"]
        epsilon = self._config["layer_norm_eps"]
        write_graph(path, weights, layers, heads, epsilon, int8=self._compact)


class Exported:
    """Runs a model of any shape from the ONNX file that its makers exported."""

    def __init__(self, folder: Path) -> None:
        self._tokenize = general_tokenizer(folder)
        try:
            self._session = _open_session(folder / EXPORT, min(4, _CORES), overflow_safe=True)
        except Exception as error:  # onnxruntime's errors share no class
            raise ModelError(f"Cannot load {folder / EXPORT}: {error}") from error

    def sentence_vectors(self, texts: Sequence[str], pooling: str) -> Array:
        """Return one pooled vector for each text."""
        return np.stack([_POOL[pooling](self._states(text)) for text in texts])

    def _states(self, text: str) -> Array:
        ids = np.array([_token_ids(self._tokenize, text)], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        known["position_ids"] = np.arange(ids.size, dtype=np.int64)[None]
        inputs = {i.name: known.get(i.name, np.zeros_like(ids)) for i in self._session.get_inputs()}
        return np.asarray(self._session.run(None, inputs)[0][0], dtype=np.float32)


class Layers:
    """Runs a stack of layers on onnxruntime. Safe across threads.

    A few texts share the cores within each matrix product. Many get a core to a batch: threads
    that share a product wait for the slowest, so Neo4j's work meanwhile would stall them all.
    For the same reason, calls take one core each for a while after two have overlapped, and a short
    text always does.
    """

    _crowded_at = -math.inf

    def __init__(self, graph: Path, *, overflow_safe: bool) -> None:
        self._open = partial(_open_session, graph, overflow_safe=overflow_safe)
        self._sessions: dict[int, Any] = {}
        self._lock = threading.Lock()

    def run(self, states: Sequence[Array]) -> list[Array]:
        """Run the layers on each text's states."""
        bulk = len(states) >= _BULK_TEXTS
        if not _all_cores.acquire(blocking=False):
            Layers._crowded_at = time.monotonic()
            return self._run(states, 1, bulk)
        try:
            crowded = time.monotonic() - Layers._crowded_at < _CROWDED_SECONDS
            short = sum(map(len, states)) <= _SHORT_TOKENS
            return self._run(states, 1 if bulk or crowded or short else min(4, _CORES), bulk)
        finally:
            _all_cores.release()

    def _run(self, states: Sequence[Array], threads: int, bulk: bool) -> list[Array]:
        session = self._session(threads)

        def run_batch(batch: list[int]) -> list[tuple[int, Array]]:
            (output,) = session.run(None, {"x": np.stack([states[i] for i in batch])})
            return list(zip(batch, output, strict=True))

        with ThreadPoolExecutor(min(8, _CORES)) as pool:
            done = (pool.map if bulk else map)(run_batch, _batches(states))
            results = dict(pair for batch in done for pair in batch)
        return [results[index] for index in range(len(states))]

    def _session(self, threads: int) -> Any:
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = self._open(threads)
            return self._sessions[threads]


def _size_of(result: object) -> int:
    """Estimate the bytes that a kept result takes, with its key."""
    return int(getattr(result, "nbytes", 0)) + 4096


def _batches(states: Sequence[Array]) -> Iterator[list[int]]:
    """Yield the indexes of states of one length, longest first so that the cores end together."""
    by_length: dict[int, list[int]] = defaultdict(list)
    for index, state in enumerate(states):
        by_length[len(state)].append(index)
    for length, indexes in sorted(by_length.items(), reverse=True):
        step = max(1, _BATCH_TOKENS // length)
        yield from (indexes[start : start + step] for start in range(0, len(indexes), step))


@cache
def overflows(probe: Path) -> bool:
    """Return whether this processor overflows in 8-bit products, as one without VNNI does."""
    ones = np.ones((1, 16, PROBE_WIDTH), np.float32)
    (found,) = _open_session(probe, 1, overflow_safe=False).run(None, {"x": ones})
    return not np.allclose(found, ones, atol=1e-3)


def _write_probe(path: Path) -> None:
    from affectgraph.understand.onnx_graph import write_probe

    write_probe(path, PROBE_WIDTH)


def _open_session(graph: Path, threads: int, *, overflow_safe: bool) -> Any:
    """Load an ONNX graph. `overflow_safe` makes it take 1.6 times as long."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    # A spinning worker would take a core from Neo4j, which runs right after.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.x64quantprecision", str(int(overflow_safe)))
    return onnxruntime.InferenceSession(
        str(graph),
        options,
        providers=["CPUExecutionProvider"],
        # It is slower than the two steps that it joins.
        disabled_optimizers=["SkipLayerNormFusion"],
    )


@cache
def general_tokenizer(folder: Path) -> Tokenize:
    """Load a hub model's own tokenizer."""
    from tokenizers import Tokenizer

    built = Tokenizer.from_file(folder / "tokenizer.json").compile()
    return lambda text: list(built.encode(text, padding=None, truncation=None).ids)


def _load_sentencepiece(file: Path) -> Any:
    """Load the default model's 250,000 pieces in 60 MB, and not the general one's 350."""
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=file.read_bytes())


def _write_sentencepiece(file: Path, folder: Path) -> None:
    """Save the folder's tokenizer as a SentencePiece model."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    given = json.loads((folder / "tokenizer.json").read_bytes())
    made = ModelProto()
    kinds = {token["id"]: "CONTROL" for token in given["added_tokens"]}
    kinds[given["model"]["unk_id"]] = "UNKNOWN"
    for number, (piece, score) in enumerate(given["model"]["vocab"]):
        made.pieces.add(piece=piece, score=score, type=kinds.get(number, "NORMAL"))
    characters = given["normalizer"]["precompiled_charsmap"]
    made.normalizer_spec.precompiled_charsmap = b64decode(characters)
    file.write_bytes(made.SerializeToString())


def _token_ids(tokenize: Tokenize, text: str, most: int = _MAX_TOKENS) -> list[int]:
    """Tokenize a text. A long one loses its middle, as people put the point first or last."""
    ids = tokenize(text[:4000])
    tail = most // 3
    return ids if len(ids) <= most else ids[: most - tail] + ids[-tail:]


def _checksum(folder: Path) -> bytes:
    total = 0
    for path in sorted(set(folder.iterdir()) - {folder / _CHECKSUM}):
        with path.open("rb") as file:
            while block := file.read(2**20):
                total = zlib.crc32(block, total)
    return b"%08x" % total


def _is_intact(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUM).read_bytes() == _checksum(folder)
    except OSError:
        return False


def _tensor_name(key: str) -> str:
    """Normalise a tensor's name: no prefix of a model with a head, and today's spelling."""
    bare = key.removeprefix("bert.").removeprefix("roberta.")
    bare = bare.replace("LayerNorm.gamma", "LayerNorm.weight")
    return bare.replace("LayerNorm.beta", "LayerNorm.bias")


def _map_tensor(file: Path, name: str) -> Array:
    """Memory-map one tensor. The word table is 384 MB, and a text touches a few rows of it."""
    with file.open("rb") as stream:
        size = int.from_bytes(stream.read(8), "little")
        header = json.loads(stream.read(size))
    entry = next((entry for key, entry in header.items() if _tensor_name(key) == name), None)
    if entry is None or entry["dtype"] not in _DTYPES:
        raise ModelError(
            f"{file} has no floating-point tensor {name}. Pass your own encoder to Memory."
        )
    offset = 8 + size + entry["data_offsets"][0]
    return np.memmap(file, _DTYPES[entry["dtype"]], "r", offset, tuple(entry["shape"]))
