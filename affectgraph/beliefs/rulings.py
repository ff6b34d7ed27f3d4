"""Rule on one proposal: `assess` reads its words, and `judge` decides without reading any."""

from collections.abc import Callable, Mapping, Sequence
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
_GROUNDED_SHARE = 0.8


class Proposal(NamedTuple):
    """A belief that is put to the gate."""

    proposition: str
    type: BeliefType
    evidence: tuple[str, ...]
    confidence: float = 0.5
    sensitivity: Band | None = None
    resolves: str | None = None


class Source(NamedTuple):
    """The words of one event that a proposal cites."""

    text: str
    is_users: bool
    is_observation: bool


class Assessment(NamedTuple):
    """What the words of a proposal and its sources say. `denial` means that all sources deny."""

    is_one_proposition: bool
    is_grounded: bool
    denial: bool
    sensitivity: Band


class GateContext(NamedTuple):
    """The state that a proposal meets. `events` are those of its evidence that the user has."""

    scenario_id: str
    at: datetime
    turn: int
    closed: bool
    events: Mapping[str, Event]
    beliefs: Sequence[Belief]
    boundaries: Sequence[Boundary]
    is_negated: Callable[[str], bool]


class Ruling(NamedTuple):
    """The gate's decision. `changed` are the beliefs to store, the proposed one last.

    `withheld` keeps the proposition out of the audit.
    """

    outcome: Literal["accepted", "limited", "rejected"]
    rule: str
    reason: str
    changed: tuple[Belief, ...] = ()
    withheld: bool = False


def _independent(proposal: Proposal, events: Mapping[str, Event]) -> list[Event]:
    """Return the events that a proposal cites, without the agent's own words."""
    return [events[i] for i in proposal.evidence if i in events and events[i].role != "assistant"]


def sources_of(proposal: Proposal, events: Mapping[str, Event]) -> tuple[Source, ...]:
    """Return the words of a proposal's evidence."""
    cited = _independent(proposal, events)
    return tuple(Source(e.text, e.role == "user", e.kind == "observation") for e in cited)


def assess(proposal: Proposal, sources: Sequence[Source]) -> Assessment:
    """Read the words of a proposal and its sources. This must not run under the write lock."""
    text = proposal.proposition
    is_grounded = proposal.type in ("event", *_PUBLIC) and _is_grounded(proposal, sources)
    all_deny = bool(sources) and all(s.is_users and cues.is_denial(s.text) for s in sources)
    observed = [cues.sensitivity_of(s.text, observed=True) for s in sources if s.is_observation]
    return Assessment(
        is_one_proposition=len(text) <= LONGEST_PROPOSITION and cues.is_one_proposition(text),
        is_grounded=is_grounded,
        denial=all_deny and not is_grounded,
        sensitivity=max([cues.sensitivity_of(text), *observed], key=BANDS.index),
    )


def judge(proposal: Proposal, words: Assessment, context: GateContext, new_id: str) -> Ruling:
    """Accept, limit or reject a proposal."""
    if touches(context.boundaries, proposal.proposition):
        return Ruling("rejected", "boundary", "the user has closed this topic", withheld=True)
    denial = words.denial
    if refusal := _refusal(proposal, words, context):
        return Ruling("rejected", *refusal, withheld=denial)

    independent = _independent(proposal, context.events)
    wanted = min(BANDS, key=lambda band: abs(CONFIDENCE[band] - proposal.confidence))
    cap: Band = "low" if denial else "medium" if proposal.type in _GUESSES else "high"
    floor: Band = "high" if denial else _least_sensitivity(proposal, words, context)
    kind: BeliefType = "transient_hypothesis" if denial else proposal.type
    belief = Belief(
        id=new_id,
        scenario_id=context.scenario_id,
        type=kind,
        proposition=proposal.proposition,
        confidence=min(CONFIDENCE[wanted], CONFIDENCE[cap]),
        evidence=tuple(event.id for event in independent),
        sources={event.id: event.scenario_id or "" for event in independent},
        scope="turn" if denial or kind == "observation" else "session",
        sensitivity=max(floor, proposal.sensitivity or "low", key=BANDS.index),
        at=context.at,
        turn=context.turn,
        denial=denial,
    )
    if denial:
        reason = "it rests only on a denial: low confidence, one turn, never shown"
        return Ruling("limited", "denial", reason, (belief,), withheld=True)
    changed = _merge(belief, context, proposal.resolves)
    if CONFIDENCE[wanted] > CONFIDENCE[cap]:
        return Ruling("limited", "confidence_cap", f"a guess is held at {cap} confidence", changed)
    if proposal.sensitivity not in (None, belief.sensitivity):
        return Ruling("limited", "sensitivity_floor", f"its sensitivity is {floor}", changed)
    if len(changed) > 1:
        return Ruling("accepted", "resolves", "new evidence resolves an earlier belief", changed)
    return Ruling("accepted", "evidenced", "its evidence is real", changed)


