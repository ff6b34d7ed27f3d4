"""Understand a raw reading in its conversation: is it a correction, heated, pleased, a new topic?

Four logistic models weigh what the reader saw against what came before.
`training/train_context.py` learns their weights.
"""

import math
from collections.abc import Mapping, Sequence

from affectgraph.affect import context_weights
from affectgraph.model.annotations import Speech
from affectgraph.model.events import Prepared, Reading
from affectgraph.model.labels import LABELS, PLACES, Act, Label, mix_of
from affectgraph.model.scenarios import Streaks
from affectgraph.model.segments import unpack
from affectgraph.model.topics import StoredTopic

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


def features(raw: Reading, item: Prepared, streaks: Streaks, topic: StoredTopic) -> Features:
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


def in_context(raw: Reading, item: Prepared, streaks: Streaks, topic: StoredTopic) -> Reading:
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
