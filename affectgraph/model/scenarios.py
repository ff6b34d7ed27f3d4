"""Scenarios and domains, and what is kept about them between events."""

from datetime import datetime
from typing import Any, Literal

from affectgraph.errors import NotFoundError
from affectgraph.model.base import Record
from affectgraph.model.beliefs import Boundary
from affectgraph.model.labels import LABELS, Label

Ending = Literal["resolved", "unresolved", "moved_on", "smooth"]

SUCCEEDED = frozenset({"completed", "done", "resolved", "succeeded", "fixed"})
FAILED = frozenset({"failed", "abandoned"})
BLOCKED = frozenset({"blocked", "stuck", "error"})
FINAL = SUCCEEDED | FAILED | {"cancelled"}


class Scenario(Record):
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


class Tally(Record):
    """Running counts. They hold no text and stay hot, so the persona never needs a cold file."""

    events: int = 0
    segments: int = 0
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
    strain: float = 0
    strongest: float = 0
    met: int = 0
    missed: int = 0
    verdicts: int = 0
    changes: int = 0
    felt: tuple[float, ...] = (0.0,) * len(LABELS)


class Streaks(Record):
    """What the next event is appraised against."""

    failures: dict[str, int] = {}
    stops: int = 0
    corrections: int = 0
    reports: float = 0
    just_stopped: bool = False
    replied: bool = False
    upset: bool = False
    ever_upset: bool = False
    turns_since_upset: int = 0
    worked_since_upset: bool = False


class LeftBehind(Record):
    """A scenario's latest emotion: the end of its chain, and what its next edge carries."""

    id: str
    at: datetime
    label: Label
    valence: float
    arousal: float
    gap_type: str


class StoredScenario(Scenario):
    """`settled` names the fields that a caller, a source or enough evidence has fixed.

    `temporary_at` is set while it holds a temporary belief. `cites` names the other scenarios
    that its beliefs draw on, and `traits` the scenarios behind each of its trait candidates.
    `by_turn` says that its last chat messages came as one turn, with none of the history.
    """

    tally: Tally = Tally()
    streaks: Streaks = Streaks()
    left: LeftBehind | None = None
    settled: tuple[str, ...] = ()
    last_reply: str = ""
    keywords: tuple[str, ...] = ()
    gist: bytes = b""
    pending: int = 0
    temporary_at: datetime | None = None
    cites: tuple[str, ...] = ()
    traits: dict[str, list[str]] = {}
    by_turn: bool = False

    def public(self) -> Scenario:
        return Scenario(**{name: getattr(self, name) for name in Scenario.model_fields})


class Domain(Record):
    """A kind of work. A message with one of its `keywords` is filed under it."""

    name: str
    keywords: tuple[str, ...] = ()


class StoredPersona(Record):
    """The user's node: the write lock, and the sums that every write needs.

    `shelf` is the user's folder of cold files, and `litter` those that wait to be deleted.
    `stale` says that scenarios were merged in, and the states are yet to be rebuilt.
    `erasing` is set while the user is being forgotten, which takes many transactions.
    """

    signals: int = 0
    segments: int = 0
    cold: int = 0
    emotions: int = 0
    valence: float = 0
    met: int = 0
    missed: int = 0
    next_due: datetime | None = None
    encoder: str | None = None
    width: int = 0
    type_domains: dict[str, str] = {}
    shelf: str = ""
    litter: tuple[str, ...] = ()
    stale: bool = False
    erasing: bool = False
    boundaries: tuple[Boundary, ...] = ()

    def is_due(self, now: datetime) -> bool:
        """Whether a deadline waits to be settled."""
        return self.next_due is not None and self.next_due < now


def no_scenario(scenario_id: str) -> NotFoundError:
    return NotFoundError(f"There is no scenario {scenario_id!r}. `affectgraph list` shows the ids.")
