"""Learn which earlier topic a new one takes up, and write thread_weights.py.

    python training/train_threads.py DATA OUT

Run it after `train_context.py`, with the same OUT.
"""

import shutil
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import people
import real
import store
from sklearn.linear_model import LogisticRegression
from train_context import named_weights, write_module

from affectgraph.affect import edges, thread_weights
from affectgraph.affect.conversation import probability
from affectgraph.affect.step import Step
from affectgraph.model.topics import EarlierTopics

PRECISION = 0.465
NO_LINKS = ("chatty", "diary", "office")
MORE_PEOPLE = ("q08", "q11", "q25", "q29", "q33")


class Pair(NamedTuple):
    """An earlier topic, as a later one saw it at the event in `position`."""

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
    found = {tuple(line.split()) for line in ours} | {(row["from"], row["to"]) for row in theirs}
    talks = (
        one for person in (*people.TUNING, *MORE_PEOPLE) for one in people.talks(person).items()
    )
    return found | {(talk.continues, name) for name, talk in talks if talk.continues != "-"}


def pairs_in(data: Path, out: Path, groups: list[str]) -> list[Pair]:
    """Import the groups, and collect every pair of topics that is weighed."""
    found = []

    def record(step: Step, earlier: EarlierTopics) -> None:
        place = (step.scenario.id, step.topic.number, step.event.position)
        features = edges.continuation_features(step, earlier)
        for one, seen in zip(earlier.topics, features, strict=True):
            found.append(Pair(one.scenario_id, *place, seen))

    shutil.rmtree(out / "store", ignore_errors=True)
    with patch.object(edges, "continuation_edge", record), store.filled(data, out, groups):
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


def least_chance(pairs: list[Pair], truth: set[tuple[str, str]], weights: dict) -> float:
    """Return the lowest threshold at which enough of the edges would be true, or else 0.5."""
    best = {}
    for pair in pairs:
        at = pair.target, pair.topic, pair.position
        best[at] = max(best.get(at, (0,)), (probability(weights, pair.features), pair.source))
    for least in np.arange(0.2, 0.51, 0.02):
        first = {}
        for (target, topic, _), (chance, source) in sorted(best.items()):
            if chance >= least:
                first.setdefault((target, topic), (source, target))
        made = set(first.values())
        precision = len(made & truth) / max(len(made), 1)
        print(f"{least:.2f}: {len(made & truth)} true edges of {len(made)}")
        if precision >= PRECISION:
            break
    return round(float(least), 2)


def main() -> None:
    """Fit and save the weights."""
    data, out = real.folders(__doc__)
    truth = true_pairs(data)
    pairs = pairs_in(
        data, out, [*(g for g in store.queries() if g not in NO_LINKS), *MORE_PEOPLE, "sequels"]
    )
    tables = fit(pairs, truth)
    tables["DECISION"] = {"least": least_chance(pairs, truth, tables["CONTINUES"])}
    about = "The weights of `edges`. Written by training/train_threads.py."
    write_module(Path(thread_weights.__file__), about, tables)


if __name__ == "__main__":
    main()
