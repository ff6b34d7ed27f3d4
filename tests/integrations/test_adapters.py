import runpy
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool

from affectgraph import Memory, RemoteMemory
from tests.helpers import events, free_port
from tests.integrations.frameworks import ALL, REPLY, LangChain, PydanticAi

each = pytest.mark.parametrize("framework", ALL)


def stored(memory):
    return [e.name if e.is_error else e.text for e in events(memory)]


@each
@pytest.mark.parametrize("how", ["sync", "async", "stream"])
def test_it_briefs_and_stores_each_turn_and_failure_once(framework, how, store, memory):
    memory.teach("Never phone me.")
    app, context = framework(store), SimpleNamespace(user_id=memory.user, conversation_id="c1")
    assert [app.run("Refund it.", context, how) for _ in range(2)] == [REPLY] * 2
    assert app.remember.flush()
    assert stored(memory) == ["Refund it.", "refund", REPLY] * 2
    assert [(told[:5], told.count("Never phone")) for told in app.told] == [("Help.", 1)] * 4
    assert [scenario.id for scenario in memory.scenarios()] == ["c1"]


@each
def test_a_server_keeps_users_apart(framework, address, master, new_memory):
    first, second = new_memory(), new_memory()
    app = framework(RemoteMemory(address, master), timeout=60)
    for user, text in (
        (first, "From now on, always answer in Welsh."),
        (second, "Hi."),
        (first, "Hi."),
    ):
        app.history = []
        app.run(text, {"user_id": user.user}, "sync")
    assert app.remember.flush()
    assert ["Welsh" in told for told in app.told[::2]] == [False, False, True]
    assert stored(second) == ["Hi.", "refund", REPLY]


@each
def test_the_agent_goes_on_while_the_store_is_down_and_nothing_is_lost(
    framework, server, memory, tmp_path
):
    down = server | {"neo4j_uri": f"bolt://127.0.0.1:{free_port()}"}
    with Memory(memory.user, home=tmp_path, settings=down) as cut_off:
        app = framework(cut_off)
        assert (app.run("Refund it.", None, "sync"), app.told[0]) == (REPLY, "Help.")
        assert app.remember.flush()
    with Memory(memory.user, home=tmp_path, settings=server):
        assert stored(memory) == ["Refund it.", "refund", REPLY]


def test_a_silent_server_is_not_waited_for_and_gets_the_turn_later(address, master, memory):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        remote = RemoteMemory(
            f"http://127.0.0.1:{silent.getsockname()[1]}", master, memory.user, timeout=1
        )
        app = PydanticAi(remote, timeout=0.1)
        assert (app.run("Refund it.", None, "async"), app.told[0]) == (REPLY, "Help.")
        assert not app.remember.flush(0)
        remote._wire._client.base_url, remote._wire._client.timeout = f"{address}/v1/", 60
    assert app.remember.flush()
    assert stored(memory) == ["Refund it.", "refund", REPLY]


@pytest.mark.parametrize("context", [None, {"customer": "x"}, {"user": object()}])
def test_a_run_that_names_no_user_joins_nobodys_memory(memory, new_memory, context):
    app = LangChain(memory)
    app.run("Hi.", {"user_id": new_memory().user}, "sync")
    assert app.run("My secret.", context, "sync") == REPLY
    assert (app.remember.flush(), stored(memory)) == (True, [])


def test_a_tool_that_ends_the_run_is_remembered(memory):
    @tool
    def refund() -> str:
        """Refund it."""
        raise KeyError("order")

    app = LangChain(memory, scenario=lambda _: "mine")
    agent = create_agent(app.parts()[0], [refund], middleware=[app.remember])
    with pytest.raises(KeyError):
        agent.invoke({"messages": [("user", "Refund it.")]})
    assert (app.remember.flush(), stored(memory)) == (True, ["Refund it.", "refund"])


@pytest.mark.parametrize("name", ["langchain", "pydantic-ai", "openai-agents"])
def test_the_example_runs(name, environment, monkeypatch, capsys):
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setattr(sys, "argv", ["example", name])
    runpy.run_path(
        str(Path(__file__).parents[2] / "examples/support_assistant.py"), run_name="__main__"
    )
    printed = capsys.readouterr().out
    assert ('asked: "Please always write' in printed, "spoke of leaving" in printed) == (True, True)
