"""Train the reader and write affectgraph/understand/data/reader.npz.

    pip install ".[train]"
    python training/train_reader.py DATA OUT

Two models are trained apart and their logits added: the `Network`, and a linear model over hashed
n-grams. The network first learns from all but `histories` and `people.TUNING`, and is kept in OUT
for the scripts that follow and for a second run. It then goes on with those and `data/last`.
It never sees `people.TEST`.
"""

import random
from pathlib import Path

import numpy as np
import people
import real
import torch
from lines import Line, people_lines, public_lines, real_lines, with_other_replies, written_lines
from network import Network
from torch import Tensor, nn
from torch.nn import functional

from affectgraph.model.events import ACTS, LABELS
from affectgraph.understand import local_models, ngrams
from affectgraph.understand.local_models import WEIGHTS, paired_states
from affectgraph.understand.model_files import DEFAULT_MODEL, model_folder
from affectgraph.understand.protocols import Utterance
from affectgraph.understand.transformer import Transformer

OUTPUTS = len(LABELS) + 2 + len(ACTS)  # then intensity, "about the agent's work", and the acts
BATCH = 32
States = dict[tuple[str, str], tuple[Tensor, Tensor]]
_ACT_WEIGHTS = torch.tensor([{"correction": 2.0, "instruction": 1.0}.get(a, 0.5) for a in ACTS])


def loss_of(outputs: Tensor, lines: list[Line]) -> Tensor:
    """Sum the loss over lines. A line teaches only what its source labelled."""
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


def batches(lines: list[Line], states: States) -> list[list[Line]]:
    """Shuffle lines into batches of similar length, so that little is padded."""

    def length(line: Line) -> float:
        return sum(map(len, states[line.text, line.before])) * random.uniform(0.85, 1.15)

    ordered = sorted(lines, key=length)
    found = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    return random.sample(found, len(found))


def train(
    network: Network, epochs: list[list], states: States, rate: float, loss_of=loss_of
) -> Network:
    """Train a network on each epoch's lines in turn."""
    steps = [batch for lines in epochs for batch in batches(lines, states)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=len(steps), pct_start=0.1, anneal_strategy="linear"
    )
    network.train()
    for batch in steps:
        loss = loss_of(network([states[line.text, line.before] for line in batch]), batch)
        optimiser.zero_grad()
        (loss / BATCH).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        optimiser.step()
        schedule.step()
    return network.eval()


def gram_outputs(table: Tensor, features: list) -> Tensor:
    """Apply a linear model to each text's hashed n-grams."""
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
    """Fit the linear model of n-grams."""
    table = torch.zeros(ngrams.BUCKETS, OUTPUTS, requires_grad=True)
    optimiser = torch.optim.Adagrad([table], 0.4, initial_accumulator_value=0.05)
    features = [ngrams.ngram_features(line.text, line.before) for line in lines]
    for _ in range(6):
        order = random.sample(range(len(lines)), len(lines))
        for start in range(0, len(order), 64):
            batch = order[start : start + 64]
            optimiser.zero_grad()
            outputs = gram_outputs(table, [features[i] for i in batch])
            loss_of(outputs, [lines[i] for i in batch]).backward()
            optimiser.step()
    return table.detach()


def save(path: Path, arrays: dict[str, Tensor]) -> None:
    """Write weights in half precision."""
    np.savez_compressed(path, **{key: a.detach().half().numpy() for key, a in arrays.items()})
    print("wrote", path, flush=True)


def states_of(model: Transformer, lines: list[Line]) -> States:
    """Run the encoder's lower half on each line and the reply before it."""
    asked = sorted({Utterance(line.text, line.before) for line in lines})
    pairs = paired_states(model, asked)
    return {u: (torch.tensor(a), torch.tensor(b)) for u, (a, b) in zip(asked, pairs, strict=True)}


def main() -> None:
    """Train and save the reader, without and with the people who tune the small models."""
    data, out = real.folders(__doc__)
    out.mkdir(parents=True, exist_ok=True)
    random.seed(0)
    torch.manual_seed(0)

    turns = real_lines(data, real.conversations(data))
    turns += people_lines(people.conversations(data, people.TRAINING + people.TUNING))
    turns = [line for line in turns if line.text]
    hard = written_lines("data/hard")
    lines = with_other_replies(written_lines() + turns) + public_lines(data / "emotion") + hard
    tuning = {*real.people(data), *people.TUNING}
    held = [line for line in lines if line.source in tuning]
    others = [line for line in lines if line.source not in tuning]
    print(f"{len(others)} lines, and {len(held)} of the tuning people", flush=True)
    folder = model_folder(DEFAULT_MODEL, real.CACHE)
    model = local_models.default_model(real.CACHE, None)
    if not (out / real.HELD_OUT).exists():
        network = train(Network(folder, OUTPUTS), [others] * 3, states_of(model, others), 2e-3)
        save(out / real.HELD_OUT, network.arrays() | {"grams": train_grams(others)})

    random.seed(1)
    torch.manual_seed(1)
    last = written_lines("data/last")
    epochs = [held + hard + 2 * last + random.sample(others, 2000) for _ in range(2)]
    network = Network(folder, OUTPUTS).load(np.load(out / real.HELD_OUT))
    train(network, epochs, states_of(model, epochs[0] + epochs[1]), 5e-4)
    save(WEIGHTS, network.arrays() | {"grams": train_grams(lines + last)})


if __name__ == "__main__":
    main()
