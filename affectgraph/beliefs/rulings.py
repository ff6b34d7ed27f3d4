"""Rule on one proposal."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from affectgraph.affect.boundaries import touches
from affectgraph.affect.lifetimes import TEMPORARY
from affectgraph.model.beliefs import BANDS, Band, Belief, BeliefType, Boundary
from affectgraph.model.events import Event
from affectgraph.model.text import quote, substance
from affectgraph.understand import cues

CONFIDENCE: dict[Band, float] = {"low": 0.2, "medium": 0.5, "high": 0.8}
"""A proposer's number only picks a band. These are the only confidences ever stored."""
LONGEST_PROPOSITION = 300
_PUBLIC: tuple[BeliefType, ...] = ("fact", "scene", "observation")
_GUESSES: tuple[BeliefType, ...] = ("transient_hypothesis", "trait_candidate")
_GROUNDED = 0.8


class Proposal(NamedTuple):
    """A belief that is put to the gate."""

    proposition: str
    type: BeliefType
    evidence: tuple[str, ...]
    confidence: float = 0.5
    sensitivity: Band | None = None
    resolves: str | None = None


class Setting(NamedTuple):
    """Where a proposal is made. `events` are those of its evidence ids that are this user's."""

    scenario_id: str
    at: datetime
    turn: int
    closed: bool
    events: Mapping[str, Event]
    beliefs: Sequence[Belief]
    boundaries: Sequence[Boundary]


class Ruling(NamedTuple):
    """`changed` are the beliefs to store, the proposed one last.

    `withheld` keeps the proposition out of the audit.
    """

    outcome: Literal["accepted", "limited", "rejected"]
    rule: str
    reason: str
    changed: tuple[Belief, ...] = ()
    withheld: bool = False


def judge(proposal: Proposal, setting: Setting, new_id: str) -> Ruling:
    if touches(setting.boundaries, proposal.proposition):
        return Ruling("rejected", "boundary", "the user has closed this topic", withheld=True)
    cited = [setting.events[i] for i in proposal.evidence if i in setting.events]
    independent = [event for event in cited if event.role != "assistant"]
    restates = proposal.type in ("event", *_PUBLIC) and _grounded(proposal, independent)
    denial = bool(independent) and not restates and all(map(_is_denial, independent))
    if refusal := _refusal(proposal, setting, independent, denial=denial):
        return Ruling("rejected", *refusal, withheld=denial)

    wanted = min(BANDS, key=lambda band: abs(CONFIDENCE[band] - proposal.confidence))
    cap: Band = "low" if denial else "medium" if proposal.type in _GUESSES else "high"
    floor: Band = "high" if denial else _floor(proposal, independent, setting.beliefs)
    kind: BeliefType = "transient_hypothesis" if denial else proposal.type
    belief = Belief(
        id=new_id,
        scenario_id=setting.scenario_id,
        type=kind,
        proposition=proposal.proposition,
        confidence=min(CONFIDENCE[wanted], CONFIDENCE[cap]),
        evidence=tuple(event.id for event in independent),
        sources={event.id: event.scenario_id or "" for event in independent},
        scope="turn" if denial or kind == "observation" else "session",
        sensitivity=max(floor, proposal.sensitivity or "low", key=BANDS.index),
        at=setting.at,
        turn=setting.turn,
        denial=denial,
    )
    if denial:
        reason = "it rests only on a denial: low confidence, one turn, never shown"
        return Ruling("limited", "denial", reason, (belief,), withheld=True)
    changed = _among(belief, setting.beliefs, proposal.resolves)
    if CONFIDENCE[wanted] > CONFIDENCE[cap]:
        return Ruling("limited", "confidence_cap", f"a guess is held at {cap} confidence", changed)
    if proposal.sensitivity not in (None, belief.sensitivity):
        return Ruling("limited", "sensitivity_floor", f"its sensitivity is {floor}", changed)
    if len(changed) > 1:
        return Ruling("accepted", "resolves", "new evidence resolves an earlier belief", changed)
    return Ruling("accepted", "evidenced", "its evidence is real", changed)


