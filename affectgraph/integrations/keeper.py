"""What every adapter does: find whose run it is, brief its model, and store what is said."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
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
from affectgraph.model.breaker import CircuitBreaker
from affectgraph.model.limits import MAX_MESSAGE
from affectgraph.model.messages import digest
from affectgraph.model.notes import Reflected
from affectgraph.write.requests import as_plain_data

Named = str | Callable[[Any], object] | None
"""A name, or a function that takes it from the run's context."""

_log = logging.getLogger("affectgraph")
_KEYS = {
    "user": ("user_id", "user"),
    "scenario": ("scenario", "conversation_id", "thread_id", "session_id"),
    "project": ("project",),
}
_TIMEOUT = 2
_FIRST_TIMEOUT = 60
_REST_SECONDS = 5
_KEPT_TURNS = 2000
_LATE_IN_A_ROW = 3
_USUAL_MAX_CHARS = 1500


class AdapterOptions(TypedDict, total=False):
    """What an adapter takes. `timeout` is how long the model may wait for its briefing."""

    user: Named
    scenario: Named
    project: Named
    timeout: float
    max_chars: int


@dataclass
class AgentTurn:
    """One prompt, and all that follows it. With no `memory`, it stores nothing."""

    outbox: Outbox
    memory: Memory | None = None
    key: str = ""
    scenario: str | None = None
    project: str | None = None
    briefing: str | None = None
    """None until it has been asked for."""
    stored: set[str] = field(default_factory=set)

    def store(self, key: object, role: str, text: str, name: str | None = None) -> None:
        """Store a message, once for each `key`. A tool's text is that of its failure."""
        event = digest(self.key, role, key)
        if self.memory and event not in self.stored and (text.strip() or role == "tool"):
            self.stored.add(event)
            said = {"text": text[:MAX_MESSAGE], "role": role, "name": name, "id": event}
            about = {"is_error": role == "tool", "at": datetime.now(UTC)}
            place = {"scenario": self.scenario, "project": self.project}
            self.outbox.put(self.memory, **said, **about, **place)

    def store_prompts(self, prompts: Iterable[str]) -> None:
        """Store the user's messages that opened the turn."""
        for number, text in enumerate(prompts):
            self.store(number, "user", text)


