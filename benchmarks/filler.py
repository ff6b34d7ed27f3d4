"""Large histories for the benchmarks.

360 short conversations are really imported. The rest are copies of those with other ids, times and
ticket numbers, and with perturbed vectors, stored in bulk.
"""

import json
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice, pairwise, product
from pathlib import Path

import numpy as np

from affectgraph import Memory
from affectgraph.graph import bundles
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Edge
from affectgraph.model.scenarios import DERIVED, pack, unpack
from affectgraph.model.signals import LogEntry
from affectgraph.write.prepare import Preparer
from affectgraph.write.writer import Writer

NOW = datetime(2026, 1, 1, tzinfo=UTC)
SUBJECTS = """login page, payment webhook, search index, image upload, nightly backup, email queue,
user profile, order export, mobile layout, audit log, rate limiter, session cookie, price import,
admin dashboard, chat widget, invoice template, map view, video player, calendar sync, tax report,
password reset, product feed, shipping label, team invite, data warehouse, release script,
error tracker, feature flag, help centre, coupon code""".replace("\n", " ").split(", ")
REQUESTS = ("Fix the {}.", "Make the {} faster.", "Write tests for the {}.")
ENDINGS = (
    "Now commit it.",
    "Open a pull request next.",
    "That's wrong, it is still broken. So frustrating.",
    "Great, that works perfectly. Thank you!",
)
# Each is one real scenario among the filler: how it was asked for, and what was said.
NEEDLES = {
    "the infuriating printer driver": "The printer driver crashed again. I am furious.",
    "when I was worried about the hospital scan": "I'm so worried about tomorrow's hospital scan.",
    "the embarrassing wedding speech": "I botched my wedding speech. It was mortifying.",
    "sad about the old piano": "We sold grandmother's piano today and I feel so sad.",
    "relieved about the mortgage": "The mortgage was approved at last. What a relief.",
    "让我很生气的快递": "快递又把包裹弄丢了，气死我了。",
    "pruning the apple tree": "When should I prune an apple tree?",
    "converting the bicycle to a single gear": "How do I convert my bicycle to one gear?",
}
_WIDTH, _NOISE, _BATCH = 384, 0.02, 500


def import_talks(memory: Memory, talks: dict[str, list[str]], apart: timedelta) -> None:
    """Each talk is its turns, the user's first. The last talk is a day before NOW."""
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "talks.jsonl").open("w") as file:
            for number, (name, turns) in enumerate(talks.items()):
                at = (NOW - timedelta(1) - apart * (len(talks) - number)).isoformat()
                messages = [
                    {"role": ("user", "assistant")[i % 2], "content": text, "timestamp": at}
                    for i, text in enumerate(turns)
                ]
                print(json.dumps({"id": name, "messages": messages}), file=file)
        memory.import_files(folder)


def templates(memory: Memory) -> list[Bundle]:
    talks = {
        f"t{number}": [request.format(subject), f"I have updated the {subject}.", ending]
        for number, (request, ending, subject) in enumerate(product(REQUESTS, ENDINGS, SUBJECTS))
    }
    import_talks(memory, talks, timedelta(days=1))
    reads = memory._parts.store.reads
    logs = reads.log_of(talks)
    return [b.model_copy(update={"log": logs[b.scenario.id]}) for b in reads.bundles(talks)]


def _logged(entry: LogEntry, name: str, at: datetime, number: int) -> LogEntry:
    """A copy that reached only its domain, or nothing."""
    home = tuple(r for r in entry.reached[:1] if r.node == f"d:{entry.domain}")
    own = {"scenario_id": name, "at": at, "event_id": f"{name}e2", "number": number}
    return entry.model_copy(
        update=own | {"reached": home, "moved": entry.moved[: 4 + 4 * len(home)]}
    )


def copies(originals: list[Bundle], count: int, first: int = 0) -> Iterator[Bundle]:
    """Spread evenly over the five years that end a hundred days before NOW."""
    rng = np.random.default_rng(first)
    for number in range(first, first + count):
        old, name = originals[rng.integers(len(originals))], f"f{number}"
        at = NOW - timedelta(days=100 + 1825 * (1 - (number - first) / count))
        own = {"scenario_id": name, "at": at}
        segment = old.segments[0]
        vectors = unpack(segment.vectors, _WIDTH)
        vectors += rng.normal(0, _NOISE, vectors.shape)
        changes = {"vectors": b"".join(map(pack, vectors)), "started_at": at, "ended_at": at}
        changes |= {"scenario_id": name, "terms": f"{segment.terms} ticket{number} "}
        left = old.scenario.last_emotion and old.scenario.last_emotion.model_copy(
            update={"id": f"{name}m0"}
        )
        yield old.with_scenario(
            id=name, opened_at=at, last_at=at, touched_at=at, last_emotion=left
        ).model_copy(
            update={
                "events": [
                    e.model_copy(update=own | {"id": f"{name}e{e.position}"}) for e in old.events
                ],
                "emotions": [
                    m.model_copy(
                        update=own | {"id": f"{name}m{i}", "event_id": f"{name}e{m.position}"}
                    )
                    for i, m in enumerate(old.emotions)
                ],
                "segments": [segment.model_copy(update=changes)],
                "topics": [
                    t.model_copy(update={"scenario_id": name, "started_at": at, "ended_at": at})
                    for t in old.topics
                ],
                "log": [_logged(e, name, at, 8 * number + i) for i, e in enumerate(old.log)],
                "edges": [],
            }
        )


def _store(batch: list[Bundle], preparer: Preparer, writer: Writer) -> None:
    ledger = writer.ledger
    ledger.change_persona(encoder=preparer.encoder.name, width=_WIDTH)
    ledger.change_persona(derived=DERIVED, reader=preparer.reader_name)
    for bundle in batch:
        writer.need_domain(bundle.scenario.domain)
    bundles.add(ledger, batch)
    ledger.count(signals=8 * len(batch))
    for earlier, later in pairwise(batch):
        if left := earlier.scenario.last_emotion:
            ends = {"source": earlier.scenario.id, "target": later.scenario.id}
            carried = left.model_dump(exclude={"id"}) | {"weight": abs(left.valence)}
            ledger.add_edge(Edge(relation="transition", **ends, **carried))


def fill(
    memory: Memory, originals: list[Bundle], count: int, *, needles: bool = True, first: int = 0
) -> Memory:
    made = copies(originals, count - needles * len(NEEDLES), first)
    while batch := list(islice(made, _BATCH)):
        memory._parts.writes.transact([], partial(_store, batch, memory._engine.preparer))
    if needles:
        import_talks(memory, {query: [text] for query, text in NEEDLES.items()}, timedelta(days=2))
    return memory


def questions() -> list[tuple[str, str]]:
    """Each query, and what the right first hit's id or title holds. Half ask for a needle."""
    forms = (
        "that frustrating work on the {}",
        "making the {} faster",
        "when I was pleased with the {}",
    )
    common = [(forms[i % 3].format(subject), subject) for i, subject in enumerate(SUBJECTS[:8])]
    return [
        pair
        for pairs in zip(zip(NEEDLES, NEEDLES, strict=True), common, strict=True)
        for pair in pairs
    ]


def rules(count: int) -> list[str]:
    asked = """test, document, profile, back up, lint, review, benchmark, log, version, cache,
    monitor, encrypt, validate, translate, simplify, paginate, audit""".replace("\n", " ").split(
        ","
    )
    triples = islice(product(("when you change it", "on Fridays"), asked, SUBJECTS), count)
    return [f"Always {verb.strip()} the {subject} {when}." for when, verb, subject in triples]
