"""The tokenizer takes over a second to build and needs no GIL, so it can be begun early."""

import contextlib
import threading
from functools import cache
from pathlib import Path

from tokenizers import CompiledTokenizer, Tokenizer

_building = threading.Lock()


@cache
def _build(folder: Path) -> CompiledTokenizer:
    return Tokenizer.from_file(folder / "tokenizer.json").compile()


def tokenizer(folder: Path) -> CompiledTokenizer:
    with _building:
        return _build(folder)


def begin_building(folder: Path) -> None:
    def build() -> None:
        with contextlib.suppress(Exception):  # the call that needs it will report the fault
            tokenizer(folder)

    threading.Thread(target=build).start()
