"""Stream the records of a JSON or JSON Lines file, with line numbers, past broken ones.

Streaming parsers such as ijson stop at the first fault and know no lines, so this drives the
standard decoder one record at a time.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from affectgraph.errors import FormatError
from affectgraph.loaders.base import Findings, Item
from affectgraph.model.limits import MAX_NESTING, MAX_RECORD, nests_too_deep

_CHUNK = 1 << 20
_CONTENT = re.compile(r"[^\s,\ufeff\x00\x1a\x1e]")
_REMARK = re.compile(r"(?:```|//|#)[^\n{]{0,200}(?=\n|\Z)")  # a fence or a comment between records
_DECODER = json.JSONDecoder()
_TOO_DEEP = f"JSON is nested deeper than the limit of {MAX_NESTING} levels; the record is left out"
_TRAILING_COMMA = re.compile(r",\s*[\]}]\Z")


class _Buffer:
    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.text, self.at, self.line = "", 0, 1

    def more(self) -> bool:
        """Read on, doubling, so that a long record is parsed a bounded number of times."""
        held = len(self.text) - self.at
        if held > MAX_RECORD:
            raise FormatError(
                f"the record on line {self.line} passes the limit of {MAX_RECORD:,} characters"
            )
        chunk = self._stream.read(min(max(_CHUNK, held), MAX_RECORD + 1 - held))
        if chunk:
            keep = max(0, self.at - 80)  # enough to see the record's indentation
            self.text, self.at = self.text[keep:] + chunk, self.at - keep
        return bool(chunk)

    def move(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def seek(self, pattern: re.Pattern[str], overlap: int = 0) -> bool:
        """Move to the last character of the next match."""
        while not (found := pattern.search(self.text, self.at)):
            self.move(max(self.at, len(self.text) - overlap))
            if not self.more():
                self.move(len(self.text))
                return False
        self.move(found.end() - 1)
        return True

    def decode(self) -> tuple[Any, int]:
        while True:
            try:
                return _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut = error.pos > len(self.text) - 12 or error.msg.startswith("Unterminated")
                if not (cut and self.more()):
                    raise

    def skip_record(self) -> bool:
        """Move to the next line that is indented no further than this record and opens one."""
        before = self.text[max(0, self.at - 80) : self.at].rpartition("\n")[2]
        indent = len(before) - len(before.lstrip())
        return self.seek(re.compile(rf"\n[ \t]{{0,{indent}}}[^\s\]}}]"), overlap=indent + 2)


def json_items(stream: IO[str], findings: Findings) -> Iterator[Item]:
    """Top-level values, and the elements of top-level arrays."""
    buffer = _Buffer(stream)
    arrays, array = 0, None
    while buffer.seek(_CONTENT):
        character, start = buffer.text[buffer.at], buffer.line
        if character == ("[" if array is None else "]"):
            arrays += array is None
            array = arrays if array is None else None
            buffer.move(buffer.at + 1)
            continue
        if remark := _REMARK.match(buffer.text, buffer.at):
            buffer.move(remark.end())
            continue
        try:
            value, end = buffer.decode()
        except RecursionError:
            findings.skip(start, _TOO_DEEP)
            if not buffer.skip_record():
                return
            continue
        except ValueError as error:
            where = min(getattr(error, "pos", buffer.at), len(buffer.text))
            fault = start + buffer.text.count("\n", buffer.at, where)
            problem = getattr(error, "msg", str(error)).removesuffix(" at").lower()
            ended = where >= len(buffer.text.rstrip()) or problem.startswith("unterminated")
            if _TRAILING_COMMA.search(buffer.text, max(0, where - 200), where + 1):
                problem = "a comma comes before a closing bracket"
            more = buffer.skip_record()
            if ended and not more:
                problem = "it is cut off"
            lost = "the record is" if more or array is None else "the rest of the file is"
            line = fault if fault < buffer.line else start
            findings.skip(line, f"not valid JSON ({problem}); {lost} left out")
            if not more:
                return
            if array is not None and buffer.text[buffer.at] == "[":  # a list on each line
                array = None
            continue
        opened = buffer.text.count("[", buffer.at, end) + buffer.text.count("{", buffer.at, end)
        if opened > MAX_NESTING and nests_too_deep(value):
            findings.skip(start, _TOO_DEEP)
            buffer.move(end)
            continue
        if buffer.text.find("\ufffd", buffer.at, end) >= 0:
            findings.note(
                "some characters are damaged or not text, and are kept as \ufffd. "
                "If the file is in another encoding, pass --encoding"
            )
        buffer.move(end)
        yield Item(start, value, array)
    if array is not None:
        findings.skip(buffer.line, "the file ends inside a list, so it may be cut off")
