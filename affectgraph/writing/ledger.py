"""The working set of one write transaction: what it has loaded, and what it has yet to save."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import Any, Protocol

from affectgraph.affect.expectations import next_due
from affectgraph.affect.persona import baselines
from affectgraph.affect.replay import States, shares
from affectgraph.affect.update import at_rest
from affectgraph.graph.codec import Row, inflate, pack_mood, unpack_mood
from affectgraph.graph.connection import Graph, Tx
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Edge, Emotion, Event, Expectation
from affectgraph.model.rules import Rules
from affectgraph.model.scenarios import Domain, StoredPersona, StoredScenario
from affectgraph.model.segments import Segment
from affectgraph.model.signals import LogEntry, Mood, domain_node, scenario_node
from affectgraph.reading.domains import shipped_relations


class ColdTier(Protocol):
    def thaw(self, ledger: "Ledger", scenario_id: str) -> None:
        """Bring a cold scenario back inside the ledger's transaction."""

    def whole(self, contents: Row) -> Bundle:
        """A scenario's row, completed from its file if it is cold."""

    def finish_erasing(self, graph: Graph) -> None:
        """Delete what is left of a user who is being forgotten."""

    def clear_litter(self, ledger: "Ledger") -> None:
        """Delete the files that an earlier transaction stopped pointing to."""


