"""Stream the records of a JSON or JSON Lines file, with line numbers, past broken ones.

Streaming parsers such as ijson stop at the first fault and know no lines, so this drives the
standard decoder one record at a time.
"""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import IO, Any

from affectgraph.errors import FormatError
from affectgraph.loaders.loader import Findings, Item
from affectgraph.model.limits import MAX_NESTING, MAX_RECORD, nests_too_deep

_CHUNK = 1 << 20
_LONGEST_INDENT = 80
_CONTENT = re.compile(r"[^\s,\ufeff\x00\x1a\x1e]")
_REMARK = re.compile(r"(?:```|//|#)[^\n{]{0,200}(?=\n|\Z)")  # a fence or a comment between records
_DECODER = json.JSONDecoder()
_TOO_DEEP = f"JSON is nested deeper than the limit of {MAX_NESTING} levels; the record is left out"
_UNDECODED = "some bytes are not UTF-8; the record is left out. Name its encoding with --encoding"
_TRAILING_COMMA = re.compile(r",\s*[\]}]\Z")


class _Buffer:
    """A window on a stream's text, with a position `at` in it and that position's line."""

    def __init__(self, stream: IO[str], line: int) -> None:
        self._stream = stream
        self.text = ""
        self.at = 0
        self.line = line

    def read_more(self) -> bool:
        """Read on, doubling, so that a long record is parsed a bounded number of times."""
        held = len(self.text) - self.at
        if held > MAX_RECORD:
            raise FormatError(
                f"the record on line {self.line} passes the limit of {MAX_RECORD:,} characters"
            )
        chunk = self._stream.read(min(max(_CHUNK, held), MAX_RECORD + 1 - held))
        if chunk:
            keep = max(0, self.at - _LONGEST_INDENT)
            self.text = self.text[keep:] + chunk
            self.at -= keep
        return bool(chunk)

    def move(self, to: int) -> None:
        """Move forward to a position."""
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def seek(self, pattern: re.Pattern[str], overlap: int = 0) -> bool:
        """Move to the last character of the next match."""
        while not (found := pattern.search(self.text, self.at)):
            self.move(max(self.at, len(self.text) - overlap))
            if not self.read_more():
                self.move(len(self.text))
                return False
        self.move(found.end() - 1)
        return True

    def decode(self) -> tuple[Any, int]:
        """Parse the value at the position, and return it with the position of its end."""
        while True:
            try:
                return _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut = error.pos > len(self.text) - 12 or error.msg.startswith("Unterminated")
                if not (cut and self.read_more()):
                    raise

    def skip_record(self) -> bool:
        """Move to the next line that is indented no further than this record and opens one."""
        before = self.text[max(0, self.at - _LONGEST_INDENT) : self.at].rpartition("\n")[2]
        indent = len(before) - len(before.lstrip())
        return self.seek(re.compile(rf"\n[ \t]{{0,{indent}}}[^\s\]}}]"), overlap=indent + 2)


def json_items(stream: IO[str], findings: Findings, first_line: int = 1) -> Iterator[Item]:
    """Yield the top-level values, and the elements of top-level arrays."""
    buffer = _Buffer(stream, first_line)
    array_numbers = count(1)
    array = None
    while buffer.seek(_CONTENT):
        line = buffer.line
        if buffer.text[buffer.at] == ("]" if array else "["):
            array = None if array else next(array_numbers)
            buffer.move(buffer.at + 1)
            continue
        if remark := _REMARK.match(buffer.text, buffer.at):
            buffer.move(remark.end())
            continue
        try:
            value, end = buffer.decode()
        except RecursionError:
            findings.skip(line, _TOO_DEEP)
            if not buffer.skip_record():
                return
            continue
        except ValueError as error:
            if not _skip_broken_record(buffer, error, findings, in_array=bool(array)):
                return
            if buffer.text[buffer.at] == "[":  # a list on each line
                array = None
            continue
        written = buffer.text[buffer.at : end]
        buffer.move(end)
        if written.count("[") + written.count("{") > MAX_NESTING and nests_too_deep(value):
            findings.skip(line, _TOO_DEEP)
        elif _has_undecoded_bytes(written):
            findings.skip(line, _UNDECODED)
        else:
            findings.check_characters(written)
            yield Item(line, value, array)
    if array:
        findings.skip(buffer.line, "the file ends inside a list, so it may be cut off")


def _skip_broken_record(
    buffer: _Buffer, error: ValueError, findings: Findings, *, in_array: bool
) -> bool:
    """Report a record that is not valid JSON, and move past it. Return whether another follows."""
    start = buffer.line
    where = min(getattr(error, "pos", buffer.at), len(buffer.text))
    fault = start + buffer.text.count("\n", buffer.at, where)
    problem = getattr(error, "msg", str(error)).removesuffix(" at").lower()
    ended = where >= len(buffer.text.rstrip()) or problem.startswith("unterminated")
    if _TRAILING_COMMA.search(buffer.text, max(0, where - 200), where + 1):
        problem = "a comma comes before a closing bracket"
    has_next = buffer.skip_record()
    if ended and not has_next:
        problem = "it is cut off"
    lost = "the rest of the file" if in_array and not has_next else "the record"
    line = fault if fault < buffer.line else start
    findings.skip(line, f"not valid JSON ({problem}); {lost} is left out")
    return has_next


def _has_undecoded_bytes(text: str) -> bool:
    try:
        text.encode()  # `surrogateescape` has kept such bytes as surrogates, which fail here
    except UnicodeEncodeError:
        return True
    return False
