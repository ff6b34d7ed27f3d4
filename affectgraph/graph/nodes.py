"""The graph's shape, declared in neomodel.

neomodel's connection is never opened: these classes convert properties and give the uniqueness
constraints, and queries go through the driver. neomodel reserves `id`, so that is stored as `uid`.
A field with a `db_property` keeps the name that format 1 stored it under.
"""

from typing import Any, ClassVar

from neomodel import (
    ArrayProperty,
    BooleanProperty,
    DateTimeProperty,
    FloatProperty,
    IntegerProperty,
    JSONProperty,
    Relationship,
    RelationshipTo,
    StringProperty,
    StructuredNode,
    StructuredRel,
)
from neomodel.properties import Property


class BytesProperty(Property[bytes]):
    """A byte string, which neomodel has no property for."""

    def inflate(self, value: Any, rethrow: bool = False) -> bytes:
        return bytes(value)

    def deflate(self, value: Any, rethrow: bool = False) -> bytes:
        return bytes(value)


def _json(**options: Any) -> JSONProperty:
    return JSONProperty(ensure_ascii=False, **options)


class EmotionEdge(StructuredRel):
    """From one scenario to another, with the feeling that was carried over."""

    relation = StringProperty()
    label = StringProperty()
    valence = FloatProperty()
    arousal = FloatProperty()
    weight = FloatProperty()
    gap_type = StringProperty()
    at = DateTimeProperty()
    reason = StringProperty()
    source_topic = IntegerProperty()
    target_topic = IntegerProperty()


class Related(StructuredRel):
    """Between two domains: how far signals carry."""

    weight = FloatProperty()


class Owned(StructuredNode):
    """A node of one user. Its `ag_key` starts with the hash of their name."""

    __abstract_node__ = True
    # Keeps these labels out of neomodel's main registry, where the host program may use them too.
    __target_databases__: ClassVar = ["affectgraph"]

    ag_key = StringProperty(unique_index=True)
    ag_user = StringProperty()


class Event(Owned):
    """One entry of a scenario's history. `ag_annotation` is a producer and its JSON."""

    uid = StringProperty()
    scenario_id = StringProperty()
    kind = StringProperty()
    at = DateTimeProperty()
    position = IntegerProperty()
    role = StringProperty()
    name = StringProperty()
    text = StringProperty()
    is_error = BooleanProperty()
    source = StringProperty()
    data = _json()
    reading = _json()
    unread = BooleanProperty()
    raw_reading = _json()
    reader = StringProperty()
    title = StringProperty()
    domain = StringProperty()
    usual_domain = StringProperty()
    project = StringProperty()
    branch = StringProperty()
    client = StringProperty()
    target = StringProperty()


class Emotion(Owned):
    """Also holds `ag_label` and `strength`, the keys of its index."""

    uid = StringProperty()
    scenario_id = StringProperty()
    event_id = StringProperty()
    at = DateTimeProperty()
    position = IntegerProperty()
    segment = IntegerProperty()
    whose = StringProperty()
    label = StringProperty()
    valence = FloatProperty()
    arousal = FloatProperty()
    mix = ArrayProperty(FloatProperty())
    about_agent = BooleanProperty()
    gap = _json()
    decay_rate = FloatProperty()

    following = RelationshipTo("Emotion", "NEXT")


class Expectation(Owned):
    """Also holds `due` while the clock has something left to say about it."""

    uid = StringProperty()
    scenario_id = StringProperty()
    state = StringProperty()
    at = DateTimeProperty()
    after = DateTimeProperty()
    by = DateTimeProperty()
    confidence = FloatProperty()
    constraints = _json()
    outcome = StringProperty()
    settled_at = DateTimeProperty()
    revisions = IntegerProperty()
    troubled = BooleanProperty()
    worried = BooleanProperty()
    promise = StringProperty()


class Topic(Owned):
    """A stretch of a scenario that is about one thing."""

    scenario_id = StringProperty()
    number = IntegerProperty()
    title = StringProperty()
    first = IntegerProperty()
    last = IntegerProperty()
    started_at = DateTimeProperty()
    ended_at = DateTimeProperty()
    ending = StringProperty()
    gap = _json()
    fix = _json()
    feeling = StringProperty()
    turns = IntegerProperty()
    title_worth = FloatProperty()
    felt = FloatProperty()
    keywords = ArrayProperty(StringProperty())
    last_words = ArrayProperty(StringProperty())
    vector = BytesProperty()
    target = StringProperty()
    trouble = _json()
    overcome = _json()
    longest_before = IntegerProperty()
    resolved_before = BooleanProperty()
    words = StringProperty()
    continues = BooleanProperty()
    project = StringProperty()
    last_emotion = _json()


