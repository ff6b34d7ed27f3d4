"""How well a segment shows the feeling that a query asks for."""

from collections.abc import Sequence

import numpy as np

from affectgraph.model.labels import LABELS
from affectgraph.model.scenarios import APPRAISED, Array
from affectgraph.recall.candidates import Pool, total
from affectgraph.recall.labels import FELT, NEGATIVE, label_weights, same_sign

AGENTS_SHARE = 0.15
"""What an emotion of the agent's counts for, beside one of the user's."""

_FRUSTRATION = LABELS.index("frustration")
_SAME_SEGMENT = 0.85


def longness(pool: Pool) -> Array:
    """How long each segment's scenario is: 0 for one segment, and toward 1 for many."""
    segments = np.array([max(t.segments, t.events / 30, 1) for t in pool.tallies], dtype=np.float32)
    return np.asarray((1 - 1 / segments)[pool.scenario_of], dtype=np.float32)


def point_fit(pool: Pool, wanted: Array) -> Array:
    """The agent's own emotions count for less, unless they are all that a scenario has."""
    points = pool.points
    fit = points["mix"].astype(np.float32) @ wanted
    fit *= 0.6 + 0.5 * np.abs(points["valence"].astype(np.float32))
    spoke = np.array([t.user_messages > 0 for t in pool.tallies])[pool.scenario_of[pool.segment_of]]
    return np.where((points["kind"] == APPRAISED) & spoke, AGENTS_SHARE * fit, fit)


def throughout(pool: Pool, wanted: Array) -> Array:
    """How much of the feeling each segment's scenario holds, given its length."""
    said = np.array([t.felt for t in pool.tallies], dtype=np.float32) @ wanted
    agents = np.array([t.agent_negative for t in pool.tallies]) * wanted[_FRUSTRATION]
    length = np.array([max(t.user_messages, 3) / 3 for t in pool.tallies])
    return np.asarray(((said + AGENTS_SHARE * agents) / length**0.35)[pool.scenario_of])


def felt(pool: Pool, wanted: Array) -> Array:
    """From 0 to 1 for each segment: felt there, and through its scenario."""
    here = total(point_fit(pool, wanted) ** 2, pool.segment_of, len(pool.lengths))
    both = _SAME_SEGMENT * here + (1 - _SAME_SEGMENT) * throughout(pool, wanted)
    return np.asarray(1.0 - (1.0 + both) ** -1.5, dtype=np.float32)


def stage_fit(pool: Pool, feelings: Sequence[str]) -> Array:
    """A feeling of the same sign counts a little, as the reader may have taken it for this one."""
    if "calm" in feelings:
        return (1 - felt(pool, np.maximum(NEGATIVE, 0.25 * FELT))) ** 2.6
    wanted = label_weights(feelings)
    fit = felt(pool, wanted)
    return fit + (0.04 + 0.1 * longness(pool)) * (1 - fit) * felt(pool, same_sign(wanted))
