"""What recall loses in a crowded store: six people's histories and the transcripts, as one user.

    make bench-mixed DATA=FOLDER

Each history is read and asked with the weights in OUT that never saw that person.
"""

import argparse
import tarfile
from datetime import datetime
from pathlib import Path

import figures
from real import people, rows
from store import filled, never_saw

from affectgraph.evaluation.recall_set import FEELING_KINDS
from affectgraph.memory.wiring import parts_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    data, out = vars(parser.parse_args()).values()
    figures.require_full_run(len(people(data)) == 6, "all six histories")
    with tarfile.open(data / "transcripts.tar.xz") as tar:
        tar.extractall(out, filter="data")
    right = {"alone": [], "mixed": []}
    with filled(data, out) as store:
        store.for_user("mixed").import_files(
            out / "transcripts" / n for n in ("claude-code", "pi", "codex")
        )
        for person in people(data):
            with never_saw(person, store, out) as memory:
                memory.for_user("mixed").import_files(data / f"histories/{person}/episodes.jsonl")
        for person in people(data):
            queries = rows(data / "histories" / person / "queries.jsonl")
            with never_saw(person, store, out) as alone:
                mixed = alone.for_user("mixed")
                parts_of(mixed).search.scorer = parts_of(alone).search.scorer
                for query in (q for q in queries if q["kind"] in FEELING_KINDS):
                    for name, memory in (("alone", alone), ("mixed", mixed)):
                        hits = memory.recall(
                            query["query"], now=datetime.fromisoformat(query["now"])
                        )
                        right[name].append(bool(hits) and hits[0].scenario_id in query["relevant"])
    for name, marks in right.items():
        print(f"feeling, right first, {name}: {sum(marks) / len(marks):.2f} of {len(marks)}")
    share = sum(right["mixed"]) / len(right["mixed"])
    header = ("In a crowded store", "Share")
    row = ("Right first: feeling", f"{share:.2f}")
    figures.publish("crowded", "make bench-mixed DATA=FOLDER", header, [row])


if __name__ == "__main__":
    main()
