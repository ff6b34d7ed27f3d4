"""Answer an intent for one user."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from affectgraph.affect.boundaries import touches
from affectgraph.graph import search
from affectgraph.graph.reads import Reads, View
from affectgraph.model.beliefs import Boundary
from affectgraph.model.recall import Hit, Intent, Neighbour
from affectgraph.model.scenarios import StoredPersona
from affectgraph.model.segments import Array
from affectgraph.reading.protocols import Encoder, check_encoder, encode_query
from affectgraph.recall.candidates import fetch
from affectgraph.recall.explain import explain
from affectgraph.recall.labels import label_weights, labels_of
from affectgraph.recall.ranking import Ranked, rank
from affectgraph.recall.weights import Weights

MIN_SCORE = 0.1
# A hot hit that is believed less than this sends the search to the cold scenarios too.
_FITS = 0.5


def find_arcs(
    reads: Reads, intent: Intent, weights: Weights, ids: list[str]
) -> Mapping[str, search.Arc]:
    first, last = (label_weights(intent.arc[place]) for place in (0, -1))
    across = {
        "continues": weights.continues,
        "link": weights.continues,
        "transition": weights.transition,
    }
    ends = ((labels_of(end, 0.2), end.tolist()) for end in (first, last))
    return search.arcs(reads, ids, next(ends), next(ends), weights.agent, across)


def _within_boundaries(hits: list[Hit], active: Sequence[Boundary]) -> list[Hit]:
    if not active:
        return hits

    def allowed(others: list[Neighbour]) -> list[Neighbour]:
        return [other for other in others if not touches(active, other.title)]

    return [
        hit.model_copy(
            update={"led_in": allowed(hit.led_in), "came_after": allowed(hit.came_after)}
        )
        for hit in hits
        if not touches(
            active, hit.title, hit.gap.reality if hit.gap else "", *(e.quote for e in hit.evidence)
        )
    ]


class Search:
    """Finds and ranks the scenarios that fit an intent."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self.weights = Weights()

    def _vector(self, intent: Intent, persona: StoredPersona) -> Array | None:
        check_encoder(persona, self._encoder)
        if not intent.topic or not persona.width:
            return None
        vector = encode_query(self._encoder, intent.topic)
        check_encoder(persona, self._encoder, len(vector))
        length = float(np.linalg.norm(vector))
        return vector / length if length else None

    def hits(
        self,
        view: View,
        intent: Intent,
        limit: int,
        min_score: float,
        leave_out: Collection[str] = (),
        *,
        lenient: bool = False,
        cold: bool = False,
    ) -> list[Hit]:
        """With `lenient`, a scenario need not come near the best match, only be like the topic."""
        reads, persona = view.reads, view.persona
        if not (persona.segments or persona.cold):
            return []
        wanted, limit = limit, limit + 10 * bool(persona.boundaries)
        vector = self._vector(intent, persona)
        weights = (
            replace(self.weights, sharp=5.0, believed=0.6, doubt=0.05, anywhere=0)
            if lenient
            else self.weights
        )

        def ranking(*, cold: bool) -> list[Ranked]:
            pool = fetch(reads, intent, vector, persona, limit, leave_out, cold=cold)
            return rank(pool, intent, partial(find_arcs, reads, intent, weights), weights, limit)

        ranked = [] if cold and persona.cold else ranking(cold=False)
        fits = ranked and ranked[0].score >= max(min_score, _FITS)
        if persona.cold and not (lenient or fits):
            ranked = ranking(cold=True)
        hits = explain(reads, [r for r in ranked if r.score >= min_score], intent)
        return _within_boundaries(hits, persona.boundaries)[:wanted]
