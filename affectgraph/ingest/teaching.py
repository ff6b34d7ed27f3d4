"""Find what the user's messages teach, and what the gate has accepted of them."""

import logging
from collections.abc import Sequence

from affectgraph.affect import cues
from affectgraph.affect.step import Step
from affectgraph.errors import ModelError
from affectgraph.graph.ledger import Ledger
from affectgraph.model.beliefs import Belief
from affectgraph.model.events import Event
from affectgraph.model.messages import digest
from affectgraph.model.teachings import LEAST_CHANCE, Teaching
from affectgraph.reading.lesson_reader import LessonReader, Sense
from affectgraph.reading.typed import typed_sentences


def _typed(event: Event) -> list[str]:
    return typed_sentences(event.text) if (event.role, event.kind) == ("user", "message") else []


class Finder:
    """An `optional` one finds nothing if its model cannot be had: the caller brought their own."""

    def __init__(self, reader: LessonReader, *, optional: bool = False) -> None:
        self.reader, self._optional, self._missing = reader, optional, False

    def _senses(self, sentences: Sequence[str], *, sure: bool = False) -> dict[str, list[Sense]]:
        try:
            if sentences and not self._missing:
                if sure:
                    return {sense.text: [sense] for sense in self.reader.read(sentences)}
                return self.reader.candidates(sentences)
        except ModelError as error:
            if not self._optional:
                raise
            self._missing = True
            logging.getLogger("affectgraph").warning("No lessons are being found. %s", error)
        return {}

    def in_events(self, events: Sequence[Event]) -> list[list[Teaching]]:
        """For each event, its teachings as far as its text alone shows them."""
        said = [_typed(event) for event in events]
        senses = self._senses([sentence for sentences in said for sentence in sentences])
        return [
            [
                Teaching(**sense._asdict(), at=event.at)
                for sentence in sentences
                for sense in senses.get(sentence, ())
                if sense.chance >= LEAST_CHANCE
            ]
            for event, sentences in zip(events, said, strict=True)
        ]

    def in_beliefs(self, ledger: Ledger, beliefs: Sequence[Belief]) -> None:
        """An accepted fact that is not private vouches for the user's sentence that says it."""
        facts = [belief for belief in beliefs if belief.type == "fact"]
        standing = [b for b in facts if b.status == "active" and b.sensitivity == "low"]
        events = ledger.reads.events(i for b in standing for i in b.evidence) if standing else {}
        teachings = []
        for belief in standing:
            claimed = cues.substance(belief.proposition)
            own = (events[i] for i in belief.evidence if i in events)
            said = [
                (len(claimed & cues.substance(sentence)), sentence, event)
                for event in own
                if event.scenario_id == belief.scenario_id
                for sentence in _typed(event)
            ]
            shared, sentence, event = max(said, key=lambda one: one[0], default=(0, "", None))
            if event and 2 * shared >= len(claimed):
                place = {"scenario_id": event.scenario_id, "event_id": event.id, "at": event.at}
                teachings += [
                    Teaching(**sense._asdict() | {"chance": 1}, **place, id=belief.id, by="gate")
                    for sense in self._senses([sentence], sure=True).get(sentence, ())
                ]
        ledger.put_teachings(teachings, [belief.id for belief in facts if belief not in standing])


def placed(step: Step, found: Sequence[Teaching]) -> list[Teaching]:
    """The teachings of an event that was just applied, with what it cost the user."""
    event = step.event
    felt = [-emotion.valence for emotion in step.emotions if emotion.whose == "user"]
    known = {
        "scenario_id": event.scenario_id,
        "event_id": event.id,
        "project": step.topic.project,
        "cost": round(max([0.0, *felt]), 3),
        "corrected": bool(event.reading and event.reading.does("correction")),
    }
    return [
        teaching.model_copy(
            update=known | {"id": digest(event.scenario_id, event.id, teaching.text)[:12]}
        )
        for teaching in found
    ]