class BaseAdapter:
    """The base of each `Remember`. In a turn it never raises, and only a briefing waits."""

    def __init__(self, memory: Memory | AsyncMemory, **options: Unpack[AdapterOptions]) -> None:
        if unknown := options.keys() - AdapterOptions.__annotations__.keys():
            raise TypeError(f"Remember does not take {', '.join(unknown)}.")
        self._memory = memory.sync if isinstance(memory, AsyncMemory) else memory
        self._options = options
        self._outbox = Outbox()
        self._turns: LRUCache[str, AgentTurn] = LRUCache(_KEPT_TURNS)
        self._lock = threading.Lock()
        self._breaker = CircuitBreaker(_REST_SECONDS, _LATE_IN_A_ROW)
        self._has_users = False
        self._must_load_models = isinstance(self._memory, Memory)

    def flush(self, timeout: float = 60) -> bool:
        """Wait until what was said has been stored, and say whether all of it has."""
        return self._outbox.wait(timeout) and not self._outbox.take_dropped()

    def reflect(self, model: Any, *, user: str | None = None, limit: int = 10) -> list[Reflected]:
        """Have your own model write notes on a user's conversations, the most painful first.

        It makes at most `limit` calls, and waits for them. Run it as a job, and not in a turn.
        """
        memory = self._memory if user is None else self._memory.for_user(user)
        self._outbox.wait(_FIRST_TIMEOUT, memory.user)
        results: list[Reflected] = []
        while len(results) < limit and (task := memory.reflection()):
            note = self._complete(model, task.prompt)
            results.append(memory.reflect(task.scenario_id, note, "the application's model"))
        return results

    def _complete(self, model: Any, prompt: str) -> str:
        """Return the framework's model's answer to one prompt, with no tools and no memory."""
        raise NotImplementedError

    def find_turn(self, key: object, context: object, **known: object) -> AgentTurn:
        """Return the turn of the prompt `key`. `known` is what the framework says of the run."""
        try:
            user, scenario, project = (self._name_of(n, context, known.get(n)) for n in _KEYS)
            memory = self._memory_of(user, context)
        except Exception as error:
            _log.warning("This run is not remembered: %r", error)
            return AgentTurn(self._outbox)
        name = digest(memory.user, scenario, key)
        new = AgentTurn(self._outbox, memory, name, scenario, project)
        with self._lock:
            return self._turns.setdefault(name, new)

    def _name_of(self, what: str, context: object, known: object) -> str | None:
        """Return the run's user, scenario or project: by the option, the context or `known`."""
        given: Any = self._options.get(what)
        if given is not None:
            found = given(context) if callable(given) else given
        else:
            values = (
                context.get(key) if isinstance(context, Mapping) else getattr(context, key, None)
                for key in _KEYS[what]
            )
            found = next((value for value in (*values, known) if value is not None), None)
        if not isinstance(found, str | int | UUID | PurePath | None):
            raise ValueError(f"The {what} is an object. Pass {what}=lambda context: its id.")
        return None if found is None else str(found)

    def _memory_of(self, user: str | None, context: object) -> Memory:
        """Return the user's memory. Runs that should have named a user must not share one."""
        if user is not None:
            self._has_users = True
            return self._memory.for_user(user)
        unnamed = context is not None and self._memory.user == "default"
        if self._has_users or unnamed or "user" in self._options:
            raise ValueError("Its context names no user. Give it a user_id, or pass user=.")
        return self._memory

    def briefing(self, turn: AgentTurn, prompts: Sequence[str]) -> str:
        """Return the turn's briefing, which is made once. Store the prompts only afterwards."""
        if turn.briefing is None:
            turn.briefing = self._brief_in_time(turn, "\n".join(prompts))
        return turn.briefing

    async def abriefing(self, turn: AgentTurn, prompts: Sequence[str]) -> str:
        """Return the turn's briefing without blocking the event loop."""
        if turn.briefing is not None:
            return turn.briefing
        return await asyncio.to_thread(self.briefing, turn, prompts)

    def _brief_in_time(self, turn: AgentTurn, prompt: str) -> str:
        """Ask for a briefing on another thread. Return "" if it fails or is late."""
        if turn.memory is None or self._breaker.is_open:
            return ""
        must_load = self._must_load_models
        timeout = self._options.get("timeout", _FIRST_TIMEOUT if must_load else _TIMEOUT)
        max_chars = self._options.get("max_chars", _USUAL_MAX_CHARS)
        answer = Future[str]()

        def ask(memory: Memory) -> None:
            try:
                if must_load:
                    load_all(self._memory)
                self._outbox.wait(timeout / 2, memory.user)
                scenario = turn.scenario or self._outbox.last_scenario.get(memory.user)
                answer.set_result(memory.brief(prompt, scenario, turn.project, max_chars).prompt)
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=ask, args=[turn.memory], name="affectgraph", daemon=True).start()
        try:
            briefing = answer.result(timeout)
            self._breaker.record(failed=False)
            return briefing
        except TimeoutError:
            self._breaker.record(failed=True)
            more = (
                f" None is asked for in the next {_REST_SECONDS} s."
                if self._breaker.is_open
                else ""
            )
            _log.warning("The memory gave no briefing in %s s. The agent goes on.%s", timeout, more)
        except Exception as error:
            _log.warning("The agent goes on with no briefing: %s", error)
        finally:
            self._must_load_models = False
        return ""


def prompts_in(messages: Sequence[object]) -> tuple[int, list[str]]:
    """Return where the user's last run of messages begins, and their texts."""
    start = len(messages)
    prompts: list[str] = []
    for place in reversed(range(len(messages))):
        if texts := _user_texts(messages[place]):
            start = place
            prompts = texts + prompts
        elif prompts:
            break
    return start, prompts


def _user_texts(message: object) -> list[str]:
    with suppress(Exception):  # a kind of message that holds nobody's words
        plain = chat.plain_messages(as_plain_data(message))
        return [
            turn.text for one in plain for turn in chat.turns_of(one, {}) if turn.role == "user"
        ]
    return []
