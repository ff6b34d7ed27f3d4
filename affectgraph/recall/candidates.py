"""Fetch the segments that might answer a query, and the paths from them, as arrays."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affectgraph.errors import ModelError
from affectgraph.graph import search
from affectgraph.graph.reads import Reads, View
from affectgraph.model.events import LABELS, PLACES
from affectgraph.model.recall import Intent
from affectgraph.model.scenarios import POINT, SAID, Array, unpack
from affectgraph.model.text import has_chinese, terms
from affectgraph.recall.labels import AGENTS_SHARE, arc_weights, label_weights, labels_of

# Up to this many segments are all read, so a small memory's answer is exact.
SCAN_ALL = 400
_BY_KEYWORD, _BY_VECTOR, _BY_FEELING, _BY_TIME = 60, 30, 15, 60
_NARROWED = 200
_MOST_TERMS = 64
_ARC_STARTS = 30
# A note is worded as a query is, so it is nearer to any, and would bury the scenarios that have
# none. Its cosines lose this much, times the share of those.
_NOTES_HEAD_START = 0.16
_ACROSS = {"continues": 1.0, "link": 1.0, "transition": 0.25}


class Candidates:
    """Candidate scenarios as arrays. A scenario has segments, and a segment has rows.

    A row is one text or emotion. `scenario_of` gives each segment's scenario, and `segment_of`
    each row's segment. The first `topic_terms` of the `terms` are the topic's, and the rest the
    feeling's. `stored_segments` counts all that the user has.
    """

    def __init__(
        self,
        found: list[search.Candidate],
        intent: Intent,
        vector: Array | None,
        stored_segments: int,
    ) -> None:
        self.scenarios = sorted(found, key=lambda scenario: scenario.id)
        self.tallies = [scenario.tally for scenario in self.scenarios]
        self.stored_segments = stored_segments
        self.terms, self.topic_terms = _query_terms(intent)
        self.topic_words = self.topic_terms / (3 if has_chinese(intent.topic) else 1)
        segments = [(i, *s) for i, scenario in enumerate(self.scenarios) for s in scenario.segments]
        scenario_of, _, lengths, counts, rows, vectors, noted = zip(*segments, strict=True)
        self.scenario_of = np.array(scenario_of, np.intp)
        self.noted_share = len(set(self.scenario_of[np.array(noted, bool)])) / len(found)
        self.lengths = np.array(lengths, np.float32)
        self.counts = np.array(counts, np.float32).reshape(len(segments), len(self.terms))
        self.rows = np.frombuffer(b"".join(rows), POINT)
        sizes = [len(packed) // POINT.itemsize for packed in rows]
        self.segment_of = np.repeat(np.arange(len(segments)), sizes)
        self.cosines = np.zeros(len(self.rows), np.float32)
        self.segment_cosines = np.zeros(len(segments), np.float32)
        if vector is not None:
            self._fill_cosines(b"".join(vectors), vector)
            head_starts = _NOTES_HEAD_START * (1 - self.noted_share) * np.array(noted, np.float32)
            self.cosines -= head_starts[self.segment_of]
            self.segment_cosines -= head_starts

    def _fill_cosines(self, packed: bytes, vector: Array) -> None:
        texts = np.flatnonzero(self.rows["kind"] <= SAID)
        if len(packed) != len(texts) * len(vector):
            raise ModelError(
                f"Some stored vectors are not {len(vector)} wide, as this encoder's are. "
                "Run `affectgraph reindex`."
            )
        if packed:
            directions = unpack(packed, len(vector))
            self.cosines[texts] = directions @ vector
            filled, starts = np.unique(self.segment_of[texts], return_index=True)
            sums = np.add.reduceat(directions, starts)
            norms = np.maximum(np.linalg.norm(sums, axis=1), 1e-9)
            self.segment_cosines[filled] = sums @ vector / norms

    def per_segment(self, of_scenarios: Sequence[float]) -> Array:
        """Give each segment the value of its scenario."""
        return np.array(of_scenarios, np.float32)[self.scenario_of]

    def segment_max(self, of_rows: Array) -> Array:
        """Return the largest value among each segment's rows, or 0."""
        return _reduce(np.maximum, of_rows, self.segment_of, len(self.lengths))

    def segment_sum(self, of_rows: Array) -> Array:
        """Add up the values of each segment's rows."""
        return _reduce(np.add, of_rows, self.segment_of, len(self.lengths))

    def scenario_max(self, of_segments: Array) -> Array:
        """Give each segment the largest value in its scenario."""
        largest = _reduce(np.maximum, of_segments, self.scenario_of, len(self.scenarios))
        return largest[self.scenario_of]

    def scenario_sum(self, of_segments: Array) -> Array:
        """Add up the values of each scenario's segments."""
        return _reduce(np.add, of_segments, self.scenario_of, len(self.scenarios))


