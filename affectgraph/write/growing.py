"""Store a chat history that has only grown since it was last passed, without reading it again."""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from cachetools import LRUCache
from pydantic_core import to_json

from affectgraph.errors import InvalidInputError
from affectgraph.model.results import Update
from affectgraph.write.histories import Observed, observe_history, observe_more
from affectgraph.write.requests import MOST_MESSAGES, Given
from affectgraph.write.writes import Writes

_KEPT_MESSAGES, _SHORT = 50_000, 8
_CONTEXT = 30  # messages read again, for the reply that a new one answers and its tool's name

Read = Callable[[Any], list[Given]]


class _Passed(NamedTuple):
    """A history of `size` messages that is stored whole. It holds none of their text."""

    size: int
    fingerprint: bytes
    updates: list[Update]
    end: str


def _fingerprint(messages: Sequence[Any]) -> bytes:
    """Empty if they are not plain data."""
    try:
        return hashlib.sha256(to_json(messages, bytes_mode="hex")).digest()
    except ValueError:
        return b""


class Histories:
    """The histories that a process was last passed. The store still decides what is new."""

    def __init__(self) -> None:
        self._passed: LRUCache[object, _Passed] = LRUCache(_KEPT_MESSAGES, lambda one: one.size)
        self._lock = threading.Lock()

    def observe(
        self,
        writes: Writes,
        messages: Sequence[Mapping[str, Any]],
        read: Read,
        scenario: str | None,
        at: datetime,
    ) -> list[Update]:
        """Returns one update for each turn that `read` finds in the messages."""
        if not (isinstance(messages, list | tuple) and _SHORT <= len(messages) <= MOST_MESSAGES):
            return observe_history(writes, read(messages), scenario, at).updates
        key = writes.store.user, repr(scenario), _fingerprint(messages[:_SHORT])
        with self._lock:
            last = self._passed.pop(key, None)
        more = _what_follows(last, messages, read) if last else []
        old, found = list[Update](), None
        if last and more:
            name = str(last.updates[0].scenario_id)
            found = observe_more(writes, more, name, last.end, at, findable=scenario is None)
            old = last.updates if found else []
        found = found or observe_history(writes, read(messages), scenario, at)
        self._keep(key, messages, old, found)
        return old + found.updates

    def _keep(
        self, key: object, messages: Sequence[Any], old: list[Update], found: Observed
    ) -> None:
        if found.end and (fingerprint := _fingerprint(messages)):
            stored = [
                Update(event_id=u.event_id, scenario_id=u.scenario_id, new=False) if u.new else u
                for u in found.updates
            ]
            with self._lock:
                self._passed[key] = _Passed(len(messages), fingerprint, old + stored, found.end)


def _what_follows(last: _Passed, messages: Sequence[Any], read: Read) -> list[Given]:
    """Nothing, unless the messages begin with the last history, and their end can be read alone."""
    if len(messages) <= last.size or _fingerprint(messages[: last.size]) != last.fingerprint:
        return []
    start = max(0, last.size - _CONTEXT)
    try:
        known, tail = read(messages[start : last.size]), read(messages[start:])
    except InvalidInputError:  # the whole is read, so that the error has the message's number
        return []
    has_a_prompt = any(given.message.role == "user" for given in known)
    return tail[len(known) :] if has_a_prompt else []
