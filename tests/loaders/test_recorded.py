"""What the real clients and frameworks write today."""

import json
import shutil
from datetime import datetime

import pytest

from tests.helpers import RECORDED, events, load, said, write

CLAUDE, CODEX = RECORDED / "claude-code-2.1.358", RECORDED / "codex-0.177.3"
PARENT, FORK = (f"00000000-0000-4000-8000-00000000000{n}" for n in (1, 0))
BOTH = {
    "resumed": ["Fix the login bug.", "Still broken.", "Still broken."],
    "compacted": ["Rename the billing queue.", "Now update the docs."],
    "failed-tool": ["Run the tests.", "failed"],
    "own-tool": ["What worried me lately?"],
}
EXPECTED = {
    **{
        client / f"{name}.jsonl": turns
        for client in (CLAUDE, CODEX)
        for name, turns in BOTH.items()
    },
    CODEX / "forked.jsonl": ["Try the session cookie instead."],
    CODEX / "interrupted.jsonl": ["Run the slow check.", "tool", "interrupt"],
    CLAUDE / "interrupted.jsonl": [
        "Run the slow check.",
        "interrupt",
        "Stop, that takes too long.",
    ],
    CLAUDE / "command-and-api-error.jsonl": ["mind the empty cart", "OVERLOAD the server."],
    CLAUDE / "queued-and-asked.jsonl": [
        *("Run the slow check.", "And leave the config alone.", "tool"),
        *("Ask me.", "Neither, keep the old queue."),
    ],
}


