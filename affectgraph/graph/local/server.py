"""Start, find and stop the one Neo4j process that serves a home."""

import contextlib
import json
import logging
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
from filelock import FileLock

from affectgraph.errors import StorageError
from affectgraph.graph.local import jars, launch

_log = logging.getLogger("affectgraph")
_START_SECONDS, _RECORD_SECONDS = 180, 1800
_RESERVE_MB = 64


@dataclass(frozen=True)
class Running:
    """A server's process and port."""

    pid: int
    port: int

    @property
    def uri(self) -> str:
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
        return self.home.resolve() / "neo4j"

    @property
    def log(self) -> Path:
        return self.folder / "console.log"

    def password(self) -> str:
        try:
            return (self.folder / "password").read_text("ascii").strip()
        except OSError as error:
            raise StorageError(f"Cannot read the local Neo4j's password: {error}.") from error

    def running(self) -> Running | None:
        """The live process, if any. A stale or reused pid does not count."""
        try:
            noted = Running(**json.loads((self.folder / "server.json").read_text("ascii")))
        except (OSError, ValueError, TypeError):
            return None
        return noted if self._is_ours(noted.pid) else None

    def is_up(self) -> bool:
        """Whether it is running, and has finished starting."""
        with contextlib.suppress(OSError):
            output = self.log.read_bytes() if self.running() else b""
            return b"Started." in output and b"Stopping..." not in output
        return False

    def touch(self) -> None:
        """Put off the idle stop."""
        with contextlib.suppress(OSError):
            (self.folder / "activity").touch()

    def full_disk(self) -> str | None:
        """What to tell the user, if there is too little room to write safely."""
        if not self.folder.is_dir() or shutil.disk_usage(self.folder).free >> 20 >= _RESERVE_MB:
            return None
        return (
            f"The disk that holds {self.home} is full: it has under {_RESERVE_MB} MB left. "
            "Free some space and try again."
        )

    def size(self) -> int:
        """Bytes on disk."""
        return sum(f.stat().st_size for f in (self.folder / "data").rglob("*") if f.is_file())

    def idle_seconds(self) -> float:
        return time.time() - (self.folder / "activity").stat().st_mtime

    def start(self) -> Running:
        """Start the server, or join the one that is running or starting."""
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            with FileLock(self.folder / "server.lock"):
                self.touch()
                return self._start_locked()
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
            self._finish_replacing()
            return self._stop_locked()

    @contextlib.contextmanager
    def replacing(self) -> Iterator[tuple[Running, Running]]:
        """Run this server beside an empty one, whose data replaces its own if the block ends well.

        Other processes wait meanwhile. Until one rename the old data counts, and after it the new.
        """
        with FileLock(self.folder / "server.lock"):
            self._stop_locked()  # it comes back on a port that no client knows
            try:
                old = self._start_locked()
                self._spare.folder.mkdir(mode=0o700, parents=True)
                shutil.copy(self.folder / "password", self._spare.folder)
                yield old, self._spare.start()
                self._spare.stop()
                self._stop_locked()
                (self.folder / "data").rename(self.folder / "replaced")
            finally:
                self._finish_replacing()

    @property
    def _spare(self) -> "LocalServer":
        return replace(self, home=self.folder / "spare", idle_minutes=0)

    def _finish_replacing(self) -> None:
        """Complete a replacement that got as far as the rename, and drop any other."""
        spare, old = self._spare, self.folder / "replaced"
        spare.stop()
        if old.exists() and not (self.folder / "data").exists():
            (spare.folder / "data").rename(self.folder / "data")
        if old.exists():
            shutil.rmtree(self.folder / "logs", ignore_errors=True)
            self.log.unlink(missing_ok=True)
            shutil.rmtree(old)
        if spare.home.exists():
            shutil.rmtree(spare.home, ignore_errors=True)

    def _stop_locked(self) -> bool:
        pids = self._processes()
        for pid in pids:
            self.end(pid)
        (self.folder / "server.json").unlink(missing_ok=True)
        return bool(pids)

    def end(self, pid: int, *, halted: bool = False) -> None:
        """End process `pid` if it is this home's server.

        After a failed write, a clean stop writes part of the log twice, and Neo4j may then be
        unable to start. It does recover from a kill.
        """
        cleanly = [] if halted or self.full_disk() else [psutil.Process.terminate]
        for signal in (*cleanly, psutil.Process.kill):
            deadline = time.monotonic() + (_RECORD_SECONDS if self.record_to else 60)
            with contextlib.suppress(psutil.NoSuchProcess):
                if self._is_ours(pid):
                    signal(psutil.Process(pid))
            while self._is_ours(pid) and time.monotonic() < deadline:
                time.sleep(0.05)

    def _start_locked(self) -> Running:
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

    def _is_ours(self, pid: int) -> bool:
        try:
            return f"--home-dir={self.folder}" in psutil.Process(pid).cmdline()
        except (psutil.Error, ValueError):
            return False

    def _processes(self) -> list[int]:
        running = self.running()
        return [running.pid] if running else [pid for pid in psutil.pids() if self._is_ours(pid)]

    def _spawn(self, *, cached: bool) -> Running:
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
        options = [f"-XX:AOTCache={classes}"] * (cached and classes.exists())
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
        watcher = [sys.executable, "-m", "affectgraph.graph.local.watcher"]
        arguments = [str(self.home.resolve()), str(pid), str(self.idle_minutes)]
        package_root = Path(__file__).parents[3]
        quiet = subprocess.DEVNULL
        launch.spawn([*watcher, *arguments], stdout=quiet, stderr=quiet, cwd=package_root)
        return Running(pid, port)

    def _wait_until_ready(self, running: Running) -> bool:
        began = time.monotonic()
        # A child shows its own command line only a moment after it is made.
        while self._is_ours(running.pid) or time.monotonic() - began < 0.5:
            if self.is_up():
                return True
            if full := self.full_disk():  # it cannot even log that it has started
                self.end(running.pid)
                raise StorageError(full)
            if time.monotonic() - began > _START_SECONDS:
                raise StorageError(f"Neo4j is not ready after {_START_SECONDS} s. See {self.log}.")
            time.sleep(0.03)
        return False
