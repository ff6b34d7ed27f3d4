"""Run the models on events before their transaction begins, so that none runs under the lock."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from affectgraph.errors import ModelError
from affectgraph.graph.ledger import Ledger
from affectgraph.model.annotations import AnnotatedEvent, Annotation, NotePart
from affectgraph.model.beliefs import Belief
from affectgraph.model.events import Emotion, Event, Reading, mix_of
from affectgraph.model.messages import Message, digest
from affectgraph.model.notes import NotedDecision, NotedLesson
from affectgraph.model.scenarios import StoredPersona, pack, unpack
from affectgraph.model.teachings import SOMEONE, Teaching, letters
from affectgraph.model.text import quote, substance, terms, words_of
from affectgraph.model.topics import StoredTopic, texts_to_find
from affectgraph.understand.annotate import VERSION, annotate, restored
from affectgraph.understand.cue_reader import GATES, Cues, skim
from affectgraph.understand.cues import person_in
from affectgraph.understand.due import due_date, end_date
from affectgraph.understand.lesson_reader import LessonReader, SentenceReading
from affectgraph.understand.local_models import DomainGuesser, LocalReader
from affectgraph.understand.prose import own_words, spoken_sentences, typed_sentences
from affectgraph.understand.protocols import (
    Encoder,
    Reader,
    Utterance,
    check_encoder,
    encode,
    is_moving_to,
)
from affectgraph.understand.wording import speaks_of_oneself

_log = logging.getLogger("affectgraph")
_BUILT_IN_READER = "feeling-"
_ENCODED_REPLY = 1200
# How long a plan with no date holds, and how long any is still worth knowing of.
_PLAN_DAYS, _LOOKING_BACK = timedelta(days=60), timedelta(days=7)
_SHARED_TEXTS = 64  # few enough that the trunk's outputs are still kept when the reader wants them
_FACTS = (
    *("id", "scenario_id", "kind", "role", "name", "text", "is_error", "source", "title"),
    *("domain", "usual_domain", "project", "branch", "client", "target"),
)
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


def _taught_by(
    event: Event, sentences: Sequence[str], senses: SentenceReadings
) -> Iterator[Teaching]:
    """Yield a message's teachings. A fact that names no one may be of the person last named."""
    for sentence in sentences:
        for sense in senses.get(sentence, ()):
            until = end_date(sentence, event.at, is_fact=sense.kind != "rule")
            if sense.slot == "plan":
                until = (due_date(sense.text, event.at) or event.at + _PLAN_DAYS) + _LOOKING_BACK
            context = " ".join(sorted(words_of(event.text[:_ENCODED_REPLY]))) if sense.slot else ""
            found = Teaching(**sense._asdict(), at=event.at, until=until, context=context)
            before = event.text.partition(sense.text)[0][-_ENCODED_REPLY:] if sense.slot else ""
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

    def cues_in(self, event: Event) -> list[Cues]:
        """Read the telling sentences of a message. With no model, their n-grams are read alone."""
        if event.role not in GATES or event.data.get("routine"):
            return []
        said = spoken_sentences(event.text)
        with self._unless_missing():
            if not self.is_missing:
                cues = self.reader.cues.telling(said, event.role)
                return [
                    one
                    for one in cues
                    if not (one.says("forget") and self.reader.takes_a_rule_back(one.text))
                ]
        return list(map(skim, said))

    def in_events(self, events: Sequence[Event]) -> list[list[Teaching]]:
        """Return each event's teachings, as far as its text alone shows them."""
        said = [self._teaching_sentences(event) for event in events]
        senses = self._read_sentences([sentence for sentences in said for sentence in sentences])
        return [
            [*_taught_by(event, sentences, senses), *self._told_in(event)]
            for event, sentences in zip(events, said, strict=True)
        ]

    def _teaching_sentences(self, event: Event) -> list[str]:
        """Return a user's sentences, but for those that close a topic or tell of a crisis.

        If it does not name what it closes, that may be anything that the message said before it.
        """
        sentences = _user_sentences(event)
        cues = self.cues_in(event) if sentences else ()
        private = {one.text for one in cues if any(map(one.says, ("close", "forget", "crisis")))}
        unnamed = {one.text for one in cues if not one.subjects} & private
        start = max((i for i, sentence in enumerate(sentences) if sentence in unnamed), default=0)
        return [sentence for sentence in sentences[start:] if sentence not in private]

    def _told_in(self, event: Event) -> list[Teaching]:
        """Return the codes and amounts that a reply gives the user."""
        is_chat = event.role == "assistant" and event.usual_domain != "coding"
        given = [one.text for one in self.cues_in(event) if one.says("gives")] if is_chat else []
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


