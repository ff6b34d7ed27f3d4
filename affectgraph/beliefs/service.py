"""Put one user's proposals to the gate, and read what it let through."""

import uuid
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime
from functools import partial
from itertools import count
from typing import Any, TypeVar, cast, get_args

from affectgraph.affect import boundaries, lifetimes
from affectgraph.beliefs.rulings import (
    LONGEST_PROPOSITION,
    GateContext,
    Proposal,
    assess,
    judge,
    sources_of,
)
from affectgraph.beliefs.view import ConversationState, public_view, read_conversation
from affectgraph.errors import InvalidInputError
from affectgraph.graph import bundles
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
from affectgraph.model.events import Event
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
from affectgraph.write.teachings import teach_from_beliefs
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

T = TypeVar("T")

_MOST_EVIDENCE = 50
_MOST_BOUNDARIES = 1000
_RECENT_EVENTS = 30
_BELIEF_ID_LENGTH = 16


def checked_proposal(
    proposition: object,
    type: object,
    evidence: object,
    confidence: object,
    sensitivity: object,
    resolves: object,
) -> Proposal:
    """Check a proposal's fields, and redact its proposition."""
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


class _UnreadWordsError(Exception):
    """The write must start over, once a pattern has read these words outside the lock."""


class _Findings(dict[Hashable, object]):
    """Keeps what patterns found in words, so that no pattern runs under the write lock."""

    saw_goodbye = False

    def read(self, pattern: Callable[..., T], *words: Any) -> T:
        found = self[pattern, *words] = pattern(*words)
        return found

    def look_up(self, pattern: Callable[..., T], *words: Any) -> T:
        if (pattern, *words) not in self:
            raise _UnreadWordsError(pattern, *words)
        return cast("T", self[pattern, *words])


class Beliefs:
    """One user's proposals, beliefs, audit, boundaries and public view."""

    def __init__(self, writes: Writes, views: Views, search: Search) -> None:
        self.writes = writes
        self._views = views
        self._search = search

    def propose(
        self, scenario_id: str, proposals: Sequence[Proposal | str], at: datetime
    ) -> list[Verdict]:
        """Rule on proposals in one transaction. A string says why a proposal was malformed."""
        scenario_id = check_name(scenario_id, "The scenario id")
        findings = self._read_ahead(scenario_id, [p for p in proposals if isinstance(p, Proposal)])
        # The ids are made first, so that a commit whose answer is lost is not made twice.
        by_id = {uuid.uuid4().hex: proposal for proposal in proposals}
        attempts = count()

        def work(writer: Writer) -> list[Verdict]:
            is_retry = next(attempts) > 0
            return [
                (_stored_verdict(writer.ledger.reads, id) if is_retry else None)
                or _rule_on(writer, findings, scenario_id, id, proposal, at)
                for id, proposal in by_id.items()
            ]

        while True:
            try:
                return self.writes.transact([], work)
            except _UnreadWordsError as unread:  # the scenario was cold, or changed meanwhile
                findings.read(*unread.args)

    def _read_ahead(self, scenario_id: str, proposals: Sequence[Proposal]) -> _Findings:
        """Read the words that the gate will ask about, before the lock is taken."""
        reads = self.writes.store.reads
        dialogue = reads.dialogue(scenario_id, _RECENT_EVENTS)
        events = {event.id: event for event in dialogue}
        if elsewhere := {i for proposal in proposals for i in proposal.evidence} - events.keys():
            events |= reads.events(elsewhere)
        findings = _Findings()
        findings.saw_goodbye = findings.read(cues.is_farewell, _last_user_text(dialogue))
        for proposal in proposals:
            findings.read(assess, proposal, sources_of(proposal, events))
            findings.read(cues.is_negated, proposal.proposition)
        return findings

    def held(self, scenario_id: str, now: datetime) -> list[Belief]:
        """Return a scenario's beliefs, the private and ended ones included."""
        name = check_name(scenario_id, "The scenario id")
        return self._views.as_of(now, lambda view: view.reads.bundle(name).beliefs, beliefs=True)

    def audit(self, scenario_id: str | None, limit: int) -> list[Verdict]:
        """Return the latest verdicts of one scenario or of all, oldest first."""
        reads = self.writes.store.reads
        limit = check_count(limit, "limit", 1, 100_000)
        self.writes.jobs.finish()
        if scenario_id is None:
            return reads.audit(limit)
        return reads.bundle(check_name(scenario_id, "The scenario id")).verdicts[-limit:]

    def conversation(self, scenario_id: str, now: datetime) -> ConversationState:
        """Return a conversation's present state, the private parts included."""
        return self._views.as_of(
            now, lambda view: read_conversation(view, scenario_id), beliefs=True
        )

    def public_view(self, scenario_id: str, now: datetime) -> PublicView:
        """Return all that a responding model may see."""
        name = check_name(scenario_id, "The scenario id")
        return self._views.as_of(
            now, lambda view: public_view(view, self._search, name), beliefs=True
        )

    def change_boundary(self, topic: str, kind: str, at: datetime, *, lift: bool) -> list[Boundary]:
        """Set or lift a boundary, and return those that are then active."""
        which: BoundaryKind = check_choice(kind, "kind", get_args(BoundaryKind))
        topic = redact(check_text(topic, "The topic", LONGEST_PROPOSITION)).strip()
        if which == "topic" and not (words_of(topic) or (lift and topic)):
            raise InvalidInputError("Name the boundary's topic, such as 'my divorce'.")
        topic = topic if which == "topic" else ""
        new = boundaries.boundary_on(which, topic, None, at)

        def work(writer: Writer) -> list[Boundary]:
            active = writer.ledger.persona.boundaries
            if lift:
                active = boundaries.without_boundary(active, which, topic)
            elif len(active) >= _MOST_BOUNDARIES:
                raise InvalidInputError(f"The limit is {_MOST_BOUNDARIES:,} boundaries.")
            else:
                active = boundaries.with_boundary(active, new)
            writer.ledger.change_persona(boundaries=active)
            return list(active)

        return self.writes.transact([], work)


