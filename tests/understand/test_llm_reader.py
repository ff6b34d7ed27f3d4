import pytest

from affectgraph import Memory
from tests.endpoint import SILENCE
from tests.helpers import CORRECTIONS, T


@pytest.fixture
def backed(memory, server, endpoint):
    with Memory(memory.user, settings=server | endpoint.settings | {"reader": "llm"}) as opened:
        yield opened


def test_the_model_picks_a_label_and_code_sets_the_numbers(backed, endpoint):
    endpoint.replies = [
        {"readings": [{"n": 0, "label": "guilt", "intensity": 900, "valence": 1, "trust": 0}]}
    ]
    update = backed.observe("the token=a1b2c3d4e5f6 is on the table", scenario="s", at=T)
    (emotion,) = update.emotions
    assert (emotion.label, update.state.trust) == ("guilt", 0.7)
    assert -1 <= emotion.valence < -0.5
    assert "a1b2c3" not in str(endpoint.requests)


@pytest.mark.parametrize(
    "reply",
    [
        500,
        SILENCE,
        "I feel fine",
        {"readings": 3},
        {"readings": [{"n": 0, "label": "hangry"}]},
        {"readings": [{"n": 5, "label": "delight"}]},
    ],
)
def test_the_local_reader_serves_when_the_model_fails(backed, endpoint, reply):
    endpoint.replies = [reply, reply]
    assert backed.observe(CORRECTIONS[1], scenario="s", at=T).emotions[0].label == "frustration"
    assert backed.understand("that painful bug").arc == (("bad",),)


def test_the_model_can_read_a_query(backed, endpoint):
    endpoint.replies = [
        '```json\n{"topic": "taxes", "feelings": ["anxiety", "relief"], "solved": true}\n```'
    ]
    intent = backed.understand("the tax rollercoaster yesterday", now=T)
    assert (intent.topic, intent.arc, intent.solved) == ("taxes", (("anxiety",), ("relief",)), True)
    assert intent.since.day == 1
