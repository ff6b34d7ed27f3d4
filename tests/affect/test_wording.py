"""The rules that go by wording: promises, replies and titles."""

from datetime import UTC

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectgraph.model.events import Event
from affectgraph.understand.due import due_date
from affectgraph.understand.prose import best_title
from affectgraph.understand.replies import promise_in, read_reply
from tests.helpers import T
from tests.readers import cues_in, speech_of


@pytest.mark.parametrize(
    ("text", "due"),  # T is Monday 2 March, 09:00
    [
        ("It will be there by Friday, I promise", "03-06 23:59"),
        ("I'll get back to you within two hours.", "03-02 11:00"),
        ("Your refund should arrive in 3-5 business days.", "03-09 23:59"),
        ("An engineer will visit on March 10.", "03-10 23:59"),
        ("We will call you tomorrow.", "03-03 23:59"),
        ("我们保证周五前送到。", "03-06 23:59"),
        ("退款會在3個工作日內到帳。", "03-05 23:59"),
        ("It will be delivered on February 30.", None),
        ("It might arrive by Friday.", None),
        ("Will it be ready by Friday?", None),
        ("I can't promise that it will arrive by Friday.", None),
        ("It will rain on Friday.", None),
        ("I will fix the test.", None),
    ],
)
def test_a_promise_needs_a_commitment_and_a_date(text, due):
    promise = promise_in(cues_in(text, "assistant"))
    by = promise and promise.due.after(T, UTC)
    assert (by and f"{by:%m-%d %H:%M}") == due


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("by 5pm", "03-02 17:00"),
        ("by 8 am", "03-03 08:00"),
        ("on Thursday between 8am and 12pm", "03-05 12:00"),
        ("by noon tomorrow, New York time", "03-03 17:00"),
        ("by 17:00 CET on the 20th", "03-20 16:00"),
        ("next Monday", "03-09 23:59"),
        ("on Thursday instead of Wednesday", "03-05 23:59"),
        ("moved from Friday to Wednesday", "03-04 23:59"),
        ("by 10am UTC+8 on 4 March", "03-04 02:00"),
        ("下周三晚上八点半前", "03-11 20:30"),
        ("原定周三，改到周五中午12点", "03-06 12:00"),
        ("北京时间明天上午10点", "03-03 02:00"),
        ("on March 1", None),
        ("稍微晚一点", None),
    ],
)
def test_a_time_is_read_with_its_hour_and_zone(text, due):
    by = due_date(text, T)
    assert (by and f"{by.astimezone(UTC):%m-%d %H:%M}") == due


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("The parcel arrived, thank you!", [True]),
        ("包裹收到了", [True]),
        ("It still hasn't arrived.", [False]),
        ("Has it arrived?", []),
        ("Thank you!", []),
    ],
)
def test_the_users_word_on_a_promise(text, word):
    assert [one.came for one in speech_of(text).deliveries] == word


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        (
            "Perfect! I replaced the lock with a queue. Want me to commit?",
            "I replaced the lock with a queue.",
        ),
        ("已将超时时间改为三十秒。", "已将超时时间改为三十秒。"),
        ("Interesting - let me verify that the cache was cleared.", ""),
        ("Fixed it.", ""),
        ("I changed the following files:", ""),
    ],
)
def test_a_fix_says_what_was_changed(text, fix):
    assert "".join(attempt.text for attempt in read_reply(text).attempts) == fix


def title(text):
    return best_title(Event(id="e", at=T, role="user", text=text)).text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Hey, can you please add retries to the upload client?",
            "Add retries to the upload client",
        ),
        (
            "can you take a look at this? The git index breaks after a checkpoint.",
            "The git index breaks after a checkpoint",
        ),
        (
            "Implement the following plan:\n\n# Plan: Cache the session list\n\n## Context",
            "Cache the session list",
        ),
        ("你好，请帮我给登录页加上验证码，谢谢", "给登录页加上验证码"),
    ],
)
def test_a_title_says_what_the_work_was(text, expected):
    assert title(text) == expected


PIECES = [
    "will arrive ",
    "by ",
    "in ",
    "0 ",
    "999 ",
    "business ",
    "days",
    "weeks",
    "半",
    "个工作日内",
]
PIECES += [
    "会到账",
    "13月40日",
    "99点",
    "5pm utc-14:59",
    "may 0",
    "friday",
    ". ",
    "\n",
    "`",
    "# ",
    "please ",
    "@a/b/",
    "I fixed ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join))
def test_any_text_can_be_read(text):
    by = due_date(text, T)
    assert by is None or by > T
    assert len(title(text)) <= 80
    assert all(attempt.text and attempt.worth for attempt in read_reply(text).attempts)
