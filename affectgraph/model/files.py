"""Write a file so that a reader sees the old one or the new one, and never a part."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[BinaryIO]:
    """A private file that takes the place of `path` if the block ends well."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    draft.touch(mode=0o600)
    try:
        with draft.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
