"""Calls to the belief gate."""

import uuid
from collections.abc import Sequence
from datetime import datetime

from affectgraph.beliefs.service import checked_proposal
from affectgraph.beliefs.turn import TurnRunner
from affectgraph.beliefs.view import Mind, public_view, read_mind
from affectgraph.errors import InvalidInputError
from affectgraph.memory.reads import Reads
from affectgraph.model.beliefs import Belief, Boundary, PublicView, Turn, Verdict
from affectgraph.model.limits import check_count, check_name
from affectgraph.model.recall import Intent
from affectgraph.reading.chat import Chat
from affectgraph.writing import requests

_MOST_OBSERVATIONS, _MEMORIES, _RELEVANT = 10, 3, 0.4


class Believing(Reads):
    def propose(
        self,
        proposition: str,
        *,
        scenario: str,
        type: str = "transient_hypothesis",
        evidence: Sequence[str] = (),
        confidence: float = 0.5,
        sensitivity: str | None = None,
        resolves: str | None = None,
        at: datetime | None = None,
    ) -> Verdict:
        """Put a belief to the gate. `evidence` names events; `resolves`, a belief it replaces."""
        proposal = checked_proposal(proposition, type, evidence, confidence, sensitivity, resolves)
        name = check_name(scenario, "The scenario id")
        return self._parts.beliefs.propose(name, [proposal], self._time(at))[0]

    def beliefs(self, scenario: str, *, now: datetime | None = None) -> list[Belief]:
        """A scenario's beliefs, the private ones included. Not for a responding model."""
        name = check_name(scenario, "The scenario id")
        return self._parts.beliefs.held(name, self._time(now, "now"))

    def audit(self, scenario: str | None = None, *, limit: int = 100) -> list[Verdict]:
        """The latest verdicts, oldest first: a scenario's, or those of all hot scenarios."""
        name = None if scenario is None else check_name(scenario, "The scenario id")
        return self._parts.beliefs.audit(name, check_count(limit, "limit", 1, 100_000))

    def boundaries(self) -> list[Boundary]:
        """The boundaries that the user has set and not lifted."""
        return list(self._parts.writes.persona().boundaries)

    def set_boundary(
        self, topic: str = "", *, kind: str = "topic", at: datetime | None = None
    ) -> list[Boundary]:
        """Set a boundary for the user: on a topic, on gaze or on distance."""
        return self._parts.beliefs.change_boundary(topic, kind, self._time(at), lift=False)

    def lift_boundary(self, topic: str = "", *, kind: str = "topic") -> list[Boundary]:
        """Lift a boundary for the user. Returns those that remain."""
        return self._parts.beliefs.change_boundary(topic, kind, self._time(None), lift=True)

    def _mind(self, scenario: str, now: datetime) -> Mind:
        self._parts.beliefs.settle(now)
        return read_mind(self._parts.graph, scenario, self._parts.writes.settle(now))

    def public_view(self, scenario: str, *, now: datetime | None = None) -> PublicView:
        """All that a responding model may see."""
        now = self._time(now, "now")
        mind = self._mind(check_name(scenario, "The scenario id"), now)
        said = mind.message.text[:2000] if mind.message else None
        hits = (
            self._parts.search.hits(
                Intent(topic=said), mind.persona, _MEMORIES, _RELEVANT, {scenario}
            )
            if said
            else []
        )
        return public_view(mind, self.advise(scenario, now=now), hits, now)

    def turn(
        self,
        text: str,
        *,
        scenario: str,
        observations: Sequence[str] = (),
        id: str | None = None,
        at: datetime | None = None,
    ) -> Turn:
        """Answer the user through the gate, with two calls to the configured language model."""
        chat, now = Chat(self.settings), self._time(at)
        if isinstance(observations, str) or len(observations) > _MOST_OBSERVATIONS:
            raise InvalidInputError(f"observations must be a list of at most {_MOST_OBSERVATIONS}.")
        # Short, since the model must copy it.
        event_id = uuid.uuid4().hex[:12] if id is None else id
        name = check_name(scenario, "The scenario id")
        said = requests.message(text, name, "user", event_id, now)
        seen = [
            requests.message(observation, name, "observation", f"{event_id}:o{number}", now)
            for number, observation in enumerate(observations, 1)
        ]
        runner = TurnRunner(
            chat,
            self._parts.writes,
            self._parts.beliefs,
            lambda: self._mind(name, now),
            lambda: self.public_view(name, now=now),
        )
        return runner.run(said, seen, now)
