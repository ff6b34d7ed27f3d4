"""Train the feeling reader and write affectgraph/reading/data/reader.npz.

    pip install ".[train]"
    python training/train_reader.py DATA/emotion

Two models are trained apart and their logits averaged: low-rank additions (LoRA) to the encoder's
upper six layers with a linear head, and a linear model over hashed n-grams.
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from lines import Line, own_lines, public_lines
from platformdirs import user_cache_path
from safetensors.torch import load_file
from sklearn.metrics import f1_score
from torch import Tensor, nn
from torch.nn import functional

from affectgraph.model.labels import LABELS, PLACES
from affectgraph.reading import ngrams
from affectgraph.reading.model_files import DEFAULT_MODEL, model_folder
from affectgraph.reading.transformer import Transformer

RANK = 16
WIDTH, HEADS = 384, 12
OUTPUTS = len(LABELS) + 2  # then intensity, then "about the agent's work"
MATRICES = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)


class Top(nn.Module):
    """The encoder's upper layers, frozen, with trainable low-rank additions and a head."""

    def __init__(self, weights: dict[str, Tensor], layers: range) -> None:
        super().__init__()
        self.weights, self.layers = weights, layers
        self.names = [f"encoder.layer.{n}.{matrix}" for n in layers for matrix in MATRICES]
        shapes = [weights[f"{name}.weight"].shape for name in self.names]
        self.up = nn.ParameterList(torch.zeros(rows, RANK) for rows, _ in shapes)
        self.down = nn.ParameterList(torch.randn(RANK, cols) / cols**0.5 for _, cols in shapes)
        self.head = nn.Linear(2 * WIDTH, OUTPUTS)

    def dense(self, x: Tensor, name: str) -> Tensor:
        i = self.names.index(name)
        frozen = functional.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
        return frozen + x @ self.down[i].T @ self.up[i].T

    def join(self, x: Tensor, inner: Tensor, name: str) -> Tensor:
        x = x + functional.dropout(self.dense(inner, f"{name}.dense"), 0.1, self.training)
        gain, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, (WIDTH,), gain, bias, 1e-12)

    def forward(self, x: Tensor) -> Tensor:
        trunk = x.mean(1)
        x = functional.dropout(x, 0.1, self.training)
        for number in self.layers:
            at = f"encoder.layer.{number}"
            query, key, value = (
                self.dense(x, f"{at}.{name}").unflatten(2, (HEADS, -1)).transpose(1, 2)
                for name in MATRICES[:3]
            )
            seen = functional.scaled_dot_product_attention(query, key, value)
            x = self.join(x, seen.transpose(1, 2).flatten(2), f"{at}.attention.output")
            inner = functional.gelu(self.dense(x, f"{at}.intermediate.dense"))
            x = self.join(x, inner, f"{at}.output")
        return self.head(functional.dropout(torch.cat([x.mean(1), trunk], 1), 0.1, self.training))


def loss_of(outputs: Tensor, lines: list[Line]) -> Tensor:
    """Summed over lines. A line only teaches what its source labelled."""
    allowed = torch.tensor([[label in line.labels for label in LABELS] for line in lines])
    log_mix = outputs[:, : len(LABELS)].log_softmax(1)
    label = -0.95 * log_mix.masked_fill(~allowed, -1e4).logsumexp(1) - 0.05 * log_mix.mean(1)
    intensity = torch.tensor([float(line.intensity) for line in lines])
    known = torch.tensor([line.about in "ao" for line in lines])
    agent = torch.tensor([float(line.about == "a") for line in lines])
    about = functional.binary_cross_entropy_with_logits(outputs[:, -1], agent, reduction="none")
    extra = known * (0.4 * about + 0.4 * (outputs[:, -2] - (intensity - 2)) ** 2)
    trust = torch.tensor([0.5 if line.source == "goemotions" else 1.0 for line in lines])
    return (trust * (label + extra)).sum()


def batches(states: list[Tensor], size: int) -> list[list[int]]:
    """Shuffled batches of equal length, so that nothing is padded."""
    groups = defaultdict(list)
    for index in random.sample(range(len(states)), len(states)):
        groups[len(states[index])].append(index)
    found = [g[i : i + size] for g in groups.values() for i in range(0, len(g), size)]
    return random.sample(found, len(found))


