"""Read a transcript that is still being written, each time from where the last reading ended."""

import io
import json
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

from affectgraph.errors import FormatError
from affectgraph.loaders.files import Transcript, loader_for
from affectgraph.loaders.json_stream import json_items
from affectgraph.loaders.loader import CodingAgent, FileContext, Findings, Item
from affectgraph.loaders.opencode import database_items
from affectgraph.loaders.options import Options
from affectgraph.loaders.sequence import Sequencer
from affectgraph.loaders.sources import Source, find_sources
from affectgraph.loaders.times import Times
from affectgraph.model.limits import MAX_RECORD
from affectgraph.model.messages import Message

_BLOCK_BYTES = 2**24
_COMPARED_BYTES = 256


class Tail:
    """One conversation's loader, kept between readings. `folder` is where its hook ran."""

    def __init__(self, path: Path, options: Options, conversation: str, folder: str) -> None:
        self.path = path
        self.options = options
        self._conversation = conversation
        self._folder = folder
        self._start_over()

    def _start_over(self) -> None:
        self._loader: CodingAgent | None = None
        self._position = self._line = 0
        self._last_bytes = b""

    def new_messages(self) -> Iterator[list[Message]]:
        """Yield batches of new messages. A file that cannot be read by its end is read whole."""
        for source in find_sources([self.path]):
            if not isinstance(source, Source):
                if source.error:
                    raise FormatError(source.reason)
            elif source.database:
                yield from self._batch(source, self._new_rows(source))
            elif self.path.suffix == ".jsonl" and (yield from self._new_lines(source)):
                return
            else:
                yield list(Transcript(source, self.options))

    def _new_rows(self, source: Source) -> list[Item]:
        """Read OpenCode's new messages, and the last two again, which may have changed since."""
        items = list(database_items(source.path, self._conversation, self._position))
        if len(items) > 2:
            self._position = int(items[-2].value["messages"][0]["info"]["time"]["created"])
        return items

    def _new_lines(self, source: Source) -> Generator[list[Message], None, bool]:
        """Yield the messages of the new lines, and return whether the file is a coding agent's."""
        with source.path.open("rb") as file:
            file.seek(self._position - len(self._last_bytes))
            if file.read(len(self._last_bytes)) != self._last_bytes:  # it was written anew
                self._start_over()
                file.seek(0)
            while block := _whole_records(file.read(_BLOCK_BYTES) + file.readline(MAX_RECORD)):
                text = io.StringIO(block.decode("utf-8", "replace"))
                items = json_items(text, Findings(source.name), self._line + 1)
                yield from self._batch(source, list(items))
                if not self._loader:
                    return False
                self._position += len(block)
                self._line += block.count(b"\n")
                self._last_bytes = block[-_COMPARED_BYTES:]
                file.seek(self._position)
        return True

    def _batch(self, source: Source, items: list[Item]) -> Iterator[list[Message]]:
        """Yield the items' messages as one batch, if they are a coding agent's and have any."""
        if not self._loader:
            kind = next(filter(None, map(loader_for, items)), None)
            if not (kind and issubclass(kind, CodingAgent)):
                return
            times = Times(self.options.zone)
            context = FileContext(source, self.options, times, Findings(source.name), self._folder)
            self._loader = kind(context)
            self._sequencer = Sequencer(self._loader)
        loaded = list(self._loader.load(items))
        copies = list(map(replace, loaded))  # the loader goes on comparing its own
        for message in copies:
            if message.role == "user" and message.at is None:
                message.at = source.modified
        if messages := list(self._sequencer.prepare(copies, source.modified)):
            yield messages


def _whole_records(block: bytes) -> bytes:
    """Cut off a last line that is still being written."""
    lines, newline, rest = block.rpartition(b"\n")
    try:
        json.loads(rest)
    except (ValueError, RecursionError):
        return lines + newline
    return block
