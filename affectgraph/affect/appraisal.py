"""An appraisal, the signal that it sends, and what it means for how a scenario ends."""

from typing import NamedTuple

from affectgraph.model.events import Gap, Whose
from affectgraph.model.labels import Label
from affectgraph.model.scenarios import BLOCKED, FAILED, SUCCEEDED, Ending, Streaks, Tally
from affectgraph.model.signals import Dimension, Rules, Signal


class Appraisal(NamedTuple):
    """A feeling and its cause. It becomes an Emotion when it passes the storage threshold.

    Its signal is as strong as its valence, unless it has a `dose`.
    """

    label: Label
    valence: float
    arousal: float
    gap: Gap
    whose: Whose = "agent"
    about_agent: bool = True
    mix: tuple[float, ...] | None = None
    dose: float | None = None


def is_stored(rules: Rules, appraisal: Appraisal) -> bool:
    return abs(appraisal.valence) > rules.storage_threshold


def emotion_signal(appraisal: Appraisal) -> Signal:
    targets: dict[Dimension, float] = {"satisfaction": (1 + appraisal.valence) / 2}
    if appraisal.about_agent:
        targets["trust"] = targets["patience"] = float(appraisal.valence > 0)
    return Signal(targets, abs(appraisal.valence) if appraisal.dose is None else appraisal.dose)


def outcome_signal(met: bool, confidence: float) -> Signal:
    return Signal({"expectation": float(met)}, confidence)


def accepted_signal(rules: Rules) -> Signal:
    return Signal({"trust": rules.accepted_trust}, rules.accepted_strength)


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


def in_trouble(streaks: Streaks) -> Streaks:
    """Whatever was claimed or checked before new trouble no longer counts."""
    fresh = dict.fromkeys(("worked_since_upset", "claimed", "checked"), False)
    return streaks.model_copy(update={"upset": True, "ever_upset": True, **fresh})


def after_emotion(streaks: Streaks, appraisal: Appraisal) -> Streaks:
    """Bad feeling starts an upset. Good feeling ends it, unless the user has a complaint open."""
    if appraisal.valence < 0:
        return in_trouble(streaks)
    if appraisal.label == "anticipation" or (
        streaks.corrections and appraisal.gap.type == "recovery"
    ):
        return streaks
    return streaks.model_copy(update={"upset": False})


def ending(state: str, streaks: Streaks) -> Ending:
    """How the work stands. After a complaint, the agent's word alone does not resolve it."""
    if state in SUCCEEDED:
        return "resolved" if streaks.ever_upset else "smooth"
    if (
        state in FAILED | BLOCKED
        or streaks.failing
        or (streaks.just_stopped and not streaks.parted)
    ):
        return "unresolved"
    if streaks.midway:
        return "unresolved" if streaks.upset else "moved_on"
    if not streaks.upset:
        return "resolved" if streaks.ever_upset else "moved_on" if streaks.worried else "smooth"
    shown = streaks.checked or (streaks.worked_since_upset and not streaks.heated)
    if streaks.claimed and (shown or not (streaks.corrections or streaks.heated)):
        return "resolved"
    answered = streaks.worked_since_upset or (streaks.replied and not streaks.heated)
    return "moved_on" if answered else "unresolved"


def present_reading(label: Label, *, solved: bool) -> str | None:
    return f"{_THEN[label]} then, resolved since" if solved and label in _THEN else None


def went_badly(tally: Tally) -> bool:
    """Enough bad feeling about the work for its length: a long one has the odd grumble."""
    return tally.negative >= max(0.5, 0.3 * tally.user_messages**0.5)
