"""Work out every mood again from the signal log: at once, or a page at a time behind the calls.

Each signal reaches whom it reached when it was written.
"""

import logging
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from affectgraph.affect.moods import States, at_rest, baselines
from affectgraph.errors import StorageError
from affectgraph.graph import erasure
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.store import Store
from affectgraph.model.signals import LogEntry, Rules, domain_node

_PAGE = 500
_SHORT_LOG = 1000


class _Replayed(NamedTuple):
    """The moods after the `last` entry. `numbers` has those of all the entries so far."""

    states: States
    numbers: tuple[int, ...] = ()
    last: LogEntry | None = None


def _replay_page(ledger: Ledger, done: _Replayed) -> _Replayed | None:
    """Apply the next page of the log to a copy of the moods. Return None if there is none."""
    if not (page := ledger.reads.log_after(done.last, _PAGE)):
        return None
    states = replace(done.states, moods=dict(done.states.moods))
    ledger.rewrite_entries(new for old in page if (new := states.apply(old)).moved != old.moved)
    return _Replayed(states, (*done.numbers, *(entry.number for entry in page)), page[-1])


def _store_moods(ledger: Ledger, done: _Replayed) -> None:
    states = done.states
    resting = at_rest(baselines(states.rules, 0, 0))
    moods = {domain_node(name): resting for name in ledger.domains} | states.moods
    for node, mood in moods.items():
        ledger.put_mood(node, mood)
    ledger.change_persona(stale=False, emotions=states.emotions, valence=states.valence)
    ledger.change_persona(signals=max(done.numbers, default=-1) + 1)


def replay_moods(ledger: Ledger, rules: Rules) -> int:
    """Replay the whole log in this transaction, and return how many entries it has."""
    done = _Replayed(States(rules))
    while further := _replay_page(ledger, done):
        done = further
    _store_moods(ledger, done)
    return len(done.numbers)


def is_short(ledger: Ledger) -> bool:
    """Return whether the log can be replayed while a caller waits."""
    return ledger.persona.signals <= _SHORT_LOG


def replay_if_short(ledger: Ledger, rules: Rules) -> None:
    """Replay a short log now. With a long one the moods stay stale, for `catch_up`."""
    if is_short(ledger):
        replay_moods(ledger, rules)


def catch_up(store: Store, rules: Rules) -> None:
    """Replay stale moods, in transactions that are too short to hold up another write."""

    def step(done: _Replayed | None, ledger: Ledger) -> _Replayed | None:
        persona = ledger.persona
        if not persona.stale or persona.is_incomplete:
            erasure.drop_if_empty(ledger)
            return None
        start = _Replayed(States(rules.in_force(persona.rules)))
        done = done or start
        if further := _replay_page(ledger, done):
            return further
        if ledger.reads.log_summary()[:2] != (len(done.numbers), sum(done.numbers)):
            return start  # a write has changed a page that was done
        _store_moods(ledger, done)
        return None

    try:
        done = None
        while store.reads.persona().stale and (done := store.write(partial(step, done))):
            pass
    except StorageError as error:
        logging.getLogger("affectgraph").warning("The moods catch up at a later call. %s", error)
