"""Train the reader of queries, and write affectgraph/understand/data/queries.npz.

    python training/train_queries.py DATA OUT

One layer over each token and its neighbours says which words are the subject. Its maxima, the mean
state and n-grams say which feeling is asked for, whether that turns, and whether it is a sequel.
"""

import random
import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np
import people
import real
import torch
from lines import written_lines
from network import padded
from torch import Tensor, nn
from torch.nn import functional
from train_reader import gram_outputs, save

from affectgraph.model.text import has_chinese
from affectgraph.understand import local_models
from affectgraph.understand.query_reader import CLASSES, WEIGHTS, windows

HERE = Path(__file__).parent
HIDDEN = 192
EPOCHS = 8
BATCH = 64
UNKNOWN = -1


class Asked(NamedTuple):
    """A query. `subject` holds the places of its subject's characters, if those are known."""

    text: str
    feeling: str | None = None
    turns: int = UNKNOWN
    sequel: int = UNKNOWN
    subject: frozenset[int] | None = None


def of_people(names: tuple[str, ...]) -> list[Asked]:
    """Read people's queries. A subject is given in words, and found again in the query."""
    found = []
    for row in (row for name in names for row in people.queries(name)):
        blocks = SequenceMatcher(None, row["query"], row["topic"], False).get_matching_blocks()
        subject = frozenset(i for start, _, size in blocks for i in range(start, start + size))
        first = next((name for name in row["arc"] if name in CLASSES), "none")
        found.append(
            Asked(row["query"], first, len(row["arc"]) > 1, row["kind"] == "sequel", subject)
        )
    return found


def marked() -> list[Asked]:
    """Read the queries whose subject stands in brackets. One that is all subject has no feeling."""
    found = []
    for (line,) in real.tsv(HERE / "subjects.txt"):
        parts = re.split(r"[][]", line)
        flags = [number % 2 for number, part in enumerate(parts) for _ in part]
        asked = Asked("".join(parts), subject=frozenset(np.flatnonzero(flags).tolist()))
        found.append(asked._replace(feeling="none", turns=0, sequel=0) if all(flags) else asked)
    return found


def written() -> list[Asked]:
    """Return written queries, plain requests, and listed phrases beside unrelated subjects."""
    rows = real.tsv(HERE / "queries.tsv")
    found = [Asked(text, label, 0 if label == "none" else UNKNOWN, 0) for label, text in rows]
    plain = [line.text for line in written_lines() if line.labels == ("neutral",)]
    found += [
        Asked(t.rstrip(".。"), "none", 0, 0) for t in random.sample(plain, 2500) if len(t) > 12
    ]
    lines = (HERE / "subjects.txt").read_text("utf-8")
    subjects = re.findall(r"\[(.+?)\]", lines)
    for label, phrase in random.sample(real.tsv(WEIGHTS.with_name("feelings.tsv")), 4000):
        subject = random.choice([s for s in subjects if has_chinese(s) == has_chinese(phrase)])
        english = ["{0}, {1}", "that {1} {0}", "{1} about the {0}", "the {0}, {1}"]
        form = random.choice(["{0}，{1}的那次", "{1}的{0}"] if has_chinese(phrase) else english)
        text = form.format(subject, phrase)
        start = text.rfind(subject) if form.endswith("{0}") else text.find(subject)
        found.append(Asked(text, label, 0, 0, frozenset(range(start, start + len(subject)))))
    return found


