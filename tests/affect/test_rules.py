import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectgraph import InvalidInputError
from affectgraph.affect import constraints
from affectgraph.affect.moods import at_rest, baselines, strategies, update, values_at
from affectgraph.model.results import State
from affectgraph.model.signals import DIMENSIONS, Mood, Rules
from tests.helpers import T

RULES = Rules()
BASE = baselines(RULES, 0, 0)
unit = st.floats(0, 1)
seconds = st.floats(0, 1e7)


@given(st.lists(st.tuples(st.dictionaries(st.sampled_from(DIMENSIONS), unit), unit, seconds)))
def test_values_stay_in_range_and_time_never_rewinds(signals):
    mood = at_rest(BASE)
    for targets, share, at in signals:
        previous, mood = mood, update(RULES, mood, targets, share, at, BASE)
        assert all(0 <= value <= 1 for value in mood.values)
        assert mood.at >= (previous.at or 0)


@given(st.tuples(unit, unit, unit, unit), seconds, seconds)
def test_decay_in_two_steps_equals_decay_in_one(start, first, second):
    halfway = Mood(values_at(RULES, Mood(start, BASE, 0), first), BASE, first)
    assert values_at(RULES, halfway, first + second) == pytest.approx(
        values_at(RULES, Mood(start, BASE, 0), first + second)
    )


def test_trust_falls_faster_than_it_rises():
    moved = [
        update(RULES, at_rest(BASE), {"trust": t}, 1, 0, BASE).values[0] - 0.7 for t in (0.5, 0.9)
    ]
    assert moved == pytest.approx([-0.07, 0.03])


def test_a_signal_one_half_life_late_counts_half():
    late = update(RULES, Mood(BASE, BASE, 7 * 86_400), {"trust": 0}, 1, 0, BASE)
    assert late.values[0] == pytest.approx(0.7 * (1 - 0.35 / 2))


@given(st.integers(0, 10**6), st.floats(-1, 1))
def test_the_persona_moves_baselines_within_bounds(count, mean):
    assert baselines(RULES, count, count * mean) == pytest.approx(BASE, abs=0.1)


@given(st.text(), st.one_of(st.text(), st.floats(), st.booleans()))
def test_any_constraint_is_judged_or_refused(text, fact):
    with contextlib.suppress(InvalidInputError):
        assert len(constraints.violations({"x": text}, {"x": fact})) <= 1


@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6))
def test_a_numeric_constraint_agrees_with_arithmetic(limit, fact):
    assert bool(constraints.violations({"x": f"<= {limit}"}, {"x": fact})) == (fact > limit)


@pytest.mark.parametrize("text", ["", "<", "< fast", "<< 3", "=> 3", "a; b", "f(x)", "< nan"])
def test_a_malformed_constraint_is_refused(text):
    with pytest.raises(InvalidInputError, match="malformed"):
        constraints.parse("x", text)


def test_strategies_come_in_order_and_the_earlier_wins_a_conflict():
    def advise(**changes):
        low = {"trust": 0.1, "satisfaction": 0.1, "patience": 0.1, "falling": True}
        return strategies(RULES, State(**low | changes, expectation=0.5, at=T, domain="x"))

    assert [s.name for s in advise()] == [
        "acknowledge_limitation",
        "shorten_response",
        "repair_outcome",
    ]
    assert "Skip" not in " ".join(advise()[1].actions)
    (alone,) = advise(trust=0.5, falling=False)
    assert "destructive" in alone.actions[-1]
