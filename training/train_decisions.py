"""Fit which earlier conversation decided something about a request, and add that to the weights.

    PYTHONPATH=benchmarks python training/train_decisions.py DATA OUT

Run it after train_thresholds.py. It learns from the model-written cases of
benchmarks/decisions/tuning.jsonl, stored among the conversations of `real.TUNING_PEOPLE`. The
requests that have no answer are the opening prompts of `histories`, and those people's own.
"""

import numpy as np
import real
from lesson_marks import user_turns
from lessons import CASES, chats_of, load

from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.graph.lessons import taught
from affectgraph.lessons.choosing import Decisions, Request
from affectgraph.memory.wiring import parts_of
from affectgraph.understand.lesson_reader import WEIGHTS, LessonReader
from affectgraph.understand.ngrams import sigmoid
from affectgraph.understand.prose import own_words

PENALTY = 0.03


def fit(features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Fit a logistic model by Newton's method."""
    weights = np.zeros(features.shape[1])
    for _ in range(40):
        chances = sigmoid(features @ weights)
        curvature = (features.T * chances * (1 - chances)) @ features
        slope = features.T @ (chances - wanted) + PENALTY * weights
        weights -= np.linalg.solve(curvature + PENALTY * np.eye(len(weights)), slope)
    return weights


def own_prompts(episodes: list[dict], decisions: Decisions) -> list[tuple[str, str, list]]:
    """Pair each conversation's first prompts with the decisions of the other conversations.

    Those are on the same code, and nearly always on another matter.
    """
    found = []
    for episode in episodes:
        known = [c for c in decisions.conversations if c.sentences[0].scenario_id != episode["id"]]
        found += [
            ("none", episode["messages"][i]["content"], known) for i in user_turns(episode)[:3]
        ]
    return found


def main() -> None:
    """Store the cases among real conversations, and fit the weights."""
    data, _ = real.folders(__doc__)
    cases = real.rows(CASES / "tuning.jsonl")
    others = [one for person in real.TUNING_PEOPLE for one in real.episodes(data, person)]
    with scratch_memory("decisions") as memory:
        load(memory, others + chats_of(cases))
        teachings, _ = taught(parts_of(memory).store.reads)
    decisions = Decisions([teaching for teaching in teachings if teaching.kind == "decision"])
    asked = [(case["id"], case["report"]) for case in cases]
    for episode in (one for person in real.people(data) for one in real.episodes(data, person)):
        asked += [("none", episode["messages"][i]["content"]) for i in user_turns(episode)[:1]]
    reader = LessonReader(real.CACHE)
    rows, wanted = [], []
    for case, text, known in (
        *((case, text, decisions.conversations) for case, text in asked),
        *own_prompts(others, decisions),
    ):
        rows += list(decisions.features(Request(own_words(text) or text, reader), known))
        wanted += [one.sentences[0].scenario_id.startswith(case) for one in known]
    weights = fit(np.array(rows), np.array(wanted))
    np.savez_compressed(WEIGHTS, **dict(np.load(WEIGHTS)) | {"decided": weights})
    print(weights.round(2))


if __name__ == "__main__":
    main()
