"""Hold an import's messages on disk, so that memory stays flat however large the files are.

They are read in by file, handed out by conversation to be checked against the store, and those
that are accepted are handed out again in time order.
"""

import pickle
import sqlite3
import struct
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from affectgraph.loaders.rows import temporary_file_error
from affectgraph.model.bundles import in_batches
from affectgraph.model.messages import Message

_BATCH_MESSAGES = 1000
_BATCH_BYTES = 4_000_000
_TIME = struct.Struct(">d?")  # big-endian, so the bytes sort by time, and then copies last
_TIMES_COMPARED = 5000
_TABLES = """
CREATE TABLE read (conversation INTEGER, message BLOB);
CREATE INDEX by_conversation ON read (conversation);
CREATE TABLE conversations (number INTEGER, user TEXT, times BLOB);
CREATE TABLE accepted (
    user TEXT, id TEXT, scenario TEXT, source TEXT, at REAL, message BLOB,
    UNIQUE (user, id)
);
CREATE INDEX by_scenario ON accepted (user, scenario);
"""


class Spool:
    """One import's messages, in a temporary SQLite file."""

    def __init__(self) -> None:
        # An empty name is a private temporary file that vanishes even if the process is killed.
        self._db = sqlite3.connect("")
        self._db.executescript(_TABLES)
        self.conversations = 0
        self.projects: set[str | None] = set()
        self.size = 0
        """How many messages were accepted."""

    def close(self) -> None:
        """Delete the file."""
        self._db.close()

    def add(self, messages: Iterable[Message], user: str | None, default_user: str) -> None:
        """Add all of a file's messages, or none if reading raises. `user` overrides their own."""
        numbers: dict[tuple[str, str | None, bool], int] = {}
        times: dict[int, bytearray] = {}

        def rows() -> Iterator[tuple[int, bytes]]:
            for m in messages:
                self.projects.add(m.project)
                key = (user or m.user or default_user, m.scenario_id, m.unnamed)
                number = numbers.setdefault(key, self.conversations + len(numbers))
                packed = times.setdefault(number, bytearray())
                if m.at and len(packed) < _TIME.size * _TIMES_COMPARED and not m.by_content:
                    packed += _TIME.pack(m.at.timestamp(), m.copied)
                elif m.at and not packed:
                    packed += struct.pack(">d", m.at.timestamp())
                yield number, pickle.dumps(m)

        with self._writing():
            self._db.executemany("INSERT INTO read VALUES (?, ?)", rows())
            listed = [(number, key[0], times[number]) for key, number in numbers.items()]
            self._db.executemany("INSERT INTO conversations VALUES (?, ?, ?)", listed)
        self.conversations += len(numbers)

    def in_order(self) -> list[tuple[str, int]]:
        """List each conversation's user and number, by its times: a parent before its forks."""
        query = "SELECT user, number FROM conversations ORDER BY user, times, number"
        return self._db.execute(query).fetchall()

    def conversation(self, number: int) -> list[Message]:
        """Return a conversation's messages as they were read."""
        query = "SELECT message FROM read WHERE conversation = ? ORDER BY rowid"
        return self._messages(query, number)

    def accept(self, user: str, messages: Iterable[Message]) -> None:
        """Keep new messages for storing. An id counts once."""
        rows = (
            (user, m.id, m.scenario_id, m.source, m.at and m.at.timestamp(), pickle.dumps(m))
            for m in messages
        )
        query = "INSERT OR IGNORE INTO accepted VALUES (?, ?, ?, ?, ?, ?)"
        with self._writing():
            self.size += max(self._db.executemany(query, rows).rowcount, 0)

    def accepted(self, user: str, scenario: str) -> list[Message]:
        """Return the messages that were accepted for a scenario."""
        query = "SELECT message FROM accepted WHERE user = ? AND scenario = ? ORDER BY rowid"
        return [m for m in self._messages(query, user, scenario) if m.kind == "message"]

    def homes(self, user: str, ids: Iterable[str]) -> dict[str, str]:
        """Return the scenario of each of these ids that was accepted."""
        query = "SELECT id, scenario FROM accepted WHERE user = ? AND id = ?"
        return dict(row for name in ids for row in self._db.execute(query, (user, name)))

    def holding(self, user: str, prefixes: Sequence[str], source: str | None) -> list[str]:
        """Find the scenarios of other files whose event ids have the most of these prefixes."""
        query = (
            "SELECT DISTINCT scenario FROM (SELECT scenario, source FROM accepted "
            "WHERE user = ? AND id > ? AND id < ? LIMIT 200) WHERE source != ?"
        )
        found: Counter[str] = Counter()
        for prefix in prefixes:
            rows = self._db.execute(query, (user, prefix, f"{prefix}.", source))
            found.update(name for (name,) in rows)
        return [name for name, _ in found.most_common(5)]

    def batches(self) -> Iterator[tuple[str, list[Message]]]:
        """Yield the accepted messages in batches: one user's at a time, in time order."""
        rows = self._db.execute("SELECT user, message FROM accepted ORDER BY user, at, rowid")
        for user, own in groupby(rows, lambda row: row[0]):
            pickled = (packed for _, packed in own)
            for batch in in_batches(pickled, len, _BATCH_MESSAGES, _BATCH_BYTES):
                yield user, list(map(pickle.loads, batch))

    def _messages(self, query: str, *values: object) -> list[Message]:
        return [pickle.loads(packed) for (packed,) in self._db.execute(query, values)]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            raise temporary_file_error(error) from error
