"""Train the lesson reader and write affectgraph/understand/data/lessons.npz.

    python training/train_lessons.py DATA OUT

It never sees the people of `histories`, `real.TUNING_PEOPLE` or `real.TEST_PEOPLE`. Run
train_thresholds.py afterwards. labelling.md explains the labels A, S, F, D, G and X. In the written
files, f is an indirect fact and P a personal one.

The files of `lessons/` are model-written, and those of `labels/` model-labelled. A sentence of
`people` that `labels/people_lessons.tsv` lacks has no label. In `labels/lessons.tsv`, R and r are a
clear and an indirect rule, and a grade such as `w3y` says from 0 to 4 how far the sentence shows a
standing wish, and whether an agent could follow it alone.
"""

import functools
import math
import pickle
import random
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import real
import torch
from network import Network
from torch import Tensor
from torch.nn import functional
from train_reader import gram_outputs, save, train

from affectgraph.model.teachings import SUBJECTS, wording
from affectgraph.model.text import has_chinese, words_of
from affectgraph.understand import ngrams
from affectgraph.understand.lesson_reader import (
    HEADS,
    WEIGHTS,
    as_common_rules,
    pair_features,
    word_bucket,
)
from affectgraph.understand.local_models import default_model, dense_features
from affectgraph.understand.model_files import DEFAULT_MODEL, model_folder
from affectgraph.understand.prose import typed_sentences
from affectgraph.understand.stance import rule_terms

WRITTEN = Path(__file__).parent / "lessons"
OUTPUTS = len(HEADS) + len(SUBJECTS)
# How much a written line counts in the linear models, beside a real one.
TRUST = {"rules": 0.3, "facts": 0.5, "talk": 0.15, "borders": 0.5, "decisions": 0.5, "short": 1}
TARGETS = {
    "A": {"rule": 1, "clear": 1},
    "S": {"rule": 0.85, "clear": 0.08},
    "F": {"fact": 1, "clear": 1},
    "P": {"fact": 1, "clear": 1},
    "f": {"fact": 0.5, "clear": 0.15},
    "D": {"decision": 1},
    "G": {"rule": 0.3, "grant": 1},
    "X": {"retraction": 1},
}
RARITY_BUCKETS = 2**16
wrong = functools.partial(functional.binary_cross_entropy_with_logits, reduction="none")
encoded: dict[str, tuple[np.ndarray, np.ndarray]] = {}
"""Each text's dense features, and its token states halfway up the encoder."""


class Example(NamedTuple):
    source: str
    label: str
    note: str  # the slug of a rule, the subject of a fact, or a grade
    text: str
    before: str = ""

    def targets(self) -> list[float]:
        """Return the target of each of the HEADS, or -1 where its source does not say."""
        found = TARGETS.get(self.label, {})
        if self.source == "graded" and not found:
            wish = (0, 0.15, 0.45, 0.8, 1)[int(self.note[1])]
            is_clear = self.label == "R" and self.note[2] == "y"
            found = {"rule": 0.65 * wish + 0.35 * (self.label in "Rr"), "clear": is_clear * wish**3}
        if (
            self.source in ("graded", "rules", "talk", "borders", "short")
            and self.label not in "GX"
        ):
            found = found | {"decision": -1}
        return [found.get(head, 0) for head in HEADS]

    @property
    def is_positive(self) -> bool:
        """Whether it is an example of any head."""
        return max(self.targets()) > 0.3


def written(name: str) -> list[list[str]]:
    """Read the model-written rows of one kind."""
    return real.tsv(*sorted(WRITTEN.glob(f"{name}*.tsv")))


def training_people(data: Path) -> list[str]:
    """List those of `people` that may be trained on."""
    everyone = sorted(path.parent.name for path in data.glob("people/*/source.json"))
    return [one for one in everyone if one not in (*real.TEST_PEOPLE, *real.TUNING_PEOPLE)]


def examples(data: Path) -> list[Example]:
    """List the labelled real sentences, then the written ones."""
    found = {}
    graded = real.labels("lessons")
    histories = real.people(data)
    for (group, _), messages in real.conversations(data).items():
        for _, message, _ in real.typed(messages) if group not in histories else ():
            for text in typed_sentences(message.text):
                if wording(text) in graded:
                    found[text] = Example("graded", *graded[wording(text)], text)
    for person in training_people(data):
        labels = real.lesson_labels(person)
        for episode in real.episodes(data, person):
            said = (m["content"] for m in episode["messages"] if m["role"] == "user")
            for text in (text for message in said for text in typed_sentences(message)):
                found[text] = Example(person, *labels.get(wording(text), "--"), text)
    return [*found.values(), *(Example(name, *row) for name in TRUST for row in written(name))]


def losses(seen: list[Example]):
    """Return a function that gives each example's loss, from the outputs for all of them."""
    targets = torch.tensor([example.targets() for example in seen]).float()
    subject = torch.tensor([SUBJECTS.index(e.note) if e.label == "P" else 0 for e in seen])

    def each(outputs: Tensor) -> Tensor:
        heads, subjects = outputs.split([len(HEADS), len(SUBJECTS)], 1)
        about = functional.cross_entropy(subjects, subject, reduction="none")
        return (wrong(heads, targets.clamp(0)) * (targets >= 0)).sum(1) + about * targets[:, 1]

    return each


