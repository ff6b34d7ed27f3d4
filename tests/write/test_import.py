import pytest

from tests.helpers import CORRECTIONS, T, claude, conversation, ids, later, values, write

ROUGH = ("u:Fix the flaky login test in the auth module.", "a:Done.", f"u:{CORRECTIONS[1]}")


def test_counts_are_of_what_was_new(memory, tmp_path):
    failure = [{"type": "tool_result", "content": "Exit code 1", "is_error": True}]
    stop = "[Request interrupted by user]"
    path = write(
        tmp_path / "s1.jsonl", *(claude("user", c, i) for i, c in enumerate(("go", failure, stop)))
    )
    report = memory.import_files([tmp_path])
    assert (report.scenarios, report.user_messages, report.tool_failures, report.interrupts) == (
        1,
        1,
        1,
        1,
    )
    (tmp_path / "copy.jsonl").write_bytes(path.read_bytes())
    again = memory.import_files(tmp_path)
    assert (again.scenarios, again.events) == (0, 0)
    assert memory.scenario("s1").closed_at is None


def test_a_grown_file_adds_one_event_with_its_own_time(memory, tmp_path):
    memory.import_files(write(tmp_path / "c.jsonl", conversation("c", *ROUGH)))
    report = memory.import_files(write(tmp_path / "c.jsonl", conversation("c", *ROUGH, "a:Sorry.")))
    assert (report.scenarios, report.events) == (0, 1)
    assert memory.scenario("c").events[-1].at == later(minutes=3)


def test_an_unreadable_file_is_named_and_the_others_import(memory, tmp_path):
    write(tmp_path / "good.jsonl", conversation("good", "u:hello"))
    (tmp_path / "unknown.json").write_text('[{"turnz": []}]')
    (tmp_path / "binary.json").write_bytes(bytes(range(256)) * 4)
    report = memory.import_files([tmp_path, tmp_path / "missing.jsonl"])
    reasons = {entry.path.rpartition("/")[2]: entry.reason for entry in report.skipped}
    assert reasons.keys() == {"unknown.json", "binary.json", "missing.jsonl"}
    assert "Claude Code" in reasons["unknown.json"]
    assert [scenario.id for scenario in memory.scenarios()] == ["good"]


def test_events_are_applied_in_time_order_across_files(new_memory, tmp_path):
    first, second = conversation("one", *ROUGH), conversation("two", *ROUGH, at=later(seconds=90))
    states = []
    for names in (("a", "b"), ("b", "a")):
        memory = new_memory()
        write(tmp_path / f"{names[0]}.jsonl", first)
        write(tmp_path / f"{names[1]}.jsonl", second)
        memory.import_files(tmp_path)
        states.append(values(memory.state("two", now=later(hours=1))))
    assert states[0] == pytest.approx(states[1])


def test_an_old_import_keeps_its_date_and_its_mood_has_faded(memory, tmp_path):
    turns = (
        "u:The outage has taken down checkout and I'm panicking.",
        "a:Restarted.",
        f"u:{CORRECTIONS[1]}",
    )
    memory.import_files(
        write(tmp_path / "c.jsonl", conversation("outage", *turns, at=T.replace(2024, 3, 1)))
    )
    assert ids(memory.recall("March 2024", now=T)) == ["outage"]
    assert memory.recall("yesterday", now=T) == []
    assert values(memory.state("outage", now=T)) == pytest.approx([0.7, 0.5, 0.8, 0.5])
    assert all(emotion.vividness < 0.01 for emotion in memory.scenario("outage", now=T).emotions)


def test_edges_carry_what_a_scenario_left_behind(memory, tmp_path):
    memory.import_files(
        write(
            tmp_path / "c.jsonl",
            conversation("rough", *ROUGH),
            conversation("lunch", "u:Put lunch on my calendar for Friday.", at=later(hours=1)),
            conversation("hotel", "u:Book a hotel in Porto.", at=later(hours=2)),
            conversation("again", "u:Back to the flaky login test in auth.", at=later(days=3)),
        )
    )
    rough = memory.scenario("rough")
    assert [(e.target, e.relation) for e in rough.edges] == [
        ("lunch", "transition"),
        ("again", "continues"),
    ]
    assert all(e.valence <= min(m.valence for m in rough.emotions) for e in rough.edges)
    assert rough.edges[0].weight == abs(rough.emotions[-1].valence)
    domains = {s.id: s.domain for s in memory.scenarios()}
    assert domains == {
        "rough": "coding",
        "lunch": "scheduling",
        "hotel": "travel",
        "again": "coding",
    }
    assert memory.state("lunch", now=later(hours=1)).trust == 0.7


def test_a_conversation_is_filed_under_its_own_user_only_when_asked(memory, tmp_path):
    other = memory.for_user(memory.user + "-other")
    path = write(tmp_path / "c.jsonl", conversation("c", "u:hello", user=other.user))
    memory.import_files(path, keep_users=True)
    assert (len(memory.scenarios()), len(other.scenarios())) == (0, 1)
    memory.import_files(path)
    assert len(memory.scenarios()) == 1


def test_it_says_whose_the_scenarios_are(memory, cli, tmp_path):
    talks = (conversation("a", "u:Hi."), conversation("b", "u:Hello.", user=f"{memory.user}-bo"))
    shown = cli("import", write(tmp_path / "talks.jsonl", *talks), COLUMNS="200").stdout
    assert f"1 of the scenarios under other users: {memory.user}-bo (1)" in shown
