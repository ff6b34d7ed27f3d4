"""Read which sentences are standing rules, lasting facts, decisions or retractions.

training/train_lessons.py trains the weights.
"""

import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from affectgraph.model.scenarios import Array, pack
from affectgraph.model.teachings import LEAST_CHANCE, SUBJECTS, TeachingKind
from affectgraph.model.text import count_words
from affectgraph.understand.cue_reader import CueReader
from affectgraph.understand.facts import (
    Stated,
    bare,
    clauses_of,
    facts_in,
    is_conditional,
    stated_by,
)
from affectgraph.understand.local_models import (
    TrainedReader,
    dense_features,
    head_outputs,
)
from affectgraph.understand.ngrams import ngram_logits, sigmoid
from affectgraph.understand.patterns import pattern

# Wordings by which a sentence, or a clause within one, says that it stands.
_ANNOUNCED = pattern("announced")
_IN_PASSING = pattern("in_passing")
_THIS_ONCE = pattern("this_once")

# For a rule that is given within a sentence about something else.
_TASK = pattern("task")

WEIGHTS = Path(__file__).parent / "data" / "lessons.npz"
HEADS = ("rule", "fact", "clear", "decision", "grant", "retraction")
"""The first outputs of each model. Those of the `SUBJECTS` follow."""
_RULE, _FACT, _CLEAR, _DECISION, _GRANT, _RETRACTION = range(len(HEADS))
_TUNED_SHARE = 0.55
_FROZEN_SHARE = 0.3
_NGRAM_SHARE = 0.15
_WORTH_ENCODING = 0.045
# Added to the logits of a rule and of being clear. Both help on people who were not trained on.
_ANNOUNCED_BONUS = 3.5
_FAMILIARITY_BONUS = 3
_LEAST_DECISION = 0.05
_LIKELY, _SURELY = 0.5, 0.9
_DOUBTFUL = 0.35
_BATCH = 64
_LEAST_COMMON = 0.45
_COMMON_SPREAD = 0.05
_PRIVATE_LIFE = [SUBJECTS.index(s) for s in ("home", "food", "health", "family", "pet", "faith")]


class Thresholds(NamedTuple):
    """What training/train_thresholds.py tunes.

    Two sentences are one lesson from the probability `same`. A lesson is suggested from the chance
    `listed`. It is active from the clarity `sure`, or if two conversations
    each gave it with the clarity `repeated`.
    """

    same: float
    listed: float
    sure: float
    repeated: float


class SentenceReading(NamedTuple):
    """What a sentence would be as a teaching. The fields are a `Teaching`'s."""

    text: str
    kind: TeachingKind
    subject: str
    chance: float
    clarity: float
    vector: bytes
    slot: str = ""
    about: str = ""
    ends: bool = False

    def stating(self, fact: Stated) -> "SentenceReading":
        """Return the reading as that of a fact of someone's life."""
        if self.subject == "project" and self.kind == "fact" and self.chance >= _LIKELY:
            return self  # the two readers disagree, and this one knows work better
        subject = self.subject if self.subject not in ("", "project") else "life"
        clarity = max(fact.chance, self.clarity)
        return self._replace(kind="fact", subject=subject, clarity=clarity, **fact._asdict())


class Judged(NamedTuple):
    """A sentence as a lesson, and the chances that it is something else."""

    lesson: SentenceReading
    decision: float
    grant: float
    retraction: float

    def teachings(self) -> list[SentenceReading]:
        """Return each thing that the sentence may be: a lesson first, if it may be one."""
        lesson = self.lesson
        found = [lesson] if lesson.chance >= max(LEAST_CHANCE, self.retraction) else []
        if self.retraction >= _LIKELY:
            found.append(lesson._replace(kind="retraction", chance=self.retraction))
        elif self.decision >= _LEAST_DECISION:
            found.append(lesson._replace(kind="decision", chance=self.decision))
        return found


