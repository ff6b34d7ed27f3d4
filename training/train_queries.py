"""Train the fallback that reads a query whose feeling is in no listed phrase.

    python training/train_queries.py

It is a logistic regression over the encoder's sentence vector, its middle layer and n-grams.
It writes affectgraph/understand/data/queries.npz.
"""

import random
import zlib
from pathlib import Path

import numpy as np
import real
from lines import written_lines
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from affectgraph.model.text import has_chinese
from affectgraph.understand import local_models
from affectgraph.understand.local_models import default_model, dense_features
from affectgraph.understand.query_reader import CLASSES, WEIGHTS

HERE = Path(__file__).parent
GRAM_SCALE = 4.0


def phrase_queries(topics: list[str]) -> list[tuple[str, str]]:
    """Put listed phrases beside unrelated topics, so that a feeling is learnt on its own."""
    rng = random.Random(0)
    made = []
    for label, phrase in rng.sample(real.tsv(WEIGHTS.with_name("feelings.tsv")), 3000):
        topic = rng.choice([t for t in topics if has_chinese(t) == has_chinese(phrase)])
        forms = (
            [f"{topic}，{phrase}的那次", f"让我{phrase}的那回"]
            if has_chinese(phrase)
            else [f"{topic}, {phrase}", f"that time, {phrase}"]
        )
        made.append((label, rng.choice(forms)))
    return made


def main() -> None:
    """Fit the model, report on the held-out queries, and save the weights."""
    written = real.tsv(HERE / "queries.tsv")
    held = [row for row in written if zlib.crc32(row[1].encode()) % 6 == 0]
    natural = [row for row in written if row not in held]
    made = phrase_queries([text for label, text in natural if label == "none"])
    # Plain requests name a topic and no feeling, as most queries do.
    plain = [
        line.text for line in written_lines() if line.labels == ("neutral",) and len(line.text) > 12
    ]
    made += [("none", text.rstrip(".。")) for text in plain]
    labels, texts = zip(*natural, *made, *held, strict=True)
    dense = dense_features(default_model(real.CACHE, None), texts)
    grams = sparse.lil_array((len(texts), local_models.BUCKETS), dtype=np.float32)
    for i, text in enumerate(texts):
        buckets, shares = local_models.ngram_features(text)
        grams[i, buckets] = GRAM_SCALE * shares
    used = np.unique(grams.tocsr().indices)
    x = sparse.hstack([sparse.csr_array(dense), grams.tocsr()[:, used]]).tocsr()
    y = np.array([CLASSES.index(label) for label in labels])
    weight = [2.0 if label == "none" else 1.0 for label, _ in natural] + [0.5] * len(made)
    model = LogisticRegression(C=0.3, max_iter=300).fit(x[: len(weight)], y[: len(weight)], weight)

    truth = y[len(weight) :]
    odds = model.predict_proba(x[len(weight) :])
    none = CLASSES.index("none")
    fired = odds[:, none] < 0.3
    felt = truth != none
    right = odds[:, :none].argmax(1) == truth
    print(
        f"held out: {felt.sum()} with a feeling, noticed {fired[felt].mean():.2f}, "
        f"right label {right[felt].mean():.2f}; {(~felt).sum()} without, "
        f"false alarms {fired[~felt].mean():.2f}"
    )
    table = np.zeros((local_models.BUCKETS, len(CLASSES)))
    table[used] = GRAM_SCALE * model.coef_[:, dense.shape[1] :].T
    arrays = {"head": model.coef_[:, : dense.shape[1]].T, "bias": model.intercept_, "grams": table}
    np.savez_compressed(WEIGHTS, **{name: a.astype(np.float16) for name, a in arrays.items()})


if __name__ == "__main__":
    main()
