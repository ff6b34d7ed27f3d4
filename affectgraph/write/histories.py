"""Work out what is new in a chat history that a program passes, and which scenario it is in."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from affectgraph.graph import known
from affectgraph.graph.known import Talk
from affectgraph.loaders.authors import is_own_result
from affectgraph.model import tombstones
from affectgraph.model.limits import check_name
from affectgraph.model.messages import Message, digest
from affectgraph.model.overlap import Overlap, is_distinctive, is_one_turn
from affectgraph.model.results import Update
from affectgraph.understand.cues import opening_of
from affectgraph.write.requests import Given
from affectgraph.write.writer import new_scenario_id, scenario_to_join
from affectgraph.write.writes import Writes

_RECENT = 3
_NO_TALK = Talk([], by_turn=False)


class _Placed(NamedTuple):
    scenario: str
    overlap: Overlap


class Observed(NamedTuple):
    """One update for each message of a history.

    If the history was all of its scenario's messages, `end` is the id of the last.
    """

    updates: list[Update]
    end: str | None = None


def observe_history(
    writes: Writes, history: Sequence[Given], scenario: str | None, at: datetime
) -> Observed:
    scenario = None if scenario is None else check_name(scenario, "The scenario id")
    if not history:
        return Observed([])
    writes.jobs.finish()
    kept = [g for g in history if not _is_our_own(g.message)]
    placed = _place(writes, kept, scenario, at)
    if not placed.overlap.same and writes.store.reads.persona().rederiving:  # one began meanwhile
        return observe_history(writes, history, scenario, at)
    if gone := _forgotten_start(writes, placed):
        kept = kept[gone:]
        placed = _place(writes, kept, scenario, at)
    overlap, new = placed.overlap, []
    pairs, unseen = overlap.changed | overlap.same, set(overlap.new)
    before = overlap.stored[-1].id if overlap.stored else placed.scenario
    for place, given in enumerate(kept):
        message = given.message
        message.scenario_id = placed.scenario
        if place in pairs:
            message.id = overlap.stored[pairs[place]].id
        else:
            message.id = _event_id(given, placed.scenario, before, findable=scenario is None)
        new += [message] * (place in unseen)
        before = message.id if place in pairs or place in unseen else before
    by_turn = not pairs and is_one_turn(overlap.given)
    done = {u.event_id: u for u in writes.observe_many(new, at, by_turn=by_turn)} if new else {}
    whole = not gone and len(overlap.same) == len(overlap.stored) == len(kept) - len(new)
    in_order = list(overlap.same.items()) == [(place, place) for place in range(len(overlap.same))]
    return Observed(
        _updates(history, done, placed.scenario), before if whole and in_order else None
    )


def observe_more(
    writes: Writes, more: Sequence[Given], scenario: str, end: str, at: datetime, *, findable: bool
) -> Observed | None:
    """Messages that follow the event `end`. None, with nothing stored, unless that is the last."""
    new, before = [], end
    for given in (g for g in more if not _is_our_own(g.message)):
        given.message.scenario_id = scenario
        given.message.id = before = _event_id(given, scenario, before, findable=findable)
        new.append(given.message)
    done = writes.observe_many(new, at, by_turn=False, after=end) if new else []
    return (
        Observed(_updates(more, {u.event_id: u for u in done}, scenario), before) if done else None
    )


def _updates(history: Sequence[Given], done: dict[str, Update], scenario: str) -> list[Update]:
    ids = (given.message.id for given in history)
    return [
        done.pop(i) if i in done else Update(event_id=i, scenario_id=scenario, new=False)
        for i in ids
    ]


def _is_our_own(message: Message) -> bool:
    return message.role == "tool" and is_own_result(message.name, message.text)


def _event_id(given: Given, scenario: str, before: str, *, findable: bool) -> str:
    """It stands for the message and all before it, so two calls that race store it once."""
    own_time = given.message.at if given.message.own_time else None
    chained = digest(scenario if given.own_id else before, given.own_id, own_time, *given.turn)
    return f"{tombstones.of_words(given.message)}-{chained}" if findable else chained


def _place(writes: Writes, history: Sequence[Given], scenario: str | None, at: datetime) -> _Placed:
    """With no scenario, the history goes on where it was stored, else in the one in progress."""

    def lay_on(name: str, talk: Talk) -> _Placed:
        given = []
        for entry in history:
            ids = [_event_id(entry, name, "", findable=f) for f in (False, True) if entry.own_id]
            given.append(replace(entry.message, former_ids=tuple(ids)))
        return _Placed(
            name,
            Overlap(
                tombstones.with_erased_words(talk.messages, given), given, by_turn=talk.by_turn
            ),
        )

    reads = writes.store.reads
    said = next((g.message.text for g in history if g.message.role == "user"), "")
    opening = opening_of(said) if said else None
    joined = None if scenario else scenario_to_join(reads, writes.rules, opening, at)
    usual = scenario or (joined.id if joined else new_scenario_id(at, uuid.uuid4().hex))
    best = lay_on(usual, known.talks(reads, [usual]).get(usual, _NO_TALK))
    if scenario or not history or (0 in best.overlap.same and len(best.overlap.same) > 2):
        return best
    others = known.holding(reads, [entry.message for entry in history])
    # A history that was stored under a named scenario, or in format 1, is found among these.
    others += [recent.id for recent in reads.recent(_RECENT, None, cold=False)]
    for name, talk in known.talks(reads, dict.fromkeys(n for n in others if n != usual)).items():
        other = lay_on(name, talk)
        if _continues(other.overlap, best.overlap):
            best = other
    return best


def _continues(overlap: Overlap, rival: Overlap) -> bool:
    """Whether it is that scenario's conversation, and not another that follows the same script.

    `rival` is the best so far. One that it goes on from is only beaten by another such.
    """
    shared = [overlap.given[place] for place in overlap.same]
    if len(shared) <= len(rival.same):
        return False
    if overlap.reaches_the_end():
        grown = len(overlap.given) > 1 and is_distinctive(shared)
        return len(shared) == len(overlap.stored) or grown or len(shared) > 2
    if (rival.reaches_the_end() and 0 in rival.same) or not is_distinctive(shared):
        return False
    rest = overlap.stored[max(overlap.same.values()) + 1 :]
    prompts = {message.text for message in shared if message.role == "user"}
    only_the_reply_differs = all(message.role != "user" for message in rest)
    resent = len(shared) > 2 and (only_the_reply_differs or not overlap.new)
    return resent or len(prompts) > 2


def _forgotten_start(writes: Writes, placed: _Placed) -> int:
    """How many messages at the start of a history that has gone on since are forgotten ones."""
    given = placed.overlap.given
    if is_one_turn(given) or placed.overlap.same.get(0) == 0:
        return 0
    unknown = list(takewhile(lambda g: g not in placed.overlap.same, range(len(given))))
    said = {g: tombstones.of_words(given[g]) for g in unknown if given[g].role == "user"}
    if not said:
        return 0
    scenario = tombstones.of_scenario(placed.scenario)
    found = known.look_up(writes.store.reads, (), [scenario, *said.values()]).marks
    end = next((g for g, mark in said.items() if mark not in found), len(unknown))
    was_forgotten = scenario in found or is_distinctive(given[:end])
    begins = min(said) < end
    return end if begins and was_forgotten and end < len(given) else 0
