"""Appraise state changes and deadlines against stated expectations."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from affectgraph.affect.appraisal import Appraisal
from affectgraph.affect.constraints import broken
from affectgraph.model.events import Event, Expectation, Gap, Promise
from affectgraph.model.scenarios import BLOCKED, FAILED, SUCCEEDED, Streaks
from affectgraph.model.signals import Rules
from affectgraph.model.text import quote, words_of

_UNSTATED_CONFIDENCE, _PROMISED_CONFIDENCE = 0.5, 0.8


class Judgement(NamedTuple):
    """An expectation after an event, and what was felt about it."""

    expectation: Expectation
    appraisal: Appraisal | None


def _frustration(confidence: float, gap: Gap) -> Appraisal:
    return Appraisal("frustration", -0.15 - 0.5 * confidence, 0.35 + 0.5 * confidence, gap)


def _disappointment(confidence: float, gap: Gap) -> Appraisal:
    return Appraisal("disappointment", -0.3 - 0.5 * confidence, 0.25 + 0.2 * confidence, gap)


def _relief(gap: Gap) -> Appraisal:
    return Appraisal("relief", 0.65, 0.4, gap)


def _gap(kind: str, expectation: Expectation, reality: str) -> Gap:
    by = f" by {expectation.by:%Y-%m-%d %H:%M} UTC" if expectation.by else ""
    return Gap(
        type=kind, expected=expectation.promise or f"{expectation.state}{by}", reality=reality
    )


def on_transition(
    rules: Rules,
    expectation: Expectation,
    change: tuple[str, str],
    facts: Mapping[str, object],
    at: datetime,
    *,
    upset: bool,
) -> Judgement:
    """Judge a pending expectation. `change` is its scenario's old state and new one."""
    old, state = change
    confidence = expectation.confidence

    def judged(appraisal: Appraisal | None, **changes: Any) -> Judgement:
        settled = {"settled_at": at} if "outcome" in changes else {}
        return Judgement(expectation.model_copy(update=changes | settled), appraisal)

    # Any final success meets an expectation, unless that was of failure.
    reached = state == expectation.state or (
        state in SUCCEEDED and expectation.state not in FAILED | BLOCKED
    )
    faults = broken(expectation.constraints, facts)
    if reached and expectation.after and at < expectation.after:
        faults.append(f"it came before {expectation.after:%Y-%m-%d %H:%M} UTC")
    if faults and state not in FAILED:
        felt = _frustration(confidence, _gap("constraint", expectation, "; ".join(faults)))
        if reached:
            return judged(felt, outcome="missed")
        return judged(felt, troubled=True)
    if reached:
        gap = _gap("met", expectation, state)
        if state in FAILED | BLOCKED:  # being right about bad news is no pleasure
            return judged(None, outcome="met")
        if upset or expectation.troubled or confidence < rules.low_confidence:
            return judged(_relief(gap), outcome="met")
        return judged(Appraisal("satisfaction", 0.4, 0.3, gap), outcome="met")
    if state in BLOCKED:
        return judged(_frustration(confidence, _gap("blocked", expectation, state)), troubled=True)
    if state in FAILED:
        felt = _disappointment(confidence, _gap("failed", expectation, state))
        return judged(felt, outcome="missed")
    if state == "cancelled" or state in SUCCEEDED:
        return judged(None, outcome="withdrawn")
    if state == old and not facts:
        return judged(None)
    gap = _gap("progress", expectation, state)
    return judged(Appraisal("anticipation", 0.25 + 0.15 * confidence, 0.55, gap, about_agent=False))


def promised(event: Event, promise: Promise, pending: Sequence[Expectation]) -> Expectation:
    """A promise that is like one still pending, or for the same time, is that one again."""
    words = words_of(promise.text)
    confidence = _PROMISED_CONFIDENCE if promise.firm else _UNSTATED_CONFIDENCE
    fields = {"by": promise.by, "at": event.at, "promise": quote(promise.text)}
    for old in pending:
        if old.promise and (old.by == promise.by or words & words_of(old.promise)):
            again = {"revisions": old.revisions + 1, "confidence": max(confidence, old.confidence)}
            return old.model_copy(update=fields | again | {"worried": False})
    place = {"id": event.id, "scenario_id": event.scenario_id, "state": "completed"}
    return Expectation.model_validate(place | fields | {"confidence": confidence})


def on_word(expectation: Expectation, at: datetime, said: str, *, came: bool) -> Judgement | None:
    """The user says that it came, or has not yet. Words cannot show that a constraint holds."""
    if not came:
        return Judgement(expectation.model_copy(update={"troubled": True}), None)
    early = expectation.after and at < expectation.after
    if early or expectation.constraints or expectation.state in FAILED | BLOCKED:
        return None
    gap = _gap("met", expectation, said)
    felt = _relief(gap) if expectation.troubled else Appraisal("satisfaction", 0.4, 0.3, gap)
    return Judgement(expectation.model_copy(update={"outcome": "met", "settled_at": at}), felt)


def unexpected_transition(state: str, streaks: Streaks) -> Appraisal | None:
    """With nothing stated, work is still expected to go ahead.

    Success is felt even when the user's word has met the expectation just before.
    """
    if state in SUCCEEDED and (streaks.upset or (streaks.met_by_word and streaks.ever_upset)):
        return _relief(Gap(type="recovery", expected="more trouble", reality=state))
    if state in SUCCEEDED and streaks.met_by_word:
        return Appraisal("satisfaction", 0.4, 0.3, Gap(type="met", expected=state, reality=state))
    if state in BLOCKED:
        gap = Gap(type="blocked", expected="the work to go ahead", reality=state)
        return _frustration(_UNSTATED_CONFIDENCE, gap)
    if state in FAILED:
        gap = Gap(type="failed", expected="the work to succeed", reality=state)
        return _disappointment(_UNSTATED_CONFIDENCE, gap)
    return None


def next_due(rules: Rules, expectation: Expectation) -> datetime | None:
    """When the clock next has something to say about this expectation."""
    if expectation.outcome != "pending" or expectation.by is None:
        return None
    if expectation.worried or expectation.confidence < rules.high_confidence:
        return expectation.by
    return expectation.by - (expectation.by - expectation.at) * rules.deadline_near


def on_due(expectation: Expectation, state: str, due: datetime) -> Judgement:
    if due == expectation.by:
        gap = _gap("deadline", expectation, f"time ran out while {state}")
        missed = expectation.model_copy(update={"outcome": "missed", "settled_at": due})
        # Nobody writes back to say that a routine refund came, so silence costs no trust there.
        routine = expectation.promise and expectation.confidence < _PROMISED_CONFIDENCE
        quiet = routine and not expectation.troubled
        return Judgement(missed, None if quiet else _disappointment(expectation.confidence, gap))
    gap = _gap("deadline_near", expectation, f"still {state} with little time left")
    valence = -0.15 - 0.3 * expectation.confidence
    worry = Appraisal("anxiety", valence, 0.75, gap, about_agent=False)
    return Judgement(expectation.model_copy(update={"worried": True}), worry)
