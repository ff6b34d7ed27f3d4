"""What the calls return."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from affectgraph.model.base import Record
from affectgraph.model.events import Edge, Emotion, Event, Expectation, Gap
from affectgraph.model.notes import Note
from affectgraph.model.recall import Evidence
from affectgraph.model.scenarios import Scenario
from affectgraph.model.signals import Dimension, Reached, paths
from affectgraph.model.topics import Fix, Topic


class Values(Record):
    """The four dimensions of a state, each from 0 to 1."""

    trust: float
    satisfaction: float
    patience: float
    expectation: float


class Family(Record):
    """A parent's descendants: their recency-weighted mean, and the one with the least trust."""

    descendants: int
    aggregate: Values
    worst_id: str
    worst: Values


class State(Values):
    """A mood at one time. `falling` says that the last signal to move satisfaction lowered it."""

    at: datetime
    scenario_id: str | None = None
    domain: str
    falling: bool = False
    family: Family | None = None


class Reach(Record):
    """A node that a signal changed. `path` runs from the source to it."""

    kind: Literal["scenario", "domain"]
    id: str
    reach: float
    path: list[str]


def reaches(reached: Sequence[Reached]) -> list[Reach]:
    """List the nodes that a signal changed, each with its path."""
    routes = paths(reached)
    return [
        Reach(
            kind="scenario" if r.node[0] == "s" else "domain",
            id=r.node[2:],
            reach=r.reach,
            path=routes[r.node],
        )
        for r in reached
        if r.changed
    ]


class EraseRequest(Record):
    """The user's request to have a topic forgotten, and the stored `events` that speak of it."""

    topic: str
    scenario_id: str | None
    at: datetime
    events: list[Evidence] = []


class Update(Record):
    """What one write did. `new` is false when its event id had been seen, and nothing changed."""

    event_id: str
    scenario_id: str | None
    new: bool = True
    emotions: list[Emotion] = []
    expectation: Expectation | None = None
    reached: list[Reach] = []
    cut: bool = False
    state: State | None = None
    erase_requests: list[EraseRequest] = []


class CrossSection(Scenario):
    """A scenario with all that belongs to it, and its state."""

    events: list[Event]
    expectations: list[Expectation]
    emotions: list[Emotion]
    edges: list[Edge]
    topics: list[Topic] = []
    note: Note | None = None
    children: list[str]
    affect: State


class ThreadPart(Scenario):
    """One scenario of a thread, with its topics on that problem. `edge` is what leads to it."""

    topics: list[Topic]
    gap: Gap | None
    fix: Fix | None
    edge: Edge | None


class Project(Record):
    """A repository, folder or name that scenarios belong to. `folder` is where it was last seen."""

    name: str
    scenarios: int
    last_at: datetime
    folder: str | None = None


class TrustPoint(Record):
    """A domain's trust at one time."""

    at: datetime
    trust: float


class DomainSummary(Record):
    """A domain with its relations, its size and its state."""

    name: str
    keywords: list[str]
    related: dict[str, float]
    scenarios: int
    state: State


class Skipped(Record):
    """A file, or one line of it, that an import left out. `error` is false for the expected."""

    path: str
    line: int | None = None
    reason: str
    error: bool = True


class Found(Record):
    """A file that a dry run would read."""

    path: str
    format: str
    scenarios: int
    events: int


class Revivable(Record):
    """What an export holds that was erased here, and was left out. `revive` brings it back."""

    path: str
    scenarios: int = 0
    messages: int = 0
    lessons: int = 0
    boundaries: int = 0


