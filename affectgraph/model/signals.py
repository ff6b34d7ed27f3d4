"""Moods, the signals that move them, the log of those, and the numbers that can be set.

A *node* is a scenario or a domain, named `s:<id>` or `d:<name>`.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import BeforeValidator, ConfigDict, Field

from affectgraph.model.base import Positive, Record, Unit

Dimension = Literal["trust", "satisfaction", "patience", "expectation"]
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)

# These shape answers and upkeep, and nothing that is stored, so they follow the settings at once.
ADVISING = (
    "low_trust",
    "verify_trust",
    "low_patience",
    "low_satisfaction",
    "family_half_life_hours",
)
_NOT_DERIVING = (*ADVISING, "cold_days", "strongly_felt")


class _Strict(Record):
    model_config = ConfigDict(extra="forbid")


class Dynamics(_Strict):
    """How one dimension moves and fades."""

    baseline: Unit
    alpha_up: Unit
    alpha_down: Unit
    half_life_hours: Positive


class Rules(_Strict):
    """The settings under `affect`."""

    trust: Dynamics = Dynamics(baseline=0.7, alpha_up=0.15, alpha_down=0.35, half_life_hours=168)
    satisfaction: Dynamics = Dynamics(baseline=0.5, alpha_up=0.4, alpha_down=0.4, half_life_hours=6)
    patience: Dynamics = Dynamics(baseline=0.8, alpha_up=0.25, alpha_down=0.25, half_life_hours=12)
    expectation: Dynamics = Dynamics(baseline=0.5, alpha_up=0.3, alpha_down=0.3, half_life_hours=24)

    # Appraisal
    storage_threshold: Unit = 0.3
    accepted_trust: Unit = 0.85
    accepted_strength: Unit = 0.3
    low_confidence: Unit = 0.5
    high_confidence: Unit = 0.7
    deadline_near: Unit = 0.2
    vividness_decay: Unit = 0.05

    # Propagation
    hop_decay: Unit = 0.7
    reach_floor: Unit = 0.05
    spread: Unit = 0.5
    max_levels: int = Field(8, ge=0, le=32)
    level_width: int = Field(256, ge=1, le=10_000)
    open_hours: Positive = 24
    transition_hours: Positive = 12
    continues_days: Positive = 30

    # Recovery
    low_trust: Unit = 0.3
    verify_trust: Unit = 0.5
    low_patience: Unit = 0.2
    low_satisfaction: Unit = 0.3

    # Persona
    baseline_shift: Unit = 0.1
    baseline_after: int = Field(20, ge=0)
    baseline_inertia: Positive = 200
    prior_reliability: Unit = 0.7
    family_half_life_hours: Positive = 24

    # Cold storage
    cold_days: Positive = 90
    strongly_felt: Unit = 0.5

    def in_force(self, stored: "Rules | None") -> "Rules":
        """Return these rules, with the numbers that a user's memory was derived with."""
        if stored is None or stored == self:
            return self
        return stored.model_copy(update={name: getattr(self, name) for name in _NOT_DERIVING})

    @property
    def dynamics(self) -> tuple[Dynamics, ...]:
        """Return each dimension's dynamics, in the order of DIMENSIONS."""
        return (self.trust, self.satisfaction, self.patience, self.expectation)


def _known_only(stored: Any) -> Any:
    """Drop the stored settings that no longer exist."""
    if not isinstance(stored, dict):
        return stored
    return {name: value for name, value in stored.items() if name in Rules.model_fields}


StoredRules = Annotated[Rules, BeforeValidator(_known_only)]


class Mood(NamedTuple):
    """A node's values and baselines as of its last signal, at `at` in epoch seconds.

    A tuple and not a pydantic record, as one signal can move hundreds of them.
    """

    values: tuple[float, ...]
    baselines: tuple[float, ...]
    at: float | None = None
    falling: bool = False


class Descendant(NamedTuple):
    """A scenario below a parent, with what the parent's view of its family needs."""

    id: str
    mood: Mood
    last_at: float


class Reached(NamedTuple):
    """A node that a signal changes, or only passes through."""

    node: str
    reach: float
    via: str
    changed: bool


class LogEntry(Record):
    """One step in the history of the states. It holds no text of the user's.

    `valence` is set when a stored emotion caused it. `moved` holds each dimension's change,
    for the source and then for each changed node of `reached`.
    """

    number: int
    at: datetime
    kind: Literal["open", "resume", "signal"]
    scenario_id: str
    domain: str
    event_id: str
    cause: str = ""
    targets: dict[Dimension, float] = {}
    strength: float = 0
    valence: float | None = None
    reached: tuple[Reached, ...] = ()
    moved: tuple[float, ...] = ()


def paths(reached: Iterable[Reached]) -> dict[str, list[str]]:
    """Map each node to the names on its path from the source. `reached` is strongest first."""
    found: dict[str, list[str]] = {}
    for step in reached:
        found[step.node] = [*found.get(step.via, [step.via[2:]]), step.node[2:]]
    return found


def scenario_node(scenario_id: str) -> str:
    """Return a scenario's name as a node."""
    return f"s:{scenario_id}"


def domain_node(name: str) -> str:
    """Return a domain's name as a node."""
    return f"d:{name}"
