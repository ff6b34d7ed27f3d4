"""Find in conversations the edit that was applied for the problem that a query names.

A query tells of a symptom, and an edit seldom has its words. So the passages that match the query
are tied to the edits that share their rarer words, and a learned model weighs the evidence.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from affectgraph.actions.kinds import domain_of_file
from affectgraph.model.events import Event
from affectgraph.model.scenarios import Array
from affectgraph.model.text import generic_terms, quote, words_of
from affectgraph.model.topics import Fix
from affectgraph.recall import fix_weights
from affectgraph.recall.edits import Edit, Passage, Work
from affectgraph.understand.replies import read_reply

_MATCHED = 12  # passages of one scenario
_COMPARED = 24
_ENCODED = 240
_SHOWN = 500
_CHANGE = 400
_MOST_EDITS = 3
_LEAST_CHANCE = 0.3
_LEAST_TIE = 0.5
Features = dict[str, float]


class Candidate(NamedTuple):
    """An edit, the agent's words that tell of it best, and the evidence that it is the fix."""

    edit: Edit
    told: Passage
    features: Features


class Found(NamedTuple):
    """A fix, the event that tells of it, and the chance that it is the one that was meant."""

    fix: Fix
    event: Event
    score: float


class _Query:
    """A query's words, each weighed by its rarity among the passages."""

    def __init__(self, topic: str, passages: Sequence[Passage]) -> None:
        asked = words_of(topic) - generic_terms()
        starts = {word[:-1] if len(word) > 3 else word for word in asked}
        # Only these may hold a word, so the others need not be split into words.
        self.touched = {one for one in passages if any(map(one.text.lower().__contains__, starts))}
        holding = Counter(word for one in self.touched for word in asked & one.words)
        self._rarity = {w: math.log((len(passages) + 20) / (holding[w] + 2)) for w in asked}
        self._whole = sum(self._rarity.values()) or 1

    def share(self, *word_sets: set[str]) -> float:
        """Return the share of the query that some of the sets hold."""
        held = (own for word, own in self._rarity.items() if any(word in s for s in word_sets))
        return sum(held) / self._whole


def candidates(
    works: Mapping[str, Work],
    topic: str,
    priors: Mapping[str, float],
    nearness: Callable[[list[str]], Array],
    weights: Mapping[str, float],
) -> list[Candidate]:
    """List the likeliest edits. `priors` are the scenarios' scores in recall, the best first.

    `nearness` gives the cosines of texts with the topic.
    """
    query = _Query(topic, [passage for work in works.values() for passage in work.passages])
    found = [
        candidate
        for place, (name, score) in enumerate(priors.items(), 1)
        if name in works
        for candidate in _candidates(works[name], query, {"rank": -math.log(place), "score": score})
    ]
    best = sorted(found, key=lambda one: -score_of(one.features, weights))[:_COMPARED]
    texts = [*{one.told.text[:_ENCODED]: 0 for one in best}]
    cosines = dict(zip(texts, map(float, nearness(texts) if texts else ()), strict=True))
    for one in best:
        tells = any(attempt.worth > 1 for attempt in read_reply(one.told.text[:_SHOWN]).attempts)
        one.features.update(meaning=cosines[one.told.text[:_ENCODED]], tells=tells)
    return best


def score_of(features: Features, weights: Mapping[str, float]) -> float:
    """Return the log odds of an edit, against the fix being none of those that were read."""
    return sum(value * weights.get(name, 0) for name, value in features.items())


def _ties(passage: Passage, edits: Sequence[Edit], holding: Mapping[str, int]) -> list[float]:
    """Rate from 0 to 1 how surely a passage is about each edit, by the rare words they share."""
    ties = []
    for edit in edits:
        shared = sum(1 / math.sqrt(holding[word]) for word in passage.words & edit.words)
        is_named = edit.file.rpartition("/")[2] in passage.text
        is_lead = edit.lead.event is passage.event
        tie = 3 * shared / math.sqrt(len(edit.words) + 20) + 0.5 * is_named + 0.5 * is_lead
        ties.append(tie / (1 + 0.5 * abs(edit.exchange - passage.exchange)))
    most = max(1.0, *ties)
    return [tie / most for tie in ties]


