"""Read which words of a query are its subject, and what it asks for.

`training/train_queries.py` makes the weights.
"""

from pathlib import Path

import numpy as np

from affectgraph.model.recall import FEELINGS, Intent
from affectgraph.model.scenarios import Array
from affectgraph.understand.intent import is_negative
from affectgraph.understand.local_models import Tagger
from affectgraph.understand.ngrams import sigmoid
from affectgraph.understand.protocols import Asked

WEIGHTS = Path(__file__).parent / "data" / "queries.npz"
CLASSES = (*FEELINGS, "none")
"""Of the first outputs. The next says whether the feeling then turns."""
ASKS = (
    *("sequel", "solved", "unsolved", "fix", "first", "latest", "like_now", "eventful", "overview"),
    *("false_claim", "swearing", "shouting", "praise", "repetition"),
)
"""Of the last outputs: what else a query can ask for."""

_LONGEST_QUERY = 300
_LIKELY = 0.5
_SURE_ENOUGH = 0.7
_CLEAR = 0.7


class LocalQueryReader(Tagger):
    """Reads queries with the built-in model."""

    kind = "queries"
    file = WEIGHTS

    def asked_in(self, query: str) -> Asked:
        """Read a query's subject, word by word, and the likely ones of the `ASKS`."""
        if (read := self._read(query)) is None:
            return Asked([0.5] * len(query), {})
        logits, chances = read
        asks = zip(ASKS, sigmoid(logits[len(CLASSES) + 1 :]).tolist(), strict=True)
        return Asked(chances.tolist(), {name: chance for name, chance in asks if chance >= _LIKELY})

    def refine(self, query: str, intent: Intent) -> Intent:
        """Add the feelings that no listed phrase names. They count for less than a phrase."""
        read = self._read(query) if intent.topic and not intent.like_now else None
        if read is None:
            return intent
        logits = read[0]
        if not (intent.arc or intent.avoid):
            intent = _with_feeling(intent, logits[: len(CLASSES)])
        turns = sigmoid(logits)[len(CLASSES)] >= _SURE_ENOUGH
        if turns and len(intent.arc) == 1 and intent.solved is not False:
            last = "relief" if is_negative(intent.arc[0][0]) else "bad"
            return intent.model_copy(update={"arc": (*intent.arc, (last,)), "sequel": False})
        return intent

    def _read(self, query: str) -> tuple[Array, Array] | None:
        """Return a query's outputs, unless it is empty or long."""
        is_fit = 0 < len(query) <= _LONGEST_QUERY
        return self.model.once_each(self.name, [query], self.outputs)[0] if is_fit else None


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
