"""Read a transcript that is still being written, each time from where the last reading ended."""

import io
import json
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from affectgraph.errors import FormatError
from affectgraph.loaders import opencode
from affectgraph.loaders.base import CodingAgent, Context, Findings, Item
from affectgraph.loaders.files import Transcript, fed, format_of
from affectgraph.loaders.json_stream import json_items
from affectgraph.loaders.options import Options
from affectgraph.loaders.sequence import Conversations, in_sequence
from affectgraph.loaders.sources import Source, find_sources
from affectgraph.loaders.times import Times
from affectgraph.model.limits import MAX_RECORD
from affectgraph.model.messages import Message

_BLOCK, _COMPARED = 2**24, 256


class Tail:
    """One conversation's loader, kept between readings. `folder` is where its hook ran."""

    def __init__(self, path: Path, options: Options, conversation: str, folder: str) -> None:
        self.path, self.options = path, options
        self._conversation, self._folder = conversation, folder
        self._begin()

    def _begin(self) -> None:
        self._loader: CodingAgent | None = None
        self._known: Conversations = {}
        self._position, self._line, self._last_bytes = 0, 0, b""

    def new_messages(self) -> Iterator[list[Message]]:
        """In batches. A file that cannot be read by its end is read whole."""
        for source in find_sources([self.path]):
            if not isinstance(source, Source):
                if source.error:
                    raise FormatError(source.reason)
            elif source.database:
                yield from self._batch(source, self._new_rows(source))
            elif self.path.suffix == ".jsonl" and (yield from self._by_lines(source)):
                return
            else:
                yield list(Transcript(source, self.options))

    def _new_rows(self, source: Source) -> list[Item]:
        """A message changes until it is complete, so the last two are read again."""
        items = list(opencode.rows(source.path, self._conversation, self._position))
        if len(items) > 2:
            self._position = opencode.begun_at(items[-2])
        return items

    def _by_lines(self, source: Source) -> Generator[list[Message], None, bool]:
        """Says whether it is a coding agent's."""
        with source.path.open("rb") as file:
            file.seek(self._position - len(self._last_bytes))
            if file.read(len(self._last_bytes)) != self._last_bytes:  # it was written anew
                self._begin()
                file.seek(0)
            while block := _whole_records(file.read(_BLOCK) + file.readline(MAX_RECORD)):
                text = io.StringIO(block.decode("utf-8", "replace"))
                items = [
                    item._replace(line=item.line + self._line)
                    for item in json_items(text, Findings(source.name))
                ]
                yield from self._batch(source, items)
                if not self._loader:
                    return False
                self._position, self._line = (
                    self._position + len(block),
                    self._line + block.count(b"\n"),
                )
                self._last_bytes = block[-_COMPARED:]
                file.seek(self._position)
        return True

    def _batch(self, source: Source, items: list[Item]) -> Iterator[list[Message]]:
        if not self._loader:
            kind = next(filter(None, map(format_of, items)), None)
            if not (kind and issubclass(kind, CodingAgent)):
                return
            context = Context.of(
                source, Times(self.options.zone), Findings(source.name), self.options
            )
            self._loader = kind(context._replace(folder=self._folder))
        loader = self._loader
        read = list(_dated(list(fed(loader, items)), source))
        found = in_sequence(read, source.modified, loader.findings, True, self._known)
        if messages := list(found):
            yield messages


def _dated(messages: Iterable[Message], source: Source) -> Iterator[Message]:
    """Copies, as the loader goes on comparing its own. A prompt with no time is as of now."""
    for message in messages:
        undated = message.role == "user" and message.at is None
        yield replace(message, at=source.modified if undated else message.at)


def _whole_records(block: bytes) -> bytes:
    """Without a last line that is still being written."""
    lines, newline, rest = block.rpartition(b"\n")
    try:
        json.loads(rest)
    except (ValueError, RecursionError):
        return lines + newline
    return block