class Segment(Owned):
    """Also holds `ag_owner` for the full-text index, and `ag_vector_<width>`.

    The one that is growing has `growing_terms` and `growing_vector` instead of those and `terms`.
    """

    scenario_id = StringProperty()
    number = IntegerProperty()
    started_at = DateTimeProperty()
    ended_at = DateTimeProperty()
    turns = IntegerProperty()
    terms = StringProperty(db_property="ag_terms")
    points = BytesProperty(db_property="moments")
    vectors = BytesProperty()
    project = StringProperty()


class Belief(Owned):
    """What the gate let through."""

    uid = StringProperty()
    scenario_id = StringProperty()
    type = StringProperty()
    proposition = StringProperty()
    confidence = FloatProperty()
    evidence = ArrayProperty(StringProperty())
    sources = _json()
    scope = StringProperty()
    sensitivity = StringProperty()
    status = StringProperty()
    at = DateTimeProperty()
    turn = IntegerProperty()
    denial = BooleanProperty()


class Verdict(Owned):
    """One ruling of the gate."""

    uid = StringProperty()
    scenario_id = StringProperty()
    at = DateTimeProperty()
    number = IntegerProperty()
    outcome = StringProperty()
    rule = StringProperty()
    reason = StringProperty()
    type = StringProperty()
    proposition = StringProperty()
    sources = _json()


class Teaching(Owned):
    """One time that a lesson was given. It stays hot when its scenario goes cold."""

    uid = StringProperty()
    text = StringProperty()
    kind = StringProperty()
    subject = StringProperty()
    chance = FloatProperty()
    clarity = FloatProperty()
    vector = BytesProperty()
    at = DateTimeProperty()
    by = StringProperty()
    scenario_id = StringProperty()
    event_id = StringProperty()
    project = StringProperty()
    cost = FloatProperty()
    corrected = BooleanProperty()
    rewords = ArrayProperty(StringProperty())


class LessonNote(Owned):
    """When a sentence was dropped or first briefed, under a hash of it."""

    uid = StringProperty()
    dropped_at = DateTimeProperty()
    briefed_at = DateTimeProperty()


class Stub(Owned):
    """The one segment that a cold scenario keeps. Its properties are a Segment's."""


class Domain(Owned):
    """Also holds `mood`: see `codec.pack_mood`."""

    name = StringProperty()
    keywords = ArrayProperty(StringProperty())

    related = Relationship("Domain", "RELATED", model=Related)


class Scenario(Owned):
    """Also holds `mood`, `last_segment`, `last_topic`, `recalled_at`, `encoded_by`, and index keys.

    Those are `ag_open_in`, its domain's key until it is closed; `ag_temporary` while it holds a
    temporary belief; `ag_citing` if its beliefs cite others; and `ag_session` if it holds
    runtime state.

    A cold one has `cold_file`, `cold_sha256`, `cold_bytes`, its events' fingerprints in `seen`,
    and the marks of its first and last messages in `ends`.
    """

    uid = StringProperty()
    title = StringProperty()
    type = StringProperty()
    domain = StringProperty()
    state = StringProperty()
    ending = StringProperty()
    context = _json()
    parent = StringProperty()
    source = StringProperty()
    opened_at = DateTimeProperty()
    last_at = DateTimeProperty()
    closed_at = DateTimeProperty()
    pinned = BooleanProperty()
    cold = BooleanProperty()
    tally = _json()
    streaks = _json()
    project = StringProperty()
    branch = StringProperty()
    client = StringProperty()
    last_emotion = _json(db_property="left")
    fixed = ArrayProperty(StringProperty(), db_property="settled")
    corrected = ArrayProperty(StringProperty())
    touched_at = DateTimeProperty()
    last_reply = StringProperty()
    keywords = ArrayProperty(StringProperty())
    files = ArrayProperty(StringProperty())
    pending = IntegerProperty()
    temporary_at = DateTimeProperty()
    cites = ArrayProperty(StringProperty())
    traits = _json()
    by_turn = BooleanProperty()
    derived = IntegerProperty()
    awaits_links = BooleanProperty()

    edges = RelationshipTo("Scenario", "EMOTION_EDGE", model=EmotionEdge)
    part_of = RelationshipTo("Scenario", "PART_OF")
    in_domain = RelationshipTo(Domain, "IN_DOMAIN")
    events = RelationshipTo(Event, "HAS_EVENT")
    emotions = RelationshipTo(Emotion, "FELT")
    expectations = RelationshipTo(Expectation, "EXPECTS")
    segments = RelationshipTo(Segment, "HAS_SEGMENT")
    topics = RelationshipTo(Topic, "HAS_TOPIC")
    beliefs = RelationshipTo(Belief, "BELIEVES")
    verdicts = RelationshipTo(Verdict, "RULED")
    teachings = RelationshipTo(Teaching, "TAUGHT")


