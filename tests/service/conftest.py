import pytest

from tests.helpers import conversation, later


@pytest.fixture
def talk(memory):
    """Hold a conversation some days after T, which is a Monday at 09:00 UTC."""

    def hold(days, *turns, name=None, **more):
        name = name or f"day {days}"
        messages = conversation(name, *turns, at=later(days=days))["messages"]
        return memory.observe_messages(messages, scenario=name, **more)

    return hold


@pytest.fixture
def told(memory):
    """The briefing for a message some days after T, or only its lines of one kind."""

    def brief(days, text, kind=None, scenario=None):
        briefing = memory.brief(text, scenario, now=later(days=days))
        return "\n".join(item.text for item in briefing.items if kind in (None, item.kind))

    return brief
