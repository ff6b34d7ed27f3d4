"""The connection to Neo4j, and transactions bound to one user. No driver type leaves here.

It plans a query for each request that arrives before the plan is cached. After a restart under
load, that took all of its time for most of a minute.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from affectgraph import caller, cypher
from affectgraph.errors import StorageError
from affectgraph.graph import schema
from affectgraph.graph.codec import Row, Rows
from affectgraph.graph.local import local_server
from affectgraph.settings import Settings, without_login

# Keep threads from having Neo4j plan one query many times over.

# After such a silence it may have been restarted. A first run may be waiting for a user's lock.
_SILENCE, _LONGEST_WAIT = 4, 8


def _shape(value: Any) -> object:
    """Neo4j keeps a plan for each type of a parameter, and each order of magnitude of its size."""
    size = len(value) if isinstance(value, list | tuple | str) else 0
    return type(value), size and len(str(size - 1)) + (size > 1)


class Planning:
    """A query's first run goes alone."""

    def __init__(self) -> None:
        self._first: dict[object, threading.Event] = {}
        self._heard_at = 0.0

    @contextmanager
    def turn_of(self, name: str, parameters: Mapping[str, Any]) -> Iterator[None]:
        if time.monotonic() - self._heard_at > _SILENCE:
            self._first, self._heard_at = {}, time.monotonic()
        key, own = (name, *map(_shape, parameters.values())), threading.Event()
        if (first := self._first.setdefault(key, own)) is not own:
            first.wait(_LONGEST_WAIT)
        try:
            yield
            self._heard_at = time.monotonic()
        finally:
            first.set()


# The connection to Neo4j, and transactions bound to one user. No driver type leaves here.

T = TypeVar("T")
Tracer = Callable[[str, str, dict[str, Any]], None]
"""Called with each query's name, text and parameters."""

_LOST = (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.IncompleteCommit)
_HALTED = ("TransactionStartFailed", "TransactionLogError", "DatabaseUnavailable")
_ATTEMPTS = 4
_SMALL_WRITE = 30
_USUAL = "neo4j"
_planning = Planning()


def _may_pass(error: exceptions.Neo4jError | exceptions.DriverError) -> bool:
    """A write that waited for a user's lock finds its node gone if the user was forgotten."""
    return error.is_retryable() or (getattr(error, "code", None) or "").endswith("EntityNotFound")


def _database_to_use(driver: neo4j.Driver) -> str:
    """The login's home database, unless the store is in `neo4j`, where format 1 put it."""
    with suppress(exceptions.ClientError):
        if driver.execute_query(cypher.query("schema/version"), database_=_USUAL).records:
            return _USUAL
    return driver.execute_query(cypher.query("schema/version")).summary.database or _USUAL


class Tx:
    """A transaction. Every query gets the user, so that none can forget it."""

    def __init__(
        self,
        transaction: neo4j.Transaction | neo4j.ManagedTransaction | neo4j.Session,
        rows: Rows,
        tracer: Tracer,
    ) -> None:
        self._transaction, self._tracer = transaction, tracer
        self.rows = rows

    def run(self, name: str, /, width: int = 0, **parameters: Any) -> list[Row]:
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
        """Several writes in order.

        Small ones share a round trip, the empty included, so that one plan serves every call.
        """
        if sum(map(len, steps.values())) > _SMALL_WRITE:
            for name, rows in steps.items():
                self.run(name, width, rows=rows, **parameters)
        else:
            numbered = {f"rows{i}": rows for i, rows in enumerate(steps.values())}
            self.run("+".join(steps), width, **numbered, **parameters)


class Database:
    """Connects on first use, and again when the local server has stopped. Safe across threads."""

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
        self._checked = 0.0
        self._pid = 0
        self.uri = settings.neo4j_uri or ""
        self.routes = self.uri.startswith("neo4j")
        """Whether it may be a cluster."""
        self._name = settings.neo4j_database if settings.neo4j_uri else _USUAL
        self.address = f"{settings.neo4j_uri or 'local'}/{self._name or _USUAL}"
        self.agent = self.identity = ""

    def connect(self) -> None:
        with self._explained():
            self._connected()

    def answers(self) -> bool:
        """One try, with none of the retries."""
        with suppress(StorageError), self._explained():
            with self._session(self._connected(), write=True) as session:
                session.run(cypher.query("schema/version")).consume()
            return True
        return False

    def is_connected(self) -> bool:
        """Whether a query could run without a wait for a server to start."""
        running = self.local.running() if self.local and self._driver else None
        return bool(running.pid == self._pid if running else self._driver and not self.local)

    def close(self) -> None:
        with self._lock:
            driver, self._driver = self._driver, None
            if driver:
                driver.close()

    def need_width(self, width: int) -> None:
        """Make sure that vectors of this width are indexed."""
        with self._explained(), self._lock:
            driver = self._connected()
            if width not in self._widths:
                schema.add_width(self._executor(driver), width)
                self._widths.add(width)

    def transact(self, rows: Rows, work: Callable[[Tx], T], *, write: bool, atomic: bool) -> T:
        """`work` may be run again, so it must have no side effects.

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
                    if attempt >= (2 if lost else _ATTEMPTS) or not (lost or _may_pass(error)):
                        raise
                    time.sleep(0.1 * 2**attempt)
                    self._checked = 0

    def _before_query(self, name: str, text: str, parameters: dict[str, Any]) -> None:
        caller.stop_if_interrupted()
        if self.local and time.monotonic() - self._checked > 1:
            self.local.touch()  # a long transaction is not idleness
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
        """After one failed write to its log, as on a full disk, Neo4j needs a restart."""
        if not self.local or not (getattr(error, "code", None) or "").endswith(_HALTED):
            return False
        self.local.end(self._pid, halted=True)
        return True

    def _open(self) -> neo4j.Driver:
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
                self._executor(driver), cypher.migrations()
            )
        except BaseException:
            driver.close()
            raise
        return driver

    def _executor(self, driver: neo4j.Driver) -> schema.Execute:
        def execute(statement: str, **parameters: Any) -> list[Row]:
            self._before_query("schema", statement, parameters)
            for attempt in range(1, 9):
                try:
                    with self._session(driver, write=True) as session:
                        return session.run(statement, parameters).data()
                except exceptions.Neo4jError as error:
                    # Processes that start together race to make the same index.
                    raced = "Schema" in (error.code or "") or "Deadlock" in (error.code or "")
                    if attempt == 8 or not raced:
                        raise
                    time.sleep(0.15 * attempt)
            raise AssertionError("unreachable")

        return execute

    @contextmanager
    def _explained(self) -> Iterator[None]:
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
        code = getattr(error, "code", None) or ""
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
