"""Train the ranker of edits for "how did we fix": `python training/train_fixes.py DATA OUT`.

`fixes.jsonl` holds model-written questions on six people of `sessions`, each with the ids of the
edits that answer it. The model is a softmax over the edits, and over none of them.
"""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import real
from scipy.optimize import minimize
from scipy.special import logsumexp
from train_context import write_module

from affectgraph import Memory
from affectgraph.graph.local import local_server
from affectgraph.recall import fix_weights, fixes, search
from affectgraph.recall.edits import Work
from affectgraph.settings import load_settings

FIRST_WEIGHTS = {"rank": 0.5, "all": 4, "follows": 2, "lead": 1}
PENALTY = 0.15


def asked(store: Memory, rows: list[dict]) -> list[tuple[dict, tuple]]:
    """Ask each question, and return it with what recall gives the ranker."""
    found = []
    for row in rows:
        with patch.object(search, "applied_fixes", return_value={}) as ranker:
            store.for_user(row["person"]).recall(row["question"])
        if ranker.called:
            turns, *rest = ranker.call_args.args
            found.append((row, ({name: Work(events) for name, events in turns.items()}, *rest)))
    return found


def examples(questions: list[tuple[dict, tuple]], weights: dict) -> list[tuple[str, list, list]]:
    """Return for each question its person, its candidates' features, and which are right."""
    found = []
    for row, given in questions:
        best = fixes.candidates(*given, weights)
        right = [one.edit.event.id in row["edits"] for one in best]
        found.append((row["person"], [one.features for one in best], right))
    return [example for example in found if example[1]]


def fit(given: list[tuple[str, list, list]]) -> dict[str, float]:
    """Maximise the chance of the right edits together, or of none if none is right."""
    names = sorted({name for _, features, _ in given for one in features for name in one})
    tables = [
        (np.array([[one.get(name, 0) for name in names] for one in [*own, {}]], float), right)
        for _, own, marks in given
        for right in [np.array([*marks, not any(marks)])]
    ]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = PENALTY * weights @ weights / 2, PENALTY * weights
        for x, right in tables:
            for sign, rows in ((1, x), (-1, x[right])):
                whole = logsumexp(rows @ weights)
                value += sign * whole
                slope = slope + sign * np.exp(rows @ weights - whole) @ rows
        return value, slope

    found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return dict(zip(names, found.round(3).tolist(), strict=True))


def train(store: Memory, rows: list[dict]) -> dict[str, float]:
    """Fit the weights, and print how often those that leave a person out put a right edit first."""
    questions = asked(store, rows)
    given = examples(questions, fit(examples(questions, FIRST_WEIGHTS)))
    for person in sorted({row["person"] for row in rows}):
        weights = fit([example for example in given if example[0] != person])
        own = [example[1:] for example in given if example[0] == person]
        first = sum(right[np.argmax([fixes.score_of(f, weights) for f in x])] for x, right in own)
        among = sum(any(right) for _, right in own)
        whole = sum(row["person"] == person for row in rows)
        print(f"{person}: of {whole}, {among} among the candidates and {first} first")
    return fit(given)


def main() -> None:
    """Fit and save the weights."""
    data, out = real.folders(__doc__)
    rows = real.rows(Path(__file__).with_name("fixes.jsonl"))
    settings = load_settings().model_copy(update={"home": out / "sessions", "neo4j_uri": None})
    try:
        with Memory(settings=settings) as store:
            for person in {row["person"] for row in rows}:
                with real.sessions(data, person) as folder:
                    store.for_user(person).import_files(folder)
            weights = train(store, rows)
    finally:
        local_server(settings).stop()
    write_module(Path(fix_weights.__file__), str(fix_weights.__doc__), {"EDIT": weights})


if __name__ == "__main__":
    main()
