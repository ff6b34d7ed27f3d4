"""Find in conversations the edit that was applied for the problem that a query names.

A query tells of a symptom, and an edit seldom has its words. So the passages that match the query
are tied to the edits that share their rarer words, and a learned model weighs the evidence.
"""

import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from affectgraph.actions.kinds import domain_of_file
from affectgraph.model.events import Event
from affectgraph.model.text import generic_terms, quote, words_of
from affectgraph.model.tool_calls import writes_whole
from affectgraph.model.topics import Fix
from affectgraph.recall import fix_weights
from affectgraph.recall.edits import Edit, Passage, Work
from affectgraph.recall.ranking import Ranked

_MATCHED = 12  # passages of one scenario
_COMPARED = 24
_SHOWN = 500
_CHANGE = 600
_MOST_EDITS = 3
_LEAST_CHANCE = 0.4
_LEAST_SHARE = 0.15  # of the chance of the likeliest edit, for another to be shown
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
        self.touched = {one for one in passages if any(map(one.start.lower().__contains__, starts))}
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
    ranked: Sequence[Ranked],
    weights: Mapping[str, float],
) -> list[Candidate]:
    """List the likeliest edits."""
    query = _Query(topic, [passage for work in works.values() for passage in work.passages])
    found = [
        candidate
        for place, hit in enumerate(ranked, 1)
        if hit.scenario_id in works
        for candidate in _candidates(works[hit.scenario_id], query, hit, place)
    ]
    return sorted(found, key=lambda one: -score_of(one.features, weights))[:_COMPARED]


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


def _candidates(work: Work, query: _Query, hit: Ranked, place: int) -> Iterable[Candidate]:
    """Yield each edit of a scenario, with the evidence that needs no encoder."""
    shares = {one: query.share(one.words) for one in work.passages if one in query.touched}
    matched = sorted(shares, key=lambda one: -shares[one])[:_MATCHED] if work.edits else []
    holding = Counter(word for edit in work.edits for word in edit.words)
    ties = {one: _ties(one, work.edits, holding) for one in matched}
    sizes = Counter(edit.exchange for edit in work.edits)
    positions = [edit.event.position for edit in work.edits]
    has_code = any(domain_of_file(edit.file) != "docs" for edit in work.edits)

    def follows(number: int, position: int) -> float:
        """Rate from 0 to 1 how soon an edit follows an event, by the edits between them."""
        between = number - bisect(positions, position)
        return 1 / (1 + between / 3) if between >= 0 else 0

    for number, edit in enumerate(work.edits):
        if writes_whole(edit.event.name) and domain_of_file(edit.file) == "docs":
            continue  # a plan or a report, which tells of many problems and fixes none
        tied = {one: shares[one] * ties[one][number] for one in matched}
        features = _own_features(edit, query) | {
            "rank": -math.log(place),
            "score": hit.score,
            "crowd": math.log(sizes[edit.exchange]),
            "is_document": has_code and domain_of_file(edit.file) == "docs",
        }
        for one in matched:
            side = "before" if one.event.position < edit.event.position else "after"
            soon = follows(number, one.event.position)
            evidence = {f"{one.voice}_{side}": tied[one], "follows": shares[one] ** 2 * soon}
            evidence["follows_user"] = shares[one] * soon * (one.voice == "user")
            features |= {k: max(value, features.get(k, 0)) for k, value in evidence.items()}
        telling = [
            one for one in matched if _may_tell(one, edit) and ties[one][number] >= _LEAST_TIE
        ]
        told = max(telling, key=tied.__getitem__, default=edit.lead)
        features["all"] = query.share(edit.words, edit.lead.words, told.words)
        if features["all"] or any(shares[one] for one in matched if one.exchange == edit.exchange):
            yield Candidate(edit, told, features)


def _may_tell(passage: Passage, edit: Edit) -> bool:
    """Return whether a passage announces an edit or reports it. An earlier one may be a plan."""
    is_later = passage.event.position > edit.event.position
    is_report = passage.voice == "commit" or passage.exchange == edit.exchange
    is_own = passage.event is edit.lead.event or (is_later and is_report)
    return is_own and passage.voice in ("agent", "commit")


def _own_features(edit: Edit, query: _Query) -> Features:
    lead = query.share(edit.lead.words)
    return {
        "bias": 1,
        "change": query.share(edit.words) / math.log(len(edit.words) + 10, 10),
        "file": query.share(words_of(edit.file)),
        "lead": lead,
        "near_lead": lead / (1 + edit.distance),
        "size": math.log(len(edit.words) + 1) / 4,
        "only_adds": not edit.removed,
        "is_test": domain_of_file(edit.file) == "testing",
    }


def applied_fixes(
    turns: Mapping[str, Sequence[Event]],
    topic: str,
    ranked: Sequence[Ranked],
) -> dict[str, Found | None]:
    """Return each scenario's fix for a topic, or None. One with no edits at all is left out."""
    works = {name: Work(events) for name, events in turns.items()}
    best = candidates(works, topic, ranked, fix_weights.EDIT)
    odds = [math.exp(score_of(one.features, fix_weights.EDIT)) for one in best]
    chances = [(own / (1 + sum(odds)), one) for own, one in zip(odds, best, strict=True)]
    chances.sort(key=lambda pair: -pair[0])
    found: dict[str, Found | None] = {name: None for name, work in works.items() if work.edits}
    # One fix is often several edits of an exchange, which then share its chance.
    groups = defaultdict(list)
    for chance, one in chances:
        groups[str(one.edit.event.scenario_id), one.edit.exchange].append((chance, one))
    sums = {key: sum(chance for chance, _ in own[:_MOST_EDITS]) for key, own in groups.items()}
    if sums and sums[key := max(sums, key=sums.__getitem__)] >= _LEAST_CHANCE:
        most, first = groups[key][0]
        shown = [one.edit for own, one in groups[key][:_MOST_EDITS] if own >= most * _LEAST_SHARE]
        fix = _fix_of(works[key[0]], first.told, shown)
        found[key[0]] = Found(fix, first.told.event, sums[key])
    return found


def _fix_of(work: Work, told: Passage, edits: Sequence[Edit]) -> Fix:
    """Word a fix, with some lines of each edit. The name of another file stands above its own."""
    room = _CHANGE // len(edits)
    parts = []
    for before, edit in zip([edits[0], *edits], edits, strict=False):
        removed = "\n".join(f"- {line}" for line in edit.removed)[: room // 3]
        parts += [edit.file] if edit.file != before.file else []
        parts.append("\n".join([removed, *(f"+ {line}" for line in edit.added)]).strip()[:room])
    is_heading = len(told.text) < _SHOWN // 4 and told.voice == "agent"
    start = told.event.text.find(told.text.partition("\n")[0]) if is_heading and told.text else -1
    text = told.text if start < 0 else told.event.text[start : start + _SHOWN // 2]
    return Fix(
        text=quote(text, _SHOWN) or f"Edited {edits[0].file}.",
        event_id=told.event.id,
        target=edits[0].file,
        verified=work.is_verified(edits[0]),
        change="\n".join(parts),
    )
