"""Find whom a signal reaches: a Cypher traversal, a level at a time, keeping each node's best.

Settling a node at its first visit would make the answer depend on the order of the edges, and
enumerating paths meets millions of them in a graph of 200 nodes.
"""

import threading
from typing import NamedTuple

from cachetools import LRUCache

from affectgraph.graph.codec import unpack_mood
from affectgraph.graph.ledger import Ledger
from affectgraph.model.signals import Reached, Rules, domain_node, scenario_node

_LONGEST_REUSE = 3600
_last_turns: "LRUCache[str, Propagator]" = LRUCache(256)
"""The propagators of the latest writes that only added messages, by the id of each write."""
_last_turns_lock = threading.Lock()


class Spread(NamedTuple):
    """Whom a signal reached, and whether a limit cut the traversal short."""

    reached: tuple[Reached, ...] = ()
    cut: bool = False


class _Traversal(NamedTuple):
    """A spread, which holds from `since` to `until` while the ledger's `routes` stay the same."""

    spread: Spread
    routes: int
    since: float
    until: float


class Propagator:
    """Finds whom signals reach, reusing a traversal until a route changes or goes stale."""

    def __init__(self, ledger: Ledger, rules: Rules) -> None:
        self._ledger = ledger
        self._rules = rules
        self._known: dict[tuple[str, tuple[str, ...]], _Traversal] = {}
        if ledger.turn_in:
            self._take_over(ledger.turn_in)

    def _take_over(self, scenario_id: str) -> None:
        """Reuse the traversal of the user's previous write, if that was a turn in this scenario."""
        ledger = self._ledger
        with _last_turns_lock:
            last = _last_turns.pop(ledger.previous_write, None)
            _last_turns[ledger.persona.last_write] = self
        known = last._known.get((scenario_id, ())) if last else None
        if last and known and known.routes == last._ledger.routes:
            self._known[scenario_id, ()] = known._replace(routes=ledger.routes)
            ledger.moods = last._ledger.moods | ledger.moods

    def spread(self, scenario_id: str, at: float, domains: tuple[str, ...] = ()) -> Spread:
        """Return whom a signal reaches that the scenario sends at this time.

        It goes straight to the `domains` that it is about, as it does to the scenario's own.
        """
        known = self._known.get((scenario_id, domains))
        if not (known and known.routes == self._ledger.routes and known.since <= at <= known.until):
            known = self._known[scenario_id, domains] = self._traverse(scenario_id, at, domains)
        return known.spread

    def _traverse(self, scenario_id: str, at: float, domains: tuple[str, ...]) -> _Traversal:
        """Walk the graph outward from a scenario, one query for each level."""
        ledger = self._ledger
        rules = self._rules
        owner = ledger.tx.rows.owner
        window = rules.open_hours * 3600
        best = {owner + scenario_node(scenario_id): 1.0}
        frontier = list(best)
        found: dict[str, Reached] = {}
        for node in map(domain_node, domains):
            best[owner + node] = rules.hop_decay
            frontier.append(owner + node)
            found[node] = Reached(node, rules.hop_decay, scenario_node(scenario_id), True)
        cut = False
        until = at + _LONGEST_REUSE
        for level in range(rules.max_levels + 1):
            frontier = [key for key in frontier if best[key] * rules.hop_decay > rules.reach_floor]
            if not frontier:
                break
            (row,) = ledger.traverse(
                "propagation/spread",
                scenario_id,
                scenarios=[[key, best[key]] for key in frontier if key[len(owner)] == "s"],
                domains=[[key, best[key]] for key in frontier if key[len(owner)] == "d"],
                best=best,
                everywhere=len(domains) > 1 or domains == ("general",),
                hop=rules.hop_decay,
                floor=rules.reach_floor,
                most=rules.level_width + 1,
                open_since=at - window,
                open_until=at + window,
            )
            room = rules.level_width if level < rules.max_levels else 0
            cut |= len(row["reached"]) > room
            frontier = []
            for key, reach, via, mood, changed, last_at in row["reached"][:room]:
                node = key.removeprefix(owner)
                best[key] = reach
                frontier.append(key)
                found[node] = Reached(node, reach, via.removeprefix(owner), changed)
                if node not in ledger.moods:
                    ledger.moods[node] = unpack_mood(mood)
                if changed and last_at is not None:
                    until = min(until, last_at + window)
        return _Traversal(Spread(_needed(found), cut), ledger.routes, at, until)


def _needed(found: dict[str, Reached]) -> tuple[Reached, ...]:
    """Return the changed nodes, and those that their paths go through, strongest first."""
    kept: dict[str, Reached] = {}
    for reached in found.values():
        step = reached if reached.changed else None
        while step and step.node not in kept:
            kept[step.node] = step
            step = found.get(step.via)
    return tuple(sorted(kept.values(), key=lambda r: (-round(r.reach, 12), r.node)))
