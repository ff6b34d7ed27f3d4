"""The connection to Neo4j, and transactions bound to one user. No driver type leaves here."""

import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import neo4j
import neo4j.graph
import tenacity
from neo4j import exceptions

from affectgraph import caller, cypher
from affectgraph.errors import InvalidInputError, StorageError
from affectgraph.graph import schema
from affectgraph.graph.codec import Row, Rows
from affectgraph.graph.local import local_server
from affectgraph.settings import Settings, without_login

T = TypeVar("T")
Tracer = Callable[[str, str, dict[str, Any]], None]
"""Called with each query's name, text and parameters."""

_LOST = (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.IncompleteCommit)
_HALTED = ("TransactionStartFailed", "TransactionLogError", "DatabaseUnavailable")
_ATTEMPTS = 4
_SMALL_WRITE = 30
_DEFAULT_DATABASE = "neo4j"
_SILENCE = 4  # seconds without an answer, after which Neo4j may have been restarted
_LONGEST_WAIT = 8  # seconds; a query's first run may itself be waiting for a user's lock


def _shape(value: Any) -> object:
    """Return a parameter's type and order of magnitude of size, by which Neo4j caches plans."""
    size = len(value) if isinstance(value, list | tuple | str) else 0
    return type(value), size and len(str(size - 1)) + (size > 1)


class PlanningGate:
    """Lets a query's first run go alone, while other threads wait for its plan to be cached.

    Neo4j plans a query for each request that arrives before then. After a restart under load, that
    can take all of its time for most of a minute.
    """

    def __init__(self) -> None:
        self._first: dict[object, threading.Event] = {}
        self._heard_at = 0.0

    @contextmanager
    def turn_of(self, name: str, parameters: Mapping[str, Any]) -> Iterator[None]:
        """Wait for the query's first run, unless this is that run."""
        if time.monotonic() - self._heard_at > _SILENCE:
            self._first = {}
            self._heard_at = time.monotonic()
        own = threading.Event()
        first = self._first.setdefault((name, *map(_shape, parameters.values())), own)
        if first is not own:
            first.wait(_LONGEST_WAIT)
        try:
            yield
            self._heard_at = time.monotonic()
        finally:
            first.set()


_planning = PlanningGate()


def _code(error: BaseException) -> str:
    return str(getattr(error, "code", None) or "")


def _is_schema_race(error: BaseException) -> bool:
    """Return whether another process that started at the same time was making the same index."""
    return "Schema" in _code(error) or "Deadlock" in _code(error)


def _is_transient(error: exceptions.Neo4jError | exceptions.DriverError) -> bool:
    """Return whether the work may succeed if it is run again.

    A write that waited for a user's lock finds its node gone if the user was forgotten.
    """
    return error.is_retryable() or _code(error).endswith("EntityNotFound")


def _database_to_use(driver: neo4j.Driver) -> str:
    """Return the login's home database, or `neo4j` if format 1 put the store there."""
    with suppress(exceptions.ClientError):
        if driver.execute_query(
            cypher.query("schema/version"), database_=_DEFAULT_DATABASE
        ).records:
            return _DEFAULT_DATABASE
    return (
        driver.execute_query(cypher.query("schema/version")).summary.database or _DEFAULT_DATABASE
    )


def _plain(value: Any) -> Any:
    """Turn a query's value into what JSON can hold. Packed bytes are shown by their size."""
    match value:
        case neo4j.graph.Path():
            steps = zip(value.relationships, value.nodes[1:], strict=True)
            return _plain([value.start_node, *(part for step in steps for part in step)])
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case list():
            return list(map(_plain, value))
        case bytes() | bytearray():
            return f"({len(value):,} bytes)"
    return value if isinstance(value, str | int | float | None) else str(value)


class Tx:
    """A transaction. It passes the user to every query, so that none can omit it."""

    def __init__(
        self,
        transaction: neo4j.Transaction | neo4j.ManagedTransaction | neo4j.Session,
        rows: Rows,
        tracer: Tracer,
    ) -> None:
        self._transaction = transaction
        self._tracer = tracer
        self.rows = rows

    def run(self, name: str, /, width: int = 0, **parameters: Any) -> list[Row]:
        """Run a named query, and return its rows."""
        text = cypher.query(name, width)
        parameters |= {"user": self.rows.user, "owner": self.rows.owner}
        self._tracer(name, text, parameters)
        with _planning.turn_of(name, parameters):
            result = self._transaction.run(text, parameters)
        keys = result.keys()
        return [dict(zip(keys, record, strict=True)) for record in result]

    def lock(self, event_ids: Collection[str], scenario_ids: Collection[str]) -> Row:
        """Take the user's write lock, and return the row of `ledger/lock`."""
        while True:
            (row,) = self.run("ledger/lock", events=list(event_ids), scenarios=list(scenario_ids))
            if row["persona"]:  # else the user was forgotten while this waited for their node
                return row

    def save(self, name: str, rows: list[Row], width: int = 0) -> None:
        """Run a query over `$rows`, if there are any."""
        if rows:
            self.run(name, width, rows=rows)

    def save_all(self, steps: Mapping[str, list[Row]], width: int, **parameters: Any) -> None:
        """Run several writes in order.

        Small ones share a round trip, the empty included, so that one plan serves every call.
        """
        if sum(map(len, steps.values())) > _SMALL_WRITE:
            for name, rows in steps.items():
                self.run(name, width, rows=rows, **parameters)
        else:
            numbered = {f"rows{i}": rows for i, rows in enumerate(steps.values())}
            self.run("+".join(steps), width, **numbered, **parameters)


