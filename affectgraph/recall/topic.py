"""How well each segment matches the topic."""

from typing import NamedTuple

import numpy as np

from affectgraph.model.domains import types_named
from affectgraph.model.segments import Array
from affectgraph.model.terms import count_words, has_chinese
from affectgraph.recall.candidates import Pool, largest, total
from affectgraph.recall.weights import Weights


class Topic(NamedTuple):
    """For each segment. `literal` says how far it holds the feeling's own words, on the topic."""

    match: Array
    literal: Array
    evidence: Array
    """Unlike `match`, this means the same from one query to the next."""


def _rarity(counts: Array, population: float) -> Array:
    """Frequencies come from the user's own pool, so other users' text never moves a score."""
    holding = (counts > 0).sum(axis=0)
    return np.asarray(np.log(1 + (population - holding + 0.5) / (holding + 0.5)), dtype=np.float32)


def _coverage(counts: Array, lengths: Array, worth: Array, weights: Weights) -> Array:
    """BM25, as a share of the most that the query could score."""
    relative = lengths / max(float(lengths.mean()), 1)
    damping = weights.saturation * (1 - weights.length_effect + weights.length_effect * relative)
    return np.asarray(counts / (counts + damping[:, None]) @ worth / max(worth.sum(), 1e-9))


def match_topic(pool: Pool, topic: str, weights: Weights) -> Topic:
    segments, scenarios, n = len(pool.lengths), len(pool.scenarios), pool.topic_terms
    nearest = largest(pool.cosines, pool.segment_of, segments)
    match = weights.point_cosine * nearest + weights.segment_cosine * pool.segment_cosines
    fetched = np.bincount(pool.scenario_of, minlength=scenarios)
    mean = total(pool.segment_cosines, pool.scenario_of, scenarios) / fetched
    chances = np.log([max(tally.segments, 1) for tally in pool.tallies])
    match += (weights.scenario_cosine * mean - weights.length_penalty * chances)[pool.scenario_of]
    literal = np.zeros(segments, dtype=np.float32)
    if not n:
        return Topic(match, literal, nearest)
    unseen = min(max(pool.persona.segments / segments, 1), 4)
    lone = np.array([len(term) == 1 and has_chinese(term) for term in pool.terms[:n]])
    kind = np.where(lone, weights.lone_character, 1)
    counts = pool.counts[:, :n]
    worth = kind * _rarity(counts, segments * unseen)
    match += weights.segment_keywords * _coverage(counts, pool.lengths, worth, weights)

    whole = total(counts, pool.scenario_of, scenarios)
    lengths = total(pool.lengths, pool.scenario_of, scenarios)
    overall = _coverage(whole, lengths, kind * _rarity(whole, scenarios * unseen), weights)
    match += weights.scenario_keywords * overall[pool.scenario_of]
    named = types_named(pool.terms[:n])
    typed = np.array([row.type in named for row in pool.scenarios])[pool.scenario_of]
    match += weights.same_type * typed / max(count_words(topic), 1)

    held = (counts > 0) @ worth / worth.sum()
    if len(pool.terms) > n:
        literal = (pool.counts[:, n:] > 0).mean(axis=1) ** 2 * np.minimum(1, 1.5 * held)
    chinese = np.array([2 * t.chinese_messages > t.user_messages for t in pool.tallies])
    foreign = (chinese != has_chinese(topic))[pool.scenario_of] / max(count_words(topic), 1) ** 2
    evidence = nearest + weights.keyword_evidence * held + weights.foreign_evidence * foreign
    return Topic(match, literal, evidence)
