"""Learn recall's ranking and its confidence in a hit, and write recall/weights.py.

    python training/train_recall.py DATA OUT

Run it after `train_threads.py`, with the same OUT.
It learns from `training/recall` and the tuning people, and from no query of the data folder.
"""

import random
import re
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import people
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
from affectgraph.model.text import generic_terms, has_chinese, words_of
from affectgraph.recall import weights
from affectgraph.recall.candidates import Candidates, Walked, fetch, walk
from affectgraph.recall.ranking import Ranking, Scorer

# These may count against a candidate. Every other feature may only count for it.
_EITHER_WAY = ("length", "foreign", "goes_on", "has_past")
_PULL = 0.02
_FEW = 3
_WRONG_HIT = 8  # its cost, where only the feeling matches and no word of the subject
_OF_A_NAMED_FEELING = ("fit", "fit_if_not_vexed", "share")
REFUSED, ANSWERED = 0.8, 0.85
"""The aims on the tuning people, for what never happened and for what did.

Both are missed or passed by as much.
"""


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


def shortened(memory: Memory, asked: list[Asked], now: datetime) -> list[Asked]:
    """Ask again with a topic of one or two words: from the right title, and from an absent one.

    People often type so little, and the written queries seldom do.
    """
    sampler = random.Random(0)
    titles = {one.id: one.title for one in memory.scenarios(limit=500)}
    absent = re.findall(r"\[(.+?)\]", (store.RECALL.parent / "subjects.txt").read_text("utf-8"))
    found = []
    for one in (one for one in asked if one.row["relevant"] and sampler.random() < 0.4):
        title = titles.get(one.row["relevant"][0], "").lower()
        telling = [w for w in re.findall("[a-z]{3,}", title) if words_of(w) - generic_terms()]
        own = " ".join(sampler.sample(telling, min(len(telling), sampler.choice([1, 2]))))
        if has_chinese(one.intent.topic):  # its last words name the thing
            own = one.intent.topic[-7:]
        # It has as many words, or the number of words would tell the answer.
        other = " ".join(sampler.choice(absent).split()[-len(own.split()) :])
        for topic, relevant in ((own, one.row["relevant"]), (other, [])):
            row = {"query": f"{one.intent.feeling_words} {topic}", "relevant": relevant}
            again = ask(memory, row | {"kind": "short"}, now) if own else None
            if again and (relevant or not again.ranking(Scorer()).candidates.counts[:, :1].any()):
                found.append(again)
    return found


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
    names = sorted({name for rows, _, _ in tables for row in rows for name in row})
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

    bounds = [(None if n.endswith(_EITHER_WAY) else 0, None) for n in names]
    start = [scorer.ranking.get(name, 0) for name in names]
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return {name: round(float(w), 3) for name, w in zip(names, best, strict=True) if abs(w) > 1e-3}


def fit_confidence(asked: list[Asked], scorer: Scorer) -> dict[str, float]:
    """Fit the chance that anything fits, as if half of all queries had no answer."""
    rows, truth, kinds, only_felt = [], [], [], []
    for one in asked + in_smaller_memories(asked):
        ranking = one.ranking(scorer)
        right = [ranking.ids[place] in one.row["relevant"] for place in ranking.order]
        if any(right[:_FEW]) or not any(right):
            rows.append(ranking.confidence_features(ranking.order[0]))
            truth.append(any(right))
            only_felt.append(rows[-1].get("felt_unheard_of") and not any(right))
            kinds.append((truth[-1], min(len(right), 12).bit_length(), bool(one.intent.topic)))
    names = sorted({name for row in rows for name in row})
    x = [[float(row.get(name, 0)) for name in names] for row in rows]
    counts = Counter(kinds)  # so that the size of a memory says nothing by itself
    shares = [(counts[kind] + counts[not kind[0], *kind[1:]]) / counts[kind] / 2 for kind in kinds]
    shares = [
        share * (_WRONG_HIT if hard else 1) for share, hard in zip(shares, only_felt, strict=True)
    ]
    model = LogisticRegression(C=10, fit_intercept=False, max_iter=3000)
    learned = model.fit(x, truth, shares).coef_[0]
    return {name: round(float(w), 3) for name, w in zip(names, learned, strict=True)}


def least_chance(asked: list[Asked], scorer: Scorer) -> float:
    """Return the threshold that comes as near to one aim as to the other."""
    rankings = [one.ranking(scorer) for one in asked]
    chances = np.array([scorer.chance(r.confidence_features(r.order[0])) for r in rankings])
    happened = np.array([bool(one.row["relevant"]) for one in asked])

    def margin(least: float) -> float:
        shown = chances >= least
        return min(1 - shown[~happened].mean() - REFUSED, shown[happened].mean() - ANSWERED)

    return round(float(max(np.arange(0.05, 0.9, 0.01), key=margin)), 2)


def fit(asked: list[Asked]) -> dict[str, dict[str, float]]:
    """Fit the ranking, then the confidence, then its threshold."""
    asked = [one for one in asked if one.candidates]
    scorer = Scorer({"topic.nearest": 5, "topic.felt_nearest": 5, "feeling.fit": 1}, {})
    written = [one for one in asked if one.group in people.TUNING and one.row["kind"] != "short"]
    for _ in range(3):
        scorer = scorer._replace(ranking=fit_ranking(asked, scorer))
    scorer = scorer._replace(confidence=fit_confidence(asked, scorer))
    # No training query asks how something went, and no memory has a link that was made by hand.
    # Each counts as much as a feeling that is named.
    named = sum(scorer.ranking.get(f"feeling.{name}", 0) for name in _OF_A_NAMED_FEELING)
    ranking = {
        **scorer.ranking,
        **dict.fromkeys(("feeling.eventful", "path.stated"), round(named, 3)),
    }
    tables = {"RANKING": ranking, "CONFIDENCE": dict(scorer.confidence)}
    return tables | {"DECISION": {"least": least_chance(written, scorer)}}


def main() -> None:
    """Ask every query, and fit and save the weights."""
    data, out = real.folders(__doc__)
    asked = []
    queries = store.queries()
    with store.filled(data, out, list(queries)) as filled:
        for memory in map(filled.for_user, queries):
            memory.rederive()  # for the edges
            now = memory.scenarios(limit=1)[0].last_at + timedelta(days=1)
            own = [ask(memory, row, now) for row in queries[memory.user]]
            asked += own + shortened(memory, own, now)
    about = "The weights of `ranking`. Written by training/train_recall.py."
    write_module(Path(weights.__file__), about, fit(asked))


if __name__ == "__main__":
    main()
