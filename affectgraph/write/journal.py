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
_TABLES = ("queue", "mirror")
_LISTED = "(SELECT value FROM json_each(?))"
_SESSION = "user = ? AND scenario = ?"
_MIRROR = "INSERT INTO mirror VALUES (NULL, ?, ?, ?)"
# A scenario's later writes wait behind one that was refused.
_WAITING = f"""
SELECT number, user, scenario, kind, payload FROM queue
WHERE address IN {_LISTED} AND user NOT IN {_LISTED}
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


def _numbers(entries: Sequence[Entry]) -> str:
    return json.dumps([entry.number for entry in entries])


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
        """Yield the connection in a transaction, and turn its errors into `StorageError`."""
        try:
            with self._lock:
                self._db = self._db or self._connect()
                with self._db:
                    yield self._db
        except (sqlite3.Error, OSError) as error:
            if _is_damage(error):
                self.close()  # the next use sets it aside
            raise StorageError(f"Cannot use the journal {self.path}: {error}.") from error

    def _run(self, query: str, *values: object) -> list[Any]:
        """Run one statement in a transaction of its own, and return its rows."""
        with self._open() as db:
            return db.execute(query, values).fetchall()

    def _connect(self) -> sqlite3.Connection:
        """Open the file. A damaged one is set aside, and a new one gets what can be read of it."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".opening")):
            if not self.path.exists() or _is_sound(self.path):
                return self._open_file()
            rows = {table: list(_readable_rows(self.path, table)) for table in _TABLES}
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
        """Close the file. The next use opens it again."""
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    def append(
        self, user: str, scenario: str | None, kind: str, payload: str, address: str
    ) -> None:
        """Queue a write for the server at `address`. A session's change is mirrored too."""
        with self._open() as db:
            row = (user, scenario, kind, payload, address)
            db.execute("INSERT INTO queue VALUES (NULL, ?, ?, ?, ?, ?, NULL)", row)
            if kind == "change":
                db.execute(_MIRROR, (user, scenario, payload))

    def addresses(self) -> list[str]:
        """List the addresses of the servers that the waiting writes were made for."""
        query = "SELECT DISTINCT address FROM queue WHERE kind IN ('message', 'change')"
        return [address for (address,) in self._run(query)] if self.path.exists() else []

    def waiting(self, addresses: Collection[str], held: Collection[str], limit: int) -> list[Entry]:
        """Return the next writes for these addresses, but none of the `held` users'."""
        rows = self._run(_WAITING, json.dumps([*addresses]), json.dumps([*held]), limit)
        return [Entry(*row) for row in rows]

    def finish(self, entries: Sequence[Entry]) -> None:
        """Delete writes that were stored."""
        self._run(f"DELETE FROM queue WHERE number IN {_LISTED}", _numbers(entries))

    def refuse(self, entries: Sequence[Entry], reason: str) -> None:
        """Keep writes that failed, until `retry_refused`."""
        query = f"UPDATE queue SET failure = ? WHERE number IN {_LISTED}"
        self._run(query, reason, _numbers(entries))

    def retry_refused(self, user: str) -> None:
        """Let a user's refused writes be tried again."""
        self._run("UPDATE queue SET failure = NULL WHERE user = ? AND failure NOT NULL", user)

    def set_aside(self, entries: Sequence[Entry], reason: str) -> None:
        """Keep writes for good, under an address that no server has."""
        query = f"UPDATE queue SET kind = ?, address = ? WHERE number IN {_LISTED}"
        self._run(query, _SET_ASIDE, f"{_SET_ASIDE}: {reason}", _numbers(entries))

    def unreported(self, user: str) -> list[str]:
        """Say why writes were set aside since this was last asked."""
        query = "UPDATE queue SET kind = 'reported' WHERE user = ? AND kind = ? RETURNING address"
        return [f"A write was {reason}" for (reason,) in self._run(query, user, _SET_ASIDE)]

    def backlog(self, user: str, addresses: Collection[str]) -> dict[str | None, int]:
        """Count a user's writes that wait (None), and those refused for each reason."""
        query = f"SELECT failure, count(*) FROM queue WHERE user = ? AND address IN {_LISTED}"
        return dict(self._run(f"{query} GROUP BY failure", user, json.dumps([*addresses])))

    def unsent_changes(self, user: str, session: str) -> list[tuple[str, str]]:
        """Return the address and payload of each of a session's changes in the queue."""
        query = f"SELECT address, payload FROM queue WHERE {_SESSION} AND kind = 'change'"
        return self._run(f"{query} ORDER BY number", user, session)

    def mirrored(self, user: str, session: str, after: int = 0) -> dict[int, str]:
        """Return a session's mirrored changes by their number."""
        query = f"SELECT number, payload FROM mirror WHERE {_SESSION} AND number > ? ORDER BY 1"
        return dict(self._run(query, user, session, after))

    def mirror(
        self, user: str, session: str, payloads: Sequence[str], seen: dict[int, str]
    ) -> None:
        """Replace a session's mirror, unless it has grown since it was `seen`."""
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            query = f"SELECT max(number) FROM mirror WHERE {_SESSION}"
            if db.execute(query, (user, session)).fetchone()[0] == max(seen, default=None):
                db.execute(f"DELETE FROM mirror WHERE {_SESSION}", (user, session))
                db.executemany(_MIRROR, ((user, session, payload) for payload in payloads))

    def sessions(self, user: str, table: str) -> list[str]:
        """List the sessions in the `mirror`, or with changes in the `queue`, latest first."""
        source = "mirror WHERE" if table == "mirror" else "queue WHERE kind = 'change' AND"
        query = f"SELECT scenario FROM {source} user = ? GROUP BY 1 ORDER BY max(number) DESC"
        return [name for (name,) in self._run(query, user)]

    def erase(self, user: str, scenario: str | None) -> None:
        """Delete a scenario's rows, or with None all of a user's."""
        where = "user = :user AND (:scenario IS NULL OR scenario = :scenario)"
        values = {"user": user, "scenario": scenario}
        if self.path.exists():
            with self._open() as db:
                for table in _TABLES:
                    db.execute(f"DELETE FROM {table} WHERE {where}", values)

    def damaged(self) -> list[Path]:
        """List the damaged files that were set aside, the present one too if it is one."""
        self.addresses()  # opening the file checks it
        return sorted(self.path.parent.glob(f"{_DAMAGED}*"))

    def purge(self, user: str) -> None:
        """Empty SQLite's log, and the damaged files that name a user, as both hold old text."""
        for path in self.damaged():
            if user.encode() in path.read_bytes():
                path.write_bytes(b"")
        if self.path.exists():
            self._run("PRAGMA wal_checkpoint(TRUNCATE)")
