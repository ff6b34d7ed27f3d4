"""Read which sentences are standing rules or lasting facts. See training/train_lessons.py."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from affectgraph.model.scenarios import Array, pack
from affectgraph.model.teachings import SUBJECTS, LessonKind
from affectgraph.model.text import count_words
from affectgraph.understand.cues import is_question
from affectgraph.understand.local_models import (
    TrainedReader,
    dense_features,
    head_outputs,
    ngram_logits,
    sigmoid,
)

# Wordings that mark a standing wish, and that the models have seen too seldom.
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
_FORBIDS = re.compile(
    rf"{_OPENS}(?:don'?t|do not|stop|avoid) (?!know|think|see|understand|have|worry|need|care)"
    r"|^(?:use|prefer) .{1,30}\b(?:not|instead of|over)\b|^i prefer\b|\bcall me\b|^叫我",
    re.IGNORECASE,
)
_IN_PASSING = re.compile(
    r"\b(?:yet|for now|this time|today|tonight|right now|later|ones?|back)\b|[?？]$"
    r"|\b(?:do|does|change|touch) (?:it|that|this)\b|[暂暫][时時]|[这這]次|[吗嗎]$|再[说說]",
    re.IGNORECASE,
)
# Such an order is often repeated, and would do harm if it were taken to stand.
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
_CHECK = (
    r"(?:lint\w*|formatter|formatting|type[ -]?check\w*|typecheck|[类類]型[检檢]查|格式[检檢]查)"
)
_LEFT_UNDONE = re.compile(
    rf"(?:\b(?:fix|run)\b|修|跑).{{0,15}}{_CHECK}|{_CHECK}.{{0,20}}(?:fail|broke|[没沒不]通?[过過]|[报報][错錯]|挂)",
    re.IGNORECASE,
)
_RUN_IT = re.compile(r"(?:please |can you )?run|.{0,12}跑", re.IGNORECASE)

# What is said in passing, within a sentence that is mainly about something else.
_CLAUSE_BREAK = re.compile(r"(?<=[,，;；])|(?=\b(?:because|so|since|but)\b)", re.IGNORECASE)
_JOINER = re.compile(
    r"^\W*(?:(?:because|so|since|but|and|btw|also)\b\W*|但是|因[为為]|另外)*", re.I
)
_OF_ONESELF = re.compile(
    r"(?:i|i'm|i've|my|we|we've|as an?|call me)\b|我|家[里裡]|叫我", re.IGNORECASE
)
_CONDITION = re.compile(
    r"\W*(?:if|when\w*|before|after|once|unless|in|for|on|with|imagine|suppose)\b"
    r"|如果|假[如设設]|要是|.*(?:[时時]候?|[话話前后後里裡中])[，,]$",
    re.IGNORECASE,
)
_TASK = re.compile(
    r"(?:can|could) you\b|[帮幫]我|先看|今[天晚]|推[荐薦]|你[加改写寫]", re.IGNORECASE
)

WEIGHTS = Path(__file__).parent / "data" / "lessons.npz"
_TUNED_SHARE = 0.55
_FROZEN_SHARE = 0.3
_NGRAM_SHARE = 0.15
_RULE, _FACT, _CLEAR = range(3)  # the first logits
_WORTH_ENCODING = 0.03
_FAMILIARITY = 5
_USUAL_FAMILIARITY = 0.5
_BATCH = 64
_PRIVATE_LIFE = [SUBJECTS.index(s) for s in ("home", "food", "health", "family", "pet", "faith")]


class SentenceReading(NamedTuple):
    """What a sentence would be as a lesson. The fields are a `Teaching`'s."""

    text: str
    kind: LessonKind
    subject: str
    chance: float
    clarity: float
    vector: bytes


