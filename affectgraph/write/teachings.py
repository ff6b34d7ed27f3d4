"""Find the cues and the teachings of events, and place the teachings in their scenario."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from affectgraph.errors import ModelError
from affectgraph.graph.ledger import Ledger
from affectgraph.model.annotations import AnnotatedEvent, Annotation, NotePart
from affectgraph.model.beliefs import Belief
from affectgraph.model.events import Emotion, Event
from affectgraph.model.messages import digest
from affectgraph.model.notes import NotedDecision, NotedLesson
from affectgraph.model.teachings import SOMEONE, Teaching, letters
from affectgraph.model.text import substance, words_of
from affectgraph.model.topics import StoredTopic
from affectgraph.understand.cue_reader import GATES, Cues, may_tell, skim
from affectgraph.understand.cues import person_in
from affectgraph.understand.due import due_date, due_in, end_date
from affectgraph.understand.lesson_reader import LessonReader, SentenceReading
from affectgraph.understand.prose import spoken_sentences, typed_sentences
from affectgraph.understand.wording import speaks_of_oneself

_log = logging.getLogger("affectgraph")
_CONTEXT = 1200  # characters
_PERHAPS = 0.3
# How long a plan with no date holds, and how long any is still worth knowing of.
_PLAN_DAYS, _LOOKING_BACK = timedelta(days=60), timedelta(days=7)
SentenceReadings = Mapping[str, Sequence[SentenceReading]]


class StartOver(Exception):
    """Rolls a write back, so that it is run again after work that must not hold the lock.

    That is to run the models on `sentences` and `items`, or with neither to finish the user's jobs.
    """

    def __init__(self, sentences: Sequence[str] = (), items: Sequence[AnnotatedEvent] = ()) -> None:
        super().__init__()
        self.sentences = sentences
        self.items = items


def _user_sentences(event: Event) -> list[str]:
    """Return the sentences that the user typed, if the event is a message of theirs."""
    return typed_sentences(event.text) if (event.role, event.kind) == ("user", "message") else []


def _telling_sentences(event: Event) -> list[str]:
    """Return the sentences of a message that may have a cue.

    A coding agent's replies are long and many, and matter only if they set a time or show alarm.
    """
    if event.role not in GATES or event.data.get("routine"):
        return []
    said = [one for one in spoken_sentences(event.text) if may_tell(one, event.role)]
    if (event.role, event.usual_domain) != ("assistant", "coding"):
        return said
    matters = any(due_in(one) or skim(one).chances.get("alarmed", 0) >= _PERHAPS for one in said)
    return said if matters else []


def _teaching_sentences(event: Event, cues: Sequence[Cues]) -> list[str]:
    """Return a user's sentences, but for those that close a topic or tell of a crisis.

    If it does not name what it closes, that may be anything that the message said before it.
    """
    sentences = _user_sentences(event)
    private = {one.text for one in cues if any(map(one.says, ("close", "forget", "crisis")))}
    unnamed = {one.text for one in cues if not one.subjects} & private
    start = max((i for i, sentence in enumerate(sentences) if sentence in unnamed), default=0)
    return [sentence for sentence in sentences[start:] if sentence not in private]


def _taught_by(
    event: Event, sentences: Sequence[str], senses: SentenceReadings
) -> Iterator[Teaching]:
    """Yield a message's teachings. A fact that names no one may be of the person last named."""
    for sentence in sentences:
        for sense in senses.get(sentence, ()):
            until = end_date(sentence, event.at, is_fact=sense.kind != "rule")
            if sense.slot == "plan":
                until = (due_date(sense.text, event.at) or event.at + _PLAN_DAYS) + _LOOKING_BACK
            context = " ".join(sorted(words_of(event.text[:_CONTEXT]))) if sense.slot else ""
            found = Teaching(**sense._asdict(), at=event.at, until=until, context=context)
            before = event.text.partition(sense.text)[0][-_CONTEXT:] if sense.slot else ""
            yield _of_person(found, person_in(before))


def _of_person(teaching: Teaching, person: str) -> Teaching:
    """Give a person the fact that is of someone else, or the illness that is of no one named."""
    is_loose = teaching.slot == "condition" and not (
        teaching.about or speaks_of_oneself(teaching.text)
    )
    is_theirs = person and (teaching.about == SOMEONE or is_loose)
    return teaching.model_copy(update={"about": person}) if is_theirs else teaching


