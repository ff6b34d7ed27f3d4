"""Open expectations, and judge them against state changes and deadlines."""

from datetime import datetime
from typing import Any

from affectgraph.affect.constraints import violations
from affectgraph.affect.moods import reliability
from affectgraph.affect.step import Step
from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.model.events import Appraisal, Expectation, Gap
from affectgraph.model.scenarios import BLOCKED, FAILED, FINAL, SUCCEEDED, Streaks
from affectgraph.model.signals import Rules

UNSTATED_CONFIDENCE = 0.5


def expect(step: Step) -> None:
    """State an expectation, or revise the one that is named or pending for the same state."""
    event = step.event
    pending = step.before.pending
    fields = dict(event.data)
    if named := fields.pop("revises", None):
        old = pending.get(named)
        if old is None:
            raise NotFoundError(f"{step.scenario.id!r} has no pending expectation {named!r}.")
    else:
        old = next((x for x in pending.values() if x.state == fields["state"]), None)
    if old:
        base = old.model_dump() | {"revisions": old.revisions + 1}
        base |= {"worried": False, "at": event.at} if "by" in fields else {}
    else:
        confidence = reliability(step.rules, step.before.persona.met, step.before.persona.missed)
        base = {"id": event.id, "scenario_id": step.scenario.id, "at": event.at}
        base["confidence"] = round(confidence, 6)
    new = Expectation.model_validate(base | fields)
    if new.by and new.by <= max(event.at, new.after or event.at):
        raise InvalidInputError(
            f"The deadline {new.by.isoformat()} must come after the time of the call "
            f"({event.at.isoformat()}), and after `after`."
        )
    step.expectations.append(new)


def on_transition(step: Step) -> None:
    """Change the scenario's state, and judge each pending expectation against the new one."""
    state = step.event.data["state"]
    streaks = step.scenario.streaks
    for expectation in step.before.pending.values():
        _judge_transition(step, expectation, state, upset=streaks.upset)
    if not step.before.pending and (state != step.scenario.state or state not in FINAL):
        step.feel(_appraise_unexpected(state, streaks))
    step.change(state=state)


def _judge_transition(step: Step, expectation: Expectation, state: str, *, upset: bool) -> None:
    confidence = expectation.confidence
    facts = step.event.data.get("facts", {})
    # Any final success meets an expectation, unless that was of failure.
    expects_failure = expectation.state in FAILED | BLOCKED
    reached = state == expectation.state or (state in SUCCEEDED and not expects_failure)
    faults = violations(expectation.constraints, facts)
    if reached and expectation.after and step.event.at < expectation.after:
        faults.append(f"it came before {expectation.after:%Y-%m-%d %H:%M} UTC")
    if faults and state not in FAILED:
        felt = _frustration(confidence, _gap("constraint", expectation, "; ".join(faults)))
        if reached:
            _settle(step, expectation, felt, "missed")
        else:
            update(step, expectation, felt, troubled=True)
    elif reached and expects_failure:  # being right about bad news is no pleasure
        _settle(step, expectation, None, "met")
    elif reached:
        relieved = upset or expectation.troubled or confidence < step.rules.low_confidence
        _settle(step, expectation, _success(_gap("met", expectation, state), relieved), "met")
    elif state in BLOCKED:
        felt = _frustration(confidence, _gap("blocked", expectation, state))
        update(step, expectation, felt, troubled=True)
    elif state in FAILED:
        felt = _disappointment(confidence, _gap("failed", expectation, state))
        _settle(step, expectation, felt, "missed")
    elif state == "cancelled" or state in SUCCEEDED:
        _settle(step, expectation, None, "withdrawn")
    elif state == step.scenario.state and not facts:
        update(step, expectation, None)
    else:
        gap = _gap("progress", expectation, state)
        felt = Appraisal("anticipation", 0.25 + 0.15 * confidence, 0.55, gap, about_agent=False)
        update(step, expectation, felt)


