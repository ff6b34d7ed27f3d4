"""Read events before their transaction begins, so that no lock is held while a model runs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from affectgraph.errors import ModelError
from affectgraph.model.events import Event, Reading
from affectgraph.model.labels import mix_of
from affectgraph.model.messages import Message
from affectgraph.model.segments import pack
from affectgraph.reading.domains import DomainGuesser
from affectgraph.reading.prose import own_words
from affectgraph.reading.protocols import Encoder, Reader, Utterance, encode
from affectgraph.reading.terms import terms

_log = logging.getLogger("affectgraph")
_ENCODED_REPLY = 240
_SHARED_TEXTS = 64  # few enough that the trunk's outputs are still kept when the reader wants them


@dataclass(slots=True)
class Prepared:
    """An event, what was read from it, and what its source says about its scenario."""

    event: Event
    terms: list[str] = field(default_factory=list)
    vector: bytes = b""
    guessed_domain: str | None = None
    usual_domain: str | None = None
    domain: str | None = None
    title: str | None = None


def event_of(message: Message, at: datetime) -> Event:
    data = {"line": message.line, "knock_on": message.knock_on, "routine": message.routine}
    return Event(
        id=message.id,
        scenario_id=message.scenario_id,
        kind=message.kind,
        at=at,
        role=message.role,
        name=message.name,
        text=message.text,
        is_error=message.is_error,
        source=message.source,
        data={key: value for key, value in data.items() if value},
    )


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
    def __init__(self, encoder: Encoder, reader: Reader, cache: Path) -> None:
        self.encoder, self._reader = encoder, reader
        self._guesser = DomainGuesser(encoder, cache)

    def messages(self, messages: Sequence[Message], now: datetime) -> list[Prepared]:
        items = [
            Prepared(event_of(m, m.at or now), [], b"", None, m.usual_domain, m.domain, m.title)
            for m in messages
        ]
        return self.fill(items, [message.before for message in messages])

    def fill(
        self, items: list[Prepared], befores: Sequence[str] = (), *, read: bool = True
    ) -> list[Prepared]:
        """Add terms, vectors, a guess at the domain and, with `read`, the user's feeling."""
        texts = [text_to_encode(item.event) for item in items]
        for item in items:
            item.terms = terms_of(item.event)
        # Texts of one length run as one batch.
        wanted = sorted((i for i, text in enumerate(texts) if text), key=lambda i: len(texts[i]))
        for start in range(0, len(wanted), _SHARED_TEXTS):
            chunk = wanted[start : start + _SHARED_TEXTS]
            for i, vector in zip(
                chunk, encode(self.encoder, [texts[i] for i in chunk]), strict=True
            ):
                item = items[i]
                item.vector = pack(vector)
                if item.event.role != "assistant" and item.domain is None:
                    item.guessed_domain = self._guesser.guess(item.terms, vector, item.usual_domain)
            said = [i for i in chunk if read and items[i].event.role == "user"]
            utterances = [
                Utterance(own_words(items[i].event.text), befores[i] if befores else "")
                for i in said
            ]
            for i, reading in zip(said, self._read(utterances), strict=True):
                changes = {"reading": reading, "unread": reading is None}
                items[i].event = items[i].event.model_copy(update=changes)
        return items

    def _read(self, utterances: Sequence[Utterance]) -> list[Reading | None]:
        """None for a message that the reader fails on: it is still stored, marked unread."""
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
