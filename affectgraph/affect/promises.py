"""Open, move and settle the agent's promises. They belong to the user, and not to a scenario."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from affectgraph.affect import expectations
from affectgraph.affect.step import Step
from affectgraph.model.annotations import AnnotatedEvent, Delivery, Promise
from affectgraph.model.events import Awaited, Expectation
from affectgraph.model.scenarios import BLOCKED, FAILED, SUCCEEDED
from affectgraph.model.text import generic_terms, quote, words_of

OPEN_FOR = timedelta(days=45)
"""How long after its time the user's word can still settle a promise."""
SETTLED_FIELDS = {"outcome", "troubled"}
_FIRM_CONFIDENCE = 0.8
_SAME_KIND = 3
_ABOUT_NOW = timedelta(hours=36)
_TIME_WORDS = words_of(
    "monday tuesday wednesday thursday friday saturday sunday today tomorrow next week day noon am "
    "pm time pacific eastern january february march april may june july august september october "
    "november december between 之前 我会 给你 给您"
)
_TIME_CHARACTERS = frozenset("月日天周午晚点号")


def bears_on_promises(item: AnnotatedEvent) -> bool:
    """Return whether an event may change a promise."""
    said = item.annotation.promise or item.annotation.speech.deliveries
    is_noted = item.noted and item.noted.promises
    return bool(said or is_noted) or item.event.kind in ("transition", "settled")


def fit_of(promise: Expectation, awaited: Awaited | None, words: Collection[str]) -> int:
    """Rate how surely something is said of a promise: below 0 if it is of another kind of thing."""
    own = words_of(promise.promise or promise.state) - generic_terms() - _TIME_WORDS
    shared = min(sum(not _is_of_a_time(word) for word in own.intersection(words)), 2)
    if awaited and promise.awaited:
        return _SAME_KIND + shared if awaited == promise.awaited else -1
    return shared


def _is_of_a_time(word: str) -> bool:
    """Return whether a word may be part of a date, which any two promises can share."""
    return (word.isdigit() and len(word) <= 2) or not _TIME_CHARACTERS.isdisjoint(word)


def _meant(
    step: Step, open_ones: Sequence[Expectation], awaited: Awaited | None, words: Collection[str]
) -> Expectation | None:
    """Return the one that fits best. The only one, or the only one due now, need not be named."""
    fits = {one.id: fit_of(one, awaited, words) for one in open_ones}
    possible = [one for one in open_ones if fits[one.id] >= 0]
    here = [one for one in possible if one.scenario_id == step.scenario.id]
    due = [one for one in possible if one.by and abs(one.by - step.event.at) <= _ABOUT_NOW]
    best = max(
        possible, key=lambda one: (fits[one.id], one in due, one in here, one.at), default=None
    )
    if best and fits[best.id]:
        return best
    return next((own[0] for own in (here, due, possible) if len(own) == 1), None)


def on_promise(step: Step, promise: Promise, by: datetime | None = None) -> None:
    """Open an expectation for a promise, in place of any that it gives a new time for."""
    by = by or promise.due.after(step.event.at, step.before.persona.zone)
    if by is None:
        return
    awaited = promise.awaited
    words = words_of(promise.text)
    old = _meant(step, step.before.promises, awaited, words)
    fit = fit_of(old, awaited, words) if old else 0
    is_same = fit > _SAME_KIND or (fit == _SAME_KIND and awaited == "money") or fit == 2
    old = old if old and (promise.moves or is_same or old.by == by) else None
    new = Expectation(
        id=step.event.id,
        scenario_id=step.scenario.id,
        state="completed",
        at=step.event.at,
        by=by,
        confidence=_FIRM_CONFIDENCE if promise.firm else expectations.UNSTATED_CONFIDENCE,
        promise=quote(promise.text),
        awaited=awaited,
    )
    if old:
        kept: dict[str, object] = {"troubled": old.troubled, "awaited": awaited or old.awaited}
        kept |= {
            "confidence": max(new.confidence, old.confidence),
            "revisions": old.revisions + (old.by != by),
        }
        if old.scenario_id == new.scenario_id:
            kept["id"] = old.id
        else:
            expectations.update(step, old, None, outcome="withdrawn", settled_at=new.at)
        new = new.model_copy(update=kept)
    step.expectations.append(new)


def on_delivery(step: Step, delivery: Delivery) -> None:
    """Take the user's word that something came, or has not. Words cannot meet a constraint."""
    known = {one.id: one for one in (*step.before.pending.values(), *step.before.promises)}
    for changed in step.expectations:
        known.pop(changed.id, None)
    meant = _meant(step, list(known.values()), delivery.awaited, delivery.words)
    if meant is None:
        return
    said = quote(step.annotation.excerpt)
    if not delivery.came and meant.outcome == "unconfirmed":
        expectations.miss(step, meant.model_copy(update={"troubled": True}), said)
    elif not delivery.came:
        expectations.update(step, meant, None, troubled=True)
    elif (
        (meant.after and step.event.at < meant.after)
        or meant.constraints
        or meant.state in FAILED | BLOCKED
    ):
        return
    elif meant.outcome == "missed":  # it stays counted as missed
        expectations.update(step, meant, None, outcome="met", settled_at=step.event.at)
    else:
        expectations.meet(step, meant, said)
    step.change_streaks(met_by_word=delivery.came)


def on_transition(step: Step) -> None:
    """Take a scenario's success as the word on its overdue promises."""
    for one in step.before.promises if step.event.data["state"] in SUCCEEDED else ():
        if one.scenario_id == step.scenario.id and one.outcome != "pending":
            expectations.update(step, one, None, outcome="met", settled_at=step.event.at)


def on_settled(step: Step) -> None:
    """Record what another scenario made of one of this one's promises."""
    data = step.event.data
    for one in step.before.promises:
        if one.id == data["expectation"]:
            settled_at = None if data["outcome"] in ("pending", "unconfirmed") else step.event.at
            changes = {name: data[name] for name in SETTLED_FIELDS}
            expectations.update(step, one, None, settled_at=settled_at, **changes)
