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
from affectgraph.model.annotations import AnnotatedEvent, Annotation, Reply, Speech, ToolUse
from affectgraph.model.events import (
    LABELS,
    PLACES,
    Act,
    Appraisal,
    Event,
    Gap,
    Label,
    Reading,
    mix_of,
)
from affectgraph.model.scenarios import StoredPersona, Streaks, unpack
from affectgraph.model.signals import Rules
from affectgraph.model.text import quote
from affectgraph.model.topics import StoredTopic

VEXED: tuple[Label, ...] = ("frustration", "anger", "disappointment", "disgust")
_PLEASED: tuple[Label, ...] = ("satisfaction", "relief", "delight")
_FELT_SHARE = 0.85  # enough for a mild one to be stored
Features = dict[str, float]

# The agent's valence at the first, second, third... in a row.
_FAILURES = (-0.15, -0.28, -0.35, -0.42, -0.5)
_STOPS = (-0.2, -0.32, -0.42, -0.5)
_CORRECTIONS = (-0.32, -0.45, -0.65, -0.75)
# The strength of the signals of corrections in a row, and of mere doubt.
_CORRECTION_DOSES = (0.1, 0.45, 0.75, 0.8)
_DOUBT_DOSE = 0.1
_USUAL_RATE = 0.15  # of corrections among messages
_PRIOR_MESSAGES = 40
_RELIEF_AFTER_FAILURES = 3
HIGH_CONCERN = 0.65
_TROUBLED = ("anxiety", "sadness", "guilt", "embarrassment")


class TurnResult(NamedTuple):
    """The result of one turn: the streaks after it, and what was felt."""

    streaks: Streaks
    appraisals: tuple[Appraisal, ...] = ()
    accepted: bool = False
    corrected: bool = False


def _acts_of(raw: Reading, speech: Speech) -> dict[Act, float]:
    """Return the reader's acts, or guess them if it gave none, as for a bare paste."""
    if raw.acts:
        return raw.acts
    failed = speech.reports_failure
    pleased = raw.label in _PLEASED
    unsure = 0.6 if failed else 0.03 if speech.typed else 0.3
    return {
        "correction": 0.99 if _is_vexed_with_agent(raw) else 0.01 if pleased else unsure,
        "trouble": 0.6 if failed and not pleased else 0.0,
        "approval": float(pleased and raw.about_agent >= 0.5),
        "request": 0.5 if raw.label == "neutral" and not failed else 0.0,
        "new_topic": 0.1,
    }


def context_features(
    raw: Reading, item: AnnotatedEvent, streaks: Streaks, topic: StoredTopic
) -> Features:
    """Return the features of a message and its context, for the four models."""
    speech = item.annotation.speech
    words = set(item.annotation.terms)
    acts = _acts_of(raw, speech)
    same = len(words.intersection(topic.last_words)) / max(len(words), len(topic.last_words), 3)
    familiar = len(words.intersection(topic.keywords)) / max(len(words), 1)
    minutes = max(0.0, (item.event.at - topic.ended_at).total_seconds()) / 60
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
        "same_words": same,
        "familiar_words": familiar,
        "alike": cosine(item.vector, topic.vector, default=0.3),
        "short": len(words) < 3,
        "pause": math.log1p(min(minutes, 720) / 10),
    }


