"""The queries of recall: candidates, paths, and what to show of a hit."""

import logging
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from affectgraph.errors import StorageError
from affectgraph.graph.codec import inflate
from affectgraph.graph.reads import Reads
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Emotion, Event
from affectgraph.model.recall import Neighbour
from affectgraph.model.scenarios import Ending, StoredScenario, Tally
from affectgraph.model.segments import felt_term

_DAY = 86_400
_FOREVER = 1e12
Window = tuple[float, float]
ALL_TIME: Window = (0.0, _FOREVER)


class Sources(NamedTuple):
    """Where candidates come from, and how many from each. A limit of 0 turns one off.

    `within` and `domain` filter them all. The `recent` ones are taken from `recent_in`.
    """

    terms: list[str]
    by_keyword: int
    vector: list[float] | None
    by_vector: int
    labels: list[str]
    by_feeling: int
    recent: int
    recent_in: Window
    within: Window
    domain: str | None


class CandidateSegment(NamedTuple):
    """`length` is that of its terms, and `counts` says how often each asked term occurs."""

    number: int
    length: int
    counts: list[int]
    points: bytes
    vectors: bytes


class Candidate(NamedTuple):
    """A scenario with those of its segments that might answer a query."""

    id: str
    opened_at: float
    last_at: float
    ending: Ending
    type: str
    tally: Tally
    segments: list[CandidateSegment]


class Arc(NamedTuple):
    """How well a path between two emotions fits a query, and the ids of those two."""

    fit: float
    ends: list[str]


class Shown(NamedTuple):
    """What a hit shows: some events, the emotions around them, and the edges in and out."""

    scenario: StoredScenario
    events: list[Event]
    path: list[Emotion]
    led_in: list[Neighbour]
    came_after: list[Neighbour]
    solved_next: bool


def candidates(reads: Reads, sources: Sources, width: int, *, cold: bool) -> list[Candidate]:
    felt = " ".join(f"ag_terms:{felt_term(label)}^2" for label in sources.labels)
    # A stub has no emotions in the graph, so its felt terms must find it.
    required = f"+ag_terms:({' '.join(sources.terms)}) {felt}" if sources.terms else f"+({felt})"
    asked: dict[str, Any] = sources._asdict() | {
        "width": width,
        "terms": [f" {term} " for term in sources.terms],
        "lucene": f"+ag_owner:{reads.rows.owner}^0 {required}",
        "by_keyword": sources.by_keyword if sources.terms or felt else 0,
        "labels": sources.labels if sources.by_feeling else [],
        "vectors": [sources.vector] if sources.vector and sources.by_vector else [],
        "by_vector": max(sources.by_vector, 1),
        "since": sources.within[0],
        "until": sources.within[1],
        # A segment may end a little after the window that it begins in.
        "from": sources.recent_in[0],
        "to": sources.recent_in[1] + _DAY,
        "to_vector": sources.within[1] + _DAY,
    }
    for name in ("vector", "recent_in", "within"):
        del asked[name]
    rows = reads.run("search/candidates", **asked)[0]["scenarios"]
    rows += reads.run("search/cold_candidates", **asked)[0]["scenarios"] if cold else []
    return [
        Candidate(
            **row
            | {"tally": Tally.model_validate_json(row["tally"])}
            | {"segments": [CandidateSegment(*segment) for segment in sorted(row["segments"])]}
        )
        for row in rows
    ]


def arcs(
    reads: Reads,
    ids: list[str],
    first: tuple[list[str], list[float]],
    last: tuple[list[str], list[float]],
    agent: float,
    across: Mapping[str, float],
) -> dict[str, Arc]:
    """Each scenario's best path. An end is the labels that it may have, and their weights."""
    ends = {"first_labels": first[0], "first": first[1], "last_labels": last[0], "last": last[1]}
    rows = reads.run("search/arcs", ids=ids, agent=agent, across=across, **ends)
    return {row["id"]: Arc(row["fit"], row["ends"]) for row in rows}


def last_felt(reads: Reads, now: datetime) -> StoredScenario | None:
    """The scenario most recently active by `now` that has an emotion."""
    rows = reads.run("search/last_felt", now=now.timestamp())
    return inflate(StoredScenario, rows[0]["scenario"]) if rows else None


def shown(reads: Reads, hits: Sequence[tuple[str, list[int], list[str]]]) -> dict[str, Shown]:
    """A hit is a scenario's id, the positions of the events to quote, and the ends of its arc."""
    found, positions = {}, {name: places for name, places, _ in hits}
    asked = [dict(zip(("id", "positions", "ends"), hit, strict=True)) for hit in hits]
    for row in reads.run("search/shown", hits=asked):
        scenario = inflate(StoredScenario, row["scenario"])
        events = [inflate(Event, event) for event in row["events"]]
        path = [inflate(Emotion, emotion) for emotion in row["path"]]
        try:
            for bundle in reads.bundles([scenario.id]) if scenario.cold else ():
                events, path = _from_the_file(bundle, positions[scenario.id])
        except StorageError as error:
            logging.getLogger("affectgraph").warning("A hit has no evidence. %s", error)
        sides = (
            [Neighbour(**e) for e in row["edges"] if e["outgoing"] == out] for out in (False, True)
        )
        next_ones = (e for e in row["edges"] if e["outgoing"] and e["relation"] == "continues")
        solved = any(edge["ending"] == "resolved" for edge in next_ones)
        found[scenario.id] = Shown(scenario, events, path, next(sides), next(sides), solved)
    return found


def _from_the_file(bundle: Bundle, positions: list[int]) -> tuple[list[Event], list[Emotion]]:
    """What the query would have chosen, had the scenario been hot."""
    emotions = bundle.emotions
    anchor = min(
        range(len(emotions)), key=lambda i: abs(emotions[i].position - positions[0]), default=0
    )
    return [event for event in bundle.events if event.position in positions], [
        emotion
        for i, emotion in enumerate(emotions)
        if abs(i - anchor) <= 2 or i == len(emotions) - 1 or emotion.position in positions
    ]
