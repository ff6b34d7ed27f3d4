"""The peers on the test people's queries: `make bench-peers-people DATA=...`.

Each peer stores every message, with affectgraph's encoder and no language model. Neither refuses.
"""

import argparse
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

import figures
import people
import real
from peers import Embedder, EmotionalMemory, Mem0

from affectgraph.evaluation import Written
from affectgraph.evaluation.recall_set import FEELING_KINDS

PEERS = {"mem0": Mem0, "emotional-memory": EmotionalMemory}
ENCODED = 1200  # characters, as many as affectgraph encodes of a reply


def messages_of(data: Path, person: str) -> list[Written]:
    return [
        Written(
            id=f"{one['id']}/{number}",
            scenario=one["id"],
            domain="coding",
            role=message["role"],
            is_error=False,
            text=message["content"][:ENCODED],
            at=datetime.fromisoformat(message["timestamp"]),
        )
        for one in real.episodes(data, person)
        for number, message in enumerate(one["messages"])
        if message["role"] in ("user", "assistant") and message["content"].strip()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    marks, embedder = defaultdict(list), Embedder()
    for person in people.TEST:
        said = messages_of(data, person)
        ready = {one.text: embedder.embed(one.text) for one in said}
        now = max(one.at for one in said) + timedelta(days=20)
        for name, kind in PEERS.items():
            peer = kind(person)
            peer.embedder.ready = ready
            for one in said:
                peer.write(one)
            for query in people.queries(person):
                if query["relevant"] and query["kind"] in FEELING_KINDS:
                    found = peer.recall(query["query"], now, 3)
                    right = [hit.scenario in query["relevant"] for hit in found]
                    marks[name].append((any(right[:1]), any(right)))
    rows = [
        (name, *(f"{sum(column) / len(own):.2f}" for column in zip(*own, strict=True)), len(own))
        for name, own in marks.items()
    ]
    header = ("Peer", "Feeling: right first", "Feeling: in the first three", "n")
    figures.publish("peers-people", "make bench-peers-people DATA=FOLDER", header, rows)


if __name__ == "__main__":
    main()
