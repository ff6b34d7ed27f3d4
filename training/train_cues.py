"""Train the cue reader and write affectgraph/understand/data/cues.npz.

    python training/train_cues.py DATA OUT

cues/README.md explains the lines. What the training people typed counts as work on software.
One line in twelve is held out, for the report.
"""

import random
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import people
import real
import torch
from network import Tagger
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional
from train_reader import gram_outputs, save, states_of, train

from affectgraph.model.teachings import wording
from affectgraph.understand import ngrams
from affectgraph.understand.cue_reader import (
    AWAITED,
    DEEP_SHARE,
    GATES,
    OF_A_USER,
    OUTPUTS,
    PLEDGED,
    PROGRESS,
    SAID,
    WEIGHTS,
)
from affectgraph.understand.local_models import default_model
from affectgraph.understand.model_files import DEFAULT_MODEL, model_folder
from affectgraph.understand.prose import sentences
from affectgraph.understand.transformer import Transformer

FOLDER = Path(__file__).with_name("cues")
EPOCHS = 4
KNOWN = {
    "user": {*OF_A_USER, GATES["user"]},
    "agent": {*PLEDGED, *PROGRESS, GATES["assistant"]},
    "signs": {"leaving", "hint", "person", "back", "broken", "crisis", "close", "forget"},
}
REAL_PER_EPOCH = 2500
HARD = 700


class Line(NamedTuple):
    """A labelled sentence. `subject` holds the places of its subjects' characters."""

    text: str
    labels: frozenset[str]
    kind: str
    subject: frozenset[int] = frozenset()
    before: str = ""

    def targets(self) -> list[float]:
        """Return the target of each output, or -1 where its kind of line does not say."""
        groups = zip(GATES.values(), (SAID, PLEDGED), strict=True)
        true = self.labels | {gate for gate, group in groups if self.labels.intersection(group)}
        is_of_something = self.kind != "signs" and true & {*AWAITED, "came", "waiting", "promise"}
        known = (
            KNOWN[self.kind] | {*AWAITED}
            if is_of_something or true & {"work", "-"}
            else KNOWN[self.kind]
        )
        return [float(name in true) if name in known else -1 for name in OUTPUTS]


def unmarked(marked: str) -> tuple[str, frozenset[int]]:
    """Return a text without its brackets, and the places of the characters that stood in them."""
    parts = re.split(r"[][]", marked)
    flags = [number % 2 for number, part in enumerate(parts) for _ in part]
    return "".join(parts), frozenset(place for place, flag in enumerate(flags) if flag)


def written() -> list[Line]:
    """Read the written lines. A file's name begins with their kind."""
    return [
        Line(text, frozenset(labels.split(",")), path.stem.partition("-")[0], subject)
        for path in sorted(FOLDER.glob("*.tsv"))
        for labels, marked in real.tsv(path)
        for text, subject in [unmarked(marked)]
    ]


def retractions() -> list[Line]:
    """Read the lesson reader's lines that take a rule back. None asks to forget a life's detail."""
    rows = real.tsv(*sorted(FOLDER.with_name("lessons").glob("*.tsv")))
    return [Line(row[-1], frozenset(), "signs") for row in rows if row[0] == "X"]


def of_people(data: Path) -> tuple[list[Line], list[Line]]:
    """Return the sentences that the training people typed, and the labelled ones of replies."""
    given = real.labels("replies")
    typed, replied = {}, {}
    for person in people.TRAINING + people.TUNING:
        facts = real.lesson_labels(person)
        for message in (m for one in real.episodes(data, person) for m in one["messages"]):
            is_reply = message["role"] == "assistant"
            is_typed = message["role"] == "user" and person in people.TRAINING
            for text in sentences(message["content"], code=is_reply):
                if is_reply and wording(text) in given:
                    labels = frozenset(given[wording(text)][0].split(","))
                    replied[wording(text)] = Line(text, labels, "agent")
                elif is_typed and facts.get(wording(text), "-")[0] != "F":
                    typed[text] = Line(text[:300], frozenset({"work"}), "user")
    return list(typed.values()), list(replied.values())


def wrong(logits: Tensor, targets: Tensor, miss: float = 3) -> Tensor:
    """Sum the loss over the targets that are known. A `miss` costs more where labels are few."""
    each = functional.binary_cross_entropy_with_logits(
        logits, targets.clamp(0), reduction="none", pos_weight=torch.tensor(miss)
    )
    return (each * (targets >= 0)).sum()


