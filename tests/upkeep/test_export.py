import pytest

from affectgraph import Memory, StorageError
from tests.helpers import HashEncoder, everything, ids, later

QUERIES = ("that frustrating export", "blocked and then relieved", "book a table")


@pytest.mark.parametrize("name", ["backup.jsonl", "备份 1.jsonl.gz"])
def test_an_export_gives_the_same_memory_hot_and_cold(history, new_memory, tmp_path, name):
    history.archive(scenarios=["b"])
    assert history.export(tmp_path / name) == 4
    copy = new_memory()
    assert copy.import_files(tmp_path / name).scenarios == 4
    assert everything(copy, queries=QUERIES) == everything(history, queries=QUERIES)
    assert [s.id for s in copy.scenarios(cold=True)] == ["b"]
    assert copy.why("a", now=later(days=1)) == history.why("a", now=later(days=1))
    assert copy.import_files(tmp_path / name).events == 0
    for memory in (copy, history):
        memory.observe("Wrong again.", scenario="a", id="next", at=later(hours=6))
    assert everything(copy) == everything(history)


def test_a_later_export_adds_what_an_earlier_one_lacked(history, new_memory, tmp_path):
    copy = new_memory()
    for text in ("First addition", "Second addition"):
        history.observe(text, scenario="c", at=later(hours=7))
        history.export(tmp_path / "backup.jsonl")
        report = copy.import_files(tmp_path / "backup.jsonl")
    assert report.events == 1
    assert copy.scenario("c").events == history.scenario("c").events


def test_an_export_is_encoded_again_for_another_encoder(history, new_memory, server, tmp_path):
    history.export(tmp_path / "backup.jsonl")
    with Memory(new_memory().user, encoder=HashEncoder(width=32), settings=server) as other:
        other.import_files(tmp_path / "backup.jsonl")
        assert ids(other.recall("export job rows"))[0] == "a"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-200], "checksum"),
        (lambda text: text.replace("Friday", "Monday"), "checksum"),
        (lambda text: text.replace('"version":3', '"version":99', 1), "upgrade"),
    ],
)
def test_a_bad_export_is_refused_whole(history, new_memory, tmp_path, change, cause):
    path, copy = tmp_path / "backup.jsonl", new_memory()
    history.export(path)
    path.write_text(change(path.read_text("utf-8")), "utf-8")
    assert cause in copy.import_files(path).skipped[0].reason
    assert copy.scenarios() == []


def test_an_export_that_cannot_be_written_is_named(memory, tmp_path):
    with pytest.raises(StorageError, match="No such file"):
        memory.export(tmp_path / "absent" / "backup.jsonl")
