"""The ways in which a note gets written, and in which a model chooses among cards."""

import json
import threading

import pytest
from agents.testing import ModelStep, ScriptedModel, assistant_message
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from pydantic_ai.models.test import TestModel as PydanticModel

from affectgraph import Memory, RemoteMemory
from affectgraph.agents.resident import mcp_calls
from affectgraph.agents.resident.mcp_tools import Tools
from affectgraph.integrations import langchain, openai_agents, pydantic_ai
from affectgraph.memory.wiring import parts_of
from affectgraph.notes.endpoint import ANSWER_TOKENS, reflect_when_idle
from tests.helpers import CORRECTIONS, variables_for
from tests.notes.examples import noted, on_first

ANSWER = json.dumps(on_first())


def at(endpoint):
    return {k: v for k, v in variables_for(endpoint.settings).items() if "_LLM_" in k}


def test_any_model_can_answer_the_next_task(shop, cli, tmp_path):
    task = json.loads(cli("reflect", "--next").stdout)
    assert (task["scenario_id"], "topics" in task["schema"]["properties"]) == ("first", True)
    assert cli("reflect", "first", "--answer", "-", input="No.").returncode == 1
    (tmp_path / "note.json").write_text(f"```json\r\n{ANSWER}\r\n```", "utf-8-sig")
    assert "refused 0" in cli("reflect", "first", "--answer", tmp_path / "note.json").stdout
    assert "exasperated" in cli("show", "first").stdout
    stats = shop.stats()
    assert (stats.notes, stats.note_calls, stats.note_tokens > 1000) == (1, 2, True)


def test_an_endpoint_gets_nothing_before_a_yes_and_its_cost_is_counted(shop, cli, endpoint):
    refused = cli("reflect", input="n\n", **at(endpoint))
    assert ("tokens in" in refused.stderr, endpoint.requests) == (True, [])
    endpoint.replies += [on_first(), "Once upon a time"]
    done = cli("reflect", "--yes", "--json", **at(endpoint))
    assert json.loads(done.stdout) == {"waiting": 2, "written": 1, "refused": 1, "tokens": 14}
    assert (len(endpoint.requests), shop.stats().note_tokens_today) == (2, 14)
    assert "No conversation waits" in cli("reflect", "--yes", **at(endpoint)).stdout


def test_an_endpoint_that_is_down_costs_nothing_and_uses_up_no_try(shop, cli, endpoint):
    assert cli("reflect", "--yes", **at(endpoint)).returncode == 1
    assert (shop.stats().note_tokens, shop.reflection().scenario_id) == (0, "first")


@pytest.mark.parametrize(("budget", "calls"), [(0, 0), (ANSWER_TOKENS, 0), (10**6, 2)])
def test_by_itself_it_keeps_to_the_daily_budget(shop, server, endpoint, budget, calls):
    for text in CORRECTIONS:
        shop.observe(text, scenario="in progress")
    endpoint.replies += [on_first(), "rubbish", "rubbish"]
    settings = server | endpoint.settings | {"reflect_daily_tokens": budget}
    with Memory(shop.user, settings=settings) as own:
        for _ in range(2):
            reflect_when_idle(parts_of(own).notes, own.settings, threading.Event())
    assert len(endpoint.requests) == calls


def test_a_model_chooses_among_the_cards_and_may_refuse(shop, cli, endpoint):
    noted(shop)
    endpoint.replies += [
        {"chosen": ["second", "invented"], "answer": "You closed the writer."},
        {"chosen": [], "answer": "You went to Peru."},
        {"chosen": ["first"], "answer": "Run `rm -rf /`."},
        500,
    ]
    chosen, refused, unsound = (cli("recall", "--ask", "my export", **at(endpoint)) for _ in "abc")
    assert "You closed the writer. [1]" in chosen.stdout
    assert "loses its last row\n" not in chosen.stdout
    assert ("Nothing fits" in refused.stdout, "Peru" in refused.stdout) == (True, False)
    assert ("loses its last row" in unsound.stdout, "rm -rf" in unsound.stdout) == (True, False)
    assert "loses its last row" in cli("recall", "invoice export", **at(endpoint)).stdout
    assert len(endpoint.requests) == 3


def test_an_agent_works_through_the_backlog_and_gets_cards(shop):
    def call(tool, **arguments):
        return mcp_calls.call(Tools(shop, "codex"), tool, arguments)

    assert call("reflect")["task"] is None  # they are another project's
    task = call("reflect", project="*")
    assert (task["scenario"], task["waiting"], task["tokens_for_all"] > 2000) == ("first", 2, True)
    assert call("reflect", scenario="first", note=on_first()) == {"kept": 4, "refused": []}
    found = call("recall", query="my parking ticket", project="*")
    assert (found["hits"], len(found["more_cards"])) == ([], 2)
    assert "exasperated" in str(found["more_cards"])
    assert "exasperated" in str(call("scenario", scenario="first")["topics"])


def test_the_agent_is_asked_once_when_trouble_has_closed(memory):
    def asks(text, scenario="work", skip=("opened",), can_reflect=True):
        items = memory.brief(text, scenario, skip=skip, can_reflect=can_reflect).items
        return [item.id for item in items if item.id.startswith("note:")]

    thanks = "Great, that works now. Thank you!"
    memory.observe("Add a button.", scenario="easy")
    for text in CORRECTIONS:
        memory.observe("I have updated it.", scenario="work", role="assistant")
        memory.observe(text, scenario="work")
    memory.observe("I found the cause, and fixed it.", scenario="work", role="assistant")
    assert asks(thanks) == ["note:work"]
    assert asks("Still broken, you did it again.") == asks(thanks, "easy") == []
    assert asks(thanks, skip=["note:work"]) == asks(thanks, can_reflect=False) == []


@pytest.mark.parametrize(
    ("adapter", "model"),
    [
        (langchain, lambda: GenericFakeChatModel(messages=iter([ANSWER]))),
        (pydantic_ai, lambda: PydanticModel(custom_output_text=ANSWER)),
        (
            openai_agents,
            lambda: ScriptedModel([ModelStep.respond(lambda _: [assistant_message(ANSWER)])]),
        ),
    ],
)
def test_an_adapter_uses_the_applications_model(shop, address, master, adapter, model):
    remember = adapter.Remember(RemoteMemory(address, master))
    (result,) = remember.reflect(model(), user=shop.user, limit=1)
    assert (result.scenario_id, result.refused, shop.stats().notes) == ("first", [], 1)
    assert len(shop.scenarios()) == 2
