import subprocess
import sys
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from affectgraph import InvalidInputError
from affectgraph.sessions import restoring

STEPS = st.lists(
    st.just("undo")
    | st.tuples(st.sampled_from(["ui", "settings"]), st.sampled_from("ab"), st.integers()),
    max_size=12,
)


@pytest.fixture
def session(memory, tmp_path):
    return memory.session("work", root=tmp_path)


@settings(max_examples=15)
@given(STEPS)
def test_undo_and_replay_agree_with_the_snapshots(new_memory, steps):
    memory = new_memory()
    session = memory.session("s")
    seen, standing = [session.state], [session.state]
    for step in steps:
        if step != "undo":
            standing.append(session.set(*step))
        elif len(standing) > 1:
            standing.pop()
            undone = session.undo()
            assert (undone.ui, undone.settings) == (standing[-1].ui, standing[-1].settings)
        seen.append(session.state)
    assert session.flush().ok
    again = memory.session("s")
    assert [again.replay(snapshot.version) for snapshot in seen] == seen


def test_snapshots_are_immutable_and_subscribers_hear_only_their_slice(session):
    heard, first = [], session.set("settings", "editor", {"tabs": [2]})
    session.subscribe("ui", lambda _: 1 / 0)
    cancel = session.subscribe("ui", heard.append)
    session.subscribe(lambda state: state.settings["editor"], heard.append)
    for _ in range(2):
        second = session.set("ui", "panel", "left")
    cancel()
    session.set("ui", "panel", "right")
    assert heard == [{"panel": "left"}]
    assert (second.settings is first.settings, dict(first.ui)) == (True, {})
    with pytest.raises(TypeError):
        first.settings["editor"]["tabs"] = 4


@pytest.mark.parametrize(
    ("path", "decision"),
    [
        ("src/app.py", "granted"),
        ("./src/a/[id]/.hidden", "granted"),
        ("src/secrets", "denied"),
        ("src/x/../secrets/key", "denied"),
        ("src//SECRETS\\key", "denied"),
        ("src/shortcut/key", "denied"),
        ("src/outside/file", "ask"),
        ("src/../README.md", "ask"),
        ("src2/app.py", "ask"),
    ],
)
def test_a_denial_wins_however_the_path_is_spelt(session, tmp_path, path, decision):
    (tmp_path / "src" / "secrets").mkdir(parents=True)
    (tmp_path / "src" / "shortcut").symlink_to(tmp_path / "src" / "secrets")
    (tmp_path / "src" / "outside").symlink_to(tmp_path.parent)
    session.deny("write", "src/secrets/**")
    session.grant("write", "src/**")
    assert (session.check("write", path), session.check("delete", path)) == (decision, "ask")


def test_a_denial_is_asked_again_only_once_it_has_expired(session):
    until = datetime.now(UTC) + timedelta(hours=1)
    session.deny("network", until=until)
    assert (session.check("network"), session.check("network", now=until)) == ("denied", "ask")


def test_a_token_is_never_kept_and_bad_input_is_refused(session):
    state = session.set("connection", "git", {"auth": "valid", "accessToken": "abc"})
    assert state.connection["git"] == {"auth": "valid", "accessToken": "[redacted]"}
    for arguments in (("permissions", "k", 1), ("ui", "", 1), ("ui", "k", object())):
        with pytest.raises(InvalidInputError):
            session.set(*arguments)
    assert session.state is state


AGENT = """
import subprocess, sys, time
from affectgraph import Memory
session = Memory().session("work")
session.grant("write", "src/**")
session.grant("delete", "build", risk="high")
session.deny("write", "src/secrets/**")
session.set("context", "plan", {"done": 2})
tasks = [subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"]) for _ in "ab"]
session.start_task("doomed", pid=tasks[0].pid)
session.start_task("lasting", pid=tasks[1].pid)
session.cache_file("changed.txt")
session.cache_file("same.txt")
with session.turn("editing app.py"):
    print(*(task.pid for task in tasks), flush=True)
    time.sleep(120)
"""


def test_the_next_process_restores_what_a_killed_one_left(memory, environment, tmp_path):
    for name in ("changed.txt", "same.txt"):
        (tmp_path / name).write_text("one")
    command = [sys.executable, "-c", AGENT]
    with subprocess.Popen(command, env=environment, cwd=tmp_path, stdout=subprocess.PIPE) as agent:
        doomed, lasting = (psutil.Process(int(pid)) for pid in agent.stdout.readline().split())
        agent.kill()
    doomed.kill()
    while restoring.process_start(doomed.pid):
        pass
    (tmp_path / "changed.txt").write_text("two")
    session = memory.session(root=tmp_path)
    lasting.kill()

    found = session.restored
    assert (session.name, found.cut_off_turn, found.dead_tasks) == (
        "work",
        "editing app.py",
        ["doomed"],
    )
    assert found.dropped_files == [str(tmp_path / "changed.txt")]
    assert found.to_confirm == [f"delete {tmp_path}/build"]
    assert session.state.tasks["lasting"]["status"] == "running"
    assert set(session.state.context) == {"plan", f"file:{tmp_path}/same.txt"}
    asked = [("write", "src/app.py"), ("write", "src/secrets/key"), ("delete", "build")]
    assert [session.check(*question) for question in asked] == ["granted", "denied", "ask"]
    assert memory.session("work").restored.cut_off_turn is None


def test_a_reused_process_id_is_not_the_task(memory, session, monkeypatch):
    started = session.start_task("build").tasks["build"]["started"]
    monkeypatch.setattr(restoring, "process_start", lambda pid: started + 60)
    assert memory.session("work").restored.dead_tasks == ["build"]


def test_the_caller_chooses_what_is_restored_and_an_old_session_is_declined(memory, session):
    session.set("ui", "panel", "left")
    session.set("settings", "tone", "brief")
    session.submit("hello")
    session.start_task("tests")
    session.finish_task("tests", failed=True, output="2 failed", observe=True)
    session.deny("push", observe=True)
    assert [(e.text, e.is_error) for e in session.messages()] == [
        ("hello", False),
        ("2 failed", True),
    ]
    assert memory.scenario("work").events[-1].kind == "rejection"
    again = memory.session("work", slices=["settings"], keep_messages=False)
    assert (dict(again.state.ui), dict(again.state.settings)) == ({}, {"tone": "brief"})
    assert again.messages() == []
    old = memory.session("work", now=datetime.now(UTC) + timedelta(days=30))
    assert (old.restored.declined, dict(old.state.settings)) == ("last used 30 days ago", {})


def test_a_running_agent_hears_a_denial_made_by_command(session, cli, tmp_path):
    session.grant("write", "src")
    assert cli("session", "deny", "work", "write", tmp_path / "src/secrets").returncode == 0
    assert session.check("write", "src/secrets/key") == "denied"
