"""The working set of one write transaction: what it has loaded, and what it has yet to save."""

import uuid
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from affectgraph.graph.codec import Row, inflate, mood_row, unpack_mood
from affectgraph.graph.cold_files import ColdFiles
from affectgraph.graph.connection import Tx
from affectgraph.graph.reads import Reads
from affectgraph.model.annotations import StoredAnnotation
from affectgraph.model.beliefs import Belief, Verdict
from affectgraph.model.events import Edge, Emotion, Event, Expectation
from affectgraph.model.scenarios import (
    DERIVED,
    Cost,
    Domain,
    LastEmotion,
    Segment,
    StoredPersona,
    StoredScenario,
)
from affectgraph.model.signals import LogEntry, Mood, domain_node, scenario_node
from affectgraph.model.teachings import LessonNote, Teaching
from affectgraph.model.topics import EarlierTopic, EarlierTopics, StoredTopic, TopicEnd


class Ledger:
    """What one write transaction has loaded, and has yet to save. Making one takes the lock.

    `events` are those that the write may add: their scenarios are loaded, and `seen` has the ids
    of those that are stored already. `reads` sees the scenarios, domains and edges that wait here,
    since it saves them first. `routes` goes up whenever a signal's routes may have changed.
    """

    def __init__(self, tx: Tx, files: ColdFiles, events: Sequence[Event] = ()) -> None:
        self.tx = tx
        self.reads = Reads(self.run, tx.rows, files)
        scenario_ids = sorted({event.scenario_id for event in events if event.scenario_id})
        row = tx.lock([event.id for event in events], scenario_ids)
        self.persona = inflate(StoredPersona, row["persona"])
        self.is_new = "signals" not in row["persona"]
        if self.is_new:
            self.change_persona(derived=DERIVED)
        self.seen: set[str] = set(row["seen"])
        self.domains = {stored["name"]: inflate(Domain, stored) for stored in row["domains"]}
        self.moods = {domain_node(d["name"]): unpack_mood(d["mood"]) for d in row["domains"]}
        self.scenarios: dict[str, StoredScenario | None] = {}
        self.event_hashes: dict[str, bytes] = {}
        self.latest_segments: dict[str, Segment] = {}
        self.latest_topics: dict[str, StoredTopic] = {}
        self.pending: dict[str, dict[str, Expectation]] = {}
        self.routes = 0
        self._add_loaded(scenario_ids, row["scenarios"])
        is_turn = len(scenario_ids) == 1 and all(event.kind == "message" for event in events)
        self.turn_in = scenario_ids[0] if is_turn else None
        """The scenario, if the write only adds messages to one."""
        self.previous_write = self.persona.last_write
        self.change_persona(last_write=uuid.uuid4().hex)
        self.erases = False
        """Set by a write that erases text, which must then leave the database's files too."""
        self.discarded = False
        """Set when the user is gone, so that there is nothing to save."""

        self._domains: set[str] = set()
        self._relations: list[dict[str, Any]] = []
        self._scenarios: dict[str, StoredScenario] = {}
        self._placed: set[str] = set()
        self._edges: list[Edge] = []
        self._moved: set[str] = set()
        self._events: list[tuple[Event, StoredAnnotation | None]] = []
        self._emotions: list[Emotion] = []
        self._chain: list[list[str]] = []
        self._rechain: set[str] = set()
        self._expectations: dict[str, tuple[Expectation, datetime | None]] = {}
        self._segments: dict[tuple[str, int], Segment] = {}
        self._topics: dict[tuple[str, int], StoredTopic] = {}
        self._entries: list[LogEntry] = []
        self._teachings: list[Teaching] = []

    def run(self, name: str, /, width: int = 0, **parameters: Any) -> list[Row]:
        """Run a query, after saving the changed scenarios, domains and edges that it must see."""
        self._save_structure()
        return self.tx.run(name, width, **parameters)

    def traverse(self, name: str, source: str, /, **parameters: Any) -> list[Row]:
        """Run a traversal as `run` would, but leave the counts of its `source` unsaved."""
        if self._restructured() or self._scenarios.keys() - {source}:
            self._save_structure()
        return self.tx.run(name, **parameters)

    def load(self, ids: Iterable[str]) -> None:
        """Load those of these scenarios that are not loaded yet, in one query."""
        if wanted := sorted(set(ids) - self.scenarios.keys()):
            self._add_loaded(wanted, self.tx.lock((), wanted)["scenarios"])

    def _add_loaded(self, wanted: Iterable[str], rows: Iterable[Any]) -> None:
        self.scenarios |= dict.fromkeys(wanted)
        for stored, segment, topic, pending in rows:
            name = stored["uid"]
            self.scenarios[name] = inflate(StoredScenario, stored)
            self.event_hashes[name] = stored.get("seen") or b""
            self.moods.setdefault(scenario_node(name), unpack_mood(stored["mood"]))
            self.pending[name] = {x["uid"]: inflate(Expectation, x) for x in pending}
            if segment:
                self.latest_segments[name] = inflate(Segment, segment)
            if topic:
                self.latest_topics[name] = inflate(StoredTopic, topic)

    def find(self, scenario_id: str) -> StoredScenario | None:
        """Return a scenario, loading it if need be, or None if there is none."""
        self.load([scenario_id])
        return self.scenarios[scenario_id]

    def note_deleted(self, scenario_id: str) -> None:
        """Forget what was loaded of a scenario that has just been deleted."""
        self.scenarios[scenario_id] = None
        for loaded in (self.latest_segments, self.latest_topics, self.pending):
            loaded.pop(scenario_id, None)
        self.routes += 1

    def save_and_unload(self) -> None:
        """Save, and forget all that was loaded of scenarios, as a new transaction would."""
        self.save()
        for loaded in (self.scenarios, self.latest_segments, self.latest_topics, self.pending):
            loaded.clear()
        self.seen.clear()
        self.moods = {node: self.moods[node] for node in map(domain_node, self.domains)}
        self.routes += 1

    def change_persona(self, **changes: Any) -> None:
        """Set fields of the persona."""
        self.persona = self.persona.model_copy(update=changes)

    def count(self, **additions: float) -> None:
        """Add to the persona's sums."""
        self.change_persona(**{n: getattr(self.persona, n) + more for n, more in additions.items()})

    def put_scenario(self, scenario: StoredScenario) -> StoredScenario:
        """Queue a new or changed scenario for saving, and return it. Its domain must exist."""
        old = self.scenarios.get(scenario.id)
        if old is None or (old.domain, old.parent) != (scenario.domain, scenario.parent):
            self._placed.add(scenario.id)
            self.routes += 1
        elif old.closed_at != scenario.closed_at:
            self.routes += 1
        if old and old.project != scenario.project:
            self.lessons_changed()
        self.scenarios[scenario.id] = self._scenarios[scenario.id] = scenario
        return scenario

    def put_domain(self, domain: Domain) -> None:
        """Queue a new or changed domain for saving."""
        self.domains[domain.name] = domain
        self._domains.add(domain.name)

    def put_mood(self, node: str, mood: Mood) -> None:
        """Queue the mood of a scenario or a domain for saving."""
        self.moods[node] = mood
        self._moved.add(node)

    def relate(self, first: str, second: str, weight: float) -> None:
        """Queue the affinity of two domains for saving."""
        self._relations.append({"first": first, "second": second, "weight": weight})
        self.routes += 1

    def add_edge(self, edge: Edge) -> None:
        """Queue an Emotion Edge for saving."""
        self._edges.append(edge)
        self.routes += 1

    def add_event(self, event: Event, annotation: StoredAnnotation | None = None) -> None:
        """Queue a new event for saving."""
        self._events.append((event, annotation))
        self.seen.add(event.id)

    def dialogue(self, scenario_id: str, limit: int) -> list[Event]:
        """Return a scenario's latest events, those of this transaction included."""
        unsaved = [event for event, _ in self._events if event.scenario_id == scenario_id]
        return self.reads.dialogue(scenario_id, limit) + unsaved

    def add_emotions(
        self, emotions: Iterable[Emotion], after: LastEmotion | Emotion | None
    ) -> None:
        """Queue new emotions, chained on to `after`, which was their scenario's latest."""
        for emotion in emotions:
            self._emotions.append(emotion)
            if after and emotion.at < after.at:
                self._rechain.add(emotion.scenario_id)
                continue
            if after:
                self._chain.append([after.id, emotion.id])
            after = emotion

    def put_expectation(self, expectation: Expectation, due: datetime | None) -> None:
        """Queue an expectation for saving. `due` is when it must next be checked."""
        self._expectations[expectation.id] = expectation, due
        pending = self.pending.setdefault(expectation.scenario_id, {})
        pending[expectation.id] = expectation
        if expectation.outcome != "pending":
            del pending[expectation.id]
        if expectation.promise:
            self.change_persona(promised=True)
        if due:
            self.change_persona(next_due=min(due, self.persona.next_due or due))

    def put_segment(self, segment: Segment) -> None:
        """Queue a scenario's latest segment for saving."""
        self.latest_segments[segment.scenario_id] = segment
        self._segments[segment.scenario_id, segment.number] = segment

    def put_topic(self, topic: StoredTopic) -> None:
        """Queue a scenario's latest topic for saving."""
        self.latest_topics[topic.scenario_id] = topic
        self._topics[topic.scenario_id, topic.number] = topic

    def add_entry(self, entry: LogEntry) -> None:
        """Queue a new log entry for saving."""
        self._entries.append(entry)
        self.count(signals=1)

    def rewrite_entries(self, entries: Iterable[LogEntry]) -> None:
        """Create or replace log entries at once."""
        self.tx.save("ledger/save_signals", [self.tx.rows.entry(entry) for entry in entries])

    def put_beliefs(self, beliefs: Sequence[Belief], deleted: Sequence[str] = ()) -> None:
        """Save and delete beliefs at once."""
        if beliefs:
            self.run("ledger/save_beliefs", rows=list(map(self.tx.rows.belief, beliefs)))
        if deleted:
            self.run("ledger/delete_beliefs", ids=deleted)

    def add_verdicts(self, verdicts: Sequence[Verdict]) -> None:
        """Add verdicts to the audit at once."""
        if verdicts:
            self.run("ledger/add_verdicts", rows=[self.tx.rows.verdict(v) for v in verdicts])

    def lessons_changed(self) -> None:
        """Invalidate the lesson index that any process has cached for this user."""
        self.change_persona(taught=uuid.uuid4().hex)

    def put_teachings(self, teachings: Sequence[Teaching], deleted: Sequence[str] = ()) -> None:
        """Queue teachings for saving, and delete those with the `deleted` ids at once."""
        self._teachings += teachings
        if deleted:
            self.run("lessons/delete_teachings", ids=deleted)
        if teachings or deleted:
            self.lessons_changed()

    def put_notes(self, notes: Sequence[LessonNote]) -> None:
        """Save lesson notes at once."""
        if notes:
            self.tx.save("lessons/save_notes", list(map(self.tx.rows.note, notes)))
            self.lessons_changed()

    def due_scenarios(self, until: datetime) -> list[str]:
        """Return the scenarios with a deadline by `until`, and move `next_due` past them."""
        self._save_expectations()
        (row,) = self.tx.run("ledger/due", until=until.timestamp())
        later = None if row["later"] is None else datetime.fromtimestamp(row["later"], UTC)
        self.change_persona(next_due=later)
        return list(row["scenarios"])

    def open_promises(self, since: datetime, at: datetime) -> list[Expectation]:
        """Return the promises that the user's word `at` this time can still settle."""
        self._save_expectations()
        rows = self.tx.run("ledger/open_promises", since=since.timestamp(), at=at.timestamp())
        return [inflate(Expectation, row["promise"]) for row in rows]

    def last_scenario(
        self, scenario: StoredScenario, since: datetime, at: datetime
    ) -> StoredScenario | None:
        """Return the other scenario that was last active between `since` and `at`."""
        span = {"since": since.timestamp(), "at": at.timestamp()}
        rows = self.run("ledger/last_scenario", 0, id=scenario.id, **span)
        return inflate(StoredScenario, rows[0]["scenario"]) if rows else None

    def earlier_topics(
        self,
        scenario: StoredScenario,
        moved_to: str | None,
        words: Sequence[str],
        since: datetime,
        at: datetime,
    ) -> EarlierTopics:
        """Find the topics of other scenarios that share the most of these words."""
        self._save_topics_of_others(scenario.id)
        (row,) = self.tx.run(
            "ledger/earlier_topics",
            id=scenario.id,
            project=moved_to or scenario.project,
            words=[f" {word} " for word in words],
            since=since.timestamp(),
            at=at.timestamp(),
        ) or [{"topics": [], "total": 0, "holding": [0] * len(words)}]
        topics = []
        for fields in row["topics"]:
            stored = dict(zip(EarlierTopic._fields, fields, strict=True))
            stored["shared"] = [words[place] for place in stored["shared"]]
            stored["cost"] = stored["cost"] and Cost.model_validate_json(stored["cost"])
            topics.append(EarlierTopic(**stored))
        return EarlierTopics(topics, row["total"], row["holding"])

    def topic_at(self, scenario_id: str, position: int) -> TopicEnd | None:
        """Return the topic that holds a position of a scenario, or None if that is gone."""
        self._save_topics_of_others("")
        for row in self.tx.run("ledger/topic_at", id=scenario_id, position=position):
            cost = row["cost"] and Cost.model_validate_json(row["cost"])
            return TopicEnd(scenario_id, row["number"], cost)
        return None

    def _save_topics_of_others(self, scenario_id: str) -> None:
        """Write the queued topics, unless they are all of this scenario."""
        if {*self._scenarios, *(name for name, _ in self._topics)} - {scenario_id}:
            self._save_structure()
            self.tx.save("ledger/save_topics", list(map(self.tx.rows.topic, self._topics.values())))
            self._topics = {}

    def save(self) -> None:
        """Write all queued changes. The ledger stays usable."""
        if self.discarded:
            return
        rows = self.tx.rows
        if self._expectations:  # `next_due` may have been that of one which is now over
            self.due_scenarios(datetime.fromtimestamp(0, UTC))
        if self._restructured():
            self._save_structure()
        moods: dict[str, list[Any]] = {"s": [], "d": []}
        for node in sorted(self._moved):
            moods[node[0]].append([rows.owner + node, mood_row(self.moods[node])])
        segments = list(self._segments.values())
        growing = segments[-1] if segments and self.turn_in else None
        self.tx.save_all(
            {
                "ledger/save_scenarios": [rows.scenario(s) for s in self._scenarios.values()],
                "ledger/add_events": [rows.event(*annotated) for annotated in self._events],
                "ledger/add_emotions": [rows.emotion(emotion) for emotion in self._emotions],
                "ledger/save_segments": [rows.segment(g, growing=g is growing) for g in segments],
                "ledger/save_topics": [rows.topic(topic) for topic in self._topics.values()],
                "ledger/save_signals": [rows.entry(entry) for entry in self._entries],
                "ledger/save_states": [],
            },
            self.persona.width,
            chain=self._chain,
            persona=rows.persona(self.persona),
            scenarios=moods["s"],
            domains=moods["d"],
        )
        self.tx.save("ledger/save_teachings", list(map(rows.teaching, self._teachings)))
        if self._rechain:
            self.tx.run("ledger/rechain", ids=sorted(self._rechain))
        self._scenarios, self._segments, self._moved, self._rechain = {}, {}, set(), set()
        self._events, self._emotions, self._chain, self._entries = [], [], [], []
        self._topics, self._teachings = {}, []

    def _restructured(self) -> bool:
        """Return whether a queued change alters the paths of the graph."""
        return bool(self._domains or self._relations or self._placed or self._edges)

    def _save_structure(self) -> None:
        """Write the queued domains, relations, scenarios and edges."""
        tx, rows = self.tx, self.tx.rows

        def with_mood(row: Row, node: str) -> Row:
            return row | mood_row(self.moods[node]) if node in self.moods else row

        domains = [with_mood(rows.domain(self.domains[n]), domain_node(n)) for n in self._domains]
        scenarios = [
            with_mood(rows.scenario(s), scenario_node(i)) for i, s in self._scenarios.items()
        ]
        tx.save("ledger/save_domains", domains)
        tx.save("ledger/relate", self._relations)
        tx.save("ledger/save_scenarios", scenarios)
        tx.save("ledger/place_scenarios", [rows.place(self._scenarios[i]) for i in self._placed])
        tx.save("ledger/save_edges", [rows.edge(edge) for edge in self._edges])
        self._domains, self._relations, self._scenarios = set(), [], {}
        self._placed, self._edges = set(), []

    def _save_expectations(self) -> None:
        rows = [
            self.tx.rows.expectation(x, due.timestamp() if due else None)
            for x, due in self._expectations.values()
        ]
        if rows:
            self.run("ledger/save_expectations", rows=rows)
        self._expectations = {}
