"""Work out a file's text encoding."""

import codecs
from typing import IO

from affectgraph.errors import FormatError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    ("\ufeff".encode("gb18030"), "gb18030"),
)
_CHUNK = 1 << 20


def detect_encoding(stream: IO[bytes]) -> str:
    """Reads to the end if all is UTF-8, since the first Chinese word can come late in a file."""
    chunk = stream.read(_CHUNK)
    for mark, name in _MARKS:
        if chunk.startswith(mark):
            return name
    even, odd = chunk[0:400:2].count(0), chunk[1:400:2].count(0)
    if max(even, odd) > 4 * min(even, odd) + min(len(chunk), 400) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    decoder = codecs.getincrementaldecoder("utf-8")()
    sound = 0
    while chunk:
        try:
            sound += len(chunk) - len(decoder.decode(chunk))
        except UnicodeDecodeError:
            return _not_plain_utf8(chunk, sound)
        chunk = stream.read(_CHUNK)
    return "utf-8"


def _not_plain_utf8(sample: bytes, sound: int) -> str:
    as_utf8 = [c for c in sample.decode("utf-8", "replace") if c > "\x7f"]
    damaged = as_utf8.count("\ufffd")
    if sound + len(as_utf8) - damaged >= 2 * damaged:
        return "utf-8"  # with some damaged bytes, which are reported by line
    as_chinese = [c for c in sample.decode("gb18030", "replace") if c > "\x7f"]
    common = sum(_is_common_chinese(c) for c in as_chinese[:5000])
    if common >= 0.6 * len(as_chinese[:5000]) and as_chinese.count("\ufffd") <= 1:
        return "gb18030"
    high = [byte > 127 for byte in sample]
    if sum(map(min, high, high[1:], high[2:])) <= sum(high) / 20:
        return "cp1252"  # Western text has few accents in a row
    raise FormatError("its text encoding is not recognised. Name it with --encoding, such as big5")


def _is_common_chinese(character: str) -> bool:
    """Other encodings misread as GB18030 give kana and rare characters."""
    encoded = character.encode("gb2312", "ignore")
    return character > "\uffff" or (bool(encoded) and not 0xA4 <= encoded[0] <= 0xA9)