def typed(memory, scenario):
    return [e.text.split("\n")[0] for e in memory.scenario(scenario).events if e.role == "user"]


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("path", EXPECTED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_recorded_session(path):
    found = said(path)
    assert [
        text.split("\n")[0] if role == "user" else "failed" if failed else role
        for role, text, *failed in found
        if role != "assistant"
    ] == EXPECTED[path]
    assert {text for role, text, *_ in found if role == "assistant"} <= {"I have fixed it."}
    assert load(path)[1].notes == load(path)[1].skipped == []


@pytest.mark.parametrize("path", sorted((RECORDED / "messages").iterdir()), ids=lambda p: p.stem)
def test_a_frameworks_messages_in_a_file_or_a_call(memory, path):
    wanted = [
        ("user", "cancel it"),
        ("tool", "no such order", "failed"),
        ("assistant", "It failed."),
    ]
    assert said(path) == wanted
    memory.observe_messages(json.loads(path.read_text()), scenario="s")
    assert [(e.role, e.text, *["failed"] * e.is_error) for e in events(memory)] == wanted
    assert events(memory)[1].name == "cancel"


@pytest.mark.parametrize("arrival", ["together", "parent first", "parent cold", "fork first"])
@pytest.mark.parametrize(
    ("parent", "fork"), [("resumed", "forked"), ("queued-and-asked", "queued-forked")]
)
def test_a_fork_adds_only_its_own_turns(new_memory, parent, fork, arrival):
    memory, alone, files = (
        new_memory(),
        new_memory(),
        [CLAUDE / f"{n}.jsonl" for n in (fork, parent)],
    )
    alone.import_files(files[1])
    (home,) = (scenario.id for scenario in alone.scenarios())
    if arrival != "together":
        memory.import_files(files[arrival != "fork first"])
    if arrival == "parent cold":
        assert memory.archive(scenarios=[home]).archived
    memory.import_files(files)
    assert len(events(memory)) == len(events(alone)) + 2
    if arrival != "fork first":
        assert typed(memory, home) == typed(alone, home)


@pytest.mark.parametrize("cold", [False, True])
@pytest.mark.parametrize(
    ("parent", "fork"), [("resumed", "forked"), ("queued-and-asked", "queued-forked")]
)
def test_a_fork_does_not_bring_back_its_forgotten_parent(memory, parent, fork, cold):
    memory.import_files(CLAUDE / f"{parent}.jsonl")
    (home,) = (scenario.id for scenario in memory.scenarios())
    memory.archive(scenarios=[home] * cold)
    memory.forget(home)
    report = memory.import_files(CLAUDE / f"{fork}.jsonl")
    assert [e.role for e in events(memory)] == ["user", "assistant"]
    assert "forgotten" in report.skipped[0].reason
    memory.import_files(CLAUDE / f"{parent}.jsonl", revive=True)
    assert len(typed(memory, home)) > 2


def test_the_sdks_fork_and_a_fork_of_that_add_only_their_own_turns(memory, tmp_path):
    def forked(turns, session):
        return [
            turn
            | {"uuid": f"{session}{n}", "sessionId": session}
            | {"forkedFrom": {"sessionId": turn["sessionId"], "messageUuid": turn["uuid"]}}
            for n, turn in enumerate(turns)
        ]

    turns = [r for r in records(CLAUDE / "forked.jsonl") if r["type"] in ("user", "assistant")]
    first = forked([turn | {"sessionId": PARENT} for turn in turns[:-2]], "b")
    first += [turn | {"sessionId": "b"} for turn in turns[-2:]]
    memory.import_files([write(tmp_path / "b.jsonl", *first), CLAUDE / "resumed.jsonl"])
    assert memory.import_files(write(tmp_path / "c.jsonl", *forked(first, "c"))).events == 0
    assert (typed(memory, PARENT), len(typed(memory, "b"))) == (BOTH["resumed"], 1)


@pytest.mark.parametrize(
    ("path", "old", "new", "client"),
    [
        (CODEX / "resumed.jsonl", "item_completed", "item_done", "Codex 0.177.3"),
        (CODEX / "resumed.jsonl", "UserMessage", "PersonMessage", "Codex 0.177.3"),
        (CLAUDE / "resumed.jsonl", '"content":"', '"words":"', "Claude Code 2.1.358"),
        (CLAUDE / "resumed.jsonl", '"type":"', '"type":"v3.', "Claude Code 2.1.358"),
    ],
)
def test_a_format_that_has_drifted_gets_a_warning(tmp_path, path, old, new, client):
    (tmp_path / "s.jsonl").write_text(path.read_text().replace(old, new))
    _, findings = load(tmp_path / "s.jsonl")
    assert client in str(findings.notes + [s.reason for s in findings.skipped if s.error])


FORMAT_1 = json.loads((RECORDED / "format-1-ids.json").read_text())


def store_as_format_1(memory, name):
    for event_id, scenario, at, role, text in FORMAT_1[name]:
        memory.observe(
            text, scenario=scenario, role=role, id=event_id, at=datetime.fromisoformat(at)
        )


@pytest.mark.parametrize("name", FORMAT_1)
def test_what_format_1_stored_is_recognised(memory, name):
    store_as_format_1(memory, name)
    memory.import_files(RECORDED / name)
    assert len(events(memory)) == len(said(RECORDED / name))


def test_format_1s_ids_are_recognised_in_a_fork_and_a_renamed_file(memory, tmp_path):
    store_as_format_1(memory, "claude-code-2.1.358/resumed.jsonl")
    assert memory.import_files(CLAUDE / "forked.jsonl").events == 2
    store_as_format_1(memory, "plain/unnamed.json")
    memory.observe("Something else.", scenario="later")
    assert (
        memory.import_files(shutil.copy(RECORDED / "plain/unnamed.json", tmp_path / "b")).events
        == 0
    )


def test_a_table_that_format_1_misread_can_be_filed_anew(memory):
    store_as_format_1(memory, "plain/tickets.csv")
    (merged,) = (scenario.id for scenario in memory.scenarios())
    assert merged in memory.import_files(RECORDED / "plain/tickets.csv").notes[0]
    memory.forget(merged)
    memory.import_files(RECORDED / "plain/tickets.csv", revive=True)
    assert {scenario.id for scenario in memory.scenarios()} == {"T1", "T2"}
