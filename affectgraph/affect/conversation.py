"""Read a message in the context of its conversation, and appraise it.

Four logistic models weigh what the reader saw against what came before.
`training/train_context.py` learns their weights.

A request is expected to be met without correction, and a tool call to succeed. One routine failure
stays under the storage threshold; repeats widen the gap, and success after them is relief.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from affectgraph.affect import context_weights
from affectgraph.affect.appraisal import Appraisal, in_trouble
from affectgraph.model.events import (
    AnnotatedEvent,
    Annotation,
    Event,
    Gap,
    Reading,
    Reply,
    Speech,
    ToolUse,
)
from affectgraph.model.labels import LABELS, PLACES, Act, Label, mix_of
from affectgraph.model.scenarios import StoredPersona, Streaks, unpack
from affectgraph.model.signals import Rules
from affectgraph.model.text import quote
from affectgraph.model.topics import StoredTopic

# Understand a raw reading in its conversation: is it a correction, heated, pleased, a new topic?

VEXED = ("frustration", "anger", "disappointment", "disgust")
_PLEASED = ("satisfaction", "relief", "delight")
_FELT_SHARE = 0.85  # enough for a mild one to be stored
Features = dict[str, float]


def _logit(share: float) -> float:
    share = min(0.99, max(0.003, share))
    return math.log(share / (1 - share))


def _share(reading: Reading, labels: Sequence[str]) -> float:
    return sum(share for name, share in zip(LABELS, reading.mix, strict=True) if name in labels)


def is_vexed_with_agent(reading: Reading) -> bool:
    return reading.label in VEXED and reading.about_agent >= 0.5


def _acts_of(raw: Reading, speech: Speech) -> dict[Act, float]:
    """Return the reader's acts, or guess them if it gave none, as for a bare paste."""
    if raw.acts:
        return raw.acts
    failed = speech.reports_failure
    pleased = raw.label in _PLEASED
    unsure = 0.6 if failed else 0.03 if speech.typed else 0.3
    return {
        "correction": 0.99 if is_vexed_with_agent(raw) else 0.01 if pleased else unsure,
        "trouble": 0.6 * (failed and not pleased),
        "approval": float(pleased and raw.about_agent >= 0.5),
        "request": 0.5 * (raw.label == "neutral" and not failed),
        "new_topic": 0.1,
    }


def features(raw: Reading, item: AnnotatedEvent, streaks: Streaks, topic: StoredTopic) -> Features:
    """Return the features of a message and its context, for the four models."""
    event = item.event
    speech = item.annotation.speech
    words = set(item.annotation.terms)
    acts = _acts_of(raw, speech)
    again = len(words.intersection(topic.last_words)) / max(len(words), len(topic.last_words), 3)
    familiar = len(words.intersection(topic.keywords)) / max(len(words), 1)
    width, alike = len(item.vector), 0.3
    if width and len(topic.vector) == width:
        alike = float(unpack(item.vector, width)[0] @ unpack(topic.vector, width)[0])
    minutes = max(0.0, (event.at - topic.ended_at).total_seconds()) / 60
    return {
        "bias": 1.0,
        "pleased": _logit(_share(raw, _PLEASED)),
        "vexed": _logit(_share(raw, VEXED)),
        "approval": acts.get("approval", 0),
        "request": acts.get("request", 0),
        "question": acts.get("question", 0),
        "opens_with_verdict": speech.opens_with_praise,
        "sharp": speech.is_sharp,
        "correction": _logit(acts.get("correction", 0)),
        "trouble": acts.get("trouble", 0) * (1 - acts.get("request", 0)),
        "new_topic": _logit(acts.get("new_topic", 0)),
        "tells_of_failure": speech.reports_failure,
        "after_correction": streaks.doubt,
        "after_question": streaks.asked,
        "same_words": again,
        "familiar_words": familiar,
        "alike": alike,
        "short": len(words) < 3,
        "pause": math.log1p(min(minutes, 720) / 10),
    }


def chance(weights: Mapping[str, float], seen: Features) -> float:
    return 1 / (1 + math.exp(-sum(weight * seen[name] for name, weight in weights.items())))


