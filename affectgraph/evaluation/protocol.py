"""What a memory must offer to be evaluated. It is never shown the true labels."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

ACTIONS = ("change_approach", "be_brief", "repair")
"""A plan may also hold `heed:<scenario>`: it brings that past scenario to bear."""


class Written(NamedTuple):
    """One message of a script, as it is given to a system."""

    id: str
    scenario: str
    domain: str
    role: str
    text: str
    is_error: bool
    at: datetime


class Recalled(NamedTuple):
    """One that is not `offered` is ranked, and would not be shown."""

    scenario: str
    evidence: Sequence[str] = ()
    offered: bool = True


class Felt(NamedTuple):
    """What a system says was felt in a scenario."""

    label: str
    valence: float
    arousal: float
    vividness: float
    resolved: bool = False


class Plan(NamedTuple):
    """`text` is what the memory would put in the agent's prompt."""

    actions: Sequence[str]
    text: str


class Adapter:
    """Subclass it with `write` and `recall`. The other hooks suit a memory with no feelings."""

    def write(self, event: Written) -> None:
        raise NotImplementedError

    def recall(self, query: str, now: datetime, limit: int) -> list[Recalled]:
        raise NotImplementedError

    def feeling(self, event: Written, whose: str, now: datetime) -> Felt | None:
        """The "user"'s or the "agent"'s emotion at an event, as it is remembered at `now`."""
        return None

    def decide(self, scenario: str, domain: str, task: str, now: datetime) -> Plan:
        found = [
            hit for hit in self.recall(task, now, 4) if hit.offered and hit.scenario != scenario
        ]
        return Plan(
            [f"heed:{hit.scenario}" for hit in found[:3]],
            "\n".join(quote for hit in found[:3] for quote in hit.evidence),
        )

    def goes_badly(self, domain: str, now: datetime) -> bool | None:
        """Whether it has come to hold that this kind of work goes badly."""
        return None


Factory = Callable[[str], Adapter]
"""Makes an empty memory. Its argument is a name that no other call gets."""
