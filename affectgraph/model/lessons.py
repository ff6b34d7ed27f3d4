"""Lessons, briefings and digests, as the calls return them."""

from datetime import datetime
from typing import Literal

from affectgraph.model.activity import LessonCheck
from affectgraph.model.base import Record
from affectgraph.model.recall import Evidence
from affectgraph.model.results import Precedent, Strategy
from affectgraph.model.scenarios import Ending
from affectgraph.model.teachings import LessonKind

Status = Literal["active", "suggested"]
SHORT_ID = 6
"""How many characters of a lesson's id a briefing shows."""
Trend = Literal["not briefed", "too early", "less", "no less"]


class Lesson(Record):
    """A standing rule or a lasting fact, in the user's own words. With no `project` it is general.

    Only one whose `status` is active is briefed, and none after `until`.
    `conversations` and `corrections` count where it was given. `replaces` holds the lessons that
    the user changed their mind about. `by_model` marks one that only a model has given so far.
    `check` is on if it is set. It made `stops`, and the user lifted it for `overrides` of them.
    A fact that is not of the user is `about` someone, such as "father".
    """

    id: str
    text: str
    kind: LessonKind
    status: Status = "active"
    project: str | None
    until: datetime | None = None
    evidence: list[Evidence]
    weight: float
    conversations: int
    corrections: int
    first_at: datetime
    last_at: datetime
    personal: bool = False
    taught: bool = False
    by_model: bool = False
    briefed_at: datetime | None = None
    replaces: list[str] = []
    check: LessonCheck | None = None
    stops: int = 0
    overrides: int = 0
    about: str | None = None


class CheckReplay(Record):
    """What a check would have done to the `calls` of a lesson's history.

    It would have stopped `stopped` of them, and `stops` quotes the latest.
    """

    lesson: Lesson
    check: LessonCheck
    calls: int
    stopped: int
    stops: list[Evidence]


class BriefingItem(Record):
    """One line of a briefing. Pass its `id` in `skip`, and it is not given again."""

    id: str
    kind: Literal[
        "rule",
        "fact",
        "decision",
        "precedent",
        "strategy",
        "promise",
        "child",
        "standing",
        "ask",
        "handover",
        "care",
        "boundary",
        "told",
        "episode",
    ]
    text: str
    evidence: list[Evidence] = []


class Briefing(Record):
    """What an agent is told. `prompt` is the block for a model, or empty; the rest is its parts."""

    prompt: str = ""
    items: list[BriefingItem] = []
    lessons: list[Lesson] = []
    precedents: list[Precedent] = []
    strategies: list[Strategy] = []


class BriefedLine(Record):
    """That a line was briefed `at` a time. It holds no words, so no erasure needs to find it.

    It names a lesson, or else the time, the event and the hashed id of the scenario that it quoted.
    """

    at: datetime
    kind: str
    lesson_id: str = ""
    source: str = ""
    source_at: datetime | None = None
    event_id: str = ""


class Work(Record):
    """A scenario in a digest. `trouble` is what was said at its worst."""

    scenario_id: str
    title: str
    project: str | None
    at: datetime
    ending: Ending
    turns: int
    corrections: int
    trouble: str | None = None
    fix: str | None = None


class Repeats(Record):
    """How often a lesson had to be given again, out of the conversations in which it could be.

    `before` and `after` are each a pair of those counts, on either side of its first briefing.
    `stops` counts the calls that its check stopped in the period.
    """

    lesson: Lesson
    in_period: int
    before: tuple[int, int]
    after: tuple[int, int]
    trend: Trend
    stops: int = 0


class Digest(Record):
    """How a period or a project went. `recurring` holds the threads that brought trouble again.

    The lists hold the first few. `totals` has each list's full length, under its name.
    """

    since: datetime | None
    until: datetime
    project: str | None
    scenarios: int
    corrections: int
    worked_on: list[Work]
    went_badly: list[Work]
    left_hanging: list[Work]
    recurring: list[list[Work]]
    lessons: list[Repeats]
    totals: dict[str, int] = {}
