import json
import os
import shlex
import signal
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

import anyio
import pytest
from anyio.from_thread import start_blocking_portal

from affectgraph import Memory
from affectgraph.agents.thin.link import Link
from affectgraph.hook_files import HookFiles
from tests.helpers import (
    CORRECTIONS,
    claude,
    events,
    free_port,
    jsonl,
    said,
    until,
    variables_for,
    write,
)

RULE = "From now on, always run the linter before you commit in this repo."


class Talk:
    """A conversation of Claude Code's: it writes its transcript, and runs the hook."""

    def __init__(self, variables, folder, command=None):
        self.id, self.variables, self.folder = uuid.uuid4().hex, variables, folder
        self.command = command or [sys.executable, "-m", "affectgraph", "hook"]
        self.path, self.written = folder / f"{self.id}.jsonl", 0
        folder.mkdir(exist_ok=True)

    def hook(self, event, **more):
        given = {"session_id": self.id, "transcript_path": str(self.path), "cwd": str(self.folder)}
        given = json.dumps(given | {"hook_event_name": event} | more)
        done = subprocess.run(
            self.command, input=given, env=self.variables, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout) if done.stdout else {}

    def append(self, *turns):
        now = {"timestamp": datetime.now(UTC).isoformat(), "cwd": str(self.folder)}
        with self.path.open("a") as file:
            for kind, text in turns:
                self.written += 1
                file.write(jsonl(claude(kind, text, self.written, self.id, **now)))

    def say(self, prompt):
        """The briefing that the prompt got."""
        output = self.hook("UserPromptSubmit", prompt=prompt).get("hookSpecificOutput", {})
        self.append(("user", prompt), ("assistant", "Done."))
        self.hook("Stop")
        return output.get("additionalContext", "")


@pytest.fixture
def talk(environment, memory, cli, tmp_path):
    HookFiles(memory.settings.home, memory.user).make()
    assert cli("start").returncode == 0
    return lambda project="shop", **more: Talk(environment, tmp_path / project, **more)


def count(memory, talk):
    return sum(event.scenario_id == talk.id for event in events(memory))


def test_a_rule_reaches_the_next_conversations_first_prompt_in_its_project_alone(talk):
    first = talk()
    first.say("Add the export button.")
    first.say(RULE)
    second = talk()
    assert "run the linter" in second.say("Fix the cart and commit it.")
    assert second.say("Now commit the rest.") == ""
    assert talk("blog").say("Fix the cart and commit it.") == ""


@pytest.mark.parametrize(
    "signs",
    [
        ["PostCompact"],
        ["SessionStart"],
        ["transcript"],
        ["transcript", "SessionStart", "PostCompact"],
    ],
    ids=" ".join,
)
def test_a_compaction_renews_the_briefing_once(talk, memory, signs):
    memory.teach("Never push to main.")
    client = "gemini-cli" if "transcript" in signs else "claude-code"
    ours = talk(command=[sys.executable, "-m", "affectgraph", "hook", "--client", client])
    blocks = []
    assert "Never push" in ours.say("Push the fix.")
    for sign in signs:
        if sign == "transcript":
            with ours.path.open("a") as file:
                file.write(jsonl({"content": "Got it. Thanks for the additional context!"}))
        else:
            blocks.append(str(ours.hook(sign, source="compact")))
    blocks += [ours.say("Push it again."), ours.say("Push it once more.")]
    assert "".join(blocks).count("Never push") == 1


def test_the_briefing_is_for_the_prompt_and_for_how_things_stand(talk, memory):
    memory.observe("By the way, I am allergic to peanuts.", scenario="lunch")
    ours = talk()
    assert ours.say("Update the config.") == ""
    assert "allergic" in ours.say("Order a snack with peanuts for me.")
    assert "restate the goal" in "".join(map(ours.say, CORRECTIONS))


def test_each_turn_is_stored_once_though_an_import_reads_it_too(talk, memory):
    ours = talk()
    for text in ("Add the export button.", "ok", "ok"):
        ours.say(text)
    until(lambda: count(memory, ours) == 6)
    assert memory.import_files(ours.path).events == 0
    assert memory.scenario(ours.id).project == str(ours.folder)


def test_a_turn_that_no_hook_reports_is_stored(talk, memory):
    ours = talk()
    ours.say("Run the slow check.")
    ours.append(("user", "Stop, that takes too long."))
    until(lambda: count(memory, ours) == 3)


