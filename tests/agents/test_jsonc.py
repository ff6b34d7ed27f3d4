import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectgraph.agents.clients import jsonc

TEXTS = st.text('ab/*",:{}[]\\ 中', max_size=5)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
COMMENTS = ('// a, "b" }', "/* ] \n */")


@st.composite
def documents(draw):
    """An object, and a text of it with comments at the ends of lines."""
    value = draw(st.dictionaries(TEXTS, VALUES, max_size=3))
    text = json.dumps(value, indent=draw(st.sampled_from([None, 2, "\t"])), ensure_ascii=False)
    lines = [line + draw(st.sampled_from(["", "", *COMMENTS])) for line in text.split("\n")]
    return value, "\n".join(lines).replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@given(documents(), VALUES)
def test_a_value_is_added_and_taken_out_without_a_trace(document, added):
    value, text = document
    changed = jsonc.put(text, ["ours"], added)
    assert jsonc.loads(changed) == value | {"ours": added}
    assert jsonc.drop(changed, ["ours"]) == text


@given(documents(), st.data())
def test_any_member_can_be_dropped(document, data):
    value, text = document
    for key in data.draw(st.permutations(list(value))):
        text = jsonc.drop(text, [key])
        del value[key]
        assert jsonc.loads(text) == value


def test_a_last_comma_is_kept():
    text = '{"a": [1, 2,],}'
    assert jsonc.put(text, ["a", 2], 3) == '{"a": [1, 2, 3,],}'
    assert jsonc.drop(jsonc.put(text, ["a", 2], 3), ["a", 2]) == text


@pytest.mark.parametrize("text", ['{"a": 1', '{"a": 1,,}', "{,}", '{"a": /* 1}', "{'a': 1}"])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError, match="line 1"):
        jsonc.loads(text)
