"""Records of a topic: a stretch of a scenario that is about one thing."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from affectgraph.model.base import Record
from affectgraph.model.events import Gap, Label
from affectgraph.model.scenarios import Cost, Ending


class Fix(Record):
    """What the agent changed or explained just before things went right.

    `target` is the file that it changed, or the command that it ran or gave, and `change` has some
    lines of the edit. It is `verified` if the user's word bore it out, or a check passed after the
    edit. Else it was only proposed. A fix `is_noted` if a note worded it.
    """

    text: str
    event_id: str
    target: str | None = None
    verified: bool = False
    change: str = ""
    is_noted: bool = False


class Topic(Record):
    """The events of a scenario from position `first` to `last`.

    `ending`, `gap` and `fix` say how the work went, and `gap_event_id` where it was at its worst.
    `feeling` is the user's strongest.
    `project` is set if the conversation had moved to another project than its scenario's.
    `summary` and `cues` come from a note.
    """

    scenario_id: str
    number: int
    title: str = ""
    first: int
    last: int
    started_at: datetime
    ended_at: datetime
    ending: Ending = "smooth"
    gap: Gap | None = None
    gap_event_id: str | None = None
    fix: Fix | None = None
    feeling: Label | None = None
    project: str | None = None
    summary: str = ""
    cues: tuple[str, ...] = ()


def texts_to_find(title: str, summary: str, cues: Sequence[str]) -> list[str]:
    """List the texts of a noted topic that each get a vector."""
    return [title, summary, *cues]


class Trouble(Record):
    """One run of things going wrong: its worst gap, how bad it was, and the latest attempt.

    That `is_applied` once an edit has stood, and `is_checked` once it is verified.
    """

    gap: Gap
    event_id: str | None = None
    worst: float = 0
    pain: float = 0
    attempt: Fix | None = None
    attempt_worth: int = 0
    is_applied: bool = False
    is_checked: bool = False


class StoredTopic(Topic):
    """A topic with all that is kept about it between events.

    `vector` is the direction of the user's messages, and `last_words` the terms of the latest.
    `gist` is the direction of both sides' messages.
    `trouble` is the run that is open, and `overcome` the worst one that ended.
    `longest_before` is the most turns of an earlier topic, as the longest names the scenario.
    `words` holds both sides' telling terms, each between spaces, for a later topic to find it by.
    `continues` says that it has found the topic that it takes up. `points` holds its noted
    emotions, as a segment would, until it ends.
    """

    turns: int = 0
    title_worth: float = 0
    felt: float = 0
    keywords: tuple[str, ...] = ()
    last_words: tuple[str, ...] = ()
    vector: bytes = b""
    gist: bytes = b""
    target: str | None = None
    trouble: Trouble | None = None
    overcome: Trouble | None = None
    longest_before: int = 0
    resolved_before: bool = False
    words: str = ""
    continues: bool = False
    points: bytes = b""
    cost: Cost | None = None

    def pain(self) -> float:
        """Return how bad the topic's worst trouble was."""
        return max((t.pain for t in (self.trouble, self.overcome) if t), default=0)

    def public(self) -> Topic:
        """Return the fields that callers see."""
        return Topic(**{name: getattr(self, name) for name in Topic.model_fields})


class EarlierTopic(NamedTuple):
    """A topic that a new one might continue. `between` counts the topics that ended after it."""

    scenario_id: str
    number: int
    title: str
    ending: Ending
    ended_at: float
    gist: bytes
    cost: Cost | None
    shared: list[str]
    branch: str | None
    between: int


class TopicEnd(NamedTuple):
    """A topic as the source of an edge. That of an archived scenario has no `number`."""

    scenario_id: str
    number: int | None
    cost: Cost | None


class EarlierTopics(NamedTuple):
    """The likeliest of `total` earlier topics. `holding` counts those that hold each asked word."""

    topics: list[EarlierTopic]
    total: int
    holding: list[int]
