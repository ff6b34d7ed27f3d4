"""`shop.jsonl` is six months of 20 customers, written and labelled by a model before the rules."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from affectgraph import InvalidInputError
from tests.helpers import CORRECTIONS, T, conversation, correct_three_times, later, values
from tests.readers import speech_of

HERE, END = Path(__file__).parent, datetime(2026, 7, 1, tzinfo=UTC)
LEAVING = "That's it. Close my account, I'm going elsewhere."


def kinds(memory, now):
    return {sign.kind for sign in memory.standing(now=now).signs}


def test_those_who_are_leaving_come_first(store, cli):
    store.import_files(HERE / "shop.jsonl", keep_users=True)
    names, leaving = (
        {f"c{n:02}" for n in range(1, 21)},
        json.loads((HERE / "shop.json").read_text())["leaving"],
    )

    def listed(**filters):
        return [one for one in store.standings(limit=5000, now=END, **filters) if one.user in names]

    assert {one.user for one in listed()[:5]} == set(leaving)
    assert all(sign.quote for one in listed()[:5] for sign in one.signs)
    assert [one.user for one in listed(order="name")] == sorted(names)
    lately = listed(signs=["leaving"], since=datetime(2026, 6, 1, tzinfo=UTC), below=0.5)
    assert {one.signs[0].kind for one in lately} == {"leaving"}
    assert set() < {one.user for one in lately} < set(leaving)
    shown = cli("users", "--sign", "asked-for-person", "--now", END.isoformat(), "-n", 500).stdout
    assert ("人工" in shown, "c12" in shown, "c01" in shown) == (True, True, False)
    with pytest.raises(InvalidInputError, match="came_back"):
        store.standings(signs=["cross"])


def test_it_outlasts_a_mood_survives_the_cold_and_is_forgotten(memory):
    memory.observe(LEAVING, scenario="s", at=T)
    hot = memory.standing(now=later(days=45))
    assert (hot.score < 0.6, hot.signs[0].quote) == (True, LEAVING)
    assert memory.state("s", now=later(days=45)).satisfaction > 0.45
    memory.archive(scenarios=["s"], now=later(days=45))
    assert memory.standing(now=later(days=45)) == hot
    memory.rederive()
    assert "spoke of leaving" in memory.brief("Hello.", now=later(days=45)).prompt
    assert memory.standing(now=later(days=-1)).score == 1
    memory.forget("s")
    assert (memory.standing(now=later(days=45)).score, memory.brief("Hello.").prompt) == (1, "")


def test_it_recovers_when_the_user_is_content_again(memory):
    memory.observe(LEAVING, scenario="s", at=T)
    for day in (1, 2):
        memory.observe(
            "It all works now, brilliant! I love it.", scenario=f"d{day}", at=later(days=day)
        )
    assert memory.standing(now=later(days=3)).score > 0.8
    assert "leaving" not in memory.brief("Hello.", now=later(days=3)).prompt


def test_a_promise_is_broken_only_if_the_user_comes_back(memory):
    talk = conversation("a", "u:我的退款呢", "a:退款将在3天内到账。")
    memory.observe_messages(talk["messages"], scenario="a")
    assert (
        kinds(memory, later(days=1)) - {"unhappy"},
        kinds(memory, later(days=5)) - {"unhappy"},
    ) == ({"promise_due"}, set())
    memory.observe("退款还是没到", scenario="b", at=later(days=6))
    assert kinds(memory, later(days=7)) >= {"came_back", "promise_broken"}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("can i speak to a human", "asked_for_person"),
        ("转人工", "asked_for_person"),
        ("I won't be renewing.", "leaving"),
        ("我要注销账号", "leaving"),
        *(
            (text, None)
            for text in (
                "Cancel my order, please.",
                "I don't want to cancel my subscription.",
                "取消订单",
                "Is this a real person typing?",
                "No need to get me a manager.",
                "人工智能是什么",
                "谢谢，你们的人工客服态度很好",
                "I'm leaving for Rome on Monday.",
                "Define it somewhere else.",
                "End the line here.",
                "Close the service before the test ends.",
                "Use another provider for the embeddings.",
            )
        ),
    ],
)
def test_what_words_show_outright(text, kind):
    assert speech_of(text).signs - {"hint", "staying"} == {kind} - {None}


def test_general_keeps_its_scenarios_apart(memory):
    memory.observe("Hello there.", scenario="before", domain="general", at=T)
    calm = values(memory.state("before", now=later(hours=1)))
    memory.observe(CORRECTIONS[0], scenario="bad", domain="general", at=T)
    memory.observe("Hello.", scenario="next", domain="general", at=later(minutes=1))
    correct_three_times(memory, "bad", later(minutes=2))
    assert values(memory.state("before", now=later(hours=1))) == pytest.approx(calm)
    assert (
        memory.state("next", now=later(hours=1)).trust
        > 0.6
        > memory.state("bad", now=later(hours=1)).trust
    )


def test_a_parents_advice_speaks_for_its_worst_child(memory):
    memory.open_scenario("parent", domain="travel", at=T)
    memory.open_scenario("child", parent="parent", domain="coding", at=T)
    end = correct_three_times(memory, "child")
    assert '"child"' in memory.advise("parent", now=end).strategies[0].reason
