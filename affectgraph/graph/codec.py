"""Declare the graph's nodes from the records, and convert records to stored properties and back.

neomodel's connection is never opened: its classes only convert properties and give the uniqueness
constraints. docs/architecture.md lists the nodes and their relationships.
"""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, TypeVar, Union, get_args, get_origin

import neomodel
from neomodel.properties import Property

from affectgraph.model.annotations import StoredAnnotation
from affectgraph.model.base import Record
from affectgraph.model.beliefs import Belief, Verdict
from affectgraph.model.events import Edge, Emotion, Event, Expectation
from affectgraph.model.messages import digest
from affectgraph.model.scenarios import Domain, Segment, StoredPersona, StoredScenario
from affectgraph.model.signals import DIMENSIONS, LogEntry, Mood, domain_node, scenario_node
from affectgraph.model.teachings import LessonNote, Teaching
from affectgraph.model.topics import StoredTopic

Row = dict[str, Any]
R = TypeVar("R", bound=Record)

_LABELS: dict[type[Record], str] = {
    StoredScenario: "Scenario",
    StoredPersona: "Persona",
    StoredTopic: "Topic",
    LogEntry: "Signal",
    **{r: r.__name__ for r in (Event, Emotion, Expectation, Segment, Domain, Belief, Verdict)},
    **{r: r.__name__ for r in (Teaching, LessonNote)},
}
# These nodes have no record: only Cypher writes them. The lasting ones outlive their user.
_LASTING_LABELS = ("Forgotten", "Erasure", "Revocation", "AffectGraphStore")
_PLAIN_LABELS = ("Stub", "Waiting", "ImportedFile", *_LASTING_LABELS)
_NOT_STORED: dict[type[Record], set[str]] = {
    Emotion: {"vividness", "present"},
    Edge: {"source", "target"},
    Verdict: {"belief"},
}
# neomodel reserves `id`. The other properties keep the names that they were first stored under.
_STORED_AS = {
    "id": "uid",
    "Segment.terms": "ag_terms",
    "Segment.points": "moments",
    "Scenario.last_emotion": "left",
    "Scenario.fixed": "settled",
    "Persona.cold_folder": "shelf",
    "Persona.files_to_delete": "litter",
}


class BytesProperty(Property[bytes]):
    """A byte string, which neomodel has no property for."""

    def inflate(self, value: Any, rethrow: bool = False) -> bytes:
        """Convert a stored value to bytes."""
        return bytes(value)

    def deflate(self, value: Any, rethrow: bool = False) -> bytes:
        """Convert bytes to the value to store."""
        return bytes(value)


_SCALARS: dict[object, Any] = {
    str: neomodel.StringProperty,
    bool: neomodel.BooleanProperty,
    int: neomodel.IntegerProperty,
    float: neomodel.FloatProperty,
    datetime: neomodel.DateTimeProperty,
    bytes: BytesProperty,
}


class Owned(neomodel.StructuredNode):
    """A node of one user. Its `ag_key` starts with the hash of their name."""

    __abstract_node__ = True
    # Keeps these labels out of neomodel's main registry, where the host program may use them too.
    __target_databases__: ClassVar = ["affectgraph"]

    ag_key = neomodel.StringProperty(unique_index=True)
    ag_user = neomodel.StringProperty()


def _property_for(annotation: Any) -> Any:
    """Return the neomodel property for a field's type. What Neo4j has no type for is JSON."""
    origin = get_origin(annotation)
    arguments = [argument for argument in get_args(annotation) if argument is not NoneType]
    if origin is Literal:
        return neomodel.StringProperty()
    if origin in (Annotated, Union, UnionType):
        return _property_for(arguments[0])
    if origin is tuple and arguments[0] in _SCALARS and arguments[-1] is ...:
        return neomodel.ArrayProperty(_property_for(arguments[0]))
    if annotation in _SCALARS:
        return _SCALARS[annotation]()
    return neomodel.JSONProperty(ensure_ascii=False)


