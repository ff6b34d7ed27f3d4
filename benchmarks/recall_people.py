"""How well people whom nothing was trained on are read and recalled: `make bench-people DATA=...`.

With `--notes FOLDER`, each conversation first gets its note from that folder, which has a file for
each person, such as q03.jsonl, whose lines are {"id": ..., "note": ...}. Have a model write them
from `affectgraph reflect ID --next`, in time order, without seeing any query.
"""

import argparse
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

import figures
import people
import real

from affectgraph import Memory
from affectgraph.evaluation.metrics import Share
from affectgraph.evaluation.recall import baselines_of
from affectgraph.evaluation.recall_set import FEELING_KINDS
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.results import CrossSection

Marks = dict[str, list[bool]]
VEXED = ("frustration", "anger", "disappointment")
PLEASED = ("satisfaction", "relief", "delight")
CARDS = 8


def mark_queries(memory: Memory, queries: list[dict], marks: Marks) -> None:
    now = memory.scenarios(limit=1)[0].last_at + timedelta(days=20)
    plain = baselines_of(memory)
    for query in queries:
        text, relevant = query["query"], query["relevant"]
        hits = memory.recall(text, now=now)
        if not relevant:
            marks["Never happened: refused"].append(not hits)
            continue
        marks["Answerable: not refused"].append(bool(hits))
        kind = "Feeling" if query["kind"] in FEELING_KINDS else query["kind"].capitalize()
        right = [hit.scenario_id in relevant for hit in hits]
        cards = [hit.scenario_id for hit in memory.recall(text, now=now, limit=CARDS, min_score=0)]
        searched = plain.rankings(text, 3)["fused"]
        marks[f"{kind}: right first"].append(any(right[:1]))
        marks[f"{kind}: right first, by plain search"].append(searched[0] in relevant)
        marks["Answerable: among eight cards"].append(not {*cards}.isdisjoint(relevant))
        if kind == "Feeling":
            marks["Feeling: right first, with `min_score=0`"].append(cards[0] in relevant)
            marks["Feeling: in the first three"].append(any(right[:3]))
            first_three = not {*searched[:3]}.isdisjoint(relevant)
            marks["Feeling: in the first three, by plain search"].append(first_three)


def mark_turns(section: CrossSection, turns: list[people.Turn], marks: Marks) -> None:
    """A turn counts as noticed if it gets an emotion of the right sign."""
    said = [event for event in section.events if event.role == "user"]
    for event, turn in zip(said, turns, strict=False) if len(said) == len(turns) else ():
        felt = [emotion.valence for emotion in section.emotions if emotion.event_id == event.id]
        bad, good = any(v < 0 for v in felt), any(v > 0 for v in felt)
        pushes_back = "C" in turn.acts or turn.feeling in VEXED
        is_troubled = turn.feeling in ("confusion", "anxiety") and not pushes_back
        marks["Pushback: recall"] += [bad] * pushes_back
        marks["Pushback: precision"] += [pushes_back] * (bad and not is_troubled)
        marks["Pleased: recall"] += [good] * (turn.feeling in PLEASED)
        marks["Pleased: precision"] += [turn.feeling in PLEASED] * good


def mark_talks(memory: Memory, talks: dict[str, people.Talk], marks: Marks) -> None:
    edges = {}
    for name in (one.id for one in memory.scenarios(limit=500)):
        section, talk = memory.scenario(name), talks[name]
        edges |= {(e.source, e.target): e for e in section.edges if e.relation == "continues"}
        mark_turns(section, talk.turns, marks)
        if talk.ending != "unclear":
            well = talk.ending == "solved"
            right = (section.ending in ("resolved", "smooth")) == well
            marks[f"Ended {'well' if well else 'badly'}, when it did"].append(right)
    truth = {(talk.continues, name) for name, talk in talks.items() if talk.continues != "-"}
    marks["`continues` edges: recall"] += [pair in edges for pair in truth]
    marks["`continues` edges: precision"] += [pair in truth for pair in edges]
    worst = min(edges.values(), key=lambda edge: edge.valence)
    pain = max(talks[worst.source].pain, talks[worst.target].pain)
    is_worst = pain == max(talk.pain for talk in talks.values())
    marks["The most painful edge joins a most painful conversation"].append(is_worst)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--notes", type=Path)
    arguments = parser.parse_args()
    marks: Marks = defaultdict(list)
    with scratch_memory("bench") as store:
        for person in people.TEST:
            memory = store.for_user(person)
            with people.as_file(real.episodes(arguments.data, person)) as path:
                memory.import_files(path)
            for row in real.rows(arguments.notes / f"{person}.jsonl") if arguments.notes else ():
                memory.reflect(row["id"], row["note"], by="recorded")
            mark_talks(memory, people.talks(person), marks)
            mark_queries(memory, people.queries(person), marks)
    shares = {name: Share.of(own) for name, own in sorted(marks.items())}
    rows = [(n, f"{s.value:.2f} ({s.low:.2f}–{s.high:.2f})", s.n) for n, s in shares.items()]
    header = ("Measure", "Share (95% interval)", "n")
    if arguments.notes:
        figures.publish("notes", "make bench-people DATA=FOLDER NOTES=FOLDER", header, rows)
    else:
        figures.publish("people", "make bench-people DATA=FOLDER", header, rows)


if __name__ == "__main__":
    main()
