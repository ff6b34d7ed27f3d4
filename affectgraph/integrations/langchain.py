"""For LangChain's `create_agent`, and for a model in a LangGraph node or a chain."""

import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Unpack

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ToolCallRequest
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableGenerator, RunnableLambda, ensure_config
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import get_runtime

from affectgraph.integrations.keeper import Keeper, Options, Turn, prompts_in, store_prompts
from affectgraph.memory import Memory
from affectgraph.memory.asynchronous import AsyncMemory


class _Step:
    """The turn that some messages end in."""

    def __init__(self, keeper: Keeper, messages: Sequence[BaseMessage]) -> None:
        context, given = None, ensure_config().get("configurable", {})
        with suppress(RuntimeError, AttributeError):  # outside a graph
            context = get_runtime().context
        start, self.prompts = prompts_in(messages)
        self._since = messages[start:]
        own = self._since[0].id if self._since else None
        self._is_sure = bool(own) or len(self._since) == len(self.prompts)
        key = (own, self.prompts) if own else uuid.uuid4().hex
        known = {"user": given.get("user_id"), "scenario": given.get("thread_id")}
        self.turn = keeper.turn(key, context, **known)

    def store(self) -> None:
        # A prompt with no id of its own, and with a reply after it, was stored before that reply.
        store_prompts(self.turn, self.prompts * self._is_sure)
        for message in self._since:
            if self._is_sure or message is self._since[-1]:
                _store(self.turn, message)


def _store(turn: Turn, message: BaseMessage) -> None:
    if isinstance(message, AIMessage):
        turn.store(message.text, "assistant", message.text)
    elif isinstance(message, ToolMessage) and message.status == "error":
        turn.store(message.tool_call_id, "tool", message.text, message.name)


def _with_block(system: SystemMessage | None, block: str) -> SystemMessage:
    if system is None:
        return SystemMessage(block)
    own = system.content
    more = f"{own}\n\n{block}" if isinstance(own, str) else [*own, {"type": "text", "text": block}]
    return system.model_copy(update={"content": more})


class Remember(AgentMiddleware[Any, Any, Any]):
    """`create_agent(model, middleware=[Remember(memory)])`, or `Remember(memory).around(model)`."""

    def __init__(self, memory: Memory | AsyncMemory, **options: Unpack[Options]) -> None:
        self._keeper = Keeper(memory, **options)
        self.flush = self._keeper.flush

    def _briefed(self, request: ModelRequest[Any], step: _Step, block: str) -> ModelRequest[Any]:
        step.store()
        system = _with_block(request.system_message, block) if block else request.system_message
        return request.override(system_message=system)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> Any:
        step = _Step(self._keeper, request.state["messages"])
        return handler(self._briefed(request, step, self._keeper.briefing(step.turn, step.prompts)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        step = _Step(self._keeper, request.state["messages"])
        block = await self._keeper.abriefing(step.turn, step.prompts)
        return await handler(self._briefed(request, step, block))

    @contextmanager
    def _watching(self, request: ToolCallRequest) -> Iterator[None]:
        """For a failure that may end the run, and so never become a message."""
        try:
            yield
        except GraphBubbleUp:
            raise
        except Exception as error:
            step, call = _Step(self._keeper, request.state["messages"]), request.tool_call
            step.store()
            step.turn.store(call["id"], "tool", f"{type(error).__name__}: {error}", call["name"])
            raise

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        with self._watching(request):
            return handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        with self._watching(request):
            return await handler(request)

    def after_agent(self, state: Any, runtime: Any) -> None:
        _Step(self._keeper, state["messages"]).store()

    async def aafter_agent(self, state: Any, runtime: Any) -> None:
        self.after_agent(state, runtime)

    def around(self, model: Runnable[Any, Any]) -> Runnable[Any, Any]:
        """The model, briefed and remembered. Bind its tools first."""

        def prepare(given: Any) -> Runnable[Any, Any]:
            step = _Step(self._keeper, messages := _messages_of(given))
            return _chain(model, messages, step, self._keeper.briefing(step.turn, step.prompts))

        return RunnableLambda(prepare, name="remember")


def _messages_of(given: Any) -> list[BaseMessage]:
    if isinstance(given, str):
        return [HumanMessage(given)]
    return given.to_messages() if isinstance(given, PromptValue) else convert_to_messages(given)


def _chain(
    model: Runnable[Any, Any], messages: list[BaseMessage], step: _Step, block: str
) -> Runnable[Any, Any]:
    step.store()
    if block:
        system = messages[0] if messages and isinstance(messages[0], SystemMessage) else None
        messages = [_with_block(system, block), *messages[system is not None :]]
    parts: list[str] = []

    def noted(part: Any) -> Any:
        parts.append(part.text if isinstance(part, BaseMessage) else str(part))
        return part

    def tap(stream: Iterator[Any]) -> Iterator[Any]:
        yield from map(noted, stream)
        _store(step.turn, AIMessage("".join(parts)))

    async def atap(stream: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for part in stream:
            yield noted(part)
        _store(step.turn, AIMessage("".join(parts)))

    return RunnableLambda(lambda _: messages) | model | RunnableGenerator(tap, atap)
