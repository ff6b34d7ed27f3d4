"""Any file gives its messages, each once, or says what was left out. It raises nothing else."""

import csv
import io
import json
import zipfile
from collections import Counter

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from affectgraph import Memory
from tests.helpers import RECORDED, claude, conversation, examples, jsonl, load
from tests.loaders.test_cursor import CURSOR
from tests.loaders.test_formats import (
    ANTHROPIC,
    CLAUDE,
    CODEX,
    OPENAI,
    PI,
    RESPONSES,
    codex,
    node,
    pi,
)

SAMPLES = [
    CLAUDE,
    CODEX,
    PI,
    CURSOR,
    [json.loads((RECORDED / "opencode-1.19.5/export.json").read_text())],
    [OPENAI],
    [RESPONSES],
    *([json.loads(path.read_text())] for path in sorted((RECORDED / "messages").iterdir())),
    *(
        [json.loads(line) for line in (RECORDED / name).read_text().splitlines()]
        for name in (
            "codex-0.177.3/failed-tool.jsonl",
            "gemini-cli-0.72.0/failed-tool.jsonl",
            "claude-code-2.1.358/queued-and-asked.jsonl",
        )
    ),
    [{"messages": ANTHROPIC}],
    [conversation("s", "u:hi", "e:no", title="t", domain="d", user="u")],
    [{"id": "c", "title": "t", "current_node": "a", "mapping": {"a": node(None, "user", "hi")}}],
    [{"uuid": "u", "chat_messages": [{"sender": "human", "text": "hi", "created_at": 1e9}]}],
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=9),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path, memory = tmp_path_factory.mktemp("any") / "input", Memory()

    def dry_run(data):
        path.write_bytes(data)
        return memory.import_files(path, dry_run=True)

    dry_run.path = path
    return dry_run


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def counted(read, lines):
    """How often each message was read, by its line, and the faults that were reported."""
    report = read(b"\n".join(lines))
    messages = load(read.path)[0] if report.events else []
    assert report.events == len(messages)
    faults = [*report.skipped, *(note for note in report.notes if "--encoding" in note)]
    return [(m.line, m.role, m.text) for m in messages if m.kind == "message"], faults


def check_damage(read, lines, place, damaged):
    """What the other lines hold is still read, and nothing twice. Any loss is reported."""
    before, _ = counted(read, lines)
    after, skipped = counted(read, [*lines[:place], damaged, *lines[place + 1 :]])
    assert after or skipped
    own = {text for line, _, text in before if line == place + 1 or len(lines) == 1}
    was, now = (
        Counter(text for _, _, text in found if text not in own) for found in (before, after)
    )
    assert all(now[text] <= was[text] + 1 for text in now)
    assert not was - now or skipped


@examples(300)
@given(st.sampled_from(SAMPLES), st.data(), VALUES)
def test_a_wrong_value_in_one_record_costs_no_other_its_message(read, sample, data, value):
    place = data.draw(st.integers(0, len(sample) - 1))
    record = json.loads(json.dumps(sample[place]))
    holder, key = data.draw(st.sampled_from(list(places(record))))
    holder[key] = value
    lines = [json.dumps(one).encode() for one in sample]
    check_damage(read, lines, place, json.dumps(record).encode())


@examples(200)
@given(st.sampled_from(SAMPLES), st.data(), st.binary(max_size=12), st.integers(0, 400))
def test_damaged_bytes_in_one_line_cost_no_other_its_message(read, sample, data, noise, gap):
    lines = [json.dumps(one, ensure_ascii=False).encode() for one in sample]
    place = data.draw(st.integers(0, len(lines) - 1))
    at = data.draw(st.integers(0, len(lines[place])))
    check_damage(read, lines, place, lines[place][:at] + noise + lines[place][at + gap :])


def as_table(turns, delimiter):
    text = io.StringIO()
    rows = (("c", role, said) for role, said in turns)
    csv.writer(text, delimiter=delimiter).writerows([("conversation", "role", "text"), *rows])
    return text.getvalue()


def as_chatgpt(turns):
    mapping = {str(i): node(str(i - 1) if i else None, *turn) for i, turn in enumerate(turns)}
    return json.dumps([{"id": "c", "current_node": str(len(turns) - 1), "mapping": mapping}])


def as_claude_ai(turns):
    messages = [{"sender": role.replace("user", "human"), "text": said} for role, said in turns]
    return json.dumps([{"uuid": "u", "chat_messages": messages}], ensure_ascii=False)


def as_codex(turns):
    kinds = {"user": "user_message", "assistant": "agent_message"}
    records = (codex(i, "event_msg", type=kinds[r], message=s) for i, (r, s) in enumerate(turns))
    return jsonl(codex(0, "session_meta", id="s"), *records)


WRITERS = {
    "Claude Code": lambda turns: jsonl(*(claude(*turn, i) for i, turn in enumerate(turns))),
    "Codex": as_codex,
    "pi": lambda turns: jsonl(PI[0], *(pi(i, *turn) for i, turn in enumerate(turns))),
    "ChatGPT": as_chatgpt,
    "Claude.ai": as_claude_ai,
    "messages": lambda turns: json.dumps([{"role": r, "content": s} for r, s in turns], indent=1),
    "CSV": lambda turns: as_table(turns, ","),
    "TSV": lambda turns: as_table(turns, "\t"),
}
AWKWARD = st.lists(
    st.sampled_from(
        [*'",;\t\n\r\\{}[]<>#`|\u2028\x85\ufeff\0', "\r\n", "```", "user:", "你好", "😀"]
    )
    | st.text(max_size=4),
    max_size=6,
).map("".join)


@examples(200)
@given(st.sampled_from(list(WRITERS)), st.lists(AWKWARD, min_size=1, max_size=6))
def test_whatever_was_typed_each_message_is_read_once(read, format, texts):
    turns = [(("user", "assistant")[i % 2], f"n{i}n {text} end") for i, text in enumerate(texts)]
    found, skipped = counted(read, [WRITERS[format](turns).encode()])
    assert [(role, text[:3]) for _, role, text in found] == [(r, s[:3]) for r, s in turns], skipped
    assert all(text.endswith("end") for _, _, text in found)


def test_an_answer_is_read_though_the_record_of_its_question_is_gone(read):
    lines = (RECORDED / "claude-code-2.1.358/queued-and-asked.jsonl").read_bytes().splitlines()
    found, _ = counted(read, [line for line in lines if b'"tool_use"' not in line])
    assert ("user", "Neither, keep the old queue.") in [(role, text) for _, role, text in found]


@examples(30)
@example("Claude Code", ",`")
@given(
    st.sampled_from(list(WRITERS)), AWKWARD | st.sampled_from(["a", "1 ", "sk-", "<a>", "=", "a."])
)
def test_a_piece_that_is_repeated_at_length_is_one_message(read, format, piece):
    turns = [("user", f"n0n {piece * (100_000 // max(1, len(piece)))} end"), ("assistant", "Yes.")]
    found, skipped = counted(read, [WRITERS[format](turns).encode()])
    assert [role for _, role, _ in found] == ["user", "assistant"], skipped


@pytest.mark.parametrize("depth", [150, 100_000])
def test_json_nested_past_the_limit_is_refused(read, depth):
    (skipped,) = read(b'{"messages": ' + b"[" * depth + b"]" * depth + b"}").skipped
    assert "nested deeper than the limit" in skipped.reason


def test_a_zip_that_expands_without_bound_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", b" " * 60_000_000)
    (skipped,) = Memory().import_files(tmp_path / "bomb.zip", dry_run=True).skipped
    assert "expands past the limit" in skipped.reason
