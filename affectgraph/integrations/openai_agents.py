"""For the OpenAI Agents SDK."""

import inspect
import re
import uuid
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from agents import ItemHelpers, ModelResponse, RunConfig, RunContextWrapper, RunHooks, Tool
from agents.run_config import CallModelData, ModelInputData

from affectgraph.integrations.keeper import Keeper, Options, Turn, prompts_in, store_prompts
from affectgraph.memory import Memory
from affectgraph.memory.asynchronous import AsyncMemory

# The SDK hands a hook only the text that the model gets.
_FAILED = re.compile(r"An error occurred while |Tool '.*' timed out|Error\b")


class RunOptions(TypedDict):
    """Arguments for one call of `Runner`."""

    hooks: RunHooks[Any]
    run_config: RunConfig


class Remember:
    """With `remember = Remember(memory)`: `Runner.run(agent, text, context=…, **remember())`."""

    def __init__(self, memory: Memory | AsyncMemory, **options: Unpack[Options]) -> None:
        self._keeper = Keeper(memory, **options)
        self.flush = self._keeper.flush

    def __call__(self, run_config: RunConfig | None = None) -> RunOptions:
        """Call it for each run. The result keeps all of your own `run_config`."""
        run = Hooks(self._keeper, run_config or RunConfig())
        return {"hooks": run, "run_config": replace(run.config, call_model_input_filter=run.brief)}


class Hooks(RunHooks[Any]):
    """One run. It follows handoffs, and leaves the SDK's sessions as they are."""

    def __init__(self, keeper: Keeper, config: RunConfig) -> None:
        self._keeper, self.config, self._key = keeper, config, uuid.uuid4().hex

    def _turn(self, context: object) -> Turn:
        return self._keeper.turn(self._key, context, scenario=self.config.group_id)

    async def brief(self, data: CallModelData[Any]) -> ModelInputData:
        given, turn = data.model_data, self._turn(data.context)
        start, prompts = prompts_in(given.input)
        is_new = turn.block is None and len(given.input) - start <= len(prompts)  # not resumed
        block = await self._keeper.abriefing(turn, prompts)
        store_prompts(turn, prompts * is_new)
        if own := self.config.call_model_input_filter:
            given = await found if inspect.isawaitable(found := own(data)) else found
        instructions = "\n\n".join(filter(None, (given.instructions, block)))
        return replace(given, instructions=instructions or None)

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Any, response: ModelResponse
    ) -> None:
        for text in filter(None, map(ItemHelpers.extract_last_text, response.output)):
            self._turn(context.context).store(text, "assistant", text)

    async def on_tool_end(
        self, context: RunContextWrapper[Any], agent: Any, tool: Tool, result: object
    ) -> None:
        if isinstance(result, str) and _FAILED.match(result):
            call = getattr(context, "tool_call_id", None) or uuid.uuid4().hex
            self._turn(context.context).store(call, "tool", result, tool.name)

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        self._key = uuid.uuid4().hex  # in case these options are used for another run