@cache
def _properties(kind: type[Record]) -> list[tuple[str, str, Any]]:
    """Return each stored field of a record: its name, its property's name, and that property."""
    found = []
    for name, field in kind.model_fields.items():
        if name not in _NOT_STORED.get(kind, ()):
            stored_as = _STORED_AS.get(f"{_LABELS.get(kind)}.{name}") or _STORED_AS.get(name, name)
            found.append((name, stored_as, _property_for(field.annotation)))
    return found


@cache
def _json_fields(kind: type[Record]) -> set[str]:
    """Return the fields of a record that are stored as JSON."""
    return {name for name, _, one in _properties(kind) if isinstance(one, neomodel.JSONProperty)}


@cache
def node_classes() -> list[Any]:
    """Return a neomodel class for each label, with the properties of its record."""
    declared = {
        label: {stored_as: one for _, stored_as, one in _properties(kind)}
        for kind, label in _LABELS.items()
    }
    labels = [*declared, *_PLAIN_LABELS]
    return [type(label, (Owned,), declared.get(label, {})) for label in labels]


def erasable_labels() -> list[str]:
    """Return the labels of a user's own nodes, but for the scenarios and the persona."""
    return sorted({*_LABELS.values(), *_PLAIN_LABELS} - {"Scenario", "Persona", *_LASTING_LABELS})


def constraints() -> list[str]:
    """Return the statements that create the uniqueness constraints."""
    return [
        f"CYPHER 25 CREATE CONSTRAINT ag_{node.__label__.lower()}_{name.removeprefix('ag_')} "
        f"IF NOT EXISTS FOR (n:{node.__label__}) REQUIRE n.{name} IS UNIQUE"
        for node in node_classes()
        for name, field in node.defined_properties(aliases=False, rels=False).items()
        if field.unique_index
    ]


def deflate(record: Record) -> Row:
    """Convert a record to the properties that store it."""
    nested = _json_fields(type(record))
    values = record.__dict__ | (record.model_dump(mode="json", include=nested) if nested else {})
    return {
        stored_as: None if values[name] is None else converter.deflate(values[name])
        for name, stored_as, converter in _properties(type(record))
    }


def inflate(kind: type[R], stored: Mapping[str, Any], **extra: Any) -> R:
    """Make a record from stored properties, and from the `extra` fields that are not stored."""
    values = {
        name: converter.inflate(stored[stored_as])
        for name, stored_as, converter in _properties(kind)
        if stored.get(stored_as) is not None
    }
    return kind.model_validate(values | extra)


def inflate_edge(stored: Mapping[str, Any]) -> Edge:
    """Make an edge from its stored properties and its ends."""
    return inflate(Edge, stored, source=stored["source"], target=stored["target"])


def pack_mood(mood: Mood) -> list[float]:
    """Pack a mood as four values, four baselines, the time (-1 for none) and `falling`."""
    return [
        *mood.values,
        *mood.baselines,
        -1.0 if mood.at is None else mood.at,
        float(mood.falling),
    ]


def mood_row(mood: Mood) -> Row:
    """Return the properties of a mood: the packed one, and its values by name for plain Cypher."""
    return {"mood": pack_mood(mood), **dict(zip(DIMENSIONS, mood.values, strict=True))}


def unpack_mood(packed: Sequence[float]) -> Mood:
    """Reverse `pack_mood`."""
    at = None if packed[8] < 0 else packed[8]
    return Mood(tuple(packed[:4]), tuple(packed[4:8]), at, bool(packed[9]))


