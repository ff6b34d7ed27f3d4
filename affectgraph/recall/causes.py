"""The events behind a present state."""

from collections import defaultdict
from collections.abc import Iterable

from affectgraph.affect.attribution import Contribution, changes, contributions
from affectgraph.graph.reads import View
from affectgraph.model.events import Event
from affectgraph.model.results import Cause, State
from affectgraph.model.signals import DIMENSIONS, domain_node, paths, scenario_node
from affectgraph.model.text import quote
from affectgraph.understand.prose import own_words

_HALF_LIVES = 12
_NEGLIGIBLE = 0.0005


def causes(view: View, state: State, opened_at: float, limit: int) -> list[Cause]:
    """A scenario began as its domain stood, so what moved the domain before then counts too."""
    rules, domain, seconds = view.rules, domain_node(state.domain), view.now.timestamp()
    memory = _HALF_LIVES * 3600 * max(d.half_life_hours for d in rules.dynamics)
    entries = view.reads.signals_to(_node(state), domain, opened_at, seconds - memory, seconds)
    return _strongest(view, contributions(rules, entries, [_node(state), domain], seconds), limit)


def earlier_causes(view: View, state: State, limit: int) -> list[Cause]:
    """Of the latest signals that changed it, those that moved it most at the time."""
    node = _node(state)
    entries = view.reads.signals_to(node, node, 0, 0, view.now.timestamp())
    return _strongest(view, changes(view.rules, entries, node), limit)


def _node(state: State) -> str:
    return scenario_node(state.scenario_id) if state.scenario_id else domain_node(state.domain)


def _strongest(view: View, found: Iterable[Contribution], limit: int) -> list[Cause]:
    by_event: dict[str, list[Contribution]] = defaultdict(list)
    for part in found:
        by_event[part.entry.event_id].insert(0, part)
    moved = {
        event_id: {
            name: amount
            for name in DIMENSIONS
            if abs(amount := sum(p.remaining.get(name, 0) for p in parts)) >= _NEGLIGIBLE
        }
        for event_id, parts in by_event.items()
    }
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
    text = (own_words(event.text) if event.role == "user" else "") or event.text
    return quote(text) or " ".join(filter(None, (event.kind, event.data.get("state"))))