class Heads(nn.Module):
    """The network that `LocalQueryReader` runs."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.inner = nn.Linear(3 * width, HIDDEN)
        self.subject = nn.Linear(HIDDEN, 1, bias=False)
        self.head = nn.Linear(width + HIDDEN, len(CLASSES) + 2)
        self.grams = torch.zeros(local_models.BUCKETS, len(CLASSES) + 2, requires_grad=True)

    def forward(self, states: list[np.ndarray], texts: list[str]) -> tuple[Tensor, Tensor]:
        """Return each token's logit of being the subject, and each query's outputs."""
        x, present = padded([torch.tensor(windows(one)) for one in states])
        hidden = self.inner(functional.dropout(x, 0.2, self.training)).relu() * present[..., None]
        means = torch.tensor(np.array([one.mean(axis=0) for one in states]))
        pooled = functional.dropout(torch.cat([means, hidden.amax(1)], 1), 0.2, self.training)
        grams = gram_outputs(self.grams, list(map(local_models.ngram_features, texts)))
        return self.subject(hidden)[..., 0][present], self.head(pooled) + grams


def targets(batch: list[Asked], spans: dict[str, list]) -> tuple[Tensor, Tensor, Tensor]:
    """Return the labels of the tokens, the feelings, and the two flags."""
    tokens = [
        UNKNOWN if one.subject is None else end - 1 in one.subject
        for one in batch
        for _, end in spans[one.text]
    ]
    feelings = [CLASSES.index(one.feeling) if one.feeling else UNKNOWN for one in batch]
    flags = [[float(one.turns), float(one.sequel)] for one in batch]
    return torch.tensor(tokens).float(), torch.tensor(feelings), torch.tensor(flags)


def wrong(logits: Tensor, truth: Tensor) -> Tensor:
    """Sum the loss over the labels that are known."""
    known = truth >= 0
    return functional.binary_cross_entropy_with_logits(logits[known], truth[known], reduction="sum")


def main() -> None:
    """Fit the heads, report on the tuning people, and save the weights."""
    random.seed(0)
    torch.manual_seed(0)
    model = local_models.default_model(real.CACHE, None)
    held, asked = of_people(people.TUNING), of_people(people.TRAINING) + 3 * marked() + written()
    texts = sorted({one.text for one in held + asked})
    states = dict(zip(texts, model.trunk(texts), strict=True))
    spans = {text: model.spans(text) for text in texts}
    asked = [one for one in asked if 0 < len(spans[one.text]) == len(states[one.text]) - 2]
    heads = Heads(states[texts[0]].shape[1])
    dense = torch.optim.AdamW(heads.parameters(), weight_decay=0.05)
    sparse = torch.optim.Adagrad([heads.grams], 0.3, initial_accumulator_value=0.001)
    epochs = [random.sample(asked, len(asked)) for _ in range(EPOCHS)]
    steps = [own[start : start + BATCH] for own in epochs for start in range(0, len(own), BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(dense, 2e-3, total_steps=len(steps))

    def run(batch: list[Asked]) -> tuple[Tensor, Tensor]:
        return heads([states[one.text] for one in batch], [one.text for one in batch])

    for batch in steps:
        (subject, outputs), (tokens, feelings, flags) = run(batch), targets(batch, spans)
        loss = functional.cross_entropy(
            outputs[:, :-2], feelings, ignore_index=UNKNOWN, reduction="sum"
        )
        loss += 0.3 * wrong(subject, tokens) + wrong(outputs[:, -2:], flags)
        (loss / BATCH).backward()
        for optimiser in (dense, sparse):
            optimiser.step()
            optimiser.zero_grad()
        schedule.step()
    heads.eval()
    (subject, outputs), (tokens, feelings, flags) = run(held), targets(held, spans)
    right = [(subject > 0) == tokens, outputs[:, :-2].argmax(1) == feelings]
    right += list(((outputs[:, -2:] > 0) == flags).T)
    for name, marks in zip(("subject", "feeling", "turns", "sequel"), right, strict=True):
        print(f"{name}: {marks.float().mean():.2f} right for the tuning people")
    arrays = {"inner": heads.inner.weight.T, "inner_bias": heads.inner.bias, "grams": heads.grams}
    arrays |= {"head": heads.head.weight.T, "bias": heads.head.bias}
    save(WEIGHTS, arrays | {"subject": heads.subject.weight[0]})


if __name__ == "__main__":
    main()