def in_context(raw: Reading, item: AnnotatedEvent, streaks: Streaks, topic: StoredTopic) -> Reading:
    """Adjust a raw reading to its conversation. Praise before a correction is dropped."""
    features = context_features(raw, item, streaks, topic)
    acts = _acts_of(raw, item.annotation.speech)
    raw_correction = acts.get("correction", 0)
    if streaks.replied or (topic.turns and raw.acts):
        correction = probability(context_weights.CORRECTION, features)
    else:  # there is nothing here to correct, unless it plainly speaks of earlier work
        correction = raw_correction**6
        acts = acts | {"trouble": max(acts.get("trouble", 0), raw_correction)}
    venting = raw.valence < -0.3 and raw.about_agent < 0.15 and not streaks.claimed
    if raw.acts and (venting or raw.label in _PLEASED):  # the turns before add nothing to these
        correction = min(correction, raw_correction)
    if _is_vexed_with_agent(raw):
        correction = max(correction, 0.5)
    corrects = correction >= 0.5
    may_be_new = topic.turns and not corrects
    new_topic = probability(context_weights.NEW_TOPIC, features) if may_be_new else 0.0
    mix = _adjusted_mix(raw, features, corrects=corrects)
    about_agent = raw.about_agent
    if corrects and Reading.of(mix).label in VEXED:
        about_agent = max(about_agent, correction)
    acts = acts | {"correction": correction, "new_topic": new_topic}
    return Reading.of(mix, raw.intensity, about_agent, acts)


def _adjusted_mix(raw: Reading, features: Features, *, corrects: bool) -> list[float]:
    """Raise the emotion of task messages, which the built-in model underrates.

    A custom reader, which gives no acts, is skipped. A correction loses its pleasant feelings.
    """
    mix = dict(zip(LABELS, raw.mix, strict=True))
    if corrects:
        mix |= {name: 0.0 for name in LABELS if PLACES[name][0] > 0}
        mix["neutral"] += max(0.0, 1 - sum(mix.values()))
    labels = VEXED if corrects else _PLEASED
    weights = context_weights.HEATED if corrects else context_weights.PLEASED
    felt = _share(raw, labels)
    mostly_calm = mix["neutral"] + felt > 0.7 and felt < _FELT_SHARE
    if raw.acts and mostly_calm and probability(weights, features) >= 0.5:
        boost = (_FELT_SHARE - felt) / (1 - felt)
        mix = {name: share * (1 - boost) for name, share in mix.items()}
        mix[labels[0]] += boost
    return list(mix.values())


def as_corrected(raw: Reading | None, label: Label, streaks: Streaks) -> Reading:
    """Return the reading that a person's correction gives. Anger after a reply is at the agent."""
    at_the_reply = label in VEXED and streaks.replied
    about = 1 if at_the_reply else raw.about_agent if raw else 0
    acts: dict[Act, float] = {"correction": float(at_the_reply), "request": label == "neutral"}
    return Reading.of(mix_of(label), 0, about, acts)


def tolerance(persona: StoredPersona) -> float:
    """Return the weight of a user's corrections, which is less if they correct all the time."""
    corrections = max(0, persona.corrections) + _USUAL_RATE * _PRIOR_MESSAGES
    rate = corrections / (max(0, persona.user_messages) + _PRIOR_MESSAGES)
    return round(min(1.25, max(0.5, _USUAL_RATE / rate)), 2)


def concern_in(reading: Reading) -> float:
    """Return how troubled the user is, from 0 to 1."""
    return _share(reading, _TROUBLED)


def appraise(
    rules: Rules, streaks: Streaks, event: Event, annotation: Annotation, weight: float = 1
) -> TurnResult:
    """Appraise one turn of a conversation. `weight` is the user's `tolerance`."""
    if event.kind in ("interrupt", "rejection"):
        return _appraise_stop(streaks, event)
    if event.role == "tool":
        if annotation.tool.stopped_by:
            return TurnResult(streaks)
        streaks = _after_tool(streaks, event, annotation.tool)
        return _appraise_tool_result(streaks, event, annotation)
    if annotation.reply:
        return TurnResult(_after_reply(streaks, annotation.reply))
    if event.reading is None or event.unread:
        return TurnResult(streaks)
    streaks = _with_concern(streaks, annotation.speech, event.reading)
    return _appraise_message(rules, streaks, annotation, event.reading, weight)


def _after_reply(streaks: Streaks, reply: Reply) -> Streaks:
    """Track what a reply claims. A failed check stands until the agent says that it is done."""
    stands = streaks.failing == "check" and not reply.done
    changes = {
        "replied": True,
        "just_stopped": False,
        "claimed": reply.done or (streaks.claimed and not (reply.stuck or reply.midway)),
        "asked": reply.asks,
        "midway": reply.midway,
        "failing": "agent" if reply.stuck else "check" if stands else "",
    }
    return streaks.model_copy(update=changes)


