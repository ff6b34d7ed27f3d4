"""What one signal costs: with no edges, with 1,200 strong ones, and among 10,000 closed
scenarios."""

import random
from datetime import UTC, datetime

import figures
from timing import medians

from affectgraph import Memory
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.model.annotations import AnnotatedEvent
from affectgraph.model.events import Event
from affectgraph.write import requests

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def commit(memory: Memory, events: list[Event]) -> None:
    """Many events to a transaction, with no encoding: only the graph matters here."""
    for start in range(0, len(events), 500):
        batch = [AnnotatedEvent(event=event) for event in events[start : start + 500]]
        memory._parts.writes.transact(
            batch, lambda writer, batch=batch: [writer.apply(e) for e in batch]
        )


def build(memory: Memory, scenarios: int, edges: int = 0, closed: int = 0) -> Memory:
    rng = random.Random(0)
    events = []
    for i in range(closed):
        events.append(requests.opening(f"closed{i}", NOW, None, domain="coding"))
        events.append(requests.call("close", f"closed{i}", NOW, None))
    events += [requests.opening(f"s{i}", NOW, None, domain="coding") for i in range(scenarios)]
    pairs = [(a, b) for a in range(scenarios) for b in range(a)]
    for a, b in rng.sample(pairs, edges):
        felt = requests.checked_feeling(-0.9, 0.8, None)
        events.append(requests.link(f"s{a}", f"s{b}", felt, rng.uniform(0.9, 1), "link", NOW, None))
    commit(memory, events)
    return memory


def main() -> None:
    with scratch_memory("bench") as store:
        graphs = {
            "1 scenario, no edges": build(store.for_user("a"), 1),
            "1 scenario, 10,000 closed": build(store.for_user("b"), 1, closed=10_000),
            "200 scenarios, no edges": build(store.for_user("c"), 200),
            "200 scenarios, 1,200 edges": build(store.for_user("d"), 200, 1200),
            "200 scenarios, 1,200 edges, 10,000 closed": build(
                store.for_user("e"), 200, 1200, 10_000
            ),
        }
        calls = {name: lambda _, m=m: m.signal("s0", trust=0, at=NOW) for name, m in graphs.items()}
        found = medians(calls, rounds=100, warm_up=100)
        for name, ms in found.items():
            print(f"{name:<45}{ms:7.1f} ms, reaching {len(calls[name](0).reached)}")
    dense = found["200 scenarios, 1,200 edges"]
    crowded = found["200 scenarios, 1,200 edges, 10,000 closed"]
    rows = [
        ("One scenario", f"{found['1 scenario, no edges']:.0f} ms"),
        ("200 scenarios with 1,200 strong edges", f"{dense:.0f} ms"),
        ("The same, among 10,000 closed scenarios", f"{crowded / dense:.1f} × that"),
    ]
    header = ("A signal over", "Takes")
    figures.publish("propagation", "python benchmarks/propagation.py", header, rows)


if __name__ == "__main__":
    main()
