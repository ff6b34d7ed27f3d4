"""An appraisal, the signal that it sends, and what it means for how a scenario ends."""

from typing import NamedTuple

from affectgraph.model.events import Gap, Whose
from affectgraph.model.labels import Label
from affectgraph.model.rules import Dimension, Rules
from affectgraph.model.scenarios import BLOCKED, FAILED, SUCCEEDED, Ending, Streaks, Tally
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


_TURNS_TO_MOVE_ON = 3
_BEWILDERED = -0.42
_THEN: dict[Label, str] = {
    "frustration": "frustrating",
    "anger": "infuriating",
    "anxiety": "worrying",
    "disappointment": "disappointing",
    "sadness": "sad",
    "embarrassment": "embarrassing",
    "guilt": "regretted",
    "disgust": "repellent",
    "confusion": "confusing",
}


def after_emotion(streaks: Streaks, appraisal: Appraisal) -> Streaks:
    """Bad feeling starts an upset. Good feeling ends it. Mere puzzlement or hope does neither."""
    if appraisal.label == "confusion" and appraisal.valence > _BEWILDERED:
        return streaks
    if appraisal.valence < 0:
        return streaks.model_copy(
            update={
                "upset": True,
                "ever_upset": True,
                "turns_since_upset": 0,
                "worked_since_upset": False,
            }
        )
    if appraisal.label == "anticipation":
        return streaks
    return streaks.model_copy(update={"upset": False})


def ending(state: str, streaks: Streaks) -> Ending:
    if state in FAILED | BLOCKED:
        return "unresolved"
    if not streaks.ever_upset:
        return "smooth"
    if state in SUCCEEDED or not streaks.upset:
        return "resolved"
    moved_on = streaks.worked_since_upset or streaks.turns_since_upset >= _TURNS_TO_MOVE_ON
    return "moved_on" if moved_on else "unresolved"


def present_reading(label: Label, *, solved: bool) -> str | None:
    return f"{_THEN[label]} then, resolved since" if solved and label in _THEN else None


def went_badly(tally: Tally) -> bool:
    """Enough bad feeling for the scenario's length: a long session has the odd grumble."""
    return tally.negative >= max(0.5, 0.3 * tally.user_messages**0.5)
