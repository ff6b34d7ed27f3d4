"""What the explorer lists and draws. These shapes change with the page."""

from typing import Literal

from pydantic import AwareDatetime, Field

from affectgraph.model.base import Record
from affectgraph.model.events import Edge
from affectgraph.model.lessons import Lesson
from affectgraph.model.limits import MAX_NAME
from affectgraph.model.scenarios import Ending, Scenario

Tone = Literal["bad", "calm", "good"]


class Listed(Scenario):
    """A scenario in a list or a graph, with how it went, and what was said at its worst."""

    turns: int
    corrections: int
    tone: Tone
    trouble: str | None = None
    trouble_event_id: str | None = None


class ListingFilters(Record):
    """Which scenarios to list. `words` are looked for in titles. The project "" is none.

    They were active at some time from `since` to `until`. `dated` is a span, in seconds, that
    holds the time at which a chart puts them. `without` names projects to leave out.
    """

    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    dated: tuple[float, float] | None = None
    ids: list[str] | None = None
    project: str | None = None
    without: list[str] = []
    domain: str | None = None
    client: str | None = None
    ending: Ending | None = None
    tone: Tone | None = None
    cold: bool | None = None
    pinned: bool | None = None
    words: str | None = Field(None, max_length=MAX_NAME)
    order: Literal["latest", "longest", "worst"] = "latest"
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=200)


class Listing(Record):
    """Some of `total` scenarios, and the edges among them."""

    total: int
    scenarios: list[Listed]
    edges: list[Edge] = []


class Threads(Record):
    """One page of `total` threads. Each lists its latest scenarios, oldest first."""

    total: int
    threads: list[Listing]


class Told(Record):
    """A line that an agent was told `after` an event. Its lesson and its source are today's."""

    after: str
    kind: str
    lesson: Lesson | None = None
    scenario_id: str = ""
    event_id: str = ""
    quote: str = ""


class Review(Record):
    """What waits for the user's word.

    A conflict pairs a lesson with the line of a rules file that opposes it. `checkable` are active
    rules whose words suggest a check.
    """

    suggested: list[Lesson]
    conflicts: list[tuple[Lesson, str]]
    checkable: list[Lesson]
