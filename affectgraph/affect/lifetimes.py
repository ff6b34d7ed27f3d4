"""Decide when conversations and temporary beliefs end, and gather the evidence for traits."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from affectgraph.model.annotations import Opening
from affectgraph.model.beliefs import Belief, BeliefType
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.text import words_of

TEMPORARY: tuple[BeliefType, ...] = (
    "current_state",
    "transient_hypothesis",
    "scene",
    "observation",
)
_HYPOTHESIS_TURNS = 3
SILENCE = timedelta(minutes=30)
"""A conversation that has been silent this long is over, though a crash kept it from closing."""
_AFTER_GOODBYE = timedelta(minutes=10)
_BREAK = timedelta(hours=2)


def begins_anew(scenario: StoredScenario, opening: Opening, at: datetime) -> bool:
    """Return whether a message starts anew: after a goodbye, or late and unrelated."""
    pause = at - scenario.last_at
    if scenario.pending or not scenario.tally.user_messages or pause < _AFTER_GOODBYE:
        return False
    if scenario.streaks.parted:
        return True
    words = opening.words
    known = {*scenario.keywords, *words_of(f"{scenario.title} {scenario.last_reply}")}
    related = opening.refers_back or len(words) < 2 or len(words & known) > len(words) // 5
    return pause >= _BREAK and not related


def ended(beliefs: Iterable[Belief], turn: int, *, over: bool) -> list[Belief]:
    """Return the active temporary beliefs whose time is up, marked expired."""

    def is_up(belief: Belief) -> bool:
        age = turn - belief.turn
        guess = belief.type == "transient_hypothesis" and age >= _HYPOTHESIS_TURNS
        return over or guess or (belief.scope == "turn" and age >= 1)

    return [
        belief.model_copy(update={"status": "expired"})
        for belief in beliefs
        if belief.status == "active" and belief.type in TEMPORARY and is_up(belief)
    ]


def has_expired(scenario: StoredScenario, now: datetime) -> bool:
    """Return whether a scenario holds a temporary belief and has fallen silent."""
    believed = scenario.temporary_at
    return believed is not None and now - max(believed, scenario.last_at) >= SILENCE


def trait_sources(beliefs: Sequence[Belief]) -> dict[str, list[str]]:
    """Map each harmless trait candidate to the scenarios that its evidence comes from."""
    return {
        belief.proposition: sorted(set(belief.sources.values()))
        for belief in beliefs
        if (belief.type, belief.status, belief.sensitivity) == ("trait_candidate", "active", "low")
    }
