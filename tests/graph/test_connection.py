import socket

import pytest

from affectgraph import Memory, StorageError
from affectgraph.graph.schema import check_server
from tests.helpers import T, ids


def test_a_wrong_password_is_named(server):
    with pytest.raises(StorageError, match="refused the user name or password"):
        Memory(settings=server | {"neo4j_password": "not-the-one"}).scenarios()
    assert Memory("x", settings=server).scenarios() == []


def test_an_unreachable_server_is_named():
    with socket.socket() as unlistened:
        unlistened.bind(("127.0.0.1", 0))
        uri = f"bolt://127.0.0.1:{unlistened.getsockname()[1]}"
        with pytest.raises(StorageError, match=f"Cannot reach Neo4j at {uri}"):
            Memory(settings={"neo4j_uri": uri}).scenarios()


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"neo4j_database": "nope"}, "no database 'nope'"), ({"neo4j_uri": "ftp://x"}, "NEO4J_URI")],
)
def test_a_bad_address_is_named(server, change, cause):
    with pytest.raises(StorageError, match=cause):
        Memory(settings=server | change).scenarios()


def test_a_routing_address_works_as_for_a_cluster(server, memory):
    routed = server | {"neo4j_uri": server["neo4j_uri"].replace("bolt:", "neo4j:")}
    with Memory(memory.user, settings=routed) as other:
        other.observe("rotate the signing keys", scenario="keys", at=T)
        assert ids(other.recall("signing keys")) == ["keys"]


def test_an_old_server_is_refused_with_the_minimum():
    check_server("Neo4j/2026.08.1")
    check_server("Neo4j/5.27-aura")
    with pytest.raises(StorageError, match=r"2026\.01"):
        check_server("Neo4j/5.26.0")


def test_another_applications_nodes_are_left_alone(memory, cypher):
    theirs = {"id": "s1", "uid": "s1", "user": memory.user, "name": "coding"}
    for label in ("Scenario", "Event", "Domain", "Persona") * 2:
        cypher(f"CREATE (n:{label}) SET n = $theirs", theirs=theirs)
    assert memory.scenarios() == []
    memory.observe("This is driving me mad.", scenario="s1", domain="coding", at=T)
    memory.decay()
    memory.rebuild()
    found = cypher("MATCH (n {user: $user}) RETURN n, COUNT { (n)--() } AS edges", user=memory.user)
    assert found == [{"n": theirs, "edges": 0}] * 8
