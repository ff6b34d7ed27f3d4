import csv
import io
import json
import zipfile
from datetime import timedelta

import pytest

from affectgraph import FormatError, InvalidInputError, Memory
from tests.helpers import T, claude, conversation, everything, jsonl, later, load, said, write


def stamp(second):
    return (T + timedelta(seconds=second)).isoformat()


def codex(second, stream, **payload):
    return {"timestamp": stamp(second), "type": stream, "payload": payload}


def pi(second, role, text, **extra):
    message = {"role": role, "content": [{"type": "text", "text": text}], **extra}
    return {"type": "message", "timestamp": stamp(second), "message": message}


CODEX = [
    codex(0, "session_meta", id="parent"),
    codex(1, "response_item", type="message", role="user", content="<environment_context>"),
    codex(2, "event_msg", type="user_message", message="run the tests"),
    codex(3, "response_item", type="function_call", call_id="c", name="exec_command"),
    codex(4, "event_msg", type="exec_command_end", call_id="c", exit_code=1, aggregated_output="F"),
    codex(4, "response_item", type="function_call_output", call_id="c", output="Exit code: 1"),
    codex(5, "event_msg", type="agent_message", message="One fails."),
    codex(6, "event_msg", type="turn_aborted"),
]
PI = [
    {"type": "session", "id": "p"},
    pi(1, "user", "run the tests"),
    pi(2, "toolResult", "F", isError=True),
    pi(3, "assistant", "One fails.", stopReason="aborted"),
]
CLAUDE = [
    claude("user", "hi", 0),
    claude("assistant", "Hello.", 1),
    {"type": "queue-operation", "operation": "enqueue", "content": "fix the login bug"}
    | {"sessionId": "s1", "timestamp": stamp(2)},
    claude("user", "fix the login bug", 3),
    claude("assistant", "Fixed.", 4),
    claude("user", "No, that's wrong. It is still broken.", 5),
    {"type": "summary", "summary": "Login bug", "leafUuid": "s1-5"},
]


@pytest.mark.parametrize("records", [CODEX, PI])
def test_a_coding_agents_failure_and_interruption_count_once(tmp_path, records):
    assert said(write(tmp_path / "s.jsonl", *records)) == [
        ("user", "run the tests"),
        ("tool", "F", "failed"),
        ("assistant", "One fails."),
        ("interrupt", ""),
    ]


def test_a_pi_record_is_read_whatever_the_case_of_its_type(tmp_path):
    shouted = [record | {"type": record["type"].upper()} for record in PI]
    assert said(write(tmp_path / "a.jsonl", *shouted)) == said(write(tmp_path / "b.jsonl", *PI))


def test_a_codex_fork_adds_only_its_own_turns_and_a_sub_agent_none(tmp_path):
    replayed = [record | {"timestamp": stamp(60)} for record in CODEX]
    own = codex(70, "event_msg", type="user_message", message="try another way")
    fork = codex(60, "session_meta", id="fork", forked_from_id="parent")
    assert said(write(tmp_path / "f.jsonl", fork, *replayed, own)) == [("user", "try another way")]
    helper = codex(60, "session_meta", id="sub", source={"subagent": {}})
    assert said(write(tmp_path / "a.jsonl", helper, own)) == []


@pytest.mark.parametrize("records", [CODEX, PI, CLAUDE])
def test_importing_a_growing_file_equals_importing_it_once(new_memory, tmp_path, records):
    path, grown, whole = tmp_path / "s.jsonl", new_memory(), new_memory()
    for size in range(1, len(records) + 1):
        path.write_text(jsonl(*records[:size]) + jsonl(*records[size : size + 1])[:25])
        grown.import_files(path)
    whole.import_files(path)
    assert everything(grown, queries=["tests"]) == everything(whole, queries=["tests"])


def node(parent, role, text, **extra):
    message = {"author": {"role": role}, "content": {"parts": [text]}, "create_time": None}
    return {"parent": parent, "message": message | extra}


