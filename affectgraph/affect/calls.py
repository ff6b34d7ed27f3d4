"""The rules for callers' own events, whose `data` is checked, and for expectations in talk."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from affectgraph.affect import expectations
from affectgraph.affect.appraisal import Appraisal, outcome_signal
from affectgraph.affect.moods import reliability
from affectgraph.affect.step import Step
from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.model.events import Expectation, Gap, Kind
from affectgraph.model.scenarios import FINAL
from affectgraph.model.signals import Signal
from affectgraph.model.text import quote, words_of


def open_scenario(step: Step) -> None:
    """Opening a scenario again changes the fields that are given."""
    data = step.event.data
    step.fix(**{name: data[name] for name in ("type", "domain", "title") if name in data})
    if step.event.project:
        step.fix(project=step.event.project)
    if "type" in data:
        step.type_domains = {data["type"]: step.scenario.domain} | step.type_domains
    step.change(**{name: data[name] for name in ("context", "parent") if name in data})


def correct(step: Step) -> None:
    """A corrected feeling is applied where its message is, by deriving the scenario again."""
    data = step.event.data
    step.fix(
        **{name: data[name] for name in ("title", "domain", "project", "ending") if name in data}
    )


def close_scenario(step: Step) -> None:
    withdrawn = {"outcome": "withdrawn", "settled_at": step.event.at}
    step.expectations += [x.model_copy(update=withdrawn) for x in step.before.pending.values()]
    step.change(closed_at=step.event.at)


def expect(step: Step) -> None:
    """State an expectation, or revise the one that is named or pending for the same state."""
    event, pending, persona = step.event, step.before.pending, step.before.persona
    fields: dict[str, Any] = dict(event.data)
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
        confidence = reliability(step.rules, persona.met, persona.missed)
        base = {"id": event.id, "scenario_id": step.scenario.id, "at": event.at}
        base["confidence"] = round(confidence, 6)
    new = Expectation.model_validate(base | fields)
    if new.by and new.by <= max(event.at, new.after or event.at):
        raise InvalidInputError(
            f"The deadline {new.by.isoformat()} must come after the time of the call "
            f"({event.at.isoformat()}), and after `after`."
        )
    step.expectations.append(new)


def transition(step: Step) -> None:
    event, scenario = step.event, step.scenario
    state, facts = event.data["state"], event.data.get("facts", {})
    upset = scenario.streaks.upset
    pending = list(step.before.pending.values())
    for expectation in pending:
        change = (scenario.state, state)
        judged = expectations.on_transition(
            step.rules, expectation, change, facts, event.at, upset=upset
        )
        _carry_out(step, judged)
    if not pending and (state != scenario.state or state not in FINAL):
        step.feel(expectations.unexpected_transition(state, scenario.streaks))
    step.change(state=state)


def deadline(step: Step) -> None:
    expectation = step.before.pending[step.event.data["expectation"]]
    due: datetime = step.event.at
    _carry_out(step, expectations.on_due(expectation, step.scenario.state, due))


def from_talk(step: Step) -> None:
    """A promise opens an expectation, or renews one. The user's word on it can settle any."""
    event, pending = step.event, list(step.before.pending.values())
    if promise := step.annotation.promise:
        step.expectations.append(expectations.promised(event, promise, pending))
    elif pending and event.reading and step.speech.delivery:
        words = step.speech.keywords
        named = [x for x in pending if words & words_of(x.promise or x.state)]
        came = step.speech.delivery == "came" and not event.reading.does("correction")
        said = quote(step.annotation.excerpt)
        for expectation in named or pending[: len(pending) == 1]:
            if judged := expectations.on_word(expectation, event.at, said, came=came):
                _carry_out(step, judged)
                step.change(streaks=step.scenario.streaks.model_copy(update={"met_by_word": came}))


def _carry_out(step: Step, judged: expectations.Judgement) -> None:
    expectation = judged.expectation
    step.expectations.append(expectation)
    step.feel(judged.appraisal)
    if (outcome := expectation.outcome) in ("met", "missed"):
        step.count(**{outcome: 1})
        step.added[outcome] += 1
        step.send(
            outcome_signal(outcome == "met", expectation.confidence), f"expectation {outcome}"
        )


def signal(step: Step) -> None:
    step.send(Signal(step.event.data["targets"], 1.0), "signal")


def feel(step: Step) -> None:
    data = step.event.data
    reality = quote(step.annotation.excerpt) or "an emotion was given by hand"
    gap = Gap(type="injected", expected="things to go as usual", reality=reality)
    point = data["label"], data["valence"], data["arousal"]
    step.feel(Appraisal(*point, gap, data["whose"], data["about_agent"]))


def link(step: Step) -> None:
    step.count(strongest=max(0.0, step.event.data["weight"] - step.scenario.tally.strongest))


HANDLERS: dict[Kind, Callable[[Step], None]] = {
    "open": open_scenario,
    "close": close_scenario,
    "correction": correct,
    "expect": expect,
    "transition": transition,
    "deadline": deadline,
    "signal": signal,
    "feel": feel,
    "link": link,
    "state": lambda step: step.count(changes=1),
}
