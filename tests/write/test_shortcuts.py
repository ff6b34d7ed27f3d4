"""What makes writes fast must not change what they store."""

import random

import pytest

from affectgraph import InvalidInputError, Memory
from affectgraph.graph.propagation import Propagator
from affectgraph.write.growing import HistoryCache
from tests.helpers import CORRECTIONS, T, everything, later

SAID = (*CORRECTIONS, "Thanks, that fixed it!", "Now move the retry logic into the client.")


@pytest.fixture
def queries(store):
    names = []
    store._engine.database.tracer = lambda name, *_: names.append(name)
    yield names
    store._engine.database.tracer = None


def talk(size):
    turns = (SAID[n // 2 % 5] if n % 2 == 0 else f"I have changed part {n}." for n in range(size))
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]


def test_a_turn_needs_only_the_last_reply_the_lock_and_one_write(memory, queries):
    for message in [*talk(8), *[{"role": "user", "content": "Still broken."}] * 2]:
        queries.clear()
        memory.observe(message["content"], scenario="a", role=message["role"], at=T)
    names = [name.partition("+")[0] for name in queries]
    assert names == ["reads/last_reply", "ledger/lock", "ledger/save_scenarios"]


def test_a_reused_traversal_gives_way_to_any_other_write(new_memory, server, monkeypatch):
    def live(memory):
        rng, minutes = random.Random(1), 0
        with Memory(memory.user, settings=server) as other:
            for number in range(24):
                minutes += rng.choice([1, 1, 1, 90, 2000])
                given = {"id": f"e{number}", "at": later(minutes=minutes), "domain": "coding"}
                writer, scenario = rng.choice([memory, memory, other]), rng.choice("aaab")
                role, text = rng.choice(
                    [("assistant", f"Fixed {number}."), ("user", rng.choice(SAID))]
                )
                writer.observe(text, scenario=scenario, role=role, **given)
                if number % 11 == 10:
                    other.archive(scenarios=[scenario], now=given["at"])
        return everything(memory, later(days=30))

    carrying = live(new_memory())
    monkeypatch.setattr(Propagator, "_take_over", lambda *_: None)
    assert live(new_memory()) == carrying


@pytest.mark.parametrize("scenario", ["a", None])
def test_a_history_that_has_only_grown_is_not_read_again(
    new_memory, queries, monkeypatch, scenario
):
    def grow(memory):
        history, found = talk(16), []
        for size in (9, 10, 13, 14, 16):
            queries.clear()
            found.append(memory.observe_messages(history[:size], scenario=scenario, at=T))
        events = memory.scenario(found[0][0].scenario_id).events
        assert [update.event_id for update in found[-1]] == [event.id for event in events]
        news = [[update.new for update in updates] for updates in found]
        return news, [(e.text, e.reading, scenario and e.id) for e in events]

    quick = grow(new_memory())
    assert "known/messages" not in queries
    monkeypatch.setattr(HistoryCache, "_keep", lambda *_: None)
    assert grow(new_memory()) == quick


def test_a_grown_history_meets_what_else_happened_to_its_scenario(memory):
    history = talk(14)
    history[12]["content"] = "Add a PDF export."
    memory.observe_messages(history[:10], scenario="a", at=T)
    memory.observe(history[10]["content"], scenario="a", at=T)
    assert [u.new for u in memory.observe_messages(history[:12], scenario="a", at=T)][-2:] == [
        False,
        True,
    ]
    with pytest.raises(InvalidInputError, match="Message 13"):
        memory.observe_messages([*history[:12], {"role": 7}], scenario="a", at=T)
    memory.observe_messages(history[:12], scenario="a", at=T)
    memory.forget("a")
    memory.observe_messages(history, scenario="a", at=T)
    assert [e.text for e in memory.scenario("a").events] == [m["content"] for m in history[12:]]
