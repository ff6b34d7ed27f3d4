"""Affect state, the signals that move it, and their log.

A *node* is a scenario or a domain, named `s:<id>` or `d:<name>`.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from affectgraph.model.base import Record
from affectgraph.model.rules import Dimension


def scenario_node(scenario_id: str) -> str:
    return f"s:{scenario_id}"


def domain_node(name: str) -> str:
    return f"d:{name}"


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


class Signal(NamedTuple):
    """A push toward `targets`."""

    targets: dict[Dimension, float]
    strength: float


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
    """For each node, the names along its path, the source first. `reached` is strongest first."""
    found: dict[str, list[str]] = {}
    for step in reached:
        found[step.node] = [*found.get(step.via, [step.via[2:]]), step.node[2:]]
    return found
