"""The briefing and the digest."""

import pytest

from affectgraph import InvalidInputError
from tests.helpers import CORRECTIONS, T, conversation, everything, later

LINT = "Always run the linter before you finish."
LOOP = (
    "u:The login redirect loops forever on the Tessaly portal.",
    "a:I cleared the cache.",
    "u:No, that's wrong. The login redirect still loops.",
    "a:The cause was the session cookie's path, so I changed it to / in auth.py.",
    "u:That fixed it, thank you!",
)


def talk(memory, name, *turns, at=T, project=None):
    messages = conversation(name, *turns, at=at)["messages"]
    memory.observe_messages(messages, scenario=name, project=project)


def test_it_is_empty_when_there_is_nothing_to_say(memory, say):
    assert memory.brief("Hello", scenario="new").prompt == ""
    assert memory.user not in memory.users()
    say(0, "Thanks, that works.")
    assert memory.brief("").prompt == memory.brief("word " * 1_000_000).prompt == ""


@pytest.mark.parametrize(
    ("fact", "needs_it", "does_not"),
    [
        ("I'm allergic to sesame.", "Any snack ideas?", "Why does this regex not match?"),
        ("我对花生过敏", "晚饭吃什么好？", "帮我写一个排序函数"),
        (
            "I get around in a wheelchair.",
            "Plan a day out in Rome for me.",
            "Sort this list in Python.",
        ),
        ("我是穆斯林。", "帮我点个外卖", "这个报错是什么意思"),
        ("I live in Bristol.", "Is snow expected on Sunday?", "What is 17 times 23?"),
    ],
)
def test_an_old_fact_comes_when_it_matters(memory, say, fact, needs_it, does_not):
    say(0, fact)
    assert fact in memory.brief(needs_it, now=later(days=60)).prompt
    assert memory.brief(does_not, now=later(days=60)).prompt == ""


@pytest.mark.parametrize("name", ["Call me Maya.", "My name is Tomas.", "叫我小周就行"])
def test_the_users_name_is_always_given(memory, say, name):
    say(0, name)
    assert name in memory.brief("What is 17 times 23?").prompt


def test_it_keeps_to_its_budget_and_skips_what_was_given(memory, say):
    say(0, LINT)
    say(1, LINT)
    say(2, "Never use emoji.")
    whole = memory.brief("Add a test.")
    assert f'The user has asked in 2 conversations: "{LINT}"' in whole.prompt.splitlines()[1]
    for budget in range(0, len(whole.prompt), 20):
        cut = memory.brief("Add a test.", max_chars=budget)
        assert len(cut.prompt) <= budget
        assert [x.text for x in whole.lessons if x.text in cut.prompt] == [
            x.text for x in cut.lessons
        ]
    later_one = memory.brief("Put an emoji in the linter's output.", skip=[whole.items[0].id])
    assert later_one.items == whole.items[1:]
    with pytest.raises(InvalidInputError, match="skip"):
        memory.brief("Add a test.", skip=[1])


def test_a_rule_on_the_request_is_found_among_many(memory):
    for number in range(40):
        memory.teach(f"Always give module{number} its own changelog entry.")
    memory.teach(wanted := "Never edit a database migration that has been merged.")
    assert wanted in memory.brief("Add a column with a database migration.", max_chars=300).prompt


def test_its_block_never_comes_back_in(memory):
    talk(memory, "old", *LOOP, f"u:{LINT}")
    prompt = memory.brief("The login redirect loops again.").prompt
    memory.observe(f"{prompt}\nAdd a test.", scenario="next")
    assert [event.text for event in memory.scenario("next").events] == ["Add a test."]


def test_a_precedent_is_the_same_problem_in_the_same_project(memory):
    talk(memory, "old", *LOOP, project="one")
    again = "The login redirect is looping again."
    assert "session cookie" in memory.brief(again, project="one").prompt
    assert memory.brief(again, scenario="old").precedents == []
    assert memory.brief("Write the release notes.", project="one").prompt == ""
    assert memory.brief(again, project="two").prompt == ""
    for name in ("one", "two"):
        memory.observe(again, scenario=name, project=name, at=later(days=1))
    advice = memory.advise("one")
    assert "Tessaly" in advice.prompt
    assert advice.avoid + advice.prefer == memory.brief(again, scenario="one").precedents
    assert "Tessaly" not in memory.advise("two").prompt + str(memory.public_view("two").memories)


