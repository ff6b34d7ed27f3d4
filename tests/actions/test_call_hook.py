"""The hook around tool calls, run as `connect` installs it."""

import subprocess
import sys
from pathlib import Path

import pytest

from affectgraph.agents.clients.setups import ClientSetup
from affectgraph.hook_files import HookFiles
from affectgraph.http.explorer_routes import conversation
from tests.actions.sessions import OVERCOME, session
from tests.agents.test_hook import Talk

RULE = "Never force push, it lost my work."


@pytest.fixture
def files(memory):
    found = HookFiles(memory.settings.home, memory.user)
    found.make()
    return found


@pytest.fixture
def talk(environment, files, tmp_path, monkeypatch):
    for name in ("AFFECTGRAPH_NEO4J_URI", "AFFECTGRAPH_NEO4J_PASSWORD"):
        monkeypatch.setenv(name, environment[name])
    command = ClientSetup("claude-code", Path(), (), files=files.folder).call_hook
    return lambda project="shop": Talk(environment, tmp_path / project, command)


def before(talk, command, event="PreToolUse"):
    return talk.hook(event, tool_name="Bash", tool_input={"command": command})


def main_hook(talk, event, **more):
    around_calls, talk.command = talk.command, [sys.executable, "-m", "affectgraph", "hook"]
    output = talk.hook(event, **more)
    talk.command = around_calls
    return output


def test_a_stop_has_the_users_words_and_only_the_user_lifts_it(talk, memory, tmp_path):
    ours = talk()
    lesson = memory.teach(RULE, project=str(ours.folder))
    assert before(ours, "git push -f") == {}
    memory.set_check(lesson.id, memory.replay_check(lesson.id).check)
    said = before(ours, "git push -f")["hookSpecificOutput"]
    assert (said["permissionDecision"], RULE in said["permissionDecisionReason"]) == ("deny", True)
    assert before(ours, "git push -f", "BeforeTool")["decision"] == "deny"
    assert before(ours, "git push") == before(talk("blog"), "git push -f") == {}
    main_hook(ours, "UserPromptSubmit", prompt=f"allow {lesson.id[:6]}")
    assert before(ours, "git push -f") == {}
    main_hook(ours, "UserPromptSubmit", prompt="Go on.")
    assert before(ours, "git push -f")
    memory.drop_lesson(lesson.id)
    assert before(ours, "git push -f") == {}


@pytest.mark.parametrize("content", ["", "[]", '{"store": 1}', '{"folders": null}'])
def test_a_damaged_file_lets_the_call_through(talk, memory, files, content):
    memory.set_check(memory.teach(RULE).id, {"commands": "git push -f"})
    ours = talk()
    assert before(ours, "git push -f")
    files.checks.write_text(content)
    given = f'{{"session_id": "{ours.id}", "hook_event_name": "PreToolUse", "tool_name": "Bash", '
    given += '"tool_input": {"command": "git push -f"}}'
    done = subprocess.run(
        ours.command, input=given.encode(), capture_output=True, env=ours.variables
    )
    assert (done.returncode, done.stdout) == (0, b"")


def test_a_known_error_gets_its_hint_once_and_in_its_project(talk, memory, tmp_path):
    ours = talk()
    memory.import_files(session(tmp_path, "s", *OVERCOME, cwd=str(ours.folder)))
    memory.set_check(memory.teach(RULE).id, None)  # which writes the files, as the resident does
    call = {"tool_name": "Bash", "tool_input": {"command": "gh pr diff 91 --stat"}}
    call["error"] = "Exit code 1\nunknown flag: --stat"
    assert "--name-only" in str(ours.hook("PostToolUseFailure", **call))
    assert ours.hook("PostToolUseFailure", **call) == {}
    assert talk("blog").hook("PostToolUseFailure", **call) == {}

    memory.import_files(session(tmp_path, ours.id, *OVERCOME[:2], day=1, cwd=str(ours.folder)))
    (shown,) = conversation(memory, ours.id)["told"]
    assert (shown.kind, shown.scenario_id, "--name-only" in shown.quote) == ("hint", "s", True)


@pytest.mark.parametrize(("output", "is_sent_back"), [("1 failed", True), ("3 passed", False)])
def test_a_claim_with_no_passing_check_is_sent_back_once(talk, memory, output, is_sent_back):
    memory.set_check(memory.teach("Run the tests before you say done.").id, {"needs": "tests"})
    ours = talk()
    change = {"file_path": str(ours.folder / "a.py"), "old_string": "a", "new_string": "b"}
    ours.hook("PostToolUse", tool_name="Edit", tool_input=change)
    tests = {"tool_input": {"command": "pytest | tail"}, "tool_response": {"stdout": output}}
    ours.hook("PostToolUse", tool_name="Bash", **tests)
    assert main_hook(ours, "Stop", last_assistant_message="Which file do you mean?") == {}
    first, second = (main_hook(ours, "Stop", last_assistant_message="Done.") for _ in range(2))
    assert ("Run the tests before" in str(first), second) == (is_sent_back, {})


def test_a_file_that_is_written_anew_adds_only_what_it_lacked(talk, memory):
    ours = talk()
    memory.set_check(memory.teach("Never use any.").id, {"adds": "as any"})
    written = {"file_path": str(ours.folder / "a.ts"), "content": "x as any\ny"}
    assert ours.hook("PreToolUse", tool_name="Write", tool_input=written)
    (ours.folder / "a.ts").write_text("x as any")
    assert ours.hook("PreToolUse", tool_name="Write", tool_input=written) == {}
