"""Word a briefing, and fit it to its budget.

Its lines are statements of fact, since clients distrust commands that are put into a prompt.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from affectgraph.lessons.entry import Entry
from affectgraph.model.lessons import Briefing, BriefingItem, Lesson
from affectgraph.model.limits import MAX_LESSON
from affectgraph.model.results import Precedent, Strategy
from affectgraph.model.text import ADVICE_CLOSE, ADVICE_OPEN, DATA_NOTICE, quoted

_ORDER = ("rule", "fact", "standing", "precedent", "strategy", "promise", "child")
_NOT_THE_USERS_WORDS = ("precedent", "promise", "child")
_FIRST_RULES, _MOST_RULES = 3, 30
_ENDED = {"resolved": "it was resolved", "unresolved": "it was left unresolved"}


class Material(NamedTuple):
    """All that a briefing could say, each list best first."""

    rules: Sequence[Entry]
    facts: Sequence[Entry]
    precedents: Sequence[Precedent] = ()
    strategies: Sequence[Strategy] = ()
    others: Sequence[BriefingItem] = ()


def item_of(lesson: Lesson) -> BriefingItem:
    if lesson.by_model:
        lead = "An agent noted, and the user has not confirmed"
    elif lesson.kind == "fact":
        lead = f"The user said on {lesson.last_at:%Y-%m-%d}"
    elif lesson.conversations > 1:
        lead = f"The user has asked in {lesson.conversations} conversations"
    else:
        lead = "The user has asked"
    text = f"{lead}: {quoted(lesson.text, MAX_LESSON)}"
    return BriefingItem(id=lesson.id, kind=lesson.kind, text=text)


def _of_precedent(past: Precedent) -> BriefingItem:
    ended = f", and {_ENDED[past.ending]}" if past.ending in _ENDED else ""
    parts = [f"A similar problem came up on {past.at:%Y-%m-%d}{ended}: {quoted(past.title, 70)}."]
    if past.ended_by:
        parts.append(f"What worked: {quoted(past.ended_by, 180)}.")
    elif past.trouble:
        parts.append(f"At its worst: {quoted(past.trouble, 120)}.")
    return BriefingItem(id=f"precedent:{past.scenario_id}", kind="precedent", text=" ".join(parts))


def _of_strategy(strategy: Strategy) -> BriefingItem:
    text = f"The user's {strategy.reason}. What helps then: {' '.join(strategy.actions)}"
    return BriefingItem(id=f"strategy:{strategy.name}", kind="strategy", text=text)


def _block(items: Sequence[BriefingItem]) -> str:
    lines = [ADVICE_OPEN]
    for item in items:
        if item.kind in _NOT_THE_USERS_WORDS and DATA_NOTICE not in lines:
            lines.append(DATA_NOTICE)
        lines.append(f"- {item.text}")
    return "\n".join([*lines, ADVICE_CLOSE]) if items else ""


def compose(material: Material, budget: int, skip: Collection[str], now: datetime) -> Briefing:
    """A long list of rules must not crowd out the rest, so all but the first few come last."""

    def fresh(entries: Sequence[Entry]) -> list[Lesson]:
        unseen = (e for e in entries if not (skip and any(t.id in skip for t in e.teachings)))
        return [entry.lesson(now) for entry, _ in zip(unseen, range(_MOST_RULES), strict=False)]

    rules, facts = fresh(material.rules), fresh(material.facts)
    lessons = {item_of(lesson): lesson for lesson in (*rules, *facts)}
    precedents = {_of_precedent(past): past for past in material.precedents[:1]}
    strategies = {_of_strategy(strategy): strategy for strategy in material.strategies}
    said, chosen = list(lessons), list[BriefingItem]()
    first = said[: min(_FIRST_RULES, len(rules))] + said[len(rules) :]
    for item in dict.fromkeys([*first, *strategies, *material.others, *precedents, *said]):
        if item.id not in skip and len(_block([*chosen, item])) <= budget:
            chosen.append(item)
    chosen.sort(key=lambda item: _ORDER.index(item.kind))
    return Briefing(
        prompt=_block(chosen),
        items=chosen,
        lessons=[lessons[item] for item in chosen if item in lessons],
        precedents=[precedents[item] for item in chosen if item in precedents],
        strategies=[strategies[item] for item in chosen if item in strategies],
    )
