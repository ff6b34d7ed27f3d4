"""The events behind a present state."""

from collections import defaultdict
from collections.abc import Iterable

from affectgraph.affect.attribution import Contribution, changes, contributions
from affectgraph.graph.reads import View
from affectgraph.model.events import Event
from affectgraph.model.results import Cause, State
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.signals import DIMENSIONS, domain_node, paths, scenario_node
from affectgraph.model.text import quote
from affectgraph.understand.prose import own_words

_HALF_LIVES = 12
_NEGLIGIBLE = 0.0005


def causes(view: View, state: State, scenario: StoredScenario | None, limit: int) -> list[Cause]:
    """List the events behind a state. What moved the domain before a scenario opened counts too."""
    domain = domain_node(state.domain)
    now = view.now.timestamp()
    since = now - _HALF_LIVES * 3600 * max(d.half_life_hours for d in view.rules.dynamics)
    opened_at = scenario.opened_at.timestamp() if scenario else 0.0
    entries = view.reads.signals_to(
        _node(state), domain, opened_at, since, _span(view, scenario)[1]
    )
    return _strongest(view, contributions(view.rules, entries, [_node(state), domain], now), limit)


def earlier_causes(
    view: View, state: State, scenario: StoredScenario | None, limit: int
) -> list[Cause]:
    """List the events, among the latest, that moved a state most at the time."""
    node = _node(state)
    entries = view.reads.signals_to(node, node, 0, *_span(view, scenario))
    return _strongest(view, changes(view.rules, entries, node), limit)


def _span(view: View, scenario: StoredScenario | None) -> tuple[float, float]:
    """Return the time in which a signal can have moved a scenario, or with none a domain."""
    now, margin = view.now.timestamp(), 3600 * view.rules.open_hours
    if scenario is None or scenario.touched_at is None:
        return 0.0, now
    first, last = scenario.opened_at.timestamp(), scenario.touched_at.timestamp()
    return first - margin, min(now, last + margin)


def _node(state: State) -> str:
    return scenario_node(state.scenario_id) if state.scenario_id else domain_node(state.domain)


def _strongest(view: View, found: Iterable[Contribution], limit: int) -> list[Cause]:
    """Add up the contributions by event, and describe the events that moved most."""
    by_event: dict[str, list[Contribution]] = defaultdict(list)
    for part in found:
        by_event[part.entry.event_id].insert(0, part)
    moved = {}
    for event_id, parts in by_event.items():
        sums = {name: sum(p.remaining.get(name, 0) for p in parts) for name in DIMENSIONS}
        moved[event_id] = {name: value for name, value in sums.items() if abs(value) >= _NEGLIGIBLE}
    strongest = sorted(filter(moved.get, moved), key=lambda i: -sum(map(abs, moved[i].values())))
    events = view.reads.events(strongest[:limit])
    listed = []
    for event_id in strongest[:limit]:
        entry, reached, _ = by_event[event_id][0]
        listed.append(
            Cause(
                event_id=event_id,
                scenario_id=entry.scenario_id,
                at=entry.at,
                cause=", ".join(dict.fromkeys(p.entry.cause for p in by_event[event_id])),
                quote=_said(events[event_id]) if event_id in events else "",
                moved=moved[event_id],
                reach=next((r.reach for r in entry.reached if r.node == reached), 1.0),
                path=paths(entry.reached).get(reached, [entry.scenario_id]),
            )
        )
    return listed


def _said(event: Event) -> str:
    """Quote an event, or name its kind if it has no words."""
    text = (own_words(event.text) if event.role == "user" else "") or event.text
    return quote(text) or " ".join(filter(None, (event.kind, event.data.get("state"))))