class Ledger:
    """Making one takes the user's lock. Many events can share it, and then share its queries."""

    def __init__(self, tx: Tx, rules: Rules, event_ids: Collection[str] = ()) -> None:
        self.tx, self.rules = tx, rules
        row = tx.lock(event_ids)
        self.persona = inflate(StoredPersona, row["persona"])
        self.seen: set[str] = set(row["seen"])
        self.states = States(rules, {}, self.persona.emotions, self.persona.valence)
        self.domains: dict[str, Domain] = {}
        for stored in row["domains"]:
            self.domains[stored["name"]] = inflate(Domain, stored)
            self.states.moods[domain_node(stored["name"])] = unpack_mood(stored["mood"])
        self.scenarios: dict[str, StoredScenario | None] = {}
        self.fingerprints: dict[str, bytes] = {}
        self.latest_segments: dict[str, Segment] = {}
        self.pending: dict[str, dict[str, Expectation]] = {}
        self.shape = 0
        """Goes up whenever the routes that a signal can take may have changed."""

        self._domains: set[str] = set()
        self._relations: list[dict[str, Any]] = []
        self._scenarios: dict[str, StoredScenario] = {}
        self._placed: set[str] = set()
        self._edges: list[Edge] = []
        self._moved: set[str] = set()
        self._events: list[Event] = []
        self._emotions: list[Emotion] = []
        self._chain: list[list[str]] = []
        self._rechain: set[str] = set()
        self._expectations: dict[str, Expectation] = {}
        self._segments: dict[tuple[str, int], Segment] = {}
        self._entries: list[LogEntry] = []

    def load(self, ids: Iterable[str]) -> None:
        wanted = sorted(set(ids) - self.scenarios.keys())
        self.scenarios |= dict.fromkeys(wanted)
        for row in self.tx.run("write/load_scenarios", ids=wanted) if wanted else []:
            scenario = inflate(StoredScenario, row["scenario"])
            self.scenarios[scenario.id] = scenario
            self.fingerprints[scenario.id] = row["scenario"].get("seen") or b""
            mood = unpack_mood(row["scenario"]["mood"])
            self.states.moods.setdefault(scenario_node(scenario.id), mood)
            if row["segment"]:
                self.latest_segments[scenario.id] = inflate(Segment, row["segment"])
            self.pending[scenario.id] = {
                x["uid"]: inflate(Expectation, x) for x in row["expectations"]
            }

    def find(self, scenario_id: str) -> StoredScenario | None:
        self.load([scenario_id])
        return self.scenarios[scenario_id]

    def change_persona(self, **changes: Any) -> None:
        self.persona = self.persona.model_copy(update=changes)

    def put_scenario(self, scenario: StoredScenario) -> StoredScenario:
        old = self.scenarios.get(scenario.id)
        if old is None or (old.domain, old.parent) != (scenario.domain, scenario.parent):
            self.need_domain(scenario.domain)
            self._placed.add(scenario.id)
            self.shape += 1
        elif old.closed_at != scenario.closed_at:
            self.shape += 1
        self.scenarios[scenario.id] = self._scenarios[scenario.id] = scenario
        return scenario

    def need_domain(self, name: str) -> Domain:
        """A domain exists from its first use, with the shipped relations to those that do."""
        if name not in self.domains:
            self.put_domain(Domain(name=name))
            resting = baselines(self.rules, self.states.emotions, self.states.valence)
            self.put_mood(domain_node(name), at_rest(resting))
            for other, weight in shipped_relations(name).items():
                if other in self.domains:
                    self.relate(name, other, weight)
        return self.domains[name]

    def put_domain(self, domain: Domain) -> None:
        self.domains[domain.name] = domain
        self._domains.add(domain.name)

    def put_mood(self, node: str, mood: Mood) -> None:
        self.states.moods[node] = mood
        self._moved.add(node)

    def relate(self, first: str, second: str, weight: float) -> None:
        self._relations.append({"first": first, "second": second, "weight": weight})
        self.shape += 1

    def add_edge(self, edge: Edge) -> None:
        self._edges.append(edge)
        self.shape += 1

    def add_event(self, event: Event) -> None:
        self._events.append(event)
        self.seen.add(event.id)

    def unsaved(self, scenario_id: str) -> list[Event]:
        return [event for event in self._events if event.scenario_id == scenario_id]

    def add_emotion(self, emotion: Emotion, scenario: StoredScenario) -> None:
        self._emotions.append(emotion)
        if scenario.left and emotion.at < scenario.left.at:
            self._rechain.add(scenario.id)
        elif scenario.left:
            self._chain.append([scenario.left.id, emotion.id])

    def put_expectation(self, expectation: Expectation) -> None:
        self._expectations[expectation.id] = expectation
        pending = self.pending.setdefault(expectation.scenario_id, {})
        pending[expectation.id] = expectation
        if expectation.outcome != "pending":
            del pending[expectation.id]
        if due := next_due(self.rules, expectation):
            self.change_persona(next_due=min(due, self.persona.next_due or due))

    def put_segment(self, segment: Segment) -> None:
        self.latest_segments[segment.scenario_id] = segment
        self._segments[segment.scenario_id, segment.number] = segment

    def log(self, **fields: Any) -> None:
        """Make a log entry, and apply it to the states."""
        entry = self.states.apply(LogEntry(number=self.persona.signals, **fields))
        self._entries.append(entry)
        self._moved.update(node for node, _ in shares(self.rules, entry))
        self.change_persona(signals=entry.number + 1)

    def due_scenarios(self, until: datetime) -> list[str]:
        """The scenarios with a deadline to settle. The persona's `next_due` moves past them."""
        self._save_shape()
        self._save_expectations()
        (row,) = self.tx.run("write/due", until=until.timestamp())
        later = None if row["later"] is None else datetime.fromtimestamp(row["later"], UTC)
        self.change_persona(next_due=later)
        return list(row["scenarios"])

    def show_shape(self, source: str | None = None) -> None:
        """Save what a traversal from `source` must see. Its own counts can wait."""
        if self._reshaped() or self._scenarios.keys() - {source}:
            self._save_shape()

    def save(self) -> None:
        rows = self.tx.rows
        if self._reshaped() or self._expectations:
            self._save_shape()
            self._save_expectations()
        self.tx.save_all(
            {
                "write/save_scenarios": [rows.scenario(s) for s in self._scenarios.values()],
                "write/add_events": [rows.event(event) for event in self._events],
                "write/add_emotions": [rows.emotion(emotion) for emotion in self._emotions],
                "write/save_segments": [rows.segment(g) for g in self._segments.values()],
                "write/save_signals": [rows.entry(entry) for entry in self._entries],
                "write/save_states": [],
            },
            self.persona.width,
            chain=self._chain,
            **self._states(self._moved),
        )
        if self._rechain:
            self.tx.run("write/rechain", ids=sorted(self._rechain))

    def save_states(self, nodes: Iterable[str]) -> None:
        self.tx.run("write/save_states", **self._states(nodes))

    def _states(self, nodes: Iterable[str]) -> dict[str, Any]:
        self.change_persona(emotions=self.states.emotions, valence=self.states.valence)
        moods: dict[str, list[Any]] = {"s": [], "d": []}
        for node in sorted(nodes):
            moods[node[0]].append([self.tx.rows.owner + node, pack_mood(self.states.moods[node])])
        persona = self.tx.rows.persona(self.persona)
        return {"persona": persona, "scenarios": moods["s"], "domains": moods["d"]}

    def _reshaped(self) -> bool:
        return bool(self._domains or self._relations or self._placed or self._edges)

    def _save_shape(self) -> None:
        tx, rows = self.tx, self.tx.rows
        tx.save("write/save_domains", [rows.domain(self.domains[name]) for name in self._domains])
        tx.save("write/relate", self._relations)
        tx.save("write/save_scenarios", [rows.scenario(s) for s in self._scenarios.values()])
        tx.save("write/place_scenarios", [rows.place(self._scenarios[i]) for i in self._placed])
        tx.save("write/save_edges", [rows.edge(edge) for edge in self._edges])
        self._domains, self._relations, self._scenarios = set(), [], {}
        self._placed, self._edges = set(), []

    def _save_expectations(self) -> None:
        dues = ((x, next_due(self.rules, x)) for x in self._expectations.values())
        rows = [self.tx.rows.expectation(x, due.timestamp() if due else None) for x, due in dues]
        self.tx.save("write/save_expectations", rows)
        self._expectations = {}
