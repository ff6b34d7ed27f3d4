import pytest

from affectgraph import InvalidInputError, NotFoundError
from tests.helpers import T, conversation, everything, later, small_history, values, write


@pytest.mark.parametrize("cold", [[], ["zebra-day"], ["zebra-day", "neighbour"]])
def test_nothing_remains_of_a_forgotten_scenario(history, traces, cold):
    at = later(hours=6)
    history.open_scenario("neighbour", domain="coding", at=at)
    before = values(history.state("neighbour", now=at)), history.persona(now=at)
    history.observe("Wrong again, you broke the xylophone!", scenario="zebra-day", at=at)
    history.open_scenario("zebra-day", domain="coding", at=at)
    history.link("neighbour", "zebra-day", valence=-0.9, at=at)
    history.signal("zebra-day", trust=0, at=at)
    assert history.state("neighbour", now=at).trust < before[0][0]
    history.archive(scenarios=cold, now=at)
    history.forget("zebra-day")
    assert "xylophon" not in traces(history.user)
    assert "zebra" not in traces(history.user)
    assert values(history.state("neighbour", now=at)) == pytest.approx(before[0])
    assert history.persona(now=at) == before[1]
    assert all(check.ok for check in history.doctor())
    with pytest.raises(NotFoundError):
        history.forget("zebra-day")


def test_a_later_import_says_that_it_left_a_forgotten_scenario_out(memory, tmp_path):
    path = write(tmp_path / "t.jsonl", conversation("s", "u:private matter"))
    memory.import_files(path)
    memory.export(tmp_path / "backup.jsonl")
    memory.forget("s")
    write(path, conversation("s", "u:private matter", "a:noted"))
    for source in (path, tmp_path / "backup.jsonl"):
        report = memory.import_files(source)
        assert (report.events, "forgotten" in report.skipped[0].reason) == (0, True)
    assert memory.import_files(path, revive=True).events == 2


def test_forgetting_a_user_leaves_a_similar_name_alone(history, traces, shelf, tmp_path):
    history.archive(scenarios=["b"])
    anna = small_history(history.for_user(history.user + "a"), tmp_path)
    before = everything(anna)
    assert history.forget_user() == 4
    assert (traces(history.user), list(shelf.rglob("*.gz"))) == ("", [])
    assert history.user not in anna.users()
    assert everything(anna) == before
    with pytest.raises(InvalidInputError):
        history.for_user("")


def test_the_command_asks_first(memory, cli):
    memory.open_scenario("s", at=T)
    assert cli("forget", "s", input="n\n").returncode == 1
    assert len(memory.scenarios()) == 1
    assert cli("forget", "s", input="y\n").returncode == 0
    assert memory.scenarios() == []


def test_an_old_export_does_not_refill_a_forgotten_id_that_is_in_use_again(memory, tmp_path):
    memory.observe("Don't ask about my xylophone", scenario="chat", at=T)
    memory.export(tmp_path / "backup.jsonl")
    memory.forget("chat")
    memory.observe("hello", scenario="chat", at=T)
    assert "forgotten" in memory.import_files(tmp_path / "backup.jsonl").skipped[0].reason
    assert ([e.text for e in memory.scenario("chat").events], memory.boundaries()) == (
        ["hello"],
        [],
    )
