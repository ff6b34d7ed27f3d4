"""Store messages behind an agent's back: each user's in order, and through an outage."""

import atexit
import logging
import threading
import time
from collections import Counter, deque
from typing import Any

from affectgraph.errors import DamagedFileError, RateLimitError, StorageError
from affectgraph.memory import Memory

_log = logging.getLogger("affectgraph")
_WORKERS, _MOST_WAITING, _LONGEST_PAUSE, _AT_EXIT = 8, 10_000, 10, 10


class Outbox:
    """While the store is down, `Memory` has its journal. A server's messages wait here."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: dict[str, deque[tuple[Memory, dict[str, Any]]]] = {}
        self._ready: deque[str] = deque()
        self._counts = Counter[str]()
        self.joined: dict[str, str] = {}
        """By user: the scenario that their last message went to, if it named none."""
        atexit.register(self._at_exit)

    def put(self, memory: Memory, **message: Any) -> None:
        with self._changed:
            if self._counts["messages"] >= _MOST_WAITING:
                return self._drop(f"{_MOST_WAITING:,} are waiting.")
            if memory.user not in self._waiting:
                self._ready.append(memory.user)
            self._waiting.setdefault(memory.user, deque()).append((memory, message))
            self._counts["messages"] += 1
            if self._ready and self._counts["workers"] < _WORKERS:
                self._counts["workers"] += 1
                threading.Thread(target=self._work, name="affectgraph", daemon=True).start()

    def wait(self, timeout: float, user: str | None = None) -> bool:
        """Whether that user's messages, or everyone's, have all been taken."""
        with self._changed:
            return self._changed.wait_for(
                lambda: not (user in self._waiting if user else self._waiting), timeout
            )

    def take_dropped(self) -> int:
        """How many were given up on since the last time of asking."""
        with self._changed:
            return self._counts.pop("dropped", 0)

    def _drop(self, cause: object) -> None:
        _log.warning("A message is not remembered: %s", cause)
        with self._changed:
            self._counts["dropped"] += 1

    def _at_exit(self) -> None:
        if not self.wait(_AT_EXIT):
            _log.warning("%s messages were not remembered.", self._counts["messages"])

    def _work(self) -> None:
        while True:
            with self._changed:
                if not self._ready:
                    self._counts["workers"] -= 1
                    return
                user = self._ready.popleft()
            self._store(*self._waiting[user][0])
            with self._changed:
                self._waiting[user].popleft()
                self._counts["messages"] -= 1
                if self._waiting[user]:
                    self._ready.append(user)
                else:
                    del self._waiting[user]
                self._changed.notify_all()

    def _store(self, memory: Memory, message: dict[str, Any]) -> None:
        pause = 0.25
        while True:
            try:
                return self._try(memory, message)
            except Exception as error:
                passes = isinstance(error, StorageError | RateLimitError)
                if not passes or isinstance(error, DamagedFileError):
                    return self._drop(error)
            time.sleep(pause := min(2 * pause, _LONGEST_PAUSE))

    def _try(self, memory: Memory, message: dict[str, Any]) -> None:
        try:
            update = memory.observe(**message)
        except StorageError:
            if not isinstance(memory, Memory):
                raise
            memory.submit(**message)
            return
        if message["scenario"] is None and update.scenario_id:
            if len(self.joined) > _MOST_WAITING:
                self.joined.clear()
            self.joined[memory.user] = update.scenario_id
