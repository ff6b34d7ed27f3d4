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
_START_SECONDS = 60
_LONGEST_LOG = 2**20
_LONGEST_ADDRESS = 100
_FALSE = ("0", "off", "f", "false", "n", "no")
_changing_folder = allocate_lock()


class Channel:
    """One end of a connection."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._lines = connection.makefile("rb")
        self._sending = allocate_lock()

    def send(self, message: Json) -> None:
        """Send one message."""
        with self._sending:
            self.socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> Json | None:
        """Return the next message, or None when the other end has gone."""
        with suppress(ConnectionError):
            data = self._lines.readline()
            if data.endswith(b"\n"):
                return dict(json.loads(data))
        return None

    def close(self) -> None:
        """Hang up."""
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self._lines.close()
        self.socket.close()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a file lock against other processes. filelock is too slow to import for a hook."""
    with path.open("ab") as file:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


class Link:
    """The way to the resident of the caller's home. Flags outrank variables, then files."""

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
        self.home = caller.path(home).absolute()
        self.user = user
        self.folder = self.home / "resident"
        self.wanted = sys.platform != "win32" and wanted.lower() not in _FALSE

    def pid(self) -> int | None:
        """Return the resident's process id, which is written once it answers."""
        with suppress(OSError, ValueError):
            return int((self.folder / PID).read_text("ascii"))
        return None

    def send(self, request: Json, timeout: float, *, start: bool = True) -> Channel:
        """Send a request. It waits in the socket while the resident starts, even if we exit."""
        channel = Channel(self._connection(timeout, start=start))
        install = [sys.prefix, str(PACKAGE)]
        with suppress(ConnectionError):  # `receive` says so
            channel.send(request | {"caller": self.caller, "install": install})
        return channel

    def begin(self, request: Json) -> Channel | None:
        """Send a request, and return its channel if the resident takes it, or else None."""
        with suppress(OSError):
            for _ in range(3 if self.wanted else 0):  # an outdated resident hangs up
                channel = self.send(request, _START_SECONDS)
                answer = channel.receive()
                if answer and answer["taken"]:
                    channel.socket.settimeout(None)
                    return channel
                channel.close()
                if answer:
                    break
        return None

    def stop(self) -> bool:
        """Wait for the resident to end, and say whether there was one."""
        try:
            channel = self.send({"do": "stop"}, _START_SECONDS, start=False)
        except OSError:
            return False
        with suppress(TimeoutError):
            channel.receive()
        channel.close()
        return True

    def _connection(self, timeout: float, *, start: bool) -> socket.socket:
        """Connect to the resident's private socket, and with `start` start it if need be."""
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
            return self._open_socket(socket.socket.connect, timeout)
        except (FileNotFoundError, ConnectionRefusedError):
            if not start:
                raise
        with locked(self.folder / "lock"):
            with suppress(FileNotFoundError, ConnectionRefusedError):
                return self._open_socket(socket.socket.connect, timeout)
            return self._start(timeout)

    def _open_socket(
        self, use: Callable[[socket.socket, str], None], timeout: float
    ) -> socket.socket:
        """Bind or connect a socket. A path too long for an address is reached from its folder."""
        made = socket.socket(socket.AF_UNIX)
        address = str(self.folder / SOCKET)
        made.settimeout(timeout)
        try:
            if len(os.fsencode(address)) < _LONGEST_ADDRESS:
                use(made, address)
            else:
                from contextlib import chdir

                with _changing_folder, chdir(self.folder):
                    use(made, SOCKET)
        except OSError:
            made.close()
            raise
        return made

    def _start(self, timeout: float) -> socket.socket:
        """Bind the socket, start a resident that inherits it, and connect to it."""
        import subprocess

        log = self.folder / LOG
        for name in (SOCKET, PID):
            (self.folder / name).unlink(missing_ok=True)
        is_long = log.exists() and log.stat().st_size > _LONGEST_LOG
        with (
            self._open_socket(socket.socket.bind, timeout) as listener,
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
                env={n: v for n, v in os.environ.items() if not _is_per_request(n)},
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
            return self._open_socket(socket.socket.connect, timeout)


def _is_per_request(variable: str) -> bool:
    """Return whether a variable comes with each request, and so must not be inherited."""
    return variable.upper().startswith("AFFECTGRAPH_") or variable in ("TZ", "PYTHONIOENCODING")
