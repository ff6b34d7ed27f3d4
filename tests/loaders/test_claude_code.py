import json

from tests.helpers import claude, jsonl, load, write

REJECTED = "The user doesn't want to proceed with this tool use. "


def result(text, second, error=True):
    block = {"type": "tool_result", "tool_use_id": "t1", "content": text, "is_error": error}
    return claude("user", [block], second)


def queued(text, second):
    return claude("queue-operation", None, second, operation="enqueue") | {"content": text}


def read(tmp_path, *records):
    messages, _ = load(write(tmp_path / "s1.jsonl", *records))
    return [(m.role or m.kind, m.text) for m in messages]


def test_only_the_persons_own_words_are_user_messages(tmp_path):
    blocks = [
        {"type": "text", "text": t} for t in ("<ide_opened_file>a.py</ide_opened_file>", "fix it")
    ]
    assert read(
        tmp_path,
        claude("user", "<command-name>/clear</command-name>", 1),
        claude("user", "Caveat: the messages below", 2),
        claude("user", "a skill's text", 3, isMeta=True),
        claude("user", "a summary", 4, isCompactSummary=True),
        claude("user", "the parent agent's brief", 5, isSidechain=True),
        claude("user", blocks, 6),
        claude("user", blocks, 6),
        claude("user", "now <system-reminder>be brief</system-reminder>", 7),
        {"type": "a-future-record"},
    ) == [("user", "fix it"), ("user", "now")]


def test_a_rejection_is_feedback_and_not_a_tool_failure(tmp_path):
    assert read(
        tmp_path,
        result(REJECTED + "To tell you how to proceed, the user said:\nthe other file", 1),
        result(REJECTED + "STOP what you are doing", 2),
        claude("user", "[Request interrupted by user for tool use]", 3),
        result("Exit code 1", 4),
    ) == [
        ("rejection", ""),
        ("user", "the other file"),
        ("rejection", ""),
        ("interrupt", ""),
        ("tool", "Exit code 1"),
    ]


def test_queued_text_counts_once_whether_or_not_it_appears_again(tmp_path):
    records = [queued("add tests", 1), queued("never again", 2), claude("user", "add tests", 3)]
    assert read(tmp_path, *records, claude("user", "add tests", 4)) == [
        ("user", "add tests"),
        ("user", "never again"),
        ("user", "add tests"),
    ]


def test_text_that_went_into_a_running_turn_does_not_hide_a_later_repeat(tmp_path):
    removed = claude("queue-operation", None, 2, operation="remove")
    turns = read(
        tmp_path, claude("user", "go", 0), queued("more", 1), removed, claude("user", "more", 9)
    )
    assert [text for _, text in turns] == ["go", "more", "more"]


def test_a_person_who_writes_like_the_client_is_kept(tmp_path):
    texts = ("Caveat: this is prod.", "Why is <system-reminder> in my logs?", "<channel> is gone")
    records = (claude("user", t, n, origin={"kind": "human"}) for n, t in enumerate(texts))
    assert read(tmp_path, *records) == [("user", text) for text in texts]


def test_a_summary_of_another_session_is_not_the_title(tmp_path):
    summaries = [
        {"type": "summary", "summary": leaf, "leafUuid": leaf} for leaf in ("other", "s1-1")
    ]
    assert read(tmp_path, *summaries, claude("user", "hi", 1)) == [
        ("user", "hi"),
        ("title", "s1-1"),
    ]


def test_joined_lines_a_half_written_line_and_a_clock_that_steps_back(tmp_path):
    one, two, three = (claude("user", text, s) for text, s in (("a", 5), ("b", 2), ("c", 9)))
    path = tmp_path / "s1.jsonl"
    path.write_text(json.dumps(one) + jsonl(two) + json.dumps(three)[:-20])
    messages, findings = load(path)
    assert [(m.text, m.at.second) for m in messages] == [("a", 5), ("b", 5)]
    assert [s.line for s in findings.skipped] == [2]
