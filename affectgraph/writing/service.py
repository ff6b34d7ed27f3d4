"""Commit events for one user."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import TypeVar

from affectgraph.affect.states import state_of
from affectgraph.errors import StorageError
from affectgraph.graph.bundles import contents_of
from affectgraph.graph.codec import inflate
from affectgraph.graph.connection import Graph, Tx
from affectgraph.graph.known import Talk, known, talks
from affectgraph.model import marks
from affectgraph.model.events import Event
from affectgraph.model.messages import Message
from affectgraph.model.results import Reach, Update
from affectgraph.model.rules import Rules
from affectgraph.model.scenarios import StoredPersona, StoredScenario
from affectgraph.model.signals import paths, scenario_node
from affectgraph.reading.protocols import check_encoder
from affectgraph.writing.ledger import ColdTier, Ledger
from affectgraph.writing.opening import in_progress
from affectgraph.writing.prepare import Prepared, Preparer
from affectgraph.writing.step import Step
from affectgraph.writing.writer import Writer

T = TypeVar("T")
_CANDIDATES = 8


class _NewerReplyError(Exception):
    pass


class _ErasingError(Exception):
    """The user is being forgotten, by another process or by one that was cut off."""


class Writes:
    def __init__(self, graph: Graph, rules: Rules, preparer: Preparer, tier: ColdTier) -> None:
        self.graph, self.rules, self.preparer, self._tier = graph, rules, preparer, tier
        self._last: StoredScenario | None = None

    def observe(self, message: Message, at: datetime) -> Update:
        if not message.text.strip() and message.role != "tool":  # it was only our own advice
            return Update(event_id=message.id, scenario_id=message.scenario_id, new=False)
        if message.role == "user":
            # It usually answers the reply that we last stored, which spares a round trip.
            if (last := self._last) and last.id == message.scenario_id:
                message.before = last.last_reply
                with contextlib.suppress(_NewerReplyError):
                    return self._commit_calls(self.preparer.messages([message], at), after=last)
            message.before = self._last_reply(message.scenario_id, at)
        return self._commit_calls(self.preparer.messages([message], at))

    def observe_many(
        self, messages: Sequence[Message], at: datetime, *, by_turn: bool | None = None
    ) -> list[Update]:
        """`by_turn` notes on their scenario whether they came as one turn, with no history."""
        seen = self.graph.read(lambda tx: known(tx, events=messages)).events
        items = self.preparer.messages([m for m in messages if m.id not in seen], at)

        def work(writer: Writer) -> dict[str, Update]:
            applied = (writer.apply(item) for item in items if writer.is_new(item.event))
            steps = {step: _update(step) for step in applied if step}
            if steps and by_turn is not None:
                list(steps)[-1].change(by_turn=by_turn)
            return {update.event_id: update for update in steps.values()}

        done = self.transact(items, work) if items else {}
        return [
            done.get(m.id) or Update(event_id=m.id, scenario_id=m.scenario_id, new=False)
            for m in messages
        ]

    def talks(self, ids: Iterable[str]) -> dict[str, Talk]:
        """The messages of those of these scenarios that exist, hot or cold."""

        def read(tx: Tx) -> dict[str, Talk]:
            found = talks(tx, names)
            for name in [name for name, talk in found.items() if talk.cold]:
                found[name].messages.extend(
                    Message(e.id, name, e.at, e.role, e.text, source=e.source)
                    for e in self._tier.whole(contents_of(tx, name)).events
                    if e.kind == "message"
                )
            return found

        names = list(ids)
        return self.graph.read(read) if names else {}

    def scenarios_holding(self, conversation: Sequence[Message]) -> list[str]:
        """A few scenarios that came with no id, and hold some of this conversation's words."""
        asked = {"marks": marks.of_ends(conversation), "limit": _CANDIDATES}
        queries = ("import/holding", "import/cold_holding")
        return [row["id"] for query in queries for row in self.graph.ask(query, **asked)]

    def call(self, *items: Prepared) -> Update:
        """Commit the events together, and report on the last."""
        return self._commit_calls(self.preparer.fill(list(items)))

    def transact(
        self, items: Sequence[Prepared], work: Callable[[Writer], T], *, insist: bool = False
    ) -> T:
        """With `insist`, failing to delete cold files afterwards is an error. Else they wait."""
        width = next((len(item.vector) for item in items if item.vector), 0)
        if width:
            self.graph.database.need_width(width)

        def run(tx: Tx) -> tuple[T, bool]:
            ledger = Ledger(tx, self.rules, [item.event.id for item in items])
            if ledger.persona.erasing:
                raise _ErasingError
            if width:
                check_encoder(ledger.persona, self.preparer.encoder.name, width)
                ledger.change_persona(encoder=self.preparer.encoder.name, width=width)
            ledger.load(item.event.scenario_id for item in items if item.event.scenario_id)
            waiting = ledger.persona.litter
            result = work(Writer(ledger, self._tier))
            ledger.save()
            return result, bool(ledger.persona.litter) and (
                not items or ledger.persona.litter != waiting
            )

        def tidy(tx: Tx) -> None:
            ledger = Ledger(tx, self.rules)
            self._tier.clear_litter(ledger)
            ledger.save()

        while True:
            try:
                result, littered = self.graph.write(run)
                break
            except _ErasingError:  # the write then lands whole, in an empty memory
                self._tier.finish_erasing(self.graph)
        if littered:
            with contextlib.suppress(*(() if insist else (StorageError,))):
                self.graph.write(tidy)
        return result

    def persona(self) -> StoredPersona:
        found = self.graph.ask("read/persona")
        return inflate(StoredPersona, found[0]["persona"]) if found else StoredPersona()

    def settle(self, now: datetime) -> StoredPersona:
        """Settle the deadlines that have passed, as every read must first. Returns the persona."""
        persona = self.persona()
        if not persona.is_due(now):
            return persona

        def work(writer: Writer) -> StoredPersona:
            writer.settle_deadlines(now)
            return writer.ledger.persona

        return self.transact([], work)

    def _last_reply(self, scenario_id: str | None, at: datetime) -> str:
        if scenario_id:
            found = self.graph.ask("read/last_reply", id=scenario_id)
        else:
            found = self.graph.read(lambda tx: in_progress(tx, self.rules, at))
        return str(found[0]["last_reply"]) if found else ""

    def _commit_calls(self, items: list[Prepared], after: StoredScenario | None = None) -> Update:
        event = items[-1].event

        def work(writer: Writer) -> Update:
            if not writer.is_new(items[0].event):
                return _repeat(writer.ledger, event)
            if after and not (
                (stored := writer.ledger.find(after.id)) and stored.last_reply == after.last_reply
            ):
                raise _NewerReplyError
            step = [writer.apply(item) for item in items][-1]
            self._last = step.scenario if step else None
            return _update(step) if step else Update(event_id=event.id, scenario_id=None)

        return self.transact(items, work)


def _repeat(ledger: Ledger, event: Event) -> Update:
    found = ledger.tx.run("read/events", ids=[event.id])
    scenario_id = found[0]["event"].get("scenario_id") if found else event.scenario_id
    return Update(event_id=event.id, scenario_id=scenario_id, new=False)


def _update(step: Step) -> Update:
    scenario, routes = step.scenario, paths(step.spread.reached)
    mood = step.ledger.states.moods[scenario_node(scenario.id)]
    return Update(
        event_id=step.event.id,
        scenario_id=scenario.id,
        emotions=step.emotions,
        expectation=step.expectation,
        reached=[
            Reach(
                kind="scenario" if r.node[0] == "s" else "domain",
                id=r.node[2:],
                reach=r.reach,
                path=routes[r.node],
            )
            for r in step.spread.reached
            if r.changed
        ],
        cut=step.spread.cut,
        state=state_of(step.rules, mood, step.event.at, scenario.domain, scenario.id),
    )
