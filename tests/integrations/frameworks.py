"""Each framework with its own fake model, behind one call. The model tries a tool, then replies."""

import asyncio
import json

import agents
import pydantic_ai
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import ToolException, tool
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from affectgraph.integrations import langchain, openai_agents
from affectgraph.integrations import pydantic_ai as for_pydantic

REPLY = "I could not refund it."
agents.set_tracing_disabled(True)


class Framework:
    """`told` has the instructions of each model call, and `history` what the app would resend."""

    def __init__(self, memory, **options):
        self.remember, self.told, self.history = self.module.Remember(memory, **options), [], []


class LangChain(Framework):
    module = langchain

    def parts(self):
        told = self.told

        def answer(messages):
            told.append(messages[0].text)
            call = {"name": "refund", "args": {}, "id": "call_1"}
            return ("", [call]) if messages[-1].type == "human" else (REPLY, [])

        class Model(GenericFakeChatModel):
            def bind_tools(self, *_, **__):
                return self

            def _generate(self, messages, *_, **__):
                text, calls = answer(messages)
                return ChatResult(
                    generations=[ChatGeneration(message=AIMessage(text, tool_calls=calls))]
                )

            def _stream(self, messages, *_, **__):
                text, calls = answer(messages)
                yield ChatGenerationChunk(message=AIMessageChunk(text[:5], tool_calls=calls))
                yield ChatGenerationChunk(message=AIMessageChunk(text[5:]))

        @tool
        def refund() -> str:
            """Refund it."""
            raise ToolException("The bank is closed.")

        refund.handle_tool_error = True
        return Model(messages=iter(())), refund

    def agent(self):
        model, refund = self.parts()
        return create_agent(model, [refund], system_prompt="Help.", middleware=[self.remember])

    def run(self, text, context, how):
        agent, given = self.agent(), {"messages": [*self.history, ("user", text)]}
        if how == "stream":
            modes = ["messages", "values"]
            state = list(agent.stream(given, context=context, stream_mode=modes))[-1][1]
        elif how == "async":
            state = asyncio.run(agent.ainvoke(given, context=context))
        else:
            state = agent.invoke(given, context=context)
        self.history = state["messages"]
        return self.history[-1].text


class LangGraph(LangChain):
    def agent(self):
        model, refund = self.parts()
        model, graph = self.remember.around(model), StateGraph(MessagesState)
        graph.add_node(
            "model",
            lambda state: {"messages": model.invoke([("system", "Help."), *state["messages"]])},
        )
        graph.add_node("tools", ToolNode([refund])).add_edge("tools", "model")
        return (
            graph.add_conditional_edges("model", tools_condition).set_entry_point("model").compile()
        )


class PydanticAi(Framework):
    module = for_pydantic

    def run(self, text, context, how):
        def wants_the_tool(messages, info):
            self.told.append(info.instructions)
            return messages[-1].parts[-1].part_kind == "user-prompt"

        def answer(messages, info):
            call = pydantic_ai.ToolCallPart("refund", {}, "call_1")
            part = call if wants_the_tool(messages, info) else pydantic_ai.TextPart(REPLY)
            return pydantic_ai.ModelResponse(parts=[part])

        async def stream(messages, info):
            call = {0: DeltaToolCall("refund", "{}", tool_call_id="call_1")}
            for part in [call] if wants_the_tool(messages, info) else [REPLY[:5], REPLY[5:]]:
                yield part

        def refund() -> str:
            raise pydantic_ai.ModelRetry("The bank is closed.")

        model, given = (
            FunctionModel(answer, stream_function=stream),
            {"message_history": self.history},
        )
        agent = pydantic_ai.Agent(
            model, instructions="Help.", tools=[refund], capabilities=[self.remember]
        )

        async def streamed():
            async with agent.run_stream(text, deps=context, **given) as result:
                await result.get_output()
            return result

        if how == "sync":
            result = agent.run_sync(text, deps=context, **given)
        else:
            result = asyncio.run(
                streamed() if how == "stream" else agent.run(text, deps=context, **given)
            )
        self.history = result.all_messages()
        return result.response.text


class OpenAiAgents(Framework):
    module = openai_agents

    def run(self, text, context, how):
        def answer(call):
            self.told.append(call.system_instructions)
            asked = function_call("refund", json.dumps({}), call_id=f"call_{len(self.told)}")
            return [asked if call.input[-1].get("role") == "user" else assistant_message(REPLY)]

        @agents.function_tool
        def refund() -> str:
            raise ValueError("The bank is closed.")

        model = ScriptedModel([ModelStep.respond(answer)] * 2)
        agent = agents.Agent("support", instructions="Help.", model=model, tools=[refund])
        given, more = [*self.history, {"role": "user", "content": text}], self.remember()

        async def streamed():
            result = agents.Runner.run_streamed(agent, given, context=context, **more)
            async for _ in result.stream_events():
                pass
            return result

        if how == "sync":
            result = agents.Runner.run_sync(agent, given, context=context, **more)
        else:
            plain = how == "async" and agents.Runner.run(agent, given, context=context, **more)
            result = asyncio.run(plain or streamed())
        self.history = result.to_input_list()
        return result.final_output


ALL = (LangChain, LangGraph, PydanticAi, OpenAiAgents)
