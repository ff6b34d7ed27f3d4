"""Hashes by which a conversation is known again without its text: when cold, or once forgotten."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from affectgraph.model.events import Event
from affectgraph.model.messages import Message, digest, fingerprint
from affectgraph.model.overlap import is_distinctive

_SPOKEN = ("user", "assistant")
_ENDS = 4


def of_scenario(scenario_id: str) -> str:
    return digest("forgotten", scenario_id)


def of_events_in(scenario_id: str) -> str:
    """Says that a forgotten scenario's events have marks too. Those forgotten long ago do not."""
    return digest("forgotten with its events", scenario_id)


def of_event(event_id: str) -> str:
    return f"e{fingerprint(event_id).hex()}"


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
        *(of_words(event, at) for event in spoken for at in (None, event.at)),
        *list(of_beginnings(spoken))[-1:],
    }


def to_look_for(conversation: Sequence[Message]) -> set[str]:
    """The marks that `is_forgotten` needs."""
    spoken = [message for message in conversation if message.role in _SPOKEN]
    return {*map(_of_own_words, spoken), *of_beginnings(spoken)}


def is_forgotten(conversation: Sequence[Message], found: set[str]) -> bool:
    """Whether a conversation with no id is a forgotten one: copied, cut, edited or grown."""
    spoken = [message for message in conversation if message.role in _SPOKEN]
    marked = [message for message in spoken if _of_own_words(message) in found]
    users = [sum(message.role == "user" for message in group) for group in (marked, spoken)]
    if any(message.own_time for message in spoken):
        return (users[0] > 0 and (is_distinctive(marked) or 2 * len(marked) > len(spoken))) or len(
            marked
        ) > 2
    for size, mark in enumerate(of_beginnings(spoken), 1):
        if mark in found and (size == len(spoken) or is_distinctive(spoken[:size])):
            return True
    return 2 * len(marked) > len(spoken) and 2 * users[0] >= users[1] and is_distinctive(marked)


def _of_own_words(message: Message) -> str:
    return of_words(message, message.at if message.own_time else None)
