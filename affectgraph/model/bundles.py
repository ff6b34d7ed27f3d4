"""A scenario with all that belongs to it: the unit of cold files and of exports."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeVar

import numpy as np

from affectgraph.model.base import Record
from affectgraph.model.beliefs import Belief, Verdict
from affectgraph.model.events import Edge, Emotion, Event, Expectation
from affectgraph.model.notes import note_in, with_note
from affectgraph.model.scenarios import POINT, SAID, Segment, StoredScenario, join_terms
from affectgraph.model.signals import LogEntry
from affectgraph.model.teachings import Teaching
from affectgraph.model.topics import StoredTopic

_T = TypeVar("_T")
_R = TypeVar("_R", bound=Record)
_STUB_TERMS, _STUB_REPEATS, _STUB_POINTS = 150, 3, 4
_STUB_NOTE_POINTS = 12
_FIRST = 1000


class Bundle(Record):
    """A whole scenario.

    `mood` is packed as in the graph. `log` is filled in exports only, as the log stays hot.
    """

    scenario: StoredScenario
    mood: list[float]
    recalled_at: float | None = None
    briefed: list[str] = []
    events: list[Event]
    emotions: list[Emotion]
    expectations: list[Expectation]
    segments: list[Segment]
    edges: list[Edge]
    topics: list[StoredTopic] = []
    beliefs: list[Belief] = []
    verdicts: list[Verdict] = []
    log: list[LogEntry] = []
    teachings: list[Teaching] = []

    def with_scenario(self, **changes: object) -> "Bundle":
        """Return a copy with these fields of the scenario changed."""
        return self.model_copy(update={"scenario": self.scenario.model_copy(update=changes)})

    def with_taken_ids_renamed(self, taken: Collection[str]) -> "Bundle":
        """Rename the events whose ids another scenario has taken, and what they caused."""
        if not taken:
            return self

        def with_new_ids(record: _R, event_id: str, *fields: str) -> _R:
            if event_id not in taken:
                return record
            return record.model_copy(
                update={f: f"{getattr(record, f)}@{self.scenario.id}" for f in fields}
            )

        def with_new_references(event: Event) -> Event:
            names = [
                key for key in ("event", "revises", "expectation") if event.data.get(key) in taken
            ]
            data = event.data | {key: f"{event.data[key]}@{self.scenario.id}" for key in names}
            return event.model_copy(update={"data": data})

        def with_new_sources(belief: Belief) -> Belief:
            own = self.scenario.id
            sources = {
                f"{i}@{own}" if i in taken and home == own else i: home
                for i, home in belief.sources.items()
            }
            return belief.model_copy(update={"sources": sources, "evidence": tuple(sources)})

        last = self.scenario.last_emotion
        return self.with_scenario(
            last_emotion=last and with_new_ids(last, last.id.rpartition("#")[0], "id")
        ).model_copy(
            update={
                "events": [with_new_references(with_new_ids(e, e.id, "id")) for e in self.events],
                "emotions": [with_new_ids(m, m.event_id, "id", "event_id") for m in self.emotions],
                "expectations": [with_new_ids(x, x.id, "id") for x in self.expectations],
                "beliefs": [with_new_sources(belief) for belief in self.beliefs],
                "log": [with_new_ids(entry, entry.event_id, "event_id") for entry in self.log],
                "teachings": [with_new_ids(t, t.event_id, "event_id") for t in self.teachings],
            }
        )

    def without_mention_of(self, other: str) -> "Bundle":
        """Return a copy that does not name the scenario `other`.

        A belief that drew on that scenario goes whole, as its words may come from there.
        """
        scenario = self.scenario
        return self.with_scenario(
            parent=None if scenario.parent == other else scenario.parent,
            cites=tuple(name for name in scenario.cites if name != other),
            traits={trait: names for trait, names in scenario.traits.items() if other not in names},
        ).model_copy(
            update={
                "beliefs": [b for b in self.beliefs if other not in b.sources.values()],
                "verdicts": [
                    _redacted(v) if other in v.sources.values() else v for v in self.verdicts
                ],
                "edges": [edge for edge in self.edges if other not in (edge.source, edge.target)],
                "events": [event_without(event, other) for event in self.events],
            }
        )

    def without_beliefs_citing(self, event_ids: Collection[str]) -> "Bundle":
        """Drop the beliefs that rest on these events, and their words from the audit."""

        def cites(sources: Collection[str]) -> bool:
            return any(event_id in event_ids for event_id in sources)

        beliefs = [belief for belief in self.beliefs if not cites(belief.sources)]
        verdicts = [_redacted(v) if cites(v.sources) else v for v in self.verdicts]
        return self.model_copy(update={"beliefs": beliefs, "verdicts": verdicts})


def _redacted(verdict: Verdict) -> Verdict:
    return verdict.model_copy(update={"proposition": None, "sources": {}})


def event_without(event: Event, other: str) -> Event:
    """Return an event without the scenario `other` as its target or parent, or in its note."""
    if note := note_in([event]):
        return with_note(event, note.without_links_to(other))
    data = {k: v for k, v in event.data.items() if not (k in ("target", "parent") and v == other)}
    return event if data == event.data else event.model_copy(update={"data": data})


def stub_of(bundle: Bundle) -> Segment:
    """Make a cold scenario's one segment: its commonest terms, opening and strongest feelings.

    What a note says comes before those, and has room of its own.
    """
    noted = [segment for segment in bundle.segments if segment.topic is not None]
    counts = Counter(term for segment in bundle.segments for term in segment.terms.split())
    counts.update({term: _FIRST for segment in noted for term in segment.terms.split()})
    points = np.frombuffer(b"".join(segment.points for segment in bundle.segments), POINT)
    packed = b"".join(segment.vectors for segment in bundle.segments)
    has_vector = points["kind"] <= SAID
    width = len(packed) // max(int(has_vector.sum()), 1)
    rows = np.cumsum(has_vector) - 1
    worth = np.abs(points["valence"].astype(float)) + 0.2 * (points["kind"] == SAID)
    worth[:2] += 2
    sizes = [len(segment.points) // POINT.itemsize for segment in bundle.segments]
    is_noted = has_vector & np.repeat([g in noted for g in bundle.segments], sizes).astype(bool)
    own = np.flatnonzero(is_noted)[:_STUB_NOTE_POINTS]
    worth[own] += _FIRST
    kept = np.sort(np.argsort(-worth, kind="stable")[: _STUB_POINTS + len(own)])
    return Segment(
        scenario_id=bundle.scenario.id,
        number=0,
        topic=0 if noted else None,
        started_at=bundle.scenario.opened_at,
        ended_at=bundle.scenario.last_at,
        terms=join_terms(
            Counter({t: min(n, _STUB_REPEATS) for t, n in counts.most_common(_STUB_TERMS)})
        ),
        points=points[kept].tobytes(),
        vectors=b"".join(packed[rows[i] * width :][:width] for i in kept if has_vector[i]),
    )


def in_batches(
    scenarios: Iterable[_T], events_of: Callable[[_T], int], most: int, most_events: int
) -> Iterator[list[_T]]:
    """Group scenarios in order, within both limits. One that has too many events goes alone."""
    batch: list[_T] = []
    events = 0
    for scenario in scenarios:
        if batch and (len(batch) == most or events + events_of(scenario) > most_events):
            yield batch
            batch = []
            events = 0
        batch.append(scenario)
        events += events_of(scenario)
    if batch:
        yield batch
