"""What is known of each candidate segment, as numbers for the scorer. No I/O happens here."""

from collections.abc import Mapping, Sequence

import numpy as np

from affectgraph.graph.search import Arc, Path
from affectgraph.model.recall import Intent
from affectgraph.model.scenarios import APPRAISED, Array
from affectgraph.model.text import has_chinese
from affectgraph.recall.candidates import Pool, largest
from affectgraph.recall.feeling import felt, longness, stage_fit, throughout
from affectgraph.recall.labels import FELT, label_weights
from affectgraph.recall.topic import match_topic

Features = dict[str, Array]
"""A name starts with its part of the score: topic, feeling, outcome, path or sequence."""

_SOLVED = {"resolved": 1.0, "moved_on": 0.6, "smooth": 0.4, "unresolved": 0.3}
_UNSOLVED = {"resolved": 0.15, "moved_on": 0.25, "smooth": 0.15, "unresolved": 1.0}
_VEXING = label_weights(["frustration", "disappointment", "confusion"])


def by_scenario(pool: Pool, values: Array) -> Array:
    """Give each segment the largest value in its scenario."""
    return largest(values, pool.scenario_of, len(pool.scenarios))[pool.scenario_of]


def _each(pool: Pool, values: Sequence[float]) -> Array:
    return np.array(values, dtype=np.float32)[pool.scenario_of]


def asks_for_feeling(intent: Intent) -> bool:
    return bool(intent.arc or intent.eventful or intent.shows not in (None, "fix"))


def features(pool: Pool, intent: Intent, arcs: Mapping[str, Arc]) -> tuple[Features, Features]:
    """The features for ranking, and the measures that mean the same from one query to the next."""
    match = match_topic(pool, intent.topic) if intent.topic else {}
    found = _topic(pool, intent, match) | _outcome(pool, intent)
    if intent.arc:
        fit = _fit(pool, intent, arcs)
        match["fit"] = fit = np.maximum(fit, 0.6 * match.get("literal", 0))
        found |= _feeling(pool, intent, fit)
        match["corrected"] = found.get("feeling.corrections", 0 * fit)
    elif intent.eventful:
        found["feeling.eventful"] = np.log(0.02 + felt(pool, FELT))
    if intent.shows and intent.shows != "fix":
        shown = [t.highlights.get(intent.shows, (0, 0, 0))[0] for t in pool.tallies]
        match["shown"] = _each(pool, [count > 0 for count in shown])
        plain = intent.shows in ("swearing", "praise")
        found["feeling.said_it" if plain else "feeling.did_it"] = match["shown"] - 1
    return found, match


def _topic(pool: Pool, intent: Intent, match: Features) -> Features:
    """Beside a feeling, a topic told in many words is surer than one told in few."""
    if not (asks_for_feeling(intent) or intent.order):
        return {f"topic.{name}": v for name, v in match.items() if name != "literal"}
    words = pool.topic_terms / (3 if has_chinese(intent.topic) else 1)
    sure = (min(max(words, 1), 10) / 3) ** 0.6
    return {f"topic.felt_{name}": sure * v for name, v in match.items() if name != "literal"}


def _fit(pool: Pool, intent: Intent, arcs: Mapping[str, Arc]) -> Array:
    """Having an arc's feelings counts a little. A path that has them in order counts fully."""
    if len(intent.arc) == 1:
        return stage_fit(pool, intent.arc[0])
    stages = np.array([stage_fit(pool, stage) for stage in intent.arc])
    anywhere = np.array([by_scenario(pool, stage) for stage in stages])
    unordered = np.sqrt(stages.mean(axis=0) * (0.05 + anywhere).prod(axis=0) ** (1 / len(stages)))
    path = _each(pool, [arcs[row.id].fit if row.id in arcs else 0 for row in pool.scenarios])
    return np.asarray(np.minimum(0.15 * unordered + 0.85 * np.sqrt(path * unordered), 1))


