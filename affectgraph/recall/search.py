"""Answer an intent for one user."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from affectgraph.gate.boundaries import touches
from affectgraph.graph.codec import Row
from affectgraph.graph.connection import Graph, Tx
from affectgraph.model.beliefs import Boundary
from affectgraph.model.bundles import Bundle
from affectgraph.model.recall import Hit, Intent, Neighbour
from affectgraph.model.scenarios import StoredPersona
from affectgraph.reading.layers import Array
from affectgraph.reading.protocols import Encoder, check_encoder, encode
from affectgraph.recall.candidates import fetch
from affectgraph.recall.explain import explain
from affectgraph.recall.ranking import Arc, Ranked, rank
from affectgraph.recall.weights import Weights
from affectgraph.recall.wishes import labels_of, wish

MIN_SCORE = 0.1
# A hot hit that is believed less than this sends the search to the cold scenarios too.
_FITS = 0.5


def find_arcs(tx: Tx, intent: Intent, weights: Weights, ids: list[str]) -> Mapping[str, Arc]:
    first, last = wish(intent.arc[0]), wish(intent.arc[-1])
    rows = tx.run(
        "recall/arcs",
        ids=ids,
        first=first.tolist(),
        last=last.tolist(),
        first_labels=labels_of(first, 0.2),
        last_labels=labels_of(last, 0.2),
        agent=weights.agent,
        across={
            "continues": weights.continues,
            "link": weights.continues,
            "transition": weights.transition,
        },
    )
    return {row["id"]: Arc(row["fit"], row["ends"]) for row in rows}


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
    def __init__(self, graph: Graph, encoder: Encoder, whole: Callable[[Row], Bundle]) -> None:
        self._graph, self._encoder, self._whole = graph, encoder, whole
        self.weights = Weights()

    def _vector(self, intent: Intent, persona: StoredPersona) -> Array | None:
        check_encoder(persona, self._encoder.name)
        if not intent.topic or not persona.width:
            return None
        (vector,) = encode(self._encoder, [intent.topic])
        check_encoder(persona, self._encoder.name, len(vector))
        length = float(np.linalg.norm(vector))
        return vector / length if length else None

    def hits(
        self,
        intent: Intent,
        persona: StoredPersona,
        limit: int,
        min_score: float,
        leave_out: Collection[str] = (),
        *,
        lenient: bool = False,
        cold: bool = False,
        check: Callable[[StoredPersona], None] = lambda _: None,
    ) -> list[Hit]:
        """With `lenient`, a scenario need not come near the best match, only be like the topic.

        `check` is shown the persona that comes with the candidates.
        """
        if not (persona.segments or persona.cold):
            return []
        wanted, limit = limit, limit + 10 * bool(persona.boundaries)
        vector = self._vector(intent, persona)
        weights = (
            replace(self.weights, sharp=5.0, believed=0.6, doubt=0.05, anywhere=0)
            if lenient
            else self.weights
        )

        def ranking(tx: Tx, *, cold: bool) -> list[Ranked]:
            pool = fetch(tx, intent, vector, persona, limit, leave_out, cold=cold)
            check(pool.persona)
            return rank(pool, intent, partial(find_arcs, tx, intent, weights), weights, limit)

        def work(tx: Tx) -> list[Hit]:
            ranked = [] if cold and persona.cold else ranking(tx, cold=False)
            if (
                persona.cold
                and not lenient
                and not (ranked and ranked[0].score >= max(min_score, _FITS))
            ):
                ranked = ranking(tx, cold=True)
            return explain(tx, [r for r in ranked if r.score >= min_score], intent, self._whole)

        return _within_boundaries(self._graph.read(work), persona.boundaries)[:wanted]
