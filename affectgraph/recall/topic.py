"""How well each segment matches the topic, by vectors and by keywords."""

import numpy as np

from affectgraph.model.domains import types_named
from affectgraph.model.scenarios import Array
from affectgraph.model.text import count_words, has_chinese
from affectgraph.recall.candidates import Candidates

_SATURATION, _LENGTH_EFFECT, _LONE_CHARACTER = 2.8, 0.65, 0.25


def _rarity(counts: Array, population: float) -> Array:
    """Return each term's IDF among the candidates, so that other users' text moves no score."""
    holding = (counts > 0).sum(axis=0)
    return np.asarray(np.log(1 + (population - holding + 0.5) / (holding + 0.5)), dtype=np.float32)


def _coverage(counts: Array, lengths: Array, worth: Array) -> Array:
    """Return BM25, as a share of the most that the query could score."""
    relative = lengths / max(float(lengths.mean()), 1)
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative)
    return np.asarray(counts / (counts + damping[:, None]) @ worth / max(worth.sum(), 1e-9))


def match_topic(candidates: Candidates, topic: str) -> dict[str, Array]:
    """Return each measure of the match, for each segment.

    `held` is the share of the topic's words that are there, and `literal` that of the feeling's.
    """
    segments = len(candidates.lengths)
    n = candidates.topic_terms
    of = candidates.scenario_of
    mean = candidates.scenario_sum(candidates.segment_cosines) / np.bincount(of)
    unseen = min(max(candidates.stored_segments / segments, 1), 4)
    lone = np.array([len(term) == 1 and has_chinese(term) for term in candidates.terms[:n]], bool)
    kind = np.where(lone, _LONE_CHARACTER, 1)
    counts = candidates.counts[:, :n]
    worth = kind * _rarity(counts, segments * unseen)
    whole = candidates.scenario_sum(counts)
    lengths = candidates.scenario_sum(candidates.lengths)
    overall = kind * _rarity(whole, len(whole) * unseen)
    held = (counts > 0) @ worth / max(worth.sum(), 1e-9)
    named = types_named(candidates.terms[:n])
    same_type = np.array([scenario.type in named for scenario in candidates.scenarios])
    literal = (candidates.counts[:, n:] > 0).sum(axis=1) / max(len(candidates.terms) - n, 1)
    chinese = np.array([2 * t.chinese_messages > t.user_messages for t in candidates.tallies])
    return {
        "nearest": candidates.segment_max(candidates.cosines),
        "segment_cosine": candidates.segment_cosines,
        "scenario_cosine": mean[of],
        "segment_keywords": _coverage(counts, candidates.lengths, worth),
        "scenario_keywords": _coverage(whole, lengths, overall)[of],
        "held": held,
        "held_whole": held**4,
        "held_anywhere": ((whole > 0) @ overall / max(overall.sum(), 1e-9))[of],
        "known": np.full(segments, whole.any(axis=0) @ kind / max(kind.sum(), 1), np.float32),
        "length": np.log([max(tally.segments, 1) for tally in candidates.tallies])[of],
        "same_type": same_type[of] / max(count_words(topic), 1),
        "literal": literal**2 * np.minimum(1, 1.5 * held),
        "foreign": (chinese != has_chinese(topic))[of].astype(np.float32),
    }
