"""Score recall, edges and lessons with notes: `make bench-notes DATA=FOLDER NOTES=FOLDER`.

NOTES has a file for each person, such as p01.jsonl, whose lines are {"id": ..., "note": ...}. Have
a model write them from `affectgraph reflect ID --next`, in time order, without seeing any query.
"""

import argparse
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import figures
import real
from lesson_marks import Labelled, Marks
from lessons import ROWS, cell, load, replay

from affectgraph import Memory
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.memory.wiring import parts_of
from affectgraph.recall.cards import CARDS

FEELING = ("emotion+topic", "emotion-only", "arc")


def mark_queries(memory: Memory, folder: Path, marks: Marks) -> None:
    def finds(query: dict, **options: float) -> list[bool]:
        now = datetime.fromisoformat(query.get("now") or f"{memory.scenarios()[0].last_at}")
        hits = memory.recall(query["query"], now=now, **options)
        return [hit.scenario_id in query["relevant"] for hit in hits]

    for query in real.rows(folder / "queries.jsonl"):
        found = finds(query, limit=3)
        if not query["relevant"]:
            marks["Unanswerable refused"].append(not found)
            continue
        kind = "feeling" if query["kind"] in FEELING else query["kind"]
        marks[f"Right first: {kind}"].append(any(found[:1]))
        marks["Right among the cards"].append(any(finds(query, limit=CARDS, min_score=0)))
        if kind == "feeling":
            marks["Right in the first three: feeling"].append(any(found))
    more = real.rows(Path(real.__file__).parent / "recall" / f"{folder.name}.jsonl")
    for edges, name in ((False, "without"), (True, "with")):
        parts_of(memory).search.edges = edges
        marks[f"Right first: more sequel queries, {name} edges"] += [
            any(finds(query, limit=1, min_score=0)) for query in more if query["kind"] == "sequel"
        ]


def mark_edges(memory: Memory, folder: Path, marks: Marks) -> None:
    edges = (edge for one in memory.scenarios(limit=500) for edge in memory.scenario(one.id).edges)
    found = {(edge.source, edge.target) for edge in edges if edge.relation == "continues"}
    labelled = {(row["from"], row["to"]) for row in real.rows(folder / "continues.jsonl")}
    marks["`continues` edges: recall"] += [pair in found for pair in labelled]
    marks["`continues` edges: precision"] += [pair in labelled for pair in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("notes", type=Path)
    arguments = parser.parse_args()
    marks: Marks = defaultdict(list)
    with scratch_memory("bench") as store:
        for person in real.people(arguments.data):
            memory, labelled = store.for_user(person), Labelled(arguments.data, person)
            load(memory, labelled.episodes)
            for row in real.rows(arguments.notes / f"{person}.jsonl"):
                memory.reflect(row["id"], row["note"], by="recorded")
            mark_queries(memory, arguments.data / "histories" / person, marks)
            mark_edges(memory, arguments.data / "histories" / person, marks)
            for name, own in replay(memory, labelled).items():
                marks[ROWS[name]] += own
    rows = [[name, cell(own)] for name, own in sorted(marks.items())]
    command = "make bench-notes DATA=FOLDER NOTES=FOLDER"
    figures.publish("notes", command, ("With notes", "Share (95% interval)"), rows)


if __name__ == "__main__":
    main()
