"""Read events before their transaction begins, so that no lock is held while a model runs."""

import logging
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from affectgraph.errors import ModelError
from affectgraph.ingest.teaching import Finder
from affectgraph.model.events import Event, Prepared, Reading
from affectgraph.model.labels import mix_of
from affectgraph.model.messages import Message
from affectgraph.model.prose import own_words
from affectgraph.model.segments import pack, unpack
from affectgraph.model.terms import terms
from affectgraph.reading.domains import DomainGuesser
from affectgraph.reading.lesson_reader import LessonReader
from affectgraph.reading.local_models import FORMAT_1_READER, LocalReader
from affectgraph.reading.model_files import DEFAULT_MODEL
from affectgraph.reading.protocols import Encoder, Reader, Utterance, encode
from affectgraph.reading.sign_reader import signs_in

_log = logging.getLogger("affectgraph")
_ENCODED_REPLY = 240
_SHARED_TEXTS = 64  # few enough that the trunk's outputs are still kept when the reader wants them
_FACTS = (
    *("id", "scenario_id", "kind", "role", "name", "text", "is_error", "source", "title"),
    *("domain", "usual_domain", "project", "branch", "client", "target"),
)


def event_of(message: Message, at: datetime) -> Event:
    data = {"line": message.line, "knock_on": message.knock_on, "routine": message.routine}
    facts = {name: getattr(message, name) for name in _FACTS}
    return Event(at=at, data={key: value for key, value in data.items() if value}, **facts)


def text_to_encode(event: Event) -> str:
    if event.role == "tool" or event.kind == "observation" or event.data.get("routine"):
        return ""
    if event.role == "user":
        return own_words(event.text) or event.text.strip()
    return event.text.strip()[:_ENCODED_REPLY]


def terms_of(event: Event) -> list[str]:
    if event.kind == "observation":  # it may be private, so recall must never quote it
        return []
    if event.role == "tool":
        return terms(event.text) if event.is_error or not event.data.get("routine") else []
    if event.role == "user":
        return terms(f"{event.name or ''} {event.text}")
    return terms(event.text[: 1500 if event.data.get("routine") else 20_000])


class Preparer:
    """Runs the models over events: terms, a vector, a domain, a raw reading and teachings."""

    def __init__(
        self, encoder: Encoder, reader: Reader, cache: Path, finder: Finder | None = None
    ) -> None:
        self.encoder, self._reader = encoder, reader
        self.finder = finder or Finder(LessonReader(cache))
        self._guesser = DomainGuesser(encoder, cache)

    @property
    def reader_name(self) -> str:
        return str(getattr(self._reader, "name", None) or type(self._reader).__qualname__)

    def is_another_reader(self, stored: str | None) -> bool:
        """Format 1 did not record its reader, so only the built-in one can be compared with it."""
        if stored is None:
            return isinstance(self._reader, LocalReader) and self.reader_name != FORMAT_1_READER
        return stored != self.reader_name

    def has_read(self, event: Event) -> bool:
        """Only a reader with a `name` promises to read the same text the same way again."""
        return hasattr(self._reader, "name") and event.reader == self.reader_name

    def messages(self, messages: Sequence[Message], now: datetime) -> list[Prepared]:
        events = [event_of(message, message.at or now) for message in messages]
        items = self.events(events, [message.before for message in messages])
        return [
            item.model_copy(update={"remote": message.remote}) if message.remote else item
            for item, message in zip(items, messages, strict=True)
        ]

    def events(self, events: Sequence[Event], befores: Sequence[str] = ()) -> list[Prepared]:
        """With `befores`, the replies that they answer, the user's messages are read too."""
        return self.with_teachings(self.again(self._encoded(events, befores)))

    def turn(self, event: Event, before: str) -> Prepared:
        """Only what is needed to tell how a message of the user's would be felt."""
        return self.again(self._encoded([event], [before]), guess=False)[0]

    def encoded(self, item: Prepared) -> Prepared:
        """Give an event its vector if it has lost it, as when its text was erased or revived."""
        if item.vector or not text_to_encode(item.event):
            return item
        return item.model_copy(update={"vector": self._encoded([item.event], ())[0].vector})

    def with_teachings(self, items: Sequence[Prepared]) -> list[Prepared]:
        found = zip(items, self.finder.in_events([item.event for item in items]), strict=True)
        return [item.model_copy(update={"teachings": t}) if t else item for item, t in found]

    def _encoded(self, events: Sequence[Event], befores: Sequence[str]) -> list[Prepared]:
        events, texts = list(events), [text_to_encode(event) for event in events]
        vectors = [b""] * len(events)
        # Texts of one length run as one batch.
        wanted = sorted((i for i, text in enumerate(texts) if text), key=lambda i: len(texts[i]))
        for start in range(0, len(wanted), _SHARED_TEXTS):
            chunk = wanted[start : start + _SHARED_TEXTS]
            for i, vector in zip(
                chunk, encode(self.encoder, [texts[i] for i in chunk]), strict=True
            ):
                vectors[i] = pack(vector)
            said = [i for i in chunk if befores and events[i].role == "user"]
            read = self.read([events[i] for i in said], [befores[i] for i in said])
            for i, event in zip(said, read, strict=True):
                events[i] = event
        return [Prepared(event=e, vector=v) for e, v in zip(events, vectors, strict=True)]

    def again(self, items: Sequence[Prepared], *, guess: bool = True) -> list[Prepared]:
        """Add what follows from an event's text and its vector. No model reads the text."""
        prepared = []
        for item in items:
            event, domain = item.event, item.guessed_domain
            found = item.terms or terms_of(event)
            if guess and item.vector and event.role != "assistant" and not event.domain:
                direction = unpack(item.vector, len(item.vector))[0]
                domain = self._guesser.guess(found, direction, event.usual_domain)
            is_read = item.vector and event.role == "user" and self.encoder.name == DEFAULT_MODEL
            signs = signs_in(text_to_encode(event), item.vector) if is_read else ()
            more = {"terms": found, "guessed_domain": domain, "signs": signs}
            prepared.append(item.model_copy(update=more))
        return prepared

    def read(self, events: Sequence[Event], befores: Sequence[str]) -> list[Event]:
        """These messages of the user's, each with its raw reading, or else marked unread."""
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
        """None for a message that the reader fails on."""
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
