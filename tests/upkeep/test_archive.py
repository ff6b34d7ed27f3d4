import errno
from itertools import permutations

import pytest

from affectgraph import Memory, ModelError, StorageError
from affectgraph.graph.cold_files import ColdFiles
from affectgraph.memory.wiring import parts_of
from tests.helpers import HashEncoder, T, everything, ids, later

QUERIES = ("that frustrating export", "数据库迁移", "book a table")


def problems(memory):
    return [check.detail for check in memory.doctor() if not check.ok]


@pytest.mark.parametrize(
    ("going", "coming"), [(g, c) for g in permutations("bc") for c in permutations("bc")]
)
def test_neighbours_come_back_whole_in_any_order(history, shelf, going, coming):
    before = everything(history, queries=QUERIES)
    for name in [*going, "d", "a"]:
        assert history.archive(scenarios=[name], now=later(days=1)).archived == [name]
    assert everything(history) == before | {"hits": []}
    assert (history.stats().hot_events, history.stats().cold_scenarios) == (0, 4)
    assert problems(history) == []
    assert all(history.restore(name) for name in [*coming, "a", "d"])
    assert everything(history, queries=QUERIES) == before
    assert list(shelf.rglob("*.gz")) == []


def test_a_dry_run_gives_each_reason_and_moves_nothing(memory):
    for name in ("idle", "pinned", "felt", "waiting", "parent", "recalled"):
        memory.open_scenario(name, title=f"{name} notes", at=T)
    memory.pin("pinned")
    memory.feel("felt", valence=-0.9, at=T)
    memory.expect("waiting", at=T)
    memory.open_scenario("child", parent="parent", at=later(days=99))
    memory.recall("recalled notes", now=later(days=95))
    report = memory.archive(dry_run=True, now=later(days=100))
    assert report.reasons == {"idle": "idle for 100 days, never strongly felt"}
    assert report.kept == {
        "pinned": "pinned",
        "felt": "strongly felt (0.90)",
        "waiting": "has a pending expectation",
        "parent": "has a hot child",
        "child": "active 1 days ago",
        "recalled": "recalled 5 days ago",
    }
    assert memory.stats().cold_scenarios == 0
    memory.archive(budget=3, now=later(days=100))
    assert {s.id for s in memory.scenarios(cold=False)} == {"pinned", "waiting", "felt"}


def test_maintenance_archives_only_when_asked_to(memory, server):
    memory.open_scenario("old", at=T)
    assert memory.decay(now=later(days=200)).archived == []
    with Memory(memory.user, settings=server | {"auto_archive": True}) as eager:
        assert eager.decay(now=later(days=200)).archived == ["old"]


@pytest.mark.parametrize("scan_all", [400, 0])
def test_a_cold_scenario_is_found_with_its_evidence(history, monkeypatch, scan_all):
    monkeypatch.setattr("affectgraph.recall.candidates.SCAN_ALL", scan_all)
    history.archive(scenarios=["b"])
    for cold in (True, False):
        hit = history.recall("让我很烦的数据库迁移", cold=cold)[0]
        assert (hit.scenario_id, hit.cold) == ("b", True)
        assert "烦死了" in hit.evidence[0].quote


def test_a_signal_passes_through_a_cold_scenario(memory):
    for name, domain in zip("abc", ("x", "y", "z"), strict=True):
        memory.open_scenario(name, domain=domain, at=T)
    memory.relate("x", "y", 1, at=T)
    memory.relate("y", "z", 1, at=T)
    memory.link("a", "b", valence=-1, at=T)
    memory.link("b", "c", valence=-1, at=T)
    memory.archive(scenarios=["b"], now=T)
    paths = {r.id: r.path for r in memory.signal("a", trust=0, at=T).reached}
    assert (paths["c"], "b" in paths) == (["a", "b", "c"], False)


