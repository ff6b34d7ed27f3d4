"""Appraise a conversation against its implicit expectations.

A request is expected to be met without correction, and a tool call to succeed. One routine miss
stays under the storage threshold; repeats widen the gap, and success after them is relief.
"""

import math
from typing import NamedTuple

from affectgraph.affect.appraisal import Appraisal
from affectgraph.model.events import Event, Gap, Reading
from affectgraph.model.labels import LABELS, Label, mix_of
from affectgraph.model.rules import Rules
from affectgraph.model.scenarios import Streaks
from affectgraph.model.text import quote

# The agent's valence at the first, second, third... in a row.
_FAILURES = (-0.15, -0.28, -0.35, -0.42, -0.5)
_STOPS = (-0.2, -0.32, -0.42, -0.5)
_CORRECTIONS = (-0.25, -0.45, -0.65, -0.75)
_REPORTS = (-0.22, -0.36, -0.44, -0.52)
_RELIEF_AFTER_FAILURES = 3
_BLAME = 4
_UNCORRECTED = "the request to be met"
_CORRECTING = ("frustration", "anger", "disappointment", "disgust")


class Outcome(NamedTuple):
    """What one turn comes to: the streaks after it, and what was felt."""

    streaks: Streaks
    appraisals: tuple[Appraisal, ...] = ()
    accepted: bool = False
    corrected: bool = False


def in_context(reading: Reading, streaks: Streaks, *, reported: bool = False) -> Reading:
    """Right after trouble, the same words are likelier to be vexed, and vexed with the agent."""
    trouble = min(2, streaks.corrections + streaks.just_stopped * streaks.stops / 2)
    blame = 1 + _BLAME * trouble * (streaks.replied and reading.label in _CORRECTING)
    trouble += reported * streaks.replied * min(8, 2 + 2 * streaks.reports)
    odds = {"frustration": 1 + 0.5 * trouble, "anger": 1 + 0.5 * trouble, "relief": 1.0}
    if streaks.upset and streaks.turns_since_upset < 3:
        odds["relief"] = 2
    if all(value == 1 for value in odds.values()):
        return reading
    mix = [share * odds.get(name, 1) for name, share in zip(LABELS, reading.mix, strict=True)]
    about = reading.about_agent
    return Reading.of(mix, reading.intensity, blame * about / (blame * about + 1 - about))


def as_corrected(raw: Reading | None, label: Label, streaks: Streaks) -> Reading:
    """The reading of a message whose feeling a person has named. Anger after a reply is at it."""
    at_the_reply = label in _CORRECTING and streaks.replied
    return Reading.of(mix_of(label), 0, 1 if at_the_reply else raw.about_agent if raw else 0)


def appraise(rules: Rules, streaks: Streaks, event: Event, *, reported: bool = False) -> Outcome:
    """`reported` says that a message of the user's tells of a failure."""
    if event.kind in ("interrupt", "rejection"):
        return _stopped(streaks, event)
    if event.role == "tool":
        return _tool_result(streaks, event)
    if event.role == "assistant":
        return Outcome(streaks.model_copy(update={"replied": True, "just_stopped": False}))
    return _user_message(rules, streaks, event, reported and streaks.replied)


def _vexed(steps: tuple[float, ...], count: int, gap: Gap) -> Appraisal:
    valence = steps[min(count, len(steps)) - 1]
    return Appraisal("frustration", valence, 0.3 - 0.7 * valence, gap)


def _stopped(streaks: Streaks, event: Event) -> Outcome:
    if streaks.just_stopped:  # clients record one key press as a rejection and an interruption
        return Outcome(streaks)
    count = streaks.stops + 1
    reality = f"the user stopped the agent ({count} in a row)"
    gap = Gap(type=event.kind, expected="the work to go ahead", reality=reality)
    after = streaks.model_copy(update={"stops": count, "just_stopped": True})
    return Outcome(after, (_vexed(_STOPS, count, gap),))


def _tool_result(streaks: Streaks, event: Event) -> Outcome:
    tool = event.name or "the tool"
    count = streaks.failures.get(tool, 0)
    if streaks.upset and not streaks.worked_since_upset and event.data.get("routine"):
        streaks = streaks.model_copy(update={"worked_since_upset": not event.is_error})
    if event.data.get("knock_on") or not (count or event.is_error):
        return Outcome(streaks)
    failures = {name: n for name, n in streaks.failures.items() if name != tool}
    if event.is_error:
        failures[tool] = count + 1
        reality = f"failed {count + 1} times in a row: {quote(event.text, 120)}"
        gap = Gap(type="tool_failure", expected=f"{tool} to succeed", reality=reality)
        felt = [_vexed(_FAILURES, count + 1, gap)]
    elif count >= _RELIEF_AFTER_FAILURES:
        reality = f"succeeded after {count} failures"
        gap = Gap(type="recovery", expected=f"{tool} to fail again", reality=reality)
        felt = [Appraisal("relief", min(0.6, 0.1 + 0.1 * count), 0.35, gap)]
    else:
        felt = []
    return Outcome(streaks.model_copy(update={"failures": failures}), tuple(felt))


def _user_message(rules: Rules, streaks: Streaks, event: Event, reported: bool) -> Outcome:
    reading = event.reading
    if reading is None or event.unread:
        return Outcome(streaks)
    negative = reading.valence < -rules.storage_threshold
    positive = reading.valence > rules.storage_threshold
    about_agent = reading.about_agent >= 0.5
    vexed = negative and reading.label in _CORRECTING
    corrected = vexed and about_agent
    reported = reported and not positive
    objected = vexed or reported or streaks.just_stopped or (negative and about_agent)
    accepted = streaks.replied and not objected
    # Between two reports of one fault there is often other talk, so the count fades by halves.
    reports = 0 if positive else streaks.reports + 1 if reported else max(0, streaks.reports - 0.5)

    if about_agent and negative:
        kind, expected = "correction" if corrected else "doubt", _UNCORRECTED
    elif positive and streaks.upset:
        kind, expected = "recovery", "more trouble"
    else:
        kind, expected = "praise" if about_agent else "news", "things to go as usual"
    gap = Gap(type=kind, expected=expected, reality=quote(event.text))
    felt = [
        Appraisal(
            reading.label, reading.valence, reading.arousal, gap, "user", about_agent, reading.mix
        )
    ]
    count = streaks.corrections + corrected
    if corrected:
        gap = Gap(type="correction", expected=expected, reality=f"corrected {count} times in a row")
        felt.append(_vexed(_CORRECTIONS, count, gap))
    elif reported:
        gap = Gap(type="reported_failure", expected="the work to hold", reality=quote(event.text))
        felt.append(_vexed(_REPORTS, math.ceil(reports), gap))
    elif positive and count >= 2:
        reality = f"accepted after {count} corrections"
        gap = Gap(type="recovery", expected="another correction", reality=reality)
        felt.append(Appraisal("relief", 0.45, 0.35, gap))
    after = streaks.model_copy(
        update={
            "corrections": 0 if (accepted or positive) else count,
            "stops": 0 if accepted else streaks.stops,
            "reports": reports,
            "replied": False,
            "just_stopped": False,
            "turns_since_upset": streaks.turns_since_upset + 1,
        }
    )
    return Outcome(after, tuple(felt), accepted and not (positive and about_agent), corrected)
