"""Open what is compressed, without letting it expand past the limit."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable
from typing import IO, Any
from zipfile import BadZipFile

from affectgraph.errors import FormatError
from affectgraph.model.limits import MAX_EXPANSION

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SUFFIXES = (".gz", ".zst", ".xz", ".bz2")
# RuntimeError is how zipfile reports encryption and unknown compression.
UNREADABLE = (
    *(OSError, UnicodeError, EOFError, RuntimeError),
    *(BadZipFile, zlib.error, lzma.LZMAError, zstd.ZstdError),
)

_ALWAYS_ALLOWED = 2**24
_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"\xfd7zXZ": lzma.open,
    b"BZh9": bz2.open,
}


def room_for(size: int) -> int:
    """How many bytes a file of `size` may expand to."""
    return MAX_EXPANSION * size + _ALWAYS_ALLOWED


def too_large(what: str) -> FormatError:
    return FormatError(f"the {what} expands past the limit of {MAX_EXPANSION} times its size")


def unpacked(stream: IO[bytes], room: int) -> IO[bytes]:
    """`stream` itself, or what it decompresses to."""
    start = stream.read(8)
    stream.seek(0)
    for magic, opener in _OPENERS.items():
        if start.startswith(magic):
            return io.BufferedReader(_Bounded(opener(stream), room))
    return stream


class _Bounded(io.RawIOBase):
    def __init__(self, stream: io.BufferedIOBase, room: int) -> None:
        self._stream, self._room = stream, room

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        if self._stream.tell() > self._room:
            raise too_large("file")
        return self._stream.readinto(buffer)