class ImportReport(Record):
    """What an import added. Each count is of what was new. `notes` says what was assumed.

    A dry run counts all that the files hold, without asking the store, and fills `found`.
    `lessons` counts the taught ones of an export, and `users` each user's new scenarios.
    """

    files: int = 0
    scenarios: int = 0
    events: int = 0
    user_messages: int = 0
    tool_failures: int = 0
    interrupts: int = 0
    rejections: int = 0
    emotions: int = 0
    unread: int = 0
    skipped: list[Skipped] = []
    notes: list[str] = []
    found: list[Found] = []
    lessons: int = 0
    users: dict[str, int] = {}
    revivable: list[Revivable] = []

    def __add__(self, other: "ImportReport") -> "ImportReport":
        sums = {name: own + getattr(other, name) for name, own in self if name != "users"}
        return ImportReport(**sums, users=Counter(self.users) + Counter(other.users))


class Cause(Record):
    """An event behind a state. `moved` is what remains now of the change that it made."""

    event_id: str
    scenario_id: str
    at: datetime
    cause: str
    quote: str
    moved: dict[Dimension, float]
    reach: float
    path: list[str]


class Strategy(Record):
    """A way to recover from a low state, and why it applies."""

    name: Literal["acknowledge_limitation", "shorten_response", "repair_outcome"]
    reason: str
    actions: list[str]


class Why(Record):
    """A state, the events that account for most of it, and the strategies that it calls for.

    Once all `causes` have faded, `earlier` has what moved it most, and how far it did then.
    """

    state: State
    causes: list[Cause]
    earlier: list[Cause] = []
    strategies: list[Strategy] = []


class Precedent(Record):
    """A similar past scenario: what was said at its worst, and what ended it.

    `verified` is as a `Fix` has it.
    """

    scenario_id: str
    title: str
    at: datetime
    ending: str
    trouble: str | None = None
    ended_by: str | None = None
    verified: bool | None = None


class Advice(Record):
    """How to go on. `prompt` is the block to give a model, or is empty."""

    scenario_id: str
    state: State
    strategies: list[Strategy]
    avoid: list[Precedent]
    prefer: list[Precedent]
    why: list[Cause]
    prompt: str


class Trait(Record):
    """Something lasting about the user, with what shows it."""

    name: str
    value: str
    evidence: str


class Generalisation(Record):
    """A kind of work that tends to go badly or well."""

    subject: str
    total: int
    went_badly: int
    statement: str
    examples: list[str]


class Persona(Record):
    """The user's long-term profile."""

    user: str
    scenarios: int
    emotions: int
    mean_valence: float
    volatility: float
    reliability: float
    baselines: Values
    affinity: dict[str, float]
    traits: list[Trait]
    generalisations: list[Generalisation]


class Maintenance(Record):
    """How many nodes had their plain values stored, and which scenarios were archived."""

    swept: int
    archived: list[str] = []
    erased: int = 0


ErasureKind = Literal["scenario", "user", "retention", "message", "lesson"]


class Erasure(Record):
    """That something was erased. A hash is the first 24 hex digits of the name's SHA-256."""

    at: datetime
    kind: ErasureKind
    user_hash: str
    scenario_hash: str | None = None
    scenarios: int


class BackupReport(Record):
    """What a backup holds, or what restoring it added."""

    users: int
    scenarios: int
    erased_since: int = 0


class Check(Record):
    """One finding of `doctor`."""

    name: str
    ok: bool
    detail: str


class ArchiveReport(Record):
    """What was archived, with the `reasons`. `kept` says why each other scenario was not."""

    archived: list[str]
    reasons: dict[str, str]
    kept: dict[str, str]
    dry_run: bool


class Stats(Record):
    """One user's sizes. `database_bytes` is the local server's, for all users.

    `notes` counts the scenarios that have one. `note_calls` and `note_tokens` are what notes have
    cost: as an endpoint reports it, or else by our estimate. Only an endpoint's count for today.
    """

    hot_scenarios: int
    hot_events: int
    hot_emotions: int
    edges: int
    pinned: int
    cold_scenarios: int
    cold_events: int
    cold_bytes: int
    database_bytes: int | None
    notes: int = 0
    note_calls: int = 0
    note_tokens: int = 0
    note_tokens_today: int = 0
