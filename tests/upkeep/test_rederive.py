"""Facts are stored, and all else is derived from them by one path."""

import random

import pytest

from affectgraph import InvalidInputError, Memory, NotFoundError, Reading
from affectgraph.memory.wiring import parts_of
from affectgraph.model.events import mix_of
from affectgraph.model.scenarios import Rederiving
from affectgraph.write import moods, replay
from tests.helpers import (
    CORRECTIONS,
    HashEncoder,
    T,
    conversation,
    correct_three_times,
    everything,
    later,
    small_history,
    write,
)

TASKS = (
    "Fix the flaky login test in auth.",
    "Book a hotel in Porto.",
    "迁移数据库又失败了，烦死了",
)
TURNS = (
    *(f"u:{text}" for text in CORRECTIONS),
    "a:Done.",
    "a:Patched.",
    "e:exit 1",
    "u:Perfect, thanks!",
)
NOW = later(days=9)


def derived(memory):
    """All that a user can read, but for the ids of events and the files that they came from."""

    def without_ids(value, keep=False):
        if isinstance(value, list):
            return [without_ids(item, keep) for item in value]
        if not isinstance(value, dict):
            return value
        left_out = {"event", "event_id", "gap_event_id", "source", "line"}
        left_out |= set() if keep else {"id"}
        return {k: without_ids(v, k == "scenarios") for k, v in value.items() if k not in left_out}

    found = everything(memory, NOW, ["the frustrating login test"])
    edges = [[(e["source"], e["target"]) for e in s["edges"]] for s in found["scenarios"]]
    return without_ids(found), edges