def train_top(top: Top, states: list[Tensor], lines: list[Line], epochs: int) -> None:
    optimiser = torch.optim.AdamW(top.parameters(), weight_decay=0.01)
    steps = epochs * len(batches(states, 24))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 1.5e-3, total_steps=steps, pct_start=0.1, anneal_strategy="linear"
    )
    for epoch in range(epochs):
        total = 0.0
        for batch in batches(states, 24):
            loss = loss_of(top(torch.stack([states[i] for i in batch])), [lines[i] for i in batch])
            optimiser.zero_grad()
            (loss / 24).backward()
            nn.utils.clip_grad_norm_(top.parameters(), 2.0)
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / len(lines):.3f}", flush=True)
    top.eval()


def gram_outputs(table: Tensor, lines: list[Line]) -> Tensor:
    buckets, weights = zip(*(ngrams.features(x.text, x.before) for x in lines), strict=True)
    offsets = torch.tensor(np.cumsum([0, *map(len, buckets[:-1])]))
    return functional.embedding_bag(
        torch.tensor(np.concatenate(buckets)),
        table,
        offsets,
        mode="sum",
        per_sample_weights=torch.tensor(np.concatenate(weights)),
    )


def train_grams(lines: list[Line]) -> Tensor:
    table = torch.zeros(ngrams.BUCKETS, OUTPUTS, requires_grad=True)
    optimiser = torch.optim.Adagrad([table], 0.4, initial_accumulator_value=0.05)
    for _ in range(8):
        order = random.sample(lines, len(lines))
        for start in range(0, len(order), 64):
            batch = order[start : start + 64]
            optimiser.zero_grad()
            loss_of(gram_outputs(table, batch), batch).backward()
            optimiser.step()
    return table.detach()


def report(name: str, outputs: Tensor, lines: list[Line]) -> None:
    truth = np.array([line.labels[0] for line in lines])
    guess = np.array([LABELS[i] for i in outputs[:, : len(LABELS)].argmax(1)])
    signs = [
        np.sign(PLACES[a][0]) == np.sign(PLACES[b][0]) for a, b in zip(truth, guess, strict=True)
    ]
    chinese = np.array([any("一" <= c <= "鿿" for c in line.text) for line in lines])
    about = [
        (o[-1] > 0) == (x.about == "a")
        for o, x in zip(outputs, lines, strict=True)
        if x.about in "ao"
    ]
    print(
        f"{name}: n={len(lines)} accuracy={np.mean(truth == guess):.3f} "
        f"(English {np.mean((truth == guess)[~chinese]):.3f}, "
        f"Chinese {np.mean((truth == guess)[chinese]):.3f}) "
        f"macro-F1={f1_score(truth, guess, average='macro'):.3f} "
        f"polarity={np.mean(signs):.3f} about={np.mean(about):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public", type=Path, help="the folder that holds goemotions and senti4sd")
    parser.add_argument("--epochs", type=int, default=4)
    default = Path(__file__).parents[1] / "affectgraph/reading/data/reader.npz"
    parser.add_argument("--out", type=Path, default=default)
    arguments = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)

    own = own_lines()
    held = [line for line in own if line.held_out]
    lines = [line for line in own if not line.held_out] + public_lines(arguments.public)
    print(f"{len(lines)} lines to train on, {len(held)} held out", flush=True)
    cache = user_cache_path("affectgraph")
    folder = model_folder(DEFAULT_MODEL, cache)
    encoder = Transformer(folder, cache)
    states = [torch.tensor(s) for s in encoder.trunk([line.text for line in lines + held])]

    table = train_grams(lines)
    top = Top(load_file(folder / "model.safetensors"), encoder.top_layers)
    train_top(top, states[: len(lines)], lines, arguments.epochs)

    with torch.no_grad():
        deep = torch.cat([top(state[None]) for state in states[len(lines) :]])
    surface = gram_outputs(table, held)
    report("n-grams", surface, held)
    report("transformer", deep, held)
    report("both", 0.65 * deep + 0.45 * surface, held)

    arrays = {"head": top.head.weight.T, "bias": top.head.bias, "grams": table}
    for name, up, down in zip(top.names, top.up, top.down, strict=True):
        arrays |= {f"{name}.weight.up": up, f"{name}.weight.down": down}
    np.savez(arguments.out, **{key: a.detach().half().numpy() for key, a in arrays.items()})


if __name__ == "__main__":
    main()
