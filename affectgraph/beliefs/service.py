"""Put one user's proposals to the gate, and read what it let through."""

import uuid
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import get_args

from affectgraph.errors import InvalidInputError
from affectgraph.gate import boundaries, cues, lifetimes
from affectgraph.gate.rulings import LONGEST_PROPOSITION, Proposal, Setting, judge
from affectgraph.graph.bundles import contents_of
from affectgraph.graph.codec import Row, inflate
from affectgraph.graph.connection import Tx
from affectgraph.model.beliefs import BANDS, Belief, BeliefType, Boundary, BoundaryKind, Verdict
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Event
from affectgraph.model.limits import MAX_QUERY, check_choice, check_name, check_number, check_text
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.secrets import redact
from affectgraph.model.text import quote
from affectgraph.writing import believing
from affectgraph.writing.service import Writes
from affectgraph.writing.writer import Writer

_MOST_EVIDENCE, _MOST_BOUNDARIES = 50, 1000


def checked_proposal(
    proposition: object,
    type: object,
    evidence: object,
    confidence: object,
    sensitivity: object,
    resolves: object,
) -> Proposal:
    text = redact(check_text(proposition, "The proposition", MAX_QUERY)).strip()
    if not text:
        raise InvalidInputError("The proposition is empty.")
    ids = [evidence] if isinstance(evidence, str) else evidence
    if not isinstance(ids, Sequence) or len(ids) > _MOST_EVIDENCE:
        raise InvalidInputError(f"evidence must be a list of at most {_MOST_EVIDENCE} event ids.")
    return Proposal(
        text,
        check_choice(type, "type", get_args(BeliefType)),
        tuple(dict.fromkeys(check_name(i, "An evidence id") for i in ids)),
        check_number(confidence, "confidence"),
        None if sensitivity is None else check_choice(sensitivity, "sensitivity", BANDS),
        None if resolves is None else check_name(resolves, "The belief id"),
    )


class Beliefs:
    def __init__(self, writes: Writes, whole: Callable[[Row], Bundle]) -> None:
        self._writes, self._graph, self._whole = writes, writes.graph, whole

    def propose(
        self, scenario_id: str, proposals: Sequence[Proposal | str], at: datetime
    ) -> list[Verdict]:
        """A string stands for a proposal that was malformed, and says how."""

        def work(writer: Writer) -> list[Verdict]:
            return [_rule_on(writer, scenario_id, proposal, at) for proposal in proposals]

        return self._writes.transact([], work)

    def settle(self, now: datetime) -> None:
        """End the temporary states of conversations that fell silent, as after a crash."""
        silent = (now - lifetimes.SILENCE).timestamp()
        ids = [row["id"] for row in self._graph.ask("beliefs/lapsed", before=silent)]

        def work(writer: Writer) -> None:
            for scenario in filter(None, map(writer.ledger.find, ids)):
                over = lifetimes.has_lapsed(scenario, now)
                believing.expire(writer.ledger, scenario, over=over)

        if ids:
            self._writes.transact([], work)

    def _bundle(self, scenario_id: str) -> Bundle:
        return self._whole(self._graph.read(lambda tx: contents_of(tx, scenario_id)))

    def held(self, scenario_id: str, now: datetime) -> list[Belief]:
        self.settle(now)
        return self._bundle(scenario_id).beliefs

    def audit(self, scenario_id: str | None, limit: int) -> list[Verdict]:
        if scenario_id is not None:
            return self._bundle(scenario_id).verdicts[-limit:]
        rows = self._graph.ask("beliefs/audit", limit=limit)
        return [inflate(Verdict, row["verdict"]) for row in reversed(rows)]

    def change_boundary(self, topic: str, kind: str, at: datetime, *, lift: bool) -> list[Boundary]:
        which: BoundaryKind = check_choice(kind, "kind", get_args(BoundaryKind))
        topic = redact(check_text(topic, "The topic", LONGEST_PROPOSITION)).strip()
        if which == "topic" and not (cues.words_of(topic) or (lift and topic)):
            raise InvalidInputError("Name the boundary's topic, such as 'my divorce'.")
        topic = topic if which == "topic" else ""

        def work(writer: Writer) -> list[Boundary]:
            active = writer.ledger.persona.boundaries
            if lift:
                active = boundaries.without(active, which, topic)
            elif len(active) >= _MOST_BOUNDARIES:
                raise InvalidInputError(f"The limit is {_MOST_BOUNDARIES:,} boundaries.")
            else:
                new = boundaries.boundary_on(which, topic, None, at)
                active = boundaries.with_boundary(active, new)
            writer.ledger.change_persona(boundaries=active)
            return list(active)

        return self._writes.transact([], work)


def _rule_on(writer: Writer, scenario_id: str, proposal: Proposal | str, at: datetime) -> Verdict:
    ledger, scenario = writer.ledger, writer.hot(scenario_id)
    if isinstance(proposal, str):
        return believing.record(
            ledger, scenario, at, outcome="rejected", rule="malformed", reason=proposal, type="?"
        )
    tx, over = ledger.tx, _is_over(ledger.tx, scenario)
    scenario = believing.expire(ledger, scenario, over=over or lifetimes.has_lapsed(scenario, at))
    rows = tx.run("read/events", ids=list(proposal.evidence))
    events = {row["event"]["uid"]: inflate(Event, row["event"]) for row in rows}
    held, turn = believing.beliefs_in(tx, scenario_id), scenario.tally.user_messages
    setting = Setting(scenario_id, at, turn, over, events, held, ledger.persona.boundaries)
    ruling = judge(proposal, setting, uuid.uuid4().hex[:16])
    if ruling.changed:
        scenario = believing.save_beliefs(ledger, scenario, held, ruling.changed)
    verdict = believing.record(
        ledger,
        scenario,
        at,
        outcome=ruling.outcome,
        rule=ruling.rule,
        reason=ruling.reason,
        type=proposal.type,
        proposition=None if ruling.withheld else quote(proposal.proposition, LONGEST_PROPOSITION),
        sources={event.id: event.scenario_id or "" for event in events.values()},
    )
    return verdict.model_copy(update={"belief": ruling.changed[-1] if ruling.changed else None})


def _is_over(tx: Tx, scenario: StoredScenario) -> bool:
    if scenario.closed_at:
        return True
    said = [e for e in believing.recent_events(tx, scenario.id, 30) if e.role == "user"]
    return bool(said) and cues.is_farewell(said[-1].text)
