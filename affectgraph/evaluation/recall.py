"""Score recall on a recall set, beside the baselines. Ranking and refusals are reported apart."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from affectgraph.errors import FormatError
from affectgraph.evaluation.baselines import Baselines
from affectgraph.evaluation.metrics import Share, first_hit
from affectgraph.evaluation.recall_set import Query
from affectgraph.memory import Memory
from affectgraph.memory.wiring import parts_of
from affectgraph.model.base import Record
from affectgraph.model.recall import Hit
from affectgraph.write.jobs import Progress
from affectgraph.write.prepare import text_to_encode

_DEPTH = 10
PRODUCT = "affectgraph"
_ABLATIONS = ("no edges", "no paths", "no feeling")


class Scores(Record):
    """How well one system ranked one group of queries."""

    hit_at_1: Share
    hit_at_5: Share
    mrr: float


class RecallReport(Record):
    """The scores by group of queries, then by system. `misses` are ours, at rank 1."""

    ranking: dict[str, dict[str, Scores]]
    unanswerable_refused: Share
    answerable_refused: Share
    misses: list[str]


def baselines_of(memory: Memory) -> Baselines:
    """Index a user's scenarios for the baselines."""
    sections = [memory.scenario(s.id, now=s.last_at) for s in memory.scenarios(limit=100_000)]
    if not sections:
        raise FormatError(f"The set has queries for the user {memory.user!r}, and no episodes.")
    said = {
        s.id: [e for e in s.events if e.role != "tool" or not e.data.get("routine")]
        for s in sections
    }
    texts = {i: " ".join(f"{e.name or ''} {e.text}" for e in events) for i, events in said.items()}
    encoded = {i: list(filter(None, map(text_to_encode, events))) for i, events in said.items()}
    return Baselines(parts_of(memory).engine.encoder, texts, encoded)


def _recall(memory: Memory, query: Query, system: str) -> list[Hit]:
    """Run a query on the product, or on one of its ablations."""
    parts_of(memory).search.edges = system not in ("no edges", "no paths")
    intent = memory.understand(query.query, now=query.now)
    if system == "no paths" and intent.arc:
        unordered = tuple(name for stage in intent.arc for name in stage)
        intent = intent.model_copy(update={"arc": (unordered,)})
    if system == "no feeling":
        blind = {"arc": (), "avoid": (), "solved": None, "feeling_words": "", "shows": None}
        intent = intent.model_copy(update={"topic": query.query, **blind})
    return memory.recall(intent, limit=_DEPTH, min_score=0, now=query.now)


def evaluate_recall(
    memory: Memory,
    episodes: Sequence[Path],
    queries: Sequence[Query],
    *,
    ablate: bool,
    progress: Progress,
) -> RecallReport:
    """Import the episodes into `memory`, which must be a scratch one, and score the queries."""
    report = memory.import_files(episodes, keep_users=True, progress=progress)
    if fault := next((entry for entry in report.skipped if entry.error), None):
        raise FormatError(f"{fault.path}: {fault.reason}.")
    baselines: dict[str, Baselines] = {}
    ranks: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    refused: dict[bool, list[bool]] = {True: [], False: []}
    misses = []
    systems = (PRODUCT, *_ABLATIONS) if ablate else (PRODUCT,)
    for number, query in enumerate(queries):
        progress("Asking", number, len(queries))
        own = memory.for_user(query.user)
        hits = {system: _recall(own, query, system) for system in systems}
        refused[bool(query.relevant)].append(not any(hit.fits for hit in hits[PRODUCT]))
        if not query.relevant:
            continue
        if query.user not in baselines:
            baselines[query.user] = baselines_of(own)
        rankings = {name: [hit.scenario_id for hit in found] for name, found in hits.items()}
        rankings |= baselines[query.user].rankings(query.query, _DEPTH)
        for name, ranking in rankings.items():
            for group in query.groups:
                ranks[group][name].append(first_hit(ranking, query.relevant))
        if ranks["all"][PRODUCT][-1] > 1:
            misses.append(query.query)
    return RecallReport(
        ranking={g: {n: _scores(r) for n, r in ranks[g].items()} for g in sorted(ranks)},
        unanswerable_refused=Share.of(refused[False]),
        answerable_refused=Share.of(refused[True]),
        misses=misses,
    )


def _scores(ranks: Sequence[float]) -> Scores:
    return Scores(
        hit_at_1=Share.of([rank <= 1 for rank in ranks]),
        hit_at_5=Share.of([rank <= 5 for rank in ranks]),
        mrr=sum(1 / rank for rank in ranks) / len(ranks),
    )
