"""Stream the rows of a CSV or TSV file, with line numbers, past broken ones."""

import csv
from collections import deque
from collections.abc import Iterator
from typing import IO, NamedTuple

from affectgraph.errors import FormatError
from affectgraph.loaders import chat
from affectgraph.loaders.base import Findings, Item, fold
from affectgraph.model.limits import MAX_MESSAGE, MAX_RECORD

_DELIMITERS = ",\t;|，"
_TITLE_LINES = 30


class Header(NamedTuple):
    line: int
    delimiter: str
    columns: list[str]


def find_header(start: str) -> Header | None:
    """The first line that names a role and a content column. Lines above it are a title."""
    for number, line in enumerate(start.split("\n")[:_TITLE_LINES], 1):
        if line.lstrip().startswith(("{", "[")):
            return None
        for delimiter in _DELIMITERS:
            columns = [fold(cell.strip().strip("\"'\ufeff")) for cell in line.split(delimiter)]
            if chat.is_message(dict.fromkeys(columns)):
                return Header(number, delimiter, columns)
    return None


class _Lines:
    """Lines that can be put back, since an unclosed quote swallows those after it."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.waiting: deque[str] = deque()
        self.taken: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.waiting.popleft() if self.waiting else self._stream.readline(MAX_RECORD)
        if not line:
            raise StopIteration
        if len(line) == MAX_RECORD:
            raise FormatError(f"a line passes the limit of {MAX_RECORD:,} characters")
        self.taken.append(line)
        return line


def _rows(stream: IO[str], header: Header, findings: Findings) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_MESSAGE))
    lines = _Lines(stream)
    for _ in range(header.line):
        next(lines, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    number = header.line + 1
    while True:
        lines.taken = []
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            lines.waiting.extendleft(reversed(lines.taken[1:]))
            del lines.taken[1:]
            literal = lines.taken[0].rstrip("\n").split(header.delimiter)
            if len(literal) == len(header.columns):  # its quotes were only text
                findings.note("some rows have unbalanced quotes, which are kept as text")
                yield number, literal
            else:
                findings.skip(number, f"the row's quotes do not match ({error}); it is left out")
        number += len(lines.taken)


def table_items(stream: IO[str], header: Header, findings: Findings) -> Iterator[Item]:
    columns = header.columns
    grouping = next((c for c in (*chat.CONVERSATION_KEYS, "id") if c in columns), None)
    conversation = ""
    for line, raw in _rows(stream, header, findings):
        cells = [cell.strip() for cell in raw]
        if not any(cells) or [fold(cell) for cell in cells] == columns:
            continue
        if any(cells[len(columns) :]):
            many = f"{len(cells)} cells for {len(columns)} columns"
            findings.skip(line, f"the row has {many}; quote text that holds {header.delimiter!r}")
            continue
        row = dict(zip(columns, cells, strict=False))
        if any("\ufffd" in cell for cell in cells):
            findings.note("some characters are damaged or not text, and are kept as \ufffd")
        if grouping == "id":
            findings.note('the "id" column is read as the conversation')
        if grouping:  # spreadsheets name a group once, in its first row
            conversation = row["conversation"] = row.get(grouping) or conversation
        yield Item(line, row)