def random_talks(chance):
    return [
        conversation(
            f"s{n}",
            f"u:{chance.choice(TASKS)}",
            *chance.choices(TURNS, k=chance.randint(1, 6)),
            at=later(minutes=chance.choice([2, 300, 3000]) * n, seconds=n),
            project=chance.choice(["shop", "blog"]),
        )
        for n in range(5)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_live_writes_an_import_an_export_and_a_rederive_agree(new_memory, tmp_path, seed):
    chance = random.Random(seed)
    talks, (live, imported, restored) = random_talks(chance), (new_memory() for _ in range(3))
    for at, talk, m in sorted(
        (m["timestamp"], n, m) for n, t in enumerate(talks) for m in t["messages"]
    ):
        about = {"scenario": talks[talk]["id"], "project": talks[talk]["project"]}
        live.observe(
            m["content"], role=m["role"], is_error=m["is_error"], at=T.fromisoformat(at), **about
        )
    imported.import_files(write(tmp_path / "talks.jsonl", *talks))
    assert derived(imported) == derived(live)

    name = chance.choice(talks)["id"]
    for memory in (live, imported):
        first = memory.scenario(name).events[0].id
        memory.correct(name, event=first, label="anxiety", title="Mine", domain="ops")
    corrected = derived(live)
    live.export(tmp_path / "all.jsonl")
    restored.import_files(tmp_path / "all.jsonl")
    assert derived(imported) == derived(restored) == corrected
    restored.archive(scenarios=["s1", "s3"], now=NOW)
    cold_hits = derived(restored)
    for memory, expected in ((live, corrected), (restored, cold_hits)):
        assert memory.rederive() == 5
        assert derived(memory) == expected
        assert all(check.ok for check in memory.doctor())
    section = restored.scenario(name)
    assert (section.title, section.domain, section.emotions[0].label) == ("Mine", "ops", "anxiety")
    assert {s.id for s in restored.scenarios(cold=True)} == {"s1", "s3"}


@pytest.fixture
def history(memory):
    """A little of every kind of fact."""
    small_history(memory, None)
    at = later(hours=6)
    memory.observe("My cat is Miso. Don't ask about my diet.", scenario="c", id="cat", at=at)
    memory.propose("The cat is Miso", type="fact", evidence=["cat"], scenario="c", at=at)
    memory.expect("c", by=later(hours=7), confidence=0.9, at=at)
    memory.close_scenario("b", at=later(hours=8))
    memory.pin("a")
    memory.session("work").deny("write", "/secrets")
    assert memory.flush().ok
    return memory


def facts(memory):
    held = memory.beliefs("c"), memory.audit(), memory.boundaries()
    return (
        everything(memory),
        held,
        memory.session("work", restore=False).check("write", "/secrets"),
    )


def test_a_rederive_keeps_every_kind_of_fact(history):
    before = facts(history)
    history.rederive()
    assert facts(history) == before


@pytest.mark.parametrize("steps", [1, 2, 4])
def test_a_rederive_that_is_cut_off_goes_on_at_the_next_call(history, monkeypatch, steps):
    before, go_on, left = facts(history), replay.take_step, iter(range(steps))

    def cut_off(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        go_on(*arguments)

    monkeypatch.setattr(replay, "_SCENARIOS", 3)
    monkeypatch.setattr(replay, "_FACTS", 7)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(replay, "take_step", cut_off), history.rederive()
    assert facts(history) == before


def test_calls_that_were_dated_out_of_order_survive_a_rederive(memory):
    memory.open_scenario("parent", at=later(hours=5))
    memory.open_scenario("child", parent="parent", at=T)
    memory.link("child", "parent", valence=-0.8, at=later(hours=1))
    memory.rederive()
    child = memory.scenario("child")
    assert (child.parent, len(child.events), len(child.edges)) == ("parent", 2, 1)


def test_parents_that_are_dated_later_or_forgotten_cost_no_fact(memory):
    for hours, (name, parent) in enumerate(
        (("g", None), ("p", "g"), ("former", None), ("c", "former"))
    ):
        memory.open_scenario(name, parent=parent, title=name.upper(), at=later(hours=9 - hours))
    memory.open_scenario("c", parent="p", at=T)
    memory.forget("former")
    memory.rederive()
    assert {(s.title, s.parent) for s in memory.scenarios()} == {
        ("G", None),
        ("P", "g"),
        ("C", "p"),
    }
    assert all(check.ok for check in memory.doctor())


def test_a_lost_cold_file_holds_up_no_correction(memory):
    said = memory.observe(CORRECTIONS[1], scenario="a", at=T).event_id
    memory.observe("Book a hotel.", scenario="b", at=later(hours=1))
    memory.archive(scenarios=["b"])
    store = memory._parts.store
    store.files.delete(store.reads.node("b").cold_file.name)
    assert memory.correct("a", event=said, label="neutral").emotions == []
    memory.forget("b")
    assert all(check.ok for check in memory.doctor())


def test_a_process_with_another_encoder_can_finish_a_rederive(history, server):
    before = {s.id: s.domain for s in history.scenarios()}
    job = Rederiving(since=None)
    history._parts.writes.transact([], lambda writer: writer.ledger.change_persona(rederiving=job))
    with Memory(history.user, encoder=HashEncoder(width=8), settings=server) as other:
        assert {s.id: s.domain for s in other.scenarios()} == before


def test_a_correction_follows_its_event_to_a_new_id(memory):
    memory.observe(CORRECTIONS[1], scenario="a", id="m1", at=T)
    memory.correct("a", event="m1", label="neutral")
    memory.archive(scenarios=["a"])
    memory.observe("Book a hotel.", scenario="b", id="m1", at=later(hours=1))
    memory.restore("a")
    memory.rederive()
    assert memory.scenario("a").emotions == []


class Calm:
    name = "calm"

    def read(self, utterances):
        return [Reading.of(mix_of("neutral")) for _ in utterances]


def test_a_new_reader_is_announced_and_reaches_old_memories_but_not_corrections(
    memory, server, caplog
):
    correct_three_times(memory, "s")
    memory.correct("s", event=memory.scenario("s").events[1].id, label="sadness")
    memory.archive(scenarios=["s"])
    with Memory(memory.user, reader=Calm(), settings=server) as upgraded:
        assert upgraded.state("s", now=T).trust < 0.5
        assert "feeling reader changed" in caplog.text
        assert "rederive" in str(upgraded.doctor())
        upgraded.rederive()
        assert [m.label for m in upgraded.scenario("s").emotions if m.whose == "user"] == [
            "sadness"
        ]
        assert "rederive" not in str(upgraded.doctor())


def test_a_corrected_feeling_gives_trust_back_here_and_next_door(memory):
    memory.open_scenario("next door", domain="coding", at=T)
    memory.open_scenario("s", domain="coding", at=T)
    now = correct_three_times(memory, "s")
    assert memory.state("next door", now=now).trust < 0.65
    for event in memory.scenario("s").events:
        if event.role == "user":
            section = memory.correct("s", event=event.id, label="neutral")
    assert (section.emotions, section.ending) == ([], "smooth")
    assert memory.state("next door", now=now).trust >= 0.7


def test_a_corrected_ending_holds_until_the_talk_goes_on(memory):
    now = correct_three_times(memory, "s")
    assert memory.correct("s", ending="resolved").ending == "resolved"
    memory.observe("Noted.", scenario="s", role="assistant", at=now)
    assert memory.scenario("s").ending == "resolved"
    memory.observe(CORRECTIONS[1], scenario="s", at=now)
    assert memory.scenario("s").ending == "unresolved"


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({}, InvalidInputError),
        ({"label": "neutral"}, InvalidInputError),
        ({"event": "reply", "label": "neutral"}, InvalidInputError),
        ({"event": "missing", "label": "neutral"}, NotFoundError),
        ({"ending": "happy"}, InvalidInputError),
    ],
)
def test_a_bad_correction_is_refused_and_stores_nothing(memory, given, error):
    memory.observe("Done.", scenario="s", role="assistant", id="reply")
    with pytest.raises(error):
        memory.correct("s", **given)
    assert len(memory.scenario("s").events) == 1


