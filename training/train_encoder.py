"""Tune the default encoder, and write affectgraph/understand/data/encoder.npz.

    python training/train_encoder.py DATA OUT

Each query should be nearer to its own exchange, which is a user's turn and the reply, than to the
same person's other exchanges in its batch. It learns from `people.TRAINING` alone.
"""

import math
import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import people
import real
import torch
from lines import written_lines
from network import Tuned, padded
from torch import Tensor
from torch.nn import functional
from train_reader import save

from affectgraph.model.events import Event
from affectgraph.understand.model_files import SEARCH_MODEL, model_folder
from affectgraph.understand.search_encoder import WEIGHTS, search_model
from affectgraph.write.prepare import text_to_encode

EPOCHS = 2
BATCH = 28
RATE = 1.2e-3
SCALE = 10
SHARPNESS = 30


class Exchange(NamedTuple):
    """The texts of an exchange, and the queries for it, each with the conversations that fit."""

    conversation: str
    texts: list[str]
    queries: list[tuple[str, list[str]]]


def exchanges(data: Path, person: str) -> list[Exchange]:
    """List a person's exchanges that a query or a cue asks for."""
    texts = defaultdict(list)
    for episode in real.episodes(data, person):
        turn = 0
        for said in episode["messages"]:
            turn += said["role"] == "user"
            event = Event(id="", role=said["role"], text=said["content"], at=said["timestamp"])
            texts[episode["id"], turn].append(text_to_encode(event))
    asked = defaultdict(list)
    for row in people.queries(person):
        if row["relevant"] and row["topic"]:
            asked[row["relevant"][0], row["turn"]].append((row["query"], row["relevant"]))
    for name, turn, words in real.tsv(*people.FOLDER.glob(f"{person}.cues.tsv")):
        asked[name, int(turn)].append((words, [name]))
    return [Exchange(at[0], texts[at][:2], own) for at, own in asked.items() if at in texts]


def batches(everyone: list[list[Exchange]]) -> list[list[Exchange]]:
    """Shuffle each person's exchanges into batches of their own."""
    found = []
    for own in everyone:
        shuffled, count = random.sample(own, len(own)), math.ceil(len(own) / BATCH)
        found += [shuffled[start::count] for start in range(count)]
    return random.sample(found, len(found))


def directions(network: Tuned, texts: list[str]) -> Tensor:
    """Return each text's first state at length one. Texts of similar length run together."""
    states = [torch.tensor(search_model(real.CACHE).embed(text)) for text in texts]
    order = np.argsort([len(one) for one in states])
    groups = np.array_split(order, math.ceil(len(order) / 12))
    firsts = [network.run(*padded([states[i] for i in group]))[:, 0] for group in groups]
    return functional.normalize(torch.cat(firsts)[np.argsort(order)])


def loss_of(network: Tuned, centre: Tensor, batch: list[Exchange]) -> Tensor:
    """Score each exchange by its nearest text and by its mean, as recall does.

    Another exchange of a right conversation counts neither for a query nor against it.
    """
    asked = [(place, *query) for place, one in enumerate(batch) for query in one.queries]
    queries, texts = (
        functional.normalize(directions(network, own) - centre)
        for own in ([text for _, text, _ in asked], [text for one in batch for text in one.texts])
    )
    holds = torch.block_diag(*(torch.ones(1, len(one.texts)) for one in batch))
    each = (SHARPNESS * queries @ texts.T)[:, None].masked_fill(holds == 0, -1e4)
    scores = each.logsumexp(2) / SHARPNESS + queries @ functional.normalize(holds @ texts).T
    aside = [
        [number != place and one.conversation in right for number, one in enumerate(batch)]
        for place, _, right in asked
    ]
    logits = (SCALE * scores).masked_fill(torch.tensor(aside), -1e4)
    return functional.cross_entropy(logits, torch.tensor([place for place, _, _ in asked]))


def main() -> None:
    """Train and save the encoder."""
    data, _ = real.folders(__doc__)
    random.seed(0)
    torch.manual_seed(0)
    everyone = [exchanges(data, person) for person in people.TRAINING]
    network = Tuned(model_folder(SEARCH_MODEL, real.CACHE), whole=True)
    work = [text for own in everyone for one in own for text in one.texts]
    usual = random.sample(work, 400) + [line.text for line in random.sample(written_lines(), 800)]
    with torch.no_grad():
        centre = directions(network, usual).mean(0)
    steps = [batch for _ in range(EPOCHS) for batch in batches(everyone)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, total_steps=len(steps), pct_start=0.1, anneal_strategy="linear"
    )
    for number, batch in enumerate(steps):
        loss = loss_of(network, centre, batch)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        if number % 20 == 0:
            print(f"step {number} of {len(steps)}: loss {loss.item():.2f}", flush=True)
    save(WEIGHTS, network.arrays() | {"centre": centre})


if __name__ == "__main__":
    main()
