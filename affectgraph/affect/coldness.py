"""Which scenarios are cold."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from affectgraph.model.signals import Rules

_DAY = 86_400


class Candidate(NamedTuple):
    """A hot scenario. Times are epoch seconds; `vividness` is its most vivid emotion's."""

    id: str
    parent: str | None
    last_at: float
    recalled_at: float | None
    strongest: float
    vividness: float
    pinned: bool
    pending: int
    temporary: bool


class Plan(NamedTuple):
    """Reasons by scenario id. In `archive`, a child comes before its parent."""

    archive: dict[str, str]
    keep: dict[str, str]


def _warmth(rules: Rules, scenario: Candidate, now: float) -> str | None:
    for what, at in (("active", scenario.last_at), ("recalled", scenario.recalled_at)):
        if at is not None and now - at < rules.cold_days * _DAY:
            return f"{what} {max(0, now - at) / _DAY:.0f} days ago"
    if scenario.strongest >= rules.strongly_felt:
        return f"strongly felt ({scenario.strongest:.2f})"
    return None


def plan(
    rules: Rules,
    hot: Sequence[Candidate],
    now: float,
    budget: int | None,
    only: Collection[str] | None,
) -> Plan:
    """`only` and `budget` override warmth.

    Nothing overrides a pin, an expectation, a temporary belief or a hot child.
    """
    children = Counter(scenario.parent for scenario in hot)
    archive: dict[str, str] = {}
    keep: dict[str, str] = {}

    def take(scenario: Candidate, reason: str) -> bool:
        if scenario.pinned or scenario.pending or scenario.temporary or children[scenario.id]:
            held = "has a pending expectation" if scenario.pending else "has a hot child"
            held = "is a conversation under way" if scenario.temporary else held
            keep[scenario.id] = "pinned" if scenario.pinned else held
            return False
        keep.pop(scenario.id, None)
        archive[scenario.id] = reason
        children[scenario.parent] -= 1
        return True

    def cold_reason(scenario: Candidate) -> str | None:
        if only is not None:
            return "named" if scenario.id in only else None
        if warmth := _warmth(rules, scenario, now):
            keep[scenario.id] = warmth
            return None
        return f"idle for {(now - scenario.last_at) / _DAY:.0f} days, never strongly felt"

    while sum(take(s, reason) for s in hot if s.id not in archive and (reason := cold_reason(s))):
        pass  # again, for the parents of those just taken
    if budget is not None and only is None:
        passed_over: dict[str | None, Candidate] = {}
        reason = f"among the least vivid beyond the budget of {budget}"
        for scenario in sorted(hot, key=lambda s: (s.vividness, s.last_at, s.id)):
            passed_over[scenario.id] = scenario
            turn: Candidate | None = scenario
            while turn and turn.id not in archive and len(hot) - len(archive) > budget:
                # A fainter parent was only waiting for this child.
                turn = passed_over.get(turn.parent) if take(turn, reason) else None
    return Plan(archive, keep)
