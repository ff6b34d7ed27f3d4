"""Score candidates and put them in order: by their features, the edges, and the query's conditions.

The ranking and the confidence are linear models, and do no I/O.
`training/train_recall.py` learns their weights.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from affectgraph.graph.search import EdgePath
from affectgraph.model.recall import Intent
from affectgraph.model.scenarios import SAID, Array
from affectgraph.recall import weights
from affectgraph.recall.candidates import Candidates, Walked
from affectgraph.recall.features import (
    along_paths,
    asks_for_feeling,
    ending_fit,
    features,
    insists_on_ending,
)
from affectgraph.recall.feeling import felt, row_fit
from affectgraph.recall.labels import FELT, arc_weights, label_weights

_DAY = 86_400
_ABOUT_AS_WELL = 0.1
_OUT_OF_WINDOW, _MISREMEMBERED = 0.002, 0.005
_ECHO = 0.985  # a text this near the query is the query itself
_FAR = 4.0
# For a hit after the first to be shown: its share of the first's odds, and of the least chance.
# One that is further behind must be sure to fit on its own.
_SURE = 0.9
_NEAR_THE_BEST, _NEARLY = 0.03, 0.35
_MEETS = 0.1
_ENDING_WEIGHT = 1.7  # too few training queries turn on an ending for this to be learned
_ALL = 0.999
_TOPIC_MEASURES = (
    *("nearest", "segment_cosine", "scenario_cosine", "segment_keywords"),
    *("held", "held_anywhere", "foreign", "known", "same_type"),
)
_SHORT_MEASURES = ("nearest", "held_anywhere", "same_type", "foreign")


class Scorer(NamedTuple):
    """The weights for the `ranking`, and for the `confidence` that anything fits.

    With less confidence than `least`, nothing is shown.
    """

    ranking: Mapping[str, float] = weights.RANKING
    confidence: Mapping[str, float] = weights.CONFIDENCE
    least: float = weights.DECISION["least"]

    def parts(self, features: Mapping[str, Any]) -> dict[str, Any]:
        """Return each part's weighted sum. A score adds those, and only its differences matter."""
        sums: dict[str, Any] = {}
        for name, values in features.items():
            part = name.partition(".")[0]
            sums[part] = sums.get(part, 0) + self.ranking.get(name, 0) * values
        return sums

    def chance(self, features: Mapping[str, float]) -> float:
        """Return the probability that anything fits, given the best hit's features."""
        odds = sum(self.confidence.get(name, 0) * value for name, value in features.items())
        return 1 / (1 + math.exp(-max(odds, -30)))


class Ranked(NamedTuple):
    """A scenario's score, the `positions` of the events to quote, and the `ends` of its arc."""

    scenario_id: str
    score: float
    fits: bool
    parts: dict[str, float]
    positions: list[int]
    ends: list[str]
    via: EdgePath | None


