"""Find what an earlier conversation decided about a request. No I/O.

training/train_decisions.py fits the weights.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from affectgraph.lessons.choosing import Request
from affectgraph.lessons.index import directions
from affectgraph.model.scenarios import Array, unpack
from affectgraph.model.teachings import Teaching
from affectgraph.understand.local_models import sigmoid

LENGTH = 400
"""How many characters of a conversation are quoted."""
_SURELY_DECIDED = 0.3
_ABOUT_THE_REQUEST = 0.2
_SAME_SUBJECT = 0.5
_LEAST_SHARE = 0.15  # of the likeliest sentence's chance


class Conversation:
    """The sentences by which one conversation may have decided something, oldest first."""

    def __init__(self, sentences: Sequence[Teaching]) -> None:
        self.sentences = sentences
        self.at = sentences[-1].at
        self.chance = max(sentence.chance for sentence in sentences)
        self.words = frozenset(word for one in sentences for word in one.context.split())
        self.vectors = directions(sentences)
        topics = b"".join(one.context_vector or one.vector for one in sentences)
        self.topics = unpack(topics, self.vectors.shape[1])

    def likeliest(self) -> list[Teaching]:
        """Return the likeliest sentences that fit the length, in the order they were said."""
        chosen: list[Teaching] = []
        for one in sorted(self.sentences, key=lambda sentence: -sentence.chance):
            fits = sum(len(other.text) + 1 for other in (*chosen, one)) <= LENGTH
            if not chosen or (fits and one.chance >= _LEAST_SHARE * self.chance):
                chosen.append(one)
        return [sentence for sentence in self.sentences if sentence in chosen]


class Decisions:
    """A user's decisions, by conversation."""

    def __init__(self, teachings: Sequence[Teaching]) -> None:
        by_scenario = defaultdict(list)
        for teaching in teachings:
            by_scenario[teaching.scenario_id, teaching.project].append(teaching)
        found = map(Conversation, by_scenario.values())
        self.conversations = [one for one in found if one.chance >= _SURELY_DECIDED]
        self._holding = Counter(word for one in self.conversations for word in one.words)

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
                (one.topics @ request.vector).max(),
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
