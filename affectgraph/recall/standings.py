"""One user's standing, or a list of everyone's, with the words behind each sign."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import NamedTuple

from affectgraph.affect import standing as rules
from affectgraph.affect.standing import Found
from affectgraph.errors import NotFoundError, StorageError
from affectgraph.graph import standings
from affectgraph.graph.reads import Reads, View
from affectgraph.model.bundles import Bundle
from affectgraph.model.limits import check_choice, check_count, check_number
from affectgraph.model.standings import SIGNS, Sign, Standing
from affectgraph.model.text import quote

_ORDERS = ("standing", "recent", "name")
_MOST_SIGNS = 20


class _Unquoted(NamedTuple):
    standing: Standing
    found: list[Found]


def _weighed(
    reads: Reads, users: Sequence[str], now: datetime, projects: list[str] | None = None
) -> Iterator[_Unquoted]:
    for user, visits in standings.visits(reads, users, now - rules.SPAN, now, projects):
        found = rules.signs_of(visits, now)
        score, last = rules.score([one.sign for one in found]), (v.last_at for v in visits)
        yield _Unquoted(
            Standing(user=user, score=score, last_at=max(last, default=None), signs=[]), found
        )


def _words(bundle: Bundle, position: int | None) -> str:
    if position is None:
        worst = min(bundle.emotions, key=lambda e: (e.whose != "user", e.valence), default=None)
        last = (e.text for e in reversed(bundle.events) if e.role == "user")
        return worst.gap.reality if worst else quote(next(last, ""), 300)
    said = (e.text for e in bundle.events if e.role == "user" and e.position >= position)
    return quote(next(said, ""), 300)


def _quoted(reads: Reads, found: Sequence[Found]) -> list[Sign]:
    """A scenario that was forgotten meanwhile, or whose cold file is out of reach, gives none."""
    bundle_of, signs = cache(reads.bundle), []
    for sign, position in found[:_MOST_SIGNS]:
        words = sign.quote
        with suppress(NotFoundError, StorageError):
            words = words or _words(bundle_of(sign.scenario_id), position)
        signs.append(sign.model_copy(update={"quote": words}))
    return signs


def standing(
    view: View, kinds: Sequence[str] = SIGNS, projects: list[str] | None = None
) -> Standing:
    ((own, found),) = _weighed(view.reads, [view.reads.user], view.now, projects)
    signs = _quoted(view.reads, [one for one in found if one.sign.kind in kinds])
    return own.model_copy(update={"signs": signs})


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
    asked = [signs] if isinstance(signs, str) else signs
    kinds = {check_choice(kind, "A sign", SIGNS) for kind in asked}
    order, limit = check_choice(order, "order", _ORDERS), check_count(limit, "limit", 1, 10_000)
    offset = check_count(offset, "offset", 0, 10**9)
    ceiling = 2 if below is None else check_number(below, "below")

    def fits(one: Found) -> bool:
        return (not kinds or one.sign.kind in kinds) and not (since and one.sign.at < since)

    kept = [
        one
        for one in _weighed(reads, reads.users(), now)
        if one.standing.score < ceiling and (not (kinds or since) or any(map(fits, one.found)))
    ]
    if order == "standing":
        kept.sort(key=lambda one: one.standing.score)
    elif order == "recent":
        kept.sort(key=lambda one: one.standing.last_at or now - rules.SPAN, reverse=True)
    return [
        own.model_copy(
            update={"signs": _quoted(reads_of(own.user), sorted(found, key=fits, reverse=True))}
        )
        for own, found in kept[offset : offset + limit]
    ]
