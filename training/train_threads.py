"""Learn which earlier topic a new one takes up, and write thread_weights.py.

    python training/train_threads.py DATA OUT

Run it after `train_context.py`, with the same OUT, which also gets each person's weights.
"""

import argparse
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import real
import store
from sklearn.linear_model import LogisticRegression
from train_context import write_module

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
    ours = (
        line for path in store.RECALL.glob("*.tsv") for line in path.read_text("utf-8").splitlines()
    )
    theirs = (row for path in data.glob("histories/*/continues.jsonl") for row in real.rows(path))
    return {tuple(line.split()) for line in ours} | {(row["from"], row["to"]) for row in theirs}


def pairs_in(memory: Memory) -> list[Pair]:
    found = []

    def note(step: Step, earlier: EarlierTopics, _: str) -> None:
        place = (step.scenario.id, step.topic.number, step.event.position)
        for one, seen in zip(earlier.topics, topics.features(step, earlier), strict=True):
            found.append(Pair(memory.user, one.scenario_id, *place, seen))

    with patch.object(topics, "continuation", note):
        memory.rederive()
    return found


def fit(pairs: list[Pair], truth: set[tuple[str, str]]) -> dict[str, dict[str, float]]:
    """Of a true pair's topics, only the likest is known to be the one. The rest teach nothing."""
    distant = {(a, d) for a, b in truth for c, d in truth if b == c}
    likest: dict[tuple, Pair] = {}
    for pair in sorted(pairs, key=lambda pair: pair.features["share"]):
        if (pair.source, pair.target) in truth:
            likest[pair.source, pair.target, pair.position] = pair
    first = {(p.source, p.target): p.topic for p in sorted(likest.values(), key=lambda p: -p.topic)}
    right = [pair for pair in likest.values() if pair.topic == first[pair.source, pair.target]]
    wrong = [pair for pair in pairs if (pair.source, pair.target) not in truth | distant]
    names = [name for name in pairs[0].features if name != "bias"]
    rows = [[float(pair.features[name]) for name in names] for pair in right + wrong]
    model = LogisticRegression(C=10, max_iter=2000).fit(rows, [1] * len(right) + [0] * len(wrong))
    learned = zip(("bias", *names), (*model.intercept_, *model.coef_[0]), strict=True)
    return {"CONTINUES": {name: round(float(weight), 3) for name, weight in learned}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    truth, pairs = true_pairs(arguments.data), []
    with store.filled(arguments.data, arguments.out) as filled:
        for group in store.groups():
            with store.never_saw(group, filled, arguments.out) as memory:
                pairs += pairs_in(memory)
    for person in real.people(arguments.data):
        store.note_fold(arguments.out, person, fit([p for p in pairs if p.group != person], truth))
    about = "The weights of `threads`. Written by training/train_threads.py."
    write_module(Path(thread_weights.__file__), about, fit(pairs, truth))


if __name__ == "__main__":
    main()
