"""A query as it was understood, and its hits."""

from datetime import datetime
from typing import Literal, get_args

from affectgraph.model.base import Record
from affectgraph.model.events import LABELS, Edge, Gap, Label, Whose
from affectgraph.model.scenarios import Ending, Highlight
from affectgraph.model.topics import Fix

Order = Literal["first", "latest"]
ORDERS: tuple[Order, ...] = get_args(Order)
FEELINGS: tuple[str, ...] = (*LABELS[:-1], "bad", "good", "calm")
"""What a query can ask for."""


class Intent(Record):
    """A query, as it was understood.

    `arc` has one stage for a plain feeling, and several for feelings in order.
    A stage lists its feelings. What was passed as an argument is named in `strict`, and filters;
    what was read from words is a preference. `feeling_words` may turn out to be the topic.
    `eventful` says that it asks how something went, and so means one in which much was felt.
    `sequel` asks for where a problem was taken up again, and `shows` for a turn of some kind.
    The domain, project, client and file always filter, as does `exclude`. `overview` says that it
    asks how things went as a whole, which `digest` answers. With no `project`, `within` may list
    the stored names of the only projects to search, where "" stands for having none.
    `literals` are first looked for word for word. A query that `is_pasted` holds nothing else.
    `handover` says that it asks where the work was left.
    """

    topic: str = ""
    arc: tuple[tuple[str, ...], ...] = ()
    avoid: tuple[str, ...] = ()
    solved: bool | None = None
    since: datetime | None = None
    until: datetime | None = None
    order: Order | None = None
    domain: str | None = None
    feeling_words: str = ""
    certainty: float = 1.0
    like_now: bool = False
    eventful: bool = False
    strict: tuple[str, ...] = ()
    sequel: bool = False
    shows: Highlight | Literal["fix"] | None = None
    project: str | None = None
    client: str | None = None
    file: str | None = None
    exclude: tuple[str, ...] = ()
    overview: bool = False
    within: tuple[str, ...] | None = None
    literals: tuple[str, ...] = ()
    is_pasted: bool = False
    handover: bool = False
    is_question: bool = False

    def describe(self) -> str:
        """Say in one line what is searched for."""
        parts = {
            "feeling": " → ".join("/".join(stage) for stage in self.arc),
            "not": ", ".join(self.avoid),
            "topic": "" if self.is_pasted else self.topic,
            "word for word": " | ".join(self.literals),
            "outcome": {True: "solved", False: "unsolved", None: ""}[self.solved],
            "from": f"{self.since:%Y-%m-%d}" if self.since else "",
            "before": f"{self.until:%Y-%m-%d}" if self.until else "",
            "order": self.order or "",
            "shows": (self.shows or "").replace("_", " "),
            "part": "the sequel" if self.sequel else "the hand-over" if self.handover else "",
            **{name: getattr(self, name) for name in ("domain", "project", "client", "file")},
        }
        return "; ".join(f"{k}: {v}" for k, v in parts.items() if v) or "the most recent"


class PathStep(Record):
    """One emotion on a hit's path. `matched` marks those that the query asked for."""

    scenario_id: str
    event_id: str
    at: datetime
    whose: Whose
    label: Label
    valence: float
    matched: bool = False


class Evidence(Record):
    """A quote from a hit's scenario that shows why it fits. `before` is the turn before it."""

    event_id: str
    at: datetime
    role: str | None
    quote: str
    label: Label | None = None
    line: int | None = None
    scenario_id: str = ""
    before: str | None = None


class Neighbour(Record):
    """A scenario at the other end of an Emotion Edge."""

    scenario_id: str
    title: str
    relation: str
    label: Label
    weight: float
    reason: str | None = None


class Hit(Record):
    """A scenario that recall found. `score` is the probability that it is the one you meant.

    `parts` shows what lowered it: each is 1 for the candidate that does best on it. `via` holds the
    edges that led here from a scenario that matched, and `topic` the title of the matching topic.
    `summary` is what a note says of that topic. A hit `fits` if it is among the best few, and
    anything fits at all.
    """

    scenario_id: str
    title: str
    at: datetime
    domain: str
    source: str | None
    score: float
    fits: bool = True
    parts: dict[str, float]
    path: list[PathStep]
    evidence: list[Evidence]
    gap: Gap | None
    ending: Ending
    present: str | None = None
    led_in: list[Neighbour]
    came_after: list[Neighbour]
    cold: bool = False
    project: str | None = None
    topic: str | None = None
    summary: str | None = None
    fix: Fix | None = None
    via: list[Edge] = []