def _after_tool(streaks: Streaks, event: Event, tool: ToolUse) -> Streaks:
    """Track whether the work is failing or checked. Only another check clears a failed check."""
    changes: dict[str, object] = {}
    if tool.is_check:
        changes = {"checked": not tool.failed, "midway": False}
        changes["failing"] = "check" if tool.failed else ""
    elif streaks.failing != "check":
        changes["failing"] = "tool" if event.is_error else ""
    if streaks.upset and not event.is_error and event.data.get("routine"):
        changes["worked_since_upset"] = True
    return streaks.model_copy(update=changes)


def in_trouble(streaks: Streaks) -> Streaks:
    """Mark the work as in trouble. What was claimed or checked before no longer counts."""
    cleared = dict.fromkeys(("worked_since_upset", "claimed", "checked"), False)
    return streaks.model_copy(update={"upset": True, "ever_upset": True, **cleared})


def _appraise_stop(streaks: Streaks, event: Event) -> TurnResult:
    if streaks.just_stopped:  # clients record one key press as a rejection and an interruption
        return TurnResult(streaks)
    count = streaks.stops + 1
    reality = f"the user stopped the agent ({count} in a row)"
    gap = Gap(type=event.kind, expected="the work to go ahead", reality=reality)
    after = streaks.model_copy(update={"stops": count, "just_stopped": True})
    return TurnResult(after, (_frustration(_nth(_STOPS, count), gap),))


def _appraise_tool_result(streaks: Streaks, event: Event, annotation: Annotation) -> TurnResult:
    tool = event.name or "the tool"
    failed = event.is_error or annotation.tool.failed
    output = annotation.tool.failure or annotation.excerpt
    count = streaks.failures.get(tool, 0)
    if event.data.get("knock_on") or not (count or failed):
        return TurnResult(streaks)
    failures = {name: n for name, n in streaks.failures.items() if name != tool}
    felt = []
    if failed:
        failures[tool] = count + 1
        reality = f"failed {count + 1} times in a row: {quote(output, 120)}"
        gap = Gap(type="tool_failure", expected=f"{tool} to succeed", reality=reality)
        felt = [_frustration(_nth(_FAILURES, count + 1), gap)]
    elif count >= _RELIEF_AFTER_FAILURES:
        reality = f"succeeded after {count} failures"
        gap = Gap(type="recovery", expected=f"{tool} to fail again", reality=reality)
        felt = [Appraisal("relief", min(0.6, 0.1 + 0.1 * count), 0.35, gap)]
    return TurnResult(streaks.model_copy(update={"failures": failures}), tuple(felt))


def _with_concern(streaks: Streaks, speech: Speech, reading: Reading) -> Streaks:
    """Track concern for the user. A goodbye ends it; so does a denial or relief, but no crisis."""
    eased = streaks.parted or reading.label in ("relief", "delight") or speech.denies_distress
    high = concern_in(reading) >= HIGH_CONCERN
    changes = {
        "parted": speech.takes_leave,
        "person": speech.person or streaks.person,
        "concern": (high and not speech.denies_distress) or (streaks.concern and not eased),
        "crisis": "crisis" in speech.signs or (streaks.crisis and not streaks.parted),
    }
    return streaks.model_copy(update=changes)


