"""What the explorer lists and draws. These shapes change with the page."""

from typing import Literal

from pydantic import AwareDatetime, Field

from affectgraph.model.base import Record
from affectgraph.model.events import Edge
from affectgraph.model.limits import MAX_NAME
from affectgraph.model.scenarios import Ending, Scenario

Tone = Literal["bad", "calm", "good"]


class Listed(Scenario):
    """A scenario in a list or a graph, with how it went."""

    turns: int
    corrections: int
    tone: Tone


class ListingFilters(Record):
    """Which scenarios to list. `words` are looked for in titles. The project "" is none."""

    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    project: str | None = None
    domain: str | None = None
    ending: Ending | None = None
    cold: bool | None = None
    pinned: bool | None = None
    words: str | None = Field(None, max_length=MAX_NAME)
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
