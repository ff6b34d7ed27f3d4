"""Sum up what a user's tool calls teach: known errors, usual checks and stops. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from affectgraph.actions.remedies import Remedy, error_key, fitting
from affectgraph.graph.activity import Worked
from affectgraph.model.activity import KnownError
from affectgraph.model.messages import digest
from affectgraph.model.teachings import Teaching
from affectgraph.model.text import quote
from affectgraph.model.tool_output import misuse_in

_RECURS = 3
_USUAL_SHARE = 0.4
_LEAST_USES = 4
_MOST_VERIFIERS = 3


def remedy_of(known: KnownError) -> Remedy:
    """Return a known error as the hook matches it."""
    return Remedy(known.error, known.failed, known.worked, known.wrong, known.added)


class Habits:
    """What a user's conversations, the latest first, show of their projects."""

    def __init__(self, worked: Sequence[Worked]) -> None:
        self._worked = worked
        found = [
            known.model_copy(update={"project": known.project or one.project})
            for one in worked
            for known in reversed(one.activity.remedies)
        ]
        seen_in = defaultdict(set)
        for known in found:
            seen_in[known.project, error_key(known.error)].add(known.scenario_id)
        self.errors = [
            known.model_copy(update={"times": len(seen_in[known.project, error_key(known.error)])})
            for known in found
        ]

    def like(self, text: str, scope: Sequence[str] | None, now: datetime) -> list[KnownError]:
        """List the known errors that are the one in a text, the one that fits its command first."""
        error = misuse_in(text) or text.strip()
        if not error:
            return []
        same = [
            known
            for known in self.errors
            if error_key(known.error) == error_key(error[:200]) and known.at <= now
            if scope is None or (known.project or "") in scope
        ]
        best = fitting(list(map(remedy_of, same)), error, text.partition(error)[0].lstrip("$ "))
        same.sort(key=lambda known: remedy_of(known) != best)
        return list({known.worked: known for known in reversed(same)}.values())[::-1]

    def counts(self, name: str, since: float = 0, until: float = 1e12) -> tuple[int, int]:
        """Count the stops and the overrides of a lesson's check, by the start of its id."""
        own = [one.activity for one in self._worked if since <= one.at.timestamp() <= until]
        stops = sum(one.stops.get(name, 0) for one in own)
        return stops, sum(one.overrides.get(name, 0) for one in own)

    def suggestions(self, width: int) -> list[Teaching]:
        """Word each habit as a lesson to suggest. Its vector, of this width, is near no other."""
        common = {"kind": "rule", "by": "model", "chance": 1, "clarity": 0, "vector": bytes(width)}
        return [
            Teaching.model_validate(
                common
                | {"id": digest(project, key)[:12], "text": text, "project": project, "at": at}
            )
            for project, key, text, at in (*self._recurring(), *self._usual_checks())
        ]

    def _recurring(self) -> Iterator[tuple[str | None, str, str, datetime]]:
        oldest = {(known.project, error_key(known.error)): known for known in self.errors}
        for (project, key), known in oldest.items():
            if known.times >= _RECURS:
                text = f"Run `{quote(known.worked, 90)}`, not `{quote(known.failed, 90)}`"
                yield project, key, f"{text}, which fails with: {quote(known.error, 80)}", known.at

    def _usual_checks(self) -> Iterator[tuple[str | None, str, str, datetime]]:
        by_project: dict[str | None, list[Worked]] = defaultdict(list)
        for one in self._worked:
            by_project[one.project] += [one] if one.activity.passed and one.project else []
        for project, own in by_project.items():
            uses = Counter(command for one in own for command in one.activity.passed)
            least = max(_LEAST_USES, _USUAL_SHARE * len(own))
            usual = sorted(
                f"`{name}`" for name, n in uses.most_common(_MOST_VERIFIERS) if n >= least
            )
            if usual:
                yield project, "checks", f"Check the work with {', '.join(usual)}.", own[0].at
