"""How well real people are read, recalled and briefed: `make bench-people DATA=...`.

    PYTHONPATH=training python benchmarks/people.py DATA OUT

OUT is what the training scripts wrote: for each person, weights that were learned without them.
Each history goes into a scratch store. The labels and queries are model-labelled.
"""

import argparse
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import figures
from lesson_marks import Marks
from real import people, rows
from store import RECALL, never_saw

from affectgraph import Memory
from affectgraph.evaluation.metrics import Share
from affectgraph.evaluation.recall_set import FEELING_KINDS
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.memory.wiring import parts_of
from affectgraph.model.results import CrossSection

PUSHBACK = {"correction", "frustration", "anger", "disappointment"}
HEATED = {"frustration", "anger"}
PLEASED = {"satisfaction", "relief", "delight", "gratitude"}
# For each section of docs/figures.md, the measures that it shows and the titles of their rows.
TABLES = {
    "reader": {
        "pushback recall": "Pushback: recall",
        "pushback precision": "Pushback: precision",
        "heated recall": "Heated: recall",
        "pleased recall": "Pleased: recall",
        "pleased precision": "Pleased: precision",
        "ended well": "Ended well, when it did",
        "ended badly": "Ended badly, when it did",
        "strategy, two or more heated turns": "Strategy advised, with two or more heated turns",
        "strategy, fewer than two corrections": "Strategy advised, with fewer than two corrections",
    },
    "recall": {
        "right first: feeling": "Right first: feeling",
        "right first: topic-only": "Right first: topic only",
        "right first: sequel": "Right first: sequel",
        "unanswerable refused": "Unanswerable refused",
        "answerable not refused": "Answerable not refused",
        "right at a score of 0.8 or more": "Right, at a score of 0.8 or more",
        "all sequels, with edges": "Right first: more sequel queries, with `min_score=0`",
        "continues recall": "`continues` edges: recall",
        "continues precision": "`continues` edges: precision",
    },
}


def load(memory: Memory, episodes: list[dict], labels: dict[str, list[str]], marks: Marks) -> None:
    """Where it counts, turn by turn, to ask after each whether a recovery strategy applies."""
    for episode in episodes:
        messages, name, fired = episode["messages"], episode["id"], False
        heated = sum(label in HEATED for label in labels[name]) >= 2
        calm = sum(label in PUSHBACK for label in labels[name]) < 2
        for end, message in enumerate(messages, 1):
            if (heated or calm) and not fired and message["role"] == "user":
                memory.observe_messages(messages[:end], scenario=name)
                now = datetime.fromisoformat(message["timestamp"])
                fired = bool(memory.advise(name, now=now).strategies)
        memory.observe_messages(messages, scenario=name)
        marks["strategy, two or more heated turns"] += [fired] * heated
        marks["strategy, fewer than two corrections"] += [fired] * calm


def mark_queries(memory: Memory, person: Path, marks: Marks) -> None:
    queries = rows(person / "queries.jsonl")
    for query in queries:
        hits = memory.recall(query["query"], now=datetime.fromisoformat(query["now"]))
        right = [hit.scenario_id in query["relevant"] for hit in hits]
        marks["right at a score of 0.8 or more"] += [
            r for r, hit in zip(right, hits, strict=True) if hit.score >= 0.8
        ]
        if query["kind"] == "unanswerable":
            marks["unanswerable refused"].append(not hits)
            continue
        kind = "feeling" if query["kind"] in FEELING_KINDS else query["kind"]
        marks[f"right first: {kind}"].append(any(right[:1]))
        marks["answerable not refused"].append(bool(hits))
    now = datetime.fromisoformat(queries[0]["now"])
    sequels = [q for q in queries + rows(RECALL / f"{person.name}.jsonl") if q["kind"] == "sequel"]
    for edges in (False, True):
        parts_of(memory).search.edges = edges
        for query in sequels:
            hits = memory.recall(query["query"], now=now, limit=1, min_score=0)
            name = f"all sequels, {'with' if edges else 'without'} edges"
            marks[name].append(hits[0].scenario_id in query["relevant"])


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
    labels = defaultdict(list)
    marks: Marks = defaultdict(list)
    for turn in sorted(rows(person / "turns.jsonl"), key=lambda turn: turn["index"]):
        labels[turn["id"]].append(turn["label"])
    episodes = sorted(rows(person / "episodes.jsonl"), key=lambda e: e["messages"][0]["timestamp"])
    load(memory, episodes, labels, marks)
    edges = set()
    for row in rows(person / "endings.jsonl"):
        section = memory.scenario(row["id"])
        edges |= {(e.source, e.target) for e in section.edges if e.relation == "continues"}
        mark_turns(section, labels[row["id"]], marks)
        if row["ending"] != "unclear":
            well = row["ending"] == "solved"
            right = (section.ending in ("resolved", "smooth")) == well
            marks["ended well" if well else "ended badly"].append(right)
    truth = {(row["from"], row["to"]) for row in rows(person / "continues.jsonl")}
    marks["continues recall"] = [pair in edges for pair in truth]
    marks["continues precision"] = [pair in truth for pair in edges]
    mark_queries(memory, person, marks)
    return marks


def publish(everyone: list[Marks]) -> None:
    """Pool everyone's outcomes into the tables of docs/figures.md."""

    def pooled(name: str) -> Share:
        return Share.of([mark for marks in everyone for mark in marks[name]])

    without_edges = pooled("all sequels, without edges").value
    notes = {"recall": f"Without edges, the larger set of sequel queries gets {without_edges:.2f}."}
    for section, titles in TABLES.items():
        rows = []
        for name, title in titles.items():
            share = pooled(name)
            interval = f"{share.low:.2f}–{share.high:.2f}"
            rows.append((title, f"{share.value:.2f} ({interval})", f"{share.n:,}"))
        header = ("Measure", "Share (95% interval)", "n")
        command = "make bench-people DATA=FOLDER"
        figures.publish(section, command, header, rows, notes.get(section, ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    figures.require_full_run(len(people(arguments.data)) == 6, "all six histories")
    by_person = {}
    with scratch_memory("bench") as store:
        for person in people(arguments.data):
            with never_saw(person, store, arguments.out) as memory:
                by_person[person] = measure(memory, arguments.data / "histories" / person)
    print(f"{'':38} share  95% interval     n  {'  '.join(f'{p:>7}' for p in by_person)}")
    for name in sorted({name for marks in by_person.values() for name in marks}):
        each = [marks[name] for marks in by_person.values()]
        share = Share.of([mark for marks in each for mark in marks])
        own = "  ".join(f"{f'{sum(marks)}/{len(marks)}':>7}" for marks in each)
        print(
            f"{name:38} {share.value:.2f}   {share.low:.2f} to {share.high:.2f}  {share.n:4}  {own}"
        )
    publish(list(by_person.values()))


if __name__ == "__main__":
    main()
