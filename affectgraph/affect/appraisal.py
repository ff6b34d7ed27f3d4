"""An appraisal, and the signal that it sends."""

from typing import NamedTuple

from affectgraph.model.events import Gap, Whose
from affectgraph.model.labels import Label
from affectgraph.model.rules import Dimension, Rules
from affectgraph.model.signals import Signal


class Appraisal(NamedTuple):
    """A feeling and its cause. It becomes an Emotion when it passes the storage threshold."""

    label: Label
    valence: float
    arousal: float
    gap: Gap
    whose: Whose = "agent"
    about_agent: bool = True
    mix: tuple[float, ...] | None = None


def is_stored(rules: Rules, appraisal: Appraisal) -> bool:
    return abs(appraisal.valence) > rules.storage_threshold


def emotion_signal(appraisal: Appraisal) -> Signal:
    targets: dict[Dimension, float] = {"satisfaction": (1 + appraisal.valence) / 2}
    if appraisal.about_agent:
        targets["trust"] = targets["patience"] = float(appraisal.valence > 0)
    return Signal(targets, abs(appraisal.valence))


def outcome_signal(met: bool, confidence: float) -> Signal:
    return Signal({"expectation": float(met)}, confidence)


def accepted_signal(rules: Rules) -> Signal:
    return Signal({"trust": rules.accepted_trust}, rules.accepted_strength)
