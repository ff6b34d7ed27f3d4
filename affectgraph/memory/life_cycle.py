"""Calls that drive scenarios and their affect by hand."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from affectgraph.memory.base import Base
from affectgraph.model.results import Update
from affectgraph.writing import requests


class LifeCycle(Base):
    def open_scenario(
        self,
        scenario: str,
        *,
        type: str | None = None,
        domain: str | None = None,
        parent: str | None = None,
        title: str | None = None,
        context: Any = None,
        at: datetime | None = None,
    ) -> Update:
        """Open a scenario. For one that exists, take it up again and change what is given."""
        names = {"type": type, "domain": domain, "parent": parent, "title": title}
        return self._parts.writes.call(requests.opening(scenario, self._time(at), context, **names))

    def close_scenario(self, scenario: str, *, at: datetime | None = None) -> Update:
        """Close it: signals no longer change it, and its pending expectations are withdrawn."""
        return self._parts.writes.call(requests.call("close", scenario, self._time(at), None))

    def expect(
        self,
        scenario: str,
        state: str = "completed",
        *,
        by: datetime | None = None,
        after: datetime | None = None,
        confidence: float | None = None,
        constraints: Mapping[str, Any] | None = None,
        revises: str | None = None,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Expect a state. `confidence` defaults to the persona's reliability.

        This revises the pending expectation for the same state, or the one whose id is `revises`,
        and keeps what is not given.
        """
        request = requests.expectation(
            scenario,
            self._time(at),
            id,
            state=state,
            times=self._times(by=by, after=after),
            confidence=confidence,
            constraints=constraints,
            revises=revises,
        )
        return self._parts.writes.call(request)

    def transition(
        self,
        scenario: str,
        state: str,
        *,
        facts: Mapping[str, Any] | None = None,
        note: str | None = None,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Change a scenario's state. `facts` are checked against its expectations' constraints."""
        return self._parts.writes.call(
            requests.transition(scenario, state, self._time(at), id, facts, note)
        )

    def signal(
        self,
        scenario: str,
        *,
        trust: float | None = None,
        satisfaction: float | None = None,
        patience: float | None = None,
        expectation: float | None = None,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Push dimensions toward targets in 0..1. `.reached` lists whom it spread to."""
        targets = {
            "trust": trust,
            "satisfaction": satisfaction,
            "patience": patience,
            "expectation": expectation,
        }
        return self._parts.writes.call(requests.signal(scenario, self._time(at), id, **targets))

    def feel(
        self,
        scenario: str,
        *,
        valence: float,
        arousal: float = 0.5,
        label: str | None = None,
        whose: str = "agent",
        about_agent: bool = True,
        note: str | None = None,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Inject an emotion. Unless it is `about_agent`, it leaves trust and patience alone."""
        felt = requests.point(valence, arousal, label)
        return self._parts.writes.call(
            requests.feeling(scenario, felt, self._time(at), id, whose, about_agent, note)
        )

    def link(
        self,
        source: str,
        target: str,
        *,
        valence: float,
        arousal: float = 0.5,
        weight: float | None = None,
        label: str | None = None,
        relation: str = "link",
        inject: bool = False,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Make or replace an Emotion Edge. With `inject`, the target also feels its emotion."""
        at, felt = self._time(at), requests.point(valence, arousal, label)
        events = [requests.link(source, target, felt, weight, relation, at, id)]
        if inject:
            events.append(requests.feeling(target, felt, at, None))
        return self._parts.writes.call(*events)

    def relate(
        self, first: str, second: str, weight: float, *, at: datetime | None = None
    ) -> Update:
        """Set how far signals carry between two domains. 0 parts them."""
        return self._parts.writes.call(requests.relation(first, second, weight, self._time(at)))

    def set_domain(
        self, name: str, *, keywords: Sequence[str] = (), at: datetime | None = None
    ) -> Update:
        """Make or edit a domain. New scenarios that use one of its keywords are filed under it."""
        return self._parts.writes.call(requests.domain(name, keywords, self._time(at)))
