"""Learn which earlier topic a new one takes up, and write thread_weights.py.

    python training/train_threads.py DATA OUT

Run it after `train_context.py`, with the same OUT, which also gets each person's weights.
"""

from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import real
import store
from sklearn.linear_model import LogisticRegression
from train_context import named_weights, write_module

from affectgraph import Memory
from affectgraph.affect import thread_weights, topics
from affectgraph.affect.step import Step
from affectgraph.model.topics import EarlierTopics


class Pair(NamedTuple):
    """An earlier topic, as a later one saw it at the event in `position`."""

    group: str
    source: str
    target: str
    topic: int
    position: int
    features: dict[str, float]


def true_pairs(data: Path) -> set[tuple[str, str]]:
    """Return the labelled pairs of a scenario and the one that continues it."""
    ours = (
        line for path in store.RECALL.glob("*.tsv") for line in path.read_text("utf-8").splitlines()
    )
    theirs = (row for path in data.glob("histories/*/continues.jsonl") for row in real.rows(path))
    return {tuple(line.split()) for line in ours} | {(row["from"], row["to"]) for row in theirs}


def pairs_in(memory: Memory) -> list[Pair]:
    """Derive a memory again, and collect every pair of topics that it weighs."""
    found = []

    def record(step: Step, earlier: EarlierTopics, _: str) -> None:
        place = (step.scenario.id, step.topic.number, step.event.position)
        for one, seen in zip(
            earlier.topics, topics.continuation_features(step, earlier), strict=True
        ):
            found.append(Pair(memory.user, one.scenario_id, *place, seen))

    with patch.object(topics, "continuation_edge", record):
        memory.rederive()
    return found


def fit(pairs: list[Pair], truth: set[tuple[str, str]]) -> dict[str, dict[str, float]]:
    """Fit the model. Of a true pair's topics, only the closest is known to be right and is used."""
    distant = {(a, d) for a, b in truth for c, d in truth if b == c}
    closest: dict[tuple, Pair] = {}
    for pair in sorted(pairs, key=lambda pair: pair.features["share"]):
        if (pair.source, pair.target) in truth:
            closest[pair.source, pair.target, pair.position] = pair
    first = {
        (p.source, p.target): p.topic for p in sorted(closest.values(), key=lambda p: -p.topic)
    }
    right = [pair for pair in closest.values() if pair.topic == first[pair.source, pair.target]]
    wrong = [pair for pair in pairs if (pair.source, pair.target) not in truth | distant]
    names = [name for name in pairs[0].features if name != "bias"]
    rows = [[float(pair.features[name]) for name in names] for pair in right + wrong]
    model = LogisticRegression(C=10, max_iter=2000).fit(rows, [1] * len(right) + [0] * len(wrong))
    return {"CONTINUES": named_weights(model, names)}


def main() -> None:
    """Fit and save the weights, with and without each person."""
    data, out = real.folders(__doc__)
    truth = true_pairs(data)
    pairs = []
    with store.filled(data, out) as filled:
        for group in store.groups():
            with store.never_saw(group, filled, out) as memory:
                pairs += pairs_in(memory)
    for person in real.people(data):
        store.note_fold(out, person, fit([p for p in pairs if p.group != person], truth))
    about = "The weights of `topics`. Written by training/train_threads.py."
    write_module(Path(thread_weights.__file__), about, fit(pairs, truth))


if __name__ == "__main__":
    main()
