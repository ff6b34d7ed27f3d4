"""The process that removes erased text from the local server's files, by compacting them.

It waits for a pause in the writes, and copies while the server goes on answering. A write ends
that attempt. If the writes never pause for long enough, they are made to wait in the end.
"""

import time
from contextlib import suppress

from filelock import FileLock, Timeout

from affectgraph.errors import StorageError
from affectgraph.graph.local.compaction import compact
from affectgraph.graph.local.server import LocalServer, WrittenMeanwhileError

QUIET_SECONDS = 10
MOST_WAIT_SECONDS = 15 * 60
_SECONDS_AFTER_A_FAULT = 60
_SECONDS_TO_SWAP, _SECONDS_A_MEGABYTE = 45, 0.5


def seconds_needed(server: LocalServer) -> float:
    """Estimate how long a purge takes on two cores, from the last write."""
    return QUIET_SECONDS + _SECONDS_TO_SWAP + _SECONDS_A_MEGABYTE * server.size() / 1e6


def purge(server: LocalServer) -> None:
    """Compact the store until no purge is due. A server that is stopped resumes at its start."""
    deadline = time.monotonic() + MOST_WAIT_SECONDS
    while _wait_for_pause(server, QUIET_SECONDS, deadline):
        source = server.running()
        while_serving = time.monotonic() < deadline
        try:
            compact(server, lambda *_: None, while_serving=while_serving)
        except WrittenMeanwhileError:
            pass
        except StorageError as error:
            interrupted = while_serving and (source is None or server.running() != source)
            if not interrupted and not server.was_stopped():
                server.note_purge_fault(str(error))
                _wait_for_pause(
                    server, _SECONDS_AFTER_A_FAULT, time.monotonic() + _SECONDS_AFTER_A_FAULT
                )
        if not server.is_purge_due():
            deadline = time.monotonic() + MOST_WAIT_SECONDS
        if not server.was_stopped():
            with suppress(StorageError):
                server.start()


def _wait_for_pause(server: LocalServer, quiet_seconds: float, deadline: float) -> bool:
    """Wait for a pause in the writes, or the deadline. Return whether to purge then."""
    last = None
    since = time.monotonic()
    while server.is_purge_due() and not server.was_stopped():
        with suppress(OSError):  # Neo4j has just deleted a log
            if (commit := server.last_commit()) != last:
                last = commit
                since = time.monotonic()
        if time.monotonic() >= min(since + quiet_seconds, deadline):
            return True
        time.sleep(0.5)
    return False


if __name__ == "__main__":
    own = LocalServer.of_this_helper()
    if own.is_purge_due():
        with suppress(Timeout), FileLock(own.folder / "purge.lock", timeout=1):
            purge(own)
