"""Apply events in order, inside one transaction."""

from collections.abc import Callable
from datetime import datetime

from affectgraph.affect.expectations import next_due
from affectgraph.model.events import Edge, Event, Kind
from affectgraph.model.messages import digest, fingerprint
from affectgraph.model.scenarios import Domain, StoredScenario, no_scenario
from affectgraph.writing import believing, calls, opening, turns
from affectgraph.writing.ledger import ColdTier, Ledger
from affectgraph.writing.prepare import Prepared
from affectgraph.writing.propagation import Propagator
from affectgraph.writing.step import Step

_HANDLERS: dict[Kind, Callable[[Step], None]] = {
    "message": turns.apply_turn,
    "interrupt": turns.apply_turn,
    "rejection": turns.apply_turn,
    "open": calls.open_scenario,
    "close": calls.close_scenario,
    "expect": calls.expect,
    "transition": calls.transition,
    "deadline": calls.deadline,
    "signal": calls.signal,
    "feel": calls.feel,
    "state": lambda step: step.count(changes=1),
}
_OPENING = ("message", "interrupt", "rejection", "title", "observation", "state", "open")
_REOPENING = (*_OPENING, "expect", "transition")
_NOT_ACTIVITY = ("link", "deadline", "close")


class Writer:
    def __init__(self, ledger: Ledger, tier: ColdTier) -> None:
        self.ledger, self._tier = ledger, tier
        self._propagator = Propagator(ledger)
        self.opened = 0

    def is_new(self, event: Event) -> bool:
        scenario = self.ledger.find(event.scenario_id) if event.scenario_id else None
        if scenario and scenario.cold:
            return fingerprint(event.id) not in self.ledger.fingerprints[scenario.id]
        return event.id not in self.ledger.seen

    def apply(self, item: Prepared) -> Step | None:
        """Apply a new event. One about domains has no scenario, and so no step."""
        event = item.event
        self.settle_deadlines(event.at)
        if event.kind in ("relate", "domain"):
            self._edit_domains(event)
            return None
        scenario_id = event.scenario_id or self._in_progress(event)
        opened = event.kind in _OPENING and self.ledger.find(scenario_id) is None
        scenario = (
            opening.new_scenario(self.ledger, scenario_id, item)
            if opened
            else self.hot(scenario_id)
        )
        step = Step(self.ledger, self._propagator, scenario, event)
        believing.before_event(step)
        if opened:
            self.opened += 1
            step.log("open")
        elif event.kind not in _NOT_ACTIVITY:
            step.take_up(reopen=event.kind in _REOPENING)
        if event.kind in _OPENING:
            opening.learn(step, item, opened=opened)
        if event.kind == "link":
            self._link(step)
        elif handler := _HANDLERS.get(event.kind):
            handler(step)
        believing.after_event(step)
        step.finish(item.terms, item.vector)
        return step

    def settle_deadlines(self, now: datetime) -> None:
        """Feel what fell due before `now`, in order, each at the time that it did."""
        ledger = self.ledger
        if not ledger.persona.is_due(now):
            return
        ids = ledger.due_scenarios(now)
        ledger.load(ids)
        while dues := [
            (due, x.id, x)
            for scenario_id in ids
            for x in ledger.pending[scenario_id].values()
            if (due := next_due(ledger.rules, x))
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
            step = Step(ledger, self._propagator, self.hot(expectation.scenario_id), event)
            calls.deadline(step)
            step.finish()

    def hot(self, scenario_id: str) -> StoredScenario:
        scenario = self.ledger.find(scenario_id)
        if scenario and scenario.cold:
            self._tier.thaw(self.ledger, scenario_id)
            scenario = self.ledger.find(scenario_id)
        if scenario is None:
            raise no_scenario(scenario_id)
        return scenario

    def _in_progress(self, event: Event) -> str:
        self.ledger.show_shape()
        return opening.scenario_to_join(self.ledger.tx, self.ledger.rules, event.at, event.id)

    def _link(self, step: Step) -> None:
        edge = Edge(source=step.scenario.id, at=step.event.at, gap_type="manual", **step.event.data)
        if self.ledger.find(edge.target) is None:
            raise no_scenario(edge.target)
        self.ledger.add_edge(edge)
        step.count(strongest=max(0.0, edge.weight - step.scenario.tally.strongest))

    def _edit_domains(self, event: Event) -> None:
        ledger, data = self.ledger, event.data
        if event.kind == "relate":
            ledger.need_domain(data["first"])
            ledger.need_domain(data["second"])
            ledger.relate(data["first"], data["second"], data["weight"])
        else:
            ledger.need_domain(data["name"])
            ledger.put_domain(Domain(**data))
        ledger.add_event(event)
