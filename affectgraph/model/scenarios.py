"""Scenarios, their segments, domains and the persona, as they are stored."""

from collections import Counter
from datetime import UTC, datetime, tzinfo
from typing import Any, Literal, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray
from pydantic import AliasChoices, Field

from affectgraph.errors import NotFoundError
from affectgraph.model.activity import Activity
from affectgraph.model.base import Record
from affectgraph.model.beliefs import Boundary
from affectgraph.model.events import LABELS, Emotion, Label, Spoken, Whose
from affectgraph.model.signals import StoredRules

DERIVED = 10
"""The version of all that derives and redacts: the rules, the patterns and the built-in models.

Raise it with any change to those. Every memory then brings itself up to date.
"""

Ending = Literal["resolved", "unresolved", "moved_on", "smooth"]
Highlight = Literal["swearing", "shouting", "praise", "false_claim", "repetition"]
WARNINGS: tuple[Spoken, ...] = ("leaving", "asked_for_person", "distrust")

SUCCEEDED = frozenset({"completed", "done", "resolved", "succeeded", "fixed"})
FAILED = frozenset({"failed", "abandoned"})
BLOCKED = frozenset({"blocked", "stuck", "error"})
FINAL = SUCCEEDED | FAILED | {"cancelled"}

Array = NDArray[np.float32]

TEXT, SAID, GIVEN, APPRAISED = range(4)
"""Kinds of point: other text, a message of the user's, an injected emotion, one of the agent's.

Only the first two have a vector.
"""

_SINKS = {"user": 0.4, "agent": 0.2}

POINT = np.dtype(
    [
        ("position", "<i4"),
        ("at", "<f8"),
        ("kind", "u1"),
        ("valence", "<f2"),
        ("mix", "<f2", len(LABELS)),
    ]
)


class Segment(Record):
    """A few turns of a scenario, as recall searches them.

    `points` packs a POINT row for each text or emotion, and `vectors` an int8 vector for each text.
    `terms` holds each term between spaces, repeated by its weight. `project` is the topic's.
    A segment with a `topic` holds no turns, but what a note says of the topic with that number.
    """

    scenario_id: str
    number: int
    started_at: datetime
    ended_at: datetime
    turns: int = 0
    terms: str = ""
    points: bytes = Field(b"", validation_alias=AliasChoices("points", "moments"))
    vectors: bytes = b""
    project: str | None = None
    topic: int | None = None

    def vectors_by_position(self) -> dict[int, bytes]:
        """Return the packed vector of each event that has one."""
        if self.topic is not None:
            return {}
        points = np.frombuffer(self.points, POINT)
        positions = points["position"][points["kind"] <= SAID].tolist()
        width = len(self.vectors) // max(len(positions), 1)
        return {at: self.vectors[i * width : (i + 1) * width] for i, at in enumerate(positions)}

    def vector(self) -> list[float] | None:
        """Return the mean direction of the segment's texts, for the vector index."""
        count = int((np.frombuffer(self.points, POINT)["kind"] <= SAID).sum())
        if not count:
            return None
        mean = unpack(self.vectors, len(self.vectors) // count).sum(axis=0)
        return [float(x) for x in mean] if mean.any() else None


def join_terms(counts: Counter[str]) -> str:
    """Write each term between spaces, as many times as its count."""
    return "".join(f" {term} " * count for term, count in counts.items())


def felt_term(label: str) -> str:
    """Return the search term for a feeling, so that one lookup covers a topic and a feeling."""
    return f"felt_{label}"


def pack(vector: Array) -> bytes:
    """Quantise a vector to a byte a number, which keeps its direction to a cosine of 0.9999."""
    scale = 127 / max(float(np.abs(vector).max()), 1e-9)
    return np.round(vector * scale).astype(np.int8).tobytes()


def unpack(packed: bytes, width: int) -> Array:
    """Unpack vectors into rows of length one."""
    rows = np.frombuffer(packed, np.int8).reshape(-1, width).astype(np.float32)
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-9)[:, None]
    return rows


def _was(name: str, stored_as: str) -> AliasChoices:
    """Accept a field under the other name that cold files and exports of format 1 give it."""
    return AliasChoices(name, stored_as)


class Scenario(Record):
    """A stretch of work or conversation."""

    id: str
    title: str = ""
    type: str = "conversation"
    domain: str = "general"
    state: str = "in_progress"
    ending: Ending = "smooth"
    context: Any = None
    parent: str | None = None
    source: str | None = None
    opened_at: datetime
    last_at: datetime
    closed_at: datetime | None = None
    pinned: bool = False
    cold: bool = False
    project: str | None = None
    branch: str | None = None
    client: str | None = None


class Noted(NamedTuple):
    """The time and position of a scenario's latest message to show a sign."""

    at: datetime
    position: int


