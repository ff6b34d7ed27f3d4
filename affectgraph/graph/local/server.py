"""Start, find and stop the one Neo4j process that serves a home."""

import json
import logging
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from affectgraph.errors import StorageError
from affectgraph.graph.local import jars, launch

_log = logging.getLogger("affectgraph")
_START_SECONDS = 180
_RECORD_SECONDS = 1800
_RESERVE_MB = 64
_LAUNCH_SECONDS = 5
_PURGE_DUE = "purge-due"
_EXCLUSIVE = "replacing"
_HELPER_VARIABLE = "AFFECTGRAPH_SERVER"


class WrittenMeanwhileError(StorageError):
    """The store was written to or stopped while it was being copied, so the copy is dropped."""


@dataclass(frozen=True)
class ServerProcess:
    """A server's process and port."""

    pid: int
    port: int

    @property
    def uri(self) -> str:
        """Return the server's Bolt address."""
        return f"bolt://127.0.0.1:{self.port}"


@dataclass(frozen=True)
class LocalServer:
    """The Neo4j of one home, whether or not it is running."""

    home: Path
    cache: Path
    mirror: str | None = None
    idle_minutes: float = 30
    heap_mb: int = 1024
    page_cache_mb: int = 96
    short_lived: bool = False
    record_to: Path | None = None
    """Where it writes a class cache when it stops."""

    @property
    def folder(self) -> Path:
        """Return the folder of the server's data, configuration and locks."""
        return self.home.resolve() / "neo4j"

    @property
    def log(self) -> Path:
        """Return the path of the server's console output."""
        return self.folder / "console.log"

    def password(self) -> str:
        """Return the password that was made at the first start."""
        try:
            return (self.folder / "password").read_text("ascii", "replace").strip()
        except OSError as error:
            raise StorageError(f"Cannot read the local Neo4j's password: {error}.") from error

    def running(self) -> ServerProcess | None:
        """Return the live process, if there is one. A stale or reused pid does not count."""
        try:
            noted = ServerProcess(**json.loads((self.folder / "server.json").read_text("ascii")))
        except (OSError, ValueError, TypeError):
            return None
        return noted if self._is_this_server(noted.pid) else None

    def is_up(self) -> bool:
        """Return whether the server is running, and has finished starting."""
        with suppress(OSError):
            output = self.log.read_bytes() if self.running() else b""
            return b"Started." in output and b"Stopping..." not in output
        return False

    def touch(self) -> None:
        """Put off the idle stop."""
        with suppress(OSError):
            (self.folder / "activity").touch()

    def full_disk(self) -> str | None:
        """Return a message for the user if there is too little room to write safely."""
        if not self.folder.is_dir() or shutil.disk_usage(self.folder).free >> 20 >= _RESERVE_MB:
            return None
        return (
            f"The disk that holds {self.home} is full: it has under {_RESERVE_MB} MB left. "
            "Free some space and try again."
        )

    def size(self) -> int:
        """Return the size of the data on disk, in bytes."""
        return sum(f.stat().st_size for f in (self.folder / "data").rglob("*") if f.is_file())

    def idle_seconds(self) -> float:
        """Return how long ago the server was last used."""
        return time.time() - (self.folder / "activity").stat().st_mtime

    def request_purge(self) -> None:
        """Note that text was erased, and start the process that purges it from the files."""
        with (self.folder / _PURGE_DUE).open("ab") as note:
            os.fsync(note.fileno())
        self.begin_purge()

    def is_purge_due(self) -> bool:
        """Return whether erased text may still be in the files."""
        return (self.folder / _PURGE_DUE).exists()

    def purge_fault(self) -> str:
        """Return why the last purge failed, if one is still due."""
        with suppress(OSError):
            return (self.folder / _PURGE_DUE).read_text("utf-8", "replace")
        return ""

    def note_purge_fault(self, fault: str) -> None:
        """Record why a purge failed, unless none is due any more."""
        with suppress(OSError), (self.folder / _PURGE_DUE).open("r+b") as note:
            note.write(fault.encode("utf-8", "replace"))
            note.truncate()

    def begin_purge(self) -> None:
        """Start the purging process, if a purge is due and none has been started lately."""
        started = self.folder / "purge.started"
        with suppress(OSError, Timeout):
            if self.is_purge_due():
                FileLock(self.folder / "purge.lock").acquire(timeout=0).lock.release()
                if not started.exists() or time.time() - started.stat().st_mtime > _LAUNCH_SECONDS:
                    started.touch()
                    self._spawn_helper("purge")

    def was_stopped(self) -> bool:
        """Return whether it was stopped on purpose or deleted, and not killed."""
        return not (self.folder / "server.json").exists()

    def last_commit(self) -> tuple[str, int]:
        """Return the name and size of the newest transaction log, which every commit changes."""
        logs = (self.folder / "data/transactions/neo4j").glob("neostore.transaction.db.*")
        newest = max(logs, key=lambda log: int(log.suffix[1:]), default=None)
        return (newest.name, newest.stat().st_size) if newest else ("", 0)

    def _spawn_helper(self, module: str, *arguments: str) -> None:
        """Run a module of this package in a process of its own, for this server."""
        own = asdict(replace(self, home=self.home.resolve(), cache=self.cache.resolve()))
        command = [sys.executable, "-m", f"{__package__}.{module}", *arguments]
        launch.spawn(
            command,
            env=os.environ | {_HELPER_VARIABLE: json.dumps(own | {"record_to": None}, default=str)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=Path(__file__).parents[3],
        )

    @classmethod
    def of_this_helper(cls) -> "LocalServer":
        """Return the server that this process was started for."""
        given = json.loads(os.environ.pop(_HELPER_VARIABLE))
        return cls(**given | {"home": Path(given["home"]), "cache": Path(given["cache"])})

    def start(self) -> ServerProcess:
        """Start the server, or join the one that is running or starting."""
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            with FileLock(self.folder / "server.lock"):
                self.touch()
                running = self._start_locked()
            self.begin_purge()
            return running
        except OSError as error:
            raise StorageError(
                f"Cannot start Neo4j in {self.home}: {error}. "
                "Free some space, or set AFFECTGRAPH_HOME to a folder that you can write to."
            ) from error

    def stop(self, *, if_idle_for: float | None = None) -> bool:
        """Stop cleanly, and say whether there was a server to stop."""
        if not self.folder.is_dir():
            return False
        with FileLock(self.folder / "server.lock"):
            if if_idle_for is not None and self.idle_seconds() < if_idle_for:
                return False
            stopped = self._stop_locked()
            self._finish_replacing()
            return stopped

    @contextmanager
    def replacing(
        self, *, while_serving: bool = False
    ) -> Iterator[tuple[ServerProcess, ServerProcess]]:
        """Run this server beside an empty one, whose data replaces its own if the block ends well.

        Until one rename the old data counts, and after it the new. Other processes wait meanwhile,
        unless it is `while_serving`: then WrittenMeanwhileError is raised if one of them wrote.
        """
        lock = FileLock(self.folder / "server.lock")
        with self._copy_lock(), nullcontext() if while_serving else lock:
            try:
                with lock:
                    self._finish_replacing()
                    if while_serving and self.was_stopped():
                        raise WrittenMeanwhileError
                    if not while_serving:
                        (self.folder / _EXCLUSIVE).touch()
                        self._stop_locked(for_now=True)  # it comes back on a port no client knows
                    old = self._start_locked()
                    before = self.last_commit()
                    self._spare.folder.mkdir(mode=0o700, parents=True)
                    shutil.copy(self.folder / "password", self._spare.folder)
                yield old, self._spare.start()
                self._spare.stop()
                with lock:
                    self._swap(before if while_serving else None)
            finally:
                with suppress(FileNotFoundError):  # the home was deleted
                    (self.folder / _EXCLUSIVE).unlink(missing_ok=True)
                    if self.folder.is_dir():
                        with lock:
                            self._finish_replacing()

    def _swap(self, copied_at: tuple[str, int] | None) -> None:
        """Stop, and set the old data aside unless it has had a commit since `copied_at`."""
        is_there = (self._spare.folder / "data").is_dir() and not self.was_stopped()
        if is_there and copied_at in (None, self.last_commit()):
            self._stop_locked(for_now=True)
            if copied_at in (None, self.last_commit()):
                (self.folder / "data").rename(self.folder / "replaced")
                self._finish_replacing()
                return
        raise WrittenMeanwhileError

    def _copy_lock(self) -> FileLock:
        return FileLock(self.folder / "copy.lock")

    def is_replacing(self) -> bool:
        """Return whether a copy is being made that other processes must wait for."""
        return (self.folder / _EXCLUSIVE).exists() and self._is_being_copied()

    def _is_being_copied(self) -> bool:
        try:
            with self._copy_lock().acquire(timeout=0):
                return False
        except Timeout:
            return True

    @property
    def _spare(self) -> "LocalServer":
        """Return the empty server that a compaction copies into."""
        return replace(self, home=self.folder / "spare", idle_minutes=0, short_lived=True)

    def _finish_replacing(self) -> None:
        """Complete a replacement that got as far as the rename, and drop any other."""
        spare = self._spare
        old = self.folder / "replaced"
        spare.stop()
        if old.exists() and not (self.folder / "data").exists():
            (spare.folder / "data").rename(self.folder / "data")
        if old.exists():
            shutil.rmtree(self.folder / "logs", ignore_errors=True)
            self.log.unlink(missing_ok=True)
            for part in old.iterdir():
                shutil.rmtree(part) if part.is_dir() else part.unlink()
            (self.folder / _PURGE_DUE).unlink(missing_ok=True)
            old.rmdir()
        if spare.home.exists():
            shutil.rmtree(spare.home, ignore_errors=True)

    def _stop_locked(self, *, for_now: bool = False) -> bool:
        """Stop the server. One that is stopped `for_now` does not count as stopped on purpose."""
        pids = self._processes()
        for pid in pids:
            self.end(pid)
        if not for_now:
            (self.folder / "server.json").unlink(missing_ok=True)
        return bool(pids)

    def end(self, pid: int, *, halted: bool = False) -> None:
        """End process `pid` if it is this home's server.

        After a failed write, a clean stop writes part of the log twice, and Neo4j may then be
        unable to start. It does recover from a kill.
        """
        cleanly = [] if halted or self.full_disk() else [launch.ask_to_stop]
        for signal in (*cleanly, psutil.Process.kill):
            deadline = time.monotonic() + (_RECORD_SECONDS if self.record_to else 60)
            with suppress(psutil.NoSuchProcess):
                if self._is_this_server(pid):
                    signal(psutil.Process(pid))
            while self._is_this_server(pid) and time.monotonic() < deadline:
                time.sleep(0.05)

    def _start_locked(self) -> ServerProcess:
        if (self.folder / "replaced").exists() or not self._is_being_copied():
            self._finish_replacing()
        # Another program can take the port between our choosing it and Neo4j's binding it.
        # A second try also goes without the class cache, in case that is damaged.
        for attempt in range(3):
            running = self.running() or self._spawn(cached=attempt == 0)
            if self._wait_until_ready(running):
                self.touch()
                return running
            output = self.log.read_text("utf-8", "replace")
            if attempt and "already in use" not in output and "Started." not in output:
                break
        lines = output.splitlines() or ["It wrote nothing."]
        causes = [line for line in lines if "Caused by" in line or "ERROR" in line]
        raise StorageError(f"Neo4j did not start: {(causes or lines)[-1]} See {self.log}.")

    def _is_this_server(self, pid: int) -> bool:
        try:
            return f"--home-dir={self.folder}" in psutil.Process(pid).cmdline()
        except (psutil.Error, ValueError):
            return False

    def _processes(self) -> list[int]:
        running = self.running()
        return (
            [running.pid]
            if running
            else [pid for pid in psutil.pids() if self._is_this_server(pid)]
        )

    def _spawn(self, *, cached: bool) -> ServerProcess:
        """Start the Java process and its watcher. If it is `cached`, it uses the class cache."""
        if full := self.full_disk():
            raise StorageError(full)
        for pid in self._processes():  # one whose note was lost still holds the store's lock
            self.end(pid)
        jar_folder = jars.jar_folder(self.cache).resolve()
        jars.fetch_jars(jar_folder, jars.locked_jars(), self.mirror)
        _log.info("Starting the local Neo4j...")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        launch.write_configuration(self.folder, port, self.page_cache_mb)
        classes = launch.class_cache(jar_folder)
        options = [f"-XX:AOTCache={classes}"] if cached and classes.exists() else []
        if not (self.folder / "data" / "databases" / "system").exists():
            secret = self.folder / "password"
            secret.touch(mode=0o600)
            if not secret.stat().st_size:
                secret.write_text(secrets.token_hex(24), "ascii")
            launch.set_password(self.folder, jar_folder, secret, options)
        options = [f"-XX:AOTCacheOutput={self.record_to}"] if self.record_to else options
        with self.log.open("wb") as log:
            command = launch.server_command(
                self.folder, jar_folder, self.heap_mb, short_lived=self.short_lived, classes=options
            )
            environment = launch.java_environment(self.folder)
            pid = launch.spawn(command, stdout=log, stderr=log, env=environment, cwd=self.folder)
        (self.folder / "server.json").write_text(json.dumps({"pid": pid, "port": port}), "ascii")
        self._spawn_helper("watcher", str(pid))
        return ServerProcess(pid, port)

    def _wait_until_ready(self, running: ServerProcess) -> bool:
        began = time.monotonic()
        # A child shows its own command line only a moment after it is made.
        while self._is_this_server(running.pid) or time.monotonic() - began < 0.5:
            if self.is_up():
                return True
            if full := self.full_disk():  # it cannot even log that it has started
                self.end(running.pid)
                raise StorageError(full)
            if time.monotonic() - began > _START_SECONDS:
                raise StorageError(f"Neo4j is not ready after {_START_SECONDS} s. See {self.log}.")
            time.sleep(0.03)
        return False
