import json
import os
import pty
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psutil
import pytest

from affectgraph.agents.thin.link import PACKAGE, Link
from tests.helpers import conversation, until, write

COMMAND = [sys.executable, "-m", "affectgraph"]
HEAVY = {"neo4j", "numpy", "onnxruntime", "pydantic", "rich", "typer"}


@pytest.fixture
def link(environment, tmp_path):
    """A resident of this test's own, in a home too deep for a socket's address."""
    home = tmp_path / ("很深 " * 20)
    environment["AFFECTGRAPH_HOME"] = str(home)
    yield Link(str(home))
    Link(str(home)).stop()


def has_ended(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    "words", [["recall", "a bug"], ["hook"], ["mcp", "--beside-hook"]], ids=str
)
def test_the_thin_client_imports_nothing_heavy(environment, words):
    given = {"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "Fix it."}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *words],
        input=json.dumps(given),
        env=environment,
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "affectgraph.agents.thin.link" in loaded, loaded & HEAVY) == (
        0,
        True,
        set(),
    )


def test_there_is_one_private_resident_and_it_is_replaced(cli, environment, link, memory):
    with ThreadPoolExecutor() as pool:
        assert {done.returncode for done in pool.map(cli, ["lessons"] * 3)} == {0}
    running = [
        p.pid
        for p in psutil.process_iter(["cmdline"])
        if str(link.folder) in (p.info["cmdline"] or ())
    ]
    assert running == [link.pid()]
    assert [stat.S_IMODE(p.stat().st_mode) for p in (link.folder, link.folder / "socket")] == [
        0o700,
        0o600,
    ]

    os.kill(running[0], signal.SIGKILL)
    until(lambda: has_ended(running[0]))
    assert cli("teach", "Never push to main.").returncode == 0
    second = link.pid()
    assert (second != running[0], len(memory.lessons())) == (True, 1)

    upgraded = Link(str(link.home))
    upgraded.caller["variables"] = environment
    line = upgraded.send({"do": "warm"}, 60)
    assert line.receive() == {"taken": True}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("affectgraph.agents.thin.link.PACKAGE", PACKAGE.parent / "another install")
        assert upgraded.send({"do": "warm"}, 60).receive() is None
    until(lambda: has_ended(second))

    assert cli("lessons", AFFECTGRAPH_IDLE_MINUTES="0.01").returncode == 0
    until(lambda: link.pid() is None)


def test_it_takes_each_callers_folder_and_settings(environment, memory, new_memory, tmp_path):
    other = new_memory()
    for one, zone in ((memory, "Asia/Tokyo"), (other, "America/Lima")):
        talk = {
            "id": zone,
            "messages": [{"role": "user", "content": "Hi", "timestamp": "2026-03-02 09:00"}],
        }
        path = write(tmp_path / one.user / "talk.jsonl", talk)
        variables = environment | {"AFFECTGRAPH_USER": one.user, "AFFECTGRAPH_TIMEZONE": zone}
        subprocess.run(
            [*COMMAND, "import", "talk.jsonl"], cwd=path.parent, env=variables, check=True
        )
    assert [[(s.id, s.opened_at.hour) for s in one.scenarios()] for one in (memory, other)] == [
        [("Asia/Tokyo", 0)],
        [("America/Lima", 14)],
    ]


@pytest.mark.parametrize(
    "words",
    [
        ["show", "absent"],
        ["recall", "--limit", "x"],
        ["nonsense"],
        ["forget", "a"],
        ["list"],
    ],
    ids=" ".join,
)
def test_a_command_does_the_same_with_and_without_it(cli, memory, words):
    memory.observe_messages(conversation("a", "u:又失败了，烦死了")["messages"], scenario="a")
    thin, alone = (cli(*words, input="n\n", AFFECTGRAPH_RESIDENT=on) for on in ("true", "false"))
    assert (thin.returncode, thin.stdout, thin.stderr) == (
        alone.returncode,
        alone.stdout,
        alone.stderr,
    )


@pytest.mark.parametrize("plain", [False, True])
def test_a_terminal_gets_colours(environment, memory, plain):
    memory.observe("The deploy failed again. So frustrating.", scenario="deploy")
    ours, theirs = pty.openpty()
    variables = environment | {"TERM": "xterm-256color", "NO_COLOR": "1" * plain}
    subprocess.run([*COMMAND, "recall", "deploy"], env=variables, stdout=theirs, check=True)
    os.set_blocking(ours, False)
    shown = os.read(ours, 2**16)
    assert (b"deploy" in shown, b"\x1b[3" in shown) == (True, not plain)
    for end in (ours, theirs):
        os.close(end)


def test_ctrl_c_stops_an_import_and_not_the_resident(cli, environment, memory, tmp_path):
    talks = [conversation(f"s{n}", f"u:Job {n} failed again.", "a:Fixed.") for n in range(300)]
    command = [*COMMAND, "import", str(write(tmp_path / "talks.jsonl", *talks))]
    ours, theirs = pty.openpty()
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    options = {"env": environment | {"TERM": "xterm"}, "stderr": theirs, "preexec_fn": heeding}
    with subprocess.Popen(command, **options) as importing:
        os.close(theirs)
        until(lambda: b"Remembering" in os.read(ours, 2**16))
        resident = Link().pid()
        importing.send_signal(signal.SIGINT)
        with suppress(OSError):  # a terminal that nobody reads would hold it up
            while os.read(ours, 2**16):
                pass
    os.close(ours)
    assert (importing.returncode, Link().pid()) == (130, resident)
    assert cli("observe", "Hello.").returncode == 0  # it would wait for the import's lock
    assert len(memory.scenarios(limit=1000)) < len(talks)
