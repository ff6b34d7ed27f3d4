"""Keep threads from having Neo4j plan one query many times over.

It plans a query for each request that arrives before the plan is cached. After a restart under
load, that took all of its time for most of a minute.
"""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

# After such a silence it may have been restarted. A first run may be waiting for a user's lock.
_SILENCE, _LONGEST_WAIT = 4, 8


def _shape(value: Any) -> object:
    """Neo4j keeps a plan for each type of a parameter, and each order of magnitude of its size."""
    size = len(value) if isinstance(value, list | tuple | str) else 0
    return type(value), size and len(str(size - 1)) + (size > 1)


class Planning:
    """A query's first run goes alone."""

    def __init__(self) -> None:
        self._first: dict[object, threading.Event] = {}
        self._heard_at = 0.0

    @contextmanager
    def turn_of(self, name: str, parameters: Mapping[str, Any]) -> Iterator[None]:
        if time.monotonic() - self._heard_at > _SILENCE:
            self._first, self._heard_at = {}, time.monotonic()
        key, own = (name, *map(_shape, parameters.values())), threading.Event()
        if (first := self._first.setdefault(key, own)) is not own:
            first.wait(_LONGEST_WAIT)
        try:
            yield
            self._heard_at = time.monotonic()
        finally:
            first.set()
