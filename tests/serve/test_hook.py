import json
import shlex
import subprocess
import sys
import time
from datetime import UTC, datetime

import psutil
import pytest
from filelock import FileLock

from affectgraph.sessions.mailbox import Mailbox
from tests.helpers import CORRECTIONS, claude, write

# The inputs have the fields that Claude Code's hook reference gives for each event.
COMMON = {"session_id": "s1", "cwd": "/project", "permission_mode": "default"}
PROMPT = COMMON | {"hook_event_name": "UserPromptSubmit", "prompt": "try again"}
STOP = COMMON | {"hook_event_name": "Stop", "stop_hook_active": False}


@pytest.fixture
def mailbox(memory):
    box = Mailbox(memory.settings.home, memory.user)
    yield box
    if (box.folder / "worker.pid").exists():
        psutil.Process(int((box.folder / "worker.pid").read_text())).terminate()


def test_the_worker_imports_and_the_next_prompt_gets_its_advice(
    cli, environment, memory, mailbox, tmp_path
):
    (entry,) = json.loads(cli("hook", "--print-settings").stdout)["hooks"]["Stop"]
    path, now = tmp_path / "s1.jsonl", {"timestamp": datetime.now(UTC).isoformat()}

    def hook(event):
        given = json.dumps(event | {"transcript_path": str(path)})
        command = shlex.split(entry["hooks"][0]["command"])
        done = subprocess.run(command, input=given, env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    assert hook(PROMPT) == ""  # the transcript does not exist yet
    turns = [
        (kind, text) for c in CORRECTIONS for kind, text in (("assistant", "Done."), ("user", c))
    ]
    write(path, *(claude(kind, text, i, **now) for i, (kind, text) in enumerate(turns)))
    assert hook(STOP) == ""
    for _ in range(1200):
        time.sleep(0.1 * bool(mailbox.requests()))
    output = json.loads(hook(PROMPT))["hookSpecificOutput"]
    assert output["hookEventName"] == "UserPromptSubmit"
    assert "acknowledge_limitation" in output["additionalContext"]
    assert len(memory.scenario("s1").events) == 6


def test_it_loads_no_model_and_no_driver(environment, mailbox):
    mailbox.write(mailbox.advice("s1"), "advice")
    command = [sys.executable, "-X", "importtime", "-m", "affectgraph", "hook"]
    with FileLock(mailbox.lock):  # as a running worker holds it
        given = json.dumps(PROMPT | {"transcript_path": "t.jsonl"})
        done = subprocess.run(command, input=given, env=environment, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert ("advice" in done.stdout, loaded & {"neo4j", "numpy", "onnxruntime"}) == (True, set())


@pytest.mark.parametrize("given", ["", "[]", '{"session_id": "s", "transcript_path": null}'])
def test_it_never_breaks_the_host(cli, given):
    done = cli("hook", input=given)
    assert (done.returncode, done.stdout) == (0, "")
