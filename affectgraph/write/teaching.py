"""Find what the user's messages teach, and what the gate has accepted of them."""

import logging
from collections.abc import Mapping, Sequence

from affectgraph.errors import ModelError
from affectgraph.graph.ledger import Ledger
from affectgraph.model.beliefs import Belief
from affectgraph.model.events import AnnotatedEvent, Emotion, Event
from affectgraph.model.messages import digest
from affectgraph.model.teachings import LEAST_CHANCE, Teaching
from affectgraph.model.text import substance
from affectgraph.understand.lesson_reader import LessonReader, Sense
from affectgraph.understand.prose import typed_sentences

Senses = Mapping[str, Sequence[Sense]]


class StartOver(Exception):
    """Rolls a write back, so that it is run again after work that must not hold the lock.

    That is to run the models on `sentences` and `items`, or with neither to finish the user's jobs.
    """

    def __init__(self, sentences: Sequence[str] = (), items: Sequence[AnnotatedEvent] = ()) -> None:
        super().__init__()
        self.sentences = sentences
        self.items = items


def _typed(event: Event) -> list[str]:
    return typed_sentences(event.text) if (event.role, event.kind) == ("user", "message") else []


class Finder:
    """Runs the lesson reader. An `optional` one finds nothing if its model is not available."""

    def __init__(self, reader: LessonReader, *, optional: bool = False) -> None:
        self.reader = reader
        self._optional = optional
        self.is_missing = False

    @property
    def name(self) -> str:
        return "no lessons" if self.is_missing else self.reader.name

    def _senses(self, sentences: Sequence[str], *, sure: bool = False) -> dict[str, list[Sense]]:
        try:
            if sentences and not self.is_missing:
                if sure:
                    return {sense.text: [sense] for sense in self.reader.read(sentences)}
                return self.reader.candidates(sentences)
        except ModelError as error:
            if not self._optional:
                raise
            self.is_missing = True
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

    def read_facts(self, sentences: Sequence[str]) -> Senses:
        """Read sentences that are known to state facts."""
        senses = self._senses(sentences, sure=True)
        return {sentence: senses.get(sentence, ()) for sentence in sentences}


def teach_from_beliefs(ledger: Ledger, beliefs: Sequence[Belief], senses: Senses) -> None:
    """Store, for each accepted fact that is not private, the user's sentence that says it."""
    facts = [belief for belief in beliefs if belief.type == "fact"]
    standing = [b for b in facts if b.status == "active" and b.sensitivity == "low"]
    events = ledger.reads.events(i for b in standing for i in b.evidence) if standing else {}
    sources = {belief.id: source for belief in standing if (source := _source(belief, events))}
    if unread := [sentence for sentence, _ in sources.values() if sentence not in senses]:
        raise StartOver(sentences=unread)
    teachings = [
        Teaching(
            **sense._asdict() | {"chance": 1},
            id=belief_id,
            by="gate",
            scenario_id=event.scenario_id,
            event_id=event.id,
            at=event.at,
        )
        for belief_id, (sentence, event) in sources.items()
        for sense in senses[sentence]
    ]
    ledger.put_teachings(teachings, [belief.id for belief in facts if belief not in standing])


def _source(belief: Belief, events: Mapping[str, Event]) -> tuple[str, Event] | None:
    """Return the sentence of the evidence that has most of a belief's words, if it has half."""
    claimed = substance(belief.proposition)
    evidence = (events[name] for name in belief.evidence if name in events)
    said = [
        (len(claimed & substance(sentence)), sentence, event)
        for event in evidence
        if event.scenario_id == belief.scenario_id
        for sentence in _typed(event)
    ]
    shared, sentence, event = max(said, key=lambda one: one[0], default=(0, "", None))
    return (sentence, event) if event and 2 * shared >= len(claimed) else None


def placed(
    event: Event, emotions: Sequence[Emotion], found: Sequence[Teaching], project: str | None = None
) -> list[Teaching]:
    """Return the teachings of an applied event, with their place and their emotional cost."""
    felt = [-emotion.valence for emotion in emotions if emotion.whose == "user"]
    known = {
        "scenario_id": event.scenario_id,
        "event_id": event.id,
        "project": project,
        "cost": round(max([0.0, *felt]), 3),
        "corrected": bool(event.reading and event.reading.does("correction")),
    }
    return [
        teaching.model_copy(
            update=known | {"id": digest(event.scenario_id, event.id, teaching.text)[:12]}
        )
        for teaching in found
    ]
