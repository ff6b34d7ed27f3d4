"""Commit events for one user."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import TypeVar

from affectgraph.affect import lifetimes
from affectgraph.errors import InvalidInputError
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.store import Store
from affectgraph.model.annotations import AnnotatedEvent
from affectgraph.model.events import Event
from affectgraph.model.messages import Message
from affectgraph.model.results import Update
from affectgraph.model.signals import Rules
from affectgraph.understand.cues import opening_of
from affectgraph.understand.protocols import check_encoder
from affectgraph.write.jobs import Jobs, Upgrades
from affectgraph.write.prepare import ModelOutputs, Preparer
from affectgraph.write.teachings import StartOver
from affectgraph.write.writer import Writer, scenario_to_join

T = TypeVar("T")


class Writes:
    """One user's writes. `rules` are those of the settings, which apply to a new memory."""

    def __init__(
        self, store: Store, rules: Rules, preparer: Preparer, upgrades: Upgrades, zone: str | None
    ) -> None:
        self.store = store
        self.rules = rules
        self._zone = zone
        self.preparer = preparer
        self.jobs = Jobs(self, upgrades)

    def observe(self, message: Message, at: datetime) -> Update:
        """Store one message. A user's is read together with the reply that it answers."""
        if not message.text.strip() and message.role != "tool":  # it was only our own advice
            return Update(event_id=message.id, scenario_id=message.scenario_id, new=False)
        if message.role == "user" and message.scenario_id:
            message.before = self.store.reads.last_reply(message.scenario_id)
        elif message.role == "user":
            joined = scenario_to_join(self.store.reads, self.rules, opening_of(message.text), at)
            message.before = joined.last_reply if joined else ""
        return self._commit(self.preparer.messages([message], at))

    def observe_many(
        self,
        messages: Sequence[Message],
        at: datetime,
        *,
        by_turn: bool | None = None,
        after: str | None = None,
    ) -> list[Update]:
        """Store the new ones of these messages in one transaction.

        `by_turn` notes on their scenario whether they came as one turn, with no history.
        With `after`, nothing is stored unless that event is the last of their scenario.
        """
        items = self.preparer.messages(messages, at)

        def work(writer: Writer) -> list[Update]:
            if after and not _is_last(writer.ledger, str(messages[0].scenario_id), after):
                return []
            updates = [writer.apply_if_new(item) for item in items]
            scenario = writer.ledger.find(str(updates[-1].scenario_id))
            if scenario and by_turn is not None and any(update.new for update in updates):
                writer.ledger.put_scenario(scenario.model_copy(update={"by_turn": by_turn}))
            return updates

        return self.transact(items, work) if items else []

    def call(self, *events: Event) -> Update:
        """Commit the events together, and report on the last."""
        return self._commit(self.preparer.events(events))

    def _commit(self, items: list[AnnotatedEvent]) -> Update:
        """Apply the events unless the first is stored already, and report on the last."""

        def work(writer: Writer) -> Update:
            if writer.is_new(items[0].event):
                return [writer.apply_if_new(item) for item in items][-1]
            event = items[-1].event
            stored = writer.ledger.reads.events([event.id]).get(event.id, event)
            asked = event.scenario_id and writer.ledger.find(event.scenario_id)
            if asked and asked.cold and stored.scenario_id != asked.id:
                raise InvalidInputError(
                    f"The event id {event.id!r} is in use in the scenario {stored.scenario_id!r}."
                )
            return Update(event_id=event.id, scenario_id=stored.scenario_id, new=False)

        return self.transact(items, work)

    def transact(
        self,
        items: Sequence[AnnotatedEvent],
        work: Callable[[Writer], T],
        *,
        insist: bool = False,
        as_job: bool = False,
    ) -> T:
        """Run `work` in one transaction under the user's lock. `items` are the events it applies.

        No model runs under the lock. A write that needs one, or that meets an incomplete memory
        and is no step of that job, raises StartOver: it is rolled back, and run again once that
        is dealt with. With `insist`, failing to delete cold files afterwards is an error.
        """
        outputs = ModelOutputs()
        width = next((len(item.vector) for item in items if item.vector), 0)
        if width:
            self.store.database.need_width(width)

        def attempt(ledger: Ledger) -> T:
            if ledger.persona.is_incomplete and not as_job:
                raise StartOver
            ledger.change_persona(usual_timezone=self._zone)
            if items:
                self._admit(ledger, width)
            return work(Writer(ledger, self.rules.in_force(ledger.persona.rules), outputs))

        while True:
            try:
                return self.store.write(attempt, [item.event for item in items], insist=insist)
            except StartOver as needed:
                if needed.sentences or needed.items:
                    outputs.add(needed, self.preparer, self.store.reads.persona())
                else:
                    self.jobs.finish()

    def _admit(self, ledger: Ledger, width: int) -> None:
        """Check that the memory can take new events. Its first ones fix its rules and models."""
        persona = ledger.persona
        if persona.is_outdated or not self.jobs.has_checked:
            self.jobs.check(persona)
        ledger.change_persona(rules=persona.rules or self.rules)
        if width:
            encoder = self.preparer.encoder
            check_encoder(persona, encoder, width)
            if persona.encoder is None:
                ledger.change_persona(encoder=encoder.name, reader=self.preparer.reader_name)
            ledger.change_persona(width=width)

    def set_timezone(self, name: str | None) -> None:
        """Store the user's own zone."""
        self.transact([], lambda writer: writer.ledger.change_persona(timezone=name))

    def catch_up_to(self, now: datetime) -> None:
        """Store the deadlines and expiries up to `now`, as far as the clock has come."""
        now = min(now, datetime.now(UTC))
        due = self.jobs.finish().is_due(now)
        silent = self.store.reads.silent_since(now - lifetimes.SILENCE)
        if due or silent:
            self.transact([], lambda writer: writer.pass_time(now, silent))


def _is_last(ledger: Ledger, scenario_id: str, event_id: str) -> bool:
    """Return whether the event is the last one of the scenario."""
    scenario = ledger.find(scenario_id)
    event = ledger.reads.events([event_id]).get(event_id)
    if not (scenario and event):
        return False
    return event.scenario_id == scenario_id and event.position + 1 == scenario.tally.events
