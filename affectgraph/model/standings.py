"""Records of a standing: how well the service has gone for a user."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from affectgraph.model.base import Record
from affectgraph.model.beliefs import Band
from affectgraph.model.events import Expectation
from affectgraph.model.scenarios import Ending, Tally

SignKind = Literal[
    "leaving",
    "came_back",
    "asked_for_person",
    "promise_broken",
    "promise_due",
    "unhappy",
    "distrust",
]
SIGNS: tuple[SignKind, ...] = get_args(SignKind)


class Visit(NamedTuple):
    """What a standing needs of a scenario. `continues` says that it takes up an earlier one."""

    id: str
    opened_at: datetime
    last_at: datetime
    ending: Ending
    tally: Tally
    continues: bool
    promises: Sequence[Expectation]
    satisfaction: float


class Sign(Record):
    """One cause of a standing. `weight` is what it counts for now."""

    kind: SignKind
    scenario_id: str
    at: datetime
    weight: float
    quote: str = ""


class Standing(Record):
    """A score from 1, with nothing amiss, toward 0. It describes the service, not the person.

    `concern` is high after words of crisis. Those never lower the score.
    """

    user: str
    score: float
    last_at: datetime | None
    signs: list[Sign]
    concern: Band = "low"
