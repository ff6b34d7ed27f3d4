"""Rank scenarios by a product, as the topic and the feeling must both hold."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from affectgraph.graph.search import Arc
from affectgraph.model.recall import Intent
from affectgraph.model.segments import SAID, Array
from affectgraph.model.terms import count_words, has_chinese
from affectgraph.recall.candidates import Pool, largest
from affectgraph.recall.feeling import feeling_share, felt, longness, point_fit, stage_fit
from affectgraph.recall.labels import FELT, label_weights
from affectgraph.recall.topic import Topic, match_topic
from affectgraph.recall.weights import Weights

_ARC_CANDIDATES = 30
_SOLVED = {"resolved": 1.0, "moved_on": 0.6, "smooth": 0.4, "unresolved": 0.3}
_UNSOLVED = {"resolved": 0.25, "moved_on": 0.55, "smooth": 0.25, "unresolved": 1.0}
_DAY = 86_400
_ABOUT_AS_WELL = 0.1
_CLEARLY_FELT, _LEAST_BELIEF, _MISREMEMBERED = 0.15, 0.02, 0.005


FindArcs = Callable[[list[str]], Mapping[str, Arc]]


class Ranked(NamedTuple):
    """`positions` are the events to quote, the best first. `ends` are an arc's emotions."""

    scenario_id: str
    score: float
    parts: dict[str, float]
    positions: list[int]
    ends: list[str]


def rank(
    pool: Pool, intent: Intent, find_arcs: FindArcs, weights: Weights, limit: int
) -> list[Ranked]:
    """The best scenarios, in order. The first one's score is how sure we are of it."""
    if not pool.scenarios:
        return []
    ids = [row.id for row in pool.scenarios]
    topic = match_topic(pool, intent.topic, weights) if intent.topic else None
    parts = {"topic": _topic(topic, pool.topic_terms, intent, weights)} if topic else {}
    beliefs = [_topic_is_remembered(topic, weights)] if topic else []
    arcs: Mapping[str, Arc] = {}
    if intent.arc:
        fit = stage_fit(pool, intent.arc[0], weights)
        if len(intent.arc) > 1:
            fit, arcs = _arc(pool, intent, parts.get("topic", 1.0), find_arcs, weights)
        fit = np.maximum(fit, weights.literal * topic.literal) if topic else fit
        certainty = intent.certainty * (1 if intent.certainty == 1 else weights.guessed)
        floor = weights.unfelt + weights.unfelt_when_long * longness(pool)
        floored = floor + (1 - floor) * fit
        parts["feeling"] = floored ** (certainty * weights.feeling_power)
        if "calm" not in intent.arc[0]:
            parts["feeling"] *= feeling_share(
                pool, intent.arc[0], count_words(intent.topic), weights
            )
        if intent.certainty == 1:
            beliefs.append(np.clip(fit / _CLEARLY_FELT, _LEAST_BELIEF, 1))
    elif intent.eventful:
        parts["feeling"] = weights.uneventful + felt(pool, FELT, weights)
        parts["feeling"] *= feeling_share(pool, ("bad", "good"), count_words(intent.topic), weights)
    elif topic:
        parts["feeling"] = 1 - weights.strongly_felt * (1 - felt(pool, FELT, weights))
    parts |= _conditions(pool, intent, weights)
    beliefs += [np.maximum(parts["time"], _MISREMEMBERED) ** 0.5] if "time" in parts else []
    scores: Any = math.prod(parts.values(), start=np.ones(len(pool.lengths)))
    if intent.order or not (intent.topic or intent.arc):
        parts["order"] = _in_order(pool, scores, first=intent.order == "first")
        scores = scores * parts["order"]

    last_at = np.array([row.last_at for row in pool.scenarios])[pool.scenario_of]
    order = np.lexsort((-last_at, -scores))
    best: dict[int, int] = {}
    for segment in order[scores[order] > 0]:
        best.setdefault(int(pool.scenario_of[segment]), int(segment))
        if len(best) == limit:
            break
    belief = math.prod(float(_by_scenario(pool, values)[order[0]]) for values in beliefs)
    quotable = _quotable(pool, intent, weights)
    return [
        Ranked(
            ids[scenario],
            round(belief * math.sqrt(scores[segment] / scores[order[0]]), 6),
            {name: round(float(values[segment]), 4) for name, values in parts.items()},
            _positions(pool, quotable, segment),
            arcs[ids[scenario]].ends if ids[scenario] in arcs else [],
        )
        for scenario, segment in best.items()
    ]


def _by_scenario(pool: Pool, values: Array) -> Array:
    """Give each segment the largest value in its scenario."""
    return largest(values, pool.scenario_of, len(pool.scenarios))[pool.scenario_of]


def _topic_is_remembered(topic: Topic, weights: Weights) -> Array:
    """How sure we are, from 0 to 1, that some scenario is about the query's topic."""
    evidence = weights.anywhere * topic.evidence.max() + (1 - weights.anywhere) * topic.evidence
    return np.asarray(1 / (1 + np.exp((weights.believed - evidence) / weights.doubt)))


