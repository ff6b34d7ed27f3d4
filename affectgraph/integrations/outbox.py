"""Store messages in the background: each user's in order, and through an outage."""

import atexit
import logging
import threading
from collections import deque
from typing import Any

import tenacity

from affectgraph.errors import DamagedFileError, RateLimitError, StorageError
from affectgraph.memory import Memory

_log = logging.getLogger("affectgraph")
_WORKERS = 8
_MOST_WAITING = 10_000
_BACK_OFF = tenacity.wait_exponential(0.5, max=10)
_LONGEST_ASKED_PAUSE = 600
_SECONDS_AT_EXIT = 10


def _pause(state: tenacity.RetryCallState) -> float:
    """Return the seconds before the next try, and warn at the first."""
    error = state.outcome and state.outcome.exception()
    if state.attempt_number == 1:
        _log.warning("Messages wait until the memory answers again: %s", error)
    return max(min(getattr(error, "retry_after", 0), _LONGEST_ASKED_PAUSE), _BACK_OFF(state))


class Outbox:
    """A queue of messages for each user, and the threads that store them."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: dict[str, deque[tuple[Memory, dict[str, Any]]]] = {}
        self._ready: deque[str] = deque()
        self._size = self._workers = self._dropped = 0
        self.last_scenario: dict[str, str] = {}
        """By user: the scenario that their last message went to, if it named none."""
        atexit.register(self._at_exit)

    def put(self, memory: Memory, **message: Any) -> None:
        """Queue the arguments of one `observe`. A message is dropped if the queue is full."""
        with self._changed:
            if self._size >= _MOST_WAITING:
                return self._drop(f"{_MOST_WAITING:,} are waiting.")
            if memory.user not in self._waiting:
                self._ready.append(memory.user)
            self._waiting.setdefault(memory.user, deque()).append((memory, message))
            self._size += 1
            if self._ready and self._workers < _WORKERS:
                self._workers += 1
                threading.Thread(target=self._work, name="affectgraph", daemon=True).start()

    def wait(self, timeout: float, user: str | None = None) -> bool:
        """Wait until that user's queue, or every queue, is empty. Return whether it is."""
        with self._changed:
            return self._changed.wait_for(
                lambda: not (user in self._waiting if user else self._waiting), timeout
            )

    def take_dropped(self) -> int:
        """Return how many messages were given up on since the last call."""
        with self._changed:
            dropped, self._dropped = self._dropped, 0
            return dropped

    def _drop(self, cause: object) -> None:
        _log.warning("A message is not remembered: %s", cause)
        with self._changed:
            self._dropped += 1

    def _at_exit(self) -> None:
        if not self.wait(_SECONDS_AT_EXIT):
            _log.warning("%s messages were not remembered.", self._size)

    def _work(self) -> None:
        """Store one message of each ready user in turn, until none is left."""
        while True:
            with self._changed:
                if not self._ready:
                    self._workers -= 1
                    return
                user = self._ready.popleft()
            try:
                self._store(*self._waiting[user][0])
            except Exception as error:
                self._drop(error)
            with self._changed:
                self._waiting[user].popleft()
                self._size -= 1
                if self._waiting[user]:
                    self._ready.append(user)
                else:
                    del self._waiting[user]
                self._changed.notify_all()

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type((StorageError, RateLimitError))
        & tenacity.retry_if_not_exception_type(DamagedFileError),
        wait=_pause,
    )
    def _store(self, memory: Memory, message: dict[str, Any]) -> None:
        """Store a message. In an outage, `Memory` journals it, and a server's is retried."""
        try:
            update = memory.observe(**message)
        except StorageError:
            if not isinstance(memory, Memory):
                raise
            memory.submit(**message)
            return
        if message["scenario"] is None and update.scenario_id:
            if len(self.last_scenario) > _MOST_WAITING:
                self.last_scenario.clear()
            self.last_scenario[memory.user] = update.scenario_id