def _feeling(pool: Pool, intent: Intent, fit: Array) -> Features:
    long, tallies = longness(pool), pool.tallies
    floor = 0.015 + 0.04 * long
    name = "guessed" if intent.certainty < 1 else "fit"
    found = {f"feeling.{name}": np.log(floor + (1 - floor) * fit)}
    corrections = _each(pool, [t.corrections for t in tallies])
    vague = 1 / max(pool.topic_terms, 1)
    if "calm" in intent.arc[0]:
        work = _each(pool, [min(t.events, 60) for t in tallies])
        found["feeling.calm_work"] = vague * np.log1p(work)
    else:
        wanted = label_weights([feeling for stage in intent.arc for feeling in stage])
        first = label_weights(intent.arc[0])
        amount = 0.02 + throughout(pool, first)
        share = np.log(2 * amount / (amount + 3))
        vexed = float(first @ _VEXING > 0.4)
        own = pool.points["kind"] != APPRAISED
        shown = own * (pool.points["mix"].astype(np.float32) @ wanted)
        strongest = by_scenario(pool, largest(shown, pool.segment_of, len(pool.lengths)))
        found |= {
            "feeling.share_if_vague": long * vague * share,
            "feeling.share": share,
            "feeling.fit_if_not_vexed": (1 - vexed) * found[f"feeling.{name}"],
            "feeling.strongest": strongest,
            "feeling.hint_if_vague": vague * np.log(0.01 + strongest),
            "feeling.corrections": vexed * np.log1p(corrections),
            "feeling.corrections_if_vague": vexed * vague * np.log1p(corrections),
        }
    # In a query for a sequel, the feeling was that of the scenario before it.
    sure = intent.certainty * (0.4 if intent.sequel else 1)
    return {name: sure * values for name, values in found.items()}


def _outcome(pool: Pool, intent: Intent) -> Features:
    if intent.solved is None and intent.shows != "fix":
        return {}
    table = _UNSOLVED if intent.solved is False else _SOLVED
    name = "outcome.unsolved" if intent.solved is False else "outcome.solved"
    return {name: np.log(_each(pool, [table[row.ending] for row in pool.scenarios]))}


def along_paths(
    intent: Intent, own: Mapping[str, float], opened: Mapping[str, float], paths: Sequence[Path]
) -> tuple[dict[str, dict[str, float]], dict[str, Path]]:
    """What the edges add for each scenario, given every scenario's `own` score; and by which path.

    A scenario may take over the score of one that leads to it, less the weakness of the path.
    """
    found: dict[str, dict[str, float]] = {name: {} for name in own}
    best, via = max(own.values()), {}
    onward = intent.sequel or intent.shows == "fix"
    kind = "sequel" if onward else "solved" if intent.solved or len(intent.arc) > 1 else "other"

    def raise_to(scenario: str, name: str, value: float) -> bool:
        higher = value > found[scenario].get(name, 0)
        found[scenario] |= {name: value} if higher else {}
        return higher

    if intent.sequel:  # with or without an edge, a sequel comes after what it follows
        leader = max(own, key=own.__getitem__)
        later = sorted(
            (name for name in own if opened[name] > opened[leader]), key=opened.__getitem__
        )
        # Where an edge says what followed, there is less need to guess.
        guess = 1 - max((p.strength for p in paths if leader in (p.start, p.end)), default=0)
        for place, name in enumerate(later):
            found[name] |= {"sequence.later": guess, "sequence.soon_after": guess / (1 + place)}
    for path in (p for p in paths if p.start in own and p.end in own and p.strength > 0):
        start = own[path.start]
        gain = start + np.log(path.strength) - own[path.end]
        if len(path.edges) == 1:
            felt_so_far = found[path.start].get("path.feeling", 0)
            raise_to(path.start, "path.feeling", min(3, felt_so_far + path.strength * path.fit))
        if not path.onward:
            raise_to(path.start, f"path.{kind}_has_past", (kind != "other") * path.strength**0.5)
            continue
        lead = float(np.exp((start - best) / 2)) * path.strength**0.5
        raise_to(path.start, "path.sequel_goes_on", onward * path.strength**0.5)
        raise_to(path.end, f"path.{kind}_gain", min(float(gain), 12))
        if (onward or gain > 0) and raise_to(
            path.end, f"path.{kind}_reached", lead * (1 + path.fit) / 2
        ):
            via[path.end] = path
    return found, via
