"""How well a segment shows the feeling that a query asks for."""

from collections.abc import Sequence

import numpy as np

from affectgraph.model.labels import LABELS
from affectgraph.model.segments import APPRAISED, Array
from affectgraph.recall.candidates import Pool, total
from affectgraph.recall.labels import FELT, NEGATIVE, label_weights, same_sign
from affectgraph.recall.weights import Weights

_FRUSTRATION = LABELS.index("frustration")


def longness(pool: Pool) -> Array:
    """How long each segment's scenario is: 0 for one segment, and toward 1 for many."""
    segments = np.array([max(t.segments, t.events / 30, 1) for t in pool.tallies], dtype=np.float32)
    return np.asarray((1 - 1 / segments)[pool.scenario_of], dtype=np.float32)


def point_fit(pool: Pool, wanted: Array, weights: Weights) -> Array:
    """The agent's own emotions count for less, unless they are all that a scenario has."""
    points = pool.points
    fit = points["mix"].astype(np.float32) @ wanted
    fit *= 0.6 + 0.5 * np.abs(points["valence"].astype(np.float32))
    spoke = np.array([t.user_messages > 0 for t in pool.tallies])[pool.scenario_of[pool.segment_of]]
    return np.where((points["kind"] == APPRAISED) & spoke, weights.agent * fit, fit)


def _throughout(pool: Pool, wanted: Array, weights: Weights) -> Array:
    """For each scenario, how much of the feeling it holds, given its length."""
    said = np.array([t.felt for t in pool.tallies], dtype=np.float32) @ wanted
    agents = np.array([t.agent_negative for t in pool.tallies]) * wanted[_FRUSTRATION]
    length = np.array([max(t.user_messages, 3) / 3 for t in pool.tallies])
    return np.asarray((said + weights.agent * agents) / length**weights.length_power)


def feeling_share(pool: Pool, feelings: Sequence[str], topic_words: int, weights: Weights) -> Array:
    """How much of its scenario shows the asked feeling, for each segment.

    One complaint in a long scenario counts for little.
    """
    amount = 0.02 + _throughout(pool, label_weights(feelings), weights)[pool.scenario_of]
    power = weights.as_a_whole * longness(pool) / max(topic_words, 1)
    return np.asarray((2 * amount / (amount + weights.whole_scale)) ** power, dtype=np.float32)


def felt(pool: Pool, wanted: Array, weights: Weights) -> Array:
    """From 0 to 1 for each segment: felt there, and through its scenario, given the length."""
    here = total(
        point_fit(pool, wanted, weights) ** weights.point_power,
        pool.segment_of,
        len(pool.lengths),
    )
    overall = _throughout(pool, wanted, weights)
    both = weights.same_segment * here + (1 - weights.same_segment) * overall[pool.scenario_of]
    return np.asarray(1.0 - (1.0 + both / weights.scale) ** -1.5, dtype=np.float32)


def stage_fit(pool: Pool, feelings: Sequence[str], weights: Weights) -> Array:
    if "calm" in feelings:
        return (1 - felt(pool, np.maximum(NEGATIVE, 0.25 * FELT), weights)) ** weights.calm
    wanted = label_weights(feelings)
    kindred = weights.same_sign + weights.same_sign_when_long * longness(pool)
    fit = felt(pool, wanted, weights)
    return fit + kindred * (1 - fit) * felt(pool, same_sign(wanted), weights)
