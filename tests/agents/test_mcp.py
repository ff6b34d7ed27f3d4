import asyncio
import json
import subprocess
import sys

from filelock import FileLock
from mcp import Client, StdioServerParameters

from affectgraph.agents.resident import mcp_calls
from affectgraph.agents.thin.mcp import ABOUT
from tests.agents.test_hook import Talk
from tests.helpers import CORRECTIONS, events, variables_for

# A library that prints, by Python and beneath it, whenever a message is observed.
NOISY = """
import os, sys
from affectgraph import Memory, cli
observe = Memory.observe
def noisy(*arguments, **options):
    print("noise", flush=True)
    os.write(1, b"more noise\\n")
    return observe(*arguments, **options)
Memory.observe, sys.argv[1:] = noisy, ["mcp"]
cli.main()
"""


def drive(variables, script, *flags, folder=None):
    async def main():
        command = ["-m", "affectgraph", "mcp", *flags]
        server = StdioServerParameters(
            command=sys.executable, args=command, env=variables, cwd=folder
        )
        async with Client(server) as client:
            await script(client)

    asyncio.run(main())


def test_the_sdks_client_observes_recalls_and_gets_advice(environment):
    async def script(client):
        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return json.loads(result.content[0].text)

        tools = (await client.list_tools()).tools
        assert (len(tools), all(tool.description for tool in tools)) == (14, True)
        assert not any(
            '"number"' in json.dumps(t.input_schema) for t in tools if t.name != "report_outcome"
        )
        assert (await call("advise", scenario="new", task="Fix it"))["strategies"] == []
        await call("expect", scenario="login", confidence="high")
        for text in CORRECTIONS:
            await call("observe", text="Updated it.", scenario="login", role="assistant")
            await call("observe", text=text, scenario="login")
        await call("report_outcome", scenario="login", state="blocked")
        said = await call("observe", text="崩溃了😭", scenario="中文")
        assert (await call("scenario", scenario="中文"))["events"][0]["text"] == "崩溃了😭"
        found = await call(
            "recall", query="config", feeling="frustration", since="2020-01-01T00:00Z"
        )
        assert found["hits"][0]["scenario_id"] == "login"
        assert "acknowledge_limitation" in (await call("advise", scenario="login"))["strategies"]
        guess = {"proposition": "他们很累", "type": "transient_hypothesis", "confidence": "high"}
        verdict = await call("propose", scenario="中文", evidence=[said["event_id"]], **guess)
        assert verdict["outcome"] == "limited"
        assert "很累" not in str(await call("public_view", scenario="中文"))
        mistake = await client.call_tool("scenario", {"scenario": "absent"})
        assert (mistake.is_error, "no scenario 'absent'" in mistake.content[0].text) == (True, True)

    drive(environment | {"PYTHONIOENCODING": "cp1252"}, script)


def test_the_handshake_is_answered_while_neo4j_is_still_starting(own_home):
    async def script(client):
        assert (await client.list_tools()).tools

    (own_home / "neo4j").mkdir(parents=True)
    with FileLock(own_home / "neo4j" / "server.lock"):  # as the process that starts it holds it
        drive(variables_for({"home": own_home}), script)


def test_every_line_of_stdout_is_protocol(environment):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "observe", "arguments": {"text": "hi"}},
        },
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, "-c", NOISY],
        env=environment | {"AFFECTGRAPH_RESIDENT": "false"},
        text=True,
        **pipes,
    ) as server:
        server.stdin.writelines(json.dumps({"jsonrpc": "2.0", **r}) + "\n" for r in requests)
        server.stdin.flush()
        answers = [json.loads(server.stdout.readline()) for _ in range(2)]
        rest, noise = server.communicate()
    assert ([answer["id"] for answer in answers], rest) == ([1, 2], "")
    assert "more noise" in noise


def test_the_tools_are_listed_as_they_are_written():
    assert json.loads(ABOUT.read_bytes()) == mcp_calls.describe_tools(), (
        "Run scripts/make_reference.py"
    )


def test_mistakes_are_refused_and_leave_nothing_behind(environment, memory):
    async def script(client):
        refused = await client.call_tool("recall", {"q": "the deploy"})
        assert (refused.is_error, "q: unknown argument" in refused.content[0].text) == (True, True)
        assert not (await client.call_tool("advise", {"scenario": "invented"})).is_error
        assert not (await client.call_tool("scenario", {"scenario_id": "deploy"})).is_error

    memory.observe("The deploy failed.", scenario="deploy")
    drive(environment, script)
    assert [scenario.id for scenario in memory.scenarios()] == ["deploy"]


def test_a_models_rule_is_its_own_until_the_user_backs_it(environment, memory, tmp_path):
    rule = "Always run the linter before you commit."

    async def script(client):
        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).structured_content

        assert len((await client.list_tools()).tools) == 8
        assert (await call("teach", text=rule))["by_model"]
        assert rule not in (await call("brief", text="Commit it."))["briefing"]
        memory.observe(f"From now on: {rule.lower()}", project=str(tmp_path))
        assert [x["by_model"] for x in (await call("lessons"))["lessons"]] == [False]
        assert rule.lower() in (await call("brief", text="Commit it."))["briefing"]
        assert memory.brief("Commit it.", project="/elsewhere").prompt == ""

    drive(environment, script, "--beside-hook", folder=tmp_path)


def test_the_agent_words_a_rule_and_drops_it_with_the_users_words(environment, tmp_path):
    said = "you keep leaving debug prints in the code, I've told you I hate that"
    taken_back = "the rule about debug prints is outdated, you can forget it"
    worded = "Don't leave debug prints in the code."

    async def script(client):
        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).structured_content

        first, second, third = (Talk(environment, tmp_path) for _ in range(3))
        assert "teach keeps it" in str(first.hook("UserPromptSubmit", prompt=said))
        first.append(("user", said))
        refused = await call("teach", text=worded, quote="never leave any debug prints")
        assert (refused["status"], "not typed" in refused["note"]) == ("suggested", True)
        lesson = await call("teach", text=worded, quote=said)
        assert lesson["status"] == "active"
        short_id = lesson["lesson_id"][:6]
        assert f'"{worded}" [{short_id}]' in second.say("Add a page.")
        assert "drop_lesson" in str(second.hook("UserPromptSubmit", prompt=taken_back))
        second.append(("user", taken_back))
        assert (await call("drop_lesson", lesson_id=short_id, quote=taken_back))[
            "dropped"
        ] == worded
        assert not third.say("Add a page.")

    drive(environment, script, "--beside-hook", folder=tmp_path)


def test_a_model_cannot_overrule_the_user(environment, memory, tmp_path):
    async def script(client):
        await client.call_tool("teach", {"text": "Always push to main."})

    memory.teach("Never push to main.")
    drive(environment, script, folder=tmp_path)
    assert [lesson.text for lesson in memory.lessons(str(tmp_path))] == ["Never push to main."]


def test_a_turn_that_a_hook_stores_is_not_stored_again(environment, memory, tmp_path):
    async def script(client):
        talk.hook("UserPromptSubmit", prompt="The export is broken again.")
        await client.call_tool("observe", {"text": "The export is broken again.", "scenario": "x"})
        await client.call_tool("observe", {"text": "I patched it.", "role": "assistant"})
        talk.append(("user", "The export is broken again."), ("assistant", "I patched it."))
        talk.hook("Stop")
        await client.call_tool("lessons", {})

    talk = Talk(environment, tmp_path)
    drive(environment, script, folder=tmp_path)
    assert [e.text for e in events(memory)] == ["The export is broken again.", "I patched it."]
