"""Train the reader and write affectgraph/reading/data/reader.npz.

    pip install ".[train]"
    python training/train_reader.py DATA OUT

Two models are trained apart and their logits added: the `Network`, and a linear model over hashed
n-grams. The network first learns from everything but `histories`, and then goes on with those.
OUT gets one reader for each person of `histories`, which never saw that person.
"""

import random

import numpy as np
import torch
from lines import Line
from network import Network
from torch import Tensor, nn
from torch.nn import functional

from affectgraph.model.labels import ACTS, LABELS
from affectgraph.reading import ngrams

OUTPUTS = len(LABELS) + 2 + len(ACTS)  # then intensity, "about the agent's work", and the acts
REPLY_TOKENS = 24
States = dict[str, Tensor]
_ACT_WEIGHTS = torch.tensor([{"correction": 2.0, "instruction": 1.0}.get(a, 0.5) for a in ACTS])


def loss_of(outputs: Tensor, lines: list[Line]) -> Tensor:
    """Summed over lines. A line only teaches what its source labelled."""
    logits, strength, agent, acts = outputs.split([len(LABELS), 1, 1, len(ACTS)], 1)
    allowed = torch.tensor([[label in line.labels for label in LABELS] for line in lines])
    log_mix = logits.log_softmax(1)
    label = -0.97 * log_mix.masked_fill(~allowed, -1e4).logsumexp(1) - 0.03 * log_mix.mean(1)
    intensity = torch.tensor([line.intensity - 2.0 for line in lines])
    known = torch.tensor([line.about in "ao" for line in lines])
    about = torch.tensor([float(line.about == "a") for line in lines])
    wrong = functional.binary_cross_entropy_with_logits
    felt = wrong(agent[:, 0], about, reduction="none") + (strength[:, 0] - intensity) ** 2
    shares = torch.tensor([[line.acts.get(act, -1.0) for act in ACTS] for line in lines])
    done = (wrong(acts, shares.clamp(0), reduction="none") * (shares >= 0)) @ _ACT_WEIGHTS
    trust = torch.tensor([0.5 if line.source == "goemotions" else 1.0 for line in lines])
    return (trust * (label + 0.4 * known * felt + done)).sum()


def batches(lines: list[Line], states: States, size: int = 32) -> list[list[Line]]:
    """Shuffled batches of similar length, so that little is padded."""

    def length(line: Line) -> float:
        return sum(map(len, pair(line, states))) * random.uniform(0.85, 1.15)

    ordered = sorted(lines, key=length)
    found = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    return random.sample(found, len(found))


def pair(line: Line, states: States) -> tuple[Tensor, Tensor]:
    return states[line.text], states[line.before][1 : 1 + REPLY_TOKENS * bool(line.before)]


def train(network: Network, epochs: list[list[Line]], states: States, rate: float) -> Network:
    steps = [batch for lines in epochs for batch in batches(lines, states)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=len(steps), pct_start=0.1, anneal_strategy="linear"
    )
    network.train()
    for batch in steps:
        loss = loss_of(network([pair(line, states) for line in batch]), batch)
        optimiser.zero_grad()
        (loss / 32).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        optimiser.step()
        schedule.step()
    return network.eval()


def gram_outputs(table: Tensor, features: list) -> Tensor:
    buckets, weights = zip(*features, strict=True)
    offsets = torch.tensor(np.cumsum([0, *map(len, buckets[:-1])]))
    return functional.embedding_bag(
        torch.tensor(np.concatenate(buckets)),
        table,
        offsets,
        mode="sum",
        per_sample_weights=torch.tensor(np.concatenate(weights)),
        sparse=True,
    )


def train_grams(lines: list[Line]) -> Tensor:
    table = torch.zeros(ngrams.BUCKETS, OUTPUTS, requires_grad=True)
    optimiser = torch.optim.Adagrad([table], 0.4, initial_accumulator_value=0.05)
    features = [ngrams.features(line.text, line.before) for line in lines]
    for _ in range(6):
        order = random.sample(range(len(lines)), len(lines))
        for start in range(0, len(order), 64):
            batch = order[start : start + 64]
            optimiser.zero_grad()
            outputs = gram_outputs(table, [features[i] for i in batch])
            loss_of(outputs, [lines[i] for i in batch]).backward()
            optimiser.step()
    return table.detach()
