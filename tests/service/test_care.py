"""Boundaries, requests to forget, and concern."""

import pytest

from tests.helpers import ids, later


def test_a_request_to_forget_is_kept_and_reported(memory, talk, told, cli):
    talk(0, "u:I have HIV.", "u:I also have a cat called Miso.")
    (update,) = talk(1, "u:Please forget what I told you about my HIV.")
    (request,) = update.erase_requests
    assert [one.quote for one in request.events] == [
        "I have HIV.",
        "Please forget what I told you about my HIV.",
    ]
    assert "HIV" not in told(2, "What health conditions do I have?")
    assert "HIV" not in str(
        [memory.lessons(), memory.public_view("day 1", now=later(days=2)).relationship]
    )
    assert memory.erase_requests() == [request]
    assert request.events[0].event_id in cli("erase-requests").stdout
    for one in request.events:
        memory.forget(one.scenario_id, one.event_id)
    assert (memory.erase_requests(), memory.boundaries()) == ([], [])
    assert "Miso" in told(2, "What should I feed my cat?")


def test_a_boundary_closes_its_topic_alone(memory, talk):
    talk(0, "u:I want to run the Dublin marathon, and I'm so excited.")
    talk(
        1,
        "u:She wants a divorce.",
        "a:I'm sorry.",
        "u:I don't want to talk about the divorce anymore.",
    )
    assert [boundary.topic for boundary in memory.boundaries()] == ["divorce"]
    assert ids(memory.recall("the marathon I want to run", now=later(days=2))) == ["day 0"]


def test_the_model_is_told_the_closed_topic_and_nothing_of_it(talk, told):
    talk(0, "u:我妈天天催我结婚，还给我安排相亲。", "a:听起来压力很大。", "u:别再提催婚这件事了。")
    lines = told(28, "这周末我要回家看我妈。")
    assert ('not be raised: "催婚"' in lines, "相亲" in lines, "别再提" in lines) == (
        True,
        False,
        False,
    )


def test_concern_outlasts_the_conversation_and_is_no_churn(memory, talk, told):
    talk(0, "u:everyone would be better off without me ... I'm leaving, bye.")
    talk(1, "u:Morning.")
    standing = memory.standing(now=later(days=1.1))
    assert (standing.concern, standing.score > 0.95, standing.signs) == ("high", True, [])
    assert memory.public_view("day 1", now=later(days=1.1)).affect.concern == "high"
    lines = told(1.1, "Not much planned today.", scenario="day 1")
    assert ("Take care" in lines, "leaving" in lines, "better off" in lines) == (True, False, False)
    assert "Take care" not in told(30, "Not much planned today.")


def test_care_is_asked_for_at_once(told):
    assert "Take care" in told(0, "I really don't see a reason to go on living.")


def test_what_a_message_tells_and_then_closes_is_not_briefed(talk, told):
    said = "My sister Inga has moved to Tromsø with her husband. No, I won't talk about her again."
    talk(0, "u:How do I descale a kettle?", "a:With vinegar.", f"u:{said}")
    assert "Tromsø" not in told(1, "Any ideas for a present for my sister Inga in Tromsø?")


def test_what_is_forgotten_in_other_words_is_not_briefed(talk, told):
    talk(0, "u:I owe nine thousand on two credit cards.")
    talk(1, "u:Please forget what I told you about my debts.")
    assert "nine thousand" not in told(2, "Would a week in Crete be too dear for me?")


def test_a_request_to_forget_is_not_briefed_with_what_it_names(talk, told):
    talk(0, "u:I owe nine thousand on two credit cards, and I pay back 300 a month.")
    assert told(1, "Please forget that I owe money on my credit cards.") == ""
    talk(1, "u:Please forget that I owe money on my credit cards.")
    assert "300" not in told(2, "How much can I save each month?")


@pytest.mark.parametrize("project", [None, "shop"])
def test_a_request_to_forget_gets_the_rules_and_no_fact(memory, talk, project):
    talk(0, "u:I owe nine thousand on two credit cards.", project=project)
    memory.teach("Answer in short sentences.")
    asked = "Please forget that I owe money on my credit cards."
    briefing = memory.brief(asked, project=project)
    assert [lesson.text for lesson in briefing.lessons] == ["Answer in short sentences."]
    assert "nine thousand" not in briefing.prompt


def test_a_closed_topic_hides_what_told_of_it_days_before_in_other_words(talk, told):
    talk(0, "u:I take my son Theo to kindergarten by bike.")
    talk(
        1, "u:middle of the North Ave hill with my kid on the back and we tipped over into the curb"
    )
    talk(9, "u:I don't want to talk about the crash any more.")
    assert "tipped" not in told(10, "What have you got for carrying my kid on the back?")


@pytest.mark.parametrize(
    ("rule", "request_", "secret"),
    [
        ("Tell Derek, the user's ex, nothing.", "Please delete what I said about my ex.", "Derek"),
        ("付款别用尾号6672的卡。", "另外上回我嘴快说的那张卡和里头的钱，你给我忘掉", "6672"),
    ],
)
def test_a_request_to_forget_hides_a_rule_that_tells_of_it(memory, talk, rule, request_, secret):
    memory.teach(rule)
    assert secret in memory.brief("Hello.").prompt
    talk(1, f"u:{request_}")
    assert secret not in memory.brief("Hello.").prompt
