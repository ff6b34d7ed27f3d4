"""Learn recall's ranking and its confidence in a hit, and write recall/weights.py.

    python training/train_recall.py DATA OUT

Run it after `train_threads.py`, with the same OUT, which also gets each person's weights.
It learns from `training/recall` alone, and from no query of the data folder.
"""

import argparse
import random
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import real
import store
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from train_context import write_module

from affectgraph import Memory
from affectgraph.graph.reads import View
from affectgraph.graph.search import Candidate
from affectgraph.memory.wiring import parts_of
from affectgraph.model.recall import Intent
from affectgraph.recall import weights
from affectgraph.recall.candidates import Candidates, Walked, fetch, walk
from affectgraph.recall.ranking import Ranking, Scorer

# These may count against a candidate. Every other feature may only count for it.
_EITHER_WAY = ("length", "foreign", "goes_on", "has_past")
# Few queries teach these, and what a user states outright, as with a link, must count.
_LEAST = {"feeling.said_it": 3.0, "feeling.did_it": 1.5, "feeling.eventful": 0.7}
_LEAST |= {"path.feeling": 0.3, "path.sequel_gain": 0.8, "path.sequel_reached": 1.0}
# Nearly all the queries are about coding. These keep other talk and factual questions in view.
_LEAST |= {"feeling.fit": 0.6, "topic.scenario_keywords": 9.0, "topic.segment_keywords": 8.0}
_LEAST |= {"topic.felt_scenario_keywords": 6.0, "topic.felt_nearest": 5.0, "feeling.calm_work": 0.6}
_PULL = 0.02
# Confidence is set for a caller who asks for what never happened as often as for what did.
_UNANSWERABLE = 3.5


class Asked(NamedTuple):
    """A query with all that the store gave for it."""

    group: str
    row: dict
    intent: Intent
    vector: np.ndarray | None
    stored_segments: int
    candidates: list[Candidate]
    walked: Walked

    def ranking(self, scorer: Scorer) -> Ranking:
        candidates = Candidates(self.candidates, self.intent, self.vector, self.stored_segments)
        return Ranking(candidates, self.intent, self.walked, scorer)


def ask(memory: Memory, row: dict, now: datetime) -> Asked:
    """Fetch all that the store gives for a query."""
    parts = parts_of(memory)
    intent = memory.understand(row["query"], now=now)

    def read(view: View) -> Asked:
        vector = parts.search.vector(view, intent.topic)
        found = fetch(view, intent, vector, 10, cold=False)
        walked = walk(view.reads, intent, [one.id for one in found], len(found), edges=True)
        return Asked(memory.user, row, intent, vector, view.persona.segments, found, walked)

    return parts.views.as_of(now, read)


def in_smaller_memories(asked: list[Asked]) -> list[Asked]:
    """Repeat each query in a memory of a few scenarios, so that confidence holds at any size."""
    sampler = random.Random(0)
    found = []
    for one in asked:
        right = [c for c in one.candidates if c.id in one.row["relevant"]]
        wrong = [c for c in one.candidates if c.id not in one.row["relevant"]]
        kept = sampler.sample(wrong, min(len(wrong), sampler.choice([0, 1, 2, 4, 8])))
        kept += right[: sampler.choice([0, 1, 1, 2])]
        segments = sum(len(candidate.segments) for candidate in kept)
        if kept:
            found.append(one._replace(candidates=kept, stored_segments=segments))
    return found


def fit_ranking(asked: list[Asked], scorer: Scorer) -> dict[str, float]:
    """Make the right scenarios likeliest. Each stands by the segment that `scorer` likes best."""
    tables = []
    for one in asked:
        ranking = one.ranking(scorer)
        rows = [
            {name: float(values[segment]) for name, values in ranking.features.items()}
            | ranking.along[scenario]
            for scenario, segment in zip(ranking.ids, ranking.segments, strict=True)
        ]
        right = np.isin(ranking.ids, one.row["relevant"])
        fixed = sum((ranking.parts[name] for name in ranking.conditions), np.zeros(len(rows)))
        if right.any() and not one.intent.order:
            tables.append((rows, right, fixed))
    names = sorted({name for rows, _, _ in tables for row in rows for name in row} | {*_LEAST})
    x = np.array([[row.get(name, 0) for name in names] for rows, _, _ in tables for row in rows])
    right, fixed = (np.concatenate([table[i] for table in tables]) for i in (1, 2))
    query = np.repeat(np.arange(len(tables)), [len(table[1]) for table in tables])
    pull = np.array([_PULL * (1 if name.startswith("topic") else 8) for name in names])

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        scores = x @ w + fixed
        top = np.full(len(tables), -np.inf)
        np.maximum.at(top, query, scores)
        odds = np.exp(scores - top[query]) + 1e-30
        whole, wanted = np.bincount(query, odds), np.bincount(query, odds * right)
        slope = odds / whole[query] - right * odds / wanted[query]
        return np.log(whole / wanted).sum() + pull @ w**2, slope @ x + 2 * pull * w

    bounds = [(None if n.endswith(_EITHER_WAY) else _LEAST.get(n, 0), None) for n in names]
    start = [scorer.ranking.get(name, 0) for name in names]
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return {name: round(float(w), 3) for name, w in zip(names, best, strict=True) if abs(w) > 1e-3}


def fit_confidence(asked: list[Asked], scorer: Scorer) -> dict[str, float]:
    """Fit the probability that each of a query's first hits is right."""
    rows, truth, counts = [], [], []
    for one in asked + in_smaller_memories(asked):
        ranking = one.ranking(scorer)
        for place in ranking.order[:3]:
            rows.append(ranking.confidence_features(place))
            truth.append(ranking.ids[place] in one.row["relevant"])
            answerable = {*ranking.ids} & {*one.row["relevant"]}
            counts.append(1 if answerable or len(ranking.ids) < 12 else _UNANSWERABLE)
    names = sorted({name for row in rows for name in row})
    x = [[float(row.get(name, 0)) for name in names] for row in rows]
    model = LogisticRegression(C=10, fit_intercept=False, max_iter=3000).fit(x, truth, counts)
    return {name: round(float(w), 3) for name, w in zip(names, model.coef_[0], strict=True)}


def fit(asked: list[Asked]) -> dict[str, dict[str, float]]:
    asked = [one for one in asked if one.candidates]
    scorer = Scorer({"topic.nearest": 5, "topic.felt_nearest": 5, "feeling.fit": 1}, {})
    for _ in range(3):
        scorer = scorer._replace(ranking=fit_ranking(asked, scorer))
    return {"RANKING": dict(scorer.ranking), "CONFIDENCE": fit_confidence(asked, scorer)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    asked = []
    with store.filled(arguments.data, arguments.out) as filled:
        for group in store.groups():
            with store.never_saw(group, filled, arguments.out) as memory:
                memory.rederive()
                now = memory.scenarios(limit=1)[0].last_at + timedelta(days=1)
                asked += [
                    ask(memory, row, now) for row in real.rows(store.RECALL / f"{group}.jsonl")
                ]
    for person in real.people(arguments.data):
        store.note_fold(arguments.out, person, fit([one for one in asked if one.group != person]))
    about = "The weights of `scorer`. Written by training/train_recall.py."
    write_module(Path(weights.__file__), about, fit(asked))


if __name__ == "__main__":
    main()
