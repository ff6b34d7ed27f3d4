"""Read the sheets of an .xlsx workbook as tables."""

import warnings
from collections.abc import Iterator
from datetime import date, time
from itertools import chain, islice
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from affectgraph.errors import FormatError
from affectgraph.loaders.base import Findings, Item
from affectgraph.loaders.columns import names_columns
from affectgraph.loaders.options import Options
from affectgraph.loaders.table import TITLE_LINES, row_items

_WIDEST = 500
# openpyxl has no error of its own for a damaged workbook.
_DAMAGED = (ParseError, ValueError, TypeError, LookupError, AttributeError)


def workbook_items(stream: IO[bytes], options: Options, findings: Findings) -> Iterator[Item]:
    """A sheet that is no table of messages is passed over, unless all are."""
    refusals: list[FormatError] = []
    read = False
    for number, (name, rows) in enumerate(_sheets(stream)):
        head = [row for row in islice(rows, TITLE_LINES) if any(row[1])]
        if not head:
            continue
        line, header = max(head, key=lambda row: names_columns(row[1], options))
        below = chain((row for row in head if row[0] > line), rows)
        if not names_columns(header, options):  # a cover sheet, whose rows are no faults
            below = chain()
        try:
            for item in row_items(header, below, options, findings):
                read = True
                yield item._replace(array=number)
        except FormatError as error:
            refusals.append(FormatError(f'in the sheet "{name}", {error}'))
            findings.skip(None, str(refusals[-1]), error=names_columns(header, options) > 1)
    if refusals and not read:
        raise refusals[0]


def _sheets(stream: IO[bytes]) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = load_workbook(stream, read_only=True, data_only=True)
    except _DAMAGED as error:
        raise FormatError(f"the workbook is damaged: {error}") from error
    for sheet in book.worksheets:
        yield sheet.title, _rows(sheet)


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # exporters often state them wrongly
    try:
        for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
            yield line, [_text(cell) for cell in row[:_WIDEST]]
    except _DAMAGED as error:
        raise FormatError(f"the workbook is damaged: {error}") from error


def _text(cell: object) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(cell, date | time):
        return cell.isoformat().removesuffix("T00:00:00")
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = "" if cell is None else unescape(str(cell))
    return text.replace("\r\n", "\n").strip()