class Rows:
    """Makes one user's rows: a record's properties, with its key and what the indexes need.

    Some values are repeated in a form that plain Cypher can read. No read of ours uses those.
    """

    def __init__(self, user: str) -> None:
        self.user = user
        self.owner = hashlib.sha256(user.encode()).hexdigest()[:24]

    @staticmethod
    def log_prefix(scenario_id: str) -> str:
        """Return the key prefix of a scenario's log entries."""
        return f"{digest(scenario_id)}:"

    def _row(self, record: Record, key: str, **extra: Any) -> Row:
        return deflate(record) | extra | {"ag_key": self.owner + key, "ag_user": self.user}

    def scenario(self, scenario: StoredScenario) -> Row:
        """Make a scenario's row."""
        shut = scenario.closed_at or scenario.cold
        open_in = None if shut else self.owner + domain_node(scenario.domain)
        return self._row(
            scenario,
            scenario_node(scenario.id),
            last_active=scenario.last_at.astimezone(UTC),
            strongest=scenario.tally.strongest,
            ag_open_in=open_in,
            ag_temporary=self.owner if scenario.temporary_at else None,
            last_segment=scenario.tally.segments - 1,
            last_topic=scenario.tally.topics - 1,
            ag_teaching=self.owner if any(scenario.activity.taught) else None,
            ag_citing=self.owner if scenario.cites else None,
            ag_session=self.owner if scenario.tally.changes else None,
        )

    def belief(self, belief: Belief) -> Row:
        """Make a belief's row."""
        return self._row(belief, belief.id)

    def verdict(self, verdict: Verdict) -> Row:
        """Make a verdict's row."""
        return self._row(verdict, verdict.id)

    def teaching(self, teaching: Teaching) -> Row:
        """Make a teaching's row."""
        return self._row(teaching, teaching.id)

    def note(self, note: LessonNote) -> Row:
        """Make a lesson note's row."""
        return self._row(note, note.id)

    def place(self, scenario: StoredScenario) -> Row:
        """Make the row that attaches a scenario to its domain and parent."""
        key = self.owner + scenario_node(scenario.id)
        return {"key": key, "domain": scenario.domain, "parent": scenario.parent}

    def persona(self, persona: StoredPersona) -> Row:
        """Make the persona's row."""
        return self._row(persona, "")

    def domain(self, domain: Domain) -> Row:
        """Make a domain's row."""
        return self._row(domain, domain_node(domain.name))

    def event(self, event: Event, annotation: StoredAnnotation | None = None) -> Row:
        """Make an event's row. With no annotation, saving it deletes the stored one."""
        return self._row(event, event.id, ag_annotation=annotation and list(annotation))

    def emotion(self, emotion: Emotion) -> Row:
        """Make an emotion's row."""
        label = self.owner + emotion.label
        plain = {f"gap_{name}": value for name, value in emotion.gap} | {
            "time": emotion.at.astimezone(UTC)
        }
        return self._row(
            emotion, emotion.id, ag_label=label, strength=abs(emotion.valence), **plain
        )

    def expectation(self, expectation: Expectation, due: float | None = None) -> Row:
        """Make an expectation's row."""
        return self._row(expectation, expectation.id, due=due)

    def segment(self, segment: Segment, *, growing: bool = False) -> Row:
        """Make a segment's row. A `growing` one is kept out of the search indexes."""
        key, vector = f"{scenario_node(segment.scenario_id)}#{segment.number}", segment.vector()
        if not growing:
            return {"segment": self._row(segment, key, ag_owner=self.owner), "vector": vector}
        own = {"growing_terms": segment.terms, "growing_vector": vector}
        return {"segment": self._row(segment, key, ag_owner=None, ag_terms=None, **own)}

    def topic(self, topic: StoredTopic) -> Row:
        """Make a topic's row."""
        return self._row(topic, f"{scenario_node(topic.scenario_id)}#{topic.number}")

    def entry(self, entry: LogEntry) -> Row:
        """Make a log entry's row."""
        touched = [scenario_node(entry.scenario_id), *(r.node for r in entry.reached)]
        reaches = [1.0, *(r.reach for r in entry.reached)]
        passes = self.owner if any(not r.changed for r in entry.reached) else None
        key = f"{self.log_prefix(entry.scenario_id)}{entry.number}"
        return self._row(entry, key, nodes=touched, reaches=reaches, ag_passing=passes)

    @staticmethod
    def edge(edge: Edge) -> Row:
        """Make an edge's row."""
        stored = deflate(edge) | {"time": edge.at.astimezone(UTC)}
        return {"source": edge.source, "target": edge.target, "edge": stored}