class Ranking:
    """Scores at least one candidate. `order` holds the scenarios' places, best first."""

    def __init__(
        self, candidates: Candidates, intent: Intent, walked: Walked, scorer: Scorer
    ) -> None:
        self.candidates = candidates
        self.intent = intent
        self._arcs = walked.arcs
        self._scorer = scorer
        self.ids = [s.id for s in candidates.scenarios]
        self.features, self._measures = features(candidates, intent, walked.arcs)
        self.conditions = _conditions(candidates, intent)
        parts = scorer.parts(self.features) | self.conditions
        scores = sum(parts.values(), np.zeros(len(candidates.lengths)))
        by_score = np.argsort(-scores, kind="stable")
        self.segments = by_score[np.unique(candidates.scenario_of[by_score], return_index=True)[1]]
        self.parts = {name: values[self.segments] for name, values in parts.items()}
        own = scores[self.segments]
        by_id = dict(zip(self.ids, own, strict=True))
        # The fix lies further on only if the trouble did not end here.
        resolved = {s.id for s in candidates.scenarios if s.ending == "resolved"}
        paths = [p for p in walked.paths if intent.shows != "fix" or p.start not in resolved]
        self.along, self._via = along_paths(intent, by_id, candidates.scenarios, paths)
        added = [scorer.parts(self.along[name]) for name in self.ids]
        for part in sorted({part for sums in added for part in sums}):
            self.parts[part] = np.array([sums.get(part, 0) for sums in added])
        self.scores = own + self.parts.get("path", 0) + self.parts.get("sequence", 0)
        if intent.is_question:  # where it was only asked is not where it was answered
            self.parts["echo"] = np.where(self._only_asks, -_FAR - np.ptp(self.scores), 0)
            self.scores = self.scores + self.parts["echo"]
        self._fits = self.scores
        if intent.order or not (intent.topic or asks_for_feeling(intent)):
            self.parts["order"] = _in_order(candidates, self.scores, first=intent.order == "first")
            self.scores = self.scores + self.parts["order"]
        ages = [-s.last_at for s in candidates.scenarios]
        self.order = np.lexsort(np.array([ages, -self.scores])).tolist()

    def _measured(self, place: int) -> dict[str, float]:
        """Return the measures of a scenario's best segment."""
        return {name: float(v[self.segments[place]]) for name, v in self._measures.items()}

    @cached_property
    def _nearest(self) -> Array:
        """Return each scenario's largest cosine."""
        return self.candidates.scenario_max(self._measures["nearest"])[self.segments]

    @cached_property
    def _only_asks(self) -> NDArray[np.bool_]:
        """Say of each scenario whether the query is the last thing that was said in it."""
        candidates = self.candidates
        texts = np.flatnonzero(candidates.rows["kind"] <= SAID)
        texts = texts[np.argsort(candidates.rows["position"][texts], kind="stable")]
        last = np.zeros(len(self.ids))
        last[candidates.scenario_of[candidates.segment_of[texts]]] = candidates.cosines[texts]
        return last >= _ECHO

    @cached_property
    def _competes(self) -> NDArray[np.bool_]:
        """Say of each scenario whether it is a rival. One that merely asks the query is none."""
        return ~self._only_asks

    def confidence_features(self, place: int) -> dict[str, float]:
        """Return what shows whether a hit is right: its fit, and its lead over the competitors."""
        intent = self.intent
        measures = self._measured(place)
        if via := self._led_by(place):  # it is trusted as far as the scenario that leads to it
            theirs = self._measured(self.ids.index(via.start))
            measures = {name: max(value, theirs[name]) for name, value in measures.items()}
        found: dict[str, float] = {"bias": 1.0, "sequel": intent.sequel}
        competes = self._competes & (np.arange(len(self.ids)) != place)
        if intent.topic:
            nearest = self._nearest
            usual = (nearest[competes].sum() + 0.9) / (competes.sum() + 3)
            topical = {name: measures[name] for name in _TOPIC_MEASURES}
            topical["stands_out"] = nearest[place] - usual
            topical["best_nearest"] = float(np.max(nearest[competes], initial=nearest[place]))
            kind = "felt" if intent.arc else "plain"
            words = self.candidates.topic_words
            short = 1 / max(words, 1)
            said = self.candidates.cosines[self.candidates.rows["kind"] <= SAID]
            if len(said):  # among more texts, and more alike ones, some are near by chance
                found |= {"usual": said.mean(), "spread": said.std(), "texts": math.log(len(said))}
            found["foreign_nearest"] = measures["foreign"] * measures["nearest"]
            # Not one of its words is in the memory, though that is in the query's language.
            unheard_of = not (measures["known"] or measures["foreign"])
            found |= {f"{kind}_unheard_of": unheard_of, "short_unheard_of": short * unheard_of}
            found["most_held"] = self._measures["held"].max()
            found |= {kind: 1, "words": math.log1p(min(words, 12)), "short": short}
            found |= {f"{kind}_{name}": value for name, value in topical.items()}
            found |= {f"short_{name}": short * topical[name] for name in _SHORT_MEASURES}
        if not intent.topic:
            fit = max(measures.get(name, 0) for name in ("fit", "shown", "eventful"))
            found |= {"no_topic": 1.0, "only_fit": math.log(0.02 + fit)}
        elif "fit" in measures and intent.certainty == 1:
            found |= {"feeling": 1.0, "fit": math.log(0.01 + min(measures["fit"], 0.6))}
            found |= {"unfelt": measures["fit"] < 0.05, "corrected": measures["corrected"]}
        elif "fit" in measures:
            found["guessed"] = 1.0
        if "shown" in measures:
            found["not_shown"] = 1 - measures["shown"]
        score = float(self.scores[place])
        if intent.order:  # those that fit as well lost only by time
            score = max(score, float(self._fits.max()))
        others = self.scores[competes]
        lead = score - float(np.logaddexp.reduce(others, initial=-np.inf))
        found["lead"] = max(-_FAR, min(_FAR, lead)) if len(others) else 0
        return found | {"rivals": math.log1p(len(others))}

    def _led_by(self, place: int) -> EdgePath | None:
        """Return the path that raised a scenario's score, if one did by much."""
        helped = "path" in self.parts and self.parts["path"][place] > 0.3
        return self._via.get(self.ids[place]) if helped else None

    def _chance(self, place: int) -> tuple[float, float]:
        """Return the chance that anything fits, by this hit, and the least at which it does."""
        kept = {name: float(np.exp(values[place])) for name, values in self.parts.items()}
        timely = max(kept.get("time", 1), _MISREMEMBERED) ** 0.5
        if self.intent.topic or asks_for_feeling(self.intent):
            return timely * self._scorer.chance(self.confidence_features(place)), self._scorer.least
        # With only conditions to meet, it is right as far as it meets them.
        return timely * self._meets(place) * kept.get("avoid", 1), _MEETS

    def _meets(self, place: int) -> float:
        """Rate how far a scenario has the ending that was asked for."""
        ending = self.candidates.scenarios[place].ending
        ended = {None: True, True: ending == "resolved", False: ending == "unresolved"}
        return 1 if ended[self.intent.solved] else 0.3 if ending == "moved_on" else 0.02

    def _holds_all(self, place: int) -> bool:
        """Return whether the query is a plain search for words, and all stand in one segment."""
        is_plain = {*self.parts} == {"topic"}
        return is_plain and self._measured(place)["held"] > _ALL

    def best(self, limit: int) -> list[Ranked]:
        """Return the best scenarios. They share the chance that anything fits."""
        wanted = arc_weights(self.intent)
        feeling = row_fit(self.candidates, wanted if wanted.any() else FELT)
        chance, least = self._chance(self.order[0])
        competes = self._competes if self._competes.any() else slice(None)
        odds = np.exp(np.minimum(self.scores - self.scores[competes].max(), 0))
        is_search = self.intent.topic or asks_for_feeling(self.intent)
        whole = odds[competes].sum() if is_search else 1
        found = []
        for place in self.order[:limit]:
            name = self.ids[place]
            score = round(float(chance * odds[place] / whole), 6)
            needed = _NEARLY * least if odds[place] >= _NEAR_THE_BEST else _SURE
            is_near = place == self.order[0] or self._chance(place)[0] >= needed
            parts = {n: round(float(np.exp(v[place] - v.max())), 4) for n, v in self.parts.items()}
            positions = _positions(self.candidates, feeling, self.segments[place])
            if shown := self.candidates.tallies[place].highlights.get(self.intent.shows or ""):
                positions = list(dict.fromkeys([shown[2], *positions]))[:3]
            ends = self._arcs[name].ends if name in self._arcs else []
            fits = bool((chance >= least and is_near) or self._holds_all(place))
            found.append(Ranked(name, score, fits, parts, positions, ends, self._led_by(place)))
        return found


