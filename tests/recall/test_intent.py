from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.readers import parsed

ZONE = ZoneInfo("Asia/Shanghai")
NOW = datetime(2026, 6, 17, 1, tzinfo=ZONE)  # a Wednesday


@pytest.mark.parametrize(
    ("query", "understood"),
    [
        ("when I was furious about the invoice", {"arc": (("anger",),), "topic": "invoice"}),
        ("that painful bug session", {"arc": (("bad",),), "topic": "bug"}),
        ("that Airflow session where I was tearing my hair out", {"topic": "Airflow"}),
        ("that Tailwind conversation which went badly", {"topic": "Tailwind"}),
        ("让我很尴尬的演讲", {"arc": (("embarrassment",),), "topic": "演讲"}),
        ("那封让我生气的邮件", {"arc": (("anger",),), "topic": "邮件"}),
        ("那条件让我很生气", {"arc": (("anger",),), "topic": "条件"}),
        ("那场很糟糕的面试", {"arc": (("bad",),), "topic": "面试"}),
        ("让我很烦躁的部署", {"arc": (("frustration",),), "topic": "部署"}),
        ("worried and then relieved", {"arc": (("anxiety",), ("relief",)), "topic": ""}),
        ("relieved after being worried", {"arc": (("anxiety",), ("relief",))}),
        ("the move that wasn't stressful", {"arc": (("calm",),), "topic": "move"}),
        ("the leak we never fixed", {"solved": False, "topic": "leak"}),
        ("最后解决了的内存泄漏", {"solved": True, "topic": "内存泄漏"}),
        ("the first time we used redis", {"order": "first"}),
        ("最近一次部署", {"order": "latest", "topic": "部署"}),
        ("the article about anxiety", {"arc": ()}),
        ("a time I felt like this", {"like_now": True, "topic": ""}),
    ],
)
def test_a_query_is_split_into_its_parts(query, understood):
    intent = parsed(query, NOW)
    assert {name: getattr(intent, name) for name in understood} == understood


@pytest.mark.parametrize(
    ("words", "inside", "outside"),
    [
        ("yesterday", "2026-06-16T00:30", "2026-06-17T00:30"),
        ("last week", "2026-06-09", "2026-06-01"),
        ("in March 2024", "2024-03-31", "2026-03-10"),
        ("in November", "2025-11-05", "2026-11-05"),
        ("three months ago", "2026-03-15", "2026-06-01"),
        ("上个月", "2026-05-01", "2026-06-02"),
        ("去年冬天", "2026-01-10", "2026-05-01"),
    ],
)
def test_a_time_phrase_is_a_window_in_the_users_zone(words, inside, outside):
    intent = parsed(f"outage {words}", NOW)
    times = (datetime.fromisoformat(text).replace(tzinfo=ZONE) for text in (inside, outside))
    assert [intent.since <= time < intent.until for time in times] == [True, False]
    assert intent.topic == "outage"