def test_the_newest_turn_counts_at_once_and_nothing_is_stored(memory):
    for text in CORRECTIONS:
        memory.observe("I have updated it.", scenario="s", role="assistant", at=T)
        before = everything(memory)
        ahead = memory.brief(text, scenario="s", now=T).strategies
        assert everything(memory) == before
        memory.observe(text, scenario="s", at=T)
        assert ahead == memory.advise("s", now=T).strategies
        assert ahead == memory.brief(text, scenario="s", now=T).strategies
    assert ahead


def test_a_promise_is_named_when_it_is_due_and_when_it_is_overdue(memory):
    talk(memory, "refund", "u:Where is my refund?", "a:Your refund will arrive within 3 days.")
    told = [memory.brief("Hello", now=later(days=days)).prompt for days in (1, 4, 20)]
    assert ("is due" in told[0], "was due" in told[1], told[2]) == (True, True, "")


def test_trouble_in_a_child_is_named(memory):
    memory.open_scenario("release", at=T)
    memory.open_scenario("schema", parent="release", title="Migrate the schema", at=T)
    memory.transition("schema", "blocked", at=T)
    assert "Migrate the schema" in memory.brief("Are we ready?", scenario="release", now=T).prompt


def test_a_boundary_hides_a_promise_a_child_and_a_precedent(memory):
    talk(memory, "old", *LOOP)
    talk(memory, "now", "u:Where is my refund?", "a:Your refund will arrive within 3 days.")
    memory.open_scenario("schema", parent="now", title="Migrate the schema", at=T)
    memory.transition("schema", "blocked", at=T)

    def kinds():
        again = "The login redirect is looping again."
        return [
            item.kind for item in memory.brief(again, scenario="now", now=later(days=2.5)).items
        ]

    assert kinds() == ["precedent", "promise", "child"]
    for topic in ("login", "refund", "schema"):
        memory.set_boundary(topic, at=T)
    assert kinds() == ["boundary"]


def test_a_digest_covers_a_week_or_a_project(memory):
    bad = [turn for text in CORRECTIONS for turn in ("a:It is fixed.", f"u:{text}")]
    talk(memory, "long ago", "u:Write the release notes.", at=later(days=-30), project="shop")
    talk(memory, "first", LOOP[0], *bad, project="shop")
    talk(memory, "again", LOOP[0], *bad, at=later(days=1), project="shop")
    talk(memory, "calm", "u:Book a table for Friday.", "a:Booked.", at=later(days=2))

    def names(works):
        return sorted(work.scenario_id for work in works)

    week = memory.digest(now=later(days=3))
    assert names(week.worked_on) == ["again", "calm", "first"]
    assert names(week.went_badly) == names(week.left_hanging) == ["again", "first"]
    assert [names(thread) for thread in week.recurring] == [["again", "first"]]
    talk(memory, "solved", *LOOP, at=later(days=2, hours=5), project="shop")
    shop = memory.digest(project="shop")
    assert (names(shop.worked_on), shop.left_hanging) == (
        ["again", "first", "long ago", "solved"],
        [],
    )
    with pytest.raises(InvalidInputError, match="before"):
        memory.digest(later(days=1), T)


@pytest.mark.parametrize(("later_words", "trend"), [("Thanks.", "less"), (LINT, "no less")])
def test_a_digest_says_whether_a_briefed_lesson_is_repeated_less(memory, say, later_words, trend):
    say(0, LINT)
    say(1, LINT)
    assert [one.trend for one in memory.digest(T).lessons] == ["not briefed"]
    for day in (2, 3, 4):
        memory.brief("Add the export button.", now=later(days=day))
        say(day, later_words)
    memory.rederive()
    (found,) = memory.digest(T).lessons
    assert (found.before, found.after, found.trend) == ((1, 1), (3 * (trend != "less"), 3), trend)


@pytest.mark.parametrize(
    ("query", "overview"),
    [
        ("what keeps going wrong", True),
        ("How was last week?", True),
        ("how did my week go", True),
        ("what did I work on yesterday", True),
        ("上周怎么样", True),
        ("什么总是出错", True),
        ("how was the interview last week", False),
        ("that painful bug session", False),
    ],
)
def test_a_question_about_the_whole_points_to_the_digest(memory, query, overview):
    assert memory.understand(query).overview == overview
