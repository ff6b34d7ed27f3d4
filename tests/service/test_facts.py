import pytest

from tests.helpers import ids, later


def test_a_fact_is_replaced_singly(talk, told):
    talk(0, "u:I work at Deloitte.", "u:I take sertraline.", "u:I'm also on metformin.")
    talk(9, "u:I quit Deloitte!", "u:I stopped taking the sertraline")
    lines = told(20, "Where do I work? What meds am I on?")
    assert [words in lines for words in ("I quit", "I stopped", "metformin")] == [True] * 3
    assert [words in lines for words in ("I work at", "I take sertraline")] == [False] * 2


def test_a_fact_of_someone_else_is_theirs(talk, told):
    talk(
        0,
        "u:My father got his results today.",
        "a:How is he?",
        "u:It's pancreatic cancer, stage 3.",
    )
    line = told(9, "I'm visiting my dad tomorrow.", "fact")
    assert 'of their father: "It\'s pancreatic cancer, stage 3."' in line
    assert "cancer" not in told(9, "Is it safe for me to start running?")


def test_each_fact_of_a_sentence_stands_alone(talk, told):
    talk(0, "u:I'm allergic to penicillin and I want you to remember that.")
    talk(1, "u:I live in Cork and I can't eat gluten.")
    talk(2, "u:We have moved to Galway.")
    assert "penicillin" in told(9, "The dentist wants to give me antibiotics.")
    lines = told(9, "Find me a restaurant nearby.", "fact")
    assert [word in lines for word in ("gluten", "Galway", "Cork")] == [True, True, False]


def test_a_nickname_is_added(memory, talk):
    talk(0, "u:我叫林晓，住在杭州，在一家银行上班。")
    talk(1, "u:叫我晓晓就行")
    texts = " ".join(lesson.text for lesson in memory.lessons(status="active"))
    assert [word in texts for word in ("林晓", "杭州", "银行", "晓晓")] == [True] * 4


def test_a_number_and_a_code_are_given_when_asked_for(memory, talk, told):
    talk(0, "u:My order number is KT-48213.", "a:Sorry for the delay. Your credit code is SORRY15.")
    talk(1, "u:What was the credit code?")
    assert "KT-48213" in told(2, "I already gave you the order number!")
    assert "SORRY15" in told(2, "What was the credit code?", "told")
    assert told(2, "Do you sell teapots?") == ""
    (hit, *_) = memory.recall("What was the credit code?", now=later(days=2))
    assert (ids([hit]), "SORRY15" in str(hit.evidence)) == (["day 0"], True)


def test_an_episode_that_bears_on_the_message_is_given(talk, told):
    talk(0, "u:The espresso machine came cracked, I'm so annoyed.", "a:I am sorry about that.")
    talk(1, "u:Do you sell tea towels?", "a:We do.")
    assert "cracked" in told(30, "I'd like another espresso machine")
    assert told(30, "I'd like some garden chairs") == ""


def test_only_what_is_needed_is_given(talk, told):
    said = "My home address is 14 Mill Lane, Cork.", "My phone number is 087 555 0142."
    talk(0, *(f"u:{one}" for one in (*said, "I was born on 3 May 1984.")))
    lines = told(5, "Ship it to my home address")
    assert [words in lines for words in ("Mill Lane, Cork", "0142", "1984")] == [True, False, False]


@pytest.mark.parametrize("name", ["day 0", "another"])
def test_a_wish_to_leave_can_be_withdrawn(talk, told, name):
    talk(0, "u:That's it. Close my account, I'm going elsewhere.")
    assert "spoke of leaving" in told(1, "Hello")
    talk(2, "u:I've decided to stay after all.", name=name)
    assert "leaving" not in told(3, "Hello")


@pytest.mark.parametrize(
    ("old", "new", "replaces"),
    [
        ("I live in Derby.", "We moved to Bristol last month.", True),
        ("我住在上海", "我搬到杭州了", True),
        ("My phone number is 555 0101.", "My new phone number is 555 0199.", True),
        ("I'm vegetarian.", "Also I'm not vegetarian anymore.", True),
        ("I live in Derby.", "My address is 4 Park Road Derby.", False),
        ("I live in Derby.", "My sister lives in York.", False),
        ("I'm allergic to sesame.", "I'm allergic to shellfish.", False),
    ],
)
def test_a_fact_replaces_only_what_it_outdates(memory, talk, old, new, replaces):
    talk(0, f"u:{old}")
    talk(1, f"u:{new}")
    assert len(memory.lessons(status="active")) == 2 - replaces
    assert (old in [lesson.text for lesson in memory.lessons()]) != replaces


def test_a_clause_with_no_subject_is_of_the_person_before_it(memory, talk):
    talk(0, "u:昨天去看了我爸，血压高了好几年，每天吃着氨氯地平")
    assert {one.about for one in memory.lessons() if "氨氯地平" in one.text} == {"father"}


def test_an_amount_that_the_user_names_brings_what_the_agent_said_of_it(talk, told):
    talk(0, "u:Renew my plan.", "a:Your plan has been renewed for $149.")
    talk(1, "u:Any discount?", "a:I have credited $20 to your account.")
    lines = told(9, "Why was I charged 149?", "told")
    assert ("$149" in lines, "$20" in lines) == (True, False)


def test_a_setting_that_looks_like_a_fact_is_not_active_in_a_project(memory, talk):
    talk(0, "u:SENDER_DOMAIN_FILTER=a.com,b.com", "u:I live in Cork.", project="shop")
    assert [lesson.text for lesson in memory.lessons(status="active")] == ["I live in Cork."]
