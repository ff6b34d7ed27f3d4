"""Merge the messages of many files into time order, on disk, so that memory stays flat."""

import dataclasses
import json
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from affectgraph.errors import StorageError
from affectgraph.model.messages import Message

_FIELDS = [field.name for field in dataclasses.fields(Message) if field.name != "at"]
_BATCH_MESSAGES = 1000
_BATCH_CHARACTERS = 4_000_000


class Spool:
    def __init__(self) -> None:
        # An empty name is a private temporary file that vanishes even if the process is killed.
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE spool (user TEXT, at REAL, message TEXT)")
        self.size = 0

    def close(self) -> None:
        self._db.close()

    def add(self, messages: Iterable[Message], user: str | None, default_user: str) -> None:
        """All of them, or none if the iteration raises. `user` overrides the messages' own."""
        rows = (
            (
                user or m.user or default_user,
                m.at and m.at.timestamp(),
                json.dumps([getattr(m, name) for name in _FIELDS], ensure_ascii=False),
            )
            for m in messages
        )
        try:
            with self._db:
                added = self._db.executemany("INSERT INTO spool VALUES (?, ?, ?)", rows).rowcount
        except sqlite3.OperationalError as error:
            raise StorageError(
                f"Cannot write the import's temporary file: {error}. Free some space, or set "
                "TMPDIR."
            ) from error
        self.size += max(added, 0)

    def batches(self) -> Iterator[tuple[str, list[Message]]]:
        """One user's messages at a time. Equal times keep the order in which they were added."""
        self._db.execute("CREATE INDEX in_order ON spool (user, at)")
        batch: list[Message] = []
        owner, characters = "", 0
        for user, at, packed in self._db.execute("SELECT * FROM spool ORDER BY user, at, rowid"):
            full = len(batch) >= _BATCH_MESSAGES or characters > _BATCH_CHARACTERS
            if batch and (full or user != owner):
                yield owner, batch
                batch, characters = [], 0
            fields = dict(zip(_FIELDS, json.loads(packed), strict=True))
            batch.append(Message(at=datetime.fromtimestamp(at, UTC), **fields))
            owner, characters = user, characters + len(packed)
        if batch:
            yield owner, batch
