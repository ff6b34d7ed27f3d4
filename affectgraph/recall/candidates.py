"""Fetch a bounded pool of segments that might answer a query, as arrays."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from affectgraph.errors import ModelError
from affectgraph.graph import search
from affectgraph.graph.reads import Reads
from affectgraph.model.recall import Intent
from affectgraph.model.scenarios import POINT, SAID, Array, StoredPersona, Tally, unpack
from affectgraph.model.text import has_chinese, terms
from affectgraph.recall.labels import label_weights, labels_of

# Up to this many segments are all read, so a small memory's answer is exact.
SCAN_ALL = 400
_BY_KEYWORD, _BY_VECTOR, _BY_FEELING, _BY_TIME = 60, 30, 15, 60
_MOST_TERMS = 64

Indexes = NDArray[np.intp]


@dataclass(frozen=True)
class Pool:
    """Scenarios, their candidate segments, and those segments' points, each in a row."""

    scenarios: list[search.Candidate]
    tallies: list[Tally]
    terms: list[str]
    topic_terms: int
    """The first so many terms are the topic's. The rest are the feeling's words."""

    persona: StoredPersona

    scenario_of: Indexes
    numbers: Indexes
    lengths: Array
    counts: Array

    segment_of: Indexes
    points: NDArray[Any]
    cosines: Array
    segment_cosines: Array


def is_small(persona: StoredPersona, *, cold: bool) -> bool:
    return persona.segments + cold * persona.cold <= SCAN_ALL


def _query_terms(intent: Intent) -> tuple[list[str], int]:
    topic = list(dict.fromkeys(terms(intent.topic)))[:_MOST_TERMS]
    words = [t for t in terms(intent.feeling_words) if len(t) > 1 or not has_chinese(t)]
    return list(dict.fromkeys(topic + words)), len(topic)


def fetch(
    reads: Reads,
    intent: Intent,
    vector: Array | None,
    persona: StoredPersona,
    limit: int,
    leave_out: Collection[str],
    *,
    cold: bool,
    ids: list[str] | None = None,
) -> list[search.Candidate]:
    """With `ids`, only those scenarios."""
    wanted, _ = _query_terms(intent)
    labels = labels_of(label_weights([name for stage in intent.arc for name in stage]), 0.6)[:3]
    window = (
        intent.since.timestamp() if intent.since else 0.0,
        intent.until.timestamp() if intent.until else search.ALL_TIME[1],
    )
    small = is_small(persona, cold=cold)
    scale = max(limit / 10, 5 if intent.strict else 1)
    dated = not small and (intent.since or intent.until)
    sources = search.Sources(
        terms=wanted,
        by_keyword=0 if small else int(_BY_KEYWORD * scale),
        vector=None if vector is None else vector.tolist(),
        by_vector=0 if small else int(_BY_VECTOR * scale),
        labels=labels,
        by_feeling=0 if small else int(_BY_FEELING * scale * (1 if intent.topic else 3)),
        recent=2 * SCAN_ALL if small else int(_BY_TIME * scale) * bool(dated or not intent.topic),
        recent_in=window if dated else search.ALL_TIME,
        within=window if "window" in intent.strict else search.ALL_TIME,
    )
    endings = (
        None if "solved" not in intent.strict else ["resolved" if intent.solved else "unresolved"]
    )
    filters = search.Filters(
        intent.domain, intent.within, intent.client, intent.file, endings, ids=ids
    )
    asks_of_all = intent.order or (not intent.topic and (intent.solved is not None or intent.shows))
    if any(filters) or (asks_of_all and not small):
        return search.narrowed(
            reads,
            sources._replace(recent=max(2 * SCAN_ALL if small else SCAN_ALL, 3 * limit, 1)),
            filters._replace(exclude=sorted(leave_out)),
            persona.width,
            cold=cold,
            oldest=intent.order == "first" if intent.order else None,
        )
    more = len(leave_out) * 4 * (not small)  # so that leaving them out costs no other its place
    limits = ("by_keyword", "by_vector", "by_feeling", "recent")
    sources = sources._replace(
        **{n: getattr(sources, n) + more for n in limits if getattr(sources, n)}
    )
    found = search.candidates(reads, sources, persona, cold=cold)
    return [row for row in found if row.id not in leave_out]


def pool_of(
    found: list[search.Candidate], intent: Intent, vector: Array | None, persona: StoredPersona
) -> Pool:
    rows, (wanted, topic_terms) = sorted(found, key=lambda row: row.id), _query_terms(intent)
    segments = [(i, *s) for i, row in enumerate(rows) for s in row.segments]
    scenario_of, numbers, lengths, counts, points, vectors = (
        list(zip(*segments, strict=True)) or [()] * 6
    )
    sizes = [len(packed) // POINT.itemsize for packed in points]
    segment_of = np.repeat(np.arange(len(sizes)), sizes)
    cosines = np.zeros(len(segment_of), dtype=np.float32)
    segment_cosines = np.zeros(len(sizes), dtype=np.float32)
    rows_of_points = np.frombuffer(b"".join(points), POINT)
    texts = np.flatnonzero(rows_of_points["kind"] <= SAID)
    packed = b"".join(vectors)
    if vector is not None and len(packed) != len(texts) * len(vector):
        raise ModelError(
            f"Some stored vectors are not {len(vector)} wide, as this encoder's are. "
            "Run `affectgraph reindex`."
        )
    if vector is not None and packed:
        directions = unpack(packed, len(vector))
        cosines[texts] = directions @ vector
        filled, starts = np.unique(segment_of[texts], return_index=True)
        sums = np.add.reduceat(directions, starts)
        segment_cosines[filled] = sums @ vector / np.maximum(np.linalg.norm(sums, axis=1), 1e-9)
    return Pool(
        scenarios=rows,
        tallies=[row.tally for row in rows],
        terms=wanted,
        topic_terms=topic_terms,
        persona=persona,
        scenario_of=np.array(scenario_of, dtype=np.intp),
        numbers=np.array(numbers, dtype=np.intp),
        lengths=np.array(lengths, dtype=np.float32),
        counts=np.array(counts, dtype=np.float32).reshape(len(sizes), len(wanted)),
        segment_of=segment_of,
        points=rows_of_points,
        cosines=cosines,
        segment_cosines=segment_cosines,
    )


def largest(values: Array, groups: Indexes, size: int) -> Array:
    """The largest value in each group, or 0."""
    result = np.zeros(size, dtype=np.float32)
    np.maximum.at(result, groups, values)
    return result


def total(values: Array, groups: Indexes, size: int) -> Array:
    result = np.zeros((size, *values.shape[1:]), dtype=np.float32)
    np.add.at(result, groups, values)
    return result