def test_the_settings_of_format_1_still_work(talk, memory, environment):
    words = [sys.executable, "-P", "-m", "affectgraph", "hook", "--user", memory.user]
    del environment["AFFECTGRAPH_USER"]
    memory.teach("Never push to main.")
    ours = talk(command=words)
    assert "Never push" in ours.say("Push the fix.")
    ours.hook("SessionEnd")
    until(lambda: count(memory, ours) == 2)


def test_the_printed_settings_run(talk, memory, cli):
    memory.teach("Never push to main.")
    (entry,) = json.loads(cli("hook", "--print-settings").stdout)["hooks"]["UserPromptSubmit"]
    assert "Never push" in talk(command=shlex.split(entry["hooks"][0]["command"])).say("Push it.")


def test_cursor_is_briefed_when_a_session_starts(talk, memory):
    memory.teach("Never push to main.")
    ours = talk()
    own = {"conversation_id": ours.id, "workspace_roots": [str(ours.folder)], "cwd": None}
    assert "Never push" in ours.hook("sessionStart", **own)["additional_context"]
    assert ours.hook("beforeSubmitPrompt", prompt="Push it.", **own) == {"continue": True}
    query = [{"type": "text", "text": "<user_query>\nPush it.\n</user_query>"}]
    write(ours.path, {"role": "user", "message": {"content": query}})
    ours.hook("stop", **own)
    until(lambda: count(memory, ours) == 1)


def test_a_conversation_with_no_transcript_is_briefed(talk, memory):
    memory.teach("Never push to main.")
    found = talk().hook("UserPromptSubmit", prompt="Push it.", transcript_path=None)
    assert "Never push" in str(found)


def test_an_opted_out_project_is_neither_briefed_nor_stored(talk, memory, cli, tmp_path):
    memory.teach("Never push to main.")
    talk("secret")
    assert cli("disconnect", "--project", tmp_path / "secret").returncode == 0
    ours = talk("secret/inner")
    assert ours.say("Push the fix.") == ""
    assert "opted out" in cli("import", ours.path).stderr
    assert memory.scenarios() == []
    assert cli("connect", "--project", tmp_path / "secret").returncode == 0
    assert "2 new events" in cli("import", ours.path).stdout
    assert "Never push" in talk("secret/inner").say("Push the fix.")


@contextmanager
def way_to(uri, port):
    """While it lasts, `port` leads to the real server."""

    async def carry(source, target):
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for data in source:
                await target.send(data)

    async def join(near):
        far = await anyio.connect_tcp(urlsplit(uri).hostname, urlsplit(uri).port)
        async with near, far, anyio.create_task_group() as both:
            both.start_soon(carry, near, far)
            both.start_soon(carry, far, near)

    async def serve(task_status):
        async with await anyio.create_tcp_listener(
            local_host="127.0.0.1", local_port=port
        ) as open_:
            task_status.started()
            await open_.serve(join)

    with start_blocking_portal() as portal:
        serving, _ = portal.start_task(serve)
        try:
            yield
        finally:
            serving.cancel()


def test_with_the_store_down_it_gives_the_top_rules_and_loses_no_turn(
    server, memory, own_home, tmp_path
):
    port, link, files = free_port(), Link(str(own_home)), HookFiles(own_home, memory.user)
    own = {"home": own_home, "user": memory.user, "neo4j_uri": f"bolt://127.0.0.1:{port}"}
    variables, rule = variables_for(server | own), memory.teach("Never push to main.")
    memory.teach("Use pnpm here.", project=str(tmp_path / "blog"))
    with way_to(server["neo4j_uri"], port):
        Talk(variables, tmp_path / "shop").say("Hello.")
        until(files.rules.exists)

    ours = Talk(variables, tmp_path / "shop")
    block = ours.say("Push the fix.")
    assert ("Never push" in block, "pnpm" in block) == (True, False)
    os.kill(link.pid(), signal.SIGKILL)
    assert ours.say("And the other one.") == ""
    with way_to(server["neo4j_uri"], port):
        until(lambda: count(memory, ours) == len(said(ours.path)))
        link.stop()
    with Memory(memory.user, home=own_home, settings=server) as beside:
        beside.drop_lesson(rule.id)
    assert "Never push" not in "".join(p.read_text() for p in files.folder.rglob("*.json"))


