"""How well each segment matches the topic, by vectors and by keywords."""

import numpy as np

from affectgraph.model.domains import types_named
from affectgraph.model.scenarios import Array
from affectgraph.model.text import count_words, has_chinese
from affectgraph.recall.candidates import Pool, largest, total

_SATURATION, _LENGTH_EFFECT, _LONE_CHARACTER = 2.8, 0.65, 0.25


def _rarity(counts: Array, population: float) -> Array:
    """Frequencies come from the user's own pool, so other users' text never moves a score."""
    holding = (counts > 0).sum(axis=0)
    return np.asarray(np.log(1 + (population - holding + 0.5) / (holding + 0.5)), dtype=np.float32)


def _coverage(counts: Array, lengths: Array, worth: Array) -> Array:
    """BM25, as a share of the most that the query could score."""
    relative = lengths / max(float(lengths.mean()), 1)
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative)
    return np.asarray(counts / (counts + damping[:, None]) @ worth / max(worth.sum(), 1e-9))


def match_topic(pool: Pool, topic: str) -> dict[str, Array]:
    """Each measure, for each segment.

    `held` is the share of the topic's words that are there, and `literal` that of the feeling's.
    """
    segments, scenarios, n = len(pool.lengths), len(pool.scenarios), pool.topic_terms
    of, words = pool.scenario_of, max(count_words(topic), 1)
    mean = total(pool.segment_cosines, of, scenarios) / np.bincount(of, minlength=scenarios)
    unseen = min(max(pool.persona.segments / segments, 1), 4)
    lone = np.array([len(term) == 1 and has_chinese(term) for term in pool.terms[:n]], dtype=bool)
    kind, counts = np.where(lone, _LONE_CHARACTER, 1), pool.counts[:, :n]
    worth = kind * _rarity(counts, segments * unseen)
    whole, lengths = total(counts, of, scenarios), total(pool.lengths, of, scenarios)
    overall = kind * _rarity(whole, scenarios * unseen)
    held = (counts > 0) @ worth / max(worth.sum(), 1e-9)
    named = types_named(pool.terms[:n])
    felt_words = (pool.counts[:, n:] > 0).sum(axis=1) / max(len(pool.terms) - n, 1)
    chinese = np.array([2 * t.chinese_messages > t.user_messages for t in pool.tallies])
    return {
        "nearest": largest(pool.cosines, pool.segment_of, segments),
        "segment_cosine": pool.segment_cosines,
        "scenario_cosine": mean[of],
        "segment_keywords": _coverage(counts, pool.lengths, worth),
        "scenario_keywords": _coverage(whole, lengths, overall)[of],
        "held": held,
        "held_anywhere": ((whole > 0) @ overall / max(overall.sum(), 1e-9))[of],
        "known": np.full(segments, whole.any(axis=0) @ kind / max(kind.sum(), 1), np.float32),
        "length": np.log([max(tally.segments, 1) for tally in pool.tallies])[of],
        "same_type": np.array([row.type in named for row in pool.scenarios])[of] / words,
        "literal": felt_words**2 * np.minimum(1, 1.5 * held),
        "foreign": (chinese != has_chinese(topic))[of].astype(np.float32),
    }