def encode(texts: list[str], cache: Path) -> None:
    """Fill `encoded` for these texts, and keep it in a file for the next run."""
    if cache.exists():
        encoded.update(pickle.loads(cache.read_bytes()))
    model = default_model(real.CACHE, None)
    missing = sorted(set(texts) - encoded.keys(), key=len)
    for start in range(0, len(missing), 64):
        batch = missing[start : start + 64]
        states = (trunk.astype(np.float16) for trunk in model.trunk(batch))
        encoded.update(
            zip(batch, zip(dense_features(model, batch), states, strict=True), strict=True)
        )
    if missing:
        cache.write_bytes(pickle.dumps(encoded))


def directions(texts: list[str]) -> Tensor:
    """Return the texts' unit sentence vectors."""
    return functional.normalize(
        torch.tensor(np.stack([encoded[text][0] for text in texts])).chunk(2, 1)[0]
    )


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
    trust = torch.tensor([TRUST.get(e.source, 1.0 + e.is_positive) for e in seen])
    rows = torch.tensor(np.stack([encoded[e.text][0] for e in seen]))
    mean = rows.mean(0)
    scale = rows.std(0) * rows.shape[1] ** 0.5
    rows = (rows - mean) / scale
    head = torch.zeros(rows.shape[1], OUTPUTS, requires_grad=True)
    bias, grams_bias = (torch.zeros(OUTPUTS, requires_grad=True) for _ in range(2))
    minimise(lambda: trust @ each(rows @ head + bias) + (head**2).sum() / 10, head, bias)

    features = [ngrams.ngram_features(e.text) for e in seen]
    grams = torch.zeros(ngrams.BUCKETS, OUTPUTS, requires_grad=True)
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
        if label == "A":
            wordings[name.rstrip("!")].append(text)
    means = torch.stack([directions(texts).mean(0) for texts in wordings.values()])
    return {"common": functional.normalize(means)}


def fit_same(seen: list[Example], common: Tensor) -> dict[str, Tensor]:
    """Fit whether two rules of one source are the same instruction, which their slugs say."""
    by_source = defaultdict(list)
    for example in seen:
        if example.label in "AS" and example.note != "-":
            by_source[example.source].append(example)
    rows, same, trust = [], [], []
    for source, own in by_source.items():
        if source in ("rules", "talk"):  # the common rules were made from those
            continue
        vectors = directions([example.text for example in own]).numpy()
        akin = as_common_rules(vectors, common.numpy())
        cosines, kinship = vectors @ vectors.T, akin @ akin.T
        terms = [rule_terms(example.text) for example in own]
        for i, j in combinations(range(len(own)), 2):
            translated = has_chinese(own[i].text) != has_chinese(own[j].text)
            if cosines[i, j] >= 0.3 and not (translated and source in TRUST):
                found = cosines[i, j], kinship[i, j], terms[i], terms[j]
                rows.append(pair_features(*found, translated=translated))
                same.append(own[i].note == own[j].note)
                trust.append((0.3 if same[-1] else 0.03) if source in TRUST else 1.0)
    features, weights = torch.tensor(rows).float(), torch.zeros(len(rows[0]), requires_grad=True)
    wanted, counts = torch.tensor(same).float(), torch.tensor(trust)
    minimise(lambda: counts @ wrong(features @ weights, wanted) + (weights**2).sum() / 20, weights)
    return {"same": weights}


def word_rarity(data: Path) -> dict[str, Tensor]:
    """Rate each hashed word from 0 to 1, by the mean share of a person's conversations with it."""
    shares: Counter[int] = Counter()
    people = training_people(data)
    for person in people:
        episodes = real.episodes(data, person)
        for episode in episodes:
            words = words_of(" ".join(m["content"][:600] for m in episode["messages"][:8]))
            for bucket in {word_bucket(word, RARITY_BUCKETS) for word in words}:
                shares[bucket] += 1 / len(episodes) / len(people)
    floor = 0.003
    rarity = [math.log(shares[i] + floor) / math.log(floor) for i in range(RARITY_BUCKETS)]
    return {"rarity": (torch.tensor(rarity).clamp(0) * 32).round() / 32}


def main() -> None:
    """Train and save the reader."""
    data, out = real.folders(__doc__)
    out.mkdir(parents=True, exist_ok=True)
    random.seed(0)
    torch.manual_seed(0)
    known = examples(data)
    encode([e.text for e in known] + [text for _, text in written("needs")], out / "encoded.pickle")
    no_reply = torch.zeros(0, encoded[known[0].text][1].shape[1])
    states = {(e.text, ""): (torch.tensor(encoded[e.text][1]), no_reply) for e in known}
    made_up = [e for e in known if e.source in TRUST]
    positive = [e for e in known if e.source not in TRUST and e.is_positive]
    negative = [e for e in known if e.source not in TRUST and not e.is_positive]
    print(len(made_up), "written,", len(positive), "and", len(negative), "real", flush=True)
    positive += [e for e in made_up if e.source == "short"]  # few, and the commonest forms
    epochs = [
        made_up + positive + random.sample(negative, 3000),
        random.sample(made_up, 5000) + positive * 2 + random.sample(negative, 4000),
        random.sample(made_up, 2500) + positive * 2 + random.sample(negative, 4000),
    ]
    network = Network(model_folder(DEFAULT_MODEL, real.CACHE), OUTPUTS)
    train(network, epochs, states, 2e-3, lambda outputs, batch: losses(batch)(outputs).sum())
    arrays = network.arrays() | fit_linear(known) | fit_needs() | word_rarity(data) | common_rules()
    save(WEIGHTS, arrays | fit_same(known, arrays["common"]))


if __name__ == "__main__":
    main()
