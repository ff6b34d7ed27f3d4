"""The queries of recall: candidates, paths, precedents, and what to show of a hit."""

import logging
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from affectgraph.errors import StorageError
from affectgraph.graph.codec import inflate, inflate_edge
from affectgraph.graph.reads import Reads, View
from affectgraph.model.events import Edge, Emotion, Event, Gap
from affectgraph.model.recall import Intent, Neighbour
from affectgraph.model.scenarios import Ending, StoredScenario, Tally, felt_term
from affectgraph.model.text import short_path
from affectgraph.model.topics import Fix, StoredTopic, Trouble

_DAY = 86_400
_NEARLY_ALL = 0.9
_POOL = 600
Window = tuple[float, float]
ALL_TIME: Window = (0.0, 1e12)


class SegmentQuery(NamedTuple):
    """What to look for in segments. Only those `within` the window are returned."""

    terms: list[str]
    labels: list[str]
    vector: list[float] | None
    within: Window = ALL_TIME


class SourceLimits(NamedTuple):
    """How many candidates to take from each source. The `recent` ones come from `recent_in`."""

    by_keyword: int = 0
    by_vector: int = 0
    by_feeling: int = 0
    recent: int = 0
    recent_in: Window = ALL_TIME


class EdgePath(NamedTuple):
    """A path along Emotion Edges. `fit` says how near its first edge is to the asked feeling."""

    start: str
    end: str
    onward: bool
    strength: float
    fit: float
    edges: list[Edge]


class Candidate(NamedTuple):
    """A scenario with those of its segments that might answer a query.

    A segment is its number, the length of its terms, how often each asked term occurs, its packed
    rows, its packed vectors and whether it is a note's.
    """

    id: str
    opened_at: float
    last_at: float
    ending: Ending
    type: str
    tally: Tally
    segments: list[tuple[int, int, list[int], bytes, bytes, bool]]


class Arc(NamedTuple):
    """How well a path between two emotions fits a query, and the ids of those two."""

    fit: float
    ends: list[str]


class HitDetails(NamedTuple):
    """What a hit shows. `previous` has the turn before each of the `events`, by position."""

    scenario: StoredScenario
    events: list[Event]
    previous: dict[int, Event]
    path: list[Emotion]
    topics: list[StoredTopic]
    led_in: list[Neighbour]
    came_after: list[Neighbour]
    solved_next: bool


class TroubledTopic(NamedTuple):
    """A topic that had trouble. `shared` holds the indexes of the asked words that it has."""

    scenario_id: str
    title: str
    at: datetime
    ending: Ending
    vector: bytes
    shared: list[int]
    gap: Gap
    pain: float
    fix: Fix | None


def _lucene(view: View, terms: Sequence[str], felt: Sequence[str] = ()) -> dict[str, str | float]:
    """Build two Lucene queries for the user's segments that have one of `terms`, or of `felt`.

    Lucene visits every match of `own`. It can skip most matches of `not_others`, but must first
    list the other users' segments. So that is for a store of at most `few_others` segments in all.
    A stub has no emotions in the graph, so its felt terms must find it.
    """
    owner = view.reads.rows.owner
    either = [f"ag_terms:({' '.join(group)})" for group in (terms, felt) if group]
    wanted = f"+{either[0]} {either[1]}^2" if terms and felt else "".join(either)
    return {
        "own": f"+ag_owner:{owner}^0 {wanted}",  # several times quicker than two required clauses
        "not_others": f"{wanted} -ag_owner:[* TO {owner}}} -ag_owner:{{{owner} TO *]",
        "few_others": view.persona.segments / _NEARLY_ALL,
    }


