"""Only the person is the person."""

import json

import pytest

from tests.helpers import claude, events, load, said, write
from tests.loaders.test_formats import codex, pi

GRIPE = "Your patch is wrong. The parser is still broken."
START = [claude("user", "Split the work.", 0), claude("assistant", "Done.", 1)]


def typed(tmp_path, *records):
    return [
        text for role, text, *_ in said(write(tmp_path / "s.jsonl", *records)) if role == "user"
    ]


@pytest.mark.parametrize(
    ("text", "extra"),
    [
        (f'<teammate-message teammate_id="a">{GRIPE}</teammate-message>', {}),
        (f"Another Claude session sent a message:\n<teammate-message>{GRIPE}", {}),
        (f'<channel source="ci">{GRIPE}</channel>', {}),
        *((GRIPE, {"origin": {"kind": kind}}) for kind in ("peer", "coordinator", "next-year")),
    ],
)
@pytest.mark.parametrize("queued", [False, True])
def test_another_agents_message_is_not_the_users(tmp_path, text, extra, queued):
    queue = [claude("queue-operation", None, 2, operation="enqueue") | {"content": text}] * queued
    mine = claude("user", "What is a <teammate-message>?", 4, origin={"kind": "human"})
    found = typed(tmp_path, *START, *queue, claude("user", text, 3, **extra), mine)
    assert found == ["Split the work.", "What is a <teammate-message>?"]


@pytest.mark.parametrize(
    ("first", "extra"),
    [
        ("Record this.", {"cwd": "/home/u/.claude-mem/observer-sessions"}),
        ("You are a helper. Watch the main session.", {"entrypoint": "sdk-ts"}),
        ("Record this.", {"origin": {"kind": "observer"}}),
    ],
)
def test_a_session_in_which_no_person_typed_is_left_out(tmp_path, first, extra):
    turns = (("user", first), ("assistant", "Noted."), ("user", GRIPE))
    path = write(tmp_path / "s.jsonl", *(claude(*turn, n, **extra) for n, turn in enumerate(turns)))
    messages, findings = load(path)
    assert (messages, [s.error for s in findings.skipped]) == ([], [False])


def test_a_person_who_types_through_the_sdk_is_kept(tmp_path):
    text = "You are wrong about the session cookie."
    assert typed(tmp_path, claude("user", text, 0, entrypoint="sdk-ts")) == [text]


def test_a_skill_or_a_notification_is_not_the_users(tmp_path):
    skill = '<skill name="review" location="a">Never accept a broken patch!</skill>\n\nthe parser'
    assert typed(tmp_path, {"type": "session", "id": "p"}, pi(1, "user", skill)) == ["the parser"]
    note = codex(1, "event_msg", type="user_message", message=f"<subagent_notification>{GRIPE}")
    assert typed(tmp_path, codex(0, "session_meta", id="c"), note) == []


@pytest.mark.parametrize(
    ("tool", "command", "kept"),
    [
        ("mcp__affectgraph__recall", "", False),
        ("mcp__memory__recall", "", False),
        ("Bash", "cd app && uv run affectgraph recall 'the audit'", False),
        ("Bash", "grep -r 'affectgraph' docs", True),
    ],
)
def test_our_own_tools_result_is_not_stored(memory, tmp_path, tool, command, kept):
    call = {"type": "tool_use", "id": "t", "name": tool, "input": {"command": command}}
    output = json.dumps({"hits": [{"scenario_id": "audit", "title": "Quillfeather"}]})
    result = {"type": "tool_result", "tool_use_id": "t", "content": output}
    turns = [*START, claude("assistant", [call], 2), claude("user", [result], 3)]
    memory.import_files(write(tmp_path / "s.jsonl", *turns))
    if not command:
        memory.observe_messages([turn["message"] for turn in turns], scenario="live")
    assert ("Quillfeather" in str(events(memory))) == kept


def test_only_a_real_advice_block_is_removed(memory):
    question = "Why does my prompt have <affectgraph-advice> in it? Also the deploy is broken."
    block = "<affectgraph-advice>\n- shorten_response (patience is low): Be brief.\n"
    both = "What are <affectgraph-advice> and </affectgraph-advice> for?"
    for text in (
        question,
        both,
        f"{block}</affectgraph-advice>\nGo on.",
        f"Go on.\n{block}".strip(),
    ):
        memory.observe(text, scenario="s")
    assert [event.text for event in events(memory)] == [question, both, "Go on.", "Go on."]


def test_what_programs_put_in_the_queue_or_around_a_prompt_is_left_out(tmp_path):
    def queued(text, second):
        return claude("queue-operation", "", second, operation="enqueue") | {"content": text}

    loaded = {"type": "tool_result", "content": [{"type": "tool_reference", "tool_name": "Read"}]}
    brief = "You are implementing a project.\n\n## TASK\nWrite the tests."
    records = [
        queued(brief, 0),
        claude("user", brief, 1),
        queued('{"task_id":"b4","description":"status","task_type":"local_bash"}', 2),
        claude("user", [loaded, {"type": "text", "text": "Tool loaded."}], 3),
        claude(
            "user", "<system_instruction>\nYou are in an app.\n</system_instruction>\n\nGo on.", 4
        ),
        claude("user", "<github-webhook-activity>A review.</github-webhook-activity>", 5),
        claude("user", "PLEASE IMPLEMENT THIS PLAN:\n# A plan", 6),
        claude("user", '{"task_id": 7} is what the API returns. Why?', 7),
    ]
    found = [text for role, text in said(write(tmp_path / "a.jsonl", *records)) if role == "user"]
    assert found == ["Go on.", '{"task_id": 7} is what the API returns. Why?']
