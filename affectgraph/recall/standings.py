"""One user's standing, or a list of everyone's, with the words behind each sign."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache

from affectgraph.affect import standing as rules
from affectgraph.affect.standing import LocatedSign
from affectgraph.errors import NotFoundError, StorageError
from affectgraph.graph import standings
from affectgraph.graph.reads import Reads, View
from affectgraph.model.bundles import Bundle
from affectgraph.model.limits import check_choice, check_count, check_number
from affectgraph.model.standings import SIGNS, Standing
from affectgraph.model.text import quote

_ORDERS = ("standing", "recent", "name")
_MOST_SIGNS = 20


def _weighed(
    reads: Reads, users: Sequence[str], now: datetime, projects: list[str] | None = None
) -> Iterator[tuple[Standing, list[LocatedSign]]]:
    """Yield each user's standing, and apart from it the signs, which have no quotes yet."""
    for user, visits in standings.visits(reads, users, now - rules.SPAN, now, projects):
        found = rules.signs_of(visits, now)
        score = rules.score([one.sign for one in found], visits, now)
        last_at = max((visit.last_at for visit in visits), default=None)
        yield (
            Standing(
                user=user,
                score=score,
                last_at=last_at,
                signs=[],
                concern=rules.concern(visits, now),
            ),
            found,
        )


def _words(bundle: Bundle, position: int | None) -> str:
    """Quote the user at a position, or else at the scenario's worst."""
    if position is None:
        worst = min(bundle.emotions, key=lambda e: (e.whose != "user", e.valence), default=None)
        last = (e.text for e in reversed(bundle.events) if e.role == "user")
        return worst.gap.reality if worst else quote(next(last, ""), 300)
    said = (e.text for e in bundle.events if e.role == "user" and e.position >= position)
    return quote(next(said, ""), 300)


def _with_signs(reads: Reads, own: Standing, found: Sequence[LocatedSign]) -> Standing:
    """Add the signs with their quotes. A forgotten or unreachable scenario gives no quote."""
    bundle_of = cache(reads.bundle)
    signs = []
    for sign, position, _ in found[:_MOST_SIGNS]:
        words = sign.quote
        with suppress(NotFoundError, StorageError):
            words = words or _words(bundle_of(sign.scenario_id), position)
        signs.append(sign.model_copy(update={"quote": words}))
    return own.model_copy(update={"signs": signs})


def standing(
    view: View,
    kinds: Sequence[str] = SIGNS,
    projects: list[str] | None = None,
    *,
    hints: bool = True,
) -> Standing:
    """Return one user's standing, with the signs of these kinds. `hints` are of leaving."""
    ((own, found),) = _weighed(view.reads, [view.reads.user], view.now, projects)
    return _with_signs(
        view.reads,
        own,
        [one for one in found if one.sign.kind in kinds and (hints or not one.is_hint)],
    )


def listed(
    reads: Reads,
    reads_of: Callable[[str], Reads],
    now: datetime,
    *,
    signs: Sequence[str],
    since: datetime | None,
    below: float | None,
    order: str,
    limit: int,
    offset: int,
) -> list[Standing]:
    """Return one page of all users' standings, the signs that were asked for first."""
    asked = [signs] if isinstance(signs, str) else signs
    kinds = {check_choice(kind, "A sign", SIGNS) for kind in asked}
    order = check_choice(order, "order", _ORDERS)
    limit = check_count(limit, "limit", 1, 10_000)
    offset = check_count(offset, "offset", 0, 10**9)
    ceiling = 2 if below is None else check_number(below, "below")

    def fits(one: LocatedSign) -> bool:
        return (not kinds or one.sign.kind in kinds) and not (since and one.sign.at < since)

    kept = [
        (own, found)
        for own, found in _weighed(reads, reads.users(), now)
        if own.score < ceiling and (not (kinds or since) or any(map(fits, found)))
    ]
    if order == "standing":
        kept.sort(key=lambda pair: pair[0].score)
    elif order == "recent":
        kept.sort(key=lambda pair: pair[0].last_at or now - rules.SPAN, reverse=True)
    return [
        _with_signs(reads_of(own.user), own, sorted(found, key=fits, reverse=True))
        for own, found in kept[offset : offset + limit]
    ]