def _appraise_message(
    rules: Rules, streaks: Streaks, annotation: Annotation, reading: Reading, weight: float
) -> TurnResult:
    """Appraise a user's message as a complaint, praise or news, and update the streaks."""
    negative = reading.valence < -rules.storage_threshold
    positive = reading.valence > rules.storage_threshold
    about_agent = reading.about_agent >= 0.5
    corrected = reading.does("correction")
    puzzled = negative and reading.label == "confusion"
    complains = corrected or (negative and about_agent and not puzzled)
    pleased = positive and reading.label != "anticipation"
    glad = not complains and (pleased or reading.does("approval"))
    backed = negative or annotation.speech.reports_failure
    reported = reading.acts.get("trouble", 0) >= (0.15 if backed else 0.5) and not glad
    objected = complains or reported or streaks.just_stopped or negative
    # With trouble open, a remark or a question is not yet a sign that it is over.
    goes_on = reading.does("request") or (streaks.claimed and reading.does("question"))
    accepted = streaks.replied and not objected and (glad or goes_on or not streaks.upset)

    if complains or (negative and about_agent):
        kind, expected = "correction" if corrected else "doubt", "the request to be met"
    elif positive and (streaks.upset or streaks.worried):
        kind, expected = "recovery", "more trouble"
    else:
        kind, expected = "praise" if about_agent else "news", "things to go as usual"
    gap = Gap(type=kind, expected=expected, reality=quote(annotation.excerpt))
    dose = None
    if negative and about_agent:
        # Heat counts in full at first. From one who is often sharp, it counts for less.
        dose = _DOUBT_DOSE if puzzled else round(-reading.valence * min(1.0, weight) ** 0.5, 3)
    point = (reading.label, reading.valence, reading.arousal)
    felt = [Appraisal(*point, gap, "user", about_agent, reading.mix, dose)]
    count = streaks.corrections + corrected
    if corrected:
        reality = gap.reality if count == 1 else f"corrected {count} times in a row"
        gap = Gap(type="correction", expected=expected, reality=reality)
        dose = round(_nth(_CORRECTION_DOSES, count) * weight, 3)
        felt.append(_frustration(_nth(_CORRECTIONS, count), gap, dose))
    elif positive and glad and count >= 2:
        reality = f"accepted after {count} corrections"
        gap = Gap(type="recovery", expected="another correction", reality=reality)
        felt.append(Appraisal("relief", 0.45, 0.35, gap))

    settled = accepted or glad
    worried = negative and not about_agent and not puzzled
    heated = (complains and negative and reading.label in VEXED) or count > 1
    changes = {
        "corrections": 0 if settled else count,
        "stops": 0 if accepted else streaks.stops,
        "doubt": reading.acts.get("correction", 0),
        "upset": streaks.upset and not settled,
        "ever_upset": streaks.ever_upset or (streaks.worried and positive and glad),
        "worried": worried or (streaks.worried and not (glad or reading.does("request"))),
        "heated": heated or (streaks.heated and not settled),
        **dict.fromkeys(("replied", "just_stopped", "asked", "midway"), False),
        "claimed": streaks.claimed and not goes_on,
        "failing": "",
    }
    after = streaks.model_copy(update=changes)
    after = in_trouble(after) if complains or reported else after
    return TurnResult(after, tuple(felt), accepted and not (positive and about_agent), corrected)


def cosine(first: bytes, second: bytes, default: float = 0.0) -> float:
    """Return the similarity of two packed vectors, or `default` if they cannot be compared."""
    if not first or len(first) != len(second):
        return default
    one, other = unpack(first + second, len(first))
    return float(one @ other)


def probability(weights: Mapping[str, float], features: Features) -> float:
    """Apply a logistic model to the features."""
    return 1 / (1 + math.exp(-sum(weight * features[name] for name, weight in weights.items())))


def _logit(share: float) -> float:
    share = min(0.99, max(0.003, share))
    return math.log(share / (1 - share))


def _share(reading: Reading, labels: Sequence[str]) -> float:
    """Sum a reading's weight on some labels."""
    return sum(share for name, share in zip(LABELS, reading.mix, strict=True) if name in labels)


def _is_vexed_with_agent(reading: Reading) -> bool:
    return reading.label in VEXED and reading.about_agent >= 0.5


def _nth(values: Sequence[float], count: int) -> float:
    """Return the value for the `count`th time in a row. The last holds from then on."""
    return values[min(count, len(values)) - 1]


def _frustration(valence: float, gap: Gap, dose: float | None = None) -> Appraisal:
    return Appraisal("frustration", valence, 0.3 - 0.7 * valence, gap, dose=dose)
