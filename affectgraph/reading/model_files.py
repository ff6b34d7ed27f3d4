"""Find a model's files: in a folder, in the hub's cache, or by downloading them once."""

import logging
import os
from pathlib import Path

from affectgraph.errors import ModelError

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The feeling reader's weights are an addition to exactly these.
_DEFAULT_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")


def _missing(folder: Path) -> list[str]:
    return [name for name in _FILES if not (folder / name).is_file()]


def _pointer(name: str, cache: Path) -> Path:
    return cache / "models" / f"{name.replace('/', '--')}.path"


def folder_at_hand(name: str, cache: Path) -> Path | None:
    """The folder that holds the model `name`, if no download is needed."""
    given = Path(name).expanduser()
    if given.is_absolute() or given.is_dir():
        if missing := _missing(given):
            raise ModelError(f"The model folder {given} lacks {', '.join(missing)}.")
        return given
    pointer = _pointer(name, cache)
    if pointer.is_file() and not _missing(known := Path(pointer.read_text("utf-8"))):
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

    revision = _DEFAULT_REVISION if name == DEFAULT_MODEL else None
    try:
        paths = [hf_hub_download(name, file, revision=revision) for file in _FILES]
    except Exception as error:  # the hub client raises its HTTP library's errors too
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Could not download the model {name}: {cause} Check the network, set HF_ENDPOINT to "
            f"a mirror, or set AFFECTGRAPH_ENCODER_PATH to a folder with {', '.join(_FILES)}."
        ) from error
    return Path(paths[0]).parent