def _is_denial(event: Event) -> bool:
    return event.role == "user" and cues.is_denial(event.text)


def _refusal(
    proposal: Proposal, setting: Setting, independent: Sequence[Event], *, denial: bool
) -> tuple[str, str] | None:
    text = proposal.proposition
    if not proposal.evidence:
        return "no_evidence", "it names no event"
    if any(i not in setting.events for i in proposal.evidence):
        return "invented_evidence", "its evidence is not an event of this user's hot scenarios"
    if not independent:
        return "own_words", "the agent's own words are not evidence"
    if proposal.type != "observation" and (
        len(text) > LONGEST_PROPOSITION or not cues.is_one_proposition(text)
    ):
        return "one_proposition", "a belief is one short proposition"
    if setting.closed and (denial or proposal.type in TEMPORARY):
        return "closed", "the conversation is over, so it can hold no temporary state"
    if proposal.type in _PUBLIC and not _grounded(proposal, independent):
        return "unsupported", "its evidence does not say so"
    return None


def _grounded(proposal: Proposal, events: Sequence[Event]) -> bool:
    """What a responding model will take for true must be in the words of its source."""
    text = proposal.proposition
    if proposal.type == "observation" and any(text == quote(e.text, len(text)) for e in events):
        return True
    # Chinese is judged by characters, since rewording changes every pair.
    claimed = {term for term in substance(text) if len(term) == 1 or term.isascii()}
    claimed = claimed or substance(text)
    clauses = {c: len(claimed & substance(c)) for e in events for c in cues.clauses(e.text)}
    most = max(clauses.values(), default=0)
    nearest = [clause for clause, shared in clauses.items() if shared == most]
    said = set().union(*(substance(event.text) for event in events))
    agrees = any(cues.is_negated(clause) == cues.is_negated(text) for clause in nearest)
    return agrees and len(claimed & said) >= _GROUNDED * len(claimed)


def _floor(proposal: Proposal, events: Sequence[Event], beliefs: Sequence[Belief]) -> Band:
    """What is drawn from an observation is private unless the observation was cleared."""
    observed = [event for event in events if event.kind == "observation"]
    seen = {event.id for event in observed}
    ratings = {i: b.sensitivity for b in beliefs if b.type == "observation" for i in b.evidence}
    unrated: Band = "low" if proposal.type == "observation" else "high"
    floors: list[Band] = [
        cues.sensitivity_of(proposal.proposition),
        "medium" if proposal.type in ("current_state", "transient_hypothesis") else "low",
        *(cues.sensitivity_of(event.text, observed=True) for event in observed),
        *(ratings.get(i, unrated) for i in seen),
    ]
    return max(floors, key=BANDS.index)


def _among(new: Belief, beliefs: Sequence[Belief], resolves: str | None) -> tuple[Belief, ...]:
    """Said again, a belief gains the evidence. Only new evidence can resolve or prolong one."""
    resolved, words = [], substance(new.proposition)
    for old in beliefs:
        if old.status != "active" or old.denial:
            continue
        alike = substance(old.proposition) == words
        opposed = alike and cues.is_negated(old.proposition) != cues.is_negated(new.proposition)
        fresh = not set(new.evidence) <= set(old.evidence)
        if alike and not opposed and old.type == new.type:
            merged = {
                "id": old.id,
                "evidence": tuple(dict.fromkeys(old.evidence + new.evidence)),
                "sources": old.sources | new.sources,
                "sensitivity": max(old.sensitivity, new.sensitivity, key=BANDS.index),
            }
            new = new.model_copy(update=merged) if fresh else old.model_copy(update=merged)
        elif fresh and (opposed or old.id == resolves):
            resolved.append(old.model_copy(update={"status": "resolved"}))
    return (*resolved, new)