def _reduce(operation: np.ufunc, values: Array, groups: NDArray[np.intp], size: int) -> Array:
    result = np.zeros((size, *values.shape[1:]), np.float32)
    operation.at(result, groups, values)
    return result


def _query_terms(intent: Intent) -> tuple[list[str], int]:
    """Return the topic's terms followed by the feeling's, and how many are the topic's."""
    topic = list(dict.fromkeys(terms(intent.topic)))[:_MOST_TERMS]
    words = [t for t in terms(intent.feeling_words) if len(t) > 1 or not has_chinese(t)]
    return list(dict.fromkeys(topic + words)), len(topic)


def fetch(
    view: View,
    intent: Intent,
    vector: Array | None,
    limit: int,
    *,
    cold: bool,
    ids: list[str] | None = None,
) -> list[search.Candidate]:
    """Fetch enough candidates for `limit` hits. With `ids`, only those scenarios."""
    window = (
        intent.since.timestamp() if intent.since else search.ALL_TIME[0],
        intent.until.timestamp() if intent.until else search.ALL_TIME[1],
    )
    query = search.SegmentQuery(
        terms=_query_terms(intent)[0],
        labels=labels_of(arc_weights(intent), 0.6)[:3],
        vector=None if vector is None else vector.tolist(),
        within=window if "window" in intent.strict else search.ALL_TIME,
    )
    is_small = view.persona.segments + (view.persona.cold if cold else 0) <= SCAN_ALL
    filters = (intent.domain, intent.within, intent.client, intent.file, "solved" in intent.strict)
    asks_of_all = intent.order or (not intent.topic and (intent.solved is not None or intent.shows))
    if ids or any(filters) or (asks_of_all and not is_small):
        most = max(2 * SCAN_ALL if is_small else _NARROWED, 3 * limit)
        return search.narrowed(view, query, intent, most, ids, cold=cold)
    scale = max(limit / 10, 5 if intent.strict else 1)
    spare = 4 * len(intent.exclude)  # so that leaving those out costs no other its place
    is_dated = intent.since or intent.until
    limits = search.SourceLimits(
        by_keyword=int(_BY_KEYWORD * scale) + spare,
        by_vector=int(_BY_VECTOR * scale) + spare,
        by_feeling=int(_BY_FEELING * scale * (1 if intent.topic else 3)) + spare,
        recent=int(_BY_TIME * scale) + spare if is_dated or not intent.topic else 0,
        recent_in=window,
    )
    if is_small:
        limits = search.SourceLimits(recent=2 * SCAN_ALL)
    found = search.candidates(view, query, limits, cold=cold)
    return [scenario for scenario in found if scenario.id not in intent.exclude]


class Walked(NamedTuple):
    """What was found along the chains of emotions, and along the edges."""

    arcs: Mapping[str, search.Arc] = {}
    paths: Sequence[search.EdgePath] = ()


def walk(reads: Reads, intent: Intent, ids: list[str], starts: int, *, edges: bool) -> Walked:
    """Follow the chains of emotions and the edges from these scenarios, the likeliest first."""
    if not (intent.arc or intent.sequel or intent.shows or intent.solved):
        return Walked()  # a query for a plain topic has no use for them
    asked = label_weights(intent.arc[0] if intent.arc else ()) ** 2
    feeling = asked @ np.array([PLACES[name] for name in LABELS]) / max(asked.sum(), 1e-9)
    place = feeling[:2].tolist() if asked.any() else None
    paths = search.walk(reads, ids[:starts], place) if edges else []
    if len(intent.arc) <= 1:
        return Walked(paths=paths)
    weights = label_weights(intent.arc[0]), label_weights(intent.arc[-1])
    first, last = ((labels_of(end, 0.2), end.tolist()) for end in weights)
    ids = list(dict.fromkeys([*ids[: max(starts, _ARC_STARTS)], *(path.end for path in paths)]))
    across = _ACROSS if edges else dict.fromkeys(_ACROSS, 0.0)
    return Walked(search.arcs(reads, ids, first, last, AGENTS_SHARE, across), paths)