def test_a_zipped_chatgpt_export_gives_the_kept_branch(tmp_path):
    hidden = {"is_visually_hidden_from_conversation": True}
    mapping = {
        "root": {"parent": None, "message": None},
        "memo": node("root", "user", "about me", metadata=hidden),
        "draft": node("memo", "user", "an edit that was dropped"),
        "ask": node("memo", "user", "你好"),
        "answer": node("ask", "assistant", "Hello"),
    }
    talk = {"id": "c", "create_time": T.timestamp(), "current_node": "answer", "mapping": mapping}
    with zipfile.ZipFile(tmp_path / "导出 1.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps([talk]))
        archive.writestr("user.json", "{}")
    report = Memory().import_files(tmp_path, dry_run=True)
    assert [(found.scenarios, found.events) for found in report.found] == [(1, 2)]
    assert said(write(tmp_path / "c.json", [talk])) == [("user", "你好"), ("assistant", "Hello")]


def test_a_claude_ai_export(tmp_path):
    messages = [
        {"sender": "human", "text": "hi", "content": [], "created_at": stamp(0)},
        {"sender": "assistant", "text": "Hey", "content": [{"type": "text", "text": "Hey"}]},
    ]
    path = write(tmp_path / "c.json", [{"uuid": "u", "name": "Hi", "chat_messages": messages}])
    assert said(path) == [("user", "hi"), ("assistant", "Hey")]


OPENAI = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "cancel it"},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "type": "function"}]},
    {"role": "tool", "tool_call_id": "1", "content": "Error: no such order"},
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": "cancel it"}]},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "cancel"}]},
    {"role": "user", "content": [{"type": "tool_result", "content": "Error: no such order"}]},
]


RESPONSES = [
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "cancel it"}]},
    {"type": "reasoning", "id": "r", "summary": []},
    {"type": "function_call", "call_id": "1", "name": "cancel", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "1", "output": "Error: no such order"},
]


@pytest.mark.parametrize("messages", [OPENAI, ANTHROPIC, RESPONSES])
def test_a_message_list_in_a_file_or_a_call(memory, tmp_path, messages):
    path = write(tmp_path / "m.json", messages)
    assert said(path) == [("user", "cancel it"), ("tool", "Error: no such order", "failed")]
    assert "no time" in load(path)[1].notes[0]
    memory.observe_messages(messages, scenario="s", at=T)
    longer = [*messages, {"role": "user", "content": "cancel it"}]
    updates = memory.observe_messages(longer, scenario="s", at=later(minutes=1))
    assert [update.new for update in updates] == [False, False, True]
    with pytest.raises(InvalidInputError, match="Message 2: the role 'cat'"):
        memory.observe_messages([longer[-1], {"role": "cat", "content": "x"}], scenario="t")
    assert len(memory.scenarios()) == 1


TEXT = '又失败了, "真烦"; 第三次'


def table(delimiter=",", roles=("user", "assistant"), time=None, case=str):
    out = io.StringIO()
    header = map(case, ["conversation", "role", "content", "timestamp"])
    rows = [["s", role, TEXT, time or T.isoformat()] for role in roles]
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows([header, *rows])
    return out.getvalue()


SAVED = {
    **{name: table().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "gb18030")},
    "crlf and blank lines": table().replace("\n", "\r\n\r\n").encode(),
    "a title": ("My chats\n\n" + table()).encode(),
    "a code fence": f"```csv\n{table()}```\n".encode(),
    "semicolons": table(";").encode(),
    "tabs": table("\t").encode(),
    "capitals": table(roles=("Human", "AI"), case=str.upper).encode(),
    **{
        str(time): table(time=time).encode()
        for time in (
            int(T.timestamp()),
            int(T.timestamp() * 1000),
            "2026-03-02 17:00+08:00",
            "March 2, 2026 9:00 AM",
            "2026年3月2日 上午9:00",
        )
    },
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, form):
    (tmp_path / "clean.csv").write_bytes(table().encode())
    (tmp_path / "聊天 记录.csv").write_bytes(SAVED[form])
    clean, saved = (
        [(m.id, m.role, m.text, m.at) for m in load(tmp_path / name)[0]]
        for name in ("clean.csv", "聊天 记录.csv")
    )
    assert saved == clean
    assert clean[0][1:] == ("user", TEXT, T)


def test_a_code_fence_or_a_comment_around_json_is_passed_over(tmp_path):
    (tmp_path / "t").write_text(f"```json\n// my chats\n{jsonl(conversation('a', 'u:one'))}```")
    assert (said(tmp_path / "t"), load(tmp_path / "t")[1].skipped) == ([("user", "one")], [])


@pytest.mark.parametrize("mark", ["😅", "→ ✓", "│ é", "…"])
def test_a_few_signs_in_a_long_utf8_file_are_not_taken_for_another_encoding(tmp_path, mark):
    texts = [
        f"{mark} can we use the british spelling?",
        *["Here is the plan for the next step."] * 50,
    ]
    path = write(tmp_path / "s.jsonl", *(claude("user", text, n) for n, text in enumerate(texts)))
    assert (said(path)[0][1], load(path)[1].notes) == (texts[0], [])


