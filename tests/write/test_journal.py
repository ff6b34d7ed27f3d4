import pytest

from affectgraph import Memory, StorageError
from tests.helpers import HashEncoder, free_port


@pytest.fixture
def start(memory, server, tmp_path):
    """Start an agent on one home, with Neo4j in or out of its reach."""

    def started(*, reachable):
        address = {} if reachable else {"neo4j_uri": f"bolt://127.0.0.1:{free_port()}"}
        return Memory(memory.user, home=tmp_path / "home", settings=server | address)

    return started


def test_an_outage_loses_nothing_and_keeps_the_order(start, memory, tmp_path):
    with start(reachable=True) as first:
        first.session("work").deny("write", "secrets")
    with start(reachable=False) as cut_off:
        session = cut_off.session()
        assert (session.restored.offline, session.check("write", "secrets/key")) == (True, "denied")
        for number in range(1000):
            session.set("ui", "step", number)
            if number == 500:
                cut_off.submit("halfway", scenario="work")
        flushed = session.flush()
        assert (flushed.ok, flushed.pending) == (False, 1001)
        assert "Cannot reach Neo4j" in flushed.failures[0]
        with pytest.raises(StorageError, match="lack 1,001 writes"):
            cut_off.export(tmp_path / "backup.jsonl")
    with start(reachable=True) as back:
        assert back.flush().ok
    stored = [e.text or e.data["edits"][0]["value"] for e in memory.scenario("work").events[1:]]
    assert stored == [*range(501), "halfway", *range(501, 1000)]


def test_the_journal_drains_by_itself_when_neo4j_returns(start, memory):
    with start(reachable=True) as agent:
        database, session = agent._engine.database, agent.session("work")

        def outage(*_):
            raise StorageError("away")

        database.tracer = outage
        session.set("ui", "k", 1)
        assert session.flush().failures == ["away"]
        worker, database.tracer = agent._engine.queue._worker, None
        worker.join()
        assert memory.scenario("work").events[0].kind == "state"


def test_archive_export_and_forget_cover_sessions_and_the_journal(start, new_memory, tmp_path):
    with start(reachable=False) as cut_off:
        state = cut_off.session("work").set("context", "note", "xylophone")
        cut_off.submit("another xylophone", scenario="work")
    with start(reachable=True) as agent:
        assert agent.archive(scenarios=["work"]).archived == ["work"]
        agent.export(tmp_path / "backup.jsonl")
        copy = new_memory()
        copy.import_files(tmp_path / "backup.jsonl")
        assert agent.session().state == copy.session().state == state
        agent.forget("work")
        assert agent.sessions() == []
        files = (path for path in (tmp_path / "home").rglob("*") if path.is_file())
        assert not any(b"xylophone" in path.read_bytes() for path in files)


def test_writes_for_one_store_never_drain_into_another(start, memory):
    with start(reachable=False) as first:
        queue = first._engine.queue
        first._engine.database.identity = "a store that is away"
        queue.resume()
        first.submit("for the other store", scenario="s")
    with start(reachable=True) as second:
        assert (second.flush().ok, memory.scenarios()) == (True, [])
    assert len(queue.journal.addresses()) == 1


def test_one_users_fault_holds_up_no_other(start, memory, new_memory, server):
    with Memory(new_memory().user, encoder=HashEncoder(), settings=server) as other:
        other.observe("written with another encoder")
    with start(reachable=True) as agent:
        agent.for_user(other.user).submit("this needs a reindex")
        agent.submit("hello", scenario="s")
        assert (agent.flush().ok, len(memory.scenarios())) == (True, 1)
        assert "reindex" in agent.for_user(other.user).flush().failures[0]
