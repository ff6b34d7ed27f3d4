"""Apply the events that callers make by hand. Each event's `data` has been checked."""

from datetime import datetime
from typing import Any

from affectgraph.affect import expectations
from affectgraph.affect.appraisal import Appraisal, outcome_signal
from affectgraph.affect.persona import reliability
from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.model.events import Expectation, Gap
from affectgraph.model.scenarios import FINAL
from affectgraph.model.signals import Signal
from affectgraph.model.text import quote
from affectgraph.writing.opening import settle
from affectgraph.writing.step import Step


def open_scenario(step: Step) -> None:
    """Opening a scenario again changes the fields that are given."""
    ledger, data = step.ledger, step.event.data
    settle(step, **{name: data[name] for name in ("type", "domain", "title") if name in data})
    if "type" in data and data["type"] not in ledger.persona.type_domains:
        known = ledger.persona.type_domains | {data["type"]: step.scenario.domain}
        ledger.change_persona(type_domains=known)
    if "context" in data:
        step.change(context=data["context"])
    if parent := data.get("parent"):
        if ledger.find(parent) is None:
            raise NotFoundError(f"There is no scenario {parent!r} to be the parent. Open it first.")
        ledger.show_shape()
        if ledger.tx.run("write/is_within", inner=parent, outer=step.scenario.id)[0]["within"]:
            raise InvalidInputError(
                f"{parent!r} cannot be the parent of {step.scenario.id!r}: that would be a cycle."
            )
        step.change(parent=parent)


def close_scenario(step: Step) -> None:
    at = step.event.at
    for expectation in list(step.ledger.pending.get(step.scenario.id, {}).values()):
        withdrawn = expectation.model_copy(update={"outcome": "withdrawn", "settled_at": at})
        step.ledger.put_expectation(withdrawn)
    step.change(closed_at=at)


def expect(step: Step) -> None:
    """State an expectation, or revise the one that is named or pending for the same state."""
    ledger, event = step.ledger, step.event
    fields: dict[str, Any] = dict(event.data)
    pending = ledger.pending.get(step.scenario.id, {})
    if named := fields.pop("revises", None):
        if named not in pending:
            raise NotFoundError(f"{step.scenario.id!r} has no pending expectation {named!r}.")
        old: Expectation | None = pending[named]
    else:
        old = next((x for x in pending.values() if x.state == fields["state"]), None)
    if old:
        base = old.model_dump() | {"revisions": old.revisions + 1}
        base |= {"worried": False, "at": event.at} if "by" in fields else {}
    else:
        confidence = reliability(step.rules, ledger.persona.met, ledger.persona.missed)
        base = {"id": event.id, "scenario_id": step.scenario.id, "at": event.at}
        base["confidence"] = round(confidence, 6)
    new = step.expectation = Expectation.model_validate(base | fields)
    if new.by and new.by <= max(event.at, new.after or event.at):
        raise InvalidInputError(
            f"The deadline {new.by.isoformat()} must come after the time of the call "
            f"({event.at.isoformat()}), and after `after`."
        )
    ledger.put_expectation(new)


def transition(step: Step) -> None:
    event, scenario = step.event, step.scenario
    state, facts = event.data["state"], event.data.get("facts", {})
    upset = scenario.streaks.upset
    pending = list(step.ledger.pending.get(scenario.id, {}).values())
    for expectation in pending:
        change = (scenario.state, state)
        judged = expectations.on_transition(
            step.rules, expectation, change, facts, event.at, upset=upset
        )
        _carry_out(step, judged)
    if not pending and (state != scenario.state or state not in FINAL):
        step.feel(expectations.unexpected_transition(state, upset=upset))
    step.change(state=state)


def deadline(step: Step) -> None:
    expectation = step.ledger.pending[step.scenario.id][step.event.data["expectation"]]
    due: datetime = step.event.at
    _carry_out(step, expectations.on_due(expectation, step.scenario.state, due))


def _carry_out(step: Step, judged: expectations.Judgement) -> None:
    ledger, expectation = step.ledger, judged.expectation
    step.expectation = expectation
    ledger.put_expectation(expectation)
    step.feel(judged.appraisal)
    if (outcome := expectation.outcome) in ("met", "missed"):
        step.count(**{outcome: 1})
        ledger.change_persona(**{outcome: getattr(ledger.persona, outcome) + 1})
        step.send(
            outcome_signal(outcome == "met", expectation.confidence), f"expectation {outcome}"
        )


def signal(step: Step) -> None:
    step.send(Signal(step.event.data["targets"], 1.0), "signal")


def feel(step: Step) -> None:
    data = step.event.data
    reality = quote(step.event.text) or "an emotion was given by hand"
    gap = Gap(type="injected", expected="things to go as usual", reality=reality)
    point = data["label"], data["valence"], data["arousal"]
    step.feel(Appraisal(*point, gap, data["whose"], data["about_agent"]))
