"""The hook's worker: one for each user. It imports the transcripts that grew, and writes advice."""

import json
import os
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from affectgraph.errors import AffectGraphError, NotFoundError
from affectgraph.memory import Memory
from affectgraph.sessions.mailbox import Mailbox

_IDLE_SECONDS, _POLL_SECONDS, _RETRY_SECONDS = 600, 0.25, 20


def handle(memory: Memory, mailbox: Mailbox, request: Path) -> None:
    """The request stays until it is done, so a crash or an outage only delays it."""
    asked = request.stat().st_mtime_ns
    session, transcript = json.loads(request.read_text("utf-8"))
    memory.import_files(transcript)
    with suppress(NotFoundError):
        mailbox.write(mailbox.advice(session), memory.advise(session).prompt)
    if request.stat().st_mtime_ns == asked:
        request.unlink()


def _serve(memory: Memory, mailbox: Mailbox) -> None:
    busy_at = time.monotonic()
    while time.monotonic() - busy_at < _IDLE_SECONDS and mailbox.folder.is_dir():
        time.sleep(_POLL_SECONDS)
        for request in mailbox.requests():
            try:
                handle(memory, mailbox, request)
                busy_at = time.monotonic()
            except (ValueError, FileNotFoundError) as error:
                print(f"{time.ctime()}: dropped a request: {error}", flush=True)
                request.unlink(missing_ok=True)
            except AffectGraphError as error:
                print(f"{time.ctime()}: {error}", flush=True)
                time.sleep(_RETRY_SECONDS)


def main(user: str) -> None:
    with closing(Memory(user)) as memory, suppress(Timeout):
        mailbox = Mailbox(memory.settings.home, user)
        with FileLock(mailbox.lock, timeout=1):
            (mailbox.folder / "worker.pid").write_text(str(os.getpid()))
            _serve(memory, mailbox)


if __name__ == "__main__":
    main(sys.argv[1])
