"""Read which sentences are standing rules, lasting facts, decisions or retractions.

training/train_lessons.py trains the weights.
"""

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from affectgraph.model.scenarios import Array, pack
from affectgraph.model.teachings import LEAST_CHANCE, SUBJECTS, TeachingKind
from affectgraph.model.text import count_words
from affectgraph.understand.cues import is_question
from affectgraph.understand.local_models import (
    TrainedReader,
    dense_features,
    head_outputs,
    ngram_logits,
    sigmoid,
)

# Wordings by which a sentence, or a clause within one, says that it stands.
_OPENS = r"(?:^|[,;:，；：] ?|\b(?:and|but|also|please|pls|just|remember|you (?:should|must)|we) )"
_ANNOUNCED = re.compile(
    rf"{_OPENS}(?:always|never(?! ?mind| again)|don'?t ever|remember to|make sure to always)"
    r" (?!\w+(?:ed|[^su]s)\b|(?:had|got|saw|said|did|was|been|seen|heard|thought|get|see"
    r"|dealt|made|went|came|ran|told|knew|wrote|built|meant|sent|found|felt|left|took|gave)\b)\w"
    r"|\b(?:should|must) (?:always|never) (?!happen)|\bour convention\b|^we use .{1,40}\bnot\b"
    r"|(?:咱们|我们)[这這][边邊].{0,12}都"
    r"|\b(?:from now on|going forward|in (?:the )?future,|as a rule|(?:every|each) time you)"
    r"|^(?:[请請]?(?:以[后後]|今[后後]|[记記]住)|每次.{0,12}都)|永[远遠]不要|一律|[从從][现現]在[起开開]",
    re.IGNORECASE,
)
_IN_PASSING = re.compile(
    r"\b(?:yet|for now|this time|today|tonight|right now|later|ones?|back)\b|[?？]$"
    r"|\b(?:do|does|change|touch) (?:it|that|this)\b|[暂暫][时時]|[这這]次|[吗嗎]$|再[说說]",
    re.IGNORECASE,
)
# Go-aheads and exceptions are repeated often, and would fill the suggestions.
_GO_AHEAD = re.compile(
    r"^(?:(?:ok(?:ay)?|yes|yeah|great|now|please|just|go ahead|and|then|let'?s|can (?:you|we)"
    r"|we should|do a)\W+)*"
    r"(?:(?:commit|push|merge|deploy|ship|continue|proceed|keep going|go)"
    r"(?: (?:it|this|that|th\w\we|all|everything|(?:the |all |our |your )*changes))?"
    r"(?: we have| so far| as well| please| now)*(?:\W*$|,? (?:and|then) |, (?:push|commit))"
    r"|(?:fix|run|rerun) (?:the |all )*(?:failing )?(?:tests?|build)\W*(?:build|again|please)?\W*$)"
    r"|^(?:好的?|那|[请請]|[帮幫]我|直接|[，, ])*"
    r"(?:提交|推送|部署|[继繼][续續]|[写寫]|改)(?:一下|吧|代[码碼])*\W*$",
    re.IGNORECASE,
)
_THIS_ONCE = re.compile(
    r"\b(?:for now|this time|this once|for the moment)\b"
    r"|[这這]次|[暂暫][时時]|^[别別]急|不要[这這那][个個]",
    re.IGNORECASE,
)

