"""Apply events in order, inside one transaction: derive each, then link and propagate."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from affectgraph.affect import edges, promises
from affectgraph.affect.derive import derive
from affectgraph.affect.expectations import next_due
from affectgraph.affect.lifetimes import begins_anew
from affectgraph.affect.moods import States, at_rest, baselines, shares, state_of
from affectgraph.affect.step import Before, Step
from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.graph import bundles
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.propagation import Propagator, Spread
from affectgraph.graph.reads import Reads
from affectgraph.loaders.projects import KnownProjects
from affectgraph.model.annotations import AnnotatedEvent, Opening
from affectgraph.model.domains import shipped_relations
from affectgraph.model.events import Edge, Event, Expectation
from affectgraph.model.messages import digest, event_id_hash
from affectgraph.model.results import EraseRequest, Update, reaches
from affectgraph.model.scenarios import DERIVED, Domain, StoredScenario, no_scenario
from affectgraph.model.signals import LogEntry, Rules, domain_node, scenario_node
from affectgraph.write import believing, teachings
from affectgraph.write.prepare import ModelOutputs

_NOTED_WEIGHT = 0.9


class Applied(NamedTuple):
    """What an event did, and whom its last signal reached."""

    step: Step
    spread: Spread


def new_scenario_id(at: datetime, event_id: str) -> str:
    """Make the id of a scenario that an event opens without naming one."""
    return f"{at:%Y%m%d}-{digest(event_id)[:8]}"


def scenario_to_join(
    reads: Reads, rules: Rules, opening: Opening | None, at: datetime
) -> StoredScenario | None:
    """Return the scenario in progress, unless a user's message with this `opening` ends it."""
    found = reads.in_progress(rules, at)
    return None if found and opening and begins_anew(found, opening, at) else found


