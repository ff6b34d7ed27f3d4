"""Read what single sentences say: signs, boundaries, facts, needs, promises and progress.

`training/cues/README.md` explains the labels, and `training/train_cues.py` makes the weights.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from affectgraph.model.events import Awaited
from affectgraph.model.scenarios import Array
from affectgraph.model.teachings import SLOTS
from affectgraph.model.text import has_chinese
from affectgraph.understand.local_models import Tagger
from affectgraph.understand.ngrams import load_weights, ngram_logits, sigmoid

WEIGHTS = Path(__file__).parent / "data" / "cues.npz"
SAID = (
    *("leaving", "hint", "staying", "person", "back", "broken", "distrust", "came", "waiting"),
    *("crisis", "safe", "close", "open", "forget", "gaze", "gaze_ok", "distance", "distance_ok"),
    *(f"is:{slot}" for slot in SLOTS),
)
OF_A_USER = (*SAID, "other", "ended", "work", *(f"need:{slot}" for slot in SLOTS))
PLEDGED = ("promise", "firm", "moves", "gives", "alarmed")
AWAITED = tuple(f"of:{kind}" for kind in get_args(Awaited))
PROGRESS = ("did", "cause", "advice", "done", "stuck", "next")
"""The n-grams alone read these, since replies are long and many."""
LABELS = (*OF_A_USER, *PLEDGED, *AWAITED, *PROGRESS)
GATES = {"user": "anything said", "assistant": "anything pledged"}
"""Two more outputs, by which the n-grams rule out most sentences before the network runs."""
OUTPUTS = (*LABELS, *GATES.values())
DEEP_SHARE = 0.6
# Training counts a miss three times, so 0.75 is even odds. These make a false line if wrong.
_COSTLY = dict.fromkeys(("promise", "moves", "leaving", "person", "distrust", "open"), 0.75)
_COSTLY |= {"crisis": 0.8, "alarmed": 0.97}  # far rarer in real talk than in the training lines
_WORTH_ENCODING = 0.03
_PLAINLY = 0.995
_PERHAPS = 0.05
_LONGEST = 300

_weights = cache(lambda: load_weights(WEIGHTS))


class Cues(NamedTuple):
    """A sentence, the `chances` of its labels, and the `subjects` that it closes or opens."""

    text: str
    chances: Mapping[str, float]
    subjects: tuple[str, ...] = ()

    def says(self, label: str) -> bool:
        """Return whether a label is likely enough to act on."""
        return self.chances.get(label, 0) >= _COSTLY.get(label, 0.5)

    def slots(self, kind: str) -> dict[str, float]:
        """Return each slot's chance of being stated ("is") or needed ("need")."""
        return {slot: self.chances.get(f"{kind}:{slot}", 0) for slot in SLOTS}

    @property
    def awaited(self) -> Awaited | None:
        """Return the kind of thing that is promised or waited for, if the sentence shows it."""
        chance, kind = max((self.chances.get(f"of:{kind}", 0), kind) for kind in get_args(Awaited))
        return kind if chance >= 0.5 else None


def _gram_logits(sentence: str) -> Array:
    return np.asarray(ngram_logits(_weights(), sentence) + _weights()["grams_bias"])


def _chances(logits: Array) -> dict[str, float]:
    """Name the chances that are not next to nothing."""
    chances = sigmoid(logits)
    return dict(compress(zip(OUTPUTS, chances.tolist(), strict=True), chances > 0.01))


@lru_cache(maxsize=2048)
def skim(sentence: str) -> Cues:
    """Read a sentence by its n-grams alone. It needs no model, and cannot find a subject."""
    return Cues(sentence, _chances(_gram_logits(sentence[:_LONGEST])), (sentence,))


def may_tell(sentence: str, role: str) -> bool:
    """Return whether the n-grams leave a chance that a sentence has any cue of its role."""
    return skim(sentence).chances.get(GATES[role], 0) >= _WORTH_ENCODING


def is_plainly_work(sentence: str) -> bool:
    """Return whether the n-grams leave no doubt that a sentence is about building software."""
    return skim(sentence).chances.get("work", 0) >= _PLAINLY


def _widened(text: str, chances: Array) -> list[bool]:
    """Mark a subject's characters. A lone Chinese one names too much, so it takes the next too."""
    inside = [chance >= 0.5 for chance in chances]
    if sum(inside) == 1 and (place := inside.index(True) + 1) < len(text):
        inside[place] = (
            has_chinese(text[place - 1]) and has_chinese(text[place]) and chances[place] >= _PERHAPS
        )
    return inside


class CueReader(Tagger):
    """Blends a tuned copy of the default model's upper half with n-grams."""

    kind = "cues"
    file = WEIGHTS

    @cached_property
    def weights(self) -> dict[str, Array]:
        """Return the weights that `skim` uses too."""
        return _weights()

    def telling(self, sentences: Sequence[str], role: str) -> list[Cues]:
        """Read those of a user's or an assistant's sentences that may say anything."""
        return self.read([sentence for sentence in sentences if may_tell(sentence, role)])

    def read(self, sentences: Sequence[str]) -> list[Cues]:
        """Read each sentence."""
        return self.model.once_each(self.name, sentences, self._read) if sentences else []

    def _read(self, sentences: Sequence[str]) -> Iterator[Cues]:
        texts = [sentence[:_LONGEST] for sentence in sentences]
        for sentence, text, (deep, subject) in zip(
            sentences, texts, self.outputs(texts), strict=True
        ):
            chances = _chances(DEEP_SHARE * deep + (1 - DEEP_SHARE) * _gram_logits(text))
            kept = (
                one if one == " " or is_in else "\0"
                for one, is_in in zip(text, _widened(text, subject), strict=True)
            )
            yield Cues(
                sentence, chances, tuple(filter(None, map(str.strip, "".join(kept).split("\0"))))
            )
