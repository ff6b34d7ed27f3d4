"""No input makes a loader raise anything but the project's own error."""

import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from affectgraph import Memory
from affectgraph.errors import FormatError
from affectgraph.loaders.times import Times
from tests.helpers import RECORDED, conversation, jsonl
from tests.loaders.test_cursor import CURSOR
from tests.loaders.test_formats import ANTHROPIC, CLAUDE, CODEX, OPENAI, PI, RESPONSES, node, table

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

    return dry_run


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


@settings(max_examples=600)
@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 999), VALUES), max_size=3))
def test_any_value_in_any_place_is_read_or_reported(read, sample, changes):
    records = json.loads(json.dumps(sample))
    spots = list(places(records))
    for number, value in changes:
        holder, key = spots[number % len(spots)]
        holder[key] = value
    report = read("\n".join(map(json.dumps, records)).encode())
    assert report.events or report.skipped


@settings(max_examples=300)
@given(
    st.sampled_from([table(), *(jsonl(*sample) for sample in SAMPLES)]),
    st.integers(0, 400),
    st.binary(max_size=12),
    st.integers(0, 400),
)
def test_any_damage_to_the_bytes_is_read_or_reported(read, text, at, noise, gap):
    data = text.encode()
    report = read(data[:at] + noise + data[at + gap :])
    assert report.events or report.skipped


@settings(max_examples=300)
@given(VALUES | st.text("0123456789/-:. TZ+年月日apm", max_size=25))
def test_any_time_is_read_or_refused(value):
    try:
        moment = Times().parse(value)
    except FormatError:
        return
    assert moment is None or moment.tzinfo is not None


@pytest.mark.parametrize("depth", [150, 100_000])
def test_json_nested_past_the_limit_is_refused(read, depth):
    (skipped,) = read(b'{"messages": ' + b"[" * depth + b"]" * depth + b"}").skipped
    assert "nested deeper than the limit" in skipped.reason


def test_a_zip_that_expands_without_bound_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", b" " * 60_000_000)
    (skipped,) = Memory().import_files(tmp_path / "bomb.zip", dry_run=True).skipped
    assert "expands past the limit" in skipped.reason
