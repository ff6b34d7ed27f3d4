"""A memory of an earlier release brings itself up to date, while calls go on."""

import hashlib
import threading
from itertools import count
from pathlib import Path

import pytest

from affectgraph import Memory, Reading, understand
from affectgraph.model.events import mix_of
from affectgraph.model.scenarios import DERIVED
from affectgraph.understand import annotate
from affectgraph.write import jobs, replay
from affectgraph.write.prepare import Preparer
from tests.formats import FORMATS, check, load_store
from tests.helpers import CORRECTIONS, HashEncoder, conversation, everything, later, until, write

RULE = "From now on, always run the linter before you commit."
PROBLEM = "u:The invoice export job drops rows when the currency is JPY."


@pytest.fixture
def in_steps(monkeypatch):
    """Treat a small memory as a large one: a scenario to a transaction."""
    monkeypatch.setattr(replay, "_EVENTS_AT_ONCE", 0)
    monkeypatch.setattr(jobs, "_STEP_SCENARIOS", 1)


@pytest.fixture
def current(new_memory, tmp_path):
    def make():
        memory = new_memory()
        talks = (
            conversation("a", PROBLEM, "a:Patched.", f"u:{CORRECTIONS[1]}", at=later()),
            conversation("b", PROBLEM, "a:Fixed.", "u:Perfect, thanks!", at=later(hours=1)),
            conversation("c", f"u:{RULE}", "a:Noted.", at=later(hours=9)),
        )
        memory.import_files(write(tmp_path / "talks.jsonl", *talks))
        return memory

    return make


@pytest.fixture
def outdated(current, cypher):
    """A memory with none of what this release derives, and with another built-in reader's work."""
    memory = current()
    memory.archive(scenarios=["b"])
    for statement in (
        "(n:Scenario|Persona {ag_user: $user}) SET n.derived = 3",
        "(n:Teaching|Topic {ag_user: $user}) DETACH DELETE n",
        "(:Scenario {ag_user: $user})-[n:EMOTION_EDGE]->() DELETE n",
        "(n:Event {ag_user: $user, role: 'user'}) SET n.reader='feeling-0', n.raw_reading=$calm",
    ):
        calm = Reading.of(mix_of("neutral")).model_dump_json()
        cypher(f"MATCH {statement}", user=memory.user, calm=calm)
    return memory


def is_current(memory):
    return not memory._parts.store.reads.persona().is_outdated


def test_a_small_memory_is_up_to_date_for_its_first_answer(outdated, current):
    assert [lesson.text for lesson in outdated.lessons(status="active")] == [
        current().lessons(status="active")[0].text
    ]
    assert everything(outdated) == everything(current())


def test_calls_go_on_while_the_models_run_and_the_newest_comes_first(
    outdated, current, in_steps, monkeypatch
):
    go_on, again, read = threading.Event(), Preparer.for_rederive, []

    def held_up(self, items, persona):
        read.append(items[0].event.scenario_id)
        if len(read) == 2:
            assert go_on.wait(60)
        return again(self, items, persona)

    monkeypatch.setattr(Preparer, "for_rederive", held_up)
    before = outdated.state(domain="coding", now=later(days=1))
    until(lambda: len(read) == 2)
    try:
        assert read == ["c", "b"]
        assert "linter" in outdated.brief("Commit this.", now=later(days=1)).prompt
        assert [len(outdated.scenario(name).events) for name in "abc"] == [3, 3, 2]
        assert outdated.state(domain="coding", now=later(days=1)) == before
        assert "2 of 3 scenarios" in str(outdated.doctor())
        assert outdated.observe("Done.", role="assistant", scenario="a", at=later(minutes=3)).new
    finally:
        go_on.set()
    until(lambda: is_current(outdated))
    expected = current()
    expected.observe("Done.", role="assistant", scenario="a", at=later(minutes=3))
    for name in "abc":
        found, wanted = outdated.scenario(name), expected.scenario(name)
        assert (found.topics, found.title) == (wanted.topics, wanted.title)
        assert [m.label for m in found.emotions] == [m.label for m in wanted.emotions]
        assert [(e.target, e.label) for e in found.edges] == [
            (e.target, e.label) for e in wanted.edges
        ]
    assert [part.id for part in outdated.thread("b")] == ["a", "b"]
    assert outdated.scenario("b").cold
    assert all(finding.ok for finding in outdated.doctor())


