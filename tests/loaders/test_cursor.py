"""The records are written from other people's descriptions of Cursor's, not recorded."""

import re

from tests.helpers import load, write


def turn(role, text):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}]}}


STAMP = "<timestamp>Wednesday, Sep 30, 2026, 5:00 PM (UTC-7)</timestamp>\n"
CURSOR = [
    turn(
        "user", f"{STAMP}<attached_files>a.py</attached_files>\n<user_query>\n修一下\n</user_query>"
    ),
    turn("assistant", "Done.\n\n[REDACTED]"),
    {"type": "turn_ended", "status": "aborted"},
    turn(
        "user", f"{STAMP}<system_notification>x</system_notification>\n<user_query>Go</user_query>"
    ),
    turn("user", "Still broken."),
]


def test_it_gives_what_was_typed_with_its_time_and_project(tmp_path):
    project = tmp_path / "my shop.v2"
    project.mkdir()
    slug = re.sub(r"[\W_]+", "-", str(project)).strip("-")
    messages, _ = load(write(tmp_path / slug / "agent-transcripts/c1/c1.jsonl", *CURSOR))
    assert [(m.role or m.kind, m.text) for m in messages] == [
        ("user", "修一下"),
        ("assistant", "Done."),
        ("interrupt", ""),
        ("user", "Still broken."),
    ]
    first = messages[0]
    assert (first.scenario_id, first.project) == ("c1", str(project))
    assert first.at.isoformat() == "2026-10-01T00:00:00+00:00"


def test_a_sub_agent_is_no_person(tmp_path):
    assert load(write(tmp_path / "p/agent-transcripts/c1/subagents/a.jsonl", *CURSOR))[0] == []