def _candidates(work: Work, query: _Query, prior: Features) -> Iterable[Candidate]:
    """Yield each edit of a scenario, with the evidence that needs no encoder."""
    shares = {one: query.share(one.words) for one in work.passages if one in query.touched}
    matched = sorted(shares, key=lambda one: -shares[one])[:_MATCHED] if work.edits else []
    holding = Counter(word for edit in work.edits for word in edit.words)
    ties = {one: _ties(one, work.edits, holding) for one in matched}
    sizes = Counter(edit.exchange for edit in work.edits)
    seen: Counter[int] = Counter()
    for number, edit in enumerate(work.edits):
        tied = {one: shares[one] * ties[one][number] for one in matched}
        features = prior | _own_features(edit, query) | {"crowd": math.log(sizes[edit.exchange])}
        features["is_first"] = 1 / (1 + seen[edit.exchange])
        seen[edit.exchange] += 1
        for one in matched:
            gap = edit.event.position - one.event.position
            side = "before" if gap > 0 else "after"
            between = sum(0 < e.event.position - one.event.position < gap for e in work.edits)
            evidence = {f"{one.voice}_{side}": tied[one], "tied": tied[one] * shares[one]}
            evidence["follows"] = shares[one] ** 2 / (1 + between / 3) if gap > 0 else 0
            evidence["same_exchange"] = shares[one] * (one.exchange == edit.exchange)
            features |= {k: max(value, features.get(k, 0)) for k, value in evidence.items()}
        telling = [
            one for one in matched if _may_tell(one, edit) and ties[one][number] >= _LEAST_TIE
        ]
        told = max(telling, key=tied.__getitem__, default=edit.lead)
        features["all"] = query.share(edit.words, edit.lead.words, told.words)
        yield Candidate(edit, told, features)


def _may_tell(passage: Passage, edit: Edit) -> bool:
    """Return whether a passage announces an edit or reports it. An earlier one may be a plan."""
    is_later = passage.event.position > edit.event.position
    is_report = passage.voice == "commit" or passage.exchange == edit.exchange
    is_own = passage.event is edit.lead.event or (is_later and is_report)
    return is_own and passage.voice in ("agent", "commit")


def _own_features(edit: Edit, query: _Query) -> Features:
    domain = domain_of_file(edit.file)
    lead = query.share(edit.lead.words)
    return {
        "bias": 1,
        "change": query.share(edit.words) / math.log(len(edit.words) + 10, 10),
        "file": query.share(words_of(edit.file)),
        "lead": lead,
        "near_lead": lead / (1 + edit.distance),
        "size": math.log(len(edit.words) + 1) / 4,
        "only_adds": not edit.removed,
        "is_test": domain == "testing",
        "is_document": domain == "docs",
        "follows_failure": edit.follows_failure,
        "verified": edit.verified,
        "objected": edit.objected,
    }


def applied_fixes(
    turns: Mapping[str, Sequence[Event]],
    topic: str,
    priors: Mapping[str, float],
    nearness: Callable[[list[str]], Array],
) -> dict[str, Found | None]:
    """Return each scenario's fix for a topic, or None. One with no edits at all is left out."""
    works = {name: Work(events) for name, events in turns.items()}
    best = candidates(works, topic, priors, nearness, fix_weights.EDIT)
    odds = [math.exp(score_of(one.features, fix_weights.EDIT)) for one in best]
    chances = [(own / (1 + sum(odds)), one) for own, one in zip(odds, best, strict=True)]
    chances.sort(key=lambda pair: -pair[0])
    found: dict[str, Found | None] = {name: None for name, work in works.items() if work.edits}
    for _, first in chances[:1]:
        # One fix is often several edits, which then share its chance.
        own = [(chance, one) for chance, one in chances if _go_together(first, one)]
        chance = sum(chance for chance, _ in own)
        if chance >= _LEAST_CHANCE:
            shown = [one.edit for share, one in own[:_MOST_EDITS] if share >= own[0][0] / 3]
            fix = _fix_of(first, shown)
            found[str(first.edit.event.scenario_id)] = Found(fix, first.told.event, chance)
    return found


def _go_together(first: Candidate, other: Candidate) -> bool:
    """Return whether the same words announce two edits, or report them."""
    return first.edit.lead is other.edit.lead or first.told is other.told


def _fix_of(first: Candidate, edits: Sequence[Edit]) -> Fix:
    """Word a fix, with some lines of its edits to the first one's file."""
    own = [edit for edit in edits if edit.file == first.edit.file]
    parts = []
    for edit in own:
        room = _CHANGE // len(own)
        removed = "\n".join(f"- {line}" for line in edit.removed)[: room // 3]
        parts.append("\n".join([removed, *(f"+ {line}" for line in edit.added)]).strip()[:room])
    return Fix(
        text=quote(first.told.text, _SHOWN) or f"Edited {first.edit.file}.",
        event_id=first.told.event.id,
        target=first.edit.file,
        verified=first.edit.verified,
        change="\n".join(parts),
    )