class Persona(Owned):
    """Also holds `writes`, which a transaction raises to take the user's lock."""

    signals = IntegerProperty()
    segments = IntegerProperty()
    cold = IntegerProperty()
    emotions = IntegerProperty()
    valence = FloatProperty()
    met = IntegerProperty()
    missed = IntegerProperty()
    user_messages = IntegerProperty()
    corrections = IntegerProperty()
    warnings = IntegerProperty()
    next_due = DateTimeProperty()
    encoder = StringProperty()
    width = IntegerProperty()
    type_domains = _json()
    rules = _json()
    derived = IntegerProperty()
    reader = StringProperty()
    cold_folder = StringProperty(db_property="shelf")
    files_to_delete = ArrayProperty(StringProperty(), db_property="litter")
    rederiving = _json()
    converted = IntegerProperty()
    early = _json()
    stale = BooleanProperty()
    erasing = BooleanProperty()
    boundaries = _json()
    taught = StringProperty()
    projects = _json()

    growing = RelationshipTo(Segment, "GROWING")


class Signal(Owned):
    """A log entry. Also holds `nodes`, the names of those that it touched.

    It has the index key `ag_passing` if it went through a scenario that was not open.
    """

    number = IntegerProperty()
    at = DateTimeProperty()
    kind = StringProperty()
    scenario_id = StringProperty()
    domain = StringProperty()
    event_id = StringProperty()
    cause = StringProperty()
    targets = _json()
    strength = FloatProperty()
    valence = FloatProperty()
    reached = _json()
    moved = ArrayProperty(FloatProperty())


class Waiting(Owned):
    """A fact that a rederive has yet to apply. The keys sort in the order of applying."""

    payload = StringProperty()


class ImportedFile(Owned):
    """A file that was imported whole, by the hashes of its path and of its size and time."""

    fingerprint = StringProperty()


class Forgotten(Owned):
    """Only a key: the hash of a user, and a mark of something that imports must leave out."""


class Erasure(Owned):
    """That something was erased. It holds hashes, and no `ag_user`."""

    at = DateTimeProperty()
    kind = StringProperty()
    user_hash = StringProperty()
    scenario_hash = StringProperty()
    scenarios = IntegerProperty()


class Revocation(Owned):
    """A token that was revoked. Its key is the token's id."""

    at = DateTimeProperty()


class AffectGraphStore(Owned):
    """One for the whole database."""

    version = IntegerProperty()
    widths = ArrayProperty(IntegerProperty())


def erasable_labels() -> list[str]:
    """The labels of a user's own nodes, but for the scenarios and the persona."""
    lasting = {Forgotten, Erasure, Revocation, AffectGraphStore}
    others = set(Owned.__subclasses__()) - {Scenario, Persona, *lasting}
    return sorted(node.__label__ for node in others)


def constraints() -> list[str]:
    return [
        f"CYPHER 25 CREATE CONSTRAINT ag_{node.__label__.lower()}_{name.removeprefix('ag_')} "
        f"IF NOT EXISTS FOR (n:{node.__label__}) REQUIRE n.{name} IS UNIQUE"
        for node in Owned.__subclasses__()
        for name, field in node.defined_properties(aliases=False, rels=False).items()
        if field.unique_index
    ]
