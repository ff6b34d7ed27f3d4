from affectgraph import Memory
from affectgraph.model.messages import digest
from tests.helpers import T


def test_the_record_of_erasures_holds_hashes_alone(memory, cypher):
    memory.observe("My secret.", scenario="my-illness")
    memory.observe("Another.", scenario="other")
    memory.forget("my-illness")
    memory.forget_user()
    found = memory.erasures(memory.user)
    assert [(e.kind, e.scenario_hash, e.scenarios) for e in found] == [
        ("user", None, 1),
        ("scenario", digest("my-illness"), 1),
    ]
    kept = str(cypher("MATCH (n:Erasure {user_hash: $h}) RETURN n", h=digest(memory.user)))
    assert not [word for word in ("secret", "illness", memory.user) if word in kept]


def test_retention_erases_what_is_older_hot_or_cold(server, memory):
    for name in ("hot", "cold", "pinned"):
        memory.observe(f"An old {name} word.", scenario=name, at=T.replace(year=2020))
    memory.observe("A new word.", scenario="new")
    memory.archive(scenarios=["cold"])
    memory.pin("pinned")
    assert memory.decay().erased == 0
    with Memory(memory.user, settings=server | {"retention_days": 30}) as limited:
        assert limited.decay(now=T.replace(year=2999)).erased == 3  # only the clock makes it old
    assert [scenario.id for scenario in memory.scenarios()] == ["new"]
    assert {e.kind for e in memory.erasures(memory.user)} == {"retention"}