def test_an_ambiguous_date_names_the_flag_that_settles_it(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(table(time="03/04/2026"), "utf-8")
    with pytest.raises(FormatError, match=r"03/04/2026.*--date-order"):
        load(path)
    assert load(path, date_order="dmy")[0][0].at.month == 4
    path.write_text(table(time="03/04/2026") + "s,user,later,03/25/2026\n", "utf-8")
    assert load(path)[0][0].at.month == 3


@pytest.mark.parametrize(
    "text",
    [
        jsonl(conversation("a", "u:one")) + '{"id": oops}\n' + jsonl(conversation("b", "u:two")),
        'role,content\nuser,a,b,"c\nuser,one\nuser,two\n',
    ],
)
def test_a_broken_line_is_reported_and_the_rest_is_kept(tmp_path, text):
    (tmp_path / "t").write_text(text)
    messages, findings = load(tmp_path / "t")
    assert ([m.text for m in messages], [s.line for s in findings.skipped]) == (["one", "two"], [2])


def test_with_no_path_the_usual_folders_are_offered_first(cli, memory, tmp_path):
    write(tmp_path / "codex" / "sessions" / "s.jsonl", *CODEX)
    homes = dict.fromkeys(("CLAUDE_CONFIG_DIR", "PI_CODING_AGENT_DIR"), str(tmp_path))
    homes["CODEX_HOME"] = str(tmp_path / "codex")
    assert "Found 1 file " in cli("import", input="n\n", **homes).stderr
    assert "Would read 4 events" in cli("import", "--dry-run", **homes).stdout
    assert memory.scenarios() == []
    assert "4 new events" in cli("import", input="y\n", **homes).stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"a": ' + "[" * 150 + "]" * 150 + "}", "nested deeper than the limit of 100"),
        ('{"a": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested deeper than the limit of 100"),
        ('{"id": "x", "messages": [],}', "a comma comes before"),
    ],
    ids=["deep", "very deep", "comma"],
)
@pytest.mark.parametrize("after", [5, 0])
def test_a_bad_record_is_left_out_with_its_true_cause(tmp_path, line, cause, after):
    good = [jsonl(claude("user", f"turn {n}", n)) for n in range(4 + after)]
    (tmp_path / "s.jsonl").write_text("".join([*good[:4], line + "\n", *good[4:]]))
    messages, findings = load(tmp_path / "s.jsonl")
    assert (len(messages), [s.line for s in findings.skipped]) == (len(good), [5])
    assert cause in findings.skipped[0].reason


def test_a_claude_ai_export_gives_the_kept_branch(tmp_path):
    rows = [("1", "0", "human"), ("2", "1", "assistant"), ("3", "2", "human"), ("4", "2", "human")]
    messages = [
        {"uuid": own, "parent_message_uuid": parent, "sender": sender, "text": own}
        for own, parent, sender in rows
    ]
    path = write(tmp_path / "c.json", [{"uuid": "u", "chat_messages": messages}])
    assert [text for _, text in said(path)] == ["1", "2", "4"]


def test_chatgpts_citation_markers_are_removed(tmp_path):
    text = 'See \ue200entity\ue202["city","Porto",0]\ue201.\ue200cite\ue202turn0search1\ue201'
    talk = {"id": "c", "current_node": "a", "mapping": {"a": node(None, "assistant", text)}}
    assert said(write(tmp_path / "c.json", [talk])) == [("assistant", "See Porto.")]


def test_json_with_a_byte_order_mark_is_read(tmp_path):
    (tmp_path / "t.jsonl").write_text(jsonl(conversation("a", f"u:{TEXT}")), "utf-8-sig")
    assert said(tmp_path / "t.jsonl") == [("user", TEXT)]


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030"])
def test_json_that_is_not_utf8_is_refused_until_its_encoding_is_named(tmp_path, encoding):
    path = tmp_path / "t.jsonl"
    path.write_text(jsonl(conversation("a", f"u:{TEXT}")), encoding)
    with pytest.raises(FormatError, match=r"UTF-8.*--encoding"):
        load(path)
    assert said(path, encoding=encoding) == [("user", TEXT)]


def test_a_json_record_with_a_stray_byte_is_left_out_and_the_rest_is_kept(tmp_path):
    stray = jsonl(conversation("a", "u:café")).encode("cp1252")
    (tmp_path / "t.jsonl").write_bytes(stray + jsonl(conversation("b", "u:café")).encode())
    messages, findings = load(tmp_path / "t.jsonl")
    assert [(m.scenario_id, m.text) for m in messages] == [("b", "café")]
    assert [(entry.line, "not UTF-8" in entry.reason) for entry in findings.skipped] == [(1, True)]


@pytest.mark.parametrize("text", ["plain words", "😅 british spelling", "Größe für 5 €"])
def test_a_utf8_table_is_not_taken_for_another_encoding(tmp_path, text):
    rows = [text, *["Here is the plan for the next step."] * 50]
    path = tmp_path / "t.csv"
    path.write_text("role,text\n" + "".join(f"user,{row}\n" for row in rows), "utf-8")
    assert said(path)[0] == ("user", text)
    assert not any("--encoding" in note for note in load(path)[1].notes)
