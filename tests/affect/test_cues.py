import pytest

from affectgraph.affect.boundaries import after_requests, touches
from affectgraph.understand import cues
from tests.helpers import T
from tests.readers import speech_of


def heard(*messages):
    active = ()
    for text in messages:
        requests = speech_of(text).boundaries
        active = after_requests(
            active, requests, lambda: ["我爸住院了", "你爸住院多久了？"], "s", T
        )
    return active


@pytest.mark.parametrize(
    ("setting", "touching", "lifting"),
    [
        ("Please don't bring up my divorce again.", "the divorce", "You can ask about the divorce"),
        ("I don’t want to talk about work anymore", "At work today", "I'm ready to talk about it"),
        ("Never bring my ex up", "my ex called", "We can discuss my ex"),
        ("别再提离婚的事了", "离婚协议", "现在可以聊离婚了"),
        ("別再提離婚的事了", "離婚協議", "現在可以聊離婚了"),
        ("Don't talk about my ex, just help me pack", "my ex called", "We can discuss my ex"),
        ("别问这个了", "住院的费用", "可以问了"),
    ],
)
def test_a_boundary_is_set_and_lifted(setting, touching, lifting):
    assert touches(heard(setting), touching)
    assert not touches(heard(setting), "the weather 今天天气")
    assert heard(setting, "We can talk about football") == heard(setting)
    assert heard(setting, lifting) == ()


@pytest.mark.parametrize(
    "text",
    [
        "We never talk about money",
        "I can't stop talking about that film",
        "Stop the server",
        "Don't start the server",
        "Don't mention it!",
        "The table is unused, drop it",
        "不要提交这个文件",
        "特别提到了这一点",
        "别再问我快递单号了",
        "不要再問我帳號了",
        "Stop asking about my account number",
        "Don't talk about new plans, just get my line working",
        "Please don't mention the cost on the greeting card",
        "Don't mention the outage in the email",
    ],
)
def test_ordinary_words_set_no_boundary(text):
    assert heard(text) == ()


@pytest.mark.parametrize(
    "text",
    [
        "You can ask me about anything except my divorce",
        "I never said you can talk about my divorce",
        "I want to discuss this.",
        "我想问一下，明天天气怎么样",
        "可以问一下吗",
    ],
)
def test_only_a_plain_permission_lifts_a_boundary(text):
    assert touches(heard("Stop asking about my divorce", text), "the divorce")


@pytest.mark.parametrize(
    "text",
    [
        "Don't mention my divorce or my salary",
        "Don't ask about my ex, my divorce, or my salary.",
        "Stop asking about my divorce and don't bring up my salary. Help me with this bug.",
    ],
)
def test_one_message_can_close_several_topics(text):
    assert [touches(heard(text), word) for word in ("divorce", "salary", "bug")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("cue", "yes", "no"),
    [
        (cues.is_denial, "No, I'm fine, really.", "I'm fine, but my father is in hospital"),
        (cues.is_denial, "真的没事", "没事，就是昨天把手机丢在出租车上了"),
        (cues.is_farewell, "Thanks, bye!", "How do I say goodbye?"),
        (cues.is_one_proposition, "Dr. Li likes salt and pepper", "They are sad and they are ill"),
    ],
)
def test_a_cue(cue, yes, no):
    assert (cue(yes), cue(no)) == (True, False)
