"""Put candidates in order: by their own features, the edges, and the query's conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from affectgraph.graph.search import Arc, Path
from affectgraph.model.recall import Intent
from affectgraph.model.scenarios import SAID, Array
from affectgraph.model.text import has_chinese
from affectgraph.recall.candidates import Pool, largest
from affectgraph.recall.features import along_paths, asks_for_feeling, by_scenario, features
from affectgraph.recall.feeling import felt, point_fit
from affectgraph.recall.labels import FELT, label_weights
from affectgraph.recall.scorer import Scorer, signs_of

_DAY = 86_400
_ABOUT_AS_WELL = 0.1
_OUT_OF_WINDOW, _MISREMEMBERED = 0.002, 0.005
_ECHO = 0.985


@dataclass
class Walked:
    """What Cypher found along the chains of emotions, and along the edges."""

    arcs: Mapping[str, Arc] = field(default_factory=dict)
    paths: Sequence[Path] = ()


class Ranked(NamedTuple):
    """`positions` are the events to quote, the best first. `ends` are an arc's emotions."""

    scenario_id: str
    score: float
    parts: dict[str, float]
    positions: list[int]
    ends: list[str]
    via: Path | None


class Ranking:
    """The scenarios of a pool that is not empty, with `order` holding their places, best first."""

    def __init__(self, pool: Pool, intent: Intent, walked: Walked, scorer: Scorer) -> None:
        self.pool, self.intent, self._walked, self._scorer = pool, intent, walked, scorer
        self.ids = [row.id for row in pool.scenarios]
        self.features, self._measures = features(pool, intent, walked.arcs)
        self.conditions = _conditions(pool, intent)
        parts = scorer.parts(self.features) | self.conditions
        scores = sum(parts.values(), np.zeros(len(pool.lengths)))
        by_score = np.argsort(-scores, kind="stable")
        self.segments = by_score[np.unique(pool.scenario_of[by_score], return_index=True)[1]]
        self.parts = {name: values[self.segments] for name, values in parts.items()}
        own = scores[self.segments]
        opened = {row.id: row.opened_at for row in pool.scenarios}
        by_id = dict(zip(self.ids, own, strict=True))
        # The fix lies further on only if the trouble did not end here.
        fixed = {r.id for r in pool.scenarios if intent.shows == "fix" and r.ending == "resolved"}
        paths = [path for path in walked.paths if path.start not in fixed]
        self.along, self._via = along_paths(intent, by_id, opened, paths)
        added = [scorer.parts(self.along[name]) for name in self.ids]
        for part in sorted({part for sums in added for part in sums}):
            self.parts[part] = np.array([sums.get(part, 0) for sums in added])
        self.scores = own + self.parts.get("path", 0) + self.parts.get("sequence", 0)
        self._fits = self.scores
        if intent.order or not (intent.topic or asks_for_feeling(intent)):
            self.parts["order"] = _in_order(pool, self.scores, first=intent.order == "first")
            self.scores = self.scores + self.parts["order"]
        self.order = np.lexsort(
            np.array([[-row.last_at for row in pool.scenarios], -self.scores])
        ).tolist()

    def _measured(self, place: int) -> dict[str, float]:
        return {name: float(v[self.segments[place]]) for name, v in self._measures.items()}

    def signs(self, place: int) -> dict[str, float]:
        """A scenario that holds the query itself is no rival: it only asked the question."""
        intent, measures, via = self.intent, self._measured(place), self._led_by(place)
        rivals = np.arange(len(self.ids)) != place
        if intent.topic:
            nearest = by_scenario(self.pool, self._measures["nearest"])[self.segments]
            rivals &= nearest < _ECHO
            measures["stands_out"] = nearest[place] - (nearest[rivals].sum() + 0.9) / (
                rivals.sum() + 3
            )
            measures["best_nearest"] = float(np.max(nearest[rivals], initial=nearest[place]))
        if via:  # it is believed on the strength of the scenario that leads to it
            theirs = self._measured(self.ids.index(via.start))
            measures |= {name: max(value, measures[name]) for name, value in theirs.items()}
        words = self.pool.topic_terms / (3 if has_chinese(intent.topic) else 1)
        # Where the query picks by time, those that fit as well are no rivals.
        score = (
            max(self.scores[place], self._fits.max())
            if intent.order and place == self.order[0]
            else self.scores[place]
        )
        return signs_of(intent, words, measures, float(score), self.scores[rivals])

    def _led_by(self, place: int) -> Path | None:
        helped = "path" in self.parts and self.parts["path"][place] > 0.3
        return self._via.get(self.ids[place]) if helped else None

    def chance(self, place: int) -> float:
        kept = {name: float(np.exp(values[place])) for name, values in self.parts.items()}
        timely = max(kept.get("time", 1), _MISREMEMBERED) ** 0.5
        if self.intent.topic or asks_for_feeling(self.intent):
            return float(timely * self._believed(place))
        # With only conditions to meet, it is right as far as it meets them.
        ending = self.pool.scenarios[place].ending
        ended = {None: True, True: ending == "resolved", False: ending == "unresolved"}
        meets = 1 if ended[self.intent.solved] else 0.3 if ending == "moved_on" else 0.02
        return float(timely * meets * kept.get("avoid", 1) * max(kept["order"], 0.3) ** 0.5)

    def _believed(self, place: int) -> float:
        """The learned belief, bounded at both ends by what the words plainly show.

        A topic may have several right answers, and another encoder has other cosines.
        """
        learned, measures = self._scorer.chance(self.signs(place)), self._measured(place)
        if not self.intent.topic:
            return max(learned, 0.5 * measures.get("fit", 0) ** 2 * measures.get("shown", 1))
        if not asks_for_feeling(self.intent) or self.intent.shows == "fix":
            return max(learned, 0.3 * self.likeness(place) ** 2, 0.5 * measures["held"] ** 3)
        if self.intent.certainty < 1:  # the feeling is only a guess, so the topic must be there
            return learned * min(1.0, 0.5 + 2 * self.likeness(place))
        if measures["known"] > 0.3 or measures["foreign"] or measures["same_type"]:
            return learned
        return float(learned / (1 + np.exp((0.36 - self._measures["nearest"].max()) / 0.04)))

    def likeness(self, place: int) -> float:
        """How like the topic it is, from 0 to 1, however many others are too."""
        measures = self._measured(place)
        evidence = measures.get("nearest", 0) + 0.5 * measures.get("held", 0)
        return float(1 / (1 + np.exp((0.6 - evidence) / 0.05)))

    def best(self, limit: int, *, by_likeness: bool = False) -> list[Ranked]:
        """No hit scores more than the one before it."""
        quotable, ceiling, found = _quotable(self.pool, self.intent), 1.0, []
        for place in self.order[:limit]:
            name, arcs = self.ids[place], self._walked.arcs
            ceiling = self.likeness(place) if by_likeness else min(ceiling, self.chance(place))
            parts = {n: round(float(np.exp(v[place] - v.max())), 4) for n, v in self.parts.items()}
            positions = _positions(self.pool, quotable, self.segments[place])
            if shown := self.pool.tallies[place].highlights.get(self.intent.shows or ""):
                positions = list(dict.fromkeys([shown[2], *positions]))[:3]
            ends = arcs[name].ends if name in arcs else []
            found.append(
                Ranked(name, round(ceiling, 6), parts, positions, ends, self._led_by(place))
            )
        return found