def _topic(topic: Topic, terms: int, intent: Intent, weights: Weights) -> Array:
    match, steepness = topic.match, weights.sharp
    if intent.arc or intent.order or intent.eventful:
        match = match - (1 - weights.beyond_topic) * np.maximum(match - weights.on_topic, 0)
        words = terms / (3 if has_chinese(intent.topic) else 1)
        steepness = weights.soft * (min(max(words, 1), 10) / 3) ** weights.specific
    return np.asarray(np.exp(steepness * (match - match.max())))


def _conditions(pool: Pool, intent: Intent, weights: Weights) -> dict[str, Array]:
    parts: dict[str, Array] = {}
    if intent.avoid:
        parts["avoid"] = 1 - 0.9 * _by_scenario(
            pool, felt(pool, label_weights(intent.avoid), weights)
        )
    if intent.solved is not None:
        table = _SOLVED if intent.solved else _UNSOLVED
        outcome = np.array([table[row.ending] for row in pool.scenarios])[pool.scenario_of]
        parts["outcome"] = outcome * (outcome == 1) if "solved" in intent.strict else outcome
    if (intent.since or intent.until) and "window" not in intent.strict:
        parts["time"] = _in_window(pool, intent, weights)
    return parts


def _arc(
    pool: Pool, intent: Intent, topic: Array | float, find_arcs: FindArcs, weights: Weights
) -> tuple[Array, Mapping[str, Arc]]:
    """Having the feelings shortlists a scenario. A path that has them in order completes it."""
    stages = np.array([stage_fit(pool, stage, weights) for stage in intent.arc])
    anywhere = np.array([_by_scenario(pool, stage) for stage in stages])
    unordered = np.sqrt(stages.mean(axis=0) * (0.05 + anywhere).prod(axis=0) ** (1 / len(stages)))
    promise = largest(unordered * topic, pool.scenario_of, len(pool.scenarios))
    arcs = find_arcs(
        [pool.scenarios[i].id for i in np.argsort(-promise, kind="stable")[:_ARC_CANDIDATES]]
    )
    path = np.array([arcs[row.id].fit if row.id in arcs else 0 for row in pool.scenarios])
    fit = (1 - weights.path) * unordered + weights.path * np.sqrt(
        path[pool.scenario_of] * unordered
    )
    return np.minimum(fit, 1), arcs


def _in_window(pool: Pool, intent: Intent, weights: Weights) -> Array:
    """People misremember, so a near miss keeps some of its score, and a far one a little."""
    since = intent.since.timestamp() if intent.since else -np.inf
    until = intent.until.timestamp() if intent.until else np.inf
    slack = max(_DAY / 2, min(until - since, 60 * _DAY) / 5)
    away = np.maximum(since - pool.points["at"], pool.points["at"] - until)
    nearness = np.where(away <= 0, 1, 0.6 * np.exp(-np.maximum(away, 0) / slack))
    floor = weights.out_of_window if intent.topic or intent.arc else 0.001
    return floor + (1 - floor) * largest(nearness, pool.segment_of, len(pool.lengths))


def _in_order(pool: Pool, scores: Array, *, first: bool) -> Array:
    """Among the scenarios that fit about as well as the best, put the earliest or latest on top."""
    fits = largest(scores, pool.scenario_of, len(pool.scenarios))
    times = np.array([row.opened_at if first else -row.last_at for row in pool.scenarios])
    order = np.argsort(times, kind="stable")
    fitting = order[fits[order] >= _ABOUT_AS_WELL * fits.max()]
    lead = fits[fitting[0]] / np.maximum(fits, 1e-12)
    factor = np.minimum(lead, 1) * 0.6
    factor[fitting] = np.minimum(1, lead[fitting] * (0.7 + 0.3 / (1 + np.arange(len(fitting)) / 4)))
    return np.asarray(factor[pool.scenario_of], dtype=np.float32)


def _quotable(pool: Pool, intent: Intent, weights: Weights) -> tuple[Array, Array]:
    """How well each point shows the feeling, and the topic."""
    wanted = label_weights([name for stage in intent.arc for name in stage])
    shown = point_fit(pool, wanted if wanted.any() else FELT, weights)
    return shown, pool.cosines + 0.1 * (pool.points["kind"] == SAID)


def _positions(pool: Pool, quotable: tuple[Array, Array], segment: int) -> list[int]:
    shown, topical = quotable
    here = np.flatnonzero(pool.segment_of == segment)
    whole = np.flatnonzero(pool.scenario_of[pool.segment_of] == pool.scenario_of[segment])
    if not len(here):
        return [0]
    strongest = [here[shown[here].argmax()], *whole[np.argsort(-shown[whole], kind="stable")[:2]]]
    chosen = [*dict.fromkeys(i for i in strongest if shown[i] > 0.2)][:2]
    chosen.append(here[topical[here].argmax()])
    return list(dict.fromkeys(int(pool.points["position"][i]) for i in chosen))
