"""Reach a home's resident, starting it if need be. They exchange lines of JSON on a Unix socket."""

import json
import os
import socket
import sys
from _thread import allocate_lock
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from affectgraph import caller
from affectgraph.caller import Json

PACKAGE = Path(__file__).parents[2]
SOCKET, PID, LOG = "socket", "pid", "log"
_START_SECONDS, _LONGEST_LOG, _LONGEST_ADDRESS = 60, 2**20, 100
_moving = allocate_lock()


class Line:
    """One end of a connection."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket, self._lines = connection, connection.makefile("rb")
        self._sending = allocate_lock()

    def send(self, message: Json) -> None:
        with self._sending:
            self.socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> Json | None:
        """None when the other end has gone."""
        with suppress(ConnectionError):
            if (line := self._lines.readline()).endswith(b"\n"):
                return dict(json.loads(line))
        return None

    def close(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self._lines.close()
        self.socket.close()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Against other processes. filelock takes longer to import than a whole hook may."""
    with path.open("ab") as file:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


class Link:
    """The way to the resident of the caller's home. Flags outrank variables, and those files."""

    def __init__(self, home: str | None = None, user: str | None = None) -> None:
        self.caller = caller.description()
        given = {"AFFECTGRAPH_HOME": home, "AFFECTGRAPH_USER": user}
        self.caller["variables"] |= {name: value for name, value in given.items() if value}
        found: dict[str, Any] = {"user": "default", "resident": True, **self.caller["places"]}
        for file in filter(Path.is_file, map(Path, found["files"])):
            import tomllib

            with suppress(OSError, ValueError):  # the whole loader says what is wrong with it
                found |= tomllib.loads(file.read_text("utf-8-sig"))
        home, user, wanted = (
            str(self.caller["variables"].get(f"AFFECTGRAPH_{name.upper()}") or found[name])
            for name in ("home", "user", "resident")
        )
        self.home, self.user = caller.path(home).absolute(), user
        self.folder = self.home / "resident"
        self.wanted = sys.platform != "win32" and wanted.lower() not in (
            *("0", "off", "f", "false", "n", "no"),
        )

    def pid(self) -> int | None:
        """It is written once the resident answers."""
        with suppress(OSError, ValueError):
            return int((self.folder / PID).read_text("ascii"))
        return None

    def send(self, request: Json, patience: float, *, start: bool = True) -> Line:
        """A request waits in the socket while the resident starts, even if its sender has gone."""
        line = Line(self._connection(patience, start=start))
        install = [sys.prefix, str(PACKAGE)]
        with suppress(ConnectionError):  # `receive` says so
            line.send(request | {"caller": self.caller, "install": install})
        return line

    def begin(self, request: Json) -> Line | None:
        """The line on which the resident has taken the request. None leaves it to the caller."""
        with suppress(OSError):
            for _ in range(3 * self.wanted):
                line = self.send(request, _START_SECONDS)
                answer = line.receive()
                if answer and answer["taken"]:
                    line.socket.settimeout(None)
                    return line
                line.close()
                if answer:
                    break
        return None

    def stop(self) -> bool:
        """Wait for the resident to end, and say whether there was one."""
        try:
            line = self.send({"do": "stop"}, _START_SECONDS, start=False)
        except OSError:
            return False
        with suppress(TimeoutError):
            line.receive()
        line.close()
        return True

    def _connection(self, patience: float, *, start: bool) -> socket.socket:
        if sys.platform == "win32":
            raise OSError("There are no Unix sockets.")
        for folder in (self.home, self.folder) if start else ():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        about = self.folder.stat()
        if about.st_uid != os.geteuid():
            raise PermissionError(f"{self.folder} is another user's.")
        if about.st_mode & 0o077:
            self.folder.chmod(0o700)
        try:
            return self._socket(socket.socket.connect, patience)
        except (FileNotFoundError, ConnectionRefusedError):
            if not start:
                raise
        with locked(self.folder / "lock"):
            with suppress(FileNotFoundError, ConnectionRefusedError):
                return self._socket(socket.socket.connect, patience)
            return self._start(patience)

    def _socket(self, use: Callable[[socket.socket, str], None], patience: float) -> socket.socket:
        """An address has about 100 bytes, so a deep home is reached from inside."""
        made, address = socket.socket(socket.AF_UNIX), str(self.folder / SOCKET)
        made.settimeout(patience)
        try:
            if len(os.fsencode(address)) < _LONGEST_ADDRESS:
                use(made, address)
            else:
                from contextlib import chdir

                with _moving, chdir(self.folder):
                    use(made, SOCKET)
        except OSError:
            made.close()
            raise
        return made

    def _start(self, patience: float) -> socket.socket:
        import subprocess

        log = self.folder / LOG
        for name in (SOCKET, PID):
            (self.folder / name).unlink(missing_ok=True)
        is_long = log.exists() and log.stat().st_size > _LONGEST_LOG
        with (
            self._socket(socket.socket.bind, patience) as listener,
            log.open("wb" if is_long else "ab") as output,
        ):
            (self.folder / SOCKET).chmod(0o600)
            listener.listen(128)
            own = [str(self.folder), str(listener.fileno())]
            subprocess.Popen(
                [sys.executable, "-m", "affectgraph.cli.resident", *own],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=PACKAGE.parent,
                env={n: v for n, v in os.environ.items() if not _is_the_callers(n)},
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
            return self._socket(socket.socket.connect, patience)


def _is_the_callers(variable: str) -> bool:
    """These come with each request, and must not outlive the one that starts the resident."""
    return variable.upper().startswith("AFFECTGRAPH_") or variable in ("TZ", "PYTHONIOENCODING")
