from hypothesis import given
from hypothesis import strategies as st

from affectgraph import LABELS, Reading
from affectgraph.affect.conversation import appraise, tolerance
from affectgraph.affect.topics import ending
from affectgraph.model.events import Event, mix_of
from affectgraph.model.scenarios import StoredPersona, Streaks
from affectgraph.model.signals import Rules
from affectgraph.understand.annotate import annotate
from tests.helpers import T


def answer(streaks, label="neutral", about_agent=0, weight=1, **acts):
    reading = Reading.of(mix_of(label), about_agent=about_agent, acts=acts)
    event = Event(id="e", role="user", text="...", at=T, reading=reading)
    return appraise(Rules(), streaks, event, annotate(event), weight)


def reply(streaks, text):
    event = Event(id="e", role="assistant", text=text, at=T)
    return appraise(Rules(), streaks, event, annotate(event)).streaks


def run(streaks, command, failed=False):
    event = Event(id="e", role="tool", name="Bash", target=command, is_error=failed, at=T)
    return appraise(Rules(), streaks, event, annotate(event)).streaks


@given(st.floats(0, 1), st.integers(0, 5))
def test_a_vexed_answer_never_accepts_the_reply(about_agent, corrections):
    outcome = answer(Streaks(replied=True, corrections=corrections), "frustration", about_agent)
    assert not outcome.accepted
    assert outcome.streaks.corrections >= corrections


@given(st.sampled_from(LABELS))
def test_a_feeling_about_something_else_never_touches_trust(label):
    outcome = answer(Streaks(replied=True), label)
    assert not any(appraisal.about_agent for appraisal in outcome.appraisals)


def test_a_correction_counts_for_less_from_one_who_corrects_all_the_time():
    weights = [tolerance(StoredPersona(user_messages=300, corrections=n)) for n in (5, 45, 120)]
    doses = [
        answer(Streaks(replied=True), weight=w, correction=1).appraisals[1].dose for w in weights
    ]
    assert doses[0] > doses[1] > doses[2] > 0


def test_after_repeated_corrections_only_a_check_or_the_user_resolves_it():
    streaks = Streaks(replied=True)
    for _ in range(2):
        streaks = reply(answer(streaks, correction=1).streaks, "Fixed, it should work now.")
    assert ending("in_progress", streaks) == "unresolved"
    assert ending("in_progress", run(streaks, "pytest -q")) == "resolved"
    assert ending("in_progress", answer(streaks, request=1).streaks) == "resolved"


def test_work_that_stops_on_a_failing_check_is_unresolved():
    failing = run(Streaks(), "npm test", failed=True)
    assert ending("in_progress", reply(run(failing, "ls"), "Let me look.")) == "unresolved"
    assert ending("in_progress", run(failing, "npm test")) == "smooth"
