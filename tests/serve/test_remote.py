import asyncio
import inspect
from datetime import timedelta

import pytest

from affectgraph import (
    AccessError,
    AsyncMemory,
    InvalidInputError,
    Memory,
    NotFoundError,
    RemoteMemory,
    StorageError,
)
from tests.helpers import T, conversation, everything, free_port, later, small_history, write


@pytest.fixture
def remote(address, token):
    with RemoteMemory(address, token) as opened:
        yield opened


def test_it_has_every_call_but_those_of_the_servers_own_machine():
    calls = {name for name, _ in inspect.getmembers(Memory, inspect.isfunction) if name[0] != "_"}
    assert calls - set(dir(RemoteMemory)) == {"backup", "restore_backup", "doctor", "reindex"}


def test_the_results_are_memorys_own(remote, memory):
    small_history(remote, None)
    queries = ["the frustrating export", memory.understand("烦死了", now=later(days=1))]
    assert remote.user == memory.user
    assert everything(remote, queries=queries) == everything(memory, queries=queries)
    for call, given in (("scenario", ["a"]), ("brief", ["The export drops rows"]), ("digest", [T])):
        one, other = (getattr(m, call)(*given, now=later(days=1)) for m in (remote, memory))
        assert one == other


def test_the_errors_are_memorys_own(remote, memory):
    for call, kind in (
        (lambda m: m.scenario("absent"), NotFoundError),
        (lambda m: m.signal("s", trust=2), InvalidInputError),
        (lambda m: m.observe(" "), InvalidInputError),
    ):
        with pytest.raises(kind) as ours:
            call(memory)
        with pytest.raises(kind) as theirs:
            call(remote)
        assert str(theirs.value) == str(ours.value)
    for call, kind in (
        (lambda: remote.signal("s", trust=float("nan")), InvalidInputError),
        (lambda: remote.recall(limit="many"), InvalidInputError),
        (lambda: remote.observe("hi", colour=1), TypeError),
        (lambda: remote.for_user("another").stats(), AccessError),
        (RemoteMemory(f"http://127.0.0.1:{free_port()}", "t", retry_seconds=0).stats, StorageError),
    ):
        with pytest.raises(kind):
            call()


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_files_travel(remote, new_memory, tmp_path, name):
    for n in "ab":
        write(tmp_path / "in" / f"{n}.jsonl", conversation(n, f"u:Fix {n}."))
    assert remote.import_files(tmp_path / "in").files == 2
    assert (
        remote.export(tmp_path / name) == new_memory().import_files(tmp_path / name).scenarios == 2
    )


def test_a_session_and_asyncio(remote, memory):
    session = remote.session("work", max_age=timedelta(1))
    session.set("ui", "theme", ["dark"])
    assert session.state == memory.session("work", restore=False).state
    assert remote.session().restored.found
    assert asyncio.run(AsyncMemory.of(remote).for_user(memory.user).observe("Hi.")).new