def _conditions(candidates: Candidates, intent: Intent) -> dict[str, Array]:
    """Return the parts of the score that are not learned: ending, feelings to avoid and time."""
    parts: dict[str, Array] = {}
    if insists_on_ending(intent):
        parts["outcome"] = ending_fit(candidates, intent) ** _ENDING_WEIGHT
    if intent.avoid:
        unwanted = felt(candidates, label_weights(intent.avoid))
        parts["avoid"] = 1 - 0.9 * candidates.scenario_max(unwanted)
    if (intent.since or intent.until) and "window" not in intent.strict:
        parts["time"] = _in_window(candidates, intent)
    return {name: np.log(values) for name, values in parts.items()}


def _in_window(candidates: Candidates, intent: Intent) -> Array:
    """Rate each segment's time. People misremember, so a miss keeps some of its score."""
    since = intent.since.timestamp() if intent.since else -np.inf
    until = intent.until.timestamp() if intent.until else np.inf
    slack = max(_DAY / 2, min(until - since, 60 * _DAY) / 5)
    away = np.maximum(since - candidates.rows["at"], candidates.rows["at"] - until)
    nearness = np.where(away <= 0, 1, 0.6 * np.exp(-np.maximum(away, 0) / slack))
    return _OUT_OF_WINDOW + (1 - _OUT_OF_WINDOW) * candidates.segment_max(nearness)


def _in_order(candidates: Candidates, scores: Array, *, first: bool) -> Array:
    """Among the scenarios that fit about as well as the best, put the earliest or latest on top."""
    fits = np.exp(scores - scores.max())
    times = np.array([s.opened_at if first else -s.last_at for s in candidates.scenarios])
    order = np.argsort(times, kind="stable")
    fitting = order[fits[order] >= _ABOUT_AS_WELL]
    lead = fits[fitting[0]] / np.maximum(fits, 1e-12)
    factor = np.minimum(lead, 1) * 0.6
    factor[fitting] = np.minimum(1, lead[fitting] * (0.7 + 0.3 / (1 + np.arange(len(fitting)) / 4)))
    return np.asarray(np.log(factor))


def _positions(candidates: Candidates, feeling: Array, segment: int) -> list[int]:
    """Choose the events to quote: up to two that show the feeling, and one for the topic."""
    here = np.flatnonzero(candidates.segment_of == segment)
    if not len(here):
        return [0]
    scenario_of = candidates.scenario_of
    whole = np.flatnonzero(scenario_of[candidates.segment_of] == scenario_of[segment])
    strongest = whole[np.argsort(-feeling[whole], kind="stable")[:2]]
    felt_rows = dict.fromkeys([here[feeling[here].argmax()], *strongest])
    chosen = [row for row in felt_rows if feeling[row] > 0.2]
    topical = candidates.cosines[here] + 0.1 * (candidates.rows["kind"][here] == SAID)
    quoted = here[candidates.cosines[here] >= _ECHO][:1]
    positions = candidates.rows["position"][[*quoted, *chosen[:2], here[topical.argmax()]]]
    return list(dict.fromkeys(positions.tolist()))[:3]
