"""One user's `reflection` and `reflect`."""

import uuid
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import partial
from typing import Any

from affectgraph.affect.boundaries import touches
from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.graph import bundles, notes
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import View
from affectgraph.lessons.service import Lessons
from affectgraph.loaders.projects import KnownProjects, is_opted_out, opted_out_notice
from affectgraph.model.annotations import AnnotatedEvent
from affectgraph.model.events import Event
from affectgraph.model.limits import check_name
from affectgraph.model.notes import (
    Note,
    Reflected,
    Reflection,
    has_outgrown,
    turns_of,
    with_note,
)
from affectgraph.model.recall import Hit
from affectgraph.model.text import printable, quote
from affectgraph.notes.excerpt import count_tokens
from affectgraph.notes.gate import Gate
from affectgraph.notes.reading import read_note
from affectgraph.notes.task import Setting, handle_of, task_for, usual_tokens
from affectgraph.recall.as_of import Views
from affectgraph.recall.search import is_within
from affectgraph.understand.protocols import check_encoder
from affectgraph.write import moods, replay
from affectgraph.write.believing import add_verdict
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

MOST_TRIES = 2
"""After so many refused notes, a scenario gets a task only when it is asked for by its id."""
_AUDITED_CLAIMS = 20


class Notes:
    """Gives out tasks for a model, and stores what is sound of its answers."""

    def __init__(
        self,
        writes: Writes,
        views: Views,
        lessons: Lessons,
        changing_rules: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._changing_rules = changing_rules
        self.writes = writes
        self._views = views
        self._lessons = lessons

    def waiting(
        self,
        *,
        idle_since: datetime | None = None,
        tries: int = MOST_TRIES,
        within: Collection[str] | None = None,
    ) -> list[str]:
        """List the scenarios that are worth a note, the most painful first.

        `within` is a scope of projects, as `Search.scope` gives it.
        """

        def read(view: View) -> list[str]:
            found = [
                one
                for one in notes.backlog(view.reads)
                if has_outgrown(one.tally, one.noted) and one.refused_notes < tries
                if is_within(one.project, within)
                if idle_since is None or one.last_at <= idle_since.timestamp()
            ]
            private = {p for p in {one.project for one in found} if self._is_private(view, p)}
            found.sort(key=lambda one: (-round(one.tally.negative, 1), -one.last_at, one.id))
            return [one.id for one in found if one.project not in private]

        return self._views.as_of(datetime.now(UTC), read)

    def estimate(self, ids: Sequence[str]) -> int:
        """Estimate the tokens of these scenarios' tasks, without wording them."""
        nodes = self.writes.store.reads.nodes(ids)
        return sum(usual_tokens(node.scenario.tally.user_messages) for node in nodes)

    def tasks(self, ids: Sequence[str]) -> Iterator[Reflection]:
        """Yield a task for each of these scenarios that can have one, when its turn comes."""
        for name in ids:
            try:
                task = self.task(name)
            except (InvalidInputError, NotFoundError):  # it is private in part, or is gone
                continue
            if task:
                yield task

    def task(self, scenario_id: str, *, is_present: bool = False) -> Reflection | None:
        """Return a scenario's task, or None if it has nothing that a note does not cover."""
        setting = self._setting(scenario_id)
        scenario = setting.bundle.scenario
        said = (event for event in setting.turns if event.role == "user")
        if scenario.noted >= scenario.tally.user_messages or all(
            touches(setting.closed, event.text) for event in said
        ):
            return None
        return task_for(setting, is_present=is_present)

    def sendable(self, hits: Sequence[Hit]) -> list[Hit]:
        """Leave out the hits whose projects have been opted out."""
        return self._views.as_of(
            datetime.now(UTC),
            lambda view: [hit for hit in hits if not self._is_private(view, hit.project)],
        )

    def _is_private(self, view: View, project: str | None) -> bool:
        """Return whether a stored project has been opted out."""
        known = view.persona.projects.get(project or "")
        home = self.writes.store.database.home
        return is_opted_out(home, project, *(known.folders if known else ()))

    def _setting(self, scenario_id: str) -> Setting:
        check_name(scenario_id, "The scenario id")

        def read(view: View) -> Setting:
            bundle = view.reads.bundle(scenario_id)
            scenario, closed = bundle.scenario, view.persona.boundaries
            for project in {scenario.project, *(topic.project for topic in bundle.topics)}:
                if self._is_private(view, project):
                    raise InvalidInputError(f"{opted_out_notice(str(project))}.")
            known = KnownProjects(view.persona.projects)
            names = known.names_of(scenario.project) or [""]
            topics = notes.earlier_topics(view.reads, scenario_id, names, scenario.last_at)
            earlier = {handle_of(t): t for t in topics if not touches(closed, t.title, t.summary)}
            lessons = [
                entry
                for entry in self._lessons.held(view, None)
                if entry.holds_in(scenario.project and known.canonical(scenario.project))
                if entry.is_active or entry.representative.by == "note"
                if any(one.scenario_id != scenario_id for one in entry.teachings)
            ]
            domains = [found.domain.name for found in view.reads.domains()]
            return Setting(
                bundle,
                turns_of(bundle.events),
                earlier,
                lessons,
                domains,
                closed,
                view.persona.zone,
            )

        return self._views.as_of(datetime.now(UTC), read)

    def reflect(
        self, scenario_id: str, answer: Mapping[str, Any] | str, by: str, *, is_paid: bool = False
    ) -> Reflected:
        """Put a model's note through the gate, and derive its scenario again with what is kept.

        Its cost is estimated for `stats`, unless the caller counts what it `is_paid`.
        """
        by = quote(printable(check_name(by, "by")), 80)
        proposed, malformed = read_note(answer)
        setting = self._setting(scenario_id)
        gate = Gate(setting, self._lessons.reader, malformed)
        note = proposed and gate.check(proposed, by)
        result = Reflected(scenario_id=scenario_id, kept=gate.kept, refused=gate.refused)
        cost = 0 if is_paid else task_for(setting).tokens + count_tokens(str(answer))
        with self._changing_rules():  # it may replace one
            self.writes.transact([], partial(self._store, setting, note, result, cost))
        self.writes.jobs.finish()
        return result

    def count_failure(self, result: Reflected) -> None:
        """Record that a model was asked, and gave no note at all."""
        self.writes.transact([], lambda writer: _audit(writer.ledger, result))

    def _store(
        self, setting: Setting, note: Note | None, result: Reflected, cost: int, writer: Writer
    ) -> None:
        ledger = writer.ledger
        scenario_id = result.scenario_id
        _audit(ledger, result)
        ledger.count(note_tokens=cost, note_calls=int(cost > 0))
        if note is None:
            return
        check_encoder(ledger.persona, self.writes.preparer.encoder)
        events = ledger.reads.bundle(scenario_id).events
        if _erased(events) != _erased(setting.bundle.events) or not all(
            map(ledger.find, note.linked())
        ):
            raise InvalidInputError("Something that the note was written on has since been erased.")
        if old := next((event for event in events if event.kind == "note"), None):
            notes.replace(ledger, with_note(old, note))
        else:  # it is dated at the scenario's end, so that it makes no deadline pass
            writer.apply(AnnotatedEvent(event=note.as_event(scenario_id, events[-1].at)))
        ledger.save_and_unload()
        replay.rederive_in_place(writer, [scenario_id])
        moods.replay_if_short(ledger, writer.rules)


def _erased(events: Sequence[Event]) -> list[tuple[str, str]]:
    return [(event.id, event.text) for event in events if event.was_erased]


def _audit(ledger: Ledger, result: Reflected) -> None:
    """Add the gate's rulings to the audit, without any of the note's words, and count a refusal."""
    scenario = bundles.make_hot(ledger, result.scenario_id)
    tries = 0 if result.kept else scenario.refused_notes + 1
    ledger.put_scenario(scenario.model_copy(update={"refused_notes": tries}))
    outcome = "rejected" if not result.kept else "limited" if result.refused else "accepted"
    parts = ", ".join(claim.part for claim in result.refused[:_AUDITED_CLAIMS])
    reason = f"Kept {len(result.kept)} of its claims." + (f" Refused: {parts}." if parts else "")
    ruling = {"outcome": outcome, "rule": "note", "reason": reason, "type": "note"}
    stored = bundles.make_hot(ledger, result.scenario_id)
    add_verdict(ledger, stored, datetime.now(UTC), id=uuid.uuid4().hex, **ruling)
