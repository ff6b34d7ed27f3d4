"""Find a model's files, and read from them how it is to be used."""

import hashlib
import json
import logging
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open

from affectgraph.errors import ModelError

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
"""What the readers run on."""
SEARCH_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
"""What the default encoder runs on."""
# Our weights are additions to exactly these.
_REVISIONS = {
    DEFAULT_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    SEARCH_MODEL: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
}
DEFAULT_WEIGHTS = "7ebd7fb04c73"
_CONFIG = "config.json"
_TOKENIZER = "tokenizer.json"
_WEIGHTS = "model.safetensors"
_MODULES = "modules.json"
_POOLING = "1_Pooling/config.json"
_PROMPTS = "config_sentence_transformers.json"
EXPORT = "onnx/model.onnx"
_BERT_SHAPED = ("bert", "roberta", "xlm-roberta", "camembert")
_STEPS = {"Transformer", "Pooling", "Normalize"}
_POOLINGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max"}
# These families need prefixes, and say so only in their model cards: the query's, and a text's.
_PREFIXES = {
    r"\be5-(?:small|base|large)(?!-instruct)": ("query: ", "passage: "),
    r"\bbge-\w+-en\b": ("Represent this sentence for searching relevant passages: ", ""),
    r"\bbge-\w+-zh\b": ("为这个句子生成表示以用于检索相关文章：", ""),
}
_SAMPLES = 64
_SAMPLE_BYTES = 4096
_SMALL_JSON = 2**20


class Usage(NamedTuple):
    """How a model's makers mean it to be run. Unless it is `built_in`, its `EXPORT` is run."""

    pooling: str = "mean"
    query_prefix: str = ""
    text_prefix: str = ""
    built_in: bool = True


def _json(path: Path) -> Any:
    """Read a JSON file. One that is absent counts as empty."""
    try:
        return json.loads(path.read_text("utf-8")) if path.is_file() else {}
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot read {path}: {error}.") from error


def usage_of(folder: Path, name: str) -> Usage:
    """Read from a model's files how it is pooled, prefixed and run."""
    config = _json(folder / _CONFIG)
    pooled = _json(folder / _POOLING)
    modes = [key.removeprefix("pooling_mode_") for key, on in pooled.items() if on is True]
    poolings = [_POOLINGS.get(mode, mode) for mode in modes if mode != "include_prompt"]
    poolings = poolings or [pooled.get("pooling_mode", "mean")]
    steps = {module["type"].rpartition(".")[2] for module in _json(folder / _MODULES)}
    prompts = _json(folder / _PROMPTS).get("prompts") or {}
    names = f"{name} {config.get('_name_or_path', '')}"
    families = (pair for pattern, pair in _PREFIXES.items() if re.search(pattern, names))
    query_prefix, text_prefix = next(families, ("", ""))
    built_in = (
        config.get("model_type") in _BERT_SHAPED
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and ((folder / _WEIGHTS).is_file() or not (folder / EXPORT).is_file())
    )
    if unknown := (steps - _STEPS) | (set(poolings) - set(_POOLINGS.values())) | set(poolings[1:]):
        raise ModelError(
            f"The model {name} needs a step that affectgraph lacks: {', '.join(sorted(unknown))}. "
            "Choose another, or pass your own encoder to Memory."
        )
    text_prefix = prompts.get("document") or prompts.get("passage") or text_prefix
    return Usage(str(poolings[0]), prompts.get("query") or query_prefix, text_prefix, built_in)