def test_a_message_that_is_erased_while_the_models_read_it_stays_erased(
    outdated, in_steps, monkeypatch
):
    again, erasing = Preparer.for_rederive, iter([True])

    def erase_meanwhile(self, items, persona):
        if next(erasing, False):
            outdated.forget("c", items[0].event.id)
        return again(self, items, persona)

    monkeypatch.setattr(Preparer, "for_rederive", erase_meanwhile)
    outdated.scenarios()
    until(lambda: is_current(outdated))
    assert "linter" not in str(everything(outdated))
    assert outdated.lessons(status="active") == []


def test_a_reader_of_the_users_own_is_not_run_unasked(outdated, server):
    class Costly:
        name = "costly"

        def read(self, utterances):
            raise SystemExit("It was run.")

    with Memory(outdated.user, reader=Costly(), settings=server) as other:
        assert len(other.lessons(status="active")) == 1
        assert is_current(other)


def test_a_process_without_the_encoder_answers_and_leaves_the_upgrade_to_another(outdated, server):
    with Memory(outdated.user, encoder=HashEncoder(width=8), settings=server) as other:
        assert len(other.scenarios()) == 3
        assert not is_current(other)
    assert len(outdated.lessons(status="active")) == 1


def test_a_lost_cold_file_holds_up_only_its_own_scenario(outdated):
    store = outdated._parts.store
    store.files.delete(store.reads.node("b").cold_file.name)
    assert len(outdated.lessons(status="active")) == 1
    assert "1 of 3 scenarios" in str(outdated.doctor())


def test_an_export_of_an_outdated_memory_is_upgraded_where_it_is_imported(
    outdated, new_memory, server, tmp_path, in_steps
):
    with Memory(outdated.user, encoder=HashEncoder(width=8), settings=server) as other:
        other.export(tmp_path / "all.jsonl")
    restored = new_memory()
    restored.import_files(tmp_path / "all.jsonl")
    assert is_current(restored)
    assert len(restored.lessons(status="active")) == 1


@pytest.mark.parametrize("folder", FORMATS[:2], ids=lambda path: path.name)
def test_an_upgrade_that_is_cut_off_again_and_again_loses_nothing(local, folder, in_steps):
    load_store(local, folder)
    queries = count()

    def cut_off(*_):
        if next(queries) == fatal:
            raise KeyboardInterrupt

    with Memory("fixture", home=local.home) as memory:
        database, tries = memory._engine.database, 0
        memory._engine.upgrades.start = lambda *_: None
        for fatal in count(3, 7):  # noqa: B007 (cut_off reads it)
            queries, database.tracer = count(), cut_off
            try:
                memory._parts.writes.jobs.upgrade()
                break
            except KeyboardInterrupt:
                database.tracer, tries = None, tries + 1
                assert {scenario.id for scenario in memory.scenarios()} >= set("abcd")
        database.tracer = None
        assert tries > 5
        assert is_current(memory)
        assert memory.scenario("a").topics
        check(memory, folder)


def test_new_weights_come_with_a_new_version_so_that_memories_follow():
    files = sorted(Path(understand.__file__).with_name("data").glob("*.npz"))
    weights = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]
    assert (weights, annotate.VERSION, DERIVED) == ("f58afd96d801", 6, 10), "Raise DERIVED."


def test_a_read_that_meets_a_half_replaced_scenario_is_run_again_under_the_lock(current):
    memory, tries = current(), []

    def read(view):
        tries.append(view.reads)
        return view.reads.node("a").scenario.id if len(tries) > 1 else None + 1

    assert memory._parts.views.as_of(later(), read) == "a"
    assert tries[1] is not memory._parts.store.reads