def _stored_verdict(reads: Reads, verdict_id: str) -> Verdict | None:
    """Return a verdict with its belief, if an earlier attempt has committed it."""
    verdict = reads.verdict(verdict_id)
    if verdict is None:
        return None
    beliefs = {belief.id: belief for belief in reads.beliefs(verdict.scenario_id)}
    return verdict.model_copy(update={"belief": beliefs.get(verdict_id[:_BELIEF_ID_LENGTH])})


def _rule_on(
    writer: Writer,
    findings: _Findings,
    scenario_id: str,
    verdict_id: str,
    proposal: Proposal | str,
    at: datetime,
) -> Verdict:
    """Judge one proposal under the lock, and store its beliefs and its verdict."""
    ledger = writer.ledger
    scenario = bundles.make_hot(ledger, scenario_id)
    if isinstance(proposal, str):
        refusal = {"outcome": "rejected", "rule": "malformed", "reason": proposal, "type": "?"}
        return believing.add_verdict(ledger, scenario, at, id=verdict_id, **refusal)
    over = _is_over(ledger.reads, scenario, findings)
    scenario = believing.expire(ledger, scenario, over=over or lifetimes.has_expired(scenario, at))
    events = ledger.reads.events(proposal.evidence)
    words = findings.look_up(assess, proposal, sources_of(proposal, events))
    held = ledger.reads.beliefs(scenario_id)
    turn = scenario.tally.user_messages
    is_negated = partial(findings.look_up, cues.is_negated)
    context = GateContext(
        scenario_id, at, turn, over, events, held, ledger.persona.boundaries, is_negated
    )
    ruling = judge(proposal, words, context, verdict_id[:_BELIEF_ID_LENGTH])
    if ruling.changed:
        scenario = believing.save_beliefs(ledger, scenario, held, ruling.changed)
        teach_from_beliefs(ledger, ruling.changed, writer.senses)
    verdict = believing.add_verdict(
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


def _is_over(reads: Reads, scenario: StoredScenario, findings: _Findings) -> bool:
    """Return whether a conversation is closed, or the user's last message was a goodbye."""
    if scenario.closed_at:
        return True
    if not scenario.streaks.parted:  # no goodbye has come since the words were read
        return findings.saw_goodbye
    text = _last_user_text(reads.dialogue(scenario.id, _RECENT_EVENTS))
    return findings.look_up(cues.is_farewell, text)


def _last_user_text(dialogue: Sequence[Event]) -> str:
    return next((event.text for event in reversed(dialogue) if event.role == "user"), "")
