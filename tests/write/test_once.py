"""One message is one event, however it arrives."""

import json
import random

import pytest

from tests.helpers import T, conversation, later, values, write

TALK = (
    "u:Book a table for Friday.",
    "a:Booked for Thursday.",
    "u:No, that's wrong. I said Friday.",
    "a:Moved to Friday.",
    "u:Add one guest, Ann Lee.",
    "a:Added.",
)


def chat(*turns):
    return [
        {"role": m["role"], "content": m["content"]} for m in conversation("", *turns)["messages"]
    ]


def stored(memory):
    found = (memory.scenario(s.id).events for s in memory.scenarios(limit=100))
    return sorted([f"{e.role[0]}:{e.text}" for e in events] for events in found)


def new(updates):
    return sum(update.new for update in updates)


def random_talk(chance):
    turns = ["u:Please fix the checkout page.", "a:Looking."]
    for n in range(chance.randint(3, 6)):
        turns += [chance.choice(["u:Still broken.", f"u:Now try step {n}, please."])]
        turns += ["a:Done." if n % 2 else f"a:I changed part {n}."]
    return turns


def cuts(chance, turns):
    """Stretches that together hold all turns, each overlapping the one before."""
    end = 4
    yield 0, end
    while end < len(turns):
        start = chance.randrange(0, end - 3, 2)
        end = min(len(turns), end + chance.choice([0, 2, 2, 4]))
        yield start, end


@pytest.mark.parametrize("seed", range(8))
def test_any_way_of_cutting_repeating_and_renaming_files_equals_one_import(
    new_memory, tmp_path, seed
):
    chance = random.Random(seed)
    turns, named, timed = random_talk(chance), seed & 1, seed & 2
    messages = conversation("", *turns)["messages"] if timed else chat(*turns)
    about = {"id": "c"} if named else {}
    clean, pieces, together = new_memory(), new_memory(), new_memory()
    clean.import_files(write(tmp_path / "whole.jsonl", about | {"messages": messages}))
    for number, (start, end) in enumerate(cuts(chance, turns)):
        path = tmp_path / "cut" / f"{number}-{chance.random()}.jsonl"
        pieces.import_files(write(path, about | {"messages": messages[start:end]}))
        if chance.random() < 0.3:
            pieces.archive(scenarios=[s.id for s in pieces.scenarios()])
    together.import_files(tmp_path / "cut")
    assert pieces.import_files(tmp_path / "whole.jsonl").events == 0
    assert stored(pieces) == stored(together) == stored(clean) == [turns]
    (name,) = {s.id for memory in (clean, pieces, together) for s in memory.scenarios()}
    if timed:
        states = [values(m.state(name, now=later(hours=1))) for m in (clean, pieces)]
        assert states[0] == pytest.approx(states[1])


@pytest.mark.parametrize("seed", range(6))
def test_any_way_of_cutting_and_repeating_calls_equals_one_call(memory, seed):
    chance = random.Random(seed)
    turns, scenario = random_talk(chance), "s" if seed & 1 else None
    for night, (start, end) in enumerate(cuts(chance, turns)):
        summary = ["u:Summary of the earlier conversation: a bug."] * (start and seed & 2 > 0)
        at = later(hours=20 * night)
        memory.observe_messages(chat(*summary, *turns[start:end]), scenario=scenario, at=at)
        if chance.random() < 0.3:
            memory.archive(scenarios=[s.id for s in memory.scenarios()])
    assert stored(memory) == [turns]


@pytest.mark.parametrize("about", [{}, {"id": "c"}])
def test_the_parts_of_a_conversation_may_come_in_any_order(memory, tmp_path, about):
    for name, part in (("end", TALK[2:]), ("start", TALK[:4]), ("all", TALK)):
        memory.import_files(write(tmp_path / f"{name}.json", about | {"messages": chat(*part)}))
    assert [sorted(turns) for turns in stored(memory)] == [sorted(TALK)]


def test_a_history_passed_again_after_a_night_and_other_work_stays_in_its_scenario(memory):
    (first, *_) = memory.observe_messages(chat(*TALK[:4]), at=T)
    memory.observe("Plan my trip to Porto.", scenario="trip", at=later(hours=19))
    updates = memory.observe_messages(chat(*TALK), at=later(hours=20))
    assert (new(updates), {u.scenario_id for u in updates}) == (2, {first.scenario_id})
    assert memory.state("trip", now=later(hours=20)).trust == pytest.approx(0.7, abs=0.02)


