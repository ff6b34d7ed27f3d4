import json
import os
import shutil
import stat
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import psutil
import pytest

from affectgraph import Memory, StorageError
from affectgraph.graph.local import jars, launch, local_server
from affectgraph.graph.local.server import LocalServer
from affectgraph.graph.local.watcher import watch
from affectgraph.memory import class_cache
from affectgraph.settings import load_settings
from tests.helpers import T


def fill_the_disk(patch):
    usage = shutil.disk_usage(".")._replace(free=2**20)
    patch.setattr(shutil, "disk_usage", lambda _: usage)


def test_one_private_server_serves_a_home_and_comes_back(own_home):
    server = local_server(load_settings(home=own_home))
    class_cache.make(server.cache, server.mirror)
    server.folder.mkdir(parents=True)
    own_home.chmod(0o700)
    reused = {"pid": os.getpid(), "port": 1}
    (server.folder / "server.json").write_text(json.dumps(reused))
    assert server.running() is None

    command = [sys.executable, "-m", "affectgraph", "db", "start", "--json"]
    variables = os.environ | {"AFFECTGRAPH_HOME": str(own_home)}
    starters = [subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) for _ in range(3)]
    pids = {json.loads(starter.communicate()[0])["pid"] for starter in starters}
    assert pids == {server.running().pid}

    process = psutil.Process(server.running().pid)
    sockets = process.net_connections("inet")
    assert {s.laddr.ip.removeprefix("::ffff:") for s in sockets} == {"127.0.0.1"}
    assert [s.laddr.port for s in sockets if not s.raddr] == [server.running().port]
    assert stat.S_IMODE((server.folder / "password").stat().st_mode) == 0o600
    classes = launch.class_cache(jars.jar_folder(server.cache))
    assert str(classes) in {mapped.path for mapped in process.memory_maps()}
    assert server.password() not in " ".join(process.cmdline())

    with Memory("ada", home=own_home, settings={"idle_minutes": 7}) as memory:
        assert all(check.ok for check in memory.doctor())
        memory.observe("the kettle is on", scenario="tea", at=T)

        with pytest.MonkeyPatch.context() as patch:
            fill_the_disk(patch)
            with pytest.raises(StorageError, match="is full"):
                memory.observe("there is no room for this", scenario="tea", at=T)
            assert memory.recall("kettle")[0].scenario_id == "tea"

        halted = psutil.Process(server.running().pid)
        halted.rlimit(psutil.RLIMIT_FSIZE, (1, 1))  # its next write to the log fails
        memory.observe("it has boiled", scenario="tea", at=T)
        assert [e.text for e in memory.scenario("tea").events] == [
            "the kettle is on",
            "it has boiled",
        ]
        assert server.running().pid != halted.pid

    pid = server.running().pid
    watchers = (
        child.cmdline() for child in psutil.Process().children() if child.status() != "zombie"
    )
    assert ["affectgraph.graph.local.watcher", str(pid)] in [words[-2:] for words in watchers]
    watch(replace(server, idle_minutes=0.01), pid)
    assert server.running() is None, "an idle server is stopped"


@pytest.mark.parametrize(
    ("left", "kept"),
    [
        ({"data": "old", "spare/neo4j/data": "half"}, "old"),
        ({"replaced": "old", "spare/neo4j/data": "new"}, "new"),
        ({"replaced": "half deleted", "data": "new", "spare/neo4j/logs": ""}, "new"),
    ],
)
def test_a_compaction_that_is_cut_off_leaves_one_whole_store(own_home, left, kept):
    server = local_server(load_settings(home=own_home))
    for name, text in left.items():
        (server.folder / name).mkdir(parents=True)
        (server.folder / name / "store").write_text(text)
    server.stop()
    assert {p.parent.name: p.read_text() for p in server.folder.rglob("store")} == {"data": kept}


def test_the_class_cache_is_begun_once_and_not_for_a_short_lived_server(tmp_path, monkeypatch):
    begun = []
    monkeypatch.setattr(launch, "spawn", lambda command, **_: begun.append(command))
    class_cache.make_in_background(LocalServer(tmp_path, tmp_path, short_lived=True))
    assert begun == []
    for _ in range(2):
        class_cache.make_in_background(LocalServer(tmp_path, tmp_path))
    assert [command[-2:] for command in begun] == [[class_cache.__name__, str(tmp_path)]]


def test_a_full_disk_is_named_before_the_server_starts(own_home, monkeypatch):
    fill_the_disk(monkeypatch)
    with pytest.raises(StorageError, match="is full"):
        Memory(home=own_home).scenarios()
    assert local_server(load_settings(home=own_home)).running() is None


def test_a_home_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="AFFECTGRAPH_HOME"):
        Memory(home=tmp_path / "file" / "home").scenarios()


def test_on_windows_the_server_is_sent_a_ctrl_c_and_not_killed(monkeypatch):
    process, run = Mock(pid=7), Mock(return_value=Mock(returncode=0))
    with monkeypatch.context() as windows:
        windows.setattr(launch.subprocess, "run", run)
        windows.setattr(launch.sys, "platform", "win32")
        launch.ask_to_stop(process)
    assert "GenerateConsoleCtrlEvent" in run.call_args.args[0][2]
    assert not process.terminate.called
