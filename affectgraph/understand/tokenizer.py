"""Turn text into a model's token ids."""

import json
import threading
from base64 import b64decode
from collections.abc import Callable
from functools import cache
from pathlib import Path

_building = threading.Lock()
Tokenize = Callable[[str], list[int]]


def general(folder: Path) -> Tokenize:
    """For any model of the hub."""
    with _building:
        return _general(folder)


@cache
def _general(folder: Path) -> Tokenize:
    from tokenizers import Tokenizer

    built = Tokenizer.from_file(folder / "tokenizer.json").compile()
    return lambda text: list(built.encode(text, padding=None, truncation=None).ids)


def small(file: Path) -> Tokenize:
    """For the default model, whose 250,000 pieces take 350 MB in the general one and 60 here."""
    from sentencepiece import SentencePieceProcessor

    built = SentencePieceProcessor(model_proto=file.read_bytes())
    return lambda text: list(built.encode(text, add_bos=True, add_eos=True))


def write_small(file: Path, folder: Path) -> None:
    """Save the folder's tokenizer as a SentencePiece model."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    given, made = json.loads((folder / "tokenizer.json").read_bytes()), ModelProto()
    kinds = {token["id"]: "CONTROL" for token in given["added_tokens"]}
    kinds[given["model"]["unk_id"]] = "UNKNOWN"
    for number, (piece, score) in enumerate(given["model"]["vocab"]):
        made.pieces.add(piece=piece, score=score, type=kinds.get(number, "NORMAL"))
    made.normalizer_spec.precompiled_charsmap = b64decode(
        given["normalizer"]["precompiled_charsmap"]
    )
    file.write_bytes(made.SerializeToString())
