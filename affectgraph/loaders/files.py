"""Read one file, whatever its format."""

import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from math import inf

from charset_normalizer import from_bytes

from affectgraph.errors import FormatError
from affectgraph.loaders import opencode
from affectgraph.loaders.aider import Aider
from affectgraph.loaders.base import BadRecordError, Context, Document, Findings, Format, Item
from affectgraph.loaders.chatgpt import ChatGpt
from affectgraph.loaders.claude_ai import ClaudeAi
from affectgraph.loaders.claude_code import ClaudeCode
from affectgraph.loaders.codex import Codex
from affectgraph.loaders.cursor import Cursor
from affectgraph.loaders.gemini import Gemini
from affectgraph.loaders.json_stream import json_items
from affectgraph.loaders.opencode import OpenCode
from affectgraph.loaders.options import Options
from affectgraph.loaders.packing import UNREADABLE
from affectgraph.loaders.pi import Pi
from affectgraph.loaders.plain import Plain
from affectgraph.loaders.sequence import in_sequence
from affectgraph.loaders.sources import Source
from affectgraph.loaders.specstory import SpecStory
from affectgraph.loaders.table import find_header, table_items
from affectgraph.loaders.times import Times
from affectgraph.loaders.workbook import workbook_items
from affectgraph.model.limits import MAX_RECORD
from affectgraph.model.messages import Message

FORMATS: tuple[type[Format], ...] = (
    *(Pi, Codex, Gemini, ClaudeCode, Cursor, OpenCode, Aider, SpecStory),
    *(ChatGpt, ClaudeAi, Plain),
)
LOADER_VERSION = 5
"""Raise it when a loader reads more or better. Files that were imported are then read again."""

_RECORDS_TO_RECOGNISE = 50
_SNIFFED = 20_000
_SAMPLE = 2**23
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp1252"]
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
        self.source, self.options = source, options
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
        if self.source.database:
            yield from opencode.rows(self.source.path)
            return
        if self.source.workbook:
            with self.source.open() as raw:
                yield from workbook_items(raw, self.options, self.findings)
            return
        with self.source.open() as raw, io.TextIOWrapper(raw, self._encoding(), "replace") as text:
            start = text.read(_SNIFFED)
            text.seek(0)
            for app, pattern in _AMONG_PEOPLE.items():
                if pattern.match(start):
                    raise FormatError(
                        f"it looks like a {app} export, which is not read. Save it as a table of "
                        "conversation, role, text and time, and say who is the user with --user-is"
                    )
            if format_of(Item(1, Document(start.lstrip("\ufeff")))) in (Aider, SpecStory):
                if len(whole := text.read(MAX_RECORD + 1)) > MAX_RECORD:
                    raise FormatError(f"it passes the limit of {MAX_RECORD:,} characters")
                yield Item(1, Document(whole.lstrip("\ufeff")))
            elif header := find_header(start, self.options):
                yield from table_items(text, header, self.options, self.findings)
            elif _LIKE_JSON.search(start) or not start.strip():
                yield from json_items(text, self.findings)
            else:
                raise _unknown("")

    def _encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        with self.source.open() as raw:
            sample = raw.read(_SAMPLE)
        if len(sample) == _SAMPLE or sample.startswith(b"{"):  # it may end inside a character
            sample = sample[: len(sample.rstrip(bytes(range(128, 256)))) // 2 * 2]
        fitting = from_bytes(
            sample, threshold=inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        # Its ranking alone takes a transcript with a few emoji for Windows-1252, and one with a
        # long run of a pair of characters for UTF-16.
        names = [match.encoding for match in fitting] or ["utf_8"]
        is_wide = names[0].startswith("utf") and b"\0" in sample
        encoding = "utf_8" if "utf_8" in names and not is_wide else names[0]
        if not encoding.startswith("utf"):
            self.findings.note(f"read as {encoding}; if that is wrong, pass --encoding")
        return encoding

    def _messages(self, items: Iterator[Item], times: Times) -> Iterator[Message]:
        head: list[Item] = []
        for item in items:
            head.append(item)
            if kind := format_of(item):
                self.format = kind.name
                loader = kind(Context.of(self.source, times, self.findings, self.options))
                read = _delayed(fed(loader, chain(head, items), to_the_end=True))
                found = in_sequence(
                    read, self.source.modified, self.findings, kind.coding_agent, {}
                )
                yield from loader.checked(found)
                return
            if len(head) == _RECORDS_TO_RECOGNISE:
                break
        if not head and not self.findings.skipped:
            self.findings.skip(None, "empty", error=False)
            return
        raise _unknown(next((f" (line {s.line}: {s.reason})" for s in self.findings.skipped), ""))


def format_of(item: Item) -> type[Format] | None:
    return next((kind for kind in FORMATS if kind.recognises(item.value)), None)


def fed(loader: Format, items: Iterable[Item], *, to_the_end: bool = False) -> Iterator[Message]:
    for item in items:
        try:
            yield from filter(None, map(loader.placed, loader.feed(item)))
        except BadRecordError as error:
            loader.findings.skip(item.line, str(error))
    yield from filter(None, map(loader.placed, loader.finish() if to_the_end else ()))


def _delayed(messages: Iterator[Message]) -> Iterator[Message]:
    """Hold the last messages back, so that a loader can amend one from a later record."""
    held: deque[Message] = deque()
    for message in messages:
        held.append(message)
        if len(held) > _AMENDABLE:
            yield held.popleft()
    yield from held


def _unknown(fault: str) -> FormatError:
    known = "; ".join(kind.name for kind in FORMATS)
    return FormatError(f"not in a known format{fault}. The known formats are: {known}")
