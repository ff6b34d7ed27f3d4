"""What is known of each candidate segment, as numbers for the scorer. No I/O happens here."""

from collections.abc import Mapping, Sequence

import numpy as np

from affectgraph.graph.search import Arc, Candidate, EdgePath
from affectgraph.model.recall import Intent
from affectgraph.model.scenarios import APPRAISED, Array
from affectgraph.recall.candidates import Candidates
from affectgraph.recall.feeling import felt, longness, stage_fit, throughout
from affectgraph.recall.labels import FELT, arc_weights, label_weights
from affectgraph.recall.topic import match_topic

Features = dict[str, Array]
"""A name starts with its part of the score: topic, feeling, outcome, path or sequence."""

_SOLVED = {"resolved": 1.0, "moved_on": 0.6, "smooth": 0.4, "unresolved": 0.3}
_UNSOLVED = {"resolved": 0.15, "moved_on": 0.25, "smooth": 0.15, "unresolved": 1.0}
_VEXING = label_weights(["frustration", "disappointment", "confusion"])


def asks_for_feeling(intent: Intent) -> bool:
    """Return whether a query asks how something felt or went."""
    return bool(intent.arc or intent.eventful or intent.shows not in (None, "fix"))


def features(
    candidates: Candidates, intent: Intent, arcs: Mapping[str, Arc]
) -> tuple[Features, Features]:
    """Return the features for ranking, and the measures that compare across queries."""
    match = match_topic(candidates, intent.topic) if intent.topic else {}
    found = _topic(candidates, intent, match) | _outcome(candidates, intent)
    if intent.arc:
        fit = _fit(candidates, intent, arcs)
        match["fit"] = fit = np.maximum(fit, 0.6 * match.get("literal", 0))
        found |= _feeling(candidates, intent, fit)
        match["corrected"] = found.get("feeling.corrections", 0 * fit)
    elif intent.eventful:
        match["eventful"] = felt(candidates, FELT)
        found["feeling.eventful"] = np.log(0.02 + match["eventful"])
    if intent.shows and intent.shows != "fix":
        shown = [t.highlights.get(intent.shows, (0, 0, 0))[0] for t in candidates.tallies]
        match["shown"] = candidates.per_segment([count > 0 for count in shown])
        plain = intent.shows in ("swearing", "praise")
        found["feeling.said_it" if plain else "feeling.did_it"] = match["shown"] - 1
    return found, match


def _topic(candidates: Candidates, intent: Intent, match: Features) -> Features:
    """Return the topic's features. Beside a feeling, a topic in many words counts for more."""
    if not (asks_for_feeling(intent) or intent.order):
        return {f"topic.{name}": v for name, v in match.items() if name != "literal"}
    sure = (min(max(candidates.topic_words, 1), 10) / 3) ** 0.6
    return {f"topic.felt_{name}": sure * v for name, v in match.items() if name != "literal"}


def _fit(candidates: Candidates, intent: Intent, arcs: Mapping[str, Arc]) -> Array:
    """Rate the fit to an arc. Its feelings count a little in any order, and fully in order."""
    if len(intent.arc) == 1:
        return stage_fit(candidates, intent.arc[0])
    stages = np.array([stage_fit(candidates, stage) for stage in intent.arc])
    anywhere = np.array([candidates.scenario_max(stage) for stage in stages])
    unordered = np.sqrt(stages.mean(axis=0) * (0.05 + anywhere).prod(axis=0) ** (1 / len(stages)))
    fits = [arcs[s.id].fit if s.id in arcs else 0 for s in candidates.scenarios]
    path = candidates.per_segment(fits)
    return np.asarray(np.minimum(0.15 * unordered + 0.85 * np.sqrt(path * unordered), 1))


