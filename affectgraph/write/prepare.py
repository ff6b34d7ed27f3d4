"""Run the models on events before their transaction begins, so that none runs under the lock."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from affectgraph.errors import ModelError
from affectgraph.model.annotations import AnnotatedEvent, Annotation
from affectgraph.model.events import Event, Reading, mix_of
from affectgraph.model.meanwhile import meanwhile
from affectgraph.model.messages import Message
from affectgraph.model.scenarios import StoredPersona, pack, unpack
from affectgraph.model.text import quote, terms
from affectgraph.model.topics import texts_to_find
from affectgraph.understand.annotate import VERSION, annotate, restored
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.understand.local_models import DomainGuesser, LocalReader
from affectgraph.understand.prose import own_words
from affectgraph.understand.protocols import (
    Encoder,
    Reader,
    Utterance,
    check_encoder,
    encode,
    is_moving_to,
)
from affectgraph.write.teachings import SentenceReadings, StartOver, TeachingFinder

_log = logging.getLogger("affectgraph")
_BUILT_IN_READER = "feeling-"
_ENCODED_REPLY = 1200
_SHARED_TEXTS = 64  # few enough that the trunk's outputs are still kept when the reader wants them
_FACTS = (
    *("id", "scenario_id", "kind", "role", "name", "text", "is_error", "source", "title"),
    *("domain", "usual_domain", "project", "branch", "client", "target"),
)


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
        annotations = meanwhile(lambda: self._annotations(events))
        items = zip(self._encoded(events, befores), annotations(), strict=True)
        return [self._with_domain(i.model_copy(update={"annotation": one})) for i, one in items]

    def turn(self, event: Event, before: str) -> AnnotatedEvent:
        """Prepare a user's message just enough to appraise it: with no teachings or domain."""
        (item,) = self._encoded([event], [before])
        (cues,) = self.finder.cues_in([event])
        return item.model_copy(update={"annotation": annotate(item.event, cues)})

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
        done = {
            place: restored(item.event, earlier)
            for place, item in enumerate(items)
            if (earlier := item.earlier_annotation)
            and earlier.producer == self._producer(item.event)
        }
        unread = {place: item.event for place, item in enumerate(items) if place not in done}
        done.update(zip(unread, self._annotations(list(unread.values())), strict=True))
        return [one.model_copy(update={"annotation": done[i]}) for i, one in enumerate(items)]

    def _annotations(self, events: Sequence[Event]) -> list[Annotation]:
        cues = self.finder.cues_in(events)
        teachings = self.finder.in_events(events, cues)
        return list(map(annotate, events, cues, teachings, map(self._producer, events)))

    def _producer(self, event: Event) -> str:
        """Name the code and the models that annotate this event."""
        lessons = [self.finder.name] if event.role == "user" else []
        return " ".join([str(VERSION), *lessons])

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