class Writer:
    """Applies events to a ledger. Observe, import, merge and rederive all write through `apply`.

    `outputs` holds what the models made for this write after an earlier attempt.
    """

    def __init__(self, ledger: Ledger, rules: Rules, outputs: ModelOutputs | None = None) -> None:
        self.ledger = ledger
        self.rules = rules
        self.outputs = outputs or ModelOutputs()
        self.senses = self.outputs.senses
        self.opened = 0
        """How many scenarios it has opened."""
        self._propagator = Propagator(ledger, rules)
        self._projects: dict[tuple[str, str], str] = {}
        self._is_replay = False
        self._moves_moods = True

    def for_replay(self, *, moves_moods: bool = True) -> "Writer":
        """Return a writer for events that were applied before, whose beliefs are stored already."""
        writer = Writer(self.ledger, self.rules, self.outputs)
        writer._is_replay = True
        writer._moves_moods = moves_moods
        return writer

    def is_new(self, event: Event) -> bool:
        """Return whether an event is not stored yet, hot or in its scenario's cold file."""
        scenario = self.ledger.find(event.scenario_id) if event.scenario_id else None
        hashes = self.ledger.event_hashes[scenario.id] if scenario and scenario.cold else b""
        if hashes and event_id_hash(event.id) in hashes:
            return False
        return event.id not in self.ledger.seen

    def apply(self, item: AnnotatedEvent) -> Applied | None:
        """Apply a new event. Returns None for one about domains, which has no scenario."""
        item = item if self._is_replay else self._with_stored_project(item)
        event = item.event
        self.pass_deadlines(event.at)
        if event.kind in ("relate", "domain"):
            self._edit_domains(event)
            return None
        if event.scenario_id is None:
            opening = item.annotation.speech.opening if event.role == "user" else None
            joined = scenario_to_join(self.ledger.reads, self.rules, opening, event.at)
            return self._apply_to(
                joined.id if joined else new_scenario_id(event.at, event.id), item
            )
        return self._apply_to(event.scenario_id, item)

    def add_project(self, given: str, remote: str = "") -> str:
        """Note that a project is in use, and return the name to store it under."""
        if (given, remote) not in self._projects:
            before = self.ledger.persona.projects
            known = KnownProjects(before)
            self._projects[given, remote] = known.add(given, remote)
            if known.stored != before:
                self.ledger.change_persona(projects=known.stored)
                self.ledger.lessons_changed()
        return self._projects[given, remote]

    def _with_stored_project(self, item: AnnotatedEvent) -> AnnotatedEvent:
        """Replace an event's project by the name that the project is stored under."""
        event = item.event
        if event.kind == "correction" and event.data.get("project"):
            data = event.data | {"project": self.add_project(event.data["project"])}
            event = event.model_copy(update={"data": data})
        elif event.project:
            name = self.add_project(event.project, item.remote)
            event = event if name == event.project else event.model_copy(update={"project": name})
        return item if event is item.event else item.model_copy(update={"event": event})

    def _apply_to(self, scenario_id: str, item: AnnotatedEvent) -> Applied:
        """Derive an event in a scenario, queue all that comes of it, and spread its signals."""
        ledger, event = self.ledger, item.event
        scenario = ledger.find(scenario_id)
        if scenario and scenario.cold:
            scenario = bundles.make_hot(ledger, scenario_id)
        if scenario and scenario.temporary_at and not self._is_replay:
            scenario = believing.before_event(ledger, scenario, event)
        pending = dict(ledger.pending.get(scenario_id, {}))
        latest = ledger.latest_segments.get(scenario_id), ledger.latest_topics.get(scenario_id)
        before = Before(self.rules, ledger.persona, ledger.domains, scenario, *latest, pending)
        if promises.bears_on_promises(item):
            owed = ledger.open_promises(event.at - promises.OPEN_FOR, event.at)
            before = before._replace(promises=owed)
        step = derive(before, scenario_id, item)
        if scenario is None:
            step.change(derived=DERIVED)
        self._check_others(step)

        for name in dict.fromkeys([*(entry["domain"] for entry in step.log), step.scenario.domain]):
            self.need_domain(name)
        ledger.put_scenario(step.scenario)
        ledger.add_emotions(step.emotions, scenario.last_emotion if scenario else None)
        for expectation in step.own_expectations():
            ledger.put_expectation(expectation, next_due(self.rules, expectation))
        for segment in filter(None, (step.segment, step.note_segment)):
            ledger.put_segment(segment)
        for topic in step.changed_topics():
            ledger.put_topic(topic)
        if found := teachings.teachings_of(step.annotation, step.noted):
            placed = teachings.placed_teachings(
                step.event,
                step.emotions,
                found,
                step.topic,
                scenario.streaks.person if scenario else "",
            )
            ledger.put_teachings(placed)
        if scenario and scenario.activity.taught != step.scenario.activity.taught:
            ledger.lessons_changed()
        ledger.count(**step.added)
        ledger.change_persona(type_domains=step.type_domains)
        self.opened += scenario is None

        for fields in (entry for entry in step.log if entry["kind"] != "signal"):
            self._log(LogEntry(number=ledger.persona.signals, **fields))
            ledger.routes += 1
        self._link(step)
        spread = Spread()
        for fields in (entry for entry in step.log if entry["kind"] == "signal"):
            named = (
                ledger.domains
                if fields.get("everywhere")
                else {fields["domain"]} - {step.scenario.domain}
            )
            spread = self._propagator.spread(
                scenario_id, event.at.timestamp(), tuple(sorted(named))
            )
            self._log(LogEntry(number=ledger.persona.signals, reached=spread.reached, **fields))
        if (step.scenario.temporary_at or step.speech.boundaries) and not self._is_replay:
            step.scenario = believing.after_event(ledger, step.scenario, step.event, step.speech)
        ledger.add_event(step.event, step.annotation.stored())
        for promise in (one for one in step.expectations if one.scenario_id != scenario_id):
            self._settle_elsewhere(promise, step.event)
        return Applied(step, spread)

    def _settle_elsewhere(self, promise: Expectation, cause: Event) -> None:
        """Record in a promise's own scenario what became of it, so that a rederive keeps that."""
        data = promise.model_dump(include=promises.SETTLED_FIELDS) | {"expectation": promise.id}
        name = f"settled-{digest(cause.id, promise.id)}"
        event = Event(
            id=name, scenario_id=promise.scenario_id, kind="settled", at=cause.at, data=data
        )
        if name not in self.ledger.seen and not self.ledger.reads.events([name]):
            self._apply_to(promise.scenario_id, AnnotatedEvent(event=event))

    def _check_others(self, step: Step) -> None:
        """Check that the scenarios which a call names exist, and that parents form no cycle."""
        ledger, own, data = self.ledger, step.scenario.id, step.event.data
        if step.event.kind == "link" and "target" in data and not ledger.find(data["target"]):
            raise no_scenario(data["target"])
        parent = step.event.kind == "open" and data.get("parent")
        missing = parent and parent != own and ledger.find(parent) is None
        if not parent or not (missing or parent == own or ledger.reads.is_within(parent, own)):
            return
        if self._is_replay:  # the parent is dated later, or is forgotten; a rederive sets it last
            step.change(parent=step.before.scenario and step.before.scenario.parent)
        elif missing:
            raise NotFoundError(f"There is no scenario {parent!r} to be the parent. Open it first.")
        else:
            raise InvalidInputError(
                f"{parent!r} cannot be the parent of {own!r}: that would be a cycle."
            )

    def _link(self, step: Step) -> None:
        """Add an event's edges: from the previous scenario, from an earlier topic, or by hand."""
        scenario, old, event = step.scenario, step.before.scenario, step.event
        ledger = self.ledger
        if old is None:
            since = event.at - timedelta(hours=self.rules.transition_hours)
            previous = ledger.last_scenario(scenario, since, event.at)
            if edge := edges.transition_edge(step, previous):
                ledger.add_edge(edge)
        for link in step.noted.begins.continues if step.noted.begins else ():
            if source := ledger.topic_at(link.scenario_id, link.position):
                ledger.add_edge(edges.edge_from(source, step, _NOTED_WEIGHT, link.why))
        if edges.looks_back(step):
            since = event.at - timedelta(days=self.rules.continues_days)
            words = step.topic.words.split()[: edges.MOST_WORDS]
            found = ledger.earlier_topics(scenario, step.topic.project, words, since, event.at)
            if edge := edges.continuation_edge(step, found):
                ledger.add_edge(edge)
                ledger.put_topic(step.topic.model_copy(update={"continues": True}))
        if event.kind == "link" and "target" in event.data:  # else its target was forgotten
            self.ledger.add_edge(
                Edge(
                    source=scenario.id,
                    at=event.at,
                    gap_type="manual",
                    reason="linked by hand",
                    **event.data,
                )
            )

    def _log(self, entry: LogEntry) -> None:
        """Append an entry to the signal log, and move the moods that it reaches."""
        ledger = self.ledger
        moods = ledger.moods if self._moves_moods else dict(ledger.moods)
        states = States(self.rules, moods, ledger.persona.emotions, ledger.persona.valence)
        entry = states.apply(entry)
        ledger.add_entry(entry)
        if self._moves_moods:
            for node, _ in shares(self.rules, entry):
                ledger.put_mood(node, moods[node])
        ledger.change_persona(emotions=states.emotions, valence=states.valence)

    def pass_time(self, now: datetime, silent: Iterable[str]) -> None:
        """Pass the deadlines before `now`, and end the temporary beliefs of silent scenarios."""
        self.pass_deadlines(now)
        believing.expire_silent(self.ledger, silent, now)

    def pass_deadlines(self, now: datetime) -> None:
        """Apply an event for each deadline before `now`, in order and dated when it fell due."""
        ledger = self.ledger
        if not ledger.persona.is_due(now):
            return
        ids = ledger.due_scenarios(now)
        ledger.load(ids)
        while dues := [
            (due, x.id, x)
            for scenario_id in ids
            for x in ledger.pending[scenario_id].values()
            if (due := next_due(self.rules, x))
        ]:
            due, _, expectation = min(dues, key=lambda entry: entry[:2])
            if due >= now:
                ledger.change_persona(next_due=min(due, ledger.persona.next_due or due))
                return
            event = Event(
                id=f"due-{digest(expectation.id, expectation.revisions, due == expectation.by)}",
                kind="deadline",
                at=due,
                data={"expectation": expectation.id},
            )
            self._apply_to(expectation.scenario_id, AnnotatedEvent(event=event))

    def need_domain(self, name: str) -> None:
        """Create a domain at its first use, with the shipped relations to those that exist."""
        ledger = self.ledger
        if name in ledger.domains:
            return
        ledger.put_domain(Domain(name=name))
        resting = baselines(self.rules, ledger.persona.emotions, ledger.persona.valence)
        ledger.put_mood(domain_node(name), at_rest(resting))
        for other, weight in shipped_relations(name).items():
            if other in ledger.domains:
                ledger.relate(name, other, weight)

    def _edit_domains(self, event: Event) -> None:
        ledger, data = self.ledger, event.data
        if event.kind == "relate":
            self.need_domain(data["first"])
            self.need_domain(data["second"])
            ledger.relate(data["first"], data["second"], data["weight"])
        else:
            self.need_domain(data["name"])
            ledger.put_domain(Domain(**data))
        # Its place in the log orders it among the events of the same time.
        ledger.add_event(event.model_copy(update={"position": ledger.persona.signals}))

    def apply_if_new(self, item: AnnotatedEvent) -> Update:
        """Apply an event unless it is stored already, and return what to tell the caller."""
        event = item.event
        if not self.is_new(event):
            return Update(event_id=event.id, scenario_id=event.scenario_id, new=False)
        applied = self.apply(item)
        if applied is None:
            return Update(event_id=event.id, scenario_id=None)
        step, spread = applied
        scenario = step.scenario
        mood = self.ledger.moods[scenario_node(scenario.id)]
        return Update(
            event_id=step.event.id,
            scenario_id=scenario.id,
            emotions=step.emotions,
            expectation=step.expectations[-1]
            if step.expectations and step.event.kind != "close"
            else None,
            reached=reaches(spread.reached),
            cut=spread.cut,
            erase_requests=[
                EraseRequest(topic=one.topic, scenario_id=one.scenario_id, at=one.at)
                for one in self.ledger.persona.boundaries
                if one.erases
                and (one.scenario_id, one.at) == (scenario.id, event.at)
                and step.speech.boundaries
            ],
            state=state_of(self.rules, mood, step.event.at, scenario.domain, scenario.id),
        )
