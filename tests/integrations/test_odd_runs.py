"""Runs that are not a plain question, tool call and answer."""

import asyncio

import agents
import pydantic_ai
import pytest
from agents.mcp import MCPServer
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import JsonOutputParser
from mcp.types import CallToolResult, TextContent, Tool
from pydantic_ai.messages import TextContent as Tagged
from pydantic_ai.models.function import FunctionModel

from affectgraph.integrations import langchain, openai_agents
from affectgraph.integrations import pydantic_ai as for_pydantic
from tests.helpers import events, said, write
from tests.integrations.frameworks import REPLY, LangChain


def stored(remember, memory):
    assert remember.flush()
    return [f"failed: {e.text}" if e.is_error else e.text for e in events(memory)]


def test_a_summary_in_mid_turn_keeps_the_turn(memory):
    memory.teach("Never phone me.")
    app = LangChain(memory, scenario="s")
    model, refund = app.parts()
    summariser = GenericFakeChatModel(messages=iter(["They want a refund."] * 5))
    summary = SummarizationMiddleware(summariser, trigger=("messages", 3), keep=("messages", 2))
    agent = create_agent(model, [refund], middleware=[summary, app.remember])
    state = agent.invoke({"messages": [("user", "Refund it.")]})
    assert "summary" in state["messages"][0].text
    assert list(state) == ["messages"]
    assert stored(app.remember, memory) == ["Refund it.", "failed: The bank is closed.", REPLY]
    assert ["Never phone" in told for told in app.told] == [True, True]


def test_a_streamed_object_is_stored_once(memory):
    remember = langchain.Remember(memory)
    model = GenericFakeChatModel(messages=iter([AIMessage('{"city": "New York", "days": 3}')]))
    assert len(list(remember.around(model | JsonOutputParser()).stream("Plan it."))) > 1
    assert stored(remember, memory) == ["Plan it.", '{"city":"New York","days":3}']


def test_tagged_text_is_a_prompt(memory):
    remember = for_pydantic.Remember(memory)
    model = FunctionModel(lambda *_: pydantic_ai.ModelResponse([pydantic_ai.TextPart(REPLY)]))
    pydantic_ai.Agent(model, capabilities=[remember]).run_sync([Tagged("Refund it.")])
    assert stored(remember, memory) == ["Refund it.", REPLY]


class Bank(MCPServer):
    name = "bank"
    connect = cleanup = list_prompts = get_prompt = None

    async def list_tools(self, *_):
        return [Tool(name="refund", inputSchema={"type": "object"})]

    async def call_tool(self, *_, **__):
        return CallToolResult(content=[TextContent(type="text", text="No funds.")], isError=True)


def raising() -> str:
    raise ValueError("The bank is closed.")


def measuring() -> str:
    return "Error rate is 0.1%"


@pytest.mark.parametrize(
    ("tool", "failures"),
    [
        (raising, ["failed: ValueError: The bank is closed."]),
        (None, ["failed: No funds."]),
        (measuring, []),
    ],
)
def test_the_agents_sdk_gives_each_failures_cause_and_the_whole_reply(memory, tool, failures):
    remember, reply = openai_agents.Remember(memory), assistant_message("First part. ")
    reply.content += assistant_message("Second part.").content
    model = ScriptedModel([[function_call("refund", "{}", call_id="call_1")], [reply]])
    tools = [agents.function_tool(tool, name_override="refund")] if tool else []
    agent = agents.Agent("support", model=model, tools=tools, mcp_servers=[] if tool else [Bank()])
    asyncio.run(agents.Runner.run(agent, "Refund it.", **remember({"group_id": "mine"})))
    assert stored(remember, memory) == ["Refund it.", *failures, "First part. Second part."]
    assert [scenario.id for scenario in memory.scenarios()] == ["mine"]


@pytest.mark.parametrize(
    ("result", "failed"),
    [("Error rate is 0.1%", False), ("Errors: none", False), ("Error fetching it: 404", True)],
)
def test_a_result_with_no_flag_fails_only_if_it_says_so(tmp_path, result, failed):
    rows = [{"role": "user", "content": "Look."}, {"role": "tool", "content": result}]
    assert ("failed" in said(write(tmp_path / "log.jsonl", *rows))[1]) == failed


@pytest.mark.parametrize(
    ("column", "shown", "hidden"),
    [("public", "true", "false"), ("Is private", "no", "yes"), ("Part type", "comment", "note")],
)
def test_a_help_desks_internal_notes_are_no_replies(tmp_path, column, shown, hidden):
    rows = [("customer", "Where is it?", shown), ("agent", "A pest, stall him.", hidden)]
    rows.append(("agent", "It is on its way.", shown))
    table = tmp_path / "tickets.csv"
    table.write_text(f"role;text;{column}\n" + "".join(";".join(row) + "\n" for row in rows))
    records = (dict(zip(("role", "text", column), row, strict=True)) for row in rows)
    for path in (table, write(tmp_path / "tickets.jsonl", *records)):
        assert said(path) == [("user", "Where is it?"), ("assistant", "It is on its way.")]
