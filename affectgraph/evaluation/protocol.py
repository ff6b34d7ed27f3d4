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
    """A scenario that a query found. One that is not `offered` is ranked, but not shown."""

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
    """The actions chosen for a task, and the `text` that the memory would put in the prompt."""

    actions: Sequence[str]
    text: str


class Adapter:
    """A memory to score. Override `write` and `recall`; the rest suits one with no feelings."""

    def write(self, event: Written) -> None:
        """Store one message."""
        raise NotImplementedError

    def recall(self, query: str, now: datetime, limit: int) -> list[Recalled]:
        """Return the scenarios that best answer a query, best first."""
        raise NotImplementedError

    def feeling(self, event: Written, whose: str, now: datetime) -> Felt | None:
        """Return the emotion of the "user" or the "agent" at an event, as remembered at `now`."""
        return None

    def decide(self, scenario: str, domain: str, task: str, now: datetime) -> Plan:
        """Plan a task. By default, heed the three past scenarios that are most like it."""
        hits = self.recall(task, now, 4)
        found = [hit for hit in hits if hit.offered and hit.scenario != scenario][:3]
        text = "\n".join(quote for hit in found for quote in hit.evidence)
        return Plan([f"heed:{hit.scenario}" for hit in found], text)

    def goes_badly(self, domain: str, now: datetime) -> bool | None:
        """Return whether this kind of work is held to go badly, or None for no opinion."""
        return None


Factory = Callable[[str], Adapter]
"""Makes an empty memory. Its argument is a name that no other call gets."""
