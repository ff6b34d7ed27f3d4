"""Read one file, whatever its format."""

import io
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, tzinfo
from itertools import chain
from lzma import LZMAError
from typing import get_args
from zipfile import BadZipFile

from affectgraph.errors import FormatError, InvalidInputError
from affectgraph.loaders.base import BadRecordError, Findings, Format, Item
from affectgraph.loaders.chatgpt import ChatGpt
from affectgraph.loaders.claude_ai import ClaudeAi
from affectgraph.loaders.claude_code import ClaudeCode
from affectgraph.loaders.codex import Codex
from affectgraph.loaders.decoding import detect_encoding
from affectgraph.loaders.json_stream import json_items
from affectgraph.loaders.pi import Pi
from affectgraph.loaders.plain import Plain
from affectgraph.loaders.sequence import in_sequence
from affectgraph.loaders.sources import Source
from affectgraph.loaders.table import find_header, table_items
from affectgraph.loaders.times import DateOrder, Times
from affectgraph.model.limits import check_choice
from affectgraph.model.messages import Message

FORMATS: tuple[type[Format], ...] = (Pi, Codex, ClaudeCode, ChatGpt, ClaudeAi, Plain)

_RECORDS_TO_RECOGNISE = 50
_SNIFFED = 20_000
# RuntimeError is how zipfile reports encryption and unknown compression.
_UNREADABLE = (OSError, UnicodeError, EOFError, RuntimeError, BadZipFile, zlib.error, LZMAError)


@dataclass(frozen=True)
class Options:
    zone: tzinfo = UTC
    date_order: DateOrder | None = None
    encoding: str | None = None

    @classmethod
    def checked(cls, zone: tzinfo, date_order: str | None, encoding: str | None) -> "Options":
        try:
            "".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise InvalidInputError(f"There is no text encoding called {encoding!r}.") from None
        order = (
            None
            if date_order is None
            else check_choice(date_order, "The date order", get_args(DateOrder))
        )
        return cls(zone, order, encoding)


class Transcript:
    """Iterate it for messages. It raises only FormatError, and then the file counts for nothing."""

    def __init__(self, source: Source, options: Options) -> None:
        self.source, self.options = source, options
        self.findings = Findings(source.name)
        self.format: str | None = None

    def __iter__(self) -> Iterator[Message]:
        def survey(scout: Times) -> None:
            deque(Transcript(self.source, self.options)._read(scout), maxlen=0)

        return self._read(Times(self.options.zone, self.options.date_order, survey))

    def _read(self, times: Times) -> Iterator[Message]:
        try:
            with self._open() as stream:
                header = find_header(stream.read(_SNIFFED))
                stream.seek(0)
                items = (
                    table_items(stream, header, self.findings)
                    if header
                    else json_items(stream, self.findings)
                )
                yield from self._messages(items, times)
        except _UNREADABLE as error:
            raise FormatError(str(getattr(error, "strerror", None) or error)) from error

    def _open(self) -> io.TextIOWrapper:
        encoding = self.options.encoding
        if encoding is None:
            with self.source.open() as raw:
                encoding = detect_encoding(raw)
            if not encoding.startswith("utf"):
                self.findings.note(f"read as {encoding}; if that is wrong, pass --encoding")
        return io.TextIOWrapper(self.source.open(), encoding, errors="replace")

    def _messages(self, items: Iterator[Item], times: Times) -> Iterator[Message]:
        head: list[Item] = []
        for item in items:
            head.append(item)
            if kind := next((f for f in FORMATS if f.recognises(item.value)), None):
                self.format = kind.name
                fed = self._feed(kind(self.source.stem, times, self.findings), chain(head, items))
                fallback = self.source.modified
                yield from in_sequence(fed, fallback, self.findings, coding_agent=kind.coding_agent)
                return
            if len(head) == _RECORDS_TO_RECOGNISE:
                break
        if not head and not self.findings.skipped:
            self.findings.skip(None, "empty", error=False)
            return
        fault = next((f" (line {s.line}: {s.reason})" for s in self.findings.skipped), "")
        known = "; ".join(kind.name for kind in FORMATS)
        raise FormatError(f"not in a known format{fault}. The known formats are: {known}")

    def _feed(self, loader: Format, items: Iterator[Item]) -> Iterator[Message]:
        for item in items:
            try:
                yield from loader.feed(item)
            except BadRecordError as error:
                self.findings.skip(item.line, str(error))