class Database:
    """The connection. It opens on first use and after a server restart. Safe across threads."""

    def __init__(self, settings: Settings) -> None:
        self.local = None if settings.neo4j_uri else local_server(settings)
        self.tracer: Tracer | None = None
        self.on_connect: Callable[[], None] = lambda: None
        self._settings = settings
        self.home = settings.home
        self._driver: neo4j.Driver | None = None
        self._widths: set[int] = set()
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._lock = threading.RLock()
        self._checked = self._touched = 0.0
        self._pid = 0
        self.uri = settings.neo4j_uri or ""
        self.routes = self.uri.startswith("neo4j")
        """Whether it may be a cluster."""
        self._name = settings.neo4j_database if settings.neo4j_uri else _DEFAULT_DATABASE
        self.address = f"{settings.neo4j_uri or 'local'}/{self._name or _DEFAULT_DATABASE}"
        self.agent = self.identity = ""

    def connect(self) -> None:
        """Connect now, starting the local server if need be."""
        with self._explained():
            self._connected()

    def answers(self) -> bool:
        """Return whether Neo4j answers a query at the first try."""
        with suppress(StorageError), self._explained():
            with self._session(self._connected(), write=True) as session:
                session.run(cypher.query("schema/version")).consume()
            return True
        return False

    def is_connected(self) -> bool:
        """Return whether a query could run without waiting for a server to start."""
        running = self.local.running() if self.local and self._driver else None
        return bool(running.pid == self._pid if running else self._driver and not self.local)

    def close(self) -> None:
        """Close the driver. The next query opens another."""
        with self._lock:
            driver, self._driver = self._driver, None
            if driver:
                driver.close()

    def need_width(self, width: int) -> None:
        """Make sure that vectors of this width are indexed."""
        with self._explained(), self._lock:
            driver = self._connected()
            if width not in self._widths:
                schema.add_width(partial(self._execute, driver), width)
                self._widths.add(width)

    def transact(self, rows: Rows, work: Callable[[Tx], T], *, write: bool, atomic: bool) -> T:
        """Run `work` in a transaction. It is retried on failure, so it must have no side effects.

        Unless it is `atomic`, each query commits by itself, which saves two round trips.
        With a cluster the driver manages every transaction, and retries for 30 s to outlast an
        election. For one server, that would only be a wait on one that is gone or has a full disk.
        """
        if write and self.local and (full := self.local.full_disk()):
            raise StorageError(full)
        attempt = 0
        with self._explained():
            while True:
                attempt += 1
                driver = self._connected()
                try:
                    with self._session(driver, write) as session:
                        if self.routes:
                            managed = session.execute_write if write else session.execute_read
                            return managed(lambda tx: work(Tx(tx, rows, self._before_query)))
                        if not atomic:
                            return work(Tx(session, rows, self._before_query))
                        with session.begin_transaction() as tx:
                            return work(Tx(tx, rows, self._before_query))
                except (exceptions.Neo4jError, exceptions.DriverError) as error:
                    if self.routes and error.is_retryable():  # the driver has given up
                        raise
                    lost = isinstance(error, _LOST) or self._end_if_halted(error)
                    if attempt >= (2 if lost else _ATTEMPTS) or not (lost or _is_transient(error)):
                        raise
                    time.sleep(0.1 * 2**attempt)
                    self._checked = 0

    def run_plain(self, text: str, parameters: Mapping[str, Any], *, write: bool) -> list[Row]:
        """Run a person's own query once. Unless it may `write`, Neo4j refuses any change."""
        with self._explained(), self._session(self._connected(), write) as session:
            try:
                result = session.run(text, dict(parameters))
                return [_plain(dict(row)) for row in result]
            except exceptions.ClientError as error:
                may_write = _code(error).endswith("AccessMode")
                said = "It would change the graph. Pass --write to allow that." if may_write else ""
                raise InvalidInputError(
                    said or f"Neo4j refused the query: {error.message}"
                ) from None

    def _before_query(self, name: str, text: str, parameters: dict[str, Any]) -> None:
        caller.stop_if_interrupted()
        if self.local and time.monotonic() - max(self._checked, self._touched) > 1:
            self.local.touch()  # a long transaction is not idleness
            self._touched = time.monotonic()
        if self.tracer:
            self.tracer(name, text, parameters)

    def _session(self, driver: neo4j.Driver, write: bool) -> neo4j.Session:
        return driver.session(
            database=self._name,
            default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
            bookmark_manager=self._bookmarks,
            fetch_size=-1,
        )

    def _connected(self) -> neo4j.Driver:
        """Return the driver, opening a new one if there is none or the local server has changed."""
        with self._lock:
            if self.local and time.monotonic() - self._checked > 1:
                self.local.touch()
                running = self.local.running()
                if running is None or running.pid != self._pid:
                    self.close()
                self._checked = time.monotonic()
            if self._driver is None:
                try:
                    self._driver = self._open()
                except exceptions.Neo4jError as error:
                    if not self._end_if_halted(error):
                        raise
                    self._driver = self._open()
                self.on_connect()
            return self._driver

    def _end_if_halted(self, error: Exception) -> bool:
        """Stop the local server if the error shows it to be halted, and return whether it was.

        After one failed write to its log, as on a full disk, Neo4j needs a restart.
        """
        if not self.local or not _code(error).endswith(_HALTED):
            return False
        self.local.end(self._pid, halted=True)
        return True

    def _open(self) -> neo4j.Driver:
        """Open a driver, check the server's version, and migrate the store."""
        settings = self._settings
        auth = None
        if self.local:
            running = self.local.start()
            self.uri, self._pid, auth = running.uri, running.pid, ("neo4j", self.local.password())
            self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        elif settings.neo4j_password:
            auth = (settings.neo4j_username, settings.neo4j_password.get_secret_value())
        driver = neo4j.GraphDatabase.driver(
            self.uri,
            auth=auth,
            telemetry_disabled=True,
            notifications_min_severity="OFF",
            connection_timeout=4,
            connection_acquisition_timeout=30 if self.local else 6,
            # A load balancer drops an idle connection without a word.
            liveness_check_timeout=None if self.local else 20,
        )
        try:
            self.agent = driver.get_server_info().agent
            schema.check_server(self.agent)
            self._name = self._name or _database_to_use(driver)
            self.identity, self._widths = schema.migrate(
                partial(self._execute, driver), cypher.migrations()
            )
        except BaseException:
            driver.close()
            raise
        return driver

    @tenacity.retry(
        retry=tenacity.retry_if_exception(_is_schema_race),
        stop=tenacity.stop_after_attempt(8),
        wait=tenacity.wait_incrementing(0.15, 0.15),
        reraise=True,
    )
    def _execute(self, driver: neo4j.Driver, statement: str, /, **parameters: Any) -> list[Row]:
        """Run one schema statement in a transaction of its own."""
        self._before_query("schema", statement, parameters)
        with self._session(driver, write=True) as session:
            return session.run(statement, parameters).data()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn the driver's errors into a StorageError that says what to do."""
        try:
            yield
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            raise StorageError(self._explain(error)) from error
        except ValueError as error:
            if "resolve address" not in str(error) and "Port" not in str(error):
                raise
            raise StorageError(self._explain(exceptions.ServiceUnavailable(str(error)))) from error

    def _explain(self, error: Exception) -> str:
        where = without_login(self.uri)
        detail = " ".join(str(getattr(error, "message", None) or error).split())[:300]
        code = _code(error)
        if isinstance(error, exceptions.AuthError) or "AuthenticationRateLimit" in code:
            fix = (
                f"Restore {self.local.folder / 'password'} from a backup."
                if self.local
                else "Check AFFECTGRAPH_NEO4J_USERNAME and AFFECTGRAPH_NEO4J_PASSWORD."
            )
            return f"Neo4j at {where} refused the user name or password. {fix}"
        if "DatabaseNotFound" in code:
            name = self._name
            return f"Neo4j at {where} has no database {name!r}. Check AFFECTGRAPH_NEO4J_DATABASE."
        if self.local and (full := self.local.full_disk()):
            return full
        fix = f"See {self.local.log}." if self.local else "Check AFFECTGRAPH_NEO4J_URI."
        if isinstance(error, exceptions.Neo4jError):
            return f"Neo4j at {where} refused the work: {detail} ({code})"
        return f"Cannot reach Neo4j at {where}: {detail.rstrip('.')}. {fix}"