def _feeling(candidates: Candidates, intent: Intent, fit: Array) -> Features:
    """Return the features of the asked feeling, given its `fit`."""
    long = longness(candidates)
    floor = 0.015 + 0.04 * long
    name = "guessed" if intent.certainty < 1 else "fit"
    found = {f"feeling.{name}": np.log(floor + (1 - floor) * fit)}
    vague = 1 / max(candidates.topic_terms, 1)
    if "calm" in intent.arc[0]:
        work = candidates.per_segment([min(t.events, 60) for t in candidates.tallies])
        found["feeling.calm_work"] = vague * np.log1p(work)
    else:
        first = label_weights(intent.arc[0])
        amount = 0.02 + throughout(candidates, first)
        share = np.log(2 * amount / (amount + 3))
        vexed = float(first @ _VEXING > 0.4)
        shown = candidates.rows["mix"].astype(np.float32) @ arc_weights(intent)
        shown[candidates.rows["kind"] == APPRAISED] = 0
        strongest = candidates.scenario_max(candidates.segment_max(shown))
        corrections = np.log1p(candidates.per_segment([t.corrections for t in candidates.tallies]))
        found |= {
            "feeling.share_if_vague": long * vague * share,
            "feeling.share": share,
            "feeling.fit_if_not_vexed": (1 - vexed) * found[f"feeling.{name}"],
            "feeling.strongest": strongest,
            "feeling.hint_if_vague": vague * np.log(0.01 + strongest),
            "feeling.corrections": vexed * corrections,
            "feeling.corrections_if_vague": vexed * vague * corrections,
        }
    # In a query for a sequel, the feeling was that of the scenario before it.
    sure = intent.certainty * (0.4 if intent.sequel else 1)
    return {name: sure * values for name, values in found.items()}


def insists_on_ending(intent: Intent) -> bool:
    """Return whether a query turns on how something ended, and does not name that in passing."""
    return intent.solved is False or intent.shows == "fix" or bool(intent.solved and intent.sequel)


def ending_fit(candidates: Candidates, intent: Intent) -> Array:
    """Rate how far each segment's scenario has the ending that a query names."""
    table = _UNSOLVED if intent.solved is False else _SOLVED
    return candidates.per_segment([table[s.ending] for s in candidates.scenarios])


def _outcome(candidates: Candidates, intent: Intent) -> Features:
    """Return the feature of how each scenario ended, if the query names that in passing."""
    is_in_passing = intent.solved and not insists_on_ending(intent)
    return {"outcome.fits": np.log(ending_fit(candidates, intent))} if is_in_passing else {}


def along_paths(
    intent: Intent,
    own: Mapping[str, float],
    scenarios: Sequence[Candidate],
    paths: Sequence[EdgePath],
) -> tuple[dict[str, dict[str, float]], dict[str, EdgePath]]:
    """Return each scenario's features from the edges, and the path that led to it.

    A scenario may take over the `own` score of one that leads to it, less the path's weakness.
    """
    found: dict[str, dict[str, float]] = {name: {} for name in own}
    opened = {one.id: one.opened_at for one in scenarios}
    unresolved = {one.id for one in scenarios if one.ending == "unresolved"}
    via = {}
    best = max(own.values())
    onward = intent.sequel or intent.shows == "fix"
    kind = "sequel" if onward else "solved" if intent.solved or len(intent.arc) > 1 else "other"

    def raise_to(scenario: str, name: str, value: float) -> bool:
        higher = value > found[scenario].get(name, 0)
        if higher:
            found[scenario][name] = value
        return higher

    if intent.sequel:  # with or without an edge, a sequel comes after what it follows
        leader = max(own, key=own.__getitem__)
        later = [name for name in own if opened[name] > opened[leader]]
        # Where an edge says what followed, there is less need to guess.
        guess = 1 - max((p.strength for p in paths if leader in (p.start, p.end)), default=0)
        for place, name in enumerate(sorted(later, key=opened.__getitem__)):
            found[name] |= {"sequence.later": guess, "sequence.soon_after": guess / (1 + place)}
    for path in (p for p in paths if p.start in own and p.end in own and p.strength > 0):
        start = own[path.start]
        gain = start + np.log(path.strength) - own[path.end]
        if len(path.edges) == 1:
            name = "path.stated" if path.edges[0].gap_type == "manual" else "path.feeling"
            felt_so_far = found[path.start].get(name, 0)
            raise_to(path.start, name, min(3, felt_so_far + path.strength * path.fit))
        if path.onward:
            if onward:
                raise_to(path.start, "path.sequel_goes_on", path.strength**0.5)
            raise_to(path.end, f"path.{kind}_gain", min(float(gain), 12))
            if path.start in unresolved:
                raise_to(path.end, f"path.{kind}_gain_if_unresolved", min(float(gain), 12))
            lead = float(np.exp((start - best) / 2)) * path.strength**0.5 * (1 + path.fit) / 2
            if (onward or gain > 0) and raise_to(path.end, f"path.{kind}_reached", lead):
                via[path.end] = path
        elif kind != "other":
            raise_to(path.start, f"path.{kind}_has_past", path.strength**0.5)
    return found, via
