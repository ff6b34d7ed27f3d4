"""Appraise state changes and deadlines against stated expectations."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from affectgraph.affect.appraisal import Appraisal
from affectgraph.affect.constraints import broken
from affectgraph.model.events import Expectation, Gap
from affectgraph.model.rules import Rules
from affectgraph.model.scenarios import BLOCKED, FAILED, SUCCEEDED

_UNSTATED_CONFIDENCE = 0.5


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
    return Gap(type=kind, expected=f"{expectation.state}{by}", reality=reality)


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

    faults = broken(expectation.constraints, facts)
    if state == expectation.state and expectation.after and at < expectation.after:
        faults.append(f"it came before {expectation.after:%Y-%m-%d %H:%M} UTC")
    if faults and state not in FAILED:
        felt = _frustration(confidence, _gap("constraint", expectation, "; ".join(faults)))
        if state == expectation.state:
            return judged(felt, outcome="missed")
        return judged(felt, troubled=True)
    if state == expectation.state:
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
    if state == "cancelled":
        return judged(None, outcome="withdrawn")
    if state == old and not facts:
        return judged(None)
    gap = _gap("progress", expectation, state)
    return judged(Appraisal("anticipation", 0.25 + 0.15 * confidence, 0.55, gap, about_agent=False))


def unexpected_transition(state: str, *, upset: bool) -> Appraisal | None:
    """With nothing stated, work is still expected to go ahead."""
    if state in SUCCEEDED and upset:
        return _relief(Gap(type="recovery", expected="more trouble", reality=state))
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
        return Judgement(missed, _disappointment(expectation.confidence, gap))
    gap = _gap("deadline_near", expectation, f"still {state} with little time left")
    valence = -0.15 - 0.3 * expectation.confidence
    worry = Appraisal("anxiety", valence, 0.75, gap, about_agent=False)
    return Judgement(expectation.model_copy(update={"worried": True}), worry)
