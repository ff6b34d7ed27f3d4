import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from affectgraph.loaders import tail
from affectgraph.loaders.options import Options
from affectgraph.loaders.tail import Tail
from tests.helpers import RECORDED, claude, load, write

FILES = sorted(RECORDED.glob("*-[0-9]*/*.jsonl"))


def new(reader):
    return [message for batch in reader.new_messages() for message in batch]


def essence(messages):
    return [(m.id, m.scenario_id, m.role, m.kind, m.text, m.is_error) for m in messages]


@pytest.mark.parametrize("whole", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
@settings(max_examples=8)
@given(cuts=st.lists(st.floats(0, 1), max_size=12))
def test_a_file_read_as_it_grows_gives_what_the_whole_gives(tmp_path, whole, cuts):
    data, path, found = whole.read_bytes(), tmp_path / whole.name, []
    reader = Tail(path, Options(), "", "")
    for share in [*sorted(cuts), 1]:
        path.write_bytes(data[: int(share * len(data))])
        found += new(reader)
    assert essence(found) == essence(load(whole)[0])


def test_only_the_new_end_is_parsed_unless_the_file_was_replaced(tmp_path, monkeypatch):
    parsed, parse = [], tail.json_items
    monkeypatch.setattr(tail, "json_items", lambda *a: parsed.append(a[0].getvalue()) or parse(*a))
    turns = [claude("user", f"turn {n}", n) for n in range(50)]
    reader = Tail(write(tmp_path / "s.jsonl", *turns[:-1]), Options(), "s1", "")
    new(reader)
    write(reader.path, *turns)
    assert ([m.text for m in new(reader)], parsed[-1].count("\n")) == (["turn 49"], 1)
    write(reader.path, *turns[40:42])
    assert [m.text for m in new(reader)] == ["turn 40", "turn 41"]
