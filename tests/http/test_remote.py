import asyncio
import inspect
from datetime import timedelta

import httpx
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
from affectgraph.integrations.outbox import Outbox
from tests.helpers import (
    T,
    conversation,
    events,
    everything,
    free_port,
    later,
    small_history,
    write,
)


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


@pytest.fixture(params=["a proxy's 502", "a broken connection"])
def first_answer_lost(request, remote, monkeypatch):
    """The server carries out every request, and every other answer does not arrive."""
    post, sent = remote._wire._client.post, []

    def lossy(route, **given):
        sent.append(route)
        answer = post(route, **given)
        if len(sent) % 2 == 0:
            return answer
        if "502" in request.param:
            return httpx.Response(502)
        raise httpx.ReadError("reset")

    monkeypatch.setattr(remote._wire._client, "post", lossy)
    return sent


def test_a_write_that_is_safe_to_repeat_counts_once(remote, memory, first_answer_lost):
    remote.observe("The export drops rows.", scenario="a")
    remote.observe_messages([{"role": "assistant", "content": "I will look."}], scenario="a")
    remote.flush()
    remote.decay()
    remote.archive(scenarios=["a"])
    assert (memory.stats().cold_scenarios, memory.stats().cold_events) == (1, 2)
    remote.restore("a")
    assert (memory.stats().cold_scenarios, memory.stats().hot_events) == (0, 2)
    remote.pin("a")
    assert memory.stats().pinned == 1
    assert len(first_answer_lost) == 14


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.forget("a"),
        lambda m: m.close_scenario("a"),
        lambda m: m.observe_messages([{"role": "user", "content": "Hello."}]),
    ],
)
def test_another_write_is_sent_once(remote, memory, first_answer_lost, call):
    memory.observe("The export drops rows.", scenario="a")
    with pytest.raises(StorageError, match=r"502|Cannot reach"):
        call(remote)
    assert len(first_answer_lost) == 1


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


@pytest.fixture
def behind_a_proxy(remote, monkeypatch):
    """The next requests get what this list holds, and the rest get through."""
    post, answers = remote._wire._client.post, []

    def proxied(route, **given):
        answer = answers.pop(0) if answers else post(route, **given)
        if isinstance(answer, Exception):
            raise answer
        return answer

    monkeypatch.setattr(remote._wire._client, "post", proxied)
    return answers


@pytest.mark.parametrize("status", [200, 302, 403, 404, 413])
def test_a_message_that_a_proxy_refuses_holds_up_no_other(
    remote, memory, behind_a_proxy, status, caplog
):
    behind_a_proxy.append(httpx.Response(status, html="<h1>No</h1>"))
    outbox = Outbox()
    for text in ("Refused.", "Stored."):
        outbox.put(remote, text=text, scenario="a")
    assert (outbox.wait(60), outbox.take_dropped()) == (True, 1)
    assert [event.text for event in events(memory)] == ["Stored."]
    assert "not remembered" in caplog.text


def test_what_was_never_carried_out_is_sent_again(remote, memory, behind_a_proxy):
    memory.open_scenario("a")
    behind_a_proxy += [httpx.ConnectTimeout(""), httpx.Response(429, headers={"Retry-After": "0"})]
    remote.forget("a")
    assert memory.scenarios() == []


def test_a_long_retry_after_is_not_cut_short(remote, behind_a_proxy):
    behind_a_proxy += [httpx.Response(503, headers={"Retry-After": "120"})] * 2
    with pytest.raises(StorageError) as refused:
        remote.stats()
    assert (refused.value.retry_after, len(behind_a_proxy)) == (120, 1)