def in_context(raw: Reading, item: AnnotatedEvent, streaks: Streaks, topic: StoredTopic) -> Reading:
    """Adjust a raw reading to its conversation. Praise before a correction is dropped."""
    seen = features(raw, item, streaks, topic)
    acts = _acts_of(raw, item.annotation.speech)
    if streaks.replied or (topic.turns and raw.acts):
        correction = chance(context_weights.CORRECTION, seen)
    else:  # there is nothing here to correct, unless it plainly speaks of earlier work
        correction = acts.get("correction", 0) ** 6
        acts = acts | {"trouble": max(acts.get("trouble", 0), acts.get("correction", 0))}
    venting = raw.valence < -0.3 and raw.about_agent < 0.15 and not streaks.claimed
    if raw.acts and (venting or raw.label in _PLEASED):  # the turns before add nothing to these
        correction = min(correction, acts.get("correction", 0))
    correction = max(correction, 0.5 * is_vexed_with_agent(raw))
    new_topic = chance(context_weights.NEW_TOPIC, seen) * (topic.turns > 0 and correction < 0.5)
    mix, about = dict(zip(LABELS, raw.mix, strict=True)), raw.about_agent
    if correction >= 0.5:
        mix = {name: share * (PLACES[name][0] <= 0) for name, share in mix.items()}
        mix["neutral"] += max(0.0, 1 - sum(mix.values()))
    # Raise the emotion of task messages, which the built-in model underrates. Skip custom readers.
    labels, weights = (
        (VEXED, context_weights.HEATED)
        if correction >= 0.5
        else (_PLEASED, context_weights.PLEASED)
    )
    mostly_calm = mix["neutral"] + _share(raw, labels) > 0.7 and _share(raw, labels) < _FELT_SHARE
    if raw.acts and mostly_calm and chance(weights, seen) >= 0.5:
        more = (_FELT_SHARE - _share(raw, labels)) / (1 - _share(raw, labels))
        mix = {n: share * (1 - more) + more * (n == labels[0]) for n, share in mix.items()}
    if correction >= 0.5 and Reading.of(list(mix.values())).label in VEXED:
        about = max(about, correction)
    acts = acts | {"correction": correction, "new_topic": new_topic}
    return Reading.of(list(mix.values()), raw.intensity, about, acts)


def as_corrected(raw: Reading | None, label: Label, streaks: Streaks) -> Reading:
    """The reading of a message whose feeling a person has named. Anger after a reply is at it."""
    at_the_reply = label in VEXED and streaks.replied
    about = 1 if at_the_reply else raw.about_agent if raw else 0
    acts: dict[Act, float] = {"correction": float(at_the_reply), "request": label == "neutral"}
    return Reading.of(mix_of(label), 0, about, acts)


# Appraise a conversation against its implicit expectations.

# The agent's valence at the first, second, third... in a row.
_FAILURES = (-0.15, -0.28, -0.35, -0.42, -0.5)
_STOPS = (-0.2, -0.32, -0.42, -0.5)
_CORRECTIONS = (-0.32, -0.45, -0.65, -0.75)
# The strength of their signals.
_CORRECTION_DOSES = (0.1, 0.45, 0.75, 0.8)
_DOUBT_DOSE = 0.1
_USUAL_RATE, _PRIOR_MESSAGES = 0.15, 40
_RELIEF_AFTER_FAILURES = 3
HIGH_CONCERN = 0.65
_TROUBLED = [LABELS.index(label) for label in ("anxiety", "sadness", "guilt", "embarrassment")]
_UNCORRECTED = "the request to be met"


class Outcome(NamedTuple):
    """What one turn comes to: the streaks after it, and what was felt."""

    streaks: Streaks
    appraisals: tuple[Appraisal, ...] = ()
    accepted: bool = False
    corrected: bool = False


def tolerance(persona: StoredPersona) -> float:
    """How much a correction counts for this person: less from one who corrects all the time."""
    corrections = max(0, persona.corrections) + _USUAL_RATE * _PRIOR_MESSAGES
    rate = corrections / (max(0, persona.user_messages) + _PRIOR_MESSAGES)
    return round(min(1.25, max(0.5, _USUAL_RATE / rate)), 2)


def concern_in(reading: Reading) -> float:
    return sum(reading.mix[i] for i in _TROUBLED)


def appraise(
    rules: Rules, streaks: Streaks, event: Event, annotation: Annotation, weight: float = 1
) -> Outcome:
    """Appraise one turn of a conversation. `weight` is the user's `tolerance`."""
    if event.kind in ("interrupt", "rejection"):
        return _stopped(streaks, event)
    if event.role == "tool":
        return _tool_result(_after_tool(streaks, event, annotation.tool), event, annotation.excerpt)
    if annotation.reply:
        return Outcome(_after_reply(streaks, annotation.reply))
    if event.reading is None or event.unread:
        return Outcome(streaks)
    heard = _with_concern(streaks, annotation.speech, event.reading)
    return _user_message(rules, heard, annotation, event.reading, weight)


def _after_reply(streaks: Streaks, reply: Reply) -> Streaks:
    """A failing check stands until it passes, or the agent says that the work is done."""
    stands = streaks.failing == "check" and not reply.done
    return streaks.model_copy(
        update={
            "replied": True,
            "just_stopped": False,
            "claimed": reply.done or (streaks.claimed and not (reply.stuck or reply.midway)),
            "asked": reply.asks,
            "midway": reply.midway,
            "failing": "agent" if reply.stuck else "check" if stands else "",
        }
    )


def _after_tool(streaks: Streaks, event: Event, tool: ToolUse) -> Streaks:
    check = tool.is_check
    changes: dict[str, object] = {"checked": not event.is_error, "midway": False} if check else {}
    if check or streaks.failing != "check":
        changes["failing"] = "" if not event.is_error else "check" if check else "tool"
    if streaks.upset and not event.is_error and event.data.get("routine"):
        changes["worked_since_upset"] = True
    return streaks.model_copy(update=changes)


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


