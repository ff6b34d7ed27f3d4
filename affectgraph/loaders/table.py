"""Stream the rows of a CSV or TSV file, with line numbers, past broken ones."""

import csv
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO, NamedTuple

from affectgraph.errors import FormatError
from affectgraph.loaders.base import Findings, Item, fold
from affectgraph.loaders.columns import Columns, names_columns
from affectgraph.loaders.options import Options
from affectgraph.model.limits import MAX_MESSAGE, MAX_RECORD

TITLE_LINES = 30
_DELIMITERS = ",\t;|，"
_SAMPLE_ROWS = 2000
_LONGEST_NAME = 60


class Header(NamedTuple):
    """The line of a table that names its columns."""

    line: int
    delimiter: str
    columns: list[str]


def find_header(start: str, options: Options) -> Header | None:
    """The line that names the most known columns. Lines above it are a title.

    If it knows none, the first line is still a header when the second has as many cells.
    """
    found, lines = [], start.split("\n")[:TITLE_LINES]
    for number, line in enumerate(lines, 1):
        if line.lstrip("\ufeff \t").startswith(("{", "[")):
            break
        for delimiter in _DELIMITERS:
            cells = [cell.strip().strip("\"'\ufeff").strip() for cell in line.split(delimiter)]
            known = names_columns(cells, options)
            regular = number == 1 and len(lines) > 1 and lines[1].count(delimiter) >= len(cells) - 1
            if known > 1 or (regular and len(cells) > 1 and max(map(len, cells)) < _LONGEST_NAME):
                found.append((known, Header(number, delimiter, cells)))
    return max(found, key=lambda entry: entry[0])[1] if found else None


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


def table_items(
    stream: IO[str], header: Header, options: Options, findings: Findings
) -> Iterator[Item]:
    return row_items(header.columns, _rows(stream, header, findings), options, findings)


def row_items(
    header: Sequence[str],
    rows: Iterator[tuple[int, list[str]]],
    options: Options,
    findings: Findings,
) -> Iterator[Item]:
    """The numbered rows below a header, as plain messages."""
    named = _named_cells([fold(name) for name in header], rows, findings)
    sample = list(islice(named, _SAMPLE_ROWS))
    columns = Columns(header, [cells for _, cells in sample], options, findings)
    for line, cells in chain(sample, named):
        yield Item(line, columns.message(cells), cells=cells)


def _named_cells(
    names: list[str], rows: Iterator[tuple[int, list[str]]], findings: Findings
) -> Iterator[tuple[int, dict[str, str]]]:
    for line, raw in rows:
        cells = [cell.strip() for cell in raw]
        if not "".join(cells).strip("`") or [fold(cell) for cell in cells] == names:
            continue
        if any(cells[len(names) :]):
            many = f"{len(cells)} cells for {len(names)} columns"
            findings.skip(line, f"the row has {many}; quote text that holds the separator")
            continue
        if any("\ufffd" in cell for cell in cells):
            findings.note(
                "some characters are damaged or not text, and are kept as \ufffd. "
                "If the file is in another encoding, pass --encoding"
            )
        yield line, dict(zip(names, chain(cells, [""] * len(names)), strict=False))
