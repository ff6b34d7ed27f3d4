"""Commit events for one user."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import TypeVar

from affectgraph.affect import derive, lifetimes
from affectgraph.errors import InvalidInputError
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.store import Store
from affectgraph.model.events import AnnotatedEvent, Event
from affectgraph.model.messages import Message
from affectgraph.model.results import Update
from affectgraph.model.signals import Rules
from affectgraph.understand.cues import opening_of
from affectgraph.understand.protocols import check_encoder
from affectgraph.write import believing
from affectgraph.write.jobs import Jobs, UnfinishedJobError, require_no_job
from affectgraph.write.prepare import Preparer
from affectgraph.write.teaching import Senses, UnreadSentencesError
from affectgraph.write.writer import Writer, scenario_to_join

T = TypeVar("T")


class _AnotherReply(Exception):
    """The message was read as the answer to a reply that is not the latest."""


class Writes:
    """One user's writes. `rules` are those of the settings, which apply to a new memory."""

    def __init__(self, store: Store, rules: Rules, preparer: Preparer) -> None:
        self.store, self.rules, self.preparer = store, rules, preparer
        self.jobs = Jobs(store, rules, preparer)

    def observe(self, message: Message, at: datetime) -> Update:
        if not message.text.strip() and message.role != "tool":  # it was only our own advice
            return Update(event_id=message.id, scenario_id=message.scenario_id, new=False)
        if message.role == "user" and (last := self.store.carried(message.scenario_id)):
            message.before = last.scenario.last_reply
            with suppress(_AnotherReply):
                return self._commit(self.preparer.messages([message], at), message.before)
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
        """`by_turn` notes on their scenario whether they came as one turn, with no history.

        With `after`, nothing is stored unless that event is the last of their scenario.
        """
        items = self.preparer.messages(messages, at)

        def work(writer: Writer) -> list[Update]:
            if after and not _is_last(writer.ledger, str(messages[0].scenario_id), after):
                return []
            updates = [_apply(writer, item) for item in items]
            scenario = writer.ledger.find(str(updates[-1].scenario_id))
            if scenario and by_turn is not None and any(update.new for update in updates):
                writer.ledger.put_scenario(scenario.model_copy(update={"by_turn": by_turn}))
            return updates

        return self.transact(items, work) if items else []

    def call(self, *events: Event) -> Update:
        """Commit the events together, and report on the last."""
        return self._commit(self.preparer.events(events))

    def _commit(self, items: list[AnnotatedEvent], reply: str | None = None) -> Update:
        def work(writer: Writer) -> Update:
            if reply is not None:
                scenario = writer.ledger.find(str(items[0].event.scenario_id))
                if reply != (scenario.last_reply if scenario else ""):
                    raise _AnotherReply
            if writer.is_new(items[0].event):
                return [_apply(writer, item) for item in items][-1]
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
        self, items: Sequence[AnnotatedEvent], work: Callable[[Writer], T], *, insist: bool = False
    ) -> T:
        """Run `work` in one transaction, under the user's lock.

        No model runs under the lock. A write that needs one, or that meets an unfinished job,
        raises to roll back, and starts over once that is dealt with.
        """
        senses: Senses = {}
        encoder, width = self.preparer.encoder, next((len(i.vector) for i in items if i.vector), 0)
        if width:
            self.store.database.need_width(width)

        def run(ledger: Ledger) -> T:
            require_no_job(ledger.persona)
            rules = self.rules.in_force(ledger.persona.rules)
            if items:
                self.jobs.warn_if_outdated(ledger.persona)
                ledger.change_persona(rules=ledger.persona.rules or rules)
            if width:
                check_encoder(ledger.persona, encoder, width)
                if ledger.persona.encoder is None:
                    ledger.change_persona(derived=derive.VERSION, reader=self.preparer.reader_name)
                ledger.change_persona(encoder=ledger.persona.encoder or encoder.name, width=width)
            ledger.load(item.event.scenario_id for item in items if item.event.scenario_id)
            ledger.may_carry = is_talk
            return work(Writer(ledger, rules, senses))

        ids = [item.event.id for item in items]
        is_talk = len({item.event.scenario_id for item in items}) == 1 and all(
            item.event.kind == "message" for item in items
        )
        last = self.store.carried(items[0].event.scenario_id) if is_talk else None
        while True:
            try:
                return self.store.write(run, ids, insist=insist, last=last)
            except UnfinishedJobError:
                self.jobs.finish()
            except UnreadSentencesError as unread:
                senses = {**senses, **self.preparer.finder.read_facts(unread.sentences)}

    def catch_up_to(self, now: datetime) -> None:
        """Store the deadlines and lapses up to `now`, but none that the clock has yet to reach."""
        now = min(now, datetime.now(UTC))
        due = self.jobs.finish().is_due(now)
        lapsed = self.store.reads.silent_since(now - lifetimes.SILENCE)

        def work(writer: Writer) -> None:
            writer.pass_deadlines(now)
            believing.end_lapsed(writer.ledger, lapsed, now)

        if due or lapsed:
            self.transact([], work)


def _is_last(ledger: Ledger, scenario_id: str, event_id: str) -> bool:
    scenario, event = ledger.find(scenario_id), ledger.reads.events([event_id]).get(event_id)
    if not (scenario and event):
        return False
    return (event.scenario_id, event.position + 1) == (scenario_id, scenario.tally.events)


def _apply(writer: Writer, item: AnnotatedEvent) -> Update:
    event = item.event
    if not writer.is_new(event):
        return Update(event_id=event.id, scenario_id=event.scenario_id, new=False)
    applied = writer.apply(item)
    return writer.update(applied) if applied else Update(event_id=event.id, scenario_id=None)
