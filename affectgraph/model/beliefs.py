"""What an agent believes, the gate's verdicts, and what a responding model may see."""

from datetime import datetime
from typing import Literal, get_args

from affectgraph.model.base import Record

Band = Literal["low", "medium", "high"]
BANDS: tuple[Band, ...] = get_args(Band)
BeliefType = Literal[
    "event",
    "current_state",
    "transient_hypothesis",
    "trait_candidate",
    "fact",
    "scene",
    "observation",
]
BoundaryKind = Literal["topic", "gaze", "distance"]
Phase = Literal["casual", "disclosure", "boundary", "closing"]
BodyIntent = Literal[
    "neutral", "attentive", "warm", "concerned", "playful", "give_space", "farewell"
]


class Belief(Record):
    """A proposition that the gate let through.

    `sources` maps each evidence id to its scenario, and `turn` counts the user's messages. A belief
    that rests on a `denial` is never shown, exported or archived.
    """

    id: str
    scenario_id: str
    type: BeliefType
    proposition: str
    confidence: float
    evidence: tuple[str, ...]
    sources: dict[str, str]
    scope: Literal["turn", "session"]
    sensitivity: Band
    status: Literal["active", "resolved", "expired"] = "active"
    at: datetime
    turn: int
    denial: bool = False


class Verdict(Record):
    """The audit's record of one ruling. `belief` is filled only when `propose` returns it."""

    id: str
    scenario_id: str
    at: datetime
    number: int
    outcome: Literal["accepted", "limited", "rejected"]
    rule: str
    reason: str
    type: str
    proposition: str | None = None
    sources: dict[str, str] = {}
    belief: Belief | None = None


class Boundary(Record):
    """A closed topic or behaviour. A text touches it if it holds `needed` of its `terms`.

    It is `named` unless the user only said "that". With `erases`, they asked to have it forgotten.
    """

    kind: BoundaryKind = "topic"
    topic: str = ""
    terms: tuple[str, ...] = ()
    needed: int = 1
    scenario_id: str | None = None
    at: datetime
    named: bool = True
    erases: bool = False

    @property
    def told(self) -> str:
        """Return what a model may be told of the topic, which gives nothing of it away."""
        if self.erases:
            return "what the user has asked to be forgotten"
        return self.topic if self.named else f"what the user closed on {self.at:%Y-%m-%d}"


class AffectBands(Record):
    """The user's latest feeling, too coarse to give anything private away."""

    valence: Literal["negative", "neutral", "positive"] = "neutral"
    energy: Band = "low"
    concern: Band = "low"


class Relationship(Record):
    """How things stand between the user and the agent, in bands."""

    trust: Band
    familiarity: Band
    boundaries: list[str]


class Interaction(Record):
    """Where the conversation is, and whether a boundary is in force."""

    phase: Phase
    boundary: Literal["normal", "active"]


class Fact(Record):
    """A fact that the gate accepted, with the ids of its evidence."""

    fact: str
    source: list[str]


class Said(Record):
    """One line of the dialogue."""

    role: str
    text: str


class PublicView(Record):
    """All that a responding model may see."""

    affect: AffectBands
    relationship: Relationship
    interaction: Interaction
    scene: list[str]
    facts: list[Fact]
    observations: list[str]
    dialogue: list[Said]
    memories: list[str]
    advice: str


class Body(Record):
    """How an embodied agent should look and move while it answers."""

    intent: BodyIntent
    gaze: str
    posture: str
    gesture: str


class Turn(Record):
    """The result of a turn. `faults` fell back to a default; `flagged` names have no source."""

    scenario_id: str
    event_id: str
    phase: Phase
    line: str
    plan: str
    body: Body
    verdicts: list[Verdict]
    flagged: list[str]
    faults: list[str]
    calls: int
    tokens: int