def event_of(message: Message, at: datetime) -> Event:
    """Make the event that stores a message."""
    data: dict[str, Any] = {
        "line": message.line,
        "knock_on": message.knock_on,
        "routine": message.routine,
    }
    data["change"] = message.change
    facts = {name: getattr(message, name) for name in _FACTS}
    return Event(at=at, data={key: value for key, value in data.items() if value}, **facts)


def text_to_encode(event: Event) -> str:
    """Return the part of an event's text that gets a vector, which may be nothing."""
    if event.role == "tool" or event.kind == "observation" or event.data.get("routine"):
        return ""
    if event.role == "user":
        return own_words(event.text) or event.text.strip()
    text, half = event.text.strip(), _ENCODED_REPLY // 2
    return text if len(text) <= _ENCODED_REPLY else f"{text[:half]}\n{text[-half:]}"


def with_replies(events: Iterable[Event]) -> list[tuple[Event, str]]:
    """Return the user's messages, each with the reply of its scenario that it answers."""
    found = []
    replies: dict[str | None, str] = {}
    for event in sorted(events, key=lambda event: event.at):
        if event.role == "user":
            found.append((event, replies.pop(event.scenario_id, "")))
        elif event.role == "assistant":
            replies[event.scenario_id] = quote(event.text)
    return found


