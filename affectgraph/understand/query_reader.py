"""Read which words of a query are its subject, and which feelings it asks for.

Small heads run on the lower half of the readers' model. `training/train_queries.py` makes them.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from affectgraph.model.recall import FEELINGS, Intent
from affectgraph.model.scenarios import Array
from affectgraph.model.text import HAN
from affectgraph.understand.intent import is_negative
from affectgraph.understand.local_models import TrainedReader, ngram_logits, sigmoid

WEIGHTS = Path(__file__).parent / "data" / "queries.npz"
CLASSES = (*FEELINGS, "none")
"""Of the first outputs. Two more say whether the feeling then turns, and whether it is a sequel."""

_WORD = re.compile(f"[{HAN}]|[^\\s{HAN}]+")
_LONGEST_QUERY = 300
_SURE_ENOUGH = 0.7
_CLEAR = 0.7


def windows(states: Array) -> Array:
    """Join each word token's state to its two neighbours'."""
    return np.concatenate([states[:-2], states[1:-1], states[2:]], axis=1)


def _hidden(states: Array, weights: Mapping[str, Array]) -> Array:
    return np.asarray(np.maximum(windows(states) @ weights["inner"] + weights["inner_bias"], 0))


class LocalQueryReader(TrainedReader):
    """Reads queries with the built-in model."""

    kind = "queries"
    file = WEIGHTS

    def subject_in(self, query: str) -> list[float]:
        """Give each character the chance that its word is part of what the query is about."""
        chances = np.full(len(query), 0.5)
        spans = self.model.spans(query) if len(query) <= _LONGEST_QUERY else []
        states = self.model.trunk([query])[0] if spans else chances
        if spans and len(states) == len(spans) + 2:
            logits = _hidden(states, self.weights) @ self.weights["subject"]
            for (start, end), chance in zip(spans, sigmoid(logits), strict=True):
                chances[start:end] = chance
            for word in _WORD.finditer(query):
                chances[slice(*word.span())] = chances[slice(*word.span())].mean()
        return list(chances)

    def refine(self, query: str, intent: Intent) -> Intent:
        """Add the feelings that no listed phrase names. They count for less than a phrase."""
        if intent.like_now or not intent.topic or len(query) > _LONGEST_QUERY:
            return intent
        states = self.model.trunk([query])[0]
        if len(states) < 3:
            return intent
        pooled = np.concatenate([states.mean(axis=0), _hidden(states, self.weights).max(axis=0)])
        logits = pooled @ self.weights["head"] + self.weights["bias"]
        logits += ngram_logits(self.weights, query)
        turns, sequel = sigmoid(logits[len(CLASSES) :]) >= _SURE_ENOUGH
        if not (intent.arc or intent.avoid):
            intent = _with_feeling(intent, logits[: len(CLASSES)])
        if turns and len(intent.arc) == 1 and intent.solved is not False:
            last = "relief" if is_negative(intent.arc[0][0]) else "bad"
            return intent.model_copy(update={"arc": (*intent.arc, (last,))})
        is_sequel = sequel and len(intent.arc) < 2 and intent.shows != "fix"
        return intent.model_copy(update={"sequel": True}) if is_sequel else intent


def _with_feeling(intent: Intent, logits: Array) -> Intent:
    """Give an intent the likeliest feeling, if it surely has one."""
    odds = np.exp(logits - logits.max())
    *felt, none = (odds / odds.sum()).tolist()
    if 1 - none < _SURE_ENOUGH:
        return intent
    # Whether it was good or bad is a surer guess than which feeling it was.
    sides: dict[str, list[tuple[float, str]]] = {"bad": [], "good": [], "calm": []}
    for share, name in zip(felt, FEELINGS, strict=True):
        side = name if name == "calm" else "bad" if is_negative(name) else "good"
        sides[side].append((share, name))
    weight, side = max((sum(s for s, _ in group), name) for name, group in sides.items())
    share, name = max(sides[side])
    stage = (name,) if share >= _CLEAR * weight else tuple(dict.fromkeys((name, side)))
    return intent.model_copy(update={"arc": (stage,), "certainty": min(round(weight**2, 3), 0.999)})
