"""What every adapter does: find whose run it is, brief its model, and store what is said."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any, TypedDict, Unpack
from uuid import UUID

from cachetools import LRUCache

from affectgraph.integrations.outbox import Outbox
from affectgraph.loaders import chat
from affectgraph.memory import Memory
from affectgraph.memory.asynchronous import AsyncMemory
from affectgraph.memory.warming import load_all
from affectgraph.model.limits import MAX_MESSAGE
from affectgraph.model.messages import digest
from affectgraph.write.requests import as_plain_data

Named = str | Callable[[Any], object] | None
"""A name, or a function that takes it from the run's context."""

_log = logging.getLogger("affectgraph")
_KEYS = {
    "user": ("user_id", "user"),
    "scenario": ("scenario", "conversation_id", "thread_id", "session_id"),
    "project": ("project",),
}
_TIMEOUT, _WHILE_STARTING, _REST_SECONDS, _KEPT_TURNS = 2, 60, 5, 2000
_LATE_IN_A_ROW = 3


class Options(TypedDict, total=False):
    """What an adapter takes. `timeout` is how long the model may wait for its briefing."""

    user: Named
    scenario: Named
    project: Named
    timeout: float
    max_chars: int


def said_in(message: object) -> list[chat.Turn]:
    """What a message of any of the frameworks says."""
    try:
        plain = chat.plain_messages(as_plain_data(message))
        return [turn for one in plain for turn in chat.turns_of(one, {})]
    except Exception:  # a kind of message that holds nobody's words
        return []


class Turn:
    """One prompt, and all that follows it. With no `memory`, it does nothing."""

    def __init__(
        self, memory: Memory | None, outbox: Outbox, key: str, **place: str | None
    ) -> None:
        self._memory, self._outbox, self._key, self._place = memory, outbox, key, place
        self._stored: set[str] = set()
        self.block: str | None = None
        """The briefing, once it has been asked for."""

    def store(self, key: object, role: str, text: str, name: str | None = None) -> None:
        """Once for each `key`. A tool's text is that of its failure."""
        event = digest(self._key, role, key)
        if self._memory and event not in self._stored and (text.strip() or role == "tool"):
            self._stored.add(event)
            said = {"text": text[:MAX_MESSAGE], "role": role, "name": name, "id": event}
            about = {"is_error": role == "tool", "at": datetime.now(UTC)}
            self._outbox.put(self._memory, **said, **about, **self._place)

    def ask(self, prompt: str, timeout: float, max_chars: int) -> str:
        assert self._memory
        self._outbox.wait(timeout / 2, self._memory.user)
        scenario = self._place["scenario"] or self._outbox.joined.get(self._memory.user)
        return self._memory.brief(prompt, scenario, self._place["project"], max_chars).prompt

    def __bool__(self) -> bool:
        return self._memory is not None


class Keeper:
    """Nothing here raises into the agent, and nothing but a briefing makes it wait."""

    def __init__(self, memory: Memory | AsyncMemory, **options: Unpack[Options]) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"Remember does not take {', '.join(unknown)}.")
        self._memory = memory.sync if isinstance(memory, AsyncMemory) else memory
        self._options, self._outbox = options, Outbox()
        self._turns: LRUCache[str, Turn] = LRUCache(_KEPT_TURNS)
        self._lock, self._resting_until, self._has_users = threading.Lock(), 0.0, False
        self._starting, self._late = isinstance(self._memory, Memory), 0

    def flush(self, timeout: float = 60) -> bool:
        """Wait until what was said has been stored, and say whether all of it has."""
        return self._outbox.wait(timeout) and not self._outbox.take_dropped()

    def turn(self, key: object, context: object, **known: object) -> Turn:
        """`key` stands for the prompt. `known` is what the framework itself says of the run."""
        try:
            user, scenario, project = (self._named(n, context, known.get(n)) for n in _KEYS)
            memory = self._memory_of(user, context)
        except Exception as error:
            _log.warning("This run is not remembered: %r", error)
            return Turn(None, self._outbox, "")
        name = digest(memory.user, scenario, key)
        with self._lock:
            if name not in self._turns:
                self._turns[name] = Turn(
                    memory, self._outbox, name, scenario=scenario, project=project
                )
            return self._turns[name]

    def _named(self, what: str, context: object, known: object) -> str | None:
        given: Any = self._options.get(what)
        if given is not None:
            found = given(context) if callable(given) else given
        else:
            values = (_value(context, key) for key in _KEYS[what])
            found = next((value for value in (*values, known) if value is not None), None)
        if not isinstance(found, str | int | UUID | PurePath | None):
            raise ValueError(f"The {what} is an object. Pass {what}=lambda context: its id.")
        return None if found is None else str(found)

    def _memory_of(self, user: str | None, context: object) -> Memory:
        """Runs that should have named their users must not end up in one memory."""
        if user is not None:
            self._has_users = True
            return self._memory.for_user(user)
        unnamed = context is not None and self._memory.user == "default"
        if self._has_users or unnamed or "user" in self._options:
            raise ValueError("Its context names no user. Give it a user_id, or pass user=.")
        return self._memory

    def briefing(self, turn: Turn, prompts: Sequence[str]) -> str:
        """The same for every model call of a turn. The prompts are stored after it is made."""
        if turn.block is None:
            turn.block = self._brief(turn, "\n".join(prompts)) if turn else ""
        return turn.block

    async def abriefing(self, turn: Turn, prompts: Sequence[str]) -> str:
        if turn.block is not None:
            return turn.block
        return await asyncio.to_thread(self.briefing, turn, prompts)

    def _brief(self, turn: Turn, prompt: str) -> str:
        if time.monotonic() < self._resting_until:
            return ""
        timeout = self._options.get("timeout", _WHILE_STARTING if self._starting else _TIMEOUT)
        answer, starting = Future[str](), self._starting

        def ask() -> None:
            try:
                if starting:
                    load_all(self._memory)
                answer.set_result(turn.ask(prompt, timeout, self._options.get("max_chars", 1500)))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=ask, name="affectgraph", daemon=True).start()
        try:
            block, self._late = answer.result(timeout), 0
            return block
        except TimeoutError:
            self._late += 1
            rests = self._late >= _LATE_IN_A_ROW
            self._resting_until = time.monotonic() + _REST_SECONDS * rests
            more = f" None is asked for in the next {_REST_SECONDS} s." * rests
            _log.warning("The memory gave no briefing in %s s. The agent goes on.%s", timeout, more)
            return ""
        except Exception as error:
            _log.warning("The agent goes on with no briefing: %s", error)
            return ""
        finally:
            self._starting = False


def _value(context: object, key: str) -> object:
    return context.get(key) if isinstance(context, Mapping) else getattr(context, key, None)


def prompts_in(messages: Sequence[object]) -> tuple[int, list[str]]:
    """Where the user's last messages in a row begin, and their words."""
    start, words = len(messages), list[str]()
    for place in reversed(range(len(messages))):
        said = [turn.text for turn in said_in(messages[place]) if turn.role == "user"]
        if said:
            start, words = place, said + words
        elif words:
            break
    return start, words


def store_prompts(turn: Turn, prompts: Iterable[str]) -> None:
    for number, text in enumerate(prompts):
        turn.store(number, "user", text)