def test_with_the_store_down_it_gives_the_hand_over(server, memory, own_home, tmp_path):
    port, link, files = free_port(), Link(str(own_home)), HookFiles(own_home, memory.user)
    own = {"home": own_home, "user": memory.user, "neo4j_uri": f"bolt://127.0.0.1:{port}"}
    variables = variables_for(server | own)
    with way_to(server["neo4j_uri"], port):
        earlier = Talk(variables, tmp_path / "shop")
        earlier.say("Add the export button.")
        until(lambda: files.handovers.exists() and "export" in files.handovers.read_text())
        link.stop()
    asked = "Where did we leave off?"
    assert "Add the export button" in Talk(variables, tmp_path / "shop").say(asked)
    assert Talk(variables, tmp_path / "shop").say("Translate the footer.") == ""
    assert Talk(variables, tmp_path / "blog").say(asked) == ""
    link.stop()
    with Memory(memory.user, home=own_home, settings=server) as beside:
        beside.forget(earlier.id)
    assert "export" not in "".join(p.read_text() for p in files.folder.rglob("*.json"))


@pytest.mark.parametrize("what", ["scenario", "user"])
def test_forgetting_clears_the_top_rules(talk, memory, what):
    files, ours = HookFiles(memory.settings.home, memory.user), talk()
    ours.say("Add the export button.")
    ours.say(RULE)
    until(lambda: files.rules.exists() and "linter" in files.rules.read_text())
    memory.forget(ours.id) if what == "scenario" else memory.forget_user()
    assert "linter" not in "".join(p.read_text() for p in files.folder.rglob("*.json"))
    assert talk().say("Fix the cart and commit it.") == ""


def test_it_works_with_no_resident(talk, memory, environment):
    memory.teach("Never push to main.")
    environment["AFFECTGRAPH_RESIDENT"] = "false"
    ours = talk()
    assert "Never push" in ours.say("Push the fix.")
    assert count(memory, ours) == 2


@pytest.mark.parametrize(
    "given", ["", "[]", "{}", '{"session_id": 1, "transcript_path": "\\u0000"}']
)
def test_it_never_breaks_the_host(cli, given):
    done = cli("hook", input=given)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("everything", [False, True])
def test_a_conversation_that_goes_on_after_forget_is_stored_from_there(talk, memory, everything):
    ours = talk()
    ours.say("Quillfeather is the code name.")
    until(lambda: count(memory, ours) == 2)
    ours.hook("SessionEnd")
    with stopped(Link().pid()):
        ours.append(("user", "Quillfeather was said just before."))
        memory.forget_user() if everything else memory.forget(ours.id)
    ours.say("Now fix the cart.")
    until(lambda: count(memory, ours) == 2)
    ours.append(("user", "And the footer."))
    memory.import_files(ours.path)
    texts = [event.text for event in events(memory)]
    assert texts == ["Now fix the cart.", "Done.", "And the footer."]


@contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize(
    "sender",
    [
        {"agent_id": "child", "transcript_path": "/nowhere/child.jsonl", "turn_id": "1"},
        {"source": "loop_wakeup"},
        {"prompt": "<task-notification>Done.</task-notification>"},
    ],
)
def test_a_program_does_not_use_up_the_persons_briefing(talk, memory, sender):
    memory.teach("Never push to main.")
    ours = talk()
    assert ours.hook("UserPromptSubmit", **{"prompt": "Push it."} | sender) == {}
    assert "Never push" in ours.say("Push it.")
    until(lambda: count(memory, ours) == 2)


def test_the_briefing_follows_the_conversation_to_another_project(talk, memory, tmp_path):
    memory.teach("Always use pnpm.", str(tmp_path / "web"))
    ours = talk("api")
    assert ours.say("Add a library.") == ""
    ours.folder = tmp_path / "web"
    assert "pnpm" in ours.say("Add a library.")


def test_an_unknown_flag_is_passed_over(talk, memory):
    memory.teach("Never push to main.")
    command = [sys.executable, "-m", "affectgraph", "hook", "--new", "--client=claude-code", "-x"]
    assert "Never push" in talk(command=command).say("Push it.")


def test_a_damaged_file_of_rules_is_made_again(talk, memory):
    memory.teach("Never push to main.")
    files = HookFiles(memory.settings.home, memory.user)
    talk().say("Hi.")
    until(files.has_rules)
    files.rules.write_text('{"store": ')
    talk().say("Hi.")
    until(files.has_rules)
    assert "Never push" in files.rules.read_text()
