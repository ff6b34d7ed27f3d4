import math

import pytest

from affectgraph import InvalidInputError, NotFoundError
from tests.helpers import T, later


@pytest.fixture
def auth(memory):
    memory.open_scenario("auth", type="debugging", at=T)
    return memory


def labels(memory, now):
    return [emotion.label for emotion in memory.scenario("auth", now=now).emotions]


def test_blocked_is_frustration_and_success_after_it_is_relief(auth):
    auth.expect("auth", confidence=0.9, at=T)
    (felt,) = auth.transition("auth", "blocked", at=T).emotions
    assert (felt.label, felt.valence, felt.arousal) == ("frustration", -0.6, 0.8)
    assert (felt.gap.expected, felt.gap.reality) == ("completed", "blocked")
    auth.transition("auth", "testing", at=T)
    assert auth.transition("auth", "completed", at=T).expectation.outcome == "met"
    section = auth.scenario("auth", now=T)
    assert [m.label for m in section.emotions] == ["frustration", "anticipation", "relief"]
    assert section.emotions[0].present == "frustrating then, resolved since"


@pytest.mark.parametrize(
    ("confidence", "state", "facts", "label", "outcome"),
    [
        (0.9, "completed", {"error_rate": 0.001}, "satisfaction", "met"),
        (0.3, "completed", None, "relief", "met"),
        (0.9, "completed", {"error_rate": "2%"}, "frustration", "missed"),
        (0.9, "testing", {"error_rate": 0.5}, "frustration", "pending"),
        (0.9, "failed", None, "disappointment", "missed"),
    ],
)
def test_the_gap_decides_the_emotion(auth, confidence, state, facts, label, outcome):
    auth.expect("auth", confidence=confidence, constraints={"error_rate": "< 0.01"}, at=T)
    update = auth.transition("auth", state, facts=facts, at=T)
    assert ([m.label for m in update.emotions], update.expectation.outcome) == ([label], outcome)


def test_a_deadline_brings_anxiety_once_then_disappointment_at_its_own_time(auth):
    auth.expect("auth", by=later(hours=10), confidence=0.9, at=T)
    assert labels(auth, later(hours=7)) == []
    assert labels(auth, later(hours=9)) == labels(auth, later(hours=9.5)) == ["anxiety"]
    auth.observe("hello", scenario="other", at=later(days=2))
    section = auth.scenario("auth", now=T)
    assert [(m.label, m.at) for m in section.emotions] == [
        ("anxiety", later(hours=8)),
        ("disappointment", later(hours=10)),
    ]
    assert auth.state("auth", now=later(hours=10)).expectation < 0.5


def test_an_expectation_can_be_revised_or_withdrawn(auth):
    first = auth.expect("auth", by=later(hours=2), confidence=0.6, at=T).expectation
    revised = auth.expect("auth", by=later(days=2), at=later(hours=1)).expectation
    assert (revised.id, revised.confidence, revised.revisions) == (first.id, 0.6, 1)
    assert (
        auth.expect("auth", "deployed", revises=first.id, at=later(hours=1)).expectation.state
        == "deployed"
    )
    auth.close_scenario("auth", at=later(days=1))
    assert labels(auth, later(days=9)) == []
    assert [x.outcome for x in auth.scenario("auth").expectations] == ["withdrawn"]


def test_reliability_sets_the_next_confidence(auth):
    assert auth.expect("auth", at=T).expectation.confidence == 0.7
    auth.transition("auth", "failed", at=T)
    assert auth.expect("auth", at=T).expectation.confidence == pytest.approx(
        auth.persona().reliability
    )
    assert auth.persona().reliability < 0.7


def test_only_a_strong_enough_feeling_is_stored(auth):
    assert auth.feel("auth", valence=-0.3, at=T).emotions == []
    assert auth.state("auth", now=T).trust == 0.7
    assert len(auth.feel("auth", valence=-0.31, at=T).emotions) == 1


BAD_CALLS = {
    "between 0 and 1": lambda m: m.signal("auth", trust=1.5),
    "not nan": lambda m: m.feel("auth", valence=math.nan),
    "must be a number": lambda m: m.relate("a", "b", "high"),
    "at least one": lambda m: m.signal("auth"),
    "no scenario 'ghost'": lambda m: m.signal("ghost", trust=0),
    "no scenario 'target'": lambda m: m.link("auth", "target", valence=0.5),
    "to be the parent": lambda m: m.open_scenario("new", parent="ghost"),
    "cycle": lambda m: m.open_scenario("auth", parent="child"),
    "malformed": lambda m: m.expect("auth", constraints={"x": "__import__('os').system('id')"}),
    "deadline": lambda m: m.expect("auth", by=T, at=later(hours=1)),
    "plain JSON": lambda m: m.open_scenario("new", context={"x": math.inf}),
    "itself": lambda m: m.link("auth", "auth", valence=0.5),
}


@pytest.mark.parametrize("cause", BAD_CALLS)
def test_a_bad_call_names_its_cause_and_writes_nothing(auth, cypher, cause):
    auth.open_scenario("child", parent="auth", at=T)
    everything = (
        "MATCH (n {ag_user: $user}) RETURN n, COUNT { (n)--() } ORDER BY n.ag_key, labels(n)"
    )
    before = cypher(everything, user=auth.user)
    with pytest.raises((InvalidInputError, NotFoundError), match=cause):
        BAD_CALLS[cause](auth)
    assert cypher(everything, user=auth.user) == before