class TeachingFinder:
    """Runs the lesson reader. An `optional` one finds nothing if its model is not available."""

    def __init__(self, reader: LessonReader, *, optional: bool = False) -> None:
        self.reader = reader
        self._optional = optional
        self.is_missing = False

    @property
    def name(self) -> str:
        """Name the lesson reader, for an annotation's producer."""
        return "no lessons" if self.is_missing else self.reader.name

    @contextmanager
    def _unless_missing(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            if not self._optional:
                raise
            self.is_missing = True
            _log.warning("No lessons are being found, and boundaries are read less well. %s", error)

    def _read_sentences(
        self, sentences: Sequence[str], *, sure: bool = False
    ) -> dict[str, list[SentenceReading]]:
        with self._unless_missing():
            if sentences and not self.is_missing:
                if sure:
                    return {sense.text: [sense] for sense in self.reader.read(sentences)}
                return self.reader.candidates(sentences)
        return {}

    def cues_in(self, events: Sequence[Event]) -> list[list[Cues]]:
        """Read the telling sentences of messages. With no model, their n-grams are read alone."""
        said = list(map(_telling_sentences, events))
        with self._unless_missing():
            if not self.is_missing:
                reader = self.reader
                read = iter(reader.cues.read([sentence for own in said for sentence in own]))
                return [
                    [
                        one
                        for one in islice(read, len(own))
                        if not (one.says("forget") and reader.takes_a_rule_back(one.text))
                    ]
                    for own in said
                ]
        return [list(map(skim, own)) for own in said]

    def in_events(
        self, events: Sequence[Event], cues: Sequence[Sequence[Cues]] = ()
    ) -> list[list[Teaching]]:
        """Return each event's teachings, as far as its text alone shows them."""
        cues = cues or self.cues_in(events)
        said = list(map(_teaching_sentences, events, cues))
        senses = self._read_sentences([sentence for sentences in said for sentence in sentences])
        return [
            [*_taught_by(event, sentences, senses), *self._told_in(event, read)]
            for event, sentences, read in zip(events, said, cues, strict=True)
        ]

    def _told_in(self, event: Event, cues: Sequence[Cues]) -> list[Teaching]:
        """Return the codes and amounts that a reply gives the user."""
        is_chat = event.role == "assistant" and event.usual_domain != "coding"
        given = [one.text for one in cues if one.says("gives")] if is_chat else []
        return [
            Teaching(
                text=sense.text, kind="told", chance=1, clarity=1, vector=sense.vector, at=event.at
            )
            for (sense,) in self._read_sentences(given, sure=True).values()
        ]

    def in_note(self, noted: NotePart, at: datetime) -> list[Teaching]:
        """Return the teachings that a note's lessons and decisions make at one event."""
        claims: list[NotedLesson | NotedDecision] = [*noted.lessons, *noted.decisions]
        senses = self._read_sentences([claim.text for claim in claims], sure=True)
        found = []
        for claim in claims:
            given: dict[str, Any] = {"kind": "decision", "clarity": 1}
            if isinstance(claim, NotedLesson):
                given = claim.model_dump(include={"kind", "clarity", "replaces"})
                given["lesson_id"] = claim.repeats
                given["is_general"] = claim.scope == "everywhere"
                given["until"] = end_date(claim.said, at, is_fact=claim.kind == "fact")
            given |= {"text": claim.said, "worded": claim.text, "chance": 1, "by": "note", "at": at}
            if given["kind"] == "fact":  # the note's wording speaks of the user as of another
                for own in self._read_sentences([claim.said], sure=True).get(claim.said, ()):
                    about = (person_in(claim.text) or own.about) if own.about else ""
                    given |= {"slot": own.slot, "about": about, "ends": own.ends}
            found += [Teaching(**sense._asdict() | given) for sense in senses.get(claim.text, ())]
        return found

    def read_facts(self, sentences: Sequence[str]) -> SentenceReadings:
        """Read sentences that are known to state facts."""
        senses = self._read_sentences(sentences, sure=True)
        return {sentence: senses.get(sentence, ()) for sentence in sentences}


def teach_from_beliefs(ledger: Ledger, beliefs: Sequence[Belief], senses: SentenceReadings) -> None:
    """Store, for each accepted fact that is not private, the user's sentence that says it."""
    facts = [belief for belief in beliefs if belief.type == "fact"]
    standing = [b for b in facts if b.status == "active" and b.sensitivity == "low"]
    events = ledger.reads.events(i for b in standing for i in b.evidence) if standing else {}
    sources = {
        belief.id: source for belief in standing if (source := _source_sentence(belief, events))
    }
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


def _source_sentence(belief: Belief, events: Mapping[str, Event]) -> tuple[str, Event] | None:
    """Return the sentence of the evidence that has most of a belief's words, if it has half."""
    claimed = substance(belief.proposition)
    evidence = (events[name] for name in belief.evidence if name in events)
    said = [
        (len(claimed & substance(sentence)), sentence, event)
        for event in evidence
        if event.scenario_id == belief.scenario_id
        for sentence in _user_sentences(event)
    ]
    shared, sentence, event = max(said, key=lambda one: one[0], default=(0, "", None))
    return (sentence, event) if event and 2 * shared >= len(claimed) else None


def teachings_of(annotation: Annotation, noted: NotePart) -> list[Teaching]:
    """Return an event's teachings. A note's takes the place of the reader's for the same words."""

    def is_replaced(own: Teaching) -> bool:
        return own.kind != "retraction" and any(
            letters(own.text) in letters(new.text)
            and (own.kind == "decision") == (new.kind == "decision")
            for new in noted.teachings
        )

    return [*(own for own in annotation.teachings if not is_replaced(own)), *noted.teachings]


def placed_teachings(
    event: Event,
    emotions: Sequence[Emotion],
    found: Sequence[Teaching],
    topic: StoredTopic | None,
    person: str = "",
) -> list[Teaching]:
    """Return the teachings of an applied event, with their place and their emotional cost.

    `person` is whom the user last spoke of before it.
    """
    felt = [-emotion.valence for emotion in emotions if emotion.whose == "user"]
    known = {
        "scenario_id": event.scenario_id,
        "event_id": event.id,
        "project": topic and topic.project,
        "cost": round(max([0.0, *felt]), 3),
        "corrected": bool(event.reading and event.reading.does("correction")),
    }
    placed = []
    for teaching in found:
        # One sentence can be a lesson and a decision too.
        kind = () if teaching.kind in ("rule", "fact") else (teaching.kind,)
        own = {"id": digest(event.scenario_id, event.id, teaching.text, *kind)[:12]}
        if topic and teaching.kind == "decision":
            own["context"] = topic.words.strip()
        placed.append(_of_person(teaching, person).model_copy(update=known | own))
    return placed
