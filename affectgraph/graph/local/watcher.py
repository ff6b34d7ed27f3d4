"""A small process beside the server that stops it when it is idle or its home is deleted.

It also starts the purge again if that was killed.
"""

import sys
import time

from affectgraph.graph.local.server import LocalServer


def watch(server: LocalServer, pid: int) -> None:
    """Watch the server's process `pid` until it has ended, or has been stopped for being idle."""
    limit = server.idle_minutes * 60
    while True:
        time.sleep(min(5.0, limit / 2) or 5.0)
        try:
            running = server.running()
            if server.is_purge_due() and not server.was_stopped():
                server.begin_purge()
                if running is None:
                    continue  # until the purge has started the next server, with its own watcher
            if running is None or running.pid != pid:
                server.end(pid)
                return
            if 0 < limit <= server.idle_seconds() and server.stop(if_idle_for=limit):
                return
        except OSError:
            server.touch()


if __name__ == "__main__":
    watch(LocalServer.of_this_helper(), int(sys.argv[1]))
