"""Put messages that come one to a row into conversations, each in time order."""

import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby, pairwise

from affectgraph.errors import StorageError
from affectgraph.loaders.loader import Findings
from affectgraph.model.messages import Message


def _time_steps(conversation: Iterable[Message]) -> Counter[bool]:
    """Count how often the time goes forward (True) and back (False)."""
    times = [message.at for message in conversation if message.at]
    return Counter(after > before for before, after in pairwise(times) if after != before)


def in_time_order(conversation: list[Message], *, newest_first: bool = False) -> list[Message]:
    """Reverse a conversation that runs backwards, and sort one that is shuffled.

    One step back is a clock's fault. `newest_first` decides when the times do not.
    """
    steps = _time_steps(conversation)
    if steps[False] > steps[True] or (newest_first and steps[False] == steps[True]):
        conversation = conversation[::-1]
    shuffled = min(steps[True], steps[False]) > max(1, steps.total() / 5)
    if shuffled and all(message.at for message in conversation):
        return sorted(conversation, key=lambda message: message.at or 0)
    return conversation


class LooseMessages:
    """Holds a file's rows on disk, since those of one conversation can be anywhere in it."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._db: sqlite3.Connection | None = None
        self._numbers: dict[str | None, int] = {}

    def add(self, messages: Iterable[Message]) -> None:
        """Write messages to the temporary file."""
        if self._db is None:
            self._db = sqlite3.connect("")  # a private temporary file
            self._db.execute("CREATE TABLE rows (conversation INTEGER, message BLOB)")
        rows = [
            (self._numbers.setdefault(m.scenario_id, len(self._numbers)), pickle.dumps(m))
            for m in messages
        ]
        try:
            self._db.executemany("INSERT INTO rows VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise temporary_file_error(error) from error

    def conversations(self) -> Iterator[list[Message]]:
        """Yield each conversation in time order, and delete the temporary file."""
        if self._db is None:
            return
        with closing(self._db) as db:
            steps = sum(map(_time_steps, _grouped(db)), Counter[bool]())
            for conversation in _grouped(db):
                ordered = in_time_order(conversation, newest_first=steps[False] > steps[True])
                yield self._with_one_user(ordered)

    def _with_one_user(self, conversation: list[Message]) -> list[Message]:
        """File a conversation under its person, where the `user` column names each speaker."""
        if len({message.user for message in conversation}) == 1:
            return conversation
        people = [m.user for m in conversation if m.role == "user" and m.user]
        owner = people[0] if people else None
        for message in conversation:
            if message.unnamed and message.role == "user":  # one long log of several people
                owner = message.user or owner
            message.user = owner
        self._findings.note(
            'the "user" column differs within a conversation, so it is read as the speaker'
        )
        return conversation


def _grouped(db: sqlite3.Connection) -> Iterator[list[Message]]:
    rows = db.execute("SELECT * FROM rows ORDER BY conversation, rowid")
    for _, group in groupby(rows, lambda row: row[0]):
        yield [pickle.loads(packed) for _, packed in group]


def temporary_file_error(error: Exception) -> StorageError:
    """Return the error for a temporary file that cannot be written."""
    return StorageError(
        f"Cannot write the import's temporary file: {error}. Free some space, or set TMPDIR."
    )