@cache
def weights_of(folder: Path) -> str:
    """Hash a model's weights. Tuning changes them throughout, so samples are enough."""
    found = hashlib.sha256()
    for path in sorted(folder.glob("*.safetensors")) or [folder / EXPORT]:
        size = path.stat().st_size
        with path.open("rb") as file:
            for number in range(_SAMPLES + 1):
                file.seek(max(0, size - _SAMPLE_BYTES) * number // _SAMPLES)
                found.update(file.read(_SAMPLE_BYTES))
    return found.hexdigest()[:12]


def _is_whole(path: Path) -> bool:
    """Return whether a model's file exists and was not cut off."""
    try:
        if path.suffix == ".safetensors":
            with safe_open(path, "numpy"):
                return True
        if path.suffix == ".json" and path.stat().st_size < _SMALL_JSON:
            return bool(json.loads(path.read_bytes()))
        with path.open("rb") as file:  # a tokenizer's file takes too long to parse
            file.seek(-8, os.SEEK_END)
            return path.suffix != ".json" or file.read().rstrip().endswith(b"}")
    except (OSError, ValueError, SafetensorError):
        return False


def _missing(folder: Path, name: str) -> list[str]:
    """List the files that the model needs, and that are absent or cut off."""
    built_in = not _is_whole(folder / _CONFIG) or usage_of(folder, name).built_in
    needed = [_CONFIG, _TOKENIZER, _WEIGHTS if built_in else EXPORT]
    if "Pooling" in str(_json(folder / _MODULES)):
        needed.append(_POOLING)
    return [file for file in needed if not _is_whole(folder / file)]


def _pointer(name: str, cache: Path) -> Path:
    """Return the file that records where a model was downloaded to."""
    # A ".path" download lacks the files that say how a model is used. The default needs none.
    suffix = "path" if name == DEFAULT_MODEL else "folder"
    return cache / "models" / f"{name.replace('/', '--')}.{suffix}"


def folder_at_hand(name: str, cache: Path) -> Path | None:
    """Return the folder that holds a model, or None if it must be downloaded."""
    given = Path(name).expanduser()
    if given.is_absolute() or given.is_dir():
        if missing := _missing(given, name):
            raise ModelError(
                f"The model folder {given} lacks {', '.join(missing)}, or has only a part."
            )
        return given
    pointer = _pointer(name, cache)
    if not pointer.is_file():
        return None
    known = Path(pointer.read_text("utf-8", "replace").replace("\0", ""))
    return None if _missing(known, name) else known


def model_folder(name: str, cache: Path) -> Path:
    """Return a model's folder, downloading the model the first time."""
    if folder := folder_at_hand(name, cache):
        return folder
    logging.getLogger("affectgraph").info("Fetching the model %s (once)...", name)
    folder = _download(name)
    pointer = _pointer(name, cache)
    pointer.parent.mkdir(parents=True, exist_ok=True)
    pointer.write_text(str(folder), "utf-8")
    return folder


def _download(name: str) -> Path:
    """Fetch from the hub the files that a model needs, and any that are damaged."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    revision = _REVISIONS.get(name)
    try:
        folder = Path(hf_hub_download(name, _CONFIG, revision=revision)).parent
        if not _is_whole(folder / _CONFIG):
            hf_hub_download(name, _CONFIG, revision=revision, force_download=True)
        for file in () if name == DEFAULT_MODEL else (_MODULES, _POOLING, _PROMPTS):
            with suppress(EntryNotFoundError):  # `_missing` asks again for one that is needed
                hf_hub_download(name, file, revision=revision)
        if usage_of(folder, name).built_in:
            with suppress(EntryNotFoundError):
                hf_hub_download(name, _WEIGHTS, revision=revision)
        for file in _missing(folder, name):
            is_damaged = (folder / file).exists()
            wanted = EXPORT if file == _WEIGHTS and not is_damaged else file
            hf_hub_download(name, wanted, revision=revision, force_download=is_damaged)
    except ModelError:
        raise
    except Exception as error:  # the hub client raises its HTTP library's errors too
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Could not download the model {name}: {cause} Check the network, set HF_ENDPOINT to "
            "a mirror, or set AFFECTGRAPH_ENCODER_PATH to a folder with "
            f"{_CONFIG}, {_TOKENIZER}, {_WEIGHTS}. "
            f"A model that is not shaped like BERT needs {EXPORT} instead of the last."
        ) from error
    return folder
