"""Events, how they are read, and the emotions, edges and expectations that come of them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args

from pydantic import Field

from affectgraph.model.base import Record, Signed, Unit

Label = Literal[
    "frustration",
    "anger",
    "anxiety",
    "disappointment",
    "sadness",
    "embarrassment",
    "guilt",
    "disgust",
    "confusion",
    "anticipation",
    "satisfaction",
    "relief",
    "delight",
    "neutral",
]

# A "mix" is a distribution over the labels in this order. Stored mixes depend on it.
LABELS: tuple[Label, ...] = get_args(Label)

Act = Literal[
    "request",
    "question",
    "correction",
    "trouble",
    "approval",
    "instruction",
    "fact",
    "new_topic",
]
"""What a message does. `training/labelling.md` defines each."""
ACTS: tuple[Act, ...] = get_args(Act)

Spoken = Literal[
    "leaving",
    "hint",
    "staying",
    "came_back",
    "asked_for_person",
    "promise_broken",
    "content",
    "distrust",
    "crisis",
    "safe",
]
"""The signs that a user's message can show. A `hint` of leaving may have an innocent cause."""

Awaited = Literal["money", "goods", "contact", "repair"]
"""The kinds of thing that a promise can be of."""

# The valence and arousal of each label.
PLACES: dict[Label, tuple[float, float]] = {
    "frustration": (-0.7, 0.7),
    "anger": (-0.9, 0.9),
    "anxiety": (-0.65, 0.8),
    "disappointment": (-0.65, 0.35),
    "sadness": (-0.8, 0.25),
    "embarrassment": (-0.6, 0.6),
    "guilt": (-0.65, 0.45),
    "disgust": (-0.8, 0.6),
    "confusion": (-0.4, 0.5),
    "anticipation": (0.45, 0.6),
    "satisfaction": (0.55, 0.3),
    "relief": (0.7, 0.35),
    "delight": (0.9, 0.8),
    "neutral": (0.0, 0.2),
}


Role = Literal["user", "assistant", "tool"]
Whose = Literal["user", "agent"]
Kind = Literal[
    # from a conversation
    "message",
    "interrupt",
    "rejection",
    "title",
    "observation",
    "erased",
    # from a call
    "open",
    "close",
    "transition",
    "expect",
    "signal",
    "feel",
    "link",
    "relate",
    "domain",
    "state",
    "correction",
    "note",
    # from what the user said of a promise, in another scenario
    "settled",
    # from the clock
    "deadline",
]

Relation = Literal["transition", "continues", "link"]


def nearest_label(valence: float, arousal: float) -> Label:
    """Return the label nearest to a point. Those that need a cause, as guilt does, are left out."""
    if abs(valence) < 0.1:
        return "neutral"
    options: tuple[Label, ...] = (
        ("frustration", "anger", "disappointment", "sadness")
        if valence < 0
        else ("anticipation", "satisfaction", "relief", "delight")
    )
    return min(options, key=lambda o: (PLACES[o][0] - valence) ** 2 + (PLACES[o][1] - arousal) ** 2)


def mix_of(label: Label, share: float = 1.0) -> tuple[float, ...]:
    """Return the distribution that gives `share` to one label and the rest to neutral."""
    mix = dict.fromkeys(LABELS, 0.0)
    mix[label] = share
    mix["neutral"] += 1 - share
    return tuple(mix.values())


