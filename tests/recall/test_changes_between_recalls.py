"""A recall is planned on what the last one saw, and must notice what another process changed."""

import neo4j
import pytest

from affectgraph import Memory, ModelError
from tests.helpers import HashEncoder, T, ids, later


@pytest.fixture
def other(memory):
    memory.observe("The landlord raised the rent.", scenario="rent", at=T)
    assert ids(memory.recall("landlord", now=T)) == ["rent"]
    return memory.for_user(memory.user)


def test_a_new_boundary_holds_at_once(memory, other):
    other.set_boundary("my landlord")
    assert memory.recall("rent", now=T) == []
    other.lift_boundary("my landlord")
    assert ids(memory.recall("rent", now=T)) == ["rent"]


def test_a_new_deadline_is_settled_first(memory, other):
    other.expect("rent", by=later(hours=1), confidence=0.5, at=T)
    (hit,) = memory.recall("landlord", now=later(hours=2))
    assert hit.path[-1].label == "disappointment"


def test_archiving_erasing_and_starting_again_are_noticed(memory, other):
    other.archive(scenarios=["rent"], now=T)
    assert [hit.cold for hit in memory.recall("landlord", now=T)] == [True]
    other.forget_user()
    assert memory.recall("landlord", now=T) == []
    other.observe("The landlord fixed the boiler.", scenario="boiler", at=T)
    assert ids(memory.recall("landlord", now=T)) == ["boiler"]


def test_another_encoders_vectors_are_never_searched(memory, other, server):
    with Memory(memory.user, encoder=HashEncoder(), settings=server) as changed:
        changed.reindex()
    with pytest.raises(ModelError, match="reindex"):
        memory.recall("landlord", now=T)
    other.reindex()
    assert ids(memory.recall("landlord", now=T)) == ["rent"]


def test_a_recall_answers_while_a_write_holds_its_hit(memory, other, server):
    auth = ("neo4j", server["neo4j_password"])
    memory.archive(dry_run=True, now=T)
    with (
        neo4j.GraphDatabase.driver(
            server["neo4j_uri"], auth=auth, telemetry_disabled=True
        ) as driver,
        driver.session() as session,
        session.begin_transaction(timeout=60) as write,
    ):
        write.run("MATCH (s:Scenario {ag_user: $user}) SET s.title = 'x'", user=memory.user)
        assert ids(memory.recall("landlord", now=later(days=95))) == ["rent"]
        assert write.run("RETURN 'still open'").single()[0] == "still open"
        write.rollback()
    assert memory.archive(now=later(days=100)).kept == {"rent": "recalled 5 days ago"}
