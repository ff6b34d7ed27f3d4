"""Run the affect rules over real conversations with no store, to train and try their parts."""

from collections.abc import Iterator

import real

from affectgraph.affect.derive import derive
from affectgraph.affect.step import Before, Step
from affectgraph.model.annotations import AnnotatedEvent
from affectgraph.model.messages import Message
from affectgraph.model.scenarios import StoredPersona, pack
from affectgraph.model.signals import Rules
from affectgraph.understand.annotate import annotate
from affectgraph.understand.protocols import Reader
from affectgraph.understand.search_encoder import SearchEncoder
from affectgraph.write.prepare import Preparer, event_of, text_to_encode

_vectors: dict[str, bytes] = {}


def prepared(messages: list[Message], reader: Reader) -> list[tuple[str | None, AnnotatedEvent]]:
    """Annotate each message, and pair a user's turn with its key. Replies get no vector."""
    encoder = SearchEncoder(real.CACHE)
    events = [event_of(m, m.at) for m in messages]
    keys = {id(message): key for key, message, _ in real.typed(messages)}
    said = [i for i, message in enumerate(messages) if id(message) in keys]
    texts = {i: text_to_encode(events[i]) for i in said}
    if new := [text for text in texts.values() if text not in _vectors]:
        _vectors.update(zip(new, map(pack, encoder.encode(new)), strict=True))
    read = Preparer(encoder, reader, real.CACHE).read(
        [events[i] for i in said], [messages[i].before for i in said]
    )
    for i, event in zip(said, read, strict=True):
        events[i] = event
    return [
        (
            keys.get(id(m)),
            AnnotatedEvent(event=e, annotation=annotate(e), vector=_vectors.get(texts.get(i), b"")),
        )
        for i, (m, e) in enumerate(zip(messages, events, strict=True))
    ]


def steps(name: str, items: list[AnnotatedEvent]) -> Iterator[Step]:
    """Derive each event of one conversation in turn."""
    before = Before(Rules(), StoredPersona(), {}, None, None, None, {})
    for item in items:
        step = derive(before, name, item)
        yield step
        before = before._replace(scenario=step.scenario, topic=step.topic)