def troubles(
    view: View,
    words: list[str],
    vector: list[float],
    exclude: str | None,
    projects: Sequence[str] | None,
) -> tuple[list[TroubledTopic], int, list[int]]:
    """Return the likeliest troubled topics, how many were compared, and how many have each word."""
    (row,) = view.reads.run(
        "search/troubles",
        width=len(vector),
        words=[f" {word} " for word in words],
        lucene=_lucene(view, words),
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
        gap = Gap.model_validate_json(gap)
        at = datetime.fromtimestamp(at, UTC)
        topics.append(TroubledTopic(name, title, at, ending, direction, shared, gap, pain, fix))
    return topics, row["total"], row["holding"]


def _segments(view: View, name: str, query: SegmentQuery, **parameters: Any) -> list[Candidate]:
    """Run one of the queries that return candidates."""
    (result,) = view.reads.run(
        name,
        width=view.persona.width,
        terms=[f" {term} " for term in query.terms],
        since=query.within[0],
        until=query.within[1],
        **parameters,
    )
    for row in result["scenarios"]:
        row.update(tally=Tally.model_validate_json(row["tally"]), segments=sorted(row["segments"]))
    return [Candidate(**row) for row in result["scenarios"]]


def candidates(
    view: View, query: SegmentQuery, limits: SourceLimits, *, cold: bool
) -> list[Candidate]:
    """Fetch candidates from the indexes: by keyword, vector, feeling and time."""
    felt = list(map(felt_term, query.labels))
    parameters = {
        "lucene": _lucene(view, query.terms, felt),
        "by_keyword": limits.by_keyword if query.terms or felt else 0,
        "labels": query.labels if limits.by_feeling else [],
        "by_feeling": limits.by_feeling,
        "vectors": [query.vector] if query.vector and limits.by_vector else [],
        "by_vector": max(limits.by_vector, 1),
        "recent": limits.recent,
        # A segment may end a little after the window that it begins in.
        "from": limits.recent_in[0],
        "to": limits.recent_in[1] + _DAY,
        "to_vector": query.within[1] + _DAY,
    }
    found = _segments(view, "search/candidates", query, **parameters)
    return found + (_segments(view, "search/cold_candidates", query, **parameters) if cold else [])


def narrowed(
    view: View, query: SegmentQuery, intent: Intent, most: int, ids: list[str] | None, *, cold: bool
) -> list[Candidate]:
    """Fetch the `most` likeliest segments that pass an intent's filters, among `ids` if given."""
    ending = "resolved" if intent.solved else "unresolved"
    is_first = intent.order == "first"
    is_large = view.persona.segments > _POOL and not cold  # else all that pass are compared
    sources = {
        "oldest" if is_first else "latest": True,
        "keywords": is_large and query.terms,
        "vector": is_large and query.vector,
        "stubs": cold,
    }
    return _segments(
        view,
        "search/narrowed",
        query,
        domain=intent.domain,
        projects=intent.within,
        client=intent.client,
        file=_path_suffix(intent.file),
        endings=[ending] if "solved" in intent.strict else None,
        exclude=sorted(intent.exclude),
        ids=ids,
        sources=[name for name, is_on in sources.items() if is_on] if ids is None else ["ids"],
        pool=max(_POOL, most) if is_large else 10**9,
        lucene=_lucene(view, query.terms)["own"],
        felt=[f" {felt_term(label)} " for label in query.labels],
        vector=query.vector,
        by_nearness=20 if not intent.order else 0 if query.terms else 4,
        direction=1 if is_first else -1,
        most=most,
        cold=cold,
    )


def _path_suffix(file: str | None) -> str | None:
    return file and "/" + short_path(file)


def known_names(reads: Reads, client: str | None, file: str | None) -> dict[str, bool]:
    """Return whether some scenario has the `client`, and whether one has the `file`."""
    return reads.run("search/names", client=client, file=_path_suffix(file))[0]


def walk(reads: Reads, ids: list[str], feeling: list[float] | None) -> list[EdgePath]:
    """Return the paths along Emotion Edges from these scenarios."""
    rows = reads.run("search/walk", ids=ids, feeling=feeling)[0]["paths"]
    paths = (EdgePath(**row | {"edges": list(map(inflate_edge, row["edges"]))}) for row in rows)
    return sorted(paths, key=lambda path: (path.start, path.end, -path.strength))


def arcs(
    reads: Reads,
    ids: list[str],
    first: tuple[list[str], list[float]],
    last: tuple[list[str], list[float]],
    agent: float,
    across: Mapping[str, float],
) -> dict[str, Arc]:
    """Return each scenario's best arc. An end is the labels that it may have, and their weights."""
    ends = {"first_labels": first[0], "first": first[1], "last_labels": last[0], "last": last[1]}
    rows = reads.run("search/arcs", ids=ids, agent=agent, across=across, **ends)
    return {row["id"]: Arc(row["fit"], row["ends"]) for row in rows}


def last_felt(reads: Reads, now: datetime) -> StoredScenario | None:
    """Return the scenario most recently active by `now` that has an emotion."""
    rows = reads.run("search/last_felt", now=now.timestamp())
    return inflate(StoredScenario, rows[0]["scenario"]) if rows else None


def details(reads: Reads, hits: Mapping[str, tuple[list[int], list[str]]]) -> dict[str, HitDetails]:
    """Load what to show of scenarios, given each one's positions to quote and its arc's ends."""
    found = {}
    asked = [{"id": name, "positions": hit[0], "ends": hit[1]} for name, hit in hits.items()]
    for row in reads.run("search/shown", hits=asked):
        scenario = inflate(StoredScenario, row["scenario"])
        outgoing = [edge for edge in row["edges"] if edge["outgoing"]]
        shown = HitDetails(
            scenario,
            [inflate(Event, event) for event in row["events"]],
            {e["position"]: inflate(Event, e["before"]) for e in row["events"] if e["before"]},
            [inflate(Emotion, emotion) for emotion in row["path"]],
            [inflate(StoredTopic, topic) for topic in row["topics"]],
            [Neighbour(**edge) for edge in row["edges"] if not edge["outgoing"]],
            [Neighbour(**edge) for edge in outgoing],
            any(e["relation"] == "continues" and e["ending"] == "resolved" for e in outgoing),
        )
        try:
            if scenario.cold:
                shown = _with_cold_file(reads, shown, hits[scenario.id][0])
        except StorageError as error:
            logging.getLogger("affectgraph").warning("A hit has no evidence. %s", error)
        found[scenario.id] = shown
    return found


def _with_cold_file(reads: Reads, shown: HitDetails, positions: list[int]) -> HitDetails:
    """Add from a cold file what the query would have chosen, had the scenario been hot."""
    for bundle in reads.bundles([shown.scenario.id]):
        events = [event for event in bundle.events if event.position in positions]
        turns = [e for e in bundle.events if e.kind == "message" and e.role != "tool"]
        previous = {
            e.position: turn for e in events for turn in turns if turn.position < e.position
        }
        distances = [abs(emotion.position - positions[0]) for emotion in bundle.emotions]
        anchor = distances.index(min(distances)) if distances else 0
        path = [
            emotion
            for i, emotion in enumerate(bundle.emotions)
            if abs(i - anchor) <= 2 or i == len(distances) - 1 or emotion.position in positions
        ]
        return shown._replace(events=events, previous=previous, path=path, topics=bundle.topics)
    return shown