class Preparer:
    """Gives events their vector, raw reading, annotation and guessed domain."""

    def __init__(
        self, encoder: Encoder, reader: Reader, cache: Path, finder: TeachingFinder | None = None
    ) -> None:
        self.encoder, self._reader = encoder, reader
        self.finder = finder or TeachingFinder(LessonReader(cache))
        self._guesser = DomainGuesser(encoder, cache)

    @property
    def reader_name(self) -> str:
        """Return the name that the feeling reader's readings are stored under."""
        return str(getattr(self._reader, "name", None) or type(self._reader).__qualname__)

    def replaces_reader(self, stored: str | None) -> bool:
        """Return whether the reader is the built-in one, and `stored` names an earlier such.

        Only then are messages read again unasked: another reader may be slow or cost money.
        """
        was_built_in = stored is None or stored.startswith(_BUILT_IN_READER)
        return isinstance(self._reader, LocalReader) and was_built_in and stored != self.reader_name

    def has_read(self, event: Event) -> bool:
        """Return whether this reader read the event. Only one with a `name` is taken as stable."""
        return hasattr(self._reader, "name") and event.reader == self.reader_name

    def messages(self, messages: Sequence[Message], now: datetime) -> list[AnnotatedEvent]:
        """Turn messages into annotated events. Those with no time are dated `now`."""
        events = [event_of(message, message.at or now) for message in messages]
        items = self.events(events, [message.before for message in messages])
        return [
            item.model_copy(update={"remote": message.remote}) if message.remote else item
            for item, message in zip(items, messages, strict=True)
        ]

    def events(self, events: Sequence[Event], befores: Sequence[str] = ()) -> list[AnnotatedEvent]:
        """Prepare events. The user's messages are read if `befores` gives the replies before."""
        return [self._with_domain(item) for item in self._annotated(self._encoded(events, befores))]

    def turn(self, event: Event, before: str) -> AnnotatedEvent:
        """Prepare a user's message just enough to appraise it: with no teachings or domain."""
        (item,) = self._encoded([event], [before])
        return self._with_annotation(item)

    def for_rederive(
        self, items: Sequence[AnnotatedEvent], persona: StoredPersona
    ) -> list[AnnotatedEvent]:
        """Prepare stored events for a rederive. They keep their vectors, but for outdated ones.

        A message that an earlier built-in reader read is read again.
        A process that lacks the memory's encoder keeps the old domains, and adds no vectors.
        """
        items = [self._with_note_read(item) for item in items]
        with suppress(ModelError):
            check_encoder(persona, self.encoder)
            items = self._read_anew(items)
            annotated = self._annotated(self._with_vectors(items, persona))
            return [self._with_domain(item) for item in annotated]
        return self._annotated(items)

    def _with_note_read(self, item: AnnotatedEvent) -> AnnotatedEvent:
        """Add the terms and the teachings of what a note says of an event."""
        noted = item.noted
        if not (noted and (noted.ends or noted.lessons or noted.decisions)):
            return item
        topic = noted.ends
        story = [topic.problem, topic.cause, topic.fix.text if topic.fix else ""] if topic else []
        words = [topic.title, topic.summary, *topic.cues, *story] if topic else []
        read = {
            "terms": terms(" ".join(words)),
            "teachings": self.finder.in_note(noted, item.event.at),
        }
        return item.model_copy(update={"noted": noted.model_copy(update=read)})

    def _read_anew(self, items: Sequence[AnnotatedEvent]) -> list[AnnotatedEvent]:
        """Replace the readings that an earlier built-in reader made."""
        asked = [
            (event, before)
            for event, before in with_replies([item.event for item in items])
            if self.replaces_reader(event.reader) and text_to_encode(event)
        ]
        read = self.read([event for event, _ in asked], [before for _, before in asked])
        better = {(event.scenario_id, event.id): event for event in read if not event.unread}
        events = (better.get((i.event.scenario_id, i.event.id), i.event) for i in items)
        return [i.model_copy(update={"event": e}) for i, e in zip(items, events, strict=True)]

    def _with_vectors(
        self, items: Sequence[AnnotatedEvent], persona: StoredPersona
    ) -> list[AnnotatedEvent]:
        """Encode the events that lack a vector, as when their text was erased, or have an old one.

        One with a stored annotation has been brought up to date. Noted topics get vectors too.
        """
        is_moving = is_moving_to(self.encoder, persona)
        found = list(items)
        due = [
            place
            for place, item in enumerate(items)
            if not item.vector or (is_moving and not item.earlier_annotation)
        ]
        for place, new in zip(due, self._encoded([items[i].event for i in due], ()), strict=True):
            found[place] = items[place].model_copy(update={"vector": new.vector})
        for place, item in enumerate(found):
            if item.noted and (topic := item.noted.ends):
                texts = texts_to_find(topic.title, topic.summary, topic.cues)
                vectors = list(map(pack, encode(self.encoder, texts)))
                noted = item.noted.model_copy(update={"vectors": vectors})
                found[place] = item.model_copy(update={"noted": noted})
        return found

    def _annotated(self, items: Sequence[AnnotatedEvent]) -> list[AnnotatedEvent]:
        """Annotate the events, but reuse a stored annotation that the same producer made."""
        done = {}
        for place, item in enumerate(items):
            earlier = item.earlier_annotation
            if earlier and earlier.producer == self._producer(item):
                done[place] = item.model_copy(update={"annotation": restored(item.event, earlier)})
        unread = {place: item for place, item in enumerate(items) if place not in done}
        teachings = self.finder.in_events([item.event for item in unread.values()])
        for (place, item), taught in zip(unread.items(), teachings, strict=True):
            done[place] = self._with_annotation(item, taught, self._producer(item))
        return [done[place] for place in range(len(items))]

    def _producer(self, item: AnnotatedEvent) -> str:
        """Name the code and the models that annotate this event."""
        lessons = [self.finder.name] if item.event.role == "user" else []
        return " ".join([str(VERSION), *lessons])

    def _with_annotation(
        self, item: AnnotatedEvent, teachings: Sequence[Teaching] = (), producer: str = ""
    ) -> AnnotatedEvent:
        annotation = annotate(item.event, self.finder.cues_in(item.event), teachings, producer)
        return item.model_copy(update={"annotation": annotation})

    def _with_domain(self, item: AnnotatedEvent) -> AnnotatedEvent:
        """Guess an event's domain, unless it has one, has no vector or is the agent's."""
        event = item.event
        if not item.vector or event.role == "assistant" or event.domain:
            return item
        direction = unpack(item.vector, len(item.vector))[0]
        domain = self._guesser.guess(item.annotation.terms, direction, event.usual_domain)
        return item.model_copy(update={"guessed_domain": domain})

    def _encoded(self, events: Sequence[Event], befores: Sequence[str]) -> list[AnnotatedEvent]:
        """Encode the events, and read the user's messages if `befores` is given."""
        events = list(events)
        texts = [text_to_encode(event) for event in events]
        vectors = [b""] * len(events)
        # Texts of one length run as one batch.
        wanted = sorted((i for i, text in enumerate(texts) if text), key=lambda i: len(texts[i]))
        for start in range(0, len(wanted), _SHARED_TEXTS):
            chunk = wanted[start : start + _SHARED_TEXTS]
            encoded = encode(self.encoder, [texts[i] for i in chunk])
            for i, vector in zip(chunk, encoded, strict=True):
                vectors[i] = pack(vector)
            said = [i for i in chunk if befores and events[i].role == "user"]
            read = self.read([events[i] for i in said], [befores[i] for i in said])
            for i, event in zip(said, read, strict=True):
                events[i] = event
        return [AnnotatedEvent(event=e, vector=v) for e, v in zip(events, vectors, strict=True)]

    def read(self, events: Sequence[Event], befores: Sequence[str]) -> list[Event]:
        """Return the user's messages with their raw readings, or flagged `unread` on failure."""
        utterances = [Utterance(own_words(e.text), b) for e, b in zip(events, befores, strict=True)]
        return [
            event.model_copy(
                update={
                    "raw_reading": raw,
                    "unread": raw is None,
                    "reader": raw and self.reader_name,
                }
            )
            for event, raw in zip(events, self._read(utterances), strict=True)
        ]

    def _read(self, utterances: Sequence[Utterance]) -> list[Reading | None]:
        """Run the feeling reader. A message that it fails on gives None."""
        spoken = [utterance for utterance in utterances if utterance.text]
        try:
            found = list(self._reader.read(spoken)) if spoken else []
            if len(found) != len(spoken) or not all(isinstance(r, Reading) for r in found):
                raise TypeError("it must return one Reading for each utterance")
        except ModelError:
            raise
        except Exception as error:
            if len(utterances) > 1:
                return [reading for one in utterances for reading in self._read([one])]
            _log.warning("The feeling reader failed, so a message is stored unread: %s", error)
            return [None]
        readings = iter(found)
        return [next(readings) if u.text else Reading.of(mix_of("neutral")) for u in utterances]


class ModelOutputs:
    """What the models have made for one write between its attempts."""

    def __init__(self) -> None:
        self.senses: SentenceReadings = {}
        self._items: dict[tuple[str | None, str], tuple[AnnotatedEvent, AnnotatedEvent]] = {}

    def annotated(self, facts: Mapping[str, AnnotatedEvent]) -> dict[str, AnnotatedEvent]:
        """Return stored events as prepared for a rederive, or raise StartOver to ask for that."""
        found = {}
        for key, item in facts.items():
            given, prepared = self._items.get((item.event.scenario_id, item.event.id), (None, item))
            if given == item:
                found[key] = prepared
        if missing := [facts[key] for key in sorted(facts.keys() - found.keys())]:
            raise StartOver(items=missing)
        return found

    def add(self, needed: StartOver, preparer: Preparer, persona: StoredPersona) -> None:
        """Run the models on what an attempt lacked. Call this with no lock held."""
        self.senses = {**self.senses, **preparer.finder.read_facts(needed.sentences)}
        for given, item in zip(
            needed.items, preparer.for_rederive(needed.items, persona), strict=True
        ):
            self._items[given.event.scenario_id, given.event.id] = given, item
