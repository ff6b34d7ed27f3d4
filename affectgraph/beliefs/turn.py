"""A turn: perceive, rule, respond, check, and compile the body."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from affectgraph.beliefs import prompts
from affectgraph.beliefs.service import Beliefs, checked_proposal
from affectgraph.beliefs.view import Mind
from affectgraph.errors import InvalidInputError, ModelError
from affectgraph.gate import output
from affectgraph.gate.boundaries import touches
from affectgraph.gate.rulings import CONFIDENCE, Proposal
from affectgraph.model.beliefs import BANDS, Band, BodyIntent, PublicView, Turn
from affectgraph.model.limits import well_formed
from affectgraph.model.messages import Message
from affectgraph.model.text import printable, quote
from affectgraph.reading.chat import Chat
from affectgraph.writing import requests
from affectgraph.writing.service import Writes

_MOST_PROPOSALS, _LONGEST_LINE, _LONGEST_EVENT = 10, 4000, 2000


class TurnRunner:
    """Runs one turn. The two calls share nothing but what the gate lets into the public view."""

    def __init__(
        self,
        chat: Chat,
        writes: Writes,
        beliefs: Beliefs,
        mind: Callable[[], Mind],
        view: Callable[[], PublicView],
    ) -> None:
        self._chat, self._writes, self._beliefs = chat, writes, beliefs
        self._mind, self._view = mind, view
        self._faults: list[str] = []
        self._calls = self._tokens = 0

    def run(self, said: Message, observations: Sequence[Message], at: datetime) -> Turn:
        scenario_id = str(self._writes.observe(said, at).scenario_id)
        if observations:
            self._writes.observe_many(observations, at)
        proposals = self._perceive(observations)
        verdicts = self._beliefs.propose(scenario_id, proposals, at) if proposals else []

        view, mind = self._view(), self._mind()
        phase, seen = view.interaction.phase, view.model_dump(mode="json")
        answer = self._ask("respond", prompts.RESPOND, seen)
        public = json.dumps(seen, ensure_ascii=False)
        line = self._line(answer, mind, public) or output.safe_line(phase, said.text)
        body = output.compile_body(self._intent(answer), phase, mind.persona.boundaries)

        reply = Message(f"{said.id}:reply", scenario_id, at, "assistant", line).cleaned()
        self._writes.observe(reply, at)
        if phase == "closing":
            self._writes.call(requests.call("close", scenario_id, at, f"{said.id}:close"))
        plan = (answer or {}).get("plan")
        return Turn(
            scenario_id=scenario_id,
            event_id=said.id,
            phase=phase,
            line=line,
            plan=quote(well_formed(plan), 300) if isinstance(plan, str) else "",
            body=body,
            verdicts=[verdict.model_copy(update={"belief": None}) for verdict in verdicts],
            flagged=output.unsourced(line, public),
            faults=self._faults,
            calls=self._calls,
            tokens=self._tokens,
        )

    def _ask(self, call: str, instructions: str, data: Any) -> dict[str, Any] | None:
        self._calls += 1
        try:
            completion = self._chat.ask(instructions, data)
        except ModelError as error:
            self._faults.append(f"{call}: {error}")
            return None
        self._tokens += completion.tokens
        return completion.value

    def _perceive(self, observations: Sequence[Message]) -> list[Proposal | str]:
        mind = self._mind()
        everything = {
            "events": [
                {"id": e.id, "from": e.role or e.kind, "text": quote(e.text, _LONGEST_EVENT)}
                for e in mind.events
            ],
            "beliefs": [
                belief.model_dump(include={"id", "type", "proposition"})
                for belief in mind.beliefs[-50:]
            ],
            "new_observations": [observation.id for observation in observations],
        }
        answer = self._ask("perceive", prompts.PERCEIVE, everything) or {}
        rated, listed = answer.get("observations"), answer.get("proposals") or []
        proposals: list[Proposal | str] = []
        for observation in observations:
            rating = rated.get(observation.id) if isinstance(rated, dict) else None
            # One that the model did not clear stays private.
            sensitivity: Band = next((band for band in BANDS if band == rating), "high")
            text = quote(observation.text, _LONGEST_EVENT)
            proposals.append(Proposal(text, "observation", (observation.id,), 0.5, sensitivity))
        listed = listed if isinstance(listed, list) else [listed]
        return proposals + [_proposal(given) for given in listed[:_MOST_PROPOSALS]]

    def _line(self, answer: dict[str, Any] | None, mind: Mind, public: str) -> str | None:
        if answer is None:
            return None
        line = answer.get("line")
        private = [b.proposition for b in mind.beliefs if b.sensitivity != "low"]
        private += [event.text for event in mind.events if event.kind == "observation"]
        if not isinstance(line, str) or not line.strip() or len(line) > _LONGEST_LINE:
            self._faults.append("line: missing or malformed")
        elif output.leaks(line, private, public):
            self._faults.append("line: stopped, as it gave away something private")
        elif touches(mind.persona.boundaries, line):
            self._faults.append("line: stopped, as it crossed a boundary")
        else:
            return printable(well_formed(line)).strip()
        return None

    def _intent(self, answer: dict[str, Any] | None) -> BodyIntent:
        intent = next((name for name in output.BODIES if name == (answer or {}).get("body")), None)
        if answer is not None and intent is None:
            self._faults.append("body: not one of the intents")
        return intent or "neutral"


def _proposal(given: Any) -> Proposal | str:
    if not isinstance(given, dict):
        return "the proposal is not an object"
    confidence = given.get("confidence", "medium")
    try:
        return checked_proposal(
            given.get("proposition"),
            given.get("type"),
            given.get("evidence") or [],
            next((value for band, value in CONFIDENCE.items() if band == confidence), confidence),
            given.get("sensitivity"),
            given.get("resolves") or None,
        )
    except InvalidInputError as error:
        return str(error).partition("; got")[0]
