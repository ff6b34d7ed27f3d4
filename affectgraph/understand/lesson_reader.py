"""Read which sentences are standing rules or lasting facts. See training/train_lessons.py."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from affectgraph.model.segments import Array, pack
from affectgraph.model.teachings import SUBJECTS, LessonKind
from affectgraph.understand import ngrams
from affectgraph.understand.asides import asides, asks
from affectgraph.understand.local_models import default_model, dense_features, head_outputs
from affectgraph.understand.rule_cues import cued, is_for_now, left_undone

WEIGHTS = Path(__file__).parent / "data" / "lessons.npz"
SHARES = {"tuned": 0.55, "frozen": 0.3, "grams": 0.15}
_WORTH_ENCODING = 0.03
_FAMILIARITY, _USUAL_FAMILIARITY = 5, 0.5
_BATCH = 64
_PRIVATE_LIFE = [SUBJECTS.index(s) for s in ("home", "food", "health", "family", "pet", "faith")]


class Sense(NamedTuple):
    """What a sentence would be as a lesson. The fields are a `Teaching`'s."""

    text: str
    kind: LessonKind
    subject: str
    chance: float
    clarity: float
    vector: bytes


def _sigmoid(logits: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-logits)))


def _is_personal(sense: Sense) -> bool:
    return sense.kind == "fact" and sense.subject != "project" and sense.chance >= 0.4


class LessonReader:
    """Blends a tuned copy of the default encoder's upper half with two linear models.

    Each gives the logits of a rule, of a fact and of making sense alone, then of the `SUBJECTS`.
    A sentence that is like a rule which many people give is the likelier to be one.
    """

    def __init__(self, cache_folder: Path, folder: Path | None = None, weights: Path = WEIGHTS):
        self._model, self._file = (cache_folder, folder), weights

    @cached_property
    def weights(self) -> dict[str, Array]:
        with np.load(self._file) as file:
            return {key: file[key].astype(np.float32) for key in file.files}

    @cached_property
    def name(self) -> str:
        return f"lessons-{hashlib.sha256(self._file.read_bytes()).hexdigest()[:12]}"

    def candidates(self, sentences: Sequence[str]) -> dict[str, list[Sense]]:
        """What each might teach. The n-grams alone rule out most, which then need no encoding."""
        parts = {sentence: asides(sentence) for sentence in sentences}
        texts = {text for one, (own, rule) in parts.items() for text in (*own, rule or one)}
        likely = sorted(filter(self._is_worth_encoding, texts), key=lambda text: (len(text), text))
        senses, found = dict(zip(likely, self.read(likely), strict=True)), {}
        for sentence, (own, rule) in parts.items():
            facts = [senses[text] for text in own if text in senses and _is_personal(senses[text])]
            whole = senses.get(rule or sentence)
            if whole and _is_personal(whole) and not asks(sentence):  # an address has commas too
                facts = []
            stands = whole and (not facts or (whole.kind == "rule" and cued(whole.text)))
            found[sentence] = [whole, *facts] if whole and stands else facts
        return found

    def _is_worth_encoding(self, sentence: str) -> bool:
        by_grams = _sigmoid(self._surface(sentence)[:2]).sum() >= _WORTH_ENCODING
        marked = (
            cued(sentence) or any(left_undone(sentence)) or sentence.startswith(("I'm", "I am"))
        )
        return bool(by_grams or marked) and not is_for_now(sentence)

    def read(self, sentences: Sequence[str]) -> list[Sense]:
        found: list[Sense] = []
        for start in range(0, len(sentences), _BATCH):
            model, batch = default_model(*self._model), sentences[start : start + _BATCH]
            trunks = model.trunk(batch)
            tops = model.top(trunks, self.name, self.weights)
            found += map(self._sense, batch, dense_features(model, batch), trunks, tops)
        return found

    def _sense(self, sentence: str, dense: Array, trunk: Array, top: Array) -> Sense:
        frozen = dense @ self.weights["frozen"] + self.weights["frozen_bias"]
        logits = SHARES["frozen"] * frozen + SHARES["grams"] * self._surface(sentence)
        logits += SHARES["tuned"] * head_outputs(trunk, top, self.weights)[: len(logits)]
        vector = dense[: len(dense) // 2] / np.linalg.norm(dense[: len(dense) // 2])
        familiar = float((self.weights["common"] @ vector).max())
        personal = logits[3:].argmax() > 0
        is_rule = logits[0] + cued(sentence) * (0.5 if personal else 2) > logits[1]
        more = cued(sentence) + is_rule * _FAMILIARITY * max(0.0, familiar - _USUAL_FAMILIARITY)
        logits[[0 if is_rule else 1, 2]] += more
        logits[1] -= is_rule * cued(sentence) * 2
        rule, fact, clarity = _sigmoid(logits[:3]).tolist()
        rule, clarity = map(max, (rule, clarity), left_undone(sentence))
        subject = SUBJECTS[int(logits[3:].argmax())]
        if rule > fact:  # it has a subject only if it gives away something of the user's life
            needs = self.needs(vector)[_PRIVATE_LIFE]
            subject = SUBJECTS[_PRIVATE_LIFE[int(needs.argmax())]] if needs.max() > 0.5 else ""
        kind: LessonKind = "rule" if rule > fact else "fact"
        chance = round(rule + fact - rule * fact, 3)
        return Sense(sentence, kind, subject, chance, round(clarity, 3), pack(vector))

    def vector(self, request: str) -> Array:
        """Of length one, to compare with the teachings'."""
        (vector,) = default_model(*self._model).sentence_vectors([request])
        return np.asarray(vector / np.linalg.norm(vector))

    def needs(self, vector: Array) -> Array:
        """For each of the `SUBJECTS`, how likely its facts matter to the request of this vector."""
        return _sigmoid(vector @ self.weights["needs"] + self.weights["needs_bias"])

    def _surface(self, sentence: str) -> Array:
        buckets, shares = ngrams.features(sentence)
        return np.asarray(shares @ self.weights["grams"][buckets] + self.weights["grams_bias"])