def test_a_rederive_that_is_cut_off_leaves_no_second_cold_file(memory, server, tmp_path):
    def cut_off(name, *_):
        if name == "bundles/save_stubs":
            raise KeyboardInterrupt

    with Memory(memory.user, settings=server | {"cold_url": str(tmp_path)}) as own:
        own.observe("The export job drops rows.", scenario="s", at=T)
        own.archive(scenarios=["s"])
        own._engine.database.tracer = cut_off
        with pytest.raises(KeyboardInterrupt):
            own.rederive()
        own._engine.database.tracer = None
        assert own.scenario("s").cold
    assert len(list(tmp_path.rglob("*.gz"))) == 1


def test_a_correction_is_one_transaction_so_that_reads_go_on(history, server):
    said = next(e.id for e in history.scenario("a").events if e.text == CORRECTIONS[1])
    before, seen = history.scenario("a", now=NOW), []
    database = history._engine.database
    with Memory(history.user, settings=server) as other:

        def look(name, *_):
            if name == "bundles/remove_waiting":
                seen.append(other.scenario("a", now=before.last_at).events)

        database.tracer = look
        try:
            history.correct("a", event=said, label="neutral")
        finally:
            database.tracer = None
    assert seen
    assert all(events == before.events for events in seen)


@pytest.mark.parametrize("label", ["neutral", "anxiety"])
def test_a_correction_with_much_after_it_changes_its_scenario_edges_and_moods(
    new_memory, monkeypatch, label
):
    def corrected(memory):
        memory.open_scenario("next door", domain="coding", at=T)
        memory.open_scenario("s", domain="coding", at=T)
        memory.observe("Done.", scenario="s", role="assistant", id="reply", at=T)
        memory.observe(CORRECTIONS[1], scenario="s", id="said", at=later(minutes=1))
        memory.observe("Add a PDF export.", scenario="after", id="next", at=later(minutes=9))
        assert memory.scenario("after").edges
        memory.correct("s", event="said", label=label)
        parts_of(memory).catch_up()
        now = later(minutes=10)
        states = [round(memory.state(name, now=now).trust, 3) for name in ("s", "next door")]
        return memory.scenario("s", now=now).emotions, memory.scenario("after").edges, states

    exact = corrected(new_memory())
    monkeypatch.setattr(replay, "_EVENTS_AT_ONCE", 0)
    assert corrected(new_memory()) == exact
    monkeypatch.setattr(moods, "_SHORT_LOG", 0)
    monkeypatch.setattr(moods, "_PAGE", 2)
    assert corrected(new_memory()) == exact


@pytest.mark.parametrize("meanwhile", ["nothing", "a write in the past", "a forgotten scenario"])
def test_moods_that_were_left_stale_catch_up_in_the_next_process(
    memory, server, monkeypatch, meanwhile
):
    for hour, name in enumerate("abc"):
        correct_three_times(memory, name, later(hours=hour))
    said = next(m.event_id for m in memory.scenario("b").emotions)
    with monkeypatch.context() as patch:
        patch.setattr(replay, "_EVENTS_AT_ONCE", 0)
        patch.setattr(moods, "_SHORT_LOG", 0)
        patch.setattr(moods, "catch_up", lambda *_: None)
        memory.correct("b", event=said, label="neutral")
    reads = parts_of(memory).store.reads
    assert reads.persona().stale

    def disturb(name, _, given):
        pages.extend([given] * (name == "reads/persona" and bool(pages or began)))
        began.extend([name] * (name == "reads/log_page"))
        if len(pages) == 3 and name == "reads/persona" and meanwhile == "a write in the past":
            memory.signal("a", trust=0, at=T)
        elif len(pages) == 3 and name == "reads/persona" and meanwhile != "nothing":
            memory.forget("a")

    pages, began = [], []
    monkeypatch.setattr(moods, "_PAGE", 2)
    monkeypatch.setattr("affectgraph.upkeep.erasure._SHORT_LOG", 0)
    with Memory(memory.user, settings=server) as other:
        other._engine.database.tracer = disturb
        other.scenarios()
    parts_of(memory).catch_up()
    assert len(pages) > 3
    assert not reads.persona().stale
    caught_up = memory.state("c", now=later(hours=3))
    memory.rebuild()
    assert memory.state("c", now=later(hours=3)) == caught_up
