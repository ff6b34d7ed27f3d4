"""Put one user's proposals to the gate, and read what it let through."""

import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import get_args

from affectgraph.affect import boundaries, lifetimes
from affectgraph.beliefs.rulings import LONGEST_PROPOSITION, Proposal, Setting, judge
from affectgraph.beliefs.view import Mind, public_view, read_mind
from affectgraph.errors import InvalidInputError
from affectgraph.graph import bundles
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Reads
from affectgraph.model.beliefs import (
    BANDS,
    Belief,
    BeliefType,
    Boundary,
    BoundaryKind,
    PublicView,
    Verdict,
)
from affectgraph.model.limits import (
    MAX_QUERY,
    check_choice,
    check_count,
    check_name,
    check_number,
    check_text,
)
from affectgraph.model.redaction import redact
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.text import quote, words_of
from affectgraph.recall.as_of import Views
from affectgraph.recall.search import Search
from affectgraph.understand import cues
from affectgraph.write import believing
from affectgraph.write.teaching import Senses, teach_from_beliefs
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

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
    """One user's proposals, beliefs, audit, boundaries and public view."""

    def __init__(self, writes: Writes, views: Views, search: Search) -> None:
        self.writes = writes
        self._views = views
        self._search = search

    def propose(
        self, scenario_id: str, proposals: Sequence[Proposal | str], at: datetime
    ) -> list[Verdict]:
        """A string stands for a proposal that was malformed, and says how."""
        scenario_id = check_name(scenario_id, "The scenario id")
        # The ids are made first, so that a commit whose answer is lost is not made twice.
        numbered = [(uuid.uuid4().hex, proposal) for proposal in proposals]

        def work(writer: Writer) -> list[Verdict]:
            return [
                _rule_on(writer.ledger, writer.senses, scenario_id, *one, at) for one in numbered
            ]

        return self.writes.transact([], work)

    def held(self, scenario_id: str, now: datetime) -> list[Belief]:
        name = check_name(scenario_id, "The scenario id")
        return self._views.as_of(now, lambda view: view.reads.bundle(name).beliefs, beliefs=True)

    def audit(self, scenario_id: str | None, limit: int) -> list[Verdict]:
        reads, limit = self.writes.store.reads, check_count(limit, "limit", 1, 100_000)
        self.writes.jobs.finish()
        if scenario_id is None:
            return reads.audit(limit)
        return reads.bundle(check_name(scenario_id, "The scenario id")).verdicts[-limit:]

    def mind(self, scenario_id: str, now: datetime) -> Mind:
        return self._views.as_of(now, lambda view: read_mind(view, scenario_id), beliefs=True)

    def public_view(self, scenario_id: str, now: datetime) -> PublicView:
        name = check_name(scenario_id, "The scenario id")
        return self._views.as_of(
            now, lambda view: public_view(view, self._search, name), beliefs=True
        )

    def change_boundary(self, topic: str, kind: str, at: datetime, *, lift: bool) -> list[Boundary]:
        which: BoundaryKind = check_choice(kind, "kind", get_args(BoundaryKind))
        topic = redact(check_text(topic, "The topic", LONGEST_PROPOSITION)).strip()
        if which == "topic" and not (words_of(topic) or (lift and topic)):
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

        return self.writes.transact([], work)


def _rule_on(
    ledger: Ledger,
    senses: Senses,
    scenario_id: str,
    verdict_id: str,
    proposal: Proposal | str,
    at: datetime,
) -> Verdict:
    scenario, reads, belief_id = bundles.hot(ledger, scenario_id), ledger.reads, verdict_id[:16]
    if earlier := reads.verdict(verdict_id):
        belief = next((b for b in reads.beliefs(scenario_id) if b.id == belief_id), None)
        return earlier.model_copy(update={"belief": belief})
    if isinstance(proposal, str):
        refusal = {"outcome": "rejected", "rule": "malformed", "reason": proposal, "type": "?"}
        return believing.record(ledger, scenario, at, id=verdict_id, **refusal)
    over = _is_over(reads, scenario)
    scenario = believing.expire(ledger, scenario, over=over or lifetimes.has_lapsed(scenario, at))
    events = reads.events(proposal.evidence)
    held, turn = reads.beliefs(scenario_id), scenario.tally.user_messages
    setting = Setting(scenario_id, at, turn, over, events, held, ledger.persona.boundaries)
    ruling = judge(proposal, setting, belief_id)
    if ruling.changed:
        scenario = believing.save_beliefs(ledger, scenario, held, ruling.changed)
        teach_from_beliefs(ledger, ruling.changed, senses)
    verdict = believing.record(
        ledger,
        scenario,
        at,
        id=verdict_id,
        outcome=ruling.outcome,
        rule=ruling.rule,
        reason=ruling.reason,
        type=proposal.type,
        proposition=None if ruling.withheld else quote(proposal.proposition, LONGEST_PROPOSITION),
        sources={event.id: event.scenario_id or "" for event in events.values()},
    )
    return verdict.model_copy(update={"belief": ruling.changed[-1] if ruling.changed else None})


def _is_over(reads: Reads, scenario: StoredScenario) -> bool:
    if scenario.closed_at:
        return True
    said = [e for e in reads.dialogue(scenario.id, 30) if e.role == "user"]
    return bool(said) and cues.is_farewell(said[-1].text)
