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
# The feeling reader's weights are an addition to exactly these.
_DEFAULT_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
DEFAULT_WEIGHTS = "7ebd7fb04c73"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_ABOUT = ("modules.json", "1_Pooling/config.json", "config_sentence_transformers.json")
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
_SAMPLES, _SAMPLE_BYTES = 64, 4096
_SMALL_JSON = 2**20


class Usage(NamedTuple):
    """How a model's makers mean it to be run. Unless it is `built_in`, its `EXPORT` is run."""

    pooling: str = "mean"
    query_prefix: str = ""
    text_prefix: str = ""
    built_in: bool = True


def _json(path: Path) -> Any:
    try:
        return json.loads(path.read_text("utf-8")) if path.is_file() else {}
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot read {path}: {error}.") from error


def usage_of(folder: Path, name: str) -> Usage:
    config, pooled = _json(folder / "config.json"), _json(folder / _ABOUT[1])
    modes = [key.removeprefix("pooling_mode_") for key, on in pooled.items() if on is True]
    poolings = [_POOLINGS.get(mode, mode) for mode in modes if mode != "include_prompt"]
    poolings = poolings or [pooled.get("pooling_mode", "mean")]
    steps = {module["type"].rpartition(".")[2] for module in _json(folder / _ABOUT[0])}
    prompts = _json(folder / _ABOUT[2]).get("prompts") or {}
    names = f"{name} {config.get('_name_or_path', '')}"
    known = next(
        (both for pattern, both in _PREFIXES.items() if re.search(pattern, names)), ("", "")
    )
    built_in = (
        config.get("model_type") in _BERT_SHAPED
        and (config.get("hidden_act"), config.get("position_embedding_type", "absolute"))
        == ("gelu", "absolute")
        and "bfloat16" not in (config.get("torch_dtype"), config.get("dtype"))
        and ((folder / _FILES[2]).is_file() or not (folder / EXPORT).is_file())
    )
    if unknown := (steps - _STEPS) | (set(poolings) - set(_POOLINGS.values())) | set(poolings[1:]):
        raise ModelError(
            f"The model {name} needs a step that affectgraph lacks: {', '.join(sorted(unknown))}. "
            "Choose another, or pass your own encoder to Memory."
        )
    text_prefix = prompts.get("document") or prompts.get("passage") or known[1]
    return Usage(str(poolings[0]), prompts.get("query") or known[0], text_prefix, built_in)


@cache
def weights_of(folder: Path) -> str:
    """A fingerprint of a model's weights. Tuning changes them throughout, so samples are enough."""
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
    built_in = not _is_whole(folder / _FILES[0]) or usage_of(folder, name).built_in
    pooled = "Pooling" in str(_json(folder / _ABOUT[0]))
    needed = [*_FILES[:2], _FILES[2] if built_in else EXPORT, *[_ABOUT[1]] * pooled]
    return [file for file in needed if not _is_whole(folder / file)]


def _pointer(name: str, cache: Path) -> Path:
    """The default model needs none of the files that say how a model is used."""
    return (
        cache
        / "models"
        / f"{name.replace('/', '--')}.{'path' if name == DEFAULT_MODEL else 'folder'}"
    )


def folder_at_hand(name: str, cache: Path) -> Path | None:
    """The folder that holds the model `name`, if no download is needed."""
    given = Path(name).expanduser()
    if given.is_absolute() or given.is_dir():
        if missing := _missing(given, name):
            raise ModelError(
                f"The model folder {given} lacks {', '.join(missing)}, or has only a part."
            )
        return given
    pointer = _pointer(name, cache)
    if pointer.is_file() and not _missing(
        known := Path(pointer.read_text("utf-8", "replace").replace("\0", "")), name
    ):
        return known
    return None


def model_folder(name: str, cache: Path) -> Path:
    """After the first call this needs no network."""
    if folder := folder_at_hand(name, cache):
        return folder
    logging.getLogger("affectgraph").info("Fetching the model %s (once)...", name)
    folder, pointer = _download(name), _pointer(name, cache)
    pointer.parent.mkdir(parents=True, exist_ok=True)
    pointer.write_text(str(folder), "utf-8")
    return folder


def _download(name: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    revision = _DEFAULT_REVISION if name == DEFAULT_MODEL else None
    try:
        folder = Path(hf_hub_download(name, _FILES[0], revision=revision)).parent
        if not _is_whole(folder / _FILES[0]):
            hf_hub_download(name, _FILES[0], revision=revision, force_download=True)
        for file in () if revision else _ABOUT:
            with suppress(EntryNotFoundError):  # `_missing` asks again for one that is needed
                hf_hub_download(name, file)
        if usage_of(folder, name).built_in:
            with suppress(EntryNotFoundError):
                hf_hub_download(name, _FILES[2], revision=revision)
        for file in _missing(folder, name):
            is_damaged = (folder / file).exists()
            wanted = EXPORT if file == _FILES[2] and not is_damaged else file
            hf_hub_download(name, wanted, revision=revision, force_download=is_damaged)
    except ModelError:
        raise
    except Exception as error:  # the hub client raises its HTTP library's errors too
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Could not download the model {name}: {cause} Check the network, set HF_ENDPOINT to "
            f"a mirror, or set AFFECTGRAPH_ENCODER_PATH to a folder with {', '.join(_FILES)}. "
            f"A model that is not shaped like BERT needs {EXPORT} instead of the last."
        ) from error
    return folder