def _tool_result(streaks: Streaks, event: Event, output: str) -> Outcome:
    tool = event.name or "the tool"
    count = streaks.failures.get(tool, 0)
    if event.data.get("knock_on") or not (count or event.is_error):
        return Outcome(streaks)
    failures = {name: n for name, n in streaks.failures.items() if name != tool}
    if event.is_error:
        failures[tool] = count + 1
        reality = f"failed {count + 1} times in a row: {quote(output, 120)}"
        gap = Gap(type="tool_failure", expected=f"{tool} to succeed", reality=reality)
        felt = [_vexed(_FAILURES, count + 1, gap)]
    elif count >= _RELIEF_AFTER_FAILURES:
        reality = f"succeeded after {count} failures"
        gap = Gap(type="recovery", expected=f"{tool} to fail again", reality=reality)
        felt = [Appraisal("relief", min(0.6, 0.1 + 0.1 * count), 0.35, gap)]
    else:
        felt = []
    return Outcome(streaks.model_copy(update={"failures": failures}), tuple(felt))


def _with_concern(streaks: Streaks, speech: Speech, reading: Reading) -> Streaks:
    """Track concern for the user. A goodbye ends it; so does a denial or relief, but no crisis."""
    over = streaks.parted
    eased = over or reading.label in ("relief", "delight") or speech.denies_distress
    high = concern_in(reading) >= HIGH_CONCERN
    return streaks.model_copy(
        update={
            "parted": speech.takes_leave,
            "concern": (high and not speech.denies_distress) or (streaks.concern and not eased),
            "crisis": speech.is_crisis or (streaks.crisis and not over),
        }
    )


def _user_message(
    rules: Rules, streaks: Streaks, annotation: Annotation, reading: Reading, weight: float
) -> Outcome:
    negative = reading.valence < -rules.storage_threshold
    positive = reading.valence > rules.storage_threshold
    about_agent, corrected = reading.about_agent >= 0.5, reading.does("correction")
    puzzled = negative and reading.label == "confusion"
    complains = corrected or (negative and about_agent and not puzzled)
    glad = not complains and (
        (positive and reading.label != "anticipation") or reading.does("approval")
    )
    backed = negative or annotation.speech.reports_failure
    reported = reading.acts.get("trouble", 0) >= (0.15 if backed else 0.5) and not glad
    objected = complains or reported or streaks.just_stopped or negative
    # With trouble open, a remark or a question is not yet a sign that it is over.
    goes_on = reading.does("request") or (streaks.claimed and reading.does("question"))
    accepted = streaks.replied and not objected and (glad or goes_on or not streaks.upset)

    if complains or (negative and about_agent):
        kind, expected = "correction" if corrected else "doubt", _UNCORRECTED
    elif positive and (streaks.upset or streaks.worried):
        kind, expected = "recovery", "more trouble"
    else:
        kind, expected = "praise" if about_agent else "news", "things to go as usual"
    gap = Gap(type=kind, expected=expected, reality=quote(annotation.excerpt))
    own = Appraisal(
        reading.label, reading.valence, reading.arousal, gap, "user", about_agent, reading.mix
    )
    if negative and about_agent:
        # Heat counts in full at first. From one who is often sharp, it counts for less.
        dose = _DOUBT_DOSE if puzzled else -reading.valence * min(1.0, weight) ** 0.5
        own = own._replace(dose=round(dose, 3))
    felt, count = [own], streaks.corrections + corrected
    if corrected:
        reality = gap.reality if count == 1 else f"corrected {count} times in a row"
        vexed = _vexed(
            _CORRECTIONS, count, Gap(type="correction", expected=expected, reality=reality)
        )
        dose = _CORRECTION_DOSES[min(count, len(_CORRECTION_DOSES)) - 1] * weight
        felt.append(vexed._replace(dose=round(dose, 3)))
    elif positive and glad and count >= 2:
        reality = f"accepted after {count} corrections"
        gap = Gap(type="recovery", expected="another correction", reality=reality)
        felt.append(Appraisal("relief", 0.45, 0.35, gap))

    settled = accepted or glad
    heated = (complains and negative and reading.label in VEXED) or count > 1
    after = streaks.model_copy(
        update={
            "corrections": 0 if settled else count,
            "stops": 0 if accepted else streaks.stops,
            "doubt": reading.acts.get("correction", 0),
            "upset": streaks.upset and not settled,
            "ever_upset": streaks.ever_upset or (streaks.worried and positive and glad),
            "worried": (negative and not about_agent and not puzzled)
            or (streaks.worried and not (glad or reading.does("request"))),
            "heated": heated or (streaks.heated and not settled),
            **dict.fromkeys(("replied", "just_stopped", "asked", "midway"), False),
            "claimed": streaks.claimed and not goes_on,
            "failing": "",
        }
    )
    after = in_trouble(after) if complains or reported else after
    return Outcome(after, tuple(felt), accepted and not (positive and about_agent), corrected)
