"""Choose the rules, the facts and the earlier decision that matter to a request. No I/O.

training/train_decisions.py fits the weights that choose a decision.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain, compress

import numpy as np

from affectgraph.lessons.index import Entry
from affectgraph.lessons.likeness import say_the_same, telling_terms
from affectgraph.model.scenarios import Array
from affectgraph.model.teachings import Teaching, directions
from affectgraph.model.text import generic_terms, words_of
from affectgraph.understand.cue_reader import Cues, is_plainly_work, skim
from affectgraph.understand.cues import people_in
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.understand.ngrams import sigmoid
from affectgraph.understand.prose import spoken_sentences

_READ_CHARACTERS = 2000
_MOST_RULES = 30
_UNRELATED = 0.1
_NEWLY_RELEVANT = 0.5
_RELEVANCE = 5
_FACT_NEARNESS = 0.31
_STATED_NEARNESS = 0.38  # of a fact with a slot, which has other ways to be chosen
_FACT_NEED, _PRIVATE_NEED = 0.15, 0.25
_RARE = 0.85
_MOST_FACTS = 6
_MOST_TOLD = 3
_READ_SENTENCES = 6
_NAMES = ("name", "nickname")
_SURE_NAME = 0.75  # it is given at every turn, so a wrong one costs much
_NEEDED_LIKE = {"food": "diet", "faith": "diet", "health": "condition", "transport": "vehicle"}
"""A fact with no slot is needed where the slot of its subject is."""
ONLY_IF_NEEDED = ("phone", "email", "birth", "address", "reference")
DECISION_LENGTH = 400
"""How many characters of a conversation are quoted."""
_MAY_HAVE_DECIDED = 0.1
_ABOUT_THE_REQUEST = 0.2
_SAME_SUBJECT = 0.5
_LEAST_SHARE = 0.15  # of the likeliest sentence's chance


class Request:
    """A request, as the readers see it. `person` is whom the user last spoke of."""

    def __init__(self, text: str, reader: LessonReader, person: str = "") -> None:
        self.text = text
        self._person = person
        self.reader = reader
        self.words = frozenset(words_of(text[:_READ_CHARACTERS]) - generic_terms())

    @cached_property
    def vector(self) -> Array:
        """Return its unit vector."""
        return self.reader.vector(self.text)

    @cached_property
    def cues(self) -> list[Cues]:
        """Read its first sentences, but for those that are plainly about software."""
        said = spoken_sentences(self.text)[:_READ_SENTENCES]
        return self.reader.cues.read([one for one in said if not is_plainly_work(one)])

    def saying(self, *cues: str) -> list[str]:
        """List its sentences that have any of these cues."""
        telling = self.reader.cues.telling(spoken_sentences(self.text), "user")
        return [one.text for one in telling if any(map(one.says, cues))]

    def need_for(self, slot: str) -> float:
        """Return the chance that an answer needs what a slot holds."""
        return max((one.chances.get(f"need:{slot}", 0) for one in self.cues), default=0)

    @cached_property
    def people(self) -> list[str]:
        """List whom it names, or else whom "he" or "she" may be."""
        is_of_another = self._person and any(
            one.chances.get("other", 0) >= _PRIVATE_NEED for one in self.cues
        )
        return people_in(self.text[:_READ_CHARACTERS]) or ([self._person] if is_of_another else [])

    @cached_property
    def rare_words(self) -> frozenset[str]:
        """Return its words that are rare enough to name a thing."""
        words = [word for word in self.words if len(word) > 1]
        return frozenset(compress(words, self.reader.rarity(words) >= _RARE))

    def nearness(self, teachings: Sequence[Teaching]) -> Array:
        """Rate from about 0 to 1 how much each teaching is about the request."""
        if not teachings:
            return np.zeros(0, np.float32)
        shares = [self._share_of(telling_terms(teaching.says)) for teaching in teachings]
        return np.asarray(directions(teachings) @ self.vector + 0.4 * np.array(shares))

    def _share_of(self, words: frozenset[str]) -> float:
        """Return the share of these words that the request has. A rare word counts for more."""
        if self.words.isdisjoint(words):
            return 0.0
        return float(
            self.reader.rarity(words & self.words).sum() / (self.reader.rarity(words).sum() + 0.5)
        )


def rules_for(
    request: Request, held: Sequence[Entry], now: datetime, since: datetime | None
) -> list[Entry]:
    """Order the rules by weight and by how near they are to the request, with none twice.

    With `since`, the conversation began then and was briefed. Only rules that are newer, or are
    about the request, are then kept.
    """
    rules = [entry for entry in held if entry.kind == "rule"]
    worth = {}
    for entry, near in zip(rules, request.nearness([e.representative for e in rules]), strict=True):
        if since is None or near >= _NEWLY_RELEVANT or entry.last_at > since:
            worth[entry] = entry.weight(now) ** 0.5 * (1 + _RELEVANCE * max(0.0, near - _UNRELATED))
    best = sorted(worth, key=lambda entry: -worth[entry])[:_MOST_RULES]
    settled = [entry.representative for entry in best if entry.is_settled]
    return [
        entry
        for entry in best
        if entry.is_settled
        or not any(say_the_same(entry.representative, one, request.reader) for one in settled)
    ]


def facts_for(request: Request, held: Sequence[Entry]) -> list[Entry]:
    """Choose the facts that a request needs or is near, those of whom it names, and the name."""
    facts = [entry for entry in held if entry.kind == "fact"]

    def worth_of(fact: Teaching, near: float) -> float:
        """Rate a fact. From 1 it is worth telling."""
        if not fact.slot:
            slot = _NEEDED_LIKE.get(fact.subject)
            return max(near / _FACT_NEARNESS, 2 * request.need_for(slot) if slot else 0)
        if fact.slot in _NAMES and not fact.about:
            return 10 * (fact.chance >= _SURE_NAME)
        if fact.slot in ONLY_IF_NEEDED:
            least = _FACT_NEED if fact.slot == "reference" else _PRIVATE_NEED
            best = 0 if fact.about else request.need_for(fact.slot) / least
        else:
            is_of_them = not {fact.about, *people_in(fact.says)}.isdisjoint(request.people)
            may_be_needed = not fact.about or fact.slot in ("family", "pet", "partner")
            need = request.need_for(fact.slot) / _FACT_NEED if may_be_needed else 0
            names_it = near >= _FACT_NEARNESS and not request.rare_words.isdisjoint(
                telling_terms(fact.says)
            )
            best = max(need, near / _STATED_NEARNESS, is_of_them, names_it)
        return min(best, 3) + near if best >= 1 else 0

    nearness = request.nearness([entry.representative for entry in facts]).tolist()
    worth = {e: worth_of(e.representative, near) for e, near in zip(facts, nearness, strict=True)}
    return sorted((e for e in facts if worth[e] >= 1), key=lambda e: -worth[e])[:_MOST_FACTS]


def told_for(request: Request, told: Sequence[Teaching]) -> list[Teaching]:
    """Choose, of the codes and amounts that the agent gave, those that a request asks for."""
    if not (told and request.cues):
        return []
    numbers = {word for word in request.words if len(word) > 1 and word.isdigit()}
    names_it = np.array([not numbers.isdisjoint(telling_terms(one.text)) for one in told])
    nearness = request.nearness(told) + names_it
    is_asked = request.need_for("reference") >= _FACT_NEED
    is_of_money = any(one.awaited == "money" for one in request.cues)
    return [
        told[place]
        for place in np.argsort(-nearness)
        if is_asked
        or nearness[place] >= _NEWLY_RELEVANT
        or (is_of_money and skim(told[place].text).awaited == "money")
    ][: min(names_it.sum() or _MOST_TOLD, _MOST_TOLD)]


class Conversation:
    """The sentences by which one conversation may have decided something, oldest first."""

    def __init__(self, sentences: Sequence[Teaching]) -> None:
        self.sentences = sentences
        self.at = sentences[-1].at
        self.chance = max(sentence.chance for sentence in sentences)
        self.words = frozenset(word for one in sentences for word in one.context.split())
        self.vectors = directions(sentences)

    def likeliest(self) -> list[Teaching]:
        """Return the likeliest sentences that fit the length, in the order they were said."""
        chosen: list[Teaching] = []
        for one in sorted(self.sentences, key=lambda sentence: -sentence.chance):
            fits = sum(len(other.text) + 1 for other in (*chosen, one)) <= DECISION_LENGTH
            if not chosen or (fits and one.chance >= _LEAST_SHARE * self.chance):
                chosen.append(one)
        return [sentence for sentence in self.sentences if sentence in chosen]


class Decisions:
    """A user's decisions, by conversation. Those that were the same `earlier` are reused."""

    def __init__(self, teachings: Sequence[Teaching], earlier: "Decisions | None" = None) -> None:
        by_scenario = defaultdict(list)
        for teaching in teachings:
            by_scenario[teaching.scenario_id, teaching.project].append(teaching)
        same = earlier._by_scenario if earlier else {}
        self._by_scenario: dict[object, Conversation] = {
            key: old if (old := same.get(key)) and old.sentences == own else Conversation(own)
            for key, own in by_scenario.items()
        }
        found = self._by_scenario.values()
        self.conversations = [one for one in found if one.chance >= _MAY_HAVE_DECIDED]
        self._holding = Counter(chain.from_iterable(one.words for one in self.conversations))

    def features(self, request: Request, conversations: Sequence[Conversation]) -> Array:
        """Describe how each conversation bears on a request, by rare words and by meaning."""
        words = [word for word in request.words if len(word) > 1 and not word.isdigit()]
        total = len(self.conversations) + 10
        among_own = [math.log(total / max(2, self._holding[word] + 1), total) for word in words]
        rarity = dict(zip(words, (request.reader.rarity(words) * among_own) ** 2, strict=True))
        rows = [
            [
                1,
                math.log1p(sum(rarity[word] for word in rarity.keys() & one.words)),
                math.log(len(one.words) + 20),
                (one.vectors @ request.vector).max(),
                one.chance**0.5,
            ]
            for one in conversations
        ]
        return np.array(rows, np.float32)

    def _chances(self, request: Request, conversations: Sequence[Conversation]) -> Array:
        return sigmoid(self.features(request, conversations) @ request.reader.weights["decided"])

    def about(self, request: Request, may_use: Callable[[Teaching], bool]) -> list[Teaching]:
        """Return what was decided about a request, in its latest form, or nothing."""
        usable = [one for one in self.conversations if may_use(one.sentences[0])]
        if all(request.words.isdisjoint(one.words) for one in usable):
            return []
        chances = self._chances(request, usable)
        if chances.max() < _ABOUT_THE_REQUEST:
            return []
        best = usable[int(chances.argmax())]
        if later := [one for one in usable if one.at > best.at]:
            decided = Request(" ".join(one.text for one in best.likeliest()), request.reader)
            amends = np.flatnonzero(self._chances(decided, later) >= _SAME_SUBJECT).tolist()
            best = max((later[place] for place in amends), key=lambda one: one.at, default=best)
        return best.likeliest()
