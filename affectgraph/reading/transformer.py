"""Run a BERT-shaped model on onnxruntime, as one shared trunk and several tops.

The trunk's output is kept for recent texts, so that retrieval and feeling pay for it once.
"""

import hashlib
import json
import shutil
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors import safe_open

from affectgraph.errors import ModelError
from affectgraph.reading.layers import Array, Layers
from affectgraph.reading.tokenizer import tokenizer

MAX_TOKENS = 96
_KEPT_TEXTS = 160
_WORDS = "embeddings.word_embeddings.weight"


class Transformer:
    """Safe across threads."""

    def __init__(self, folder: Path, cache: Path) -> None:
        self._config = json.loads((folder / "config.json").read_text("utf-8"))
        if self._config.get("model_type") != "bert":
            raise ModelError(f"{folder} is not a BERT model. Pass your own encoder to Memory.")
        self._file = folder / "model.safetensors"
        self._cache = cache / "graphs"
        self._folder = folder
        self._words = _map_tensor(self._file, _WORDS)
        self._places = (
            _map_tensor(self._file, "embeddings.position_embeddings.weight")[:MAX_TOKENS]
            + _map_tensor(self._file, "embeddings.token_type_embeddings.weight")[0]
        )
        depth = self._config["num_hidden_layers"]
        self.top_layers = range(depth // 2, depth)
        self._loaded: dict[str, Layers] = {}
        self._kept: OrderedDict[str, Array] = OrderedDict()
        self._last: tuple[list[str], Array] = [], np.zeros((0, 0), dtype=np.float32)
        self._lock = threading.Lock()

    def trunk(self, texts: Sequence[str]) -> list[Array]:
        """Each text's token states halfway up the model."""
        with self._lock:
            found = {text: self._kept[text] for text in texts if text in self._kept}
        new = [text for text in dict.fromkeys(texts) if text not in found]
        if new:
            trunk = self._layers("trunk", range(self.top_layers.start), {})
            found.update(zip(new, trunk.run([self._embed(t) for t in new]), strict=True))
            with self._lock:
                self._kept.update((text, found[text]) for text in new)
                while len(self._kept) > _KEPT_TEXTS:
                    self._kept.popitem(last=False)
        return [found[text] for text in texts]

    def sentence_vectors(self, texts: Sequence[str]) -> Array:
        """Mean-pooled. The last result is kept, as a query's reader and its search both want it."""
        last_texts, vectors = self._last
        if list(texts) != last_texts:
            vectors = np.stack([states.mean(axis=0) for states in self.top(self.trunk(texts))])
            self._last = list(texts), vectors
        return vectors.copy()

    def top(
        self, states: Sequence[Array], name: str = "top", lora: Mapping[str, Array] | None = None
    ) -> list[Array]:
        """Run the upper layers. `name` stands for `lora`: each matrix's `.up` and `.down`."""
        return self._layers(name, self.top_layers, lora or {}).run(states)

    def _embed(self, text: str) -> Array:
        ids = list(tokenizer(self._folder).encode(text[:4000], padding=None, truncation=None).ids)
        if len(ids) > MAX_TOKENS:
            # People put the point at the start or the end of a long message.
            tail = MAX_TOKENS // 3
            ids = ids[: MAX_TOKENS - tail] + ids[-tail:]
        return np.asarray(self._words[ids] + self._places[: len(ids)], dtype=np.float32)

    def _layers(self, name: str, layers: range, lora: Mapping[str, Array]) -> Layers:
        with self._lock:
            if name not in self._loaded:
                self._loaded[name] = Layers(self._graph(name, layers, lora))
            return self._loaded[name]

    def _graph(self, name: str, layers: range, lora: Mapping[str, Array]) -> Path:
        stat = self._file.stat()
        origin = f"{self._file.resolve()} {stat.st_size} {stat.st_mtime_ns}"
        folder = self._cache / f"{hashlib.sha256(origin.encode()).hexdigest()[:12]}-{name}"
        if folder.is_dir():
            return folder / "graph.onnx"
        from affectgraph.reading.onnx_graph import write_graph

        self._cache.mkdir(parents=True, exist_ok=True)
        with FileLock(self._cache / "build.lock"):
            if not folder.is_dir():
                with safe_open(self._file, "numpy") as file:
                    names = [key for key in file.keys() if key != _WORDS]  # noqa: SIM118
                    weights = {key: file.get_tensor(key) for key in names}
                for matrix in (key.removesuffix(".up") for key in lora if key.endswith(".up")):
                    weights[matrix] = (
                        weights[matrix] + lora[f"{matrix}.up"] @ lora[f"{matrix}.down"]
                    )
                draft = folder.with_suffix(".part")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                heads, epsilon = self._config["num_attention_heads"], self._config["layer_norm_eps"]
                write_graph(draft / "graph.onnx", weights, layers, heads, epsilon)
                draft.rename(folder)
        return folder / "graph.onnx"


def _map_tensor(file: Path, name: str) -> Array:
    """Memory-map one tensor. The word table is 384 MB, and a text touches a few rows of it."""
    with file.open("rb") as stream:
        size = int.from_bytes(stream.read(8), "little")
        entry = json.loads(stream.read(size)).get(name)
    if entry is None or entry["dtype"] != "F32":
        raise ModelError(f"{file} has no float32 tensor {name}. Pass your own encoder to Memory.")
    offset = 8 + size + entry["data_offsets"][0]
    return np.memmap(file, np.float32, "r", offset, tuple(entry["shape"]))
