"""The events behind a present state."""

from collections import defaultdict

from affectgraph.affect.attribution import Contribution, contributions
from affectgraph.graph.reads import View
from affectgraph.model.events import Event
from affectgraph.model.prose import own_words
from affectgraph.model.results import Cause, State
from affectgraph.model.rules import DIMENSIONS
from affectgraph.model.signals import domain_node, paths, scenario_node
from affectgraph.model.text import quote

_HALF_LIVES = 12
_NEGLIGIBLE = 0.0005


def causes(view: View, state: State, opened_at: float, limit: int) -> list[Cause]:
    """A scenario began as its domain stood, so what moved the domain before then counts too."""
    rules, now, domain = view.rules, view.now, domain_node(state.domain)
    node = scenario_node(state.scenario_id) if state.scenario_id else domain
    memory = _HALF_LIVES * 3600 * max(d.half_life_hours for d in rules.dynamics)
    seconds = now.timestamp()
    entries = view.reads.signals_to(node, domain, opened_at, seconds - memory, seconds)
    by_event: dict[str, list[Contribution]] = defaultdict(list)
    for part in contributions(rules, entries, [node, domain], seconds):
        by_event[part.entry.event_id].insert(0, part)
    moved = {
        event_id: {
            name: amount
            for name in DIMENSIONS
            if abs(amount := sum(p.remaining.get(name, 0) for p in parts)) >= _NEGLIGIBLE
        }
        for event_id, parts in by_event.items()
    }
    strongest = sorted(filter(moved.get, moved), key=lambda i: -sum(map(abs, moved[i].values())))[
        :limit
    ]
    events = view.reads.events(strongest)
    found = []
    for event_id in strongest:
        entry, reached, _ = by_event[event_id][0]
        found.append(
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
    return found


def _said(event: Event) -> str:
    text = (own_words(event.text) if event.role == "user" else "") or event.text
    return quote(text) or " ".join(filter(None, (event.kind, event.data.get("state"))))
