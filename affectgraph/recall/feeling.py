"""How well a segment shows the feeling that a query asks for."""

from collections.abc import Sequence

import numpy as np

from affectgraph.model.events import LABELS
from affectgraph.model.scenarios import APPRAISED, Array
from affectgraph.recall.candidates import Candidates
from affectgraph.recall.labels import AGENTS_SHARE, FELT, NEGATIVE, label_weights, same_sign

_FRUSTRATION = LABELS.index("frustration")
_SAME_SEGMENT = 0.85


def longness(candidates: Candidates) -> Array:
    """Rate the length of each segment's scenario: 0 for one segment, and toward 1 for many."""
    segments = [max(t.segments, t.events / 30, 1) for t in candidates.tallies]
    return np.asarray(1 - 1 / candidates.per_segment(segments), np.float32)


def row_fit(candidates: Candidates, wanted: Array) -> Array:
    """Rate how well each row shows a feeling. The agent's count for less if the user spoke."""
    rows = candidates.rows
    fit = rows["mix"].astype(np.float32) @ wanted
    fit *= 0.6 + 0.5 * np.abs(rows["valence"].astype(np.float32))
    spoke = np.array([t.user_messages > 0 for t in candidates.tallies])[candidates.scenario_of]
    is_agents = (rows["kind"] == APPRAISED) & spoke[candidates.segment_of]
    return np.where(is_agents, AGENTS_SHARE * fit, fit)


def throughout(candidates: Candidates, wanted: Array) -> Array:
    """Measure how much of a feeling each segment's scenario holds, given its length."""
    said = np.array([t.felt for t in candidates.tallies], dtype=np.float32) @ wanted
    agents = np.array([t.agent_negative for t in candidates.tallies]) * wanted[_FRUSTRATION]
    length = np.array([max(t.user_messages, 3) / 3 for t in candidates.tallies])
    return np.asarray(((said + AGENTS_SHARE * agents) / length**0.35)[candidates.scenario_of])


def felt(candidates: Candidates, wanted: Array) -> Array:
    """Rate each segment from 0 to 1 for a feeling, felt there and through its scenario."""
    here = candidates.segment_sum(row_fit(candidates, wanted) ** 2)
    both = _SAME_SEGMENT * here + (1 - _SAME_SEGMENT) * throughout(candidates, wanted)
    return np.asarray(1.0 - (1.0 + both) ** -1.5, dtype=np.float32)


def stage_fit(candidates: Candidates, feelings: Sequence[str]) -> Array:
    """Rate each segment for one stage of an arc. Any feeling of the same sign counts a little."""
    if "calm" in feelings:
        return (1 - felt(candidates, np.maximum(NEGATIVE, 0.25 * FELT))) ** 2.6
    wanted = label_weights(feelings)
    fit = felt(candidates, wanted)
    misread = felt(candidates, same_sign(wanted))
    return fit + (0.04 + 0.1 * longness(candidates)) * (1 - fit) * misread
