"""Stream the rows of a CSV, TSV or .xlsx file as messages, with line numbers, past broken ones."""

import csv
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from datetime import date, time
from itertools import chain, islice
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import ParseError

from affectgraph.errors import FormatError
from affectgraph.loaders.columns import Columns, count_known_columns
from affectgraph.loaders.json_values import fold
from affectgraph.loaders.loader import Findings, Item
from affectgraph.loaders.options import Options
from affectgraph.model.limits import MAX_MESSAGE, MAX_RECORD

_TITLE_LINES = 30
_DELIMITERS = ",\t;|，"
_SAMPLE_ROWS = 2000
_LONGEST_NAME = 60
_MOST_COLUMNS = 500
# openpyxl has no error of its own for a damaged workbook.
_DAMAGED = (ParseError, ValueError, TypeError, LookupError, AttributeError)

NumberedRows = Iterator[tuple[int, list[str]]]


class Header(NamedTuple):
    """The line of a table that names its columns."""

    line: int
    delimiter: str
    columns: list[str]


def find_header(start: str, options: Options) -> Header | None:
    """Find the line that names the most known columns. Lines above it are a title.

    If it knows none, the first line is still a header when the second has as many cells.
    """
    found = []
    lines = start.split("\n")[:_TITLE_LINES]
    for number, line in enumerate(lines, 1):
        if line.lstrip("\ufeff \t").startswith(("{", "[")):
            break
        for delimiter in _DELIMITERS:
            cells = [cell.strip().strip("\"'\ufeff").strip() for cell in line.split(delimiter)]
            known = count_known_columns(cells, options)
            regular = number == 1 and len(lines) > 1 and lines[1].count(delimiter) >= len(cells) - 1
            if known > 1 or (regular and len(cells) > 1 and max(map(len, cells)) < _LONGEST_NAME):
                found.append((known, Header(number, delimiter, cells)))
    return max(found, key=lambda entry: entry[0])[1] if found else None


def csv_rows(stream: IO[str], header: Header, findings: Findings) -> NumberedRows:
    """Parse the rows. After an unclosed quote, the lines that it swallowed are read again."""
    taken: list[str] = []
    put_back: deque[str] = deque()

    def lines() -> Iterator[str]:
        while line := put_back.popleft() if put_back else stream.readline(MAX_RECORD):
            if len(line) == MAX_RECORD:
                raise FormatError(f"a line passes the limit of {MAX_RECORD:,} characters")
            taken.append(line)
            yield line

    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_MESSAGE))
    number = len(list(islice(lines(), header.line))) + 1
    while True:
        taken.clear()
        reader = csv.reader(lines(), delimiter=header.delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            put_back.extendleft(reversed(taken[1:]))
            literal = taken[0].rstrip("\n").split(header.delimiter)
            if len(literal) == len(header.columns):  # its quotes were only text
                findings.note("some rows have unbalanced quotes, which are kept as text")
                yield number, literal
            else:
                findings.skip(number, f"the row's quotes do not match ({error}); it is left out")
            number += 1


def workbook_items(stream: IO[bytes], options: Options, findings: Findings) -> Iterator[Item]:
    """Yield the rows of every sheet that is a table of messages. Raise FormatError if none is."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = load_workbook(stream, read_only=True, data_only=True)
    except _DAMAGED as error:
        raise FormatError(f"the workbook is damaged: {error}") from error
    refusals = []
    read = False
    for number, sheet in enumerate(book.worksheets):
        rows = _sheet_rows(sheet)
        head = [row for row in islice(rows, _TITLE_LINES) if any(row[1])]
        if not head:
            continue
        line, header = max(head, key=lambda row: count_known_columns(row[1], options))
        known = count_known_columns(header, options)
        # With no known column it is a cover sheet, whose rows are no faults.
        below = chain((row for row in head if row[0] > line), rows) if known else iter(())
        try:
            for item in row_items(header, below, options, findings):
                read = True
                yield item._replace(array=number)
        except FormatError as error:
            refusals.append(f'in the sheet "{sheet.title}", {error}')
            findings.skip(None, refusals[-1], error=known > 1)
    if refusals and not read:
        raise FormatError(refusals[0])


def _sheet_rows(sheet: Any) -> NumberedRows:
    sheet.reset_dimensions()  # exporters often state them wrongly
    try:
        for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
            yield line, [_cell_text(cell) for cell in row[:_MOST_COLUMNS]]
    except _DAMAGED as error:
        raise FormatError(f"the workbook is damaged: {error}") from error


def _cell_text(cell: object) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(cell, date | time):
        return cell.isoformat().removesuffix("T00:00:00")
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = "" if cell is None else unescape(str(cell))
    return text.replace("\r\n", "\n").strip()


def row_items(
    header: Sequence[str], rows: NumberedRows, options: Options, findings: Findings
) -> Iterator[Item]:
    """Work out the columns' meanings from the first rows, and yield all rows as plain messages."""
    named = _named_cells([fold(name) for name in header], rows, findings)
    sample = list(islice(named, _SAMPLE_ROWS))
    columns = Columns(header, [cells for _, cells in sample], options, findings)
    for line, cells in chain(sample, named):
        yield Item(line, columns.message(cells), cells=cells)


def _named_cells(
    names: list[str], rows: NumberedRows, findings: Findings
) -> Iterator[tuple[int, dict[str, str]]]:
    """Key each row's cells by column. Pass over blank rows, code fences and repeated headers."""
    for line, raw in rows:
        cells = [cell.strip() for cell in raw]
        joined = "".join(cells)
        if not joined.strip("`") or [fold(cell) for cell in cells] == names:
            continue
        if any(cells[len(names) :]):
            many = f"{len(cells)} cells for {len(names)} columns"
            findings.skip(line, f"the row has {many}; quote text that holds the separator")
            continue
        findings.check_characters(joined)
        yield line, dict(zip(names, chain(cells, [""] * len(names)), strict=False))