def _conditions(pool: Pool, intent: Intent) -> dict[str, Array]:
    parts: dict[str, Array] = {}
    if intent.avoid:
        parts["avoid"] = 1 - 0.9 * by_scenario(pool, felt(pool, label_weights(intent.avoid)))
    if (intent.since or intent.until) and "window" not in intent.strict:
        parts["time"] = _in_window(pool, intent)
    return {name: np.log(values) for name, values in parts.items()}


def _in_window(pool: Pool, intent: Intent) -> Array:
    """People misremember, so a near miss keeps some of its score, and a far one a little."""
    since = intent.since.timestamp() if intent.since else -np.inf
    until = intent.until.timestamp() if intent.until else np.inf
    slack = max(_DAY / 2, min(until - since, 60 * _DAY) / 5)
    away = np.maximum(since - pool.points["at"], pool.points["at"] - until)
    nearness = np.where(away <= 0, 1, 0.6 * np.exp(-np.maximum(away, 0) / slack))
    return _OUT_OF_WINDOW + (1 - _OUT_OF_WINDOW) * largest(
        nearness, pool.segment_of, len(pool.lengths)
    )


def _in_order(pool: Pool, scores: Array, *, first: bool) -> Array:
    """Among the scenarios that fit about as well as the best, put the earliest or latest on top."""
    fits = np.exp(scores - scores.max())
    times = np.array([row.opened_at if first else -row.last_at for row in pool.scenarios])
    order = np.argsort(times, kind="stable")
    fitting = order[fits[order] >= _ABOUT_AS_WELL]
    lead = fits[fitting[0]] / np.maximum(fits, 1e-12)
    factor = np.minimum(lead, 1) * 0.6
    factor[fitting] = np.minimum(1, lead[fitting] * (0.7 + 0.3 / (1 + np.arange(len(fitting)) / 4)))
    return np.asarray(np.log(factor))


def _quotable(pool: Pool, intent: Intent) -> tuple[Array, Array]:
    """How well each point shows the feeling, and the topic."""
    wanted = label_weights([name for stage in intent.arc for name in stage])
    shown = point_fit(pool, wanted if wanted.any() else FELT)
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