class LessonReader(TrainedReader):
    """Blends a tuned copy of the default encoder's upper half with two linear models.

    A sentence is the likelier to be a rule if it says so, or is like one that many people give.
    """

    kind = "lessons"
    file = WEIGHTS

    @cached_property
    def thresholds(self) -> Thresholds:
        """Return the thresholds that were tuned with the weights."""
        return Thresholds(*self.weights["thresholds"].tolist())

    @cached_property
    def cues(self) -> CueReader:
        """Return the reader of cues, which runs on the same model."""
        return CueReader(self._cache, self._folder)

    def candidates(self, sentences: Sequence[str]) -> dict[str, list[SentenceReading]]:
        """Map each sentence to what it might teach. The n-grams rule out most without encoding."""
        wholes = {sentence: _rule_within(sentence) or sentence for sentence in sentences}
        stated = facts_in(sentences, self.cues)
        texts = {fact.text for facts in stated.values() for fact in facts}
        texts.update(filter(self._is_worth_encoding, wholes.values()))
        likely = sorted(texts, key=lambda text: (len(text), text))
        judged = dict(zip(likely, self.judge(likely), strict=True))
        found = {}
        for sentence, text in wholes.items():
            whole = judged.get(text)
            facts = [judged[fact.text].lesson.stating(fact) for fact in stated.get(sentence, ())]
            if whole and (_is_rule(whole.lesson) or not facts):
                facts = whole.teachings() + [fact for fact in facts if fact.text != text]
            found[sentence] = facts
        return found

    def _is_worth_encoding(self, sentence: str) -> bool:
        if _THIS_ONCE.search(sentence) and not _is_announced(sentence):
            return False
        chances = sigmoid(self._ngram_logits(sentence)[[_RULE, _FACT, _DECISION, _RETRACTION]])
        return bool(chances.sum() >= _WORTH_ENCODING)

    def read(self, sentences: Sequence[str]) -> list[SentenceReading]:
        """Read each sentence as a lesson."""
        pairs = zip(self.judge(sentences), map(stated_by, self.cues.read(sentences)), strict=True)
        return [
            one.lesson.stating(fact) if fact.slot and not _is_rule(one.lesson) else one.lesson
            for one, fact in pairs
        ]

    def takes_a_rule_back(self, sentence: str) -> bool:
        """Return whether a sentence surely withdraws a rule, and so asks to hide no secret."""
        return self.judge([sentence])[0].retraction >= _SURELY

    def judge(self, sentences: Sequence[str]) -> list[Judged]:
        """Run the models on each sentence."""
        return self.model.once_each(self.name, sentences, self._judge) if sentences else []

    def _judge(self, sentences: Sequence[str]) -> list[Judged]:
        found: list[Judged] = []
        for start in range(0, len(sentences), _BATCH):
            batch = sentences[start : start + _BATCH]
            trunks = self.model.trunk(batch)
            tops = self.model.top(trunks, self.name, self.weights)
            found += map(self._blend, batch, dense_features(self.model, batch), trunks, tops)
        return found

    def _blend(self, sentence: str, dense: Array, trunk: Array, top: Array) -> Judged:
        """Blend the three models' logits for a sentence."""
        frozen = dense @ self.weights["frozen"] + self.weights["frozen_bias"]
        logits = _FROZEN_SHARE * frozen + _NGRAM_SHARE * self._ngram_logits(sentence)
        logits += _TUNED_SHARE * head_outputs(trunk, top, self.weights)
        vector = dense[: len(dense) // 2] / np.linalg.norm(dense[: len(dense) // 2])
        if logits[_RULE] + _is_announced(sentence) > logits[_FACT]:
            familiar = max(0.0, (self.weights["common"] @ vector).max() - _LEAST_COMMON)
            logits[[_RULE, _CLEAR]] += _FAMILIARITY_BONUS * familiar
            logits[[_RULE, _CLEAR]] += _ANNOUNCED_BONUS if _is_announced(sentence) else 0
            logits[_CLEAR] -= _ANNOUNCED_BONUS if _IN_PASSING.search(sentence) else 0
        rule, fact, clarity, decision, grant, retraction = sigmoid(logits[: len(HEADS)]).tolist()
        subject = SUBJECTS[int(logits[len(HEADS) :].argmax())]
        if rule > fact:  # it has a subject only if it gives away something of the user's life
            needs = sigmoid(vector @ self.weights["needs"] + self.weights["needs_bias"])[
                _PRIVATE_LIFE
            ]
            subject = SUBJECTS[_PRIVATE_LIFE[int(needs.argmax())]] if needs.max() > _LIKELY else ""
        chance = rule + fact - rule * fact
        # A rule restrains or directs. One that grants something needs the user's outright word.
        clarity = min(clarity, chance) if max(grant, retraction) < _DOUBTFUL else 0
        kind: TeachingKind = "rule" if rule > fact else "fact"
        reading = SentenceReading(
            sentence, kind, subject, round(chance, 3), round(clarity, 3), pack(vector)
        )
        return Judged(reading, round(decision, 3), grant, round(retraction, 3))

    def vector(self, request: str) -> Array:
        """Encode a request as a unit vector, to compare with the teachings' vectors."""
        (vector,) = self.model.sentence_vectors([request])
        return np.asarray(vector / np.linalg.norm(vector))

    def rarity(self, words: Iterable[str]) -> Array:
        """Rate each word from 0 to 1 by how few conversations with coding agents have it."""
        table = self.weights["rarity"]
        return table[[word_bucket(word, len(table)) for word in words]]

    def same_instruction(self, features: Sequence[float]) -> float:
        """Return the probability that two sentences say the same, given their `pair_features`."""
        return float(sigmoid(self.weights["same"] @ np.array(features, np.float32)))

    def _ngram_logits(self, sentence: str) -> Array:
        return np.asarray(ngram_logits(self.weights, sentence) + self.weights["grams_bias"])


def word_bucket(word: str, size: int) -> int:
    """Return a word's place in a hashed table."""
    return zlib.crc32(word.encode()) % size


def as_common_rules(vectors: Array, common: Array) -> Array:
    """Describe unit vectors by the well-known rules that they are close to, if any."""
    odds = np.exp((vectors @ common.T - _LEAST_COMMON) / _COMMON_SPREAD)
    return np.asarray(np.sqrt(odds / (1 + odds.sum(axis=-1, keepdims=True))))


def pair_features(
    cosine: float, akin: float, first: frozenset[str], second: frozenset[str], *, translated: bool
) -> list[float]:
    """Describe two sentences by their vectors, their `as_common_rules` and their telling words."""
    shared = len(first & second)
    overlap = shared / max(1, len(first | second))
    contained = shared / max(1, min(len(first), len(second)))
    return [1, cosine, akin, overlap, contained, min(shared, 3) / 3, translated]


def _is_rule(reading: SentenceReading) -> bool:
    return reading.kind == "rule" and reading.chance >= _LIKELY


def _is_announced(clause: str) -> bool:
    """Return whether a clause says itself that it is a standing wish."""
    return bool(_ANNOUNCED.search(clause)) and not _IN_PASSING.search(clause)


def _rule_within(sentence: str) -> str | None:
    """Return the part of a sentence that announces a rule, beside a task."""
    clauses = clauses_of(sentence)
    if len(clauses) < 2 or is_conditional(clauses[0]):
        return None
    parts = list(map(bare, clauses))
    start = next((i for i, clause in enumerate(parts) if _is_announced(clause)), None)
    if start is None:
        return None
    end = next((i for i in range(start + 1, len(parts)) if _TASK.match(parts[i])), len(parts))
    rule = bare("".join(clauses[start:end]))
    return rule if rule != sentence and count_words(rule) > 2 else None
