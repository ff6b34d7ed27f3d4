"""Train the lesson reader and write affectgraph/understand/data/lessons.npz.

    python training/train_lessons.py DATA OUT

As for the feeling reader, the network first learns from all but `histories`, and OUT gets weights
that never saw each person. Run train_thresholds.py afterwards.

The files of `lessons/` are model-written, and `labels/lessons.tsv` is model-labelled. R is a rule
that is clear alone, r an indirect one, F and f likewise a fact, and P a personal fact. A real
sentence also has a grade from a second pass, such as `w3y`: its type (see TYPES), from 0 to 4 how
far it shows a standing wish, and whether an agent could follow it alone.
"""

import functools
import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import real
import torch
from network import Network
from torch import Tensor
from torch.nn import functional
from train_reader import gram_outputs, save, states_of, train

from affectgraph.model.teachings import SUBJECTS, wording
from affectgraph.understand import local_models
from affectgraph.understand.lesson_reader import WEIGHTS
from affectgraph.understand.local_models import default_model, dense_features
from affectgraph.understand.model_files import DEFAULT_MODEL, model_folder
from affectgraph.understand.prose import typed_sentences

WRITTEN = Path(__file__).parent / "lessons"
OUTPUTS = 3 + len(SUBJECTS)
# Way of working, task, specification, bug report, question, go-ahead, information.
TYPES = "wtsbqgi"
TRUST = {"rules": 0.3, "facts": 0.5, "talk": 0.15}
wrong = functools.partial(functional.binary_cross_entropy_with_logits, reduction="none")


class Example(NamedTuple):
    source: str
    label: str
    note: str  # a real one's grade; a written one's subject, or the name of its rule
    text: str
    before: str = ""

    def targets(self) -> tuple[float, float, float]:
        """Return how far it is a rule, a fact, and clear alone.

        A real sentence's passes are blended.
        """
        rule = {"R": 1, "r": 0.7}.get(self.label, 0)
        fact = {"F": 1, "P": 1, "f": 0.5}.get(self.label, 0)
        clear = 0.15 if self.label.islower() else float(self.label.isupper())
        if self.source in TRUST or fact:
            return rule, fact, clear
        wish = (0, 0.15, 0.45, 0.8, 1)[int(self.note[1])]
        alone = float(self.note[2] == "y")
        return 0.65 * wish + 0.35 * bool(rule), 0, 0.7 * alone * min(1, 0.4 + wish) + 0.3 * clear


def written(name: str) -> list[list[str]]:
    """Read the model-written rows of one kind."""
    return real.tsv(*sorted(WRITTEN.glob(f"{name}*.tsv")))


def examples(data: Path) -> list[Example]:
    """List the labelled real sentences, then the written ones."""
    labels = real.labels("lessons")
    found = {}
    for (group, _), messages in real.conversations(data).items():
        for _, message, _ in real.typed(messages):
            for text in typed_sentences(message.text):
                if wording(text) in labels:
                    found[group, text] = Example(group, *labels[wording(text)], text)
    return [*found.values(), *(Example(name, *row) for name in TRUST for row in written(name))]


def losses(seen: list[Example]):
    """Return a function that gives each example's loss, from the outputs for all of them."""
    targets = torch.tensor([example.targets() for example in seen]).float()
    subject = torch.tensor([SUBJECTS.index(e.note) if e.label == "P" else 0 for e in seen])

    def each(outputs: Tensor) -> Tensor:
        about = functional.cross_entropy(outputs[:, 3:OUTPUTS], subject, reduction="none")
        return wrong(outputs[:, :3], targets).sum(1) + about * targets[:, 1]

    return each


def network_loss(outputs: Tensor, batch: list[Example]) -> Tensor:
    """Sum the network's loss. It includes a real sentence's type, which helps to learn the rest."""
    kind = torch.tensor([-100 if e.source in TRUST else TYPES.index(e.note[0]) for e in batch])
    typed = functional.cross_entropy(outputs[:, OUTPUTS:], kind, reduction="sum")
    return losses(batch)(outputs).sum() + 0.4 * typed


@functools.cache
def dense(text: str) -> np.ndarray:
    """Return a text's dense features."""
    return dense_features(default_model(real.CACHE, None), [text])[0]


