"""What recall loses in a crowded store: six people's histories and the transcripts, as one user.

    PYTHONPATH=training python benchmarks/mixed.py DATA OUT

Each history is read and asked with the weights in OUT that never saw that person.
"""

import argparse
import tarfile
from datetime import datetime
from pathlib import Path

from real import people, rows
from store import filled, never_saw

from affectgraph.evaluation.recall_set import FEELING_KINDS
from affectgraph.memory.wiring import parts_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    data, out = vars(parser.parse_args()).values()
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


if __name__ == "__main__":
    main()