def test_a_new_conversation_with_the_same_greeting_is_stored(memory):
    memory.observe_messages(chat("u:hi", "a:Hello!", *TALK[:2]), at=T)
    assert new(memory.observe_messages(chat("u:hi"), at=later(days=1))) == 1
    again = chat("u:hi", "a:Hello!", "u:Cancel order 17.")
    assert new(memory.observe_messages(again, at=later(days=1))) == 2
    assert len(memory.scenarios()) == 2


def test_a_turn_sent_alone_that_repeats_an_earlier_one_is_stored(memory):
    calls = [("u:Still broken.", "a:Try now."), ("u:Still broken.", "a:And now?")] * 2
    assert [new(memory.observe_messages(chat(*c), scenario="s")) for c in calls] == [2] * 4
    assert new(memory.observe_messages(chat(*calls[-1]), scenario="s")) == 0  # a retry


@pytest.mark.parametrize("key", ["id", "timestamp"])
def test_an_id_or_a_time_tells_a_repeat_from_a_retry(memory, key):
    def send(second):
        mark = later(seconds=second).isoformat()
        return new(
            memory.observe_messages([chat("u:Still broken.")[0] | {key: mark}], scenario="s")
        )

    assert [send(0), send(0), send(5), send(0)] == [1, 0, 1, 0]


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("about", [{}, {"id": "c"}])
@pytest.mark.parametrize(
    ("old", "fixed"), [("Book a", "Bok a"), ("Ann Lee", "***"), ("Added", "Addded")]
)
def test_an_edited_file_adds_no_event_and_says_that_the_text_differs(
    memory, tmp_path, timed, about, old, fixed
):
    messages = conversation("", *TALK)["messages"] if timed else chat(*TALK)
    path = write(tmp_path / "c.jsonl", about | {"messages": messages})
    memory.import_files(path)
    path.write_text(path.read_text().replace(old, fixed))
    report = memory.import_files(path)
    assert (report.events, stored(memory)) == (0, [list(TALK)])
    assert any("differs from the stored text" in note for note in report.notes)


def test_conversations_that_only_begin_alike_stay_apart(memory, tmp_path):
    start = ("a:Hello, how can I help?", "u:I want to cancel an order.", "a:Which one?")
    talks = [[*start, f"u:Order {n}.", "a:It is cancelled."] for n in (17, 19, 19, 23)]
    memory.import_files(write(tmp_path / "a.jsonl", *(chat(*talk) for talk in talks[:3])))
    memory.import_files(write(tmp_path / "b.jsonl", chat(*talks[3])))
    renamed = write(tmp_path / "c.jsonl", *(chat(*talk) for talk in reversed(talks)))
    assert memory.import_files(renamed).events == 0
    assert stored(memory) == talks


def scripted(order):
    return chat(
        *("u:hi", "a:How can I help?", "u:I want to cancel", "a:Your order?", f"u:{order}"),
        *("a:Cancelled.", "u:thanks", "a:Anything else?", "u:no", "a:Bye."),
    )


@pytest.mark.parametrize("how", ["file", "forgotten file", "whole", "growing"])
def test_two_talks_with_a_scripted_bot_are_two(memory, tmp_path, how):
    for day, order in enumerate(("A-1001", "B-2002")):
        if how == "forgotten file" and day:
            memory.forget(memory.scenarios()[0].id)
        if "file" in how:
            memory.import_files(write(tmp_path / f"{day}.json", scripted(order)))
        for end in {"whole": [10], "growing": range(1, 11)}.get(how, []):
            memory.observe_messages(scripted(order)[:end], at=later(days=9 * day))
    assert [len(turns) for turns in stored(memory)] == [10] * (1 if "forgotten" in how else 2)


def test_a_file_that_an_older_loader_read_is_read_again(memory, tmp_path, monkeypatch):
    path = write(tmp_path / "c.jsonl", conversation("c", *TALK))
    memory.import_files(path)
    assert "unchanged" in memory.import_files(path).skipped[0].reason
    monkeypatch.setattr("affectgraph.write.importer.LOADER_VERSION", 0)
    report = memory.import_files(path)
    assert (report.files, report.events, report.skipped) == (1, 0, [])


def test_a_renamed_table_with_no_ids_adds_nothing(memory, tmp_path):
    rows = "role,content\n" + "".join(
        f"{m['role']},{json.dumps(m['content'])}\n" for m in chat(*TALK)
    )
    for name, added in (("a.csv", 6), ("b.csv", 0)):
        (tmp_path / name).write_text(rows)
        assert memory.import_files(tmp_path / name).events == added
