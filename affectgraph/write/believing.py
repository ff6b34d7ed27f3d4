"""Keep beliefs and boundaries in step with a conversation, inside its transaction."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import takewhile
from typing import Any

from affectgraph.affect import boundaries, lifetimes
from affectgraph.graph.ledger import Ledger
from affectgraph.model.annotations import BoundaryRequest, Speech
from affectgraph.model.beliefs import Belief, Boundary, Verdict
from affectgraph.model.events import Event
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.text import generic_terms, words_of
from affectgraph.understand.cues import sets_boundary
from affectgraph.understand.prose import spoken_sentences

_ASIDE = 4  # words


def save_beliefs(
    ledger: Ledger, scenario: StoredScenario, held: Sequence[Belief], changed: Sequence[Belief]
) -> StoredScenario:
    """Save changed beliefs. One that rests on a denial is deleted when it ends, not kept."""
    gone = [belief.id for belief in changed if belief.denial and belief.status != "active"]
    ledger.put_beliefs([belief for belief in changed if belief.id not in gone], gone)
    now = list({belief.id: belief for belief in (*held, *changed)}.values())
    temporary = [b.at for b in now if b.status == "active" and b.type in lifetimes.TEMPORARY]
    summary = {"temporary_at": max(temporary, default=None), "traits": lifetimes.trait_sources(now)}
    return ledger.put_scenario(scenario.model_copy(update=summary))


def add_verdict(ledger: Ledger, scenario: StoredScenario, at: datetime, **ruling: Any) -> Verdict:
    """Add a verdict to the audit."""
    number = scenario.tally.verdicts
    verdict = Verdict(scenario_id=scenario.id, at=at, number=number, **ruling)
    cited = {*scenario.cites, *verdict.sources.values()} - {scenario.id}
    tally = scenario.tally.model_copy(update={"verdicts": number + 1})
    ledger.put_scenario(scenario.model_copy(update={"tally": tally, "cites": tuple(sorted(cited))}))
    ledger.add_verdicts([verdict])
    return verdict


def expire(ledger: Ledger, scenario: StoredScenario, *, over: bool) -> StoredScenario:
    """End the temporary beliefs whose time is up; all of them, if the conversation is `over`."""
    if not scenario.temporary_at:
        return scenario
    held = ledger.reads.beliefs(scenario.id)
    ended = lifetimes.ended(held, scenario.tally.user_messages, over=over)
    return save_beliefs(ledger, scenario, held, ended) if ended or over else scenario


def expire_silent(ledger: Ledger, ids: Iterable[str], now: datetime) -> None:
    """Expire the temporary beliefs of those scenarios that have been silent too long."""
    for scenario in filter(None, map(ledger.find, ids)):
        expire(ledger, scenario, over=lifetimes.has_expired(scenario, now))


def before_event(ledger: Ledger, scenario: StoredScenario, event: Event) -> StoredScenario:
    """Expire a scenario's temporary beliefs if the event comes after a long silence."""
    expired = lifetimes.has_expired(scenario, event.at)
    return expire(ledger, scenario, over=True) if expired else scenario


def after_event(
    ledger: Ledger, scenario: StoredScenario, event: Event, speech: Speech
) -> StoredScenario:
    """Expire the beliefs that an event ends, and apply its requests about boundaries."""
    if event.role == "user" or event.kind == "close":
        scenario = expire(ledger, scenario, over=event.kind == "close" or speech.is_farewell)
    # An imported chat was with another program. A coding agent is one that we brief.
    if speech.boundaries and (event.source is None or event.usual_domain == "coding"):
        _apply_boundary_requests(ledger, scenario, event, speech.boundaries)
    return ledger.find(scenario.id) or scenario


def boundaries_after(
    before: Sequence[Boundary],
    event: Event,
    requests: Sequence[BoundaryRequest],
    recent: Callable[[], Sequence[str]],
) -> tuple[Boundary, ...]:
    """Return the boundaries as a message of the user's leaves them.

    "That" is what the message itself began with, if that is more than an aside.
    """
    said = spoken_sentences(event.text)
    own = " ".join(takewhile(lambda sentence: not sets_boundary(sentence), said[:-1]))
    referred = (lambda: [own]) if len(words_of(own) - generic_terms()) > _ASIDE else recent
    return boundaries.after_requests(before, requests, referred, str(event.scenario_id), event.at)


def _apply_boundary_requests(
    ledger: Ledger, scenario: StoredScenario, event: Event, requests: Sequence[BoundaryRequest]
) -> None:
    before = ledger.persona.boundaries

    def recent() -> list[str]:
        earlier = ledger.dialogue(scenario.id, 8)
        return [e.text for e in earlier if e.role in ("user", "assistant")][-2:]

    after = boundaries_after(before, event, requests, recent)
    if after != before:
        ledger.change_persona(boundaries=after)
        rule = "boundary_set" if set(after) - set(before) else "boundary_lifted"
        ruling = {"outcome": "accepted", "type": "boundary", "reason": "the user said so"}
        sources = {event.id: scenario.id}
        add_verdict(
            ledger, scenario, event.at, id=uuid.uuid4().hex, rule=rule, sources=sources, **ruling
        )
