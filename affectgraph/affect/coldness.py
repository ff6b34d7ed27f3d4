"""Decide which scenarios to archive."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from affectgraph.model.signals import Rules

_DAY = 86_400


class ArchiveCandidate(NamedTuple):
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


class ArchivePlan(NamedTuple):
    """Why each scenario is archived or kept. In `archive`, a child comes before its parent."""

    archive: dict[str, str]
    keep: dict[str, str]


def _reason_to_keep(rules: Rules, scenario: ArchiveCandidate, now: float) -> str | None:
    for what, at in (("active", scenario.last_at), ("recalled", scenario.recalled_at)):
        if at is not None and now - at < rules.cold_days * _DAY:
            return f"{what} {max(0, now - at) / _DAY:.0f} days ago"
    if scenario.strongest >= rules.strongly_felt:
        return f"strongly felt ({scenario.strongest:.2f})"
    return None


def _obstacle(scenario: ArchiveCandidate, hot_children: int) -> str | None:
    """Say why a scenario cannot be archived even when it is named or over the budget."""
    if scenario.pinned:
        return "pinned"
    if scenario.temporary:
        return "is a conversation under way"
    if scenario.pending:
        return "has a pending expectation"
    return "has a hot child" if hot_children else None


def plan_archiving(
    rules: Rules,
    hot: Sequence[ArchiveCandidate],
    now: float,
    budget: int | None,
    only: Collection[str] | None,
) -> ArchivePlan:
    """Choose what to archive: those in `only`, or else the idle and those beyond the `budget`."""
    children = Counter(scenario.parent for scenario in hot)
    archive: dict[str, str] = {}
    keep: dict[str, str] = {}

    def try_archive(scenario: ArchiveCandidate, reason: str) -> bool:
        if obstacle := _obstacle(scenario, children[scenario.id]):
            keep[scenario.id] = obstacle
            return False
        keep.pop(scenario.id, None)
        archive[scenario.id] = reason
        children[scenario.parent] -= 1
        return True

    def try_if_cold(scenario: ArchiveCandidate) -> bool:
        if only is not None:
            return scenario.id in only and try_archive(scenario, "named")
        if reason := _reason_to_keep(rules, scenario, now):
            keep[scenario.id] = reason
            return False
        days = (now - scenario.last_at) / _DAY
        return try_archive(scenario, f"idle for {days:.0f} days, never strongly felt")

    while sum(try_if_cold(scenario) for scenario in hot if scenario.id not in archive):
        pass  # again, for the parents of those just archived
    if budget is not None and only is None:
        passed_over: dict[str | None, ArchiveCandidate] = {}
        reason = f"among the least vivid beyond the budget of {budget}"
        for scenario in sorted(hot, key=lambda s: (s.vividness, s.last_at, s.id)):
            passed_over[scenario.id] = scenario
            turn: ArchiveCandidate | None = scenario
            while turn and turn.id not in archive and len(hot) - len(archive) > budget:
                # A fainter parent was only waiting for this child.
                turn = passed_over.get(turn.parent) if try_archive(turn, reason) else None
    return ArchivePlan(archive, keep)
