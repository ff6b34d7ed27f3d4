"""A scenario with all that belongs to it: the unit of cold files and of exports."""

from collections.abc import Collection
from typing import TypeVar

from affectgraph.model.base import Record
from affectgraph.model.beliefs import Belief, Verdict
from affectgraph.model.events import Edge, Emotion, Event, Expectation
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.segments import Segment
from affectgraph.model.signals import LogEntry

_R = TypeVar("_R", bound=Record)


class Bundle(Record):
    """`mood` is packed as in the graph. `log` is filled in exports only, as the log stays hot."""

    scenario: StoredScenario
    mood: list[float]
    recalled_at: float | None = None
    events: list[Event]
    emotions: list[Emotion]
    expectations: list[Expectation]
    segments: list[Segment]
    edges: list[Edge]
    beliefs: list[Belief] = []
    verdicts: list[Verdict] = []
    log: list[LogEntry] = []

    def with_scenario(self, **changes: object) -> "Bundle":
        return self.model_copy(update={"scenario": self.scenario.model_copy(update=changes)})

    def avoiding(self, taken: Collection[str]) -> "Bundle":
        """Rename the events whose ids another scenario has taken, and what they caused."""
        if not taken:
            return self

        def moved(record: _R, event_id: str, *fields: str) -> _R:
            if event_id not in taken:
                return record
            return record.model_copy(
                update={f: f"{getattr(record, f)}@{self.scenario.id}" for f in fields}
            )

        def cited_anew(belief: Belief) -> Belief:
            own = self.scenario.id
            sources = {
                f"{i}@{own}" if i in taken and home == own else i: home
                for i, home in belief.sources.items()
            }
            return belief.model_copy(update={"sources": sources, "evidence": tuple(sources)})

        left = self.scenario.left
        return self.with_scenario(
            left=left and moved(left, left.id.rpartition("#")[0], "id")
        ).model_copy(
            update={
                "events": [moved(e, e.id, "id") for e in self.events],
                "emotions": [moved(m, m.event_id, "id", "event_id") for m in self.emotions],
                "expectations": [moved(x, x.id, "id") for x in self.expectations],
                "beliefs": [cited_anew(belief) for belief in self.beliefs],
                "log": [moved(entry, entry.event_id, "event_id") for entry in self.log],
            }
        )

    def without_mention_of(self, other: str) -> "Bundle":
        """A belief that drew on the other scenario goes whole, as its words may come from there."""
        scenario = self.scenario
        return self.with_scenario(
            parent=None if scenario.parent == other else scenario.parent,
            cites=tuple(name for name in scenario.cites if name != other),
            traits={trait: names for trait, names in scenario.traits.items() if other not in names},
        ).model_copy(
            update={
                "beliefs": [b for b in self.beliefs if other not in b.sources.values()],
                "verdicts": [
                    v.model_copy(update={"proposition": None, "sources": {}})
                    if other in v.sources.values()
                    else v
                    for v in self.verdicts
                ],
                "edges": [edge for edge in self.edges if other not in (edge.source, edge.target)],
                "events": [event_without(event, other) for event in self.events],
            }
        )


def event_without(event: Event, other: str) -> Event:
    """A call that named a forgotten scenario stays in the history, without the name."""
    data = {k: v for k, v in event.data.items() if not (k in ("target", "parent") and v == other)}
    return event if data == event.data else event.model_copy(update={"data": data})
