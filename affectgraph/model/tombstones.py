"""Tombstones: hashes by which a conversation is recognised without its text, once forgotten.

They are stored, so no formula here may change. Cold scenarios are found by the same hashes.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from affectgraph.model.events import Event
from affectgraph.model.messages import Message, digest, event_id_hash
from affectgraph.model.overlap import is_blanked, is_distinctive
from affectgraph.model.teachings import Teaching

_SPOKEN = ("user", "assistant")
_ENDS = 4  # messages
_PART = 10  # characters


def of_scenario(scenario_id: str) -> str:
    """Return the tombstone of a forgotten scenario."""
    return digest("forgotten", scenario_id)


def of_events_in(scenario_id: str) -> str:
    """Return the sign that a scenario's events have tombstones too, as old erasures lack them."""
    return digest("forgotten with its events", scenario_id)


def of_event(event_id: str) -> str:
    """Return the tombstone of an event of a forgotten scenario."""
    return f"e{event_id_hash(event_id).hex()}"


def of_erased_message(event_id: str) -> str:
    """Return the tombstone of a message that was erased from a scenario which stays."""
    return digest("erased message", event_id)


def of_erased_teaching(teaching: Teaching) -> str:
    """Return the tombstone of a teaching that was erased."""
    return digest("erased teaching", teaching.id, round(teaching.at.timestamp(), 3))


def of_withdrawn_teaching(teaching: Teaching) -> str:
    """Return the tombstone of a teaching that was edited or dropped, which no import undoes."""
    return digest("withdrawn teaching", teaching.id, round(teaching.at.timestamp(), 3))


def of_event_hashes(packed: bytes) -> list[str]:
    """Return the tombstones of a cold scenario's events, from their packed hashes."""
    return [f"e{packed[start : start + 8].hex()}" for start in range(0, len(packed), 8)]


def of_words(turn: Message | Event, at: datetime | None = None) -> str:
    """Hash a message's role and words, and with `at` also the minute in which they were said."""
    minute = at and int(at.timestamp() // 60)
    return f"w{digest(turn.role, ' '.join(turn.text.split()), minute)[:15]}"


def _of_beginnings(turns: Iterable[Message | Event]) -> Iterator[str]:
    """Yield one hash for the first turn, one for the first two, and so on."""
    tombstone = ""
    for turn in turns:
        tombstone = f"b{digest(tombstone, of_words(turn))[:15]}"
        yield tombstone


def of_ends(turns: Sequence[Message | Event]) -> list[str]:
    """Hash the user's first and last few messages, by which a conversation is looked for."""
    said = [turn for turn in turns if turn.role == "user"] or turns
    return list(dict.fromkeys(of_words(turn) for turn in (*said[:_ENDS], *said[-_ENDS:])))


def left_by(scenario_id: str, events: Sequence[Event]) -> set[str]:
    """Return all the tombstones that a forgotten scenario leaves."""
    spoken = [e for e in events if e.role in _SPOKEN and not e.data.get("routine")]
    return {
        of_scenario(scenario_id),
        of_events_in(scenario_id),
        *(of_event(event.id) for event in events if event.kind != "state"),
        *(event.data["erased"] for event in events if event.was_erased),
        *(of_words(event, at) for event in spoken for at in (None, event.at)),
        *_of_all_parts(spoken),
        *list(_of_beginnings(spoken))[-1:],
    }


def to_look_for(conversation: Sequence[Message]) -> set[str]:
    """Return the tombstones that `is_forgotten` needs to have looked up."""
    spoken = [message for message in conversation if message.role in _SPOKEN]
    return {*map(_of_own_words, spoken), *_of_beginnings(spoken), *_of_all_parts(spoken)}


def is_forgotten(conversation: Sequence[Message], found: set[str]) -> bool:
    """Return whether a conversation with no id is a forgotten one: copied, cut, edited or grown."""
    spoken = [message for message in conversation if message.role in _SPOKEN]
    for size, tombstone in enumerate(_of_beginnings(spoken), 1):
        begins_so = tombstone in found and not spoken[0].own_time
        if begins_so and (size == len(spoken) or is_distinctive(spoken[:size])):
            return True
    places = [place for place, message in enumerate(spoken) if _of_own_words(message) in found]
    for place in set(range(max(places, default=0))) - set(places):
        if is_blanked(spoken[place]) or not found.isdisjoint(_of_parts(spoken, place)):
            places.append(place)
        elif spoken[place].role == "user" and not spoken[place].own_time:
            return False  # the same script, with another person's answer
    matched = [spoken[place] for place in places]
    most = 2 * len(matched) > len(spoken)
    if any(message.own_time for message in spoken):
        has_user = any(message.role == "user" for message in matched)
        return len(matched) > 2 or (has_user and (most or is_distinctive(matched)))
    return most and is_distinctive(matched)


def _of_parts(spoken: Sequence[Message | Event], place: int) -> list[str]:
    """Hash a user message's start and its end, each with the reply. An edit leaves one intact."""
    text, reply = spoken[place].text.strip(), spoken[place + 1 : place + 2]
    if spoken[place].role != "user" or len(text) < 2 * _PART or not reply:
        return []
    return [f"p{digest(part, of_words(reply[0]))[:15]}" for part in (text[:_PART], text[-_PART:])]


def _of_all_parts(spoken: Sequence[Message | Event]) -> Iterator[str]:
    return (part for place in range(len(spoken)) for part in _of_parts(spoken, place))


def _of_own_words(message: Message) -> str:
    return of_words(message, message.at if message.own_time else None)
