"""For the OpenAI Agents SDK."""

import inspect
import re
import uuid
from dataclasses import replace
from typing import Any, TypedDict

from agents import (
    Agent,
    ItemHelpers,
    ModelResponse,
    RunConfig,
    RunContextWrapper,
    RunHooks,
    Runner,
    Tool,
)
from agents.run_config import CallModelData, ModelInputData

from affectgraph.integrations.keeper import AgentTurn, BaseAdapter, prompts_in

# The SDK hands a hook only the text that the model gets.
_FAILED = re.compile(r"An error occurred while |Tool '.*' timed out|Error\b")


class RunOptions(TypedDict):
    """Arguments for one call of `Runner`."""

    hooks: RunHooks[Any]
    run_config: RunConfig


class Remember(BaseAdapter):
    """Memory for the Agents SDK: `Runner.run(agent, text, context=…, **remember())`."""

    def __call__(self, run_config: RunConfig | None = None) -> RunOptions:
        """Return the arguments for one run. They keep all of your own `run_config`."""
        run = Hooks(self, run_config or RunConfig())
        return {"hooks": run, "run_config": replace(run.config, call_model_input_filter=run.brief)}

    def _complete(self, model: Any, prompt: str) -> str:
        untraced = RunConfig(tracing_disabled=True)
        run = Runner.run_sync(Agent("notes", model=model), prompt, run_config=untraced)
        return str(run.final_output)


class Hooks(RunHooks[Any]):
    """One run. It follows handoffs, and leaves the SDK's sessions as they are."""

    def __init__(self, adapter: BaseAdapter, config: RunConfig) -> None:
        self._adapter = adapter
        self.config = config
        self._key = uuid.uuid4().hex

    def _turn(self, context: object) -> AgentTurn:
        return self._adapter.find_turn(self._key, context, scenario=self.config.group_id)

    async def brief(self, data: CallModelData[Any]) -> ModelInputData:
        """Add the briefing to the model's instructions, and store the prompts."""
        given = data.model_data
        turn = self._turn(data.context)
        start, prompts = prompts_in(given.input)
        is_new = turn.briefing is None and len(given.input) - start <= len(prompts)  # not resumed
        briefing = await self._adapter.abriefing(turn, prompts)
        if is_new:
            turn.store_prompts(prompts)
        if own_filter := self.config.call_model_input_filter:
            filtered = own_filter(data)
            given = await filtered if inspect.isawaitable(filtered) else filtered
        instructions = "\n\n".join(filter(None, (given.instructions, briefing)))
        return replace(given, instructions=instructions or None)

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Any, response: ModelResponse
    ) -> None:
        """Store the model's replies."""
        for text in filter(None, map(ItemHelpers.extract_last_text, response.output)):
            self._turn(context.context).store(text, "assistant", text)

    async def on_tool_end(
        self, context: RunContextWrapper[Any], agent: Any, tool: Tool, result: object
    ) -> None:
        """Store a tool's failure."""
        if isinstance(result, str) and _FAILED.match(result):
            call = getattr(context, "tool_call_id", None) or uuid.uuid4().hex
            self._turn(context.context).store(call, "tool", result, tool.name)

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        """Begin a new turn, in case these hooks are used for another run."""
        self._key = uuid.uuid4().hex