def _refusal(proposal: Proposal, words: Assessment, context: GateContext) -> tuple[str, str] | None:
    """Return the first rule that rejects a proposal, and the reason."""
    if not proposal.evidence:
        return "no_evidence", "it names no event"
    if any(i not in context.events for i in proposal.evidence):
        return "invented_evidence", "its evidence is not an event of this user's hot scenarios"
    if not _independent(proposal, context.events):
        return "own_words", "the agent's own words are not evidence"
    if proposal.type != "observation" and not words.is_one_proposition:
        return "one_proposition", "a belief is one short proposition"
    if context.closed and (words.denial or proposal.type in TEMPORARY):
        return "closed", "the conversation is over, so it can hold no temporary state"
    if proposal.type in _PUBLIC and not words.is_grounded:
        return "unsupported", "its evidence does not say so"
    return None


def _is_grounded(proposal: Proposal, sources: Sequence[Source]) -> bool:
    """Return whether the sources say a proposition in much the same words, and the same sense."""
    text = proposal.proposition
    if proposal.type == "observation" and any(text == quote(s.text, len(text)) for s in sources):
        return True
    # Chinese is judged by characters, since rewording changes every pair.
    claimed = {term for term in substance(text) if len(term) == 1 or term.isascii()}
    claimed = claimed or substance(text)
    clauses = {c: len(claimed & substance(c)) for s in sources for c in cues.clauses(s.text)}
    most = max(clauses.values(), default=0)
    nearest = [clause for clause, shared in clauses.items() if shared == most]
    said = set().union(*(substance(source.text) for source in sources))
    agrees = any(cues.is_negated(clause) == cues.is_negated(text) for clause in nearest)
    return agrees and len(claimed & said) >= _GROUNDED_SHARE * len(claimed)


def _least_sensitivity(proposal: Proposal, words: Assessment, context: GateContext) -> Band:
    """Return the lowest sensitivity allowed. What rests on an unrated observation is private."""
    observed = [e.id for e in _independent(proposal, context.events) if e.kind == "observation"]
    rated = [belief for belief in context.beliefs if belief.type == "observation"]
    ratings = {i: belief.sensitivity for belief in rated for i in belief.evidence}
    unrated: Band = "low" if proposal.type == "observation" else "high"
    by_type: Band = (
        "medium" if proposal.type in ("current_state", "transient_hypothesis") else "low"
    )
    floors = [words.sensitivity, by_type, *(ratings.get(i, unrated) for i in observed)]
    return max(floors, key=BANDS.index)


def _merge(new: Belief, context: GateContext, resolves: str | None) -> tuple[Belief, ...]:
    """Return the beliefs that a new one resolves, and then the new one, merged with any repeat.

    Only new evidence can resolve or prolong a belief.
    """
    resolved = []
    words = substance(new.proposition)
    for old in context.beliefs:
        if old.status != "active" or old.denial:
            continue
        alike = substance(old.proposition) == words
        opposed = alike and context.is_negated(old.proposition) != context.is_negated(
            new.proposition
        )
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
