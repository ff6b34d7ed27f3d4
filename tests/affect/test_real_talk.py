"""Whole conversations of the kinds that people really have, read by the shipped reader."""

import pytest

from affectgraph.model.events import PLACES
from tests.helpers import T, conversation, later


def talk(memory, *turns, name="s", **extra):
    messages = conversation(name, *turns, **extra)["messages"]
    memory.observe_messages(messages, scenario=name)
    return memory.scenario(name, now=later(minutes=len(turns)))


def own(section):
    return [emotion.label for emotion in section.emotions if emotion.whose == "user"]


def test_polite_requests_for_fixes_cost_nothing(memory):
    asked = (
        "Please fix the typo in the checkout banner.",
        "Thanks. Now fix the broken pagination on the orders page.",
        "Could you fix these lint errors in the parser too?",
        "Can you fix the flaky upload test next?",
        "Great, please fix the date format in the invoice export.",
    )
    section = talk(memory, *(t for a in asked for t in (f"u:{a}", "a:Done, and the tests pass.")))
    assert [emotion for emotion in section.emotions if emotion.valence < 0] == []
    assert section.affect.trust >= 0.65
    assert section.ending in ("smooth", "resolved")


@pytest.mark.parametrize(
    "complaints",
    [
        (
            "Priya threw out my draft again. Apparently I got it all wrong, again.",
            "She never reads what I send her and I'm sick of it.",
            "And now my manager has moved the deadline up. I'm furious with her.",
        ),
        (
            "老板又把我的方案否了，真是气死我了。",
            "他从来不看我写的东西，烦死了。",
            "今天还当众骂我，太过分了。",
        ),
    ],
)
def test_venting_about_someone_else_is_felt_and_costs_no_trust(memory, complaints):
    section = talk(memory, *(t for c in complaints for t in (f"u:{c}", "a:That sounds hard.")))
    assert len(own(section)) == 3
    assert section.affect.trust >= 0.7
    assert section.ending != "unresolved"


def test_a_calm_correction_costs_a_little_and_a_repeated_or_heated_one_a_lot(memory):
    start = ("u:Add a pre-push check for secrets.", "a:I added it to the git config.")
    calm = "u:I meant a git hook, not the git config."
    again = ("a:Updated.", "u:It is still in the config, the hooks folder is empty.")
    heated = "u:For god's sake, why would you put it in the config? I told you not to touch it!"
    once, twice, sharp = (
        talk(memory.for_user(f"{memory.user}-{i}"), *start, *turns)
        for i, turns in enumerate([(calm,), (calm, *again), (heated,)])
    )
    assert [(m.whose, m.gap.type) for m in once.emotions] == [("agent", "correction")]
    assert 0.62 < once.affect.trust < 0.7
    assert max(twice.affect.trust, sharp.affect.trust) < 0.58


def test_an_error_pasted_after_a_claim_of_success_is_a_correction(memory):
    error = "u:Traceback (most recent call last):\n  File \"app.py\", line 3\nKeyError: 'port'"
    assert talk(memory, error).emotions == []
    section = talk(memory, "u:Read the port from the settings.", "a:Done.", error, name="t")
    assert [(m.whose, m.gap.type) for m in section.emotions] == [("agent", "correction")]


def test_an_outage_that_was_fixed_at_once_went_well(memory):
    section = talk(
        memory,
        "u:Our wifi just died and I have an interview in ten minutes, I'm freaking out.",
        "a:Let me help. Unplug the router for thirty seconds, then plug it back in.",
        "u:We're online, you saved my day!",
    )
    assert section.ending == "resolved"
    assert section.topics[0].fix.text.startswith("Unplug the router")
    memory.observe("The wifi died again", scenario="new", at=later(days=3))
    advice = memory.advise("new", now=later(days=3))
    assert ([p.scenario_id for p in advice.prefer], advice.avoid) == (["s"], [])


def test_a_cold_goodbye_after_a_complaint_lowers_trust(memory):
    turns = ("u:You billed me twice and nobody has put it right.", "a:I can't refund that.")
    before = talk(memory, *turns).affect.trust
    section = talk(memory, *turns, "u:Understood. I will not be extending my contract.")
    assert section.affect.trust < before
    assert section.ending == "unresolved"


@pytest.mark.parametrize(
    ("turns", "labels"),
    [
        (("u:高铁停运了！我人都到车站了，急死人了！",), {"anxiety"}),
        (
            ("u:給我轉真人！", "a:請問還有什麼可以幫您？", "u:呵呵，你們的效率可真高啊"),
            {"frustration", "anger"},
        ),
        (
            ("u:The installer never turned up. I used a day of leave for this.",),
            {"frustration", "anger", "disappointment"},
        ),
    ],
)
def test_a_feeling_is_not_taken_for_its_opposite(memory, turns, labels):
    felt = own(talk(memory, *turns))
    assert felt[-1] in labels
    assert all(PLACES[label][0] < 0 for label in felt)


