"""Erasing one message or one lesson, and what an export then brings back."""

import pytest

from affectgraph import InvalidInputError, Memory, NotFoundError
from tests.helpers import CORRECTIONS, T, conversation, events, everything, later, write
from tests.repositories import transcript

PRIVATE = "I'm allergic to quillfeather. This is so frustrating, it still fails!"
TURNS = ("Fix the export job.", "I patched it.", PRIVATE, "I see.", "Thanks, it works now.")
RULE = "From now on, always deploy with quillfeather."


def holds(traces, memory):
    return "quillf" in traces(memory.user).lower()


@pytest.mark.parametrize("cold", [False, True])
@pytest.mark.parametrize("place", [0, 2])
def test_one_message_goes_with_all_that_came_of_it(history, traces, cold, place):
    turns = [TURNS[0], *TURNS[1:2], CORRECTIONS[1], *TURNS[3:]]
    turns[place] = f"{PRIVATE} Don't ask about my quillfeather."
    for number, text in enumerate(turns):
        role = "assistant" if number % 2 else "user"
        history.observe(text, role=role, scenario="s", id=f"s{number}", at=later(days=1))
    for name in "sc":
        fact = {"type": "fact", "evidence": [f"s{place}"], "at": later(days=1)}
        history.propose("Is allergic to quillfeather", scenario=name, **fact)
    history.open_scenario("next", at=later(days=1, hours=1))
    assert history.scenario("next").edges
    history.archive(scenarios=["s"] * cold, now=later(days=2))
    assert holds(traces, history)
    history.forget("s", event=f"s{place}")
    assert not holds(traces, history)
    section = history.scenario("s")
    assert [event.text for event in section.events] == turns[:place] + turns[place + 1 :]
    assert section.cold == cold
    assert len({(edge.source, edge.target) for edge in section.edges}) == len(section.edges)
    assert history.erasures(history.user)[0].kind == "message"
    assert all(check.ok for check in history.doctor())
    onward = history.scenario("next").edges
    history.rederive()
    assert onward == history.scenario("next").edges, "it carries the feeling that is left"


def test_a_memory_is_then_as_if_it_had_not_been_said(memory, new_memory):
    other = new_memory()
    for own in (memory, other):
        own.observe("Fix the export job.", scenario="s", id="1", at=T)
        if own is memory:
            own.observe(CORRECTIONS[2], scenario="s", id="2", at=later(minutes=1))
    memory.forget("s", "2")
    assert everything(memory)["domains"] == everything(other)["domains"]
    assert memory.scenario("s").emotions == []


def test_it_does_not_come_back_from_where_it_came(memory, traces, tmp_path):
    talk = conversation("file", *(f"{'ua'[n % 2]}:{text}" for n, text in enumerate(TURNS)))
    chat = [{"role": m["role"], "content": m["content"]} for m in talk["messages"]]

    def send():
        memory.import_files(write(tmp_path / "plain.jsonl", talk))
        memory.import_files(transcript(tmp_path / "session.jsonl", ("/src/a", TURNS)))
        memory.observe_messages(chat, scenario="chat")

    send()
    memory.export(tmp_path / "export.jsonl")
    for event in events(memory):
        if event.text == PRIVATE:
            memory.forget(event.scenario_id, event.id)
    send()
    assert memory.import_files(tmp_path / "export.jsonl").revivable[0].messages == 3
    assert (holds(traces, memory), len(events(memory))) == (False, 12)
    assert memory.import_files(tmp_path / "export.jsonl", revive=True).events == 3
    assert [event.text for event in memory.scenario("chat").events] == list(TURNS)


def test_only_a_message_of_that_scenario_can_be_named(memory):
    memory.observe("Hi.", scenario="a", id="said")
    opened = memory.open_scenario("b")
    with pytest.raises(NotFoundError, match="no event"):
        memory.forget("b", "said")
    with pytest.raises(InvalidInputError, match="no message"):
        memory.forget("b", opened.event_id)


