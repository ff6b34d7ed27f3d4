"""Hashes by which a conversation is known again without its text: when cold, or once forgotten."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from affectgraph.model.events import Event
from affectgraph.model.messages import Message, digest, fingerprint
from affectgraph.model.overlap import is_blanked, is_distinctive
from affectgraph.model.teachings import Teaching

_SPOKEN = ("user", "assistant")
_ENDS = 4
_PART = 10


def of_scenario(scenario_id: str) -> str:
    return digest("forgotten", scenario_id)


def of_events_in(scenario_id: str) -> str:
    """Says that a forgotten scenario's events have marks too. Those forgotten long ago do not."""
    return digest("forgotten with its events", scenario_id)


def of_event(event_id: str) -> str:
    return f"e{fingerprint(event_id).hex()}"


def of_erased_message(event_id: str) -> str:
    """Return the mark of a message that was erased from a scenario which stays."""
    return digest("erased message", event_id)


def of_erased_teaching(teaching: Teaching) -> str:
    return digest("erased teaching", teaching.id, round(teaching.at.timestamp(), 3))


def of_withdrawn_teaching(teaching: Teaching) -> str:
    """Return the mark of a teaching that was edited or dropped, which no import undoes."""
    return digest("withdrawn teaching", teaching.id, round(teaching.at.timestamp(), 3))


def with_erased_words(stored: Sequence[Message], given: Sequence[Message]) -> list[Message]:
    """Give the stored messages that were erased their words back, if `given` has them.

    A conversation that is sent again then matches what is stored, and nothing is added.
    """
    if not any(message.erased for message in stored):
        return list(stored)
    originals = {of_words(message): message for message in given}
    return [
        replace(message, role=original.role, text=original.text)
        if (original := originals.get(message.erased))
        else message
        for message in stored
        if message.role or message.erased in originals
    ]


def of_fingerprints(packed: bytes) -> list[str]:
    """The marks of a cold scenario's events."""
    return [f"e{packed[start : start + 8].hex()}" for start in range(0, len(packed), 8)]


def of_words(turn: Message | Event, at: datetime | None = None) -> str:
    """With `at`, the mark is of these words in that minute."""
    minute = at and int(at.timestamp() // 60)
    return f"w{digest(turn.role, ' '.join(turn.text.split()), minute)[:15]}"


def of_beginnings(turns: Iterable[Message | Event]) -> Iterator[str]:
    """One mark for the first turn, one for the first two, and so on."""
    mark = ""
    for turn in turns:
        mark = f"b{digest(mark, of_words(turn))[:15]}"
        yield mark


def of_ends(turns: Sequence[Message | Event]) -> list[str]:
    """The user's first and last few messages, by which a conversation is looked for."""
    said = [turn for turn in turns if turn.role == "user"] or turns
    return list(dict.fromkeys(of_words(turn) for turn in (*said[:_ENDS], *said[-_ENDS:])))


def left_by(scenario_id: str, events: Sequence[Event]) -> set[str]:
    """All that stays of a forgotten scenario."""
    spoken = [e for e in events if e.role in _SPOKEN and not e.data.get("routine")]
    return {
        of_scenario(scenario_id),
        of_events_in(scenario_id),
        *(of_event(event.id) for event in events if event.kind != "state"),
        *(event.data["erased"] for event in events if event.was_erased),
        *(of_words(event, at) for event in spoken for at in (None, event.at)),
        *(mark for place in range(len(spoken)) for mark in _of_parts(spoken, place)),
        *list(of_beginnings(spoken))[-1:],
    }


def to_look_for(conversation: Sequence[Message]) -> set[str]:
    """The marks that `is_forgotten` needs."""
    spoken = [message for message in conversation if message.role in _SPOKEN]
    parts = (mark for place in range(len(spoken)) for mark in _of_parts(spoken, place))
    return {*map(_of_own_words, spoken), *of_beginnings(spoken), *parts}


def is_forgotten(conversation: Sequence[Message], found: set[str]) -> bool:
    """Whether a conversation with no id is a forgotten one: copied, cut, edited or grown."""
    spoken = [message for message in conversation if message.role in _SPOKEN]
    for size, mark in enumerate(of_beginnings(spoken), 1):
        timeless = not spoken[0].own_time
        if mark in found and timeless and (size == len(spoken) or is_distinctive(spoken[:size])):
            return True
    places = [place for place, message in enumerate(spoken) if _of_own_words(message) in found]
    for place in set(range(max(places, default=0))) - set(places):
        if is_blanked(spoken[place]) or not found.isdisjoint(_of_parts(spoken, place)):
            places.append(place)
        elif spoken[place].role == "user" and not spoken[place].own_time:
            return False  # the same script, with another person's answer
    marked = [spoken[place] for place in places]
    most, has_user = 2 * len(marked) > len(spoken), any(m.role == "user" for m in marked)
    if any(message.own_time for message in spoken):
        return len(marked) > 2 or (has_user and (most or is_distinctive(marked)))
    return most and is_distinctive(marked)


def _of_parts(spoken: Sequence[Message | Event], place: int) -> list[str]:
    """The start and the end of a user's message, each with the reply. An edit leaves one intact."""
    text, reply = spoken[place].text.strip(), spoken[place + 1 : place + 2]
    if spoken[place].role != "user" or len(text) < 2 * _PART or not reply:
        return []
    return [f"p{digest(part, of_words(reply[0]))[:15]}" for part in (text[:_PART], text[-_PART:])]


def _of_own_words(message: Message) -> str:
    return of_words(message, message.at if message.own_time else None)