def tags_of(
    model: Transformer, texts: Iterable[tuple[str, frozenset[int] | None]], like: Tensor
) -> Tensor:
    """Return each token's target, given each text and its subject if that is known."""
    inside = torch.full_like(like, -1)
    for row, (text, subject) in zip(inside, texts, strict=True):
        if subject is not None:
            marks = [end - 1 in subject for _, end in model.spans(text)][: len(row) - 1]
            row[1 : len(marks) + 1] = torch.tensor(marks)
    return inside


def fit_grams(lines: list[Line]) -> dict[str, Tensor]:
    """Fit a linear model of n-grams for each output. The rarer a label, the more a miss costs."""
    buckets, shares = zip(*(ngrams.ngram_features(line.text) for line in lines), strict=True)
    rows = np.concatenate(shares), np.concatenate(buckets), np.cumsum([0, *map(len, buckets)])
    x = sparse.csr_matrix(rows, (len(lines), ngrams.BUCKETS))
    models = []
    for targets in np.array([line.targets() for line in lines]).T:
        known = targets[targets >= 0]
        costs = {0: 1, 1: 2 / known.mean() ** 0.5}
        model = LogisticRegression(
            C=15, class_weight=costs, solver="liblinear", dual=True, tol=0.1, random_state=0
        )
        models.append(model.fit(x[targets >= 0], known))
    grams = torch.tensor(np.concatenate([model.coef_ for model in models]).T).float()
    bias = torch.tensor([model.intercept_[0] for model in models]).float()
    return {"grams": (grams * 4).round() / 4 + 0.0, "grams_bias": bias}  # it then packs well


def report(held: list[Line], found: dict[str, Tensor]) -> None:
    """Print each model's recall and precision for each label, or each family of slots."""
    targets = torch.tensor([line.targets() for line in held])
    for family in dict.fromkeys(name.partition(":")[0] for name in OUTPUTS):
        own = torch.tensor([name.partition(":")[0] == family for name in OUTPUTS]) & (targets >= 0)
        true = targets[own] > 0
        said = {model: logits[own] > 0 for model, logits in found.items()}
        shares = (
            f"{m} {s[true].float().mean():.2f} {true[s].float().mean():.2f}"
            for m, s in said.items()
        )
        print(f"{family} ({true.sum()}):", *shares, sep="  ")


def main() -> None:
    """Train and save the reader."""
    data, _ = real.folders(__doc__)
    random.seed(0)
    torch.manual_seed(0)
    typed, replied = of_people(data)
    made_up = written() + retractions()
    held = [line for line in made_up + replied if int(wording(line.text), 16) % 12 == 0]
    unseen = set(held)
    made_up, replied = ([one for one in own if one not in unseen] for own in (made_up, replied))
    grams = fit_grams(made_up + replied + typed)
    deep_lines = [line for line in made_up if not line.labels <= {*PROGRESS}]
    # The real sentences that sound most like a sign are seen each time.
    signs = [OUTPUTS.index(name) for name in sorted(KNOWN["signs"])]
    said = gram_outputs(grams["grams"], [ngrams.ngram_features(line.text) for line in typed])
    deep_lines += [
        typed[i] for i in (said + grams["grams_bias"])[:, signs].amax(1).topk(HARD).indices
    ]
    epochs = [
        deep_lines
        + random.sample(typed, REAL_PER_EPOCH)
        + random.sample(replied, REAL_PER_EPOCH // 10)
        for _ in range(EPOCHS)
    ]
    model = default_model(real.CACHE, None)
    states = states_of(model, [*held, *(line for lines in epochs for line in lines)])

    def loss_of(found: tuple[Tensor, Tensor], batch: list[Line]) -> Tensor:
        outputs, tags = found
        named = (one.subject if one.labels & {"close", "open", "forget"} else None for one in batch)
        inside = tags_of(model, zip((one.text for one in batch), named, strict=True), tags)
        return wrong(outputs, torch.tensor([one.targets() for one in batch])) + wrong(
            tags, inside, 1
        )

    network = train(
        Tagger(model_folder(DEFAULT_MODEL, real.CACHE), len(OUTPUTS)), epochs, states, 3e-3, loss_of
    )
    save(WEIGHTS, network.arrays() | grams)
    with torch.no_grad():
        deep = torch.cat([network([states[line.text, ""]])[0] for line in held])
        linear = gram_outputs(grams["grams"], [ngrams.ngram_features(line.text) for line in held])
        linear += grams["grams_bias"]
    report(held, {"n-grams": linear, "both": DEEP_SHARE * deep + (1 - DEEP_SHARE) * linear})


if __name__ == "__main__":
    main()
