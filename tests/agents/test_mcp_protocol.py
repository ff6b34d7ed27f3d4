"""What MCP's specification asks of a server, and the folder that it works in."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

from affectgraph.agents.resident.mcp_tools import Tools
from affectgraph.loaders import projects
from tests.helpers import claude, write

CALL = {"id": 7, "method": "tools/call", "params": {"name": "lessons"}}
BROKEN = """
import sys
from affectgraph import Memory, cli
Memory.lessons, sys.argv[1:] = lambda *_: 1 / 0, ["mcp"]
cli.main()
"""


@pytest.fixture
def exchange(environment):
    def run(*messages, command=("-m", "affectgraph", "mcp"), **variables):
        lines = (one if isinstance(one, str) else json.dumps(one) for one in messages)
        done = subprocess.run(
            [sys.executable, *command],
            input="\n".join(lines),
            env=environment | variables,
            capture_output=True,
            text=True,
        )
        return list(map(json.loads, done.stdout.splitlines()))

    return run


def test_a_cancelled_call_gets_no_answer(exchange):
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 7}}
    answers = exchange(CALL, cancel, {"id": 8, "method": "ping"})
    assert [answer["id"] for answer in answers] == [8]


def test_a_batch_gets_a_batch(exchange):
    (answers,) = exchange(
        [CALL, {"method": "notifications/initialized"}, {"id": 8, "method": "ping"}]
    )
    assert [(answer["id"], "result" in answer) for answer in answers] == [(7, True), (8, True)]


def test_no_id_is_ever_null(exchange):
    answers = exchange("{", {"id": None, "method": "ping"}, [])
    assert [answer["error"]["code"] for answer in answers] == [-32700, -32600, -32600]
    assert not any("id" in answer for answer in answers)


def test_an_unknown_tool_is_an_error_of_the_protocol(exchange):
    (answer,) = exchange(CALL | {"params": {"name": "nothing"}})
    assert answer["error"]["code"] == -32602


def test_an_unexpected_exception_gets_a_reply(exchange):
    (answer,) = exchange(CALL, command=("-c", BROKEN), AFFECTGRAPH_RESIDENT="false")
    assert answer["result"]["isError"]


def test_it_starts_in_a_folder_that_was_deleted(exchange, tmp_path):
    (tmp_path / "gone").mkdir()
    script = f"import os; os.chdir({str(tmp_path / 'gone')!r}); os.rmdir(os.getcwd())"
    script += "; import sys; sys.argv[1:] = ['mcp']; from affectgraph import cli; cli.main()"
    (answer,) = exchange(CALL, command=("-P", "-c", script))
    assert answer["result"]["isError"] is False


@contextmanager
def opted_out(home, folder):
    projects.opt_out(home, str(folder))
    yield
    projects.opt_in(home, str(folder))


@pytest.mark.parametrize("named_by", ["roots", "flag", "variable", None])
def test_the_clients_own_workspace_counts(exchange, memory, tmp_path, named_by):
    private = tmp_path / "my client"
    roots = {"roots": [{"uri": private.as_uri()}] if named_by == "roots" else []}
    workspace = str(private) if named_by == "flag" else "${workspaceFolder}"
    with opted_out(memory.settings.home, private):
        *_, asked, answer = exchange(
            {"id": 1, "method": "initialize", "params": {"capabilities": {"roots": {}}}},
            {"method": "notifications/initialized"},
            CALL,
            {"id": "affectgraph-roots", "result": roots},
            command=("-m", "affectgraph", "mcp", "--workspace", workspace),
            WORKSPACE_FOLDER_PATHS=str(private) if named_by == "variable" else "",
        )
    assert asked["method"] == "roots/list"
    assert answer["result"]["isError"] == bool(named_by)


def test_a_scenario_shows_the_closing_answers_and_opens_at_an_event(memory, tmp_path):
    turns = (("user", "Why {}?"), ("assistant", "I'll investigate."), ("assistant", "Because {}."))
    records = (
        claude(role, text.format(turn), 3 * turn + step, "0123-4567")
        for turn in range(30)
        for step, (role, text) in enumerate(turns)
    )
    memory.import_files(write(tmp_path / "a.jsonl", *records))
    page = Tools(memory).scenario("0123")
    assert [event["text"] for event in page["events"][:3]] == ["Why 0?", "Because 0.", "Why 1?"]
    assert page["left_out"] == {"replies before a closing answer": 30}
    later = Tools(memory).scenario("0123", event="0123-4567-84")
    assert (later["events"][3]["text"], later["next"]) == ("Why 28?", None)
