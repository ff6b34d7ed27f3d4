"""Weigh the signs of a user's last months into one standing, which is slower than a mood."""

import math
import operator
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from affectgraph.model.beliefs import Band
from affectgraph.model.events import Expectation, Spoken
from affectgraph.model.standings import Sign, SignKind, Visit

SPAN = timedelta(days=365)
_HALF_LIFE = timedelta(days=90)
_SAME_PROBLEM = timedelta(days=90)
_DUE_SOON = timedelta(days=7)
_WEIGHTS: dict[SignKind, float] = {
    "leaving": 0.8,
    "distrust": 0.4,
    "came_back": 0.25,
    "promise_broken": 0.25,
    "asked_for_person": 0.2,
    "unhappy": 0.1,
    "promise_due": 0,
}
# What is left of a sign if all else was well, and after each time that the user was content.
_UNTROUBLED = 0.25
_AFTER_CONTENT = 0.4
_HINT_WEIGHT = 0.5
_CONTENT = 0.8  # a satisfaction
_TONE_WEIGHT = 0.5
_CONCERN, _CONCERN_ONCE_SAFE = timedelta(days=14), timedelta(days=3)
_LET_DOWN = ("came_back", "promise_broken")


class LocatedSign(NamedTuple):
    """A sign, and the position of its words. With none, the scenario's worst moment is quoted."""

    sign: Sign
    position: int | None = None
    is_hint: bool = False


def score(signs: Sequence[Sign], visits: Sequence[Visit], now: datetime) -> float:
    """Turn the signs' weights, and how satisfied each visit left the user, into a standing."""
    served = [visit for visit in visits if "crisis" not in visit.tally.signs]
    weights = [0.5 ** (max(now - visit.last_at, timedelta()) / _HALF_LIFE) for visit in served]
    short = (max(0.0, _CONTENT - visit.satisfaction) ** 2 for visit in served)
    tone = sum(map(operator.mul, weights, short)) / max(sum(weights), 1)
    return round(math.exp(-sum(sign.weight for sign in signs) - _TONE_WEIGHT * tone), 4)


def concern(visits: Sequence[Visit], now: datetime) -> Band:
    """Return "high" for two weeks after words of crisis, or some days after the user is safe."""
    crisis, safe = (_last_said(visits, kind, now) for kind in ("crisis", "safe"))
    is_over = (
        not crisis or now - crisis > _CONCERN or (safe and crisis < safe < now - _CONCERN_ONCE_SAFE)
    )
    return "low" if is_over else "high"


def _last_said(visits: Sequence[Visit], kind: Spoken, now: datetime) -> datetime | None:
    times = (visit.tally.signs[kind].at for visit in visits if kind in visit.tally.signs)
    return max((at for at in times if at <= now), default=None)


def signs_of(visits: Sequence[Visit], now: datetime) -> list[LocatedSign]:
    """List the signs that still count, heaviest first. `visits` are in order of opening."""
    found = [one for number in range(len(visits)) for one in _signs_in(visits, number, now)]
    found = [one for one in found if one.sign.at <= now or one.sign.kind == "promise_due"]
    if stays := _last_said(visits, "staying", now):
        found = [one for one in found if one.sign.kind != "leaving" or one.sign.at > stays]
    contents = [at for visit in visits if (at := _content_at(visit)) and at <= now]
    troubles = [o.sign.at for o in found if o.sign.kind not in ("asked_for_person", "promise_due")]

    def weighed(one: LocatedSign) -> LocatedSign:
        at = one.sign.at
        alone = one.sign.kind == "asked_for_person" and not any(
            abs(trouble - at) < _SAME_PROBLEM for trouble in troubles
        )
        weight = one.sign.weight * 0.5 ** ((now - at) / _HALF_LIFE) * (_UNTROUBLED if alone else 1)
        weight *= _AFTER_CONTENT ** sum(content > at for content in contents)
        return one._replace(sign=one.sign.model_copy(update={"weight": round(weight, 3)}))

    kept = [one for one in map(weighed, found) if one.sign.weight >= 0.01 or one.sign.at > now]
    return sorted(kept, key=lambda one: (-one.sign.weight, one.sign.at))


def _signs_in(visits: Sequence[Visit], number: int, now: datetime) -> Iterator[LocatedSign]:
    """Yield the signs of one scenario, with their full weights."""
    visit = visits[number]
    upset = _is_upset(visit)
    if not (visit.tally.signs or visit.promises or upset):
        return
    said = {} if "crisis" in visit.tally.signs else visit.tally.signs

    def sign(kind: SignKind, at: datetime, quote: str = "", weight: float = 0) -> Sign:
        weight = weight or _WEIGHTS[kind]
        return Sign(kind=kind, scenario_id=visit.id, at=at, weight=weight, quote=quote)

    before = [v for v in visits[:number] if visit.opened_at - v.last_at < _SAME_PROBLEM]
    returns = any(v.promises or _is_upset(v) for v in before)
    counts: dict[
        Literal["leaving", "came_back", "promise_broken", "asked_for_person", "distrust"], bool
    ] = {
        "distrust": True,
        "leaving": True,
        "came_back": returns,
        "promise_broken": bool(before),
        "asked_for_person": True,
    }
    for kind, counted in counts.items():
        if counted and (noted := said.get(kind)):
            yield LocatedSign(sign(kind, noted.at), noted.position)
    let_down = returns and any(v.tally.signs.keys() & _LET_DOWN for v in (*before, visit))
    if let_down and "leaving" not in said and (hint := said.get("hint")):
        yield LocatedSign(
            sign("leaving", hint.at, weight=_HINT_WEIGHT), hint.position, is_hint=True
        )
    overdue = any(x.by and x.by < visit.opened_at for v in before[-1:] for x in v.promises)
    goes_on = "promise_broken" in said or (upset and (visit.continues or overdue))
    if returns and goes_on and "came_back" not in said:
        yield LocatedSign(sign("came_back", visit.opened_at), 0)
    if upset:
        yield LocatedSign(sign("unhappy", visit.last_at))
    for promise in visit.promises:
        if promise.by and promise.outcome == "pending" and now <= promise.by < now + _DUE_SOON:
            yield LocatedSign(sign("promise_due", promise.by, promise.promise or promise.state))
        elif (
            promise.by
            and promise.outcome != "pending"
            and _was_broken(promise, visits[number + 1 :])
        ):
            yield LocatedSign(sign("promise_broken", promise.by, promise.promise or promise.state))


def _is_upset(visit: Visit) -> bool:
    had_trouble = visit.tally.agent_negative > 0.3
    is_upset = visit.ending == "unresolved" or (had_trouble and visit.ending != "resolved")
    return is_upset and "crisis" not in visit.tally.signs


def _was_broken(promise: Expectation, later: Sequence[Visit]) -> bool:
    """Return whether a missed promise is a sign, unless the user's own words already give it.

    Nobody writes to say that a refund came, so silence breaks only a deadline that a call set.
    """
    assert promise.by
    after = next((visit for visit in later if visit.last_at > promise.by), None)
    said = after.tally.signs if after and after.opened_at - promise.by < _SAME_PROBLEM else {}
    known = promise.outcome == "missed" or "came_back" in said
    return known and "promise_broken" not in said


def _content_at(visit: Visit) -> datetime | None:
    """Return when the user was content. Thanks for a promise, or before a bad end, do not count."""
    content = visit.tally.signs.get("content")
    others = len(visit.tally.signs) > 1
    if content is None or visit.promises or (others and visit.ending != "resolved"):
        return None
    return content.at