def test_a_new_event_restores_and_a_repeated_import_does_not(history, tmp_path):
    history.archive(scenarios=["c"])
    (tmp_path / "history.jsonl").touch()
    assert history.import_files(tmp_path / "history.jsonl").events == 0
    assert history.scenario("c").cold
    history.observe("Make it Saturday", scenario="c", at=later(days=2))
    assert (history.scenario("c").cold, len(history.scenario("c").events)) == (False, 3)


def test_a_write_that_races_with_archiving_is_kept(history, shelf, monkeypatch):
    write = ColdFiles.write

    def write_while_a_message_arrives(self, *arguments):
        history.observe("One more thing", scenario="c", at=later(days=2))
        return write(self, *arguments)

    monkeypatch.setattr(ColdFiles, "write", write_while_a_message_arrives)
    assert history.archive(scenarios=["c"]).kept == {"c": "changed while it was being archived"}
    assert history.scenario("c").events[-1].text == "One more thing"
    assert list(shelf.rglob("*.gz")) == []


@pytest.mark.parametrize("fault", ["damaged", "missing"])
def test_a_bad_file_is_named_and_removes_nothing(history, shelf, tmp_path, fault):
    before = everything(history)
    history.archive(scenarios=["c"])
    (file,) = shelf.rglob("*.gz")
    sound = file.read_bytes()
    file.write_bytes(sound[:-5]) if fault == "damaged" else file.unlink()
    calls = {history.restore: "c", history.session: "c", history.export: tmp_path / "out.jsonl"}
    for call, argument in calls.items():
        with pytest.raises(StorageError, match=f"{file.name}, is {fault}"):
            call(argument)
    assert fault in problems(history)[0]
    assert not (tmp_path / "out.jsonl").exists()
    file.write_bytes(sound)
    assert history.restore("c")
    assert everything(history) == before


def test_a_full_disk_is_named_and_removes_nothing(history, shelf, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = everything(history)
    monkeypatch.setattr("affectgraph.graph.cold_files.os.fsync", full)
    with pytest.raises(StorageError, match="No space left"):
        history.archive(scenarios=["c"])
    assert (history.stats().cold_scenarios, list(shelf.rglob("*.gz"))) == (0, [])
    assert everything(history) == before


def test_doctor_finds_a_broken_invariant(history, cypher):
    cypher("MATCH (e:Event {ag_user: $user, uid: 't1'}) DETACH DELETE e", user=history.user)
    assert "events are missing" in problems(history)[0]


def test_a_reindex_that_is_cut_off_resumes(history, monkeypatch):
    class Failing(HashEncoder):
        def encode(self, texts):
            if any("table" in text for text in texts):
                raise ModelError("cut off")
            return super().encode(texts)

    history.archive(scenarios=["b"])
    before = everything(history)
    monkeypatch.setattr("affectgraph.upkeep.reindexing._BATCH", 1)
    with Memory(history.user, encoder=Failing("new", 32), settings=history.settings) as failing:
        with pytest.raises(ModelError, match="cut off"):
            failing.reindex()
        with pytest.raises(ModelError, match="reindex"):
            failing.recall("export")
    with Memory(history.user, encoder=HashEncoder("new", 32), settings=history.settings) as new:
        assert new.reindex() == 2
        assert everything(new) == before
        assert new.restore("b")
        assert ids(new.recall("迁移数据库"))[0] == "b"


def test_a_reindex_holds_no_lock_while_it_encodes_and_keeps_what_changed_meanwhile(history):
    def points():
        (bundle,) = parts_of(history).store.reads.bundles(["a"])
        return [segment.points for segment in bundle.segments]

    class Interrupted(HashEncoder):
        def encode(self, texts):
            if not changed and any("export job" in text for text in texts):
                history.feel("a", valence=-0.9, at=later(days=30))  # this takes the lock
                changed.extend(points())
            return super().encode(texts)

    before = points()
    changed = []
    with Memory(history.user, encoder=Interrupted("new", 32), settings=history.settings) as new:
        assert new.reindex() == 4
        assert changed != before
        assert points() == changed
        assert ids(new.recall("export job"))[0] == "a"
        assert problems(new) == []
