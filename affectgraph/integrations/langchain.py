"""For LangChain's `create_agent`, and for a model in a LangGraph node or a chain."""

import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ToolCallRequest
from langchain.agents.middleware.types import PrivateStateAttr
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
from pydantic_core import to_json

from affectgraph.integrations.keeper import AgentTurn, BaseAdapter, prompts_in


class _State(AgentState[Any]):
    """An agent's state, with its turn's key and prompts, since a summary may replace those."""

    affectgraph_turn: NotRequired[Annotated[list[Any], PrivateStateAttr]]


class _LastTurn:
    """The turn that some messages end in. `opened` is its `opening`, if that was kept."""

    def __init__(
        self, adapter: BaseAdapter, messages: Sequence[BaseMessage], opened: list[Any] | None = None
    ) -> None:
        context = None
        given = ensure_config().get("configurable", {})
        with suppress(RuntimeError, AttributeError):  # outside a graph
            context = get_runtime().context
        start, self.prompts = prompts_in(messages)
        self._since = messages[start:]
        own = self._since[0].id if self._since else None
        if opened and not self.prompts:
            (own, self.prompts), self._since = opened, messages
        self.opening = [own, self.prompts]
        self._is_identified = bool(own) or len(self._since) == len(self.prompts)
        key = (own, self.prompts) if own else uuid.uuid4().hex
        known = {"user": given.get("user_id"), "scenario": given.get("thread_id")}
        self.turn = adapter.find_turn(key, context, **known)

    def store(self) -> None:
        """Store the turn's prompts, replies and failures."""
        # A prompt with no id of its own, and with a reply after it, was stored before that reply.
        if self._is_identified:
            self.turn.store_prompts(self.prompts)
        for message in self._since:
            if self._is_identified or message is self._since[-1]:
                _store(self.turn, message)


def _store(turn: AgentTurn, message: BaseMessage) -> None:
    if isinstance(message, AIMessage):
        turn.store(message.text, "assistant", message.text)
    elif isinstance(message, ToolMessage) and message.status == "error":
        turn.store(message.tool_call_id, "tool", message.text, message.name)


def _with_briefing(system: SystemMessage | None, briefing: str) -> SystemMessage:
    if system is None:
        return SystemMessage(briefing)
    if isinstance(system.content, str):
        return system.model_copy(update={"content": f"{system.content}\n\n{briefing}"})
    return system.model_copy(
        update={"content": [*system.content, {"type": "text", "text": briefing}]}
    )


def _briefed(request: ModelRequest[Any], last: _LastTurn, briefing: str) -> ModelRequest[Any]:
    """Store the turn so far, and return the request with the briefing in its system message."""
    last.store()
    if not briefing:
        return request
    return request.override(system_message=_with_briefing(request.system_message, briefing))


class Remember(BaseAdapter, AgentMiddleware[Any, Any, Any]):
    """Memory for LangChain. Pass it as `middleware`, or put it `around` a model."""

    state_schema = _State

    def _last_turn(self, state: Any) -> _LastTurn:
        return _LastTurn(self, state["messages"], state.get("affectgraph_turn"))

    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        """Keep the turn's opening."""
        return {"affectgraph_turn": self._last_turn(state).opening}

    async def abefore_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        """Keep the turn's opening."""
        return self.before_agent(state, runtime)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> Any:
        """Brief the model, and store the turn so far."""
        last = self._last_turn(request.state)
        return handler(_briefed(request, last, self.briefing(last.turn, last.prompts)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        """Brief the model, and store the turn so far."""
        last = self._last_turn(request.state)
        briefing = await self.abriefing(last.turn, last.prompts)
        return await handler(_briefed(request, last, briefing))

    @contextmanager
    def _storing_failure(self, request: ToolCallRequest) -> Iterator[None]:
        """Store a tool's exception, which may end the run and so never become a message."""
        try:
            yield
        except GraphBubbleUp:
            raise
        except Exception as error:
            last = self._last_turn(request.state)
            call = request.tool_call
            last.store()
            last.turn.store(call["id"], "tool", f"{type(error).__name__}: {error}", call["name"])
            raise

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        """Run a tool, and store its failure."""
        with self._storing_failure(request):
            return handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        """Run a tool, and store its failure."""
        with self._storing_failure(request):
            return await handler(request)

    def after_agent(self, state: Any, runtime: Any) -> None:
        """Store the closing answer."""
        self._last_turn(state).store()

    async def aafter_agent(self, state: Any, runtime: Any) -> None:
        """Store the closing answer."""
        self.after_agent(state, runtime)

    def _complete(self, model: Runnable[Any, BaseMessage], prompt: str) -> str:
        return model.invoke(prompt).text

    def around(self, model: Runnable[Any, Any]) -> Runnable[Any, Any]:
        """Return the model with briefings and memory. Bind its tools first."""

        def prepare(given: Any) -> Runnable[Any, Any]:
            messages = _messages_of(given)
            last = _LastTurn(self, messages)
            return _briefed_chain(model, messages, last, self.briefing(last.turn, last.prompts))

        return RunnableLambda(prepare, name="remember")


def _messages_of(given: Any) -> list[BaseMessage]:
    if isinstance(given, str):
        return [HumanMessage(given)]
    return given.to_messages() if isinstance(given, PromptValue) else convert_to_messages(given)


def _briefed_chain(
    model: Runnable[Any, Any], messages: list[BaseMessage], last: _LastTurn, briefing: str
) -> Runnable[Any, Any]:
    """Return a chain that runs the model on the briefed messages, and stores its reply."""
    last.store()
    if briefing:
        if messages and isinstance(messages[0], SystemMessage):
            messages = [_with_briefing(messages[0], briefing), *messages[1:]]
        else:
            messages = [SystemMessage(briefing), *messages]
    parts: list[str] = []

    def noted(part: Any) -> Any:
        if isinstance(part, BaseMessage | str):
            parts.append(part if isinstance(part, str) else part.text)
        else:  # a parser gives the whole object so far, each time
            parts[:] = [to_json(part, serialize_unknown=True).decode()]
        return part

    def tap(stream: Iterator[Any]) -> Iterator[Any]:
        yield from map(noted, stream)
        _store(last.turn, AIMessage("".join(parts)))

    async def atap(stream: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for part in stream:
            yield noted(part)
        _store(last.turn, AIMessage("".join(parts)))

    return RunnableLambda(lambda _: messages) | model | RunnableGenerator(tap, atap)
