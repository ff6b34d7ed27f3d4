"""Calls that read."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, TypedDict, Unpack

from affectgraph.memory.base import Base
from affectgraph.model.limits import (
    MAX_HITS,
    MAX_QUERY,
    check_count,
    check_name,
    check_number,
    check_text,
)
from affectgraph.model.recall import Hit, Intent
from affectgraph.model.results import Advice, CrossSection, DomainSummary, Persona, State, Why
from affectgraph.model.scenarios import Scenario
from affectgraph.recall.asking import Explicit
from affectgraph.recall.search import MIN_SCORE
from affectgraph.views import scenarios


class QueryParts(TypedDict, total=False):
    """Parts of a query given outright. Each replaces what the query's words say about it."""

    topic: str | None
    feeling: str | Sequence[str] | None
    arc: Sequence[str] | None
    avoid: str | Sequence[str] | None
    like: str | None
    solved: bool | None
    since: datetime | None
    until: datetime | None
    order: str | None
    domain: str | None


class Reads(Base):
    def understand(
        self, query: str = "", *, now: datetime | None = None, **parts: Unpack[QueryParts]
    ) -> Intent:
        """How `recall` reads a query."""
        given: dict[str, Any] = {
            **parts,
            **self._times(since=parts.get("since"), until=parts.get("until")),
        }
        like, now = given.pop("like", None), self._time(now, "now")
        return self._parts.recall.understand(
            query, Explicit(**given), like, now, self.settings.zone
        )

    def recall(
        self,
        query: str | Intent = "",
        *,
        limit: int = 5,
        min_score: float = MIN_SCORE,
        cold: bool = False,
        boundaries: bool = True,
        now: datetime | None = None,
        **parts: Unpack[QueryParts],
    ) -> list[Hit]:
        """Find scenarios by feeling and topic.

        Empty when nothing fits; `min_score=0` never refuses. Topics that the user has closed are
        left out, unless `boundaries` is false.
        """
        limit, now = check_count(limit, "limit", 1, MAX_HITS), self._time(now, "now")
        min_score = check_number(min_score, "min_score")
        intent = query if isinstance(query, Intent) else self.understand(query, now=now, **parts)
        return self._parts.recall.hits(
            intent, now, limit, min_score, cold=cold, boundaries=boundaries
        )

    def scenario(self, scenario: str, *, now: datetime | None = None) -> CrossSection:
        """A scenario with its events, expectations, emotions and edges."""
        return self._parts.views.cross_section(scenario, self._time(now, "now"))

    def scenarios(
        self,
        *,
        limit: int = 20,
        domain: str | None = None,
        cold: bool | None = None,
        now: datetime | None = None,
    ) -> list[Scenario]:
        """The most recently active scenarios."""
        check_count(limit, "limit", 1, 100_000)
        domain = None if domain is None else check_name(domain, "The domain")
        self._parts.writes.settle(self._time(now, "now"))
        return self._parts.graph.read(lambda tx: scenarios.recent(tx, limit, domain, cold))

    def state(
        self, scenario: str | None = None, *, domain: str | None = None, now: datetime | None = None
    ) -> State:
        """Trust, satisfaction, patience and expectation of a scenario or a domain."""
        return self._parts.views.why(scenario, domain, self._time(now, "now"), limit=0).state

    def why(
        self,
        scenario: str | None = None,
        *,
        domain: str | None = None,
        limit: int = 5,
        now: datetime | None = None,
    ) -> Why:
        """A state, and the events that account for most of it."""
        check_count(limit, "limit", 1, MAX_HITS)
        return self._parts.views.why(scenario, domain, self._time(now, "now"), limit)

    def advise(
        self,
        scenario: str,
        *,
        task: str | None = None,
        max_chars: int = 1500,
        now: datetime | None = None,
    ) -> Advice:
        """How to go on. Precedents are those like `task`, or else like the scenario's title."""
        check_count(max_chars, "max_chars", 0, 100_000)
        task = None if task is None else check_text(task, "The task", MAX_QUERY)
        return self._parts.views.advise(scenario, task, self._time(now, "now"), max_chars)

    def domains(self, *, now: datetime | None = None) -> list[DomainSummary]:
        """Every domain, with its state and relations."""
        return self._parts.views.domains(self._time(now, "now"))

    def persona(self, *, now: datetime | None = None) -> Persona:
        """The user's long-term profile."""
        return self._parts.views.persona(self._time(now, "now"))
