"""Train the reader of signs: `python training/train_signs.py`.

`signs.tsv` holds model-written, model-labelled lines. Those of `data/coding-*.tsv` count as having
no sign of leaving or of asking for a person. Each threshold is set out of fold, for a precision.
"""

from pathlib import Path

import numpy as np
import real
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from affectgraph.model.scenarios import pack, unpack
from affectgraph.settings import load_settings
from affectgraph.understand import local_models
from affectgraph.understand.local_models import LocalEncoder
from affectgraph.understand.protocols import encode

HERE = Path(__file__).parent
LABELS = ({"leaving", "hint"}, {"person"}, {"back"})
PRECISIONS = (0.75, 0.95, 0.9)  # a hint and a return count only with other evidence


def features(texts: list[str]) -> sparse.csr_matrix:
    """Return a row for each text: its stored vector, then its n-grams."""
    vectors = encode(LocalEncoder(load_settings().cache), texts)
    dense = np.array([unpack(packed, len(packed))[0] for packed in map(pack, vectors)])
    grams = sparse.lil_matrix((len(texts), local_models.BUCKETS))
    for row, (buckets, shares) in enumerate(map(local_models.ngram_features, texts)):
        grams[row, buckets] = shares
    return sparse.hstack([dense, grams]).tocsr()


def main() -> None:
    """Fit a model for each sign, and save the weights."""
    rows = real.tsv(HERE / "signs.tsv")
    coding = [row[-1] for row in real.tsv(*sorted(HERE.glob("data/coding-*.tsv")))]
    x = features([text for _, text in rows] + coding)
    columns = []
    for number, (kind, names) in enumerate(zip(local_models.SIGN_KINDS, LABELS, strict=True)):
        y = [bool(names & set(labels.split(","))) for labels, _ in rows]
        y = np.array(y if kind == "came_back" else y + [False] * len(coding))
        model = LogisticRegression(C=30, class_weight="balanced", max_iter=2000)
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        held = cross_val_predict(model, x[: len(y)], y, cv=folds, method="decision_function")
        order = np.argsort(-held)
        right = np.cumsum(y[order])
        last = np.flatnonzero(right / np.arange(1, len(y) + 1) >= PRECISIONS[number]).max()
        print(f"{kind}: recall {right[last] / y.sum():.2f} at precision {PRECISIONS[number]}")
        model.fit(x[: len(y)], y)
        columns.append([*model.coef_[0], model.intercept_[0] - held[order[last]]])
    dense, grams, (bias,) = np.split(np.float16(columns).T, [-local_models.BUCKETS - 1, -1])
    np.savez_compressed(local_models.SIGN_WEIGHTS, dense=dense, grams=grams, bias=bias)


if __name__ == "__main__":
    main()