class Reading(Record):
    """The feeling read from a message. `mix` is a distribution over the labels, in their order.

    `acts` says how likely it is that the message does each thing. A reader may leave it empty.
    """

    label: Label
    valence: Signed
    arousal: Unit
    mix: tuple[float, ...] = Field(min_length=len(LABELS), max_length=len(LABELS))
    intensity: Signed = 0
    about_agent: Unit = 0
    acts: dict[Act, Unit] = {}

    def does(self, act: Act) -> bool:
        """Return whether the message more likely than not does `act`."""
        return self.acts.get(act, 0) >= 0.5

    @classmethod
    def of(
        cls,
        mix: Sequence[float],
        intensity: float = 0,
        about_agent: float = 0,
        acts: Mapping[Act, float] | None = None,
    ) -> "Reading":
        """Make a reading from the labels' weights.

        `intensity` runs from mild (-1) to strong (1).
        """
        total = sum(mix)
        shares = dict(zip(LABELS, (round(share / total, 3) for share in mix), strict=True))
        intensity = round(max(-1.0, min(1.0, intensity)), 3)
        gain = 1 + 0.3 * intensity
        valence = gain * sum(share * PLACES[name][0] for name, share in shares.items())
        arousal = gain * sum(share * PLACES[name][1] for name, share in shares.items())
        # Several kindred feelings together can outweigh a neutral that beats each of them.
        kindred = [name for name in LABELS if PLACES[name][0] * valence > 0]
        felt = kindred and sum(shares[name] for name in kindred) > shares["neutral"]
        return cls(
            label=max(kindred, key=shares.__getitem__) if felt else "neutral",
            valence=round(max(-1.0, min(1.0, valence)), 3),
            arousal=round(min(1.0, arousal), 3),
            mix=tuple(shares.values()),
            intensity=intensity,
            about_agent=round(about_agent, 3),
            acts={act: round(share, 3) for act, share in (acts or {}).items()},
        )


class Event(Record):
    """One entry of the append-only history. Only `position` and `reading` are derived.

    `position` counts within its scenario, and `reading` is the `raw_reading` as it is understood
    after the turns before it. `target` is a tool call's
    command or file, and `usual_domain` the domain that its source mostly has.

    An erased message leaves an event of the kind `erased`, with no text, so that it is not stored
    again. Its `data` holds a hash of its words, as does that of a message erased in part.
    """

    id: str
    scenario_id: str | None = None
    kind: Kind = "message"
    at: datetime
    position: int = 0
    role: Role | None = None
    name: str | None = None
    text: str = ""
    is_error: bool = False
    source: str | None = None
    data: dict[str, Any] = {}
    reading: Reading | None = None
    unread: bool = False
    raw_reading: Reading | None = None
    reader: str | None = None
    title: str | None = None
    domain: str | None = None
    usual_domain: str | None = None
    project: str | None = None
    branch: str | None = None
    client: str | None = None
    target: str | None = None

    @property
    def was_erased(self) -> bool:
        """Return whether the message was erased, in whole or in part."""
        return "erased" in self.data


class Gap(Record):
    """The cause of an emotion: what was expected, and what came instead."""

    type: str
    expected: str
    reality: str


class Appraisal(NamedTuple):
    """A feeling and its cause. It becomes an Emotion when it passes the storage threshold.

    Its signal is as strong as its valence, unless it has a `dose`.
    """

    label: Label
    valence: float
    arousal: float
    gap: Gap
    whose: Whose = "agent"
    about_agent: bool = True
    mix: tuple[float, ...] | None = None
    dose: float | None = None


class Emotion(Record):
    """A feeling that an event caused. `vividness` and `present` are worked out when it is read."""

    id: str
    scenario_id: str
    event_id: str
    at: datetime
    position: int = 0
    segment: int = 0
    whose: Whose
    label: Label
    valence: Signed
    arousal: Unit
    mix: tuple[float, ...]
    about_agent: bool
    gap: Gap
    decay_rate: float
    vividness: float | None = None
    present: str | None = None


class Edge(Record):
    """An Emotion Edge. It carries what its source cost, and says `whose` feeling that was.

    One that `continues` joins two topics, and its `weight` says how related they are.
    """

    source: str
    target: str
    relation: Relation
    label: Label
    valence: Signed
    arousal: Unit
    weight: Unit
    gap_type: str
    at: datetime
    whose: Whose | None = None
    reason: str = ""
    source_topic: int | None = None
    target_topic: int | None = None


class Expectation(Record):
    """A state that a scenario should reach, and how that turned out.

    `promise` holds the agent's words, if a promise opened the expectation, and `awaited` the kind
    of thing. A promise whose time passes with no word from the user is `unconfirmed`.
    """

    id: str
    scenario_id: str
    state: str
    at: datetime
    after: datetime | None = None
    by: datetime | None = None
    confidence: Unit
    constraints: dict[str, str] = {}
    outcome: Literal["pending", "met", "missed", "unconfirmed", "withdrawn"] = "pending"
    settled_at: datetime | None = None
    revisions: int = 0
    troubled: bool = False
    worried: bool = False
    promise: str | None = None
    awaited: Awaited | None = None
