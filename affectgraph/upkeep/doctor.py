"""Checks of the installation. Each reports a fault instead of raising it."""

import ipaddress
import shutil
from collections.abc import Callable
from contextlib import closing
from typing import Any

import psutil

from affectgraph import cypher
from affectgraph.errors import AffectGraphError, StorageError
from affectgraph.graph.connection import Database
from affectgraph.graph.local import jars, local_server
from affectgraph.graph.local.server import LocalServer
from affectgraph.model.results import Check
from affectgraph.settings import Settings, without_login

_LOW_DISK = 200 * 2**20


def check(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name=name, ok=True, detail=probe())
    except (AffectGraphError, OSError, psutil.Error) as error:
        return Check(name=name, ok=False, detail=str(error))


def server_status(settings: Settings) -> dict[str, Any]:
    """Starts nothing."""
    if settings.neo4j_uri:
        with closing(Database(settings)) as database:
            reached = check("server", lambda: connection(database))
        problem = {} if reached.ok else {"problem": reached.detail}
        return {
            "local": False,
            "running": reached.ok,
            "uri": without_login(settings.neo4j_uri),
            **problem,
        }
    running = local_server(settings).running()
    return {
        "local": True,
        "running": running is not None,
        "uri": running.uri if running else None,
        "pid": running.pid if running else None,
        "home": str(settings.home),
    }


def connection(database: Database) -> str:
    database.connect()
    where = without_login(database.uri)
    return f"{database.agent} at {where}, store format {len(cypher.migrations())}"


def local_checks(server: LocalServer) -> list[Check]:
    return [
        check("jars", lambda: _jars(server)),
        check("disk", lambda: _disk(server)),
        check("network", lambda: _sockets(server)),
    ]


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