@pytest.mark.parametrize("first", [None, "drop_lesson", "edit_lesson"])
def test_a_lesson_goes_with_its_sentences_and_no_others(memory, traces, first):
    memory.observe(f"Fix the cart. {RULE}", scenario="a")
    memory.observe(RULE, scenario="b")
    (lesson,) = memory.lessons()
    if first:
        getattr(memory, first)(lesson.id)
    memory.forget_lesson(lesson.id)
    assert (holds(traces, memory), memory.lessons()) == (False, [])
    assert [event.text for event in events(memory)] == ["Fix the cart. [erased]"]


@pytest.mark.parametrize(("words", "fate"), [(None, "goes too"), ("Deploy with care.", "stays")])
def test_an_edited_lesson_stays_only_in_new_words(memory, cli, traces, words, fate):
    memory.observe(f"No! {RULE}", scenario="a", project="shop")
    memory.edit_lesson(memory.lessons()[0].id, words, project="")
    assert fate in cli("forget", "a", input="y\n").stderr
    assert [lesson.text for lesson in memory.lessons()] == [words] * bool(words)
    assert not holds(traces, memory)


def test_the_commands_ask_first(memory, cli):
    memory.observe(PRIVATE, scenario="a", id="1")
    lesson = memory.teach("Never use emoji.")
    assert "allergic" in cli("forget", "a", "--event", "1", input="n\n").stderr
    assert "emoji" in cli("forget-lesson", lesson.id, input="n\n").stderr
    assert len(events(memory)) == 1
    assert "Erased one message" in cli("forget", "a", "--event", "1", "--yes").stdout
    assert "Erased the lesson" in cli("forget-lesson", lesson.id, "--yes").stdout
    assert (events(memory), memory.lessons()) == ([], [])


def test_after_erasing_everything_an_export_brings_back_all_or_nothing(memory, cli, tmp_path):
    memory.observe(RULE, scenario="a", at=T)
    memory.teach("Never use emoji.")
    memory.set_boundary("my diet")
    before = everything(memory), memory.boundaries(), {one.text for one in memory.lessons()}
    memory.export(path := tmp_path / "all.jsonl")
    memory.forget_user()
    refused = cli("import", path, input="n\n")
    assert "1 scenario, 1 taught lesson, 1 boundary" in refused.stderr
    assert (memory.scenarios(), memory.lessons(), memory.boundaries()) == ([], [], [])
    assert "1 taught lesson" in cli("import", path, input="y\n").stdout
    assert (everything(memory), memory.boundaries(), {o.text for o in memory.lessons()}) == before
    assert "Nothing new" in cli("import", path).stdout


def test_the_later_edit_holds_whichever_export_comes_last(memory, new_memory, tmp_path):
    lesson, dropped = memory.teach("Use npm."), memory.teach("Never use emoji.")
    memory.export(old := tmp_path / "old.jsonl")
    memory.edit_lesson(lesson.id, "Write tests first.")
    memory.drop_lesson(dropped.id)
    memory.export(new := tmp_path / "new.jsonl")
    assert memory.import_files(old).lessons == 0
    other = new_memory()
    assert [other.import_files(path).lessons for path in (old, new, old)] == [2, 1, 0]
    for own in (memory, other):
        assert [one.text for one in own.lessons()] == ["Write tests first."]


def test_a_message_that_went_through_the_journal_leaves_no_trace_there(memory, server, tmp_path):
    with Memory(memory.user, home=tmp_path, settings=server) as own:
        own.submit(PRIVATE, scenario="s", id="1")
        own.forget("s", "1")
        assert not any(b"quillf" in path.read_bytes() for path in tmp_path.glob("journal.sqlite*"))


def test_another_memorys_export_needs_no_reviving(memory, new_memory, tmp_path):
    other = new_memory()
    other.observe("Hi.", scenario="theirs")
    other.teach("Never use emoji.")
    other.export(tmp_path / "other.jsonl")
    memory.observe("Hello.")
    memory.forget_user()
    report = memory.import_files(tmp_path / "other.jsonl")
    assert (report.scenarios, report.lessons, report.revivable) == (1, 1, [])
