"""Train the reader of signs: `python training/train_signs.py DATA OUT`.

`signs.tsv` holds model-written, model-labelled lines. Those of `data/coding-*.tsv` and the turns
of the training people are work on software, which shows no sign.
Each threshold is set out of fold, for a precision.
"""

from pathlib import Path

import numpy as np
import people
import real
from lines import people_lines
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from affectgraph.model.scenarios import pack, unpack
from affectgraph.understand import local_models
from affectgraph.understand.cues import shown_by
from affectgraph.understand.local_models import SIGN_KINDS
from affectgraph.understand.protocols import Encoder, encode
from affectgraph.understand.search_encoder import SearchEncoder

WORK_PRECISION = 0.94
HERE = Path(__file__).parent
LABELS = ({"leaving", "hint"}, {"person"}, {"back"})
PRECISIONS = (0.75, 0.95, 0.9)  # a hint and a return count only with other evidence


def features(texts: list[str], encoder: Encoder) -> sparse.csr_matrix:
    """Return a row for each text: its vector, then its n-grams."""
    vectors = encode(encoder, texts)
    dense = np.array([unpack(packed, len(packed))[0] for packed in map(pack, vectors)])
    grams = sparse.lil_matrix((len(texts), local_models.BUCKETS))
    for row, (buckets, shares) in enumerate(map(local_models.ngram_features, texts)):
        grams[row, buckets] = shares
    return sparse.hstack([dense, grams]).tocsr()


def fit(x: sparse.csr_matrix, y: np.ndarray, precision: float) -> tuple[list[float], np.ndarray]:
    """Return a model's weights and its bias, and what it says of each row out of fold."""
    model = LogisticRegression(C=30, class_weight="balanced", max_iter=2000)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    held = cross_val_predict(model, x, y, cv=folds, method="decision_function")
    order = np.argsort(-held)
    right = np.cumsum(y[order])
    last = np.flatnonzero(right / np.arange(1, len(y) + 1) >= precision).max()
    print(f"recall {right[last] / y.sum():.2f} at precision {precision}")
    model.fit(x, y)
    return [*model.coef_[0], model.intercept_[0] - held[order[last]]], held >= held[order[last]]


def main() -> None:
    """Fit the model of work, then one for each sign on what that leaves, and save the weights."""
    data, _ = real.folders(__doc__)
    rows = real.tsv(HERE / "signs.tsv")
    said = [row[-1] for row in real.tsv(*sorted(HERE.glob("data/coding-*.tsv")))]
    said += [line.text for line in people_lines(people.conversations(data, people.TRAINING))]
    # It matters most for those that sound like a sign.
    rows += [["work", t] for n, t in enumerate(filter(None, said)) if shown_by(t) or n % 12 == 0]
    texts = [text for _, text in rows]
    is_work = np.array([labels == "work" for labels, _ in rows])
    work, is_taken_for_work = fit(
        features(texts, SearchEncoder(real.CACHE)), is_work, WORK_PRECISION
    )
    x = features(texts, local_models.LocalEncoder(real.CACHE))
    columns = []
    for kind, names, precision in zip(SIGN_KINDS, LABELS, PRECISIONS, strict=True):
        left = ~(is_work & is_taken_for_work) if kind == "asked_for_person" else ~is_work
        y = np.array([bool(names & set(labels.split(","))) for labels, _ in rows])
        columns.append(fit(x[left], y[left], precision)[0])
    dense, grams, (bias,) = np.split(
        np.float16([*columns, work]).T, [-local_models.BUCKETS - 1, -1]
    )
    np.savez_compressed(local_models.SIGN_WEIGHTS, dense=dense, grams=grams, bias=bias)


if __name__ == "__main__":
    main()
