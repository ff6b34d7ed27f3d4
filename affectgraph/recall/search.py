"""Answer an intent for one user."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from affectgraph.graph.connection import Graph, Tx
from affectgraph.model.recall import Hit, Intent
from affectgraph.model.scenarios import StoredPersona
from affectgraph.reading.protocols import Encoder, check_encoder, encode
from affectgraph.reading.transformer import Array
from affectgraph.recall.candidates import fetch
from affectgraph.recall.explain import explain
from affectgraph.recall.ranking import Arc, rank
from affectgraph.recall.weights import Weights
from affectgraph.recall.wishes import labels_of, wish

MIN_SCORE = 0.1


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


class Search:
    def __init__(self, graph: Graph, encoder: Encoder, weights: Weights | None = None) -> None:
        self._graph, self._encoder = graph, encoder
        self.weights = weights or Weights()

    def vector(self, intent: Intent, persona: StoredPersona) -> Array | None:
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
    ) -> list[Hit]:
        """With `lenient`, a scenario need not come near the best match, only be like the topic."""
        if not persona.segments:
            return []
        vector = self.vector(intent, persona)
        weights = replace(self.weights, sharp=2.0, believed=0.5) if lenient else self.weights

        def work(tx: Tx) -> list[Hit]:
            pool = fetch(tx, intent, vector, persona, limit, leave_out, "recall/candidates")
            arcs = partial(find_arcs, tx, intent, self.weights)
            ranked = rank(pool, intent, arcs, weights, limit)
            return explain(tx, [r for r in ranked if r.score >= min_score], intent)

        return self._graph.read(work)
