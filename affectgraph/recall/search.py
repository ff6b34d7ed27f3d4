"""Answer an intent for one user."""

from collections.abc import Collection, Sequence

import numpy as np

from affectgraph.affect.boundaries import touches
from affectgraph.graph import search
from affectgraph.graph.reads import Reads, View
from affectgraph.loaders.known_projects import KnownProjects, project_named
from affectgraph.model.beliefs import Boundary
from affectgraph.model.labels import LABELS, PLACES
from affectgraph.model.recall import Hit, Intent, Neighbour
from affectgraph.model.scenarios import Array, StoredPersona
from affectgraph.recall.candidates import fetch, pool_of
from affectgraph.recall.explain import explain
from affectgraph.recall.feeling import AGENTS_SHARE
from affectgraph.recall.labels import label_weights, labels_of
from affectgraph.recall.ranking import Ranked, Ranking, Walked
from affectgraph.recall.scorer import Scorer
from affectgraph.understand.protocols import Encoder, check_encoder, encode_query

MIN_SCORE = 0.1
# A hot hit that is believed less than this sends the search to the cold scenarios too.
_FITS = 0.5
_ARC_STARTS, _WALK_STARTS = 30, 10
_ACROSS = {"continues": 1.0, "link": 1.0, "transition": 0.25}


def walk(reads: Reads, intent: Intent, ids: list[str], starts: int, *, edges: bool) -> Walked:
    """Follow the chains of emotions and the edges from these scenarios, the likeliest first."""
    walked = Walked()
    if edges:
        asked = label_weights(intent.arc[0] if intent.arc else ()) ** 2
        place = asked @ np.array([PLACES[name] for name in LABELS]) / max(asked.sum(), 1e-9)
        feeling = (float(place[0]), float(place[1])) if asked.any() else None
        walked.paths = search.walk(reads, ids[:starts], feeling)
    if len(intent.arc) > 1:
        first, last = (label_weights(intent.arc[place]) for place in (0, -1))
        ends = ((labels_of(end, 0.2), end.tolist()) for end in (first, last))
        ids = list(
            dict.fromkeys([*ids[: max(starts, _ARC_STARTS)], *(p.end for p in walked.paths)])
        )
        across = {name: share * edges for name, share in _ACROSS.items()}
        walked.arcs = search.arcs(reads, ids, next(ends), next(ends), AGENTS_SHARE, across)
    return walked


def is_within(project: str | None, scope: Collection[str] | None) -> bool:
    return scope is None or (project or "") in scope


def follows_edges(intent: Intent) -> bool:
    """A query for a plain topic has no use for them."""
    return bool(intent.arc or intent.sequel or intent.shows or intent.solved)


def _within_boundaries(hits: list[Hit], active: Sequence[Boundary]) -> list[Hit]:
    if not active:
        return hits

    def allowed(others: list[Neighbour]) -> list[Neighbour]:
        return [other for other in others if not touches(active, other.title, other.reason)]

    def discreet(hit: Hit) -> Hit:
        evidence = [
            e.model_copy(update={"before": None}) if touches(active, e.before) else e
            for e in hit.evidence
        ]
        return hit.model_copy(
            update={
                "led_in": allowed(hit.led_in),
                "came_after": allowed(hit.came_after),
                "evidence": evidence,
                "fix": None if hit.fix and touches(active, hit.fix.text) else hit.fix,
                "via": [] if touches(active, *(edge.reason for edge in hit.via)) else hit.via,
            }
        )

    return [
        discreet(hit)
        for hit in hits
        if not touches(
            active,
            hit.title,
            hit.topic,
            hit.gap.reality if hit.gap else "",
            *(e.quote for e in hit.evidence),
        )
    ]


class Search:
    """Finds and ranks the scenarios that fit an intent. With `edges` off, it follows none.

    With `shared`, one project's scenarios may go into another's prompt.
    """

    def __init__(self, encoder: Encoder, *, shared: bool = False) -> None:
        self._encoder, self.shared = encoder, shared
        self.scorer, self.edges = Scorer(), True

    def scope(self, view: View, project: str | None) -> list[str] | None:
        """List the projects whose scenarios may go into a prompt of this one. None allows all.

        Those of no project, listed as "", may go anywhere.
        """
        return (
            None if self.shared else ["", *KnownProjects(view.persona.projects).names_of(project)]
        )

    def vector(self, intent: Intent, persona: StoredPersona) -> Array | None:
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
        if intent.project:
            known = KnownProjects(persona.projects)
            within = known.names_of(known.resolve(project_named(intent.project)))
            intent = intent.model_copy(update={"within": tuple(within)})
        wanted, limit = limit, limit + 10 * bool(persona.boundaries)
        vector, leave_out = self.vector(intent, persona), {*leave_out, *intent.exclude}

        def ranking(*, cold: bool) -> list[Ranked]:
            rows = fetch(reads, intent, vector, persona, limit, leave_out, cold=cold)
            if not rows:
                return []
            found = Ranking(pool_of(rows, intent, vector, persona), intent, Walked(), self.scorer)
            if follows_edges(intent):
                best = [found.ids[place] for place in found.order]
                walked = walk(reads, intent, best, _WALK_STARTS, edges=self.edges)
                if new := sorted({path.end for path in walked.paths} - {*best, *leave_out}):
                    rows += fetch(reads, intent, vector, persona, limit, (), cold=True, ids=new)
                if walked.arcs or walked.paths:
                    pool = pool_of(rows, intent, vector, persona) if new else found.pool
                    found = Ranking(pool, intent, walked, self.scorer)
            return found.best(limit, by_likeness=lenient)

        ranked = [] if cold and persona.cold else ranking(cold=False)
        fits = ranked and ranked[0].score >= max(min_score, _FITS)
        if persona.cold and not (lenient or fits):
            ranked = ranking(cold=True)
        hits = explain(reads, [r for r in ranked if r.score >= min_score], intent)
        hits = [hit for hit in hits if is_within(hit.project, intent.within)]
        return _within_boundaries(hits, persona.boundaries)[:wanted]
