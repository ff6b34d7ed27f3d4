"""Run the HTTP server, with the maintenance run beside it."""

import copy
import logging
import secrets
import socket
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext

import anyio.to_thread
import uvicorn

from affectgraph import caller
from affectgraph.errors import AffectGraphError, InvalidInputError
from affectgraph.http.app import create_app
from affectgraph.http.monitor import Metrics, log
from affectgraph.http.tokens import issue, master_token
from affectgraph.loaders.usual import usual_places
from affectgraph.memory import Memory
from affectgraph.memory.warming import warm_up
from affectgraph.memory.wiring import parts_of
from affectgraph.model.calls import USERS_SCOPES
from affectgraph.model.messages import digest
from affectgraph.notes.endpoint import reflect_when_idle

THREADS = 40
_MAINTENANCE_SECONDS = 3600
_KEEP_ALIVE = 120  # longer than a load balancer's, which would else send on a closing connection


class _Server(uvicorn.Server):
    """Runs `threads` calls at a time."""

    threads = THREADS
    served: caller.Caller | None = None

    async def main_loop(self) -> None:
        """Serve, with the limit on threads set."""
        anyio.to_thread.current_default_thread_limiter().total_tokens = self.threads
        await super().main_loop()

    async def on_tick(self, counter: int) -> bool:
        """Return whether to stop. In the resident, the caller's Ctrl-C is not a signal."""
        return await super().on_tick(counter) or bool(self.served and self.served.interrupted)


def _maintain(memory: Memory, stopped: threading.Event) -> bool:
    """Run `decay` for every user, and have notes written if a budget is set.

    Return whether all succeeded. Servers may overlap.
    """
    faults = 0
    for user in memory.users():
        try:
            own = memory.for_user(user)
            own.decay()
            reflect_when_idle(parts_of(own).notes, own.settings, stopped)
        except AffectGraphError as error:  # its message may name a scenario
            faults += 1
            log(job="maintenance", user_hash=digest(user), fault=[type(error).__name__])
    return not faults


def _keep_maintaining(memory: Memory, metrics: Metrics, stopped: threading.Event) -> None:
    while not stopped.is_set():
        try:
            if _maintain(memory, stopped):
                metrics.maintained.set_to_current_time()
        except AffectGraphError as error:
            logging.getLogger("affectgraph").warning("Maintenance failed: %s", error)
        stopped.wait(_MAINTENANCE_SECONDS)


def port_if_free(port: int) -> int:
    """Return the port if it is free on loopback, or else 0, which picks any."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return 0
    return port


def run(
    memory: Memory,
    host: str,
    port: int,
    hosts: Sequence[str],
    ready: Callable[[str, str], None],
    *,
    one_off: bool = False,
    threads: int = THREADS,
) -> None:
    """Serve until interrupted. `ready` is called with the address and the user's token.

    A `one_off` server is a person's own: its token dies with it, and it offers their histories.
    """
    master = secrets.token_hex(32) if one_off else master_token(memory.settings)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InvalidInputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = f"[{host}]" if ":" in host else host
    stopped = threading.Event()
    # FastAPI means to hide this, but fails to when two first requests come at once.
    warnings.filterwarnings("ignore", "The 'alias' attribute")
    warm_up(memory)
    app = create_app(memory, master, [*hosts, name], usual_places() if one_off else None)
    if not one_off:
        given = memory, app.state.metrics, stopped
        threading.Thread(target=_keep_maintaining, args=given, daemon=True).start()
    config = uvicorn.Config(
        app, log_level="warning", server_header=False, ws="none", timeout_keep_alive=_KEEP_ALIVE
    )
    ready(f"http://{name}:{listener.getsockname()[1]}", issue(master, memory.user, USERS_SCOPES))
    try:
        server = _Server(config)
        server.threads = threads
        server.served = caller.current()
        # Requests get a copy of the caller, or one of them might take the Ctrl-C for its own.
        with caller.serving(copy.copy(server.served)) if server.served else nullcontext():
            server.run([listener])
    finally:
        stopped.set()
        app.state.jobs.stop()
        listener.close()
