"""Read one file, whatever its format."""

import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO

from affectgraph.errors import FormatError
from affectgraph.loaders import former_ids
from affectgraph.loaders.aider import Aider
from affectgraph.loaders.chat_apps import ChatGpt, ClaudeAi
from affectgraph.loaders.cursor import Cursor
from affectgraph.loaders.gemini import Gemini
from affectgraph.loaders.json_stream import json_items
from affectgraph.loaders.loader import CodingAgent, FileContext, Findings, Item, Loader, Markdown
from affectgraph.loaders.opencode import OpenCode, database_items
from affectgraph.loaders.options import Options
from affectgraph.loaders.pi import Pi
from affectgraph.loaders.sequence import Sequencer
from affectgraph.loaders.sources import UNREADABLE, Source
from affectgraph.loaders.specstory import SpecStory
from affectgraph.loaders.table import csv_rows, find_header, row_items, workbook_items
from affectgraph.loaders.times import Times
from affectgraph.model.limits import MAX_RECORD
from affectgraph.model.messages import Message

FORMATS: tuple[type[Loader], ...] = (
    *(Pi, former_ids.CodexWithFormerIds, Gemini, former_ids.ClaudeCodeWithFormerIds, Cursor),
    *(OpenCode, Aider, SpecStory, ChatGpt, ClaudeAi, former_ids.PlainWithFormerIds),
)
LOADER_VERSION = 6
"""Raise it when a loader reads more or better. Files that were imported are then read again."""

_RECORDS_TO_RECOGNISE = 50
_CHARACTERS_TO_RECOGNISE = 20_000
_BYTES_TO_DETECT = 2**23
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16le", "utf-16be", "utf-32"),
    *("gb18030", "cp1252"),
)
_AMENDABLE = 500
_LIKE_JSON = re.compile(
    r'^[ \t\r\ufeff\x1e]*+(?:\{\s*(?:["\'}]|\w+\s*:|$)|\[\s*(?:[\[\]{"]|$))', re.M
)
_AMONG_PEOPLE = {
    "WhatsApp": re.compile(
        r"\A\W{0,3}\d{1,4}[/.-]\d\d?[/.-]\d{1,4},? .{0,4}\d\d?:\d\d.{0,9}(?:\]| -) "
    ),
    "Slack": re.compile(r'(?s)\A\s*\[(?=.*"type": ?"message")(?=.*"ts": ?"\d+\.\d+")(?!.*"role")'),
}


