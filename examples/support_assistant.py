"""A support assistant on each of three frameworks, with their fake models and no API key.

python examples/support_assistant.py langchain | pydantic-ai | openai-agents

Each `Remember` is the one line that adds the memory. Put a real model in place of the fake one.
"""

import sys
from dataclasses import dataclass

from affectgraph import Memory

CHATS = [
    ("monday", "My order 58213 came broken. Please always write to me by email, never phone."),
    ("friday", "Still no refund for order 58213! Get me a real person, or I'll close my account."),
    ("sunday", "Hello, any news?"),
]
PATIENCE = 30  # these days pass in a second, so each waits for the last to be stored
REPLY = "I am sorry. I have asked for your refund again."


@dataclass
class Customer:
    user_id: str
    conversation_id: str


def show(instructions):
    print("  the model is told:", (instructions or "").replace("\n", "\n    "))


def on_langchain(memory):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import FakeListChatModel

    from affectgraph.integrations.langchain import Remember

    class Fake(FakeListChatModel):
        def _call(self, messages, *rest, **more):
            show(messages[0].text)
            return REPLY

    remember = Remember(memory, timeout=PATIENCE)
    agent = create_agent(Fake(responses=[]), system_prompt="Help.", middleware=[remember])

    def answer(text, customer):
        return agent.invoke({"messages": [("user", text)]}, context=customer)["messages"][-1].text

    return answer, remember


def on_pydantic_ai(memory):
    from pydantic_ai import Agent, ModelResponse, TextPart
    from pydantic_ai.models.function import FunctionModel

    from affectgraph.integrations.pydantic_ai import Remember

    def fake(messages, info):
        show(info.instructions)
        return ModelResponse(parts=[TextPart(REPLY)])

    remember = Remember(memory, timeout=PATIENCE)
    agent = Agent(FunctionModel(fake), instructions="Help.", capabilities=[remember])
    return lambda text, customer: agent.run_sync(text, deps=customer).output, remember


def on_openai_agents(memory):
    from agents import Agent, Runner, set_tracing_disabled
    from agents.testing import ModelStep, ScriptedModel, assistant_message

    from affectgraph.integrations.openai_agents import Remember

    def fake(call):
        show(call.system_instructions)
        return [assistant_message(REPLY)]

    set_tracing_disabled(True)
    remember = Remember(memory, timeout=PATIENCE)
    agent = Agent(
        "support", instructions="Help.", model=ScriptedModel([ModelStep.respond(fake)] * 3)
    )

    def answer(text, customer):
        return Runner.run_sync(agent, text, context=customer, **remember()).final_output

    return answer, remember


FRAMEWORKS = {
    "langchain": on_langchain,
    "pydantic-ai": on_pydantic_ai,
    "openai-agents": on_openai_agents,
}

if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in FRAMEWORKS:
        sys.exit(f"Name one of {', '.join(FRAMEWORKS)}.")
    with Memory() as memory:
        try:
            answer, remember = FRAMEWORKS[sys.argv[1]](memory)
        except ModuleNotFoundError:
            sys.exit(f'Install it first: pip install ".[{sys.argv[1]}]"')
        customer = memory.for_user("example-customer")
        customer.forget_user()  # so that every run starts alike
        for day, text in CHATS:
            print(f"{day}: {text}")
            print("  it answers:", answer(text, Customer(customer.user, day)))
        remember.flush()
        standing = customer.standing()
        print(f"standing {standing.score:.2f}:", ", ".join(sign.kind for sign in standing.signs))
