"""The one small segment by which a cold scenario can still be found."""

from collections import Counter

import numpy as np

from affectgraph.model.bundles import Bundle
from affectgraph.model.segments import MOMENT, SAID, Segment
from affectgraph.writing.segmenting import join_terms

_TERMS, _REPEATS, _MOMENTS = 150, 3, 4


def stub_of(bundle: Bundle) -> Segment:
    """Its commonest terms, its opening and its most felt moments."""
    counts = Counter(term for segment in bundle.segments for term in segment.terms.split())
    moments = np.frombuffer(b"".join(segment.moments for segment in bundle.segments), MOMENT)
    packed = b"".join(segment.vectors for segment in bundle.segments)
    has_vector = moments["kind"] <= SAID
    width, rows = len(packed) // max(int(has_vector.sum()), 1), np.cumsum(has_vector) - 1
    worth = np.abs(moments["valence"].astype(float)) + 0.2 * (moments["kind"] == SAID)
    worth[:2] += 2
    kept = np.sort(np.argsort(-worth, kind="stable")[:_MOMENTS])
    return Segment(
        scenario_id=bundle.scenario.id,
        number=0,
        started_at=bundle.scenario.opened_at,
        ended_at=bundle.scenario.last_at,
        terms=join_terms(Counter({t: min(n, _REPEATS) for t, n in counts.most_common(_TERMS)})),
        moments=moments[kept].tobytes(),
        vectors=b"".join(packed[rows[i] * width :][:width] for i in kept if has_vector[i]),
    )