class Transcript:
    """Iterate it for messages. It raises only FormatError, and then the file counts for nothing."""

    def __init__(self, source: Source, options: Options) -> None:
        self.source = source
        self.options = options
        self.findings = Findings(source.name)
        self.format: str | None = None

    def __iter__(self) -> Iterator[Message]:
        def survey(scout: Times) -> None:
            deque(Transcript(self.source, self.options)._read(scout), maxlen=0)

        return self._read(Times(self.options.zone, self.options.date_order, survey))

    def _read(self, times: Times) -> Iterator[Message]:
        try:
            yield from self._messages(self._items(), times)
        except UNREADABLE as error:
            raise FormatError(str(getattr(error, "strerror", None) or error)) from error

    def _items(self) -> Iterator[Item]:
        """Yield the file's records or rows. JSON is UTF-8, unless the caller names an encoding."""
        encoding = self.options.encoding or "utf-8"
        if self.source.database:
            yield from database_items(self.source.path)
        elif self.source.workbook:
            with self.source.open() as raw:
                yield from workbook_items(raw, self.options, self.findings)
        elif self._is_json(self._start(encoding)):
            with self._open(encoding, errors="surrogateescape") as text:
                yield from json_items(text, self.findings)
        else:
            yield from self._text_items(self.options.encoding or self._detect_encoding())

    def _text_items(self, encoding: str) -> Iterator[Item]:
        """Yield a Markdown file as one item, or a table as its rows."""
        start = self._start(encoding)
        with self._open(encoding) as text:
            if _is_markdown(start):
                whole = text.read(MAX_RECORD + 1)
                if len(whole) > MAX_RECORD:
                    raise FormatError(f"it passes the limit of {MAX_RECORD:,} characters")
                self.findings.check_characters(whole)
                yield Item(1, Markdown(whole.lstrip("\ufeff")))
            elif header := find_header(start, self.options):
                rows = csv_rows(text, header, self.findings)
                yield from row_items(header.columns, rows, self.options, self.findings)
            elif _LIKE_JSON.search(start):
                raise FormatError(f"JSON must be UTF-8. Save it so, or pass --encoding {encoding}")
            else:
                raise _unknown_format("")

    @contextmanager
    def _open(self, encoding: str, errors: str = "replace") -> Iterator[IO[str]]:
        with self.source.open() as raw, io.TextIOWrapper(raw, encoding, errors) as text:
            yield text

    def _start(self, encoding: str) -> str:
        """Return the start of the file's text. Refuse the export of a chat among people."""
        with self._open(encoding) as text:
            start = text.read(_CHARACTERS_TO_RECOGNISE)
        for app, pattern in _AMONG_PEOPLE.items():
            if pattern.match(start):
                raise FormatError(
                    f"it looks like a {app} export, which is not read. Save it as a table of "
                    "conversation, role, text and time, and say who is the user with --user-is"
                )
        return start

    def _is_json(self, start: str) -> bool:
        may_be_json = bool(_LIKE_JSON.search(start)) or not start.strip("\ufeff").strip()
        return may_be_json and not (_is_markdown(start) or find_header(start, self.options))

    def _detect_encoding(self) -> str:
        """Ask chardet for the encoding of a table or a Markdown file."""
        import chardet

        with self.source.open() as raw:
            sample = raw.read(_BYTES_TO_DETECT)
        encoding = chardet.detect(
            sample, max_bytes=_BYTES_TO_DETECT, include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
        if not encoding or encoding == "ascii":  # the sample says nothing of the rest
            return "utf-8"
        if not encoding.startswith("utf"):
            self.findings.note(f"read as {encoding}; if that is wrong, pass --encoding")
        return encoding

    def _messages(self, items: Iterator[Item], times: Times) -> Iterator[Message]:
        """Find the loader that recognises one of the first items, and run it on them all."""
        head: list[Item] = []
        for item in islice(items, _RECORDS_TO_RECOGNISE):
            head.append(item)
            if kind := loader_for(item):
                self.format = kind.name
                loader = kind(FileContext(self.source, self.options, times, self.findings))
                loaded = _delayed(loader.load(chain(head, items), to_the_end=True))
                found = Sequencer(loader).prepare(loaded, self.source.modified)
                if isinstance(loader, CodingAgent):
                    found = loader.watch_for_drift(found)
                yield from found
                return
        if head or self.findings.skipped:
            faults = (f" (line {entry.line}: {entry.reason})" for entry in self.findings.skipped)
            raise _unknown_format(next(faults, ""))
        self.findings.leave_out("empty")


def loader_for(item: Item) -> type[Loader] | None:
    """Return the first loader that recognises an item."""
    return next((kind for kind in FORMATS if kind.recognises(item.value)), None)


def _is_markdown(start: str) -> bool:
    text = Markdown(start.lstrip("\ufeff"))
    return Aider.recognises(text) or SpecStory.recognises(text)


def _delayed(messages: Iterator[Message]) -> Iterator[Message]:
    """Hold the last messages back, so that a loader can amend one from a later record."""
    held: deque[Message] = deque()
    for message in messages:
        held.append(message)
        if len(held) > _AMENDABLE:
            yield held.popleft()
    yield from held


def _unknown_format(fault: str) -> FormatError:
    known = "; ".join(kind.name for kind in FORMATS)
    return FormatError(f"not in a known format{fault}. The known formats are: {known}")
