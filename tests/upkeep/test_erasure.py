from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from affectgraph import InvalidInputError, NotFoundError
from tests.helpers import T, conversation, events, everything, later, small_history, values, write
from tests.soak.steps import open_memory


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


SECRET = [
    {"role": "user", "content": "I am so anxious about the Quillfeather audit."},
    {"role": "assistant", "content": "That sounds hard."},
    {"role": "user", "content": "They found the missing invoices."},
    {"role": "assistant", "content": "What happens next?"},
]
LATER = [{"role": "user", "content": "Book a table for Friday."}]


@pytest.mark.parametrize("how", ["scenario", "cold scenario", "user"])
def test_a_renamed_edited_or_grown_file_does_not_bring_it_back(memory, tmp_path, how):
    memory.import_files(write(tmp_path / "a.json", SECRET))
    (name,) = (scenario.id for scenario in memory.scenarios())
    memory.archive(scenarios=[name] * (how == "cold scenario"))
    memory.forget_user() if how == "user" else memory.forget(name)
    edited = [SECRET[0] | {"content": "I am so anxious about the *** audit."}, *SECRET[1:]]
    for number, copy in enumerate((SECRET, edited, SECRET[2:], SECRET + LATER * 9)):
        report = memory.import_files(write(tmp_path / f"{number}.json", copy, LATER))
        assert "forgotten" in report.skipped[0].reason
    assert [event.text for event in events(memory)] == [LATER[0]["content"]]
    assert memory.import_files(tmp_path / "a.json", revive=True).events == 4


def test_a_history_that_goes_on_does_not_bring_it_back(memory):
    memory.observe_messages(SECRET, scenario="s")
    memory.forget("s")
    for more in (LATER, [*LATER, {"role": "assistant", "content": "Booked."}]):
        memory.observe_messages(SECRET + more, scenario="s")
    assert [event.text for event in events(memory)] == [LATER[0]["content"], "Booked."]


@pytest.mark.parametrize("whole_user", [False, True])
def test_an_import_that_is_running_does_not_bring_it_back(memory, tmp_path, whole_user):
    path = write(tmp_path / "c.jsonl", conversation("c", "u:Fix it."))
    memory.import_files(path)

    def forget_midway(stage, done, total):
        if stage == "Remembering" and memory.scenarios():
            memory.forget_user() if whole_user else memory.forget("c")

    write(path, conversation("c", "u:Fix it.", "a:Done.", "u:Thanks."))
    report = memory.import_files(path, progress=forget_midway)
    assert (report.events, memory.scenarios()) == (0, [])
    assert "forgotten" in report.skipped[0].reason


def test_writes_during_forget_user_are_erased_or_kept_whole(memory):
    def talk(name):
        memory.observe_messages(SECRET, scenario=name)

    with ThreadPoolExecutor(3) as pool:
        for turn in range(6):
            talk("old")
            jobs = [pool.submit(memory.forget_user)]
            jobs += [pool.submit(talk, f"{turn}-{n}") for n in range(4)]
            [job.result() for job in jobs]
            assert all(len(memory.scenario(s.id).events) == 4 for s in memory.scenarios())
            assert [check for check in memory.doctor() if not check.ok] == []


def test_a_write_finishes_a_forget_user_that_was_cut_off(memory):
    memory.observe_messages(SECRET, scenario="old")
    memory._parts.store.begin_erasing(1)
    memory.observe("Hello again.", scenario="new")
    assert [event.text for event in events(memory)] == ["Hello again."]


def test_in_a_long_log_only_what_a_scenario_touched_is_derived_again(
    server, memory, tmp_path, monkeypatch
):
    turns = ("u:fix it", "a:done", "u:still broken", "a:done", "u:still broken", "a:done", "u:ok")
    talks = (
        conversation(f"s{n}", *turns, at=later(hours=5 * n), domain="coding") for n in range(120)
    )
    monkeypatch.setattr("affectgraph.upkeep.erasure._SHORT_LOG", 100)
    with open_memory(memory.user, **server) as big:

        def states():
            return [
                x
                for s in big.scenarios(limit=200)
                for x in values(big.state(s.id, now=s.last_at + timedelta(hours=30)))
            ]

        big.import_files(write(tmp_path / "all.jsonl", *talks))
        queries = []
        big._engine.database.tracer = lambda name, *_: queries.append(name)
        for gone in ("s3", "s60", "s118"):
            big.forget(gone)
        assert "reads/log_page" not in queries
        assert queries.count("erasure/entries_near") <= 9
        taken_back = states()
        big.rebuild()
        assert taken_back == pytest.approx(states(), abs=0.002)


def test_a_signal_that_passed_through_long_after_no_longer_names_it(memory, cypher):
    memory.observe("Fix the parser.", scenario="old", domain="general", at=later(days=0))
    for name in "xy":
        memory.open_scenario(name, domain="general", at=later(days=200))
        memory.link(name, "old", valence=-1, weight=1, at=later(days=200))
    assert "old" in str(memory.signal("x", trust=0, at=later(days=200)).reached)
    memory.forget("old")
    logged = "MATCH (l:Signal {ag_user: $user}) WHERE 's:old' IN l.nodes RETURN l"
    assert cypher(logged, user=memory.user) == []
