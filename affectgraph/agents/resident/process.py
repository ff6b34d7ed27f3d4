"""The one process of a home that holds the models and the driver, and its lifetime.

The thin client makes its socket. It ends when idle, when told to, or when it is outdated.
"""

import logging
import os
import signal
import socket
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from affectgraph import caller
from affectgraph.agents.resident import relay
from affectgraph.agents.resident.answers import Responder
from affectgraph.agents.resident.memories import can_serve
from affectgraph.agents.thin.link import PACKAGE, PID, SOCKET, Channel, locked
from affectgraph.caller import Caller, Json
from affectgraph.errors import AffectGraphError
from affectgraph.settings import Settings, load_settings

_POLL_SECONDS = 0.5
_REQUEST_SECONDS = 30
_SECONDS_TO_STOP = 20
_REFLECT_SECONDS = 120


def _module_times() -> list[object]:
    """Return the times of the package's modules, which change when it is upgraded or edited."""
    with suppress(OSError):
        folders = [entry for entry in os.scandir(PACKAGE) if entry.name != "__pycache__"]
        files = [file for entry in folders if entry.is_dir() for file in os.scandir(entry)]
        return [(f.path, f.stat().st_mtime_ns) for f in (*folders, *files) if f.is_file()]
    return []


class Resident:
    """Serves each connection on a thread of its own."""

    def __init__(self, folder: Path, listener: socket.socket, command: relay.Command) -> None:
        self.answers = Responder()
        self._folder, self._listener, self._command = folder, listener, command
        self._socket = self._socket_identity()
        self._module_times = _module_times()
        self._serving: dict[threading.Thread, Caller | None] = {}
        self._stoppers: list[Channel] = []
        self._retired = threading.Event()
        self._retiring = threading.Lock()
        self._stop_by = float("inf")
        self._busy_at = time.monotonic()
        self._idle_minutes = float(Settings.model_fields["idle_minutes"].default)

    def run(self) -> None:
        """Serve until retired, let running requests finish, and end the process."""
        os.chdir("/")
        signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=self._stop).start())
        (self._folder / PID).write_text(str(os.getpid()), "ascii")
        self._listener.settimeout(_POLL_SECONDS)
        threading.Thread(target=self._keep_reflecting, name="reflector", daemon=True).start()
        while not self._retired.is_set():
            with suppress(OSError):
                channel = Channel(self._listener.accept()[0])
                thread = threading.Thread(target=self._serve, args=[channel], daemon=True)
                self._serving[thread] = None
                thread.start()
            if self._socket_identity() != self._socket:  # the home was deleted
                self._stop()
            elif self._is_idle():
                self._retire()
        self._listener.close()
        while self._serving and time.monotonic() < self._stop_by:
            time.sleep(0.05)
        closer = threading.Thread(target=self.answers.close, daemon=True)
        closer.start()
        closer.join(_SECONDS_TO_STOP)
        os._exit(0)  # which also hangs up on those who wait for it

    def _keep_reflecting(self) -> None:
        """Have notes written on idle conversations, for the users who have set a daily budget."""
        while not self._retired.wait(_REFLECT_SECONDS):
            for served in self.answers.follower.callers():
                with caller.serving(served):
                    self.answers.reflect(self._retired)

    def _socket_identity(self) -> tuple[int, int] | None:
        with suppress(OSError):
            about = (self._folder / SOCKET).stat()
            return about.st_ino, about.st_mtime_ns
        return None

    def _is_idle(self) -> bool:
        quiet = time.monotonic() - max(self._busy_at, self.answers.follower.busy_at)
        return not self._serving and 0 < self._idle_minutes * 60 < quiet

    def _retire(self) -> None:
        """Make way for the next resident. What is running goes on to its end."""
        with self._retiring, suppress(OSError), locked(self._folder / "lock"):
            if not self._retired.is_set() and self._socket_identity() == self._socket:
                self._socket = None
                for name in (SOCKET, PID):
                    (self._folder / name).unlink(missing_ok=True)
            self._retired.set()
        self._retired.set()

    def _stop(self) -> None:
        """Interrupt the running requests, and retire."""
        self._stop_by = time.monotonic() + _SECONDS_TO_STOP
        for served in filter(None, list(self._serving.values())):
            served.interrupted = True
        self._retire()

    def _serve(self, channel: Channel) -> None:
        """Read a connection's one request, and answer it unless this resident is outdated."""
        try:
            channel.socket.settimeout(_REQUEST_SECONDS)
            request = channel.receive()
            channel.socket.settimeout(None)
            if request and request["do"] == "stop":
                self._stoppers.append(channel)
                self._stop()
                return
            with closing(channel):
                if request and self._is_outdated(request):
                    self._retire()
                elif request:
                    served = self._serving[threading.current_thread()] = Caller(request["caller"])
                    with caller.serving(served):
                        self._answer(channel, request, served)
        except (ConnectionError, TimeoutError, KeyboardInterrupt):
            pass
        except Exception:
            logging.getLogger("affectgraph").exception("A request failed.")
        finally:
            self._busy_at = time.monotonic()
            del self._serving[threading.current_thread()]

    def _is_outdated(self, request: Json) -> bool:
        return bool(
            request["install"] != [sys.prefix, str(PACKAGE)]
            or _module_times() != self._module_times
        )

    def _answer(self, channel: Channel, request: Json, served: Caller) -> None:
        """Tell the caller whether the request is taken, and if so carry it out."""
        taken = True
        with suppress(AffectGraphError):  # the request itself will say what is wrong
            settings = load_settings()
            self._idle_minutes = settings.idle_minutes
            taken = request["do"] == "hook" or can_serve(settings, os.environ, caller.variables())
        try:
            channel.send({"taken": taken})
        except ConnectionError:
            if request["do"] != "hook":  # only a hook does not wait for its work to be done
                raise
        if taken and request["do"] == "command":
            self.answers.wait_for_turns()
            relay.run(channel, request, served, self._command)
            self.answers.follower.wake()  # the top rules may have changed
        elif taken:
            channel.send(self.answers.answer(request))
