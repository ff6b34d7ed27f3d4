import pytest

from affectgraph import FormatError, Memory
from affectgraph.graph import records
from affectgraph.memory.wiring import parts_of
from affectgraph.model.messages import digest
from tests.helpers import T, everything, later, small_history


def test_a_backup_restores_the_whole_store_and_nothing_that_was_erased(own_home, tmp_path):
    path, moved = tmp_path / "backup.zip", tmp_path / "cold"
    with Memory("ada", home=own_home) as ada:
        others = {name: ada.for_user(name) for name in ("张/../x", "gone", "late", "later")}
        small_history(ada, None).archive(scenarios=["b"], now=later(days=1))
        ada.teach("Never use emoji.")
        for one in others.values():
            one.observe("Keep this.", scenario="kept", at=T)
            one.observe("My secret.", scenario="secret", at=T)
        others["gone"].forget_user()
        reads = parts_of(ada).store.reads
        records.revoke(reads, "token")

        def meanwhile(stage, done, total):
            if done == 3:  # after these two were written
                others["late"].forget("secret")
                others["later"].forget_user()

        assert ada.backup(path, progress=meanwhile).users == 3
        before = {name: everything(ada.for_user(name)) for name in ada.users()}, ada.erasures()

        database = parts_of(ada).engine.database
        with database._session(database._connected(), write=True) as session:
            session.run("MATCH (n) WHERE NOT n:AffectGraphStore DETACH DELETE n").consume()
        (own_home / "cold").rename(moved)
        data = path.read_bytes()
        for damaged in (data[:-40], data[:-900] + b"x" * 9 + data[-891:], b"text"):
            (tmp_path / "bad.zip").write_bytes(damaged)
            with pytest.raises(FormatError):
                ada.restore_backup(tmp_path / "bad.zip")
        assert ada.users() == []

        assert (ada.restore_backup(path).scenarios, ada.restore_backup(path).scenarios) == (7, 0)
        assert ({n: everything(ada.for_user(n)) for n in ada.users()}, ada.erasures()) == before
        assert (ada.stats().cold_scenarios, len(ada.lessons())) == (1, 1)
        assert records.has_ended(reads, "token", None)
        ada.forget_user()
        assert (ada.restore_backup(path).erased_since, "ada" in ada.users()) == (1, False)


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