class Tally(Record):
    """Running counts. They hold no text and stay hot, so the persona never needs a cold file.

    `highlights` has, for each kind, its count, and the strength and position of the strongest.
    `negative_at` is when `negative` last grew.
    """

    events: int = 0
    segments: int = 0
    topics: int = 0
    user_messages: int = 0
    user_words: int = 0
    chinese_messages: int = 0
    technical_messages: int = 0
    tool_failures: int = 0
    interrupts: int = 0
    rejections: int = 0
    corrections: int = 0
    emotions: int = 0
    valence: float = 0
    valence_squared: float = 0
    negative: float = 0
    negative_at: datetime | None = None
    agent_negative: float = Field(0, validation_alias=_was("agent_negative", "strain"))
    strongest: float = 0
    met: int = 0
    missed: int = 0
    verdicts: int = 0
    changes: int = 0
    felt: tuple[float, ...] = (0.0,) * len(LABELS)
    highlights: dict[str, tuple[int, float, int]] = {}
    signs: dict[Spoken, Noted] = {}

    @property
    def warns(self) -> bool:
        """Return whether the scenario has a sign that an agent is briefed about."""
        return any(kind in self.signs for kind in (*WARNINGS, "crisis"))

    def sums(self, sign: int = 1) -> dict[str, float]:
        """Return what the scenario adds to the persona's sums, or with `sign` -1 takes away."""
        names = ["emotions", "valence", "met", "missed", "user_messages", "corrections"]
        sums = {name: sign * getattr(self, name) for name in names}
        return sums | {"warnings": sign * int(self.warns)}


class Streaks(Record):
    """What the next event is appraised against. A new topic starts most of them afresh.

    `upset` says that the work is in trouble, and `worried` that the user feels bad about something
    else. `heated` marks a complaint that was repeated or showed feeling. `doubt` is how likely the
    user's last message was a correction. `claimed`, `asked` and `midway` are of the agent's last
    reply, and `checked` says that a test or commit has passed since the trouble. `person` is whom
    the user last spoke of.
    """

    failures: dict[str, int] = {}
    stops: int = 0
    corrections: int = 0
    just_stopped: bool = False
    replied: bool = False
    upset: bool = False
    ever_upset: bool = False
    worked_since_upset: bool = False
    worried: bool = False
    heated: bool = False
    doubt: float = 0
    claimed: bool = False
    asked: bool = False
    midway: bool = False
    checked: bool = False
    failing: Literal["", "tool", "check", "agent"] = ""
    met_by_word: bool = False
    parted: bool = False
    concern: bool = False
    crisis: bool = False
    person: str = ""


class LastEmotion(Record):
    """A scenario's latest emotion: the end of its chain."""

    id: str
    at: datetime
    label: Label
    valence: float
    arousal: float
    gap_type: str


class Cost(Record):
    """What a topic or a scenario has cost, as its edges carry it.

    It is the user's worst feeling, or else the agent's, and its `valence` sinks with each bad one.
    Work that had none leaves its latest feeling.
    """

    whose: Whose
    label: Label
    valence: float
    arousal: float
    gap_type: str
    worst: float

    def carried(self) -> dict[str, Any]:
        """Return the fields of an edge."""
        return self.model_dump(exclude={"worst"})


def cost_after(cost: Cost | None, felt: Emotion) -> Cost:
    """Add an emotion to a cost."""
    fields = felt.model_dump(include={"whose", "label", "valence", "arousal"})
    own = Cost(**fields, gap_type=felt.gap.type, worst=felt.valence)
    if cost is None or cost.valence >= 0:
        return own
    if felt.valence >= 0:
        return cost
    worse = max(cost, own, key=lambda one: (one.whose == "user", -one.worst))
    sunk = cost.valence + _SINKS[felt.whose] * felt.valence * (1 + cost.valence)
    return worse.model_copy(update={"valence": round(min(sunk, felt.valence), 9)})


