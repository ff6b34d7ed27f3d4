"""Check the installation. A probe returns what it found or raises, and `check` reports either."""

import ipaddress
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import psutil

from affectgraph.errors import AffectGraphError, DamagedFileError, StorageError
from affectgraph.graph import schema
from affectgraph.graph.connection import Database
from affectgraph.graph.local import jars, local_server
from affectgraph.graph.local.server import LocalServer
from affectgraph.graph.reads import Reads
from affectgraph.loaders.projects import opt_outs
from affectgraph.model.results import Check
from affectgraph.settings import Settings, without_login
from affectgraph.understand.protocols import Reader, Utterance, check_encoder, encode
from affectgraph.write.journal import Journal
from affectgraph.write.writes import Writes

_LOW_DISK = 200 * 2**20


def check(name: str, probe: Callable[..., str], *arguments: object) -> Check:
    """Run a probe, and report a fault instead of raising it."""
    try:
        return Check(name=name, ok=True, detail=probe(*arguments))
    except (AffectGraphError, OSError, psutil.Error) as error:
        return Check(name=name, ok=False, detail=str(error))
    except Exception as error:  # one check's fault must not hide the other findings
        return Check(name=name, ok=False, detail=f"{type(error).__name__}: {error}")


def server_status(settings: Settings) -> dict[str, Any]:
    """Report whether the server is running, and where, without starting it."""
    if settings.neo4j_uri:
        with closing(Database(settings)) as database:
            reached = check("server", _connection, database)
        status = {"local": False, "running": reached.ok, "uri": without_login(settings.neo4j_uri)}
        return status if reached.ok else status | {"problem": reached.detail}
    running = local_server(settings).running()
    return {
        "local": True,
        "running": running is not None,
        "uri": running.uri if running else None,
        "pid": running.pid if running else None,
        "home": str(settings.home),
    }


def _connection(database: Database) -> str:
    database.connect()
    return f"{database.agent} at {without_login(database.uri)}, store format {schema.FORMAT}"


def _jars(server: LocalServer) -> str:
    folder, locked = jars.jar_folder(server.cache), jars.locked_jars()
    if bad := jars.missing_jars(folder, locked, verify=True):
        raise StorageError(
            f"{len(bad)} are missing or damaged in {folder}. The next start fetches them."
        )
    return f"{len(locked)} match their checksums, in {folder}"


def _disk(server: LocalServer) -> str:
    free = shutil.disk_usage(server.home).free
    if free < _LOW_DISK:
        raise StorageError(f"Only {free >> 20} MB is free for {server.home}. Free some space.")
    return f"{free / 2**30:.1f} GB free for {server.home}"


def _sockets(server: LocalServer) -> str:
    running = server.running()
    if running is None:
        raise StorageError("The server is not running.")
    for socket in psutil.Process(running.pid).net_connections("inet"):
        for end in filter(None, (socket.laddr, socket.raddr)):
            if not ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback:
                raise StorageError(f"Neo4j has a socket at {end.ip}:{end.port}, beyond loopback.")
    return "every socket of Neo4j's is on loopback"


def _invariants(reads: Reads) -> str:
    if violations := reads.violations():
        raise StorageError("; ".join(violations))
    return "every invariant holds"


def _cold_files(reads: Reads) -> str:
    files = {node.scenario.id: node.cold_file for node in reads.all_nodes() if node.cold_file}
    faults = []
    for scenario, file in files.items():
        try:
            reads.files.read(scenario, file)
        except DamagedFileError as error:
            faults.append(str(error))
    if faults:
        raise StorageError(f"{len(faults)} of {len(files)} are bad. {' '.join(faults[:3])}")
    return f"{len(files)} match their checksums, in {reads.files.where}"


def _journal(journal: Journal) -> str:
    if damaged := journal.damaged():
        raise StorageError(
            f"It was damaged, and is set aside as {damaged[0]}. What could be read of it is kept. "
            "Messages from `submit` and changes to sessions that had yet to reach Neo4j may be "
            "lost, so check your sessions' denials. Delete that file to end this notice."
        )
    return "it is sound"


def _purge(server: LocalServer) -> str:
    if fault := server.purge_fault():
        raise StorageError(f"Erased text is still in Neo4j's files. {fault} It is tried again.")
    return "erased text is being purged" if server.is_purge_due() else "no erased text is left"


def _opt_outs(home: Path) -> str:
    return ", ".join(entry.folder for entry in opt_outs(home)) or "no project is opted out"


def checks(writes: Writes, reader: Reader, journal: Journal) -> list[Check]:
    """Run every check that `doctor` reports, for one user."""
    database, encoder = writes.store.database, writes.preparer.encoder

    def models() -> str:
        width = encode(encoder, ["a check"]).shape[1]
        reader.read([Utterance("a check")])
        return f"{encoder.name}, {width} dimensions"

    def vectors() -> str:
        check_encoder(writes.jobs.finish(), encoder)
        return "the stored vectors are this encoder's"

    def derived() -> str:
        return writes.jobs.notice(writes.jobs.finish()) or "by today's reader and rules"

    server = check("server", _connection, database)
    of_local = {"jars": _jars, "disk": _disk, "network": _sockets, "purge": _purge}
    local = [check(*probe, database.local) for probe in of_local.items() if database.local]
    data = []
    if server.ok:
        data += [check("vectors", vectors), check("derived", derived)]
        data.append(check("graph", _invariants, writes.store.reads))
        data.append(check("cold files", _cold_files, writes.store.reads))
    files = [check("journal", _journal, journal), check("opt-outs", _opt_outs, journal.path.parent)]
    return [server, *local, check("models", models), *files, *data]