# What is said in passing, within a sentence that is mainly about something else.
_CLAUSE_BREAK = re.compile(r"(?<=[,，;；])|(?=\b(?:because|so|since|but)\b)", re.IGNORECASE)
_JOINER = re.compile(
    r"^\W*(?:(?:because|so|since|but|and|btw|also)\b\W*|但是|因[为為]|另外)*", re.I
)
_OF_ONESELF = re.compile(
    r"(?:i|i'm|i've|my|we|we've|as an?|call me)\b|我|家[里裡]|叫我", re.IGNORECASE
)
_CONDITION = re.compile(
    r"\W*(?:if|when\w*|before|after|once|unless|in|for|on|with|imagine|suppose"
    r"|until|till|through|while|during|today|this \w+)\b"
    r"|如果|假[如设設]|要是|今天|[这這本]个?[周週月]|.*(?:[时時]候?|[话話前后後里裡中])[，,]$",
    re.IGNORECASE,
)
_TASK = re.compile(
    r"(?:can|could) you\b|[帮幫]我|先看|今[天晚]|推[荐薦]|你[加改写寫]", re.IGNORECASE
)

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
_LIKELY = 0.5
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

    def candidates(self, sentences: Sequence[str]) -> dict[str, list[SentenceReading]]:
        """Map each sentence to what it might teach. The n-grams rule out most without encoding."""
        parts = {sentence: _asides(sentence) for sentence in sentences}
        texts = {text for one, (own, rule) in parts.items() for text in (*own, rule or one)}
        likely = sorted(filter(self._is_worth_encoding, texts), key=lambda text: (len(text), text))
        judged = dict(zip(likely, self.judge(likely), strict=True))
        found = {}
        for sentence, (own, rule) in parts.items():
            facts = [judged[text].lesson for text in own if text in judged]
            facts = [fact for fact in facts if _is_personal(fact)]
            whole = judged.get(rule or sentence)
            asks = sentence.endswith(("?", "？", "吗")) or _TASK.search(sentence)
            if whole and _is_personal(whole.lesson) and not asks:  # an address has commas too
                facts = []
            is_rule = whole and whole.lesson.kind == "rule" and whole.lesson.chance >= _LIKELY
            found[sentence] = (
                whole.teachings() + facts if whole and (is_rule or not facts) else facts
            )
        return found

    def _is_worth_encoding(self, sentence: str) -> bool:
        if not _is_announced(sentence) and (
            _GO_AHEAD.search(sentence) or _THIS_ONCE.search(sentence)
        ):
            return False
        chances = sigmoid(self._ngram_logits(sentence)[[_RULE, _FACT, _DECISION, _RETRACTION]])
        return bool(chances.sum() >= _WORTH_ENCODING)

    def read(self, sentences: Sequence[str]) -> list[SentenceReading]:
        """Read each sentence as a lesson."""
        return [judged.lesson for judged in self.judge(sentences)]

    def judge(self, sentences: Sequence[str]) -> list[Judged]:
        """Run the models on each sentence."""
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
            needs = self.needs(vector)[_PRIVATE_LIFE]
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

    def needs(self, vector: Array) -> Array:
        """Rate, for each of the `SUBJECTS`, how likely its facts matter to a request."""
        return sigmoid(vector @ self.weights["needs"] + self.weights["needs_bias"])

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


def _is_personal(reading: SentenceReading) -> bool:
    """Return whether a sentence is likely a fact about the user's own life."""
    return reading.kind == "fact" and reading.subject != "project" and reading.chance >= 0.4


def _is_announced(clause: str) -> bool:
    """Return whether a clause says itself that it is a standing wish."""
    return bool(_ANNOUNCED.search(clause)) and not _IN_PASSING.search(clause)


def _asides(sentence: str) -> tuple[list[str], str | None]:
    """Find what a sentence says in passing: clauses about the user, and a rule beside a task."""
    clauses = [clause for clause in _CLAUSE_BREAK.split(sentence) if clause.strip()]
    if len(clauses) < 2 or _CONDITION.match(clauses[0]):
        return [], None
    bare = [_JOINER.sub("", clause).strip(" ,，;；") for clause in clauses]
    own = [c for c in bare if _OF_ONESELF.match(c) and not is_question(c)]
    start = next((i for i, clause in enumerate(bare) if _is_announced(clause)), None)
    if start is None:
        return own, None
    end = next((i for i in range(start + 1, len(bare)) if _TASK.match(bare[i])), len(bare))
    rule = _JOINER.sub("", "".join(clauses[start:end])).strip(" ,，;；")
    return own, rule if rule != sentence and count_words(rule) > 2 else None