class StoredScenario(Scenario):
    """A scenario with all that is kept about it between events.

    `fixed` names the fields that inference must leave alone, and `corrected` those that only
    another correction may change. `touched_at` is the time of its latest event of any kind, and is
    missing in format 1. `keywords` are of the user's first real message, and `files` of tool calls.
    `given_branch` is the branch that the source last named. A command may have left it since.

    `temporary_at` is set while it holds a temporary belief. `cites` names the other scenarios
    that its beliefs or its note draw on, and `traits` those behind each of its trait candidates.
    `noted` counts the user's messages that its note covers, and `refused_notes` the failed tries.
    `by_turn` says that its last chat messages came as one turn, with none of the history.
    `derived` is the DERIVED that it was derived with, and 0 in formats 1 and 2. `awaits_links` is
    set while it is up to date and its predecessors may not be.
    """

    tally: Tally = Tally()
    streaks: Streaks = Streaks()
    activity: Activity = Activity()
    cost: Cost | None = None
    last_emotion: LastEmotion | None = Field(None, validation_alias=_was("last_emotion", "left"))
    fixed: tuple[str, ...] = Field((), validation_alias=_was("fixed", "settled"))
    corrected: tuple[str, ...] = ()
    touched_at: datetime | None = None
    last_reply: str = ""
    given_branch: str = ""
    keywords: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    pending: int = 0
    temporary_at: datetime | None = None
    cites: tuple[str, ...] = ()
    traits: dict[str, list[str]] = {}
    by_turn: bool = False
    noted: int = 0
    refused_notes: int = 0
    derived: int = 0
    awaits_links: bool = False

    def public(self) -> Scenario:
        """Return the scenario without its internal fields."""
        return Scenario(**{name: getattr(self, name) for name in Scenario.model_fields})


class Domain(Record):
    """A kind of work. A message with one of its `keywords` is filed under it."""

    name: str
    keywords: tuple[str, ...] = ()


class KnownProject(Record):
    """The folders that a project was seen in, the latest last, and what identifies its repository.

    A project that is only a name has neither.
    """

    folders: tuple[str, ...] = ()
    remote: str = ""
    roots: tuple[str, ...] = ()


class Rederiving(Record):
    """How far a rederive has got. It redoes the scenarios touched `since`, or with None all.

    With `only`, it redoes just those scenarios, as some of their text was erased.
    """

    since: datetime | None
    only: tuple[str, ...] = ()
    stage: Literal["queue", "apply"] = "queue"
    after: str = ""


class StoredPersona(Record):
    """The user's node: the write lock, and the sums that every write needs.

    `rules` are the rules in force, and `reader` the reader that they were applied with. `derived`
    is the DERIVED that all scenarios have reached, and `converted` the one that the persona has.
    `files_to_delete` are cold files that nothing points to any more. `stale` says that the moods
    are yet to be replayed from the log. `erasing` and `rederiving` are set during those jobs.
    `taught` changes whenever the lessons may have, so that a process can keep them until then.
    `last_write` changes with every write. `early` is only read by the upgrade from format 2.
    `note_calls` and `note_tokens` are what notes have cost, and `day_tokens` is the part of that
    spent at an endpoint on `spending_day`. `promised` is set once the agent has made a promise.
    """

    signals: int = 0
    segments: int = 0
    cold: int = 0
    emotions: int = 0
    valence: float = 0
    met: int = 0
    missed: int = 0
    user_messages: int = 0
    corrections: int = 0
    warnings: int = 0
    next_due: datetime | None = None
    encoder: str | None = None
    width: int = 0
    type_domains: dict[str, str] = {}
    rules: StoredRules | None = None
    derived: int = 1
    converted: int = 0
    reader: str | None = None
    cold_folder: str = ""
    files_to_delete: tuple[str, ...] = ()
    stale: bool = False
    erasing: bool = False
    rederiving: Rederiving | None = None
    early: dict[str, Any] | None = None
    boundaries: tuple[Boundary, ...] = ()
    taught: str = ""
    last_write: str = ""
    projects: dict[str, KnownProject] = {}
    note_calls: int = 0
    note_tokens: int = 0
    day_tokens: int = 0
    spending_day: str = ""
    promised: bool = False
    timezone: str | None = None
    usual_timezone: str | None = None

    @property
    def zone(self) -> tzinfo:
        """Return the zone that was set for the user, or else that of the last write's settings."""
        return ZoneInfo(name) if (name := self.timezone or self.usual_timezone) else UTC

    @property
    def is_outdated(self) -> bool:
        """Return whether an earlier release may have derived some of the memory."""
        return self.derived < DERIVED

    @property
    def is_incomplete(self) -> bool:
        """Return whether a job must be finished before any call can be answered."""
        is_unconverted = self.is_outdated and self.converted < DERIVED
        return self.erasing or self.rederiving is not None or is_unconverted

    def is_due(self, now: datetime) -> bool:
        """Return whether a deadline has passed that no write has applied yet."""
        return self.next_due is not None and self.next_due < now


def no_scenario(scenario_id: str) -> NotFoundError:
    """Make the error for an unknown scenario id."""
    return NotFoundError(f"There is no scenario {scenario_id!r}. `affectgraph list` shows the ids.")


def no_event(scenario_id: str, event_id: str) -> NotFoundError:
    """Make the error for an event id that a scenario does not have."""
    return NotFoundError(
        f"The scenario {scenario_id!r} has no event {event_id!r}. "
        "`affectgraph show --all` lists the ids."
    )
