"""Records to stored properties and back."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from neomodel import JSONProperty

from affectgraph.graph import nodes
from affectgraph.model.base import Record
from affectgraph.model.beliefs import Belief, Verdict
from affectgraph.model.events import Edge, Emotion, Event, Expectation, StoredAnnotation
from affectgraph.model.messages import digest
from affectgraph.model.scenarios import Domain, Segment, StoredPersona, StoredScenario
from affectgraph.model.signals import LogEntry, Mood, domain_node, scenario_node
from affectgraph.model.teachings import LessonNote, Teaching
from affectgraph.model.topics import StoredTopic

Row = dict[str, Any]
R = TypeVar("R", bound=Record)

_CLASSES: dict[type[Record], Any] = {
    StoredScenario: nodes.Scenario,
    Event: nodes.Event,
    Emotion: nodes.Emotion,
    Expectation: nodes.Expectation,
    Segment: nodes.Segment,
    StoredTopic: nodes.Topic,
    Domain: nodes.Domain,
    StoredPersona: nodes.Persona,
    LogEntry: nodes.Signal,
    Belief: nodes.Belief,
    Verdict: nodes.Verdict,
    Teaching: nodes.Teaching,
    LessonNote: nodes.LessonNote,
    Edge: nodes.EmotionEdge,
}


class _Field(NamedTuple):
    name: str
    stored_as: str
    converter: Any


@cache
def _fields(kind: type[Record]) -> tuple[list[_Field], set[str]]:
    declared = _CLASSES[kind].defined_properties(aliases=False, rels=False)
    fields = [
        _Field("id" if name == "uid" else name, converter.get_db_property_name(name), converter)
        for name, converter in declared.items()
        if not name.startswith("ag_")
    ]
    return fields, {field.name for field in fields if isinstance(field.converter, JSONProperty)}


def deflate(record: Record) -> Row:
    fields, nested = _fields(type(record))
    values = record.__dict__ | (record.model_dump(mode="json", include=nested) if nested else {})
    return {
        stored_as: None if values[name] is None else converter.deflate(values[name])
        for name, stored_as, converter in fields
    }


def inflate(kind: type[R], stored: Mapping[str, Any], **extra: Any) -> R:
    values = {
        name: converter.inflate(stored[stored_as])
        for name, stored_as, converter in _fields(kind)[0]
        if stored.get(stored_as) is not None
    }
    return kind.model_validate(values | extra)


def inflate_edge(stored: Mapping[str, Any]) -> Edge:
    return inflate(Edge, stored, source=stored["source"], target=stored["target"])


def pack_mood(mood: Mood) -> list[float]:
    """Four values, four baselines, the time (-1 before any signal) and `falling`."""
    return [
        *mood.values,
        *mood.baselines,
        -1.0 if mood.at is None else mood.at,
        float(mood.falling),
    ]


def unpack_mood(packed: Sequence[float]) -> Mood:
    at = None if packed[8] < 0 else packed[8]
    return Mood(tuple(packed[:4]), tuple(packed[4:8]), at, bool(packed[9]))


class Rows:
    """Whole rows for one user: a record's properties, with its key and what the indexes need."""

    def __init__(self, user: str) -> None:
        self.user = user
        self.owner = hashlib.sha256(user.encode()).hexdigest()[:24]

    @staticmethod
    def log_prefix(scenario_id: str) -> str:
        return f"{digest(scenario_id)}:"

    def _row(self, record: Record, key: str, **extra: Any) -> Row:
        return deflate(record) | extra | {"ag_key": self.owner + key, "ag_user": self.user}

    def scenario(self, scenario: StoredScenario) -> Row:
        shut = scenario.closed_at or scenario.cold
        open_in = None if shut else self.owner + domain_node(scenario.domain)
        return self._row(
            scenario,
            scenario_node(scenario.id),
            ag_open_in=open_in,
            ag_temporary=self.owner if scenario.temporary_at else None,
            last_segment=scenario.tally.segments - 1,
            last_topic=scenario.tally.topics - 1,
            ag_citing=self.owner if scenario.cites else None,
            ag_session=self.owner if scenario.tally.changes else None,
        )

    def belief(self, belief: Belief) -> Row:
        return self._row(belief, belief.id)

    def verdict(self, verdict: Verdict) -> Row:
        return self._row(verdict, verdict.id)

    def teaching(self, teaching: Teaching) -> Row:
        return self._row(teaching, teaching.id)

    def note(self, note: LessonNote) -> Row:
        return self._row(note, note.id)

    def place(self, scenario: StoredScenario) -> Row:
        key = self.owner + scenario_node(scenario.id)
        return {"key": key, "domain": scenario.domain, "parent": scenario.parent}

    def persona(self, persona: StoredPersona) -> Row:
        return self._row(persona, "")

    def domain(self, domain: Domain) -> Row:
        return self._row(domain, domain_node(domain.name))

    def event(self, event: Event, annotation: StoredAnnotation | None = None) -> Row:
        """Storing an event again without its annotation deletes that, and the words it quotes."""
        return self._row(event, event.id, ag_annotation=annotation and list(annotation))

    def emotion(self, emotion: Emotion) -> Row:
        label = self.owner + emotion.label
        return self._row(emotion, emotion.id, ag_label=label, strength=abs(emotion.valence))

    def expectation(self, expectation: Expectation, due: float | None = None) -> Row:
        return self._row(expectation, expectation.id, due=due)

    def segment(self, segment: Segment, *, growing: bool = False) -> Row:
        """A `growing` one has none of the properties that the search indexes take."""
        key, vector = f"{scenario_node(segment.scenario_id)}#{segment.number}", segment.vector()
        if not growing:
            return {"segment": self._row(segment, key, ag_owner=self.owner), "vector": vector}
        own = {"growing_terms": segment.terms, "growing_vector": vector}
        return {"segment": self._row(segment, key, ag_owner=None, ag_terms=None, **own)}

    def topic(self, topic: StoredTopic) -> Row:
        return self._row(topic, f"{scenario_node(topic.scenario_id)}#{topic.number}")

    def entry(self, entry: LogEntry) -> Row:
        touched = [scenario_node(entry.scenario_id), *(r.node for r in entry.reached)]
        passes = self.owner if any(not r.changed for r in entry.reached) else None
        key = f"{self.log_prefix(entry.scenario_id)}{entry.number}"
        return self._row(entry, key, nodes=touched, ag_passing=passes)

    @staticmethod
    def edge(edge: Edge) -> Row:
        return {"source": edge.source, "target": edge.target, "edge": deflate(edge)}