def _appraise_unexpected(state: str, streaks: Streaks) -> Appraisal | None:
    """Appraise a state change with no stated expectation: work is still expected to go ahead.

    Success is felt even when the user's word has met the expectation just before.
    """
    if state in SUCCEEDED and (streaks.upset or (streaks.met_by_word and streaks.ever_upset)):
        return _success(Gap(type="recovery", expected="more trouble", reality=state), relieved=True)
    if state in SUCCEEDED and streaks.met_by_word:
        return _success(Gap(type="met", expected=state, reality=state), relieved=False)
    if state in BLOCKED:
        gap = Gap(type="blocked", expected="the work to go ahead", reality=state)
        return _frustration(UNSTATED_CONFIDENCE, gap)
    if state in FAILED:
        gap = Gap(type="failed", expected="the work to succeed", reality=state)
        return _disappointment(UNSTATED_CONFIDENCE, gap)
    return None


def next_due(rules: Rules, expectation: Expectation) -> datetime | None:
    """Return when an expectation next needs a deadline event: its warning, or its deadline."""
    if expectation.outcome != "pending" or expectation.by is None:
        return None
    if expectation.worried or expectation.confidence < rules.high_confidence:
        return expectation.by
    return expectation.by - (expectation.by - expectation.at) * rules.deadline_near


def on_deadline(step: Step) -> None:
    """Miss an expectation whose deadline has come, or worry about one whose deadline is near."""
    expectation = step.before.pending[step.event.data["expectation"]]
    confidence = expectation.confidence
    state = step.scenario.state
    if step.event.at == expectation.by:
        if expectation.promise:  # nobody writes back to say that a refund came
            update(step, expectation, None, outcome="unconfirmed")
        else:
            miss(step, expectation, f"time ran out while {state}")
    else:
        gap = _gap("deadline_near", expectation, f"still {state} with little time left")
        worry = Appraisal("anxiety", -0.15 - 0.3 * confidence, 0.75, gap, about_agent=False)
        update(step, expectation, worry, worried=True)


def miss(step: Step, expectation: Expectation, reality: str) -> None:
    """Settle an expectation as not met in time."""
    gap = _gap("deadline", _as_known(step, expectation), reality)
    _settle(step, expectation, _disappointment(expectation.confidence, gap), "missed")


def meet(step: Step, expectation: Expectation, reality: str) -> None:
    """Settle an expectation as met, on the user's word."""
    felt = _success(
        _gap("met", _as_known(step, expectation), reality), relieved=expectation.troubled
    )
    _settle(step, expectation, felt, "met")


def _as_known(step: Step, expectation: Expectation) -> Expectation:
    """Hide the words of another scenario's promise, which must go when that is erased."""
    is_own = expectation.scenario_id == step.scenario.id
    return (
        expectation if is_own else expectation.model_copy(update={"promise": "what was promised"})
    )


def withdraw_all(step: Step) -> None:
    """Withdraw every pending expectation. A promise outlasts its conversation."""
    for expectation in (one for one in step.before.pending.values() if not one.promise):
        _settle(step, expectation, None, "withdrawn")


def update(step: Step, expectation: Expectation, felt: Appraisal | None, **changes: Any) -> None:
    """Record an expectation with these changes, and what was felt about it."""
    step.expectations.append(expectation.model_copy(update=changes))
    step.feel(felt)


def _settle(step: Step, expectation: Expectation, felt: Appraisal | None, outcome: str) -> None:
    """Give an expectation its outcome. One that is met or missed is counted, and moves the mood."""
    update(step, expectation, felt, outcome=outcome, settled_at=step.event.at)
    if outcome != "withdrawn":
        step.count(**{outcome: 1})
        step.added[outcome] += 1
        target = float(outcome == "met")
        step.send_signal({"expectation": target}, expectation.confidence, f"expectation {outcome}")


def _gap(kind: str, expectation: Expectation, reality: str) -> Gap:
    by = f" by {expectation.by:%Y-%m-%d %H:%M} UTC" if expectation.by else ""
    return Gap(type=kind, expected=expectation.promise or expectation.state + by, reality=reality)


def _frustration(confidence: float, gap: Gap) -> Appraisal:
    return Appraisal("frustration", -0.15 - 0.5 * confidence, 0.35 + 0.5 * confidence, gap)


def _disappointment(confidence: float, gap: Gap) -> Appraisal:
    return Appraisal("disappointment", -0.3 - 0.5 * confidence, 0.25 + 0.2 * confidence, gap)


def _success(gap: Gap, relieved: bool) -> Appraisal:
    if relieved:
        return Appraisal("relief", 0.65, 0.4, gap)
    return Appraisal("satisfaction", 0.4, 0.3, gap)
