"""How things stand in a conversation, were this message its newest turn. Nothing is stored."""

from collections.abc import Iterator
from datetime import timedelta

from affectgraph.affect.boundaries import touches
from affectgraph.affect.derive import derive
from affectgraph.affect.moods import States, state_of
from affectgraph.affect.recovery import strategies
from affectgraph.affect.step import Before
from affectgraph.graph import lessons
from affectgraph.graph.reads import View
from affectgraph.model.events import Event
from affectgraph.model.lessons import BriefingItem
from affectgraph.model.results import Strategy
from affectgraph.model.scenarios import WARNINGS
from affectgraph.model.signals import LogEntry, domain_node, scenario_node
from affectgraph.model.text import quoted
from affectgraph.recall.search import is_within
from affectgraph.recall.standings import standing
from affectgraph.understand.annotate import terms_of
from affectgraph.write.prepare import Preparer

_DUE_SOON, _MISSED_LATELY = timedelta(days=1), timedelta(days=7)
_MOST_PROMISES, _WEIGHTY = 3, 0.15


def strategies_after(
    view: View, preparer: Preparer, present: lessons.Present, text: str
) -> list[Strategy]:
    scenario, persona, node = present.scenario, view.persona, scenario_node(present.scenario.id)
    moods = dict.fromkeys((node, domain_node(scenario.domain)), present.mood)
    event = Event(id="newest", at=view.now, role="user", text=text)
    last = present.topic.last_words if present.topic and not scenario.last_reply else None
    is_stored = last is not None and tuple(dict.fromkeys(terms_of(event)))[: len(last) or 1] == last
    if text.strip() and not is_stored:
        item = preparer.turn(event, scenario.last_reply)
        pending = {expectation.id: expectation for expectation in present.pending}
        before = Before(view.rules, persona, {}, scenario, None, present.topic, pending)
        states = States(view.rules, moods, persona.emotions, persona.valence)
        for fields in derive(before, scenario.id, item).log:
            states.apply(LogEntry(number=0, **fields))
    return strategies(view.rules, state_of(view.rules, moods[node], view.now, scenario.domain))


def promises(view: View, scenario_id: str | None, scope: list[str] | None) -> list[BriefingItem]:
    """What is due soon or was missed lately: in this scenario, or promised in another."""
    persona, now, items = view.persona, view.now, []
    if not (persona.missed or persona.next_due):
        return []
    for owed, scenario in lessons.owed(view.reads, now - _MISSED_LATELY, now + _DUE_SOON):
        open_still = scenario.ending != "resolved" and not scenario.closed_at
        elsewhere = owed.promise and open_still and is_within(scenario.project, scope)
        if (scenario.id == scenario_id or elsewhere) and not touches(
            persona.boundaries, owed.promise
        ):
            what = (
                f"The promise {quoted(owed.promise, 160)}"
                if owed.promise
                else f"The expected state {quoted(owed.state, 60)}"
            )
            how = "was missed on" if owed.outcome == "missed" else "is due by"
            text = f"{what} {how} {owed.by:%Y-%m-%d %H:%M} UTC."
            items.append(BriefingItem(id=f"{owed.outcome}:{owed.id}", kind="promise", text=text))
    return items[:_MOST_PROMISES]


def troubled_children(view: View, present: lessons.Present) -> Iterator[BriefingItem]:
    for child in present.children:
        if not touches(view.persona.boundaries, child.title):
            text = f"A part of this work is in trouble: {quoted(child.title or child.id, 80)}."
            yield BriefingItem(id=f"child:{child.id}", kind="child", text=text)


def warnings(view: View, scope: list[str] | None) -> Iterator[BriefingItem]:
    """That the user lately spoke of leaving or asked for a person, unless that was made good."""
    signs = standing(view, WARNINGS, scope).signs if view.persona.warnings else []
    for kind, said in zip(WARNINGS, ("spoke of leaving", "asked for a person"), strict=True):
        sign = next((sign for sign in signs if sign.kind == kind), None)
        if sign and sign.weight >= _WEIGHTY and not touches(view.persona.boundaries, sign.quote):
            text = f"The user {said} on {sign.at:%Y-%m-%d}: {quoted(sign.quote, 160)}."
            yield BriefingItem(id=f"{kind}:{sign.scenario_id}", kind="standing", text=text)
