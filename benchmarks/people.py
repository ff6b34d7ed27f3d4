"""How well real people are read: `make bench-people DATA=...`.

    python benchmarks/people.py DATA/histories FOLDS

FOLDS is what the training scripts wrote: for each person, weights that never saw that person.
Each history is imported into a scratch store. The labels are model-labelled.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

from affectgraph import Memory
from affectgraph.affect import context_weights
from affectgraph.evaluation.metrics import Share
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.model.results import CrossSection
from affectgraph.reading.local_models import LocalReader

PUSHBACK = {"correction", "frustration", "anger", "disappointment"}
HEATED = {"frustration", "anger"}
PLEASED = {"satisfaction", "relief", "delight", "gratitude"}
Marks = dict[str, list[bool]]


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


@contextmanager
def never_saw(person: str, store: Memory, folds: Path) -> Iterator[Memory]:
    reader = LocalReader(store.settings.cache, weights=folds / f"{person}.npz")
    with (
        patch.multiple(
            context_weights, **json.loads((folds / f"{person}.json").read_text("utf-8"))
        ),
        Memory(person, settings=store.settings, reader=reader) as memory,
    ):
        yield memory


def load(memory: Memory, episodes: list[dict], marks: Marks, labels: dict[str, list[str]]) -> None:
    """Turn by turn, to ask after each whether a recovery strategy applies."""
    for episode in sorted(episodes, key=lambda episode: episode["messages"][0]["timestamp"]):
        messages, name, fired = episode["messages"], episode["id"], False
        for end, message in enumerate(messages, 1):
            if message["role"] == "user" or end == len(messages):
                memory.observe_messages(messages[:end], scenario=name)
                now = datetime.fromisoformat(message["timestamp"])
                fired = fired or bool(memory.advise(name, now=now).strategies)
        if sum(label in HEATED for label in labels[name]) >= 2:
            marks["strategy, two or more heated turns"].append(fired)
        if sum(label in PUSHBACK for label in labels[name]) < 2:
            marks["strategy, fewer than two corrections"].append(fired)


def mark_turns(section: CrossSection, labels: list[str], marks: Marks) -> None:
    said = [event for event in section.events if event.role == "user"]
    for event, label in zip(said, labels, strict=True):
        felt = [emotion.valence for emotion in section.emotions if emotion.event_id == event.id]
        bad, good = any(v < 0 for v in felt), any(v > 0 for v in felt)
        for name, applies, right in (
            ("pushback recall", label in PUSHBACK, bad),
            ("pushback precision", bad and label not in ("confusion", "worry"), label in PUSHBACK),
            ("heated recall", label in HEATED, bad),
            ("pleased recall", label in PLEASED, good),
            ("pleased precision", good, label in PLEASED),
        ):
            marks[name] += [right] * applies


def measure(memory: Memory, person: Path) -> Marks:
    marks: Marks = defaultdict(list)
    labels = defaultdict(list)
    for turn in sorted(rows(person / "turns.jsonl"), key=lambda turn: turn["index"]):
        labels[turn["id"]].append(turn["label"])
    load(memory, rows(person / "episodes.jsonl"), marks, labels)
    for row in rows(person / "endings.jsonl"):
        section = memory.scenario(row["id"])
        mark_turns(section, labels[row["id"]], marks)
        if row["ending"] != "unclear":
            well = row["ending"] == "solved"
            right = (section.ending in ("resolved", "smooth")) == well
            marks["ended well" if well else "ended badly"].append(right)
    return marks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path)
    parser.add_argument("folds", type=Path)
    arguments = parser.parse_args()
    by_person = {}
    with scratch_memory("bench") as store:
        for turns in sorted(arguments.histories.glob("*/turns.jsonl")):
            with never_saw(turns.parent.name, store, arguments.folds) as memory:
                by_person[turns.parent.name] = measure(memory, turns.parent)
    print(f"{'':38} share  95% interval     n  {'  '.join(f'{p:>7}' for p in by_person)}")
    for name in sorted({name for marks in by_person.values() for name in marks}):
        each = [marks[name] for marks in by_person.values()]
        share = Share.of([mark for marks in each for mark in marks])
        own = "  ".join(f"{f'{sum(marks)}/{len(marks)}':>7}" for marks in each)
        print(
            f"{name:38} {share.value:.2f}   {share.low:.2f} to {share.high:.2f}  {share.n:4}  {own}"
        )


if __name__ == "__main__":
    main()
