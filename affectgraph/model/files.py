"""Write a file so that a reader sees the old one or the new one, and never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[BinaryIO]:
    """Open a private file that takes the place of `path` if the block ends without an error."""
    draft = path.with_name(f".{os.urandom(16).hex()}.part")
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


def overwrite(path: Path, data: bytes) -> None:
    """Replace a person's own file, keeping its permissions. A link stays a link."""
    target = path.resolve()
    with replacing(target, durable=True) as file:
        file.write(data)
        if target.exists():
            Path(file.name).chmod(target.stat().st_mode)