def directions(texts: list[str]) -> Tensor:
    """Return the texts' unit sentence vectors."""
    return functional.normalize(torch.tensor(np.stack(list(map(dense, texts)))).chunk(2, 1)[0])


def minimise(loss, *parameters: Tensor) -> None:
    """Minimise a loss with L-BFGS."""
    optimiser = torch.optim.LBFGS(parameters, max_iter=150, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimiser.zero_grad()
        value = loss()
        value.backward()
        return value

    optimiser.step(step)


def fit_linear(seen: list[Example]) -> dict[str, Tensor]:
    """Fit the two linear models: on the dense features, and on n-grams."""
    each = losses(seen)
    trust = torch.tensor([TRUST.get(e.source, 1.0) for e in seen])
    rows = torch.tensor(np.stack([dense(e.text) for e in seen]))
    mean = rows.mean(0)
    scale = rows.std(0) * rows.shape[1] ** 0.5
    rows = (rows - mean) / scale
    head = torch.zeros(rows.shape[1], OUTPUTS, requires_grad=True)
    bias, grams_bias = (torch.zeros(OUTPUTS, requires_grad=True) for _ in range(2))
    minimise(lambda: trust @ each(rows @ head + bias) + (head**2).sum() / 10, head, bias)

    features = [local_models.ngram_features(e.text) for e in seen]
    grams = torch.zeros(local_models.BUCKETS, OUTPUTS, requires_grad=True)
    optimiser = torch.optim.Adam([grams, grams_bias], 0.15)
    for _ in range(60):
        optimiser.zero_grad()
        outputs = gram_outputs(grams, features) + grams_bias
        (trust @ each(outputs) + (grams**2).sum() / 30).backward()
        optimiser.step()
    head = head / scale[:, None]
    grams = (grams * 16).round() / 16 + 0.0  # it then packs to a fifth
    bias = bias - mean @ head
    return {"frozen": head, "frozen_bias": bias, "grams": grams, "grams_bias": grams_bias}


def fit_needs() -> dict[str, Tensor]:
    """Fit which subjects' facts matter to a request."""
    rows = written("needs")
    vectors = directions([text for _, text in rows])
    wanted = torch.tensor([[float(s in names.split(",")) for s in SUBJECTS] for names, _ in rows])
    head = torch.zeros(vectors.shape[1], len(SUBJECTS), requires_grad=True)
    bias = torch.zeros(len(SUBJECTS), requires_grad=True)
    minimise(lambda: wrong(vectors @ head + bias, wanted).sum() + (head**2).sum() / 30, head, bias)
    return {"needs": head, "needs_bias": bias.clamp(-20)}


def common_rules() -> dict[str, Tensor]:
    """Return the direction of each written rule, from its clear wordings."""
    wordings = defaultdict(list)
    for label, name, text in written("rules"):
        if label == "R":
            wordings[name.rstrip("!")].append(text)
    means = torch.stack([directions(texts).mean(0) for texts in wordings.values()])
    return {"common": functional.normalize(means)}


def main() -> None:
    """Train and save the reader, with and without each person."""
    data, out = real.folders(__doc__)
    random.seed(0)
    torch.manual_seed(0)
    known = examples(data)
    people = real.people(data)
    folder = model_folder(DEFAULT_MODEL, real.CACHE)
    states = states_of(default_model(real.CACHE, None), known)
    needs = fit_needs() | common_rules()
    made_up = [e for e in known if e.source in TRUST]
    others = [e for e in known if e.source not in (*TRUST, *people)]

    def network() -> Network:
        return Network(folder, OUTPUTS + len(TYPES))

    base = out / "lessons-base.npz"
    if not base.exists():
        epochs = [made_up + others, random.sample(made_up, 2000) + others]
        save(base, train(network(), epochs, states, 2e-3, network_loss).arrays())
    for left_out in [None, *people]:
        random.seed(1)
        torch.manual_seed(1)
        seen = [e for e in known if e.source in people and e.source != left_out]
        again = [e for e in seen + others if max(e.targets()) > 0.3]
        epoch = seen + again + random.sample(others, 600) + random.sample(made_up, 800)
        tuned = train(network().load(np.load(base)), [epoch], states, 1e-3, network_loss)
        arrays = tuned.arrays() | fit_linear(seen + others + made_up) | needs
        save(out / f"{left_out}-lessons.npz" if left_out else WEIGHTS, arrays)


if __name__ == "__main__":
    main()
