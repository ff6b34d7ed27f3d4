"""The journal: a SQLite file of writes that Neo4j has yet to take, shared by a home's processes.

It also mirrors each session's log, so that a denial still holds when Neo4j is out of reach.
"""

import json
import sqlite3
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from affectgraph.errors import StorageError

_VERSION = 1
_SET_ASIDE = "set aside"
_DAMAGED = "journal.sqlite.damaged-"
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS queue (
    number INTEGER PRIMARY KEY AUTOINCREMENT, user, scenario, kind, payload, address, failure
);
CREATE TABLE IF NOT EXISTS mirror (
    number INTEGER PRIMARY KEY AUTOINCREMENT, user, scenario, payload
);
CREATE INDEX IF NOT EXISTS by_session ON mirror (user, scenario);
PRAGMA user_version = {_VERSION};
"""
# A scenario's later writes wait behind one that was refused.
_WAITING = """
SELECT number, user, scenario, kind, payload FROM queue
WHERE address IN (SELECT value FROM json_each(?)) AND user NOT IN (SELECT value FROM json_each(?))
    AND (user, ifnull(scenario, number)) NOT IN (
        SELECT user, ifnull(scenario, number) FROM queue WHERE failure NOT NULL
    )
ORDER BY number LIMIT ?
"""


class Entry(NamedTuple):
    """A write in the queue."""

    number: int
    user: str
    scenario: str | None
    kind: str
    payload: str


def _is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _is_sound(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db:
            return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.Error as error:
        if not _is_damage(error):
            raise
        return False


def _readable_rows(path: Path, table: str) -> Iterator[tuple[Any, ...]]:
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as db:
        yield from db.execute(f"SELECT * FROM {table}")


class Journal:
    """The file's two tables: the `queue` of writes, and the `mirror` of sessions."""

    def __init__(self, home: Path) -> None:
        self.path = home / "journal.sqlite"
        self._db: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                self._db = self._db or self._connect()
                with self._db:
                    yield self._db
        except (sqlite3.Error, OSError) as error:
            if _is_damage(error):
                self.close()  # the next use sets it aside
            raise StorageError(f"Cannot use the journal {self.path}: {error}.") from error

    def _connect(self) -> sqlite3.Connection:
        """Open the file. A damaged one is set aside, and a new one gets what can be read of it."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".opening")):
            if not self.path.exists() or _is_sound(self.path):
                return self._open_file()
            rows = {table: list(_readable_rows(self.path, table)) for table in ("queue", "mirror")}
            aside = self.path.with_name(f"{_DAMAGED}{datetime.now(UTC):%Y%m%d-%H%M%S}")
            for suffix in ("", "-wal"):
                with suppress(FileNotFoundError):
                    Path(f"{self.path}{suffix}").replace(f"{aside}{suffix}")
            Path(f"{self.path}-shm").unlink(missing_ok=True)
            db = self._open_file()
            with db:
                for table, saved in rows.items():
                    for row in saved:
                        places = ", ".join("?" * len(row))
                        db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({places})", row)
            return db

    def damaged(self) -> list[Path]:
        """List the damaged files that were set aside, the present one too if it is one."""
        self.addresses()
        return sorted(self.path.parent.glob(f"{_DAMAGED}*"))

    def purge(self, user: str) -> None:
        """Empty SQLite's log, and the damaged files that name a user, as both hold old text."""
        for path in self.damaged():
            if user.encode() in path.read_bytes():
                path.write_bytes(b"")
        if self.path.exists():
            with self._open() as db:
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _open_file(self) -> sqlite3.Connection:
        if not self.path.exists():  # opening and closing it would drop this process's file locks
            self.path.touch(mode=0o600)
        db = sqlite3.connect(self.path, timeout=30, check_same_thread=False)
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > _VERSION:
            raise StorageError(f"{self.path} is from a newer release: upgrade affectgraph.")
        if version < _VERSION:
            db.executescript(_SCHEMA)
        # A write then survives its process without waiting for the disk.
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;")
        return db

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    def append(
        self, user: str, scenario: str | None, kind: str, payload: str, address: str
    ) -> None:
        with self._open() as db:
            row = (user, scenario, kind, payload, address)
            db.execute("INSERT INTO queue VALUES (NULL, ?, ?, ?, ?, ?, NULL)", row)
            if kind == "change":
                db.execute("INSERT INTO mirror VALUES (NULL, ?, ?, ?)", (user, scenario, payload))

    def addresses(self) -> list[str]:
        """Those of the servers that the waiting writes were made for."""
        if not self.path.exists():
            return []
        with self._open() as db:
            query = "SELECT DISTINCT address FROM queue WHERE kind IN ('message', 'change')"
            return [row[0] for row in db.execute(query)]

    def waiting(
        self, addresses: Collection[str], passed_over: Collection[str], limit: int
    ) -> list[Entry]:
        with self._open() as db:
            rows = db.execute(
                _WAITING, (json.dumps([*addresses]), json.dumps([*passed_over]), limit)
            )
            return [Entry(*row) for row in rows]

    def finish(self, entries: Sequence[Entry], failure: str | None = None) -> None:
        """Drop what was stored. What was refused waits for a retry, with the reason."""
        with self._open() as db:
            if failure is None:
                db.executemany("DELETE FROM queue WHERE number = ?", (e[:1] for e in entries))
            else:
                rows = ((failure, entry.number) for entry in entries)
                db.executemany("UPDATE queue SET failure = ? WHERE number = ?", rows)

    def set_aside(self, entries: Sequence[Entry], reason: str) -> None:
        """Keep these writes, under an address that no server has."""
        with self._open() as db:
            rows = ((_SET_ASIDE, f"{_SET_ASIDE}: {reason}", entry.number) for entry in entries)
            db.executemany("UPDATE queue SET kind = ?, address = ? WHERE number = ?", rows)

    def unreported(self, user: str) -> list[str]:
        """Why writes were set aside since this was last asked."""
        with self._open() as db:
            query = (
                "UPDATE queue SET kind = 'reported' WHERE user = ? AND kind = ? RETURNING address"
            )
            return [f"A write was {row[0]}" for row in db.execute(query, (user, _SET_ASIDE))]

    def retry_refused(self, user: str) -> None:
        with self._open() as db:
            db.execute(
                "UPDATE queue SET failure = NULL WHERE user = ? AND failure NOT NULL", (user,)
            )

    def backlog(self, user: str, addresses: Collection[str]) -> dict[str | None, int]:
        """How many of a user's writes wait (None), or were refused for each reason."""
        with self._open() as db:
            query = """SELECT failure, count(*) FROM queue
                WHERE user = ? AND address IN (SELECT value FROM json_each(?)) GROUP BY failure"""
            return dict(db.execute(query, (user, json.dumps([*addresses]))))

    def unsent_changes(self, user: str, session: str) -> list[tuple[str, str]]:
        with self._open() as db:
            query = "SELECT address, payload FROM queue WHERE user = ? AND scenario = ?"
            return list(db.execute(f"{query} AND kind = 'change' ORDER BY number", (user, session)))

    def mirrored(self, user: str, session: str, after: int = 0) -> dict[int, str]:
        with self._open() as db:
            query = "SELECT number, payload FROM mirror WHERE user = ? AND scenario = ?"
            return dict(
                db.execute(f"{query} AND number > ? ORDER BY number", (user, session, after))
            )

    def mirror(
        self, user: str, session: str, payloads: Sequence[str], seen: dict[int, str]
    ) -> None:
        """Replace a session's mirror, unless it has grown since it was `seen`."""
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            where = "FROM mirror WHERE user = ? AND scenario = ?"
            (last,) = db.execute(f"SELECT max(number) {where}", (user, session)).fetchone()
            if last == max(seen, default=None):
                db.execute(f"DELETE {where}", (user, session))
                rows = ((user, session, payload) for payload in payloads)
                db.executemany("INSERT INTO mirror VALUES (NULL, ?, ?, ?)", rows)

    def sessions(self, user: str, table: str) -> list[str]:
        """Those in the `mirror`, or with changes in the `queue`, latest first."""
        source = "mirror WHERE" if table == "mirror" else "queue WHERE kind = 'change' AND"
        with self._open() as db:
            query = f"SELECT scenario FROM {source} user = ? GROUP BY 1 ORDER BY max(number) DESC"
            return [row[0] for row in db.execute(query, (user,))]

    def erase(self, user: str, scenario: str | None) -> None:
        """With no scenario, all of the user."""
        if not self.path.exists():
            return
        with self._open() as db:
            for table in ("queue", "mirror"):
                where = "user = :user AND (:scenario IS NULL OR scenario = :scenario)"
                db.execute(
                    f"DELETE FROM {table} WHERE {where}", {"user": user, "scenario": scenario}
                )
