"""Fetch a bounded pool of segments that might answer a query, as arrays."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from affectgraph.graph.codec import Row, inflate
from affectgraph.graph.connection import Tx
from affectgraph.model.recall import Intent
from affectgraph.model.scenarios import StoredPersona
from affectgraph.model.segments import MOMENT, SAID, felt_term, unpack
from affectgraph.reading.layers import Array
from affectgraph.reading.terms import has_chinese, terms
from affectgraph.recall.wishes import labels_of, wish

# Up to this many segments are all read, so a small memory's answer is exact.
SCAN_ALL = 400
_BY_KEYWORD, _BY_VECTOR, _BY_FEELING, _BY_TIME = 60, 30, 15, 60
_MOST_TERMS = 64
_FOREVER = 1e12

Indexes = NDArray[np.intp]


@dataclass(frozen=True)
class Pool:
    """Scenarios, their candidate segments, and those segments' moments, each in a row."""

    scenarios: list[Row]
    tallies: list[dict[str, Any]]
    terms: list[str]
    topic_terms: int
    """The first so many terms are the topic's. The rest are the feeling's words."""
    persona: StoredPersona
    """As it was when the pool was fetched."""

    scenario_of: Indexes
    numbers: Indexes
    lengths: Array
    counts: Array

    segment_of: Indexes
    moments: NDArray[Any]
    cosines: Array
    segment_cosines: Array


def is_small(persona: StoredPersona, *, cold: bool) -> bool:
    return persona.segments + cold * persona.cold <= SCAN_ALL


def _query_terms(intent: Intent) -> tuple[list[str], int]:
    topic = list(dict.fromkeys(terms(intent.topic)))[:_MOST_TERMS]
    words = [t for t in terms(intent.feeling_words) if len(t) > 1 or not has_chinese(t)]
    return list(dict.fromkeys(topic + words)), len(topic)


def fetch(
    tx: Tx,
    intent: Intent,
    vector: Array | None,
    persona: StoredPersona,
    limit: int,
    leave_out: Collection[str],
    *,
    cold: bool,
) -> Pool:
    wanted, topic_terms = _query_terms(intent)
    labels = labels_of(wish([name for stage in intent.arc for name in stage]), 0.6)[:3]
    window = (
        intent.since.timestamp() if intent.since else 0.0,
        intent.until.timestamp() if intent.until else _FOREVER,
    )
    since, until = window if "window" in intent.strict else (0.0, _FOREVER)
    small = is_small(persona, cold=cold)
    narrow = intent.domain or intent.strict or intent.order
    scale = max(limit / 10, 5 if narrow else 1)
    dated = not small and (intent.since or intent.until)
    felt = " ".join(f"ag_terms:{felt_term(label)}^2" for label in labels)
    # A stub has no emotions in the graph, so its felt terms must find it.
    required = f"+ag_terms:({' '.join(wanted)}) {felt}" if wanted else f"+({felt})"
    run = partial(
        tx.run,
        width=persona.width,
        terms=[f" {term} " for term in wanted],
        lucene=f"+ag_owner:{tx.rows.owner}^0 {required}",
        by_keyword=0 if small or not (wanted or felt) else int(_BY_KEYWORD * scale),
        vectors=[] if small or vector is None else [vector.tolist()],
        by_vector=int(_BY_VECTOR * scale),
        labels=[] if small else labels,
        by_feeling=int(_BY_FEELING * scale * (1 if intent.topic else 3)),
        recent=2 * SCAN_ALL if small else int(_BY_TIME * scale) * bool(dated or not intent.topic),
        # A segment may end a little after the window that it begins in.
        **{"from": window[0] if dated else 0.0, "to": (window[1] if dated else _FOREVER) + 86_400},
        to_vector=until + 86_400,
        since=since,
        until=until,
        domain=intent.domain,
    )
    (found,) = run("recall/candidates")
    rows = found["scenarios"] + (run("recall/cold_candidates")[0]["scenarios"] if cold else [])
    rows = sorted((row for row in rows if row["id"] not in leave_out), key=lambda row: row["id"])
    return _as_pool(
        rows, wanted, topic_terms, vector, inflate(StoredPersona, found["persona"] or {})
    )


def _as_pool(
    rows: list[Row],
    wanted: list[str],
    topic_terms: int,
    vector: Array | None,
    persona: StoredPersona,
) -> Pool:
    segments = [(i, *s) for i, row in enumerate(rows) for s in sorted(row.pop("segments"))]
    scenario_of, numbers, lengths, counts, moments, vectors = (
        list(zip(*segments, strict=True)) or [()] * 6
    )
    sizes = [len(packed) // MOMENT.itemsize for packed in moments]
    segment_of = np.repeat(np.arange(len(sizes)), sizes)
    cosines = np.zeros(len(segment_of), dtype=np.float32)
    segment_cosines = np.zeros(len(sizes), dtype=np.float32)
    rows_of_moments = np.frombuffer(b"".join(moments), MOMENT)
    texts = np.flatnonzero(rows_of_moments["kind"] <= SAID)
    packed = b"".join(vectors)
    if vector is not None and len(packed) == len(texts) * len(vector) > 0:
        directions = unpack(packed, len(vector))
        cosines[texts] = directions @ vector
        filled, starts = np.unique(segment_of[texts], return_index=True)
        sums = np.add.reduceat(directions, starts)
        segment_cosines[filled] = sums @ vector / np.maximum(np.linalg.norm(sums, axis=1), 1e-9)
    return Pool(
        scenarios=rows,
        tallies=[from_json(row["tally"]) for row in rows],
        terms=wanted,
        topic_terms=topic_terms,
        persona=persona,
        scenario_of=np.array(scenario_of, dtype=np.intp),
        numbers=np.array(numbers, dtype=np.intp),
        lengths=np.array(lengths, dtype=np.float32),
        counts=np.array(counts, dtype=np.float32).reshape(len(sizes), len(wanted)),
        segment_of=segment_of,
        moments=rows_of_moments,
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
