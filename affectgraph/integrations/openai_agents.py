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
from agents.mcp import MCPToolCustomDataContext
from agents.run_config import CallModelData, ModelInputData, ToolErrorFormatterArgs
from cachetools import LRUCache

from affectgraph.integrations.keeper import AgentTurn, BaseAdapter, prompts_in
from affectgraph.loaders.json_values import text_of
from affectgraph.model.tool_output import opens_with_error

# What the SDK says for a tool that failed.
_FAILED = re.compile(r"An error occurred while |Tool '.*' timed out")


class RunOptions(TypedDict):
    """Arguments for one call of `Runner`."""

    hooks: RunHooks[Any]
    run_config: RunConfig


class Remember(BaseAdapter):
    """Memory for the Agents SDK: `Runner.run(agent, text, context=…, **remember())`."""

    def __call__(self, run_config: RunConfig | dict[str, Any] | None = None) -> RunOptions:
        """Return the arguments for one run. They keep all of your own `run_config`."""
        own = run_config if isinstance(run_config, RunConfig) else RunConfig(**run_config or {})
        run = Hooks(self, own)
        config = replace(own, call_model_input_filter=run.brief, tool_error_formatter=run.on_error)
        return {"hooks": run, "run_config": config}

    def _complete(self, model: Any, prompt: str) -> str:
        untraced = RunConfig(tracing_disabled=True)
        run = Runner.run_sync(Agent("notes", model=model), prompt, run_config=untraced)
        return str(run.final_output)


class _McpFailures:
    """Notes the calls that an MCP server flags as failed. Only its extractor is shown the flag."""

    def __init__(self, extractor: Any) -> None:
        self._extractor = extractor
        self.calls: LRUCache[object, str] = LRUCache(100)

    def __call__(self, result: MCPToolCustomDataContext) -> Any:
        if result.is_error:
            call = getattr(result.run_context, "tool_call_id", None)
            self.calls[call] = text_of(result.tool_output)
        return self._extractor(result) if self._extractor else None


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
        for text in filter(None, map(ItemHelpers.extract_text, response.output)):
            self._turn(context.context).store(text, "assistant", text)

    async def on_agent_start(self, context: Any, agent: Any) -> None:
        """Watch the agent's MCP servers for failures."""
        for server in agent.mcp_servers:
            if not isinstance(server.custom_data_extractor, _McpFailures):
                server.custom_data_extractor = _McpFailures(server.custom_data_extractor)

    def on_error(self, failed: ToolErrorFormatterArgs[Any]) -> Any:
        """Store a tool's exception, of which the model is told nothing."""
        if error := failed.error:
            text = f"{type(error).__name__}: {error}"
            self._turn(failed.run_context.context).store(
                failed.call_id, "tool", text, failed.tool_name
            )
        formatter = self.config.tool_error_formatter
        return formatter(failed) if formatter else None

    async def on_tool_end(
        self, context: RunContextWrapper[Any], agent: Any, tool: Tool, result: object
    ) -> None:
        """Store a tool's failure."""
        call = getattr(context, "tool_call_id", None) or uuid.uuid4().hex
        watched = (server.custom_data_extractor for server in agent.mcp_servers)
        texts = [
            w.calls.pop(call) for w in watched if isinstance(w, _McpFailures) and call in w.calls
        ]
        if isinstance(result, str) and (_FAILED.match(result) or opens_with_error(result)):
            texts.append(result)
        for text in texts:
            self._turn(context.context).store(call, "tool", text, tool.name)

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        """Begin a new turn, in case these hooks are used for another run."""
        self._key = uuid.uuid4().hex
