from hypothesis import given
from hypothesis import strategies as st

from affectgraph import LABELS, Reading
from affectgraph.affect.conversation import appraise, in_context
from affectgraph.model.events import Event
from affectgraph.model.labels import mix_of
from affectgraph.model.rules import Rules
from affectgraph.model.scenarios import Streaks
from tests.helpers import T


def answer(streaks, label, about_agent):
    reading = in_context(Reading.of(mix_of(label), about_agent=about_agent), streaks)
    event = Event(id="e", kind="message", role="user", text="...", at=T, reading=reading)
    return appraise(Rules(), streaks, event)


@given(st.floats(0, 1), st.integers(0, 5))
def test_a_vexed_answer_never_accepts_the_reply(about_agent, corrections):
    outcome = answer(Streaks(replied=True, corrections=corrections), "frustration", about_agent)
    assert not outcome.accepted
    assert outcome.streaks.corrections >= corrections


def test_a_complaint_that_names_nobody_continues_a_run_of_corrections():
    assert not answer(Streaks(replied=True), "frustration", 0.3).corrected
    assert answer(Streaks(replied=True, corrections=1), "frustration", 0.3).corrected
    assert not answer(Streaks(replied=True, corrections=1), "sadness", 0.3).corrected


@given(st.sampled_from(LABELS), st.floats(0, 1))
def test_with_no_trouble_before_it_a_reading_stands(label, about_agent):
    reading = Reading.of(mix_of(label), about_agent=about_agent)
    assert in_context(reading, Streaks(replied=True)) == reading
