"""For Pydantic AI."""

from collections.abc import Callable
from typing import Any

from pydantic_ai import Agent, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import (
    ModelMessage,
    RetryPromptPart,
    TextContent,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.run import AgentRunResult
from pydantic_core import to_json

from affectgraph.integrations.keeper import AgentTurn, BaseAdapter, prompts_in


def _prompts(context: RunContext[Any]) -> list[str]:
    given = [context.prompt] if isinstance(context.prompt, str) else context.prompt or ()
    parts = (part.content if isinstance(part, TextContent) else part for part in given)
    text = "\n".join(part for part in parts if isinstance(part, str))
    return [text] if text else []


class Remember(BaseAdapter, AbstractCapability[Any]):
    """Memory for Pydantic AI: `Agent(model, capabilities=[Remember(memory)])`."""

    @classmethod
    def get_serialization_name(cls) -> None:
        """Return None, since a memory cannot be written into an agent's specification."""
        return None

    def _turn(self, context: RunContext[Any]) -> AgentTurn:
        known = {"user": context.user_id, "scenario": context.conversation_id}
        return self.find_turn(context.run_id, context.deps, **known)

    def _complete(self, model: Any, prompt: str) -> str:
        return Agent(model).run_sync(prompt).output

    def get_instructions(self) -> Callable[[RunContext[Any]], Any]:
        """Return the function that gives the model its briefing."""

        async def briefing(context: RunContext[Any]) -> str | None:
            prompts = _prompts(context) or prompts_in(context.messages)[1]
            return await self.abriefing(self._turn(context), prompts) or None

        return briefing

    def _store(self, context: RunContext[Any], messages: list[ModelMessage]) -> AgentTurn:
        turn = self._turn(context)
        turn.store_prompts(_prompts(context))
        for part in (p for m in messages if m.run_id == context.run_id for p in m.parts):
            if isinstance(part, TextPart):
                turn.store(part.content, "assistant", part.content)
            elif isinstance(part, RetryPromptPart) and part.tool_name:
                text = part.content if isinstance(part.content, str) else part.model_response()
                turn.store(part.tool_call_id, "tool", text, part.tool_name)
            elif isinstance(part, ToolReturnPart) and part.outcome in ("failed", "retried"):
                turn.store(part.tool_call_id, "tool", str(part.content), part.tool_name)
        return turn

    async def before_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        """Store the turn so far."""
        self._store(ctx, request_context.messages)
        return request_context

    async def on_tool_execute_error(
        self, ctx: RunContext[Any], *, call: ToolCallPart, error: Exception, **_: Any
    ) -> Any:
        """Store a tool's exception, and raise it again."""
        text = f"{type(error).__name__}: {error}"
        self._store(ctx, ctx.messages).store(call.tool_call_id, "tool", text, call.tool_name)
        raise error

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        """Store the closing answer, or the structured output in its place."""
        turn = self._store(ctx, result.new_messages())
        is_deferred = "Deferred" in type(result.output).__name__
        if not result.response.text and result.output is not None and not is_deferred:
            output = to_json(result.output, serialize_unknown=True).decode()
            turn.store("output", "assistant", output)
        return result