class LessonReader(TrainedReader):
    """Blends a tuned copy of the default encoder's upper half with two linear models.

    Each gives the logits of a rule, of a fact and of making sense alone, then of the `SUBJECTS`.
    A sentence that is like a rule which many people give is the likelier to be one.
    """

    kind = "lessons"
    file = WEIGHTS

    def candidates(self, sentences: Sequence[str]) -> dict[str, list[SentenceReading]]:
        """Map each sentence to what it might teach. The n-grams rule out most without encoding."""
        parts = {sentence: _asides(sentence) for sentence in sentences}
        texts = {text for one, (own, rule) in parts.items() for text in (*own, rule or one)}
        likely = sorted(filter(self._is_worth_encoding, texts), key=lambda text: (len(text), text))
        senses = dict(zip(likely, self.read(likely), strict=True))
        found = {}
        for sentence, (own, rule) in parts.items():
            facts = [senses[text] for text in own if text in senses and _is_personal(senses[text])]
            whole = senses.get(rule or sentence)
            asks = sentence.endswith(("?", "？", "吗")) or _TASK.search(sentence)
            if whole and _is_personal(whole) and not asks:  # an address has commas too
                facts = []
            if whole and (not facts or (whole.kind == "rule" and _wording_bonus(whole.text))):
                facts.insert(0, whole)
            found[sentence] = facts
        return found

    def _is_worth_encoding(self, sentence: str) -> bool:
        if _wording_bonus(sentence):
            return True
        if _GO_AHEAD.search(sentence) or _THIS_ONCE.search(sentence):
            return False
        if _is_about_a_check(sentence) or sentence.startswith(("I'm", "I am")):
            return True
        return bool(sigmoid(self._ngram_logits(sentence)[:2]).sum() >= _WORTH_ENCODING)

    def read(self, sentences: Sequence[str]) -> list[SentenceReading]:
        """Read each sentence as a lesson."""
        found: list[SentenceReading] = []
        for start in range(0, len(sentences), _BATCH):
            batch = sentences[start : start + _BATCH]
            trunks = self.model.trunk(batch)
            tops = self.model.top(trunks, self.name, self.weights)
            found += map(self._sense, batch, dense_features(self.model, batch), trunks, tops)
        return found

    def _sense(self, sentence: str, dense: Array, trunk: Array, top: Array) -> SentenceReading:
        """Blend the three models' logits for a sentence, and adjust them for its wording."""
        frozen = dense @ self.weights["frozen"] + self.weights["frozen_bias"]
        logits = _FROZEN_SHARE * frozen + _NGRAM_SHARE * self._ngram_logits(sentence)
        logits += _TUNED_SHARE * head_outputs(trunk, top, self.weights)[: len(logits)]
        vector = dense[: len(dense) // 2] / np.linalg.norm(dense[: len(dense) // 2])
        subject = SUBJECTS[int(logits[3:].argmax())]
        bonus = _wording_bonus(sentence)
        if logits[_RULE] + bonus * (2 if subject == SUBJECTS[0] else 0.5) > logits[_FACT]:
            familiar = np.float64((self.weights["common"] @ vector).max())
            above_usual = max(0.0, familiar - _USUAL_FAMILIARITY)
            logits[[_RULE, _CLEAR]] += bonus + _FAMILIARITY * above_usual
            logits[_FACT] -= 2 * bonus
        else:
            logits[[_FACT, _CLEAR]] += bonus
        rule, fact, clarity = sigmoid(logits[:3]).tolist()
        if _is_about_a_check(sentence):
            rule = max(rule, 0.4)
            clarity = max(clarity, 0.5) if _RUN_IT.match(sentence) else clarity
        if rule > fact:  # it has a subject only if it gives away something of the user's life
            needs = self.needs(vector)[_PRIVATE_LIFE]
            subject = SUBJECTS[_PRIVATE_LIFE[int(needs.argmax())]] if needs.max() > 0.5 else ""
        kind: LessonKind = "rule" if rule > fact else "fact"
        chance = round(rule + fact - rule * fact, 3)
        return SentenceReading(sentence, kind, subject, chance, round(clarity, 3), pack(vector))

    def vector(self, request: str) -> Array:
        """Encode a request as a unit vector, to compare with the teachings' vectors."""
        (vector,) = self.model.sentence_vectors([request])
        return np.asarray(vector / np.linalg.norm(vector))

    def needs(self, vector: Array) -> Array:
        """Rate, for each of the `SUBJECTS`, how likely its facts matter to a request."""
        return sigmoid(vector @ self.weights["needs"] + self.weights["needs_bias"])

    def _ngram_logits(self, sentence: str) -> Array:
        return np.asarray(ngram_logits(self.weights, sentence) + self.weights["grams_bias"])


def _is_personal(sense: SentenceReading) -> bool:
    return sense.kind == "fact" and sense.subject != "project" and sense.chance >= 0.4


def _is_announced(sentence: str) -> bool:
    """Return whether a sentence says itself that it is a standing wish."""
    return bool(_ANNOUNCED.search(sentence)) and not _IN_PASSING.search(sentence)


def _wording_bonus(sentence: str) -> float:
    """Return what a sentence's wording adds to the logit that it is a standing wish."""
    if _is_announced(sentence):
        return 3.5
    return 1.5 if _FORBIDS.search(sentence) and not _IN_PASSING.search(sentence) else 0.0


def _is_about_a_check(sentence: str) -> bool:
    """Return whether a sentence remarks on a check that the agent should have run."""
    return len(sentence) < 120 and bool(_LEFT_UNDONE.search(sentence))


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
