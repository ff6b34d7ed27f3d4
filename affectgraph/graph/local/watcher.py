"""A small process beside the server that stops it when it is idle or its home is deleted."""

import sys
import time
from pathlib import Path

from affectgraph.graph.local.server import LocalServer


def watch(home: Path, pid: int, idle_minutes: float) -> None:
    server = LocalServer(home, cache=home)
    limit = idle_minutes * 60
    while True:
        time.sleep(min(5.0, limit / 2) or 5.0)
        try:
            running = server.running()
            if running is None or running.pid != pid:
                server.end(pid)
                return
            if 0 < limit <= server.idle_seconds() and server.stop(if_idle_for=limit):
                return
        except OSError:
            server.touch()


if __name__ == "__main__":
    watch(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
