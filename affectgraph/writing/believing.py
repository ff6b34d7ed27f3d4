"""Keep beliefs and boundaries in step with a conversation, inside its transaction."""

import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from affectgraph.gate import boundaries, cues, lifetimes
from affectgraph.graph.codec import inflate
from affectgraph.graph.connection import Tx
from affectgraph.model.beliefs import Belief, Verdict
from affectgraph.model.events import Event
from affectgraph.model.scenarios import StoredScenario
from affectgraph.reading.prose import own_words
from affectgraph.writing.ledger import Ledger
from affectgraph.writing.step import Step


def beliefs_in(tx: Tx, scenario_id: str) -> list[Belief]:
    return [inflate(Belief, row["belief"]) for row in tx.run("beliefs/held", id=scenario_id)]


def recent_events(tx: Tx, scenario_id: str, limit: int) -> list[Event]:
    """The latest messages and observations, oldest first."""
    rows = tx.run("beliefs/dialogue", id=scenario_id, limit=limit)
    return [inflate(Event, row["event"]) for row in reversed(rows)]


def save_beliefs(
    ledger: Ledger, scenario: StoredScenario, held: Sequence[Belief], changed: Sequence[Belief]
) -> StoredScenario:
    """A belief that rested on a denial is deleted when it ends, where others are kept."""
    tx = ledger.tx
    gone = [belief.id for belief in changed if belief.denial and belief.status != "active"]
    ledger.show_shape()
    tx.save("beliefs/save", [tx.rows.belief(b) for b in changed if b.id not in gone])
    if gone:
        tx.run("beliefs/delete", ids=gone)
    now = list({belief.id: belief for belief in (*held, *changed)}.values())
    temporary = [b.at for b in now if b.status == "active" and b.type in lifetimes.TEMPORARY]
    summary = {"temporary_at": max(temporary, default=None), "traits": lifetimes.trait_sources(now)}
    return ledger.put_scenario(scenario.model_copy(update=summary))


def record(ledger: Ledger, scenario: StoredScenario, at: datetime, **ruling: Any) -> Verdict:
    """Add a verdict to the audit."""
    number = scenario.tally.verdicts
    verdict = Verdict(id=uuid.uuid4().hex, scenario_id=scenario.id, at=at, number=number, **ruling)
    cited = {*scenario.cites, *verdict.sources.values()} - {scenario.id}
    tally = scenario.tally.model_copy(update={"verdicts": number + 1})
    ledger.show_shape()
    ledger.put_scenario(scenario.model_copy(update={"tally": tally, "cites": tuple(sorted(cited))}))
    ledger.tx.save("beliefs/add_verdicts", [ledger.tx.rows.verdict(verdict)])
    return verdict


def expire(ledger: Ledger, scenario: StoredScenario, *, over: bool) -> StoredScenario:
    if not scenario.temporary_at:
        return scenario
    held = beliefs_in(ledger.tx, scenario.id)
    ended = lifetimes.ended(held, scenario.tally.user_messages, over=over)
    return save_beliefs(ledger, scenario, held, ended) if ended or over else scenario


def before_event(step: Step) -> None:
    if lifetimes.has_lapsed(step.scenario, step.event.at):
        step.scenario = expire(step.ledger, step.scenario, over=True)


def after_event(step: Step) -> None:
    event = step.event
    if step.scenario.temporary_at and (event.role == "user" or event.kind == "close"):
        over = event.kind == "close" or cues.is_farewell(event.text)
        step.scenario = expire(step.ledger, step.scenario, over=over)
    # What was said to another program, in an imported transcript, sets no boundary here.
    if event.role == "user" and event.source is None:
        _hear_boundaries(step)


def _hear_boundaries(step: Step) -> None:
    ledger, event, text = step.ledger, step.event, own_words(step.event.text)
    before = ledger.persona.boundaries

    def recent() -> list[str]:
        earlier = recent_events(ledger.tx, step.scenario.id, 8) + ledger.unsaved(step.scenario.id)
        return [e.text for e in earlier if e.role in ("user", "assistant")][-2:]

    after = boundaries.after_message(before, text, recent, step.scenario.id, event.at)
    if after != before:
        ledger.change_persona(boundaries=after)
        rule = "boundary_set" if set(after) - set(before) else "boundary_lifted"
        ruling = {"outcome": "accepted", "type": "boundary", "reason": "the user said so"}
        sources = {event.id: step.scenario.id}
        record(ledger, step.scenario, event.at, rule=rule, sources=sources, **ruling)
        step.scenario = ledger.find(step.scenario.id) or step.scenario