def test_an_everyday_slip_is_no_feeling(memory):
    assert talk(memory, "u:I've forgotten my login password").emotions == []


def test_a_days_talk_falls_into_topics(memory):
    section = talk(
        memory,
        "u:Morning!",
        "a:Good morning. What can I do for you?",
        "u:My dog has been limping on her front paw since the walk.",
        "a:Check the paw for a thorn, and rest her today.",
        "u:There is no thorn in the paw. Should she see a vet?",
        "a:If she still limps tomorrow, yes.",
        "u:Different thing: help me write to my landlord about the rent increase.",
        "a:Here is a draft that asks for the rise to be phased in.",
    )
    assert [(t.first, t.last) for t in section.topics] == [(0, 5), (6, 7)]
    assert "limping" in section.topics[0].title
    assert "rent increase" in section.topics[1].title
    assert section.title == section.topics[0].title


def test_the_fix_is_what_changed_just_before_things_went_right(memory):
    (topic,) = talk(
        memory,
        "u:The nightly export drops the last row of every file.",
        "a:I increased the buffer size in `export.py`.",
        "u:The last row is still missing.",
        "a:Interesting - let me verify that first.",
        "a:I added a flush before the close in `writer.py`. Let me know how it goes.",
        "u:That works, commit it.",
    ).topics
    assert (topic.ending, topic.gap.reality) == ("resolved", "The last row is still missing.")
    assert topic.fix.text == "I added a flush before the close in `writer.py`."
    assert topic.fix.target == "writer.py"


def test_where_the_fix_is_unclear_there_is_none(memory):
    turns = ("u:The build is broken.", "a:Interesting - let me verify.", "u:Oh, it works now!")
    (topic,) = talk(memory, *turns).topics
    assert (topic.ending, topic.fix) == ("resolved", None)


SUBJECTS = (
    "Which tyres suit a gravel bike?",
    "Suggest a name for a bakery.",
    "How long should lentils soak?",
    "Explain compound interest briefly.",
    "推荐几本科幻小说。",
    "When do tulips get planted?",
    "Translate 'good luck' into Welsh.",
    "What is the tallest volcano?",
)


@pytest.mark.parametrize("goodbye", ["", " Thanks, bye!"])
def test_unrelated_talks_with_no_id_are_separate_scenarios(memory, goodbye):
    found = {
        memory.observe(text + goodbye, at=later(hours=11 * i)).scenario_id
        for i, text in enumerate(SUBJECTS)
    }
    assert len(found) == len(SUBJECTS)


def test_a_talk_that_goes_on_after_a_break_stays_one_scenario(memory):
    first = memory.observe("The invoice export drops rows.", at=T)
    assert (
        memory.observe("It is still dropping them.", at=later(hours=5)).scenario_id
        == first.scenario_id
    )


@pytest.mark.parametrize(
    "settle",
    [
        lambda m, at: m.observe("My money came through this morning, thanks!", scenario="s", at=at),
        lambda m, at: m.observe("退款到账了，谢谢", scenario="s", at=at),
        lambda m, at: m.transition("s", "resolved", at=at),
    ],
)
def test_the_users_word_or_a_final_state_meets_an_expectation(memory, settle):
    memory.open_scenario("s", at=T)
    memory.expect("s", by=later(hours=100), at=T)
    memory.observe("Thanks, I'll wait.", scenario="s", at=later(hours=1))
    assert memory.scenario("s", now=later(hours=2)).expectations[0].outcome == "pending"
    settle(memory, later(hours=95))
    assert memory.scenario("s", now=later(hours=200)).expectations[0].outcome == "met"


def test_a_dated_promise_opens_an_expectation_and_breaking_it_costs_trust(memory):
    turns = ("u:Where is my parcel?", "a:You will have it by Thursday, I promise.", "u:Thanks.")
    (promise,) = talk(memory, *turns).expectations
    assert (promise.outcome, promise.by.date()) == ("pending", later(days=3).date())
    memory.observe("It hasn't turned up.", scenario="s", at=later(days=3.9))
    after = memory.scenario("s", now=later(days=4))
    assert after.expectations[0].outcome == "missed"
    assert after.affect.trust < 0.65


def test_silence_after_a_routine_estimate_costs_nothing(memory):
    talk(memory, "u:Cancel the order.", "a:The refund will arrive within 5 business days.")
    after = memory.scenario("s", now=later(days=10))
    assert (after.expectations[0].outcome, after.emotions) == ("unconfirmed", [])
