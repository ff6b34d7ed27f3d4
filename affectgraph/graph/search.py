"""The queries of recall: candidates, paths, and what to show of a hit."""

import logging
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from affectgraph.errors import StorageError
from affectgraph.graph.codec import inflate, inflate_edge
from affectgraph.graph.reads import Reads, View
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Edge, Emotion, Event, Gap
from affectgraph.model.recall import Neighbour
from affectgraph.model.scenarios import Ending, StoredPersona, StoredScenario, Tally, felt_term
from affectgraph.model.text import short_path
from affectgraph.model.topics import Fix, StoredTopic, Trouble

_DAY = 86_400
_FOREVER = 1e12
_NEARLY_ALL = 0.9
Window = tuple[float, float]
ALL_TIME: Window = (0.0, _FOREVER)


class Sources(NamedTuple):
    """Where candidates come from, and how many from each. A limit of 0 turns one off.

    `within` filters them all. The `recent` ones are taken from `recent_in`.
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


class Filters(NamedTuple):
    """What a scenario must be. `ids`, if given, are the only ones to look at.

    Among `projects`, "" stands for having none.
    """

    domain: str | None = None
    projects: Sequence[str] | None = None
    client: str | None = None
    file: str | None = None
    endings: list[str] | None = None
    exclude: Sequence[str] = ()
    ids: list[str] | None = None


class Path(NamedTuple):
    """A way along Emotion Edges. `fit` says how near its first edge is to the asked feeling."""

    start: str
    end: str
    onward: bool
    strength: float
    fit: float
    edges: list[Edge]


class Names(NamedTuple):
    """Which of the names in a query the memory knows."""

    client: bool
    file: bool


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
    topics: list[StoredTopic]
    befores: dict[int, Event]


class Troubled(NamedTuple):
    """A topic that had trouble. `shared` holds the places of the asked words that it has."""

    scenario_id: str
    title: str
    at: datetime
    ending: Ending
    vector: bytes
    shared: list[int]
    gap: Gap
    pain: float
    fix: Fix | None


class Troubles(NamedTuple):
    """The likeliest of `total` topics. `holding` counts those that hold each asked word."""

    topics: list[Troubled]
    total: int
    holding: list[int]


def _lucene(
    reads: Reads, persona: StoredPersona, terms: Sequence[str], felt: Sequence[str] = ()
) -> dict[str, str | float]:
    """Two queries for the user's segments with one of `terms`, or else of `felt`. Others score 0.

    Lucene visits every match of `own`. It can skip most matches of `not_others`, but must first
    list the other users' segments. So that is for a store of at most `few_others` segments in all.
    A stub has no emotions in the graph, so its felt terms must find it.
    """
    owner = reads.rows.owner
    either = [f"ag_terms:({' '.join(group)})" for group in (terms, felt) if group]
    wanted = f"+{either[0]} {either[1]}^2" if terms and felt else "".join(either)
    return {
        "own": f"+ag_owner:{owner}^0 {wanted}",  # several times quicker than two required clauses
        "not_others": f"{wanted} -ag_owner:[* TO {owner}}} -ag_owner:{{{owner} TO *]",
        "few_others": persona.segments / _NEARLY_ALL,
    }


def troubles(
    view: View,
    words: list[str],
    vector: list[float],
    exclude: str | None,
    projects: Sequence[str] | None,
) -> Troubles:
    (row,) = view.reads.run(
        "search/troubles",
        width=len(vector),
        words=[f" {word} " for word in words],
        lucene=_lucene(view.reads, view.persona, words),
        vector=vector,
        exclude=exclude or "",
        projects=projects,
        now=view.now.timestamp(),
        each=10,
        limit=3,
    )
    topics = []
    for name, title, at, ending, direction, shared, gap, *runs, own, later in row["topics"]:
        pain = max((Trouble.model_validate_json(run).pain for run in runs if run), default=0)
        fix = Fix.model_validate_json(own or later) if own or later else None
        when, gap = datetime.fromtimestamp(at, UTC), Gap.model_validate_json(gap)
        topics.append(Troubled(name, title, when, ending, direction, shared, gap, pain, fix))
    return Troubles(topics, row["total"], row["holding"])


def candidates(
    reads: Reads, sources: Sources, persona: StoredPersona, *, cold: bool
) -> list[Candidate]:
    felt = list(map(felt_term, sources.labels))
    asked: dict[str, Any] = sources._asdict() | {
        "width": persona.width,
        "terms": [f" {term} " for term in sources.terms],
        "lucene": _lucene(reads, persona, sources.terms, felt),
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
    return _candidates(rows)


def narrowed(
    reads: Reads, sources: Sources, filters: Filters, width: int, *, cold: bool, oldest: bool | None
) -> list[Candidate]:
    """Up to `sources.recent` segments that pass the filters. `oldest` is set to pick by time."""
    asked: dict[str, Any] = filters._asdict() | {
        "file": _ending_of(filters.file),
        "exclude": list(filters.exclude),
        "terms": [f" {term} " for term in sources.terms],
        "felt": [f" {felt_term(label)} " for label in sources.labels],
        "vector": sources.vector,
        "by_nearness": 20 if oldest is None else 0 if sources.terms else 4,
        "since": sources.within[0],
        "until": sources.within[1],
        "direction": 1 if oldest else -1,
    }
    rows = reads.run("search/narrowed", width=width, most=sources.recent, cold=cold, **asked)
    return _candidates(rows[0]["scenarios"])


def _ending_of(file: str | None) -> str | None:
    return file and "/" + short_path(file)


def names(reads: Reads, client: str | None, file: str | None) -> Names:
    return Names(**reads.run("search/names", client=client, file=_ending_of(file))[0])


def walk(reads: Reads, ids: list[str], feeling: tuple[float, float] | None) -> list[Path]:
    rows = reads.run("search/walk", ids=ids, feeling=feeling and list(feeling))[0]["paths"]
    paths = (Path(**row | {"edges": list(map(inflate_edge, row["edges"]))}) for row in rows)
    return sorted(paths, key=lambda path: (path.start, path.end, -path.strength))


def _candidates(rows: list[Any]) -> list[Candidate]:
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
        topics = [inflate(StoredTopic, topic) for topic in row["topics"]]
        befores = {e["position"]: inflate(Event, e["before"]) for e in row["events"] if e["before"]}
        try:
            for bundle in reads.bundles([scenario.id]) if scenario.cold else ():
                events, path = _from_the_file(bundle, positions[scenario.id])
                topics, befores = bundle.topics, _befores(bundle, events)
        except StorageError as error:
            logging.getLogger("affectgraph").warning("A hit has no evidence. %s", error)
        sides = (
            [Neighbour(**e) for e in row["edges"] if e["outgoing"] == out] for out in (False, True)
        )
        next_ones = (e for e in row["edges"] if e["outgoing"] and e["relation"] == "continues")
        solved = any(edge["ending"] == "resolved" for edge in next_ones)
        found[scenario.id] = Shown(
            scenario, events, path, next(sides), next(sides), solved, topics, befores
        )
    return found


def _befores(bundle: Bundle, events: list[Event]) -> dict[int, Event]:
    said = [e for e in bundle.events if e.kind == "message" and e.role != "tool"]
    return {e.position: other for e in events for other in said if other.position < e.position}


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
