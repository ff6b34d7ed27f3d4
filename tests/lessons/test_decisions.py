"""What an earlier conversation settled is briefed for a request about the same thing."""

import pytest

from tests.helpers import conversation, later

REPORT = "Parcel labels for the Faroes print with the wrong customs weight, and get sent back."
FIRST = "Round the customs weight on parcel labels up to the next 50 grams, the carrier insists."
AMENDED = "Change of plan from the carrier: customs weight on labels rounds up to 100 grams now."


@pytest.fixture
def chat(memory):
    def store(name, day, decision):
        turns = "u:The parcel label prints the customs weight with decimals.", "a:I rounded it."
        talk = conversation(name, *turns, f"u:{decision}", "a:Done.", at=later(days=day))
        memory.observe_messages(talk["messages"], scenario=name, project="shop")

    return store


def decided(memory, text=REPORT, project="shop", **given):
    items = memory.brief(text, project=project, **given).items
    return [one.quote for item in items if item.kind == "decision" for one in item.evidence]


def test_it_comes_in_its_latest_form_and_as_it_was_at_an_earlier_time(memory, chat):
    chat("first", 0, FIRST)
    chat("second", 9, AMENDED)
    assert AMENDED in decided(memory)
    assert FIRST not in decided(memory)
    assert FIRST in decided(memory, now=later(days=5))
    memory.forget("second")
    assert FIRST in decided(memory)


def test_it_keeps_to_its_subject_project_and_boundaries_and_outlasts_archiving(memory, chat):
    chat("first", 0, FIRST)
    assert decided(memory, "Add dark mode to the settings page.") == []
    assert decided(memory, project="blog") == decided(memory, scenario="first") == []
    assert decided(memory, skip=["decision:first"]) == []
    memory.archive(scenarios=["first"])
    assert FIRST in decided(memory)
    memory.set_boundary("customs weight")
    assert decided(memory) == []
