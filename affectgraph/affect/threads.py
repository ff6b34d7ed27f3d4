"""Decide which earlier topic a new one takes up, and make the Emotion Edges between scenarios.

A logistic model weighs what the two share. `training/train_threads.py` learns its weights.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from affectgraph.affect import thread_weights
from affectgraph.affect.context import Features, chance
from affectgraph.affect.step import Step
from affectgraph.model.events import Edge
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.segments import unpack
from affectgraph.model.terms import terms
from affectgraph.model.topics import Earlier, EarlierTopics

LEAST_CHANCE = 0.22
MOST_WORDS = 60
_OPENING_TURNS = 3
_TRUNKS = (None, "main", "master", "develop", "HEAD")


def looks_back(step: Step) -> bool:
    """A topic looks for its forerunner at its first turns and its first reply, until it has one."""
    topic, event = step.topic, step.event
    if event.kind != "message" or topic.continues or not 0 < topic.turns <= _OPENING_TURNS:
        return False
    first_reply = step.reply and topic.turns == 1 and not event.data.get("routine")
    return len(topic.words.split()) > 1 and bool(event.role == "user" or first_reply)


def features(step: Step, found: EarlierTopics) -> list[Features]:
    """One for each earlier topic. A word counts for more the fewer of them have it."""
    topic, scenario = step.topic, step.scenario
    rarity = _rarity(topic.words.split()[:MOST_WORDS], found)
    alikes = [_cosine(topic.vector, earlier.vector) for earlier in found.topics]
    shares = [sum(map(rarity.__getitem__, e.shared)) / sum(rarity.values()) for e in found.topics]
    usual = (sum(alikes) + 3 * 0.15) / (len(alikes) + 3)  # in one project, all topics sound alike
    return [
        {
            "bias": 1.0,
            "alike": alike - usual,
            "share": share,
            "behind_best": max(shares) - share,
            "rare_words": math.log1p(sum(rarity[word] ** 2 for word in earlier.shared)),
            "just_before": (1 + earlier.between) ** -0.7,
            "hours": math.log1p(max(0.0, topic.started_at.timestamp() - earlier.ended_at) / 3600),
            "left_open": earlier.ending in ("unresolved", "moved_on"),
            "later_topic": topic.number > 0,
            "same_branch": scenario.branch == earlier.branch and earlier.branch not in _TRUNKS,
        }
        for earlier, alike, share in zip(found.topics, alikes, shares, strict=True)
    ]


def _cosine(first: bytes, second: bytes) -> float:
    if not first or len(first) != len(second):
        return 0.0
    one, other = unpack(first + second, len(first))
    return float(one @ other)


def _rarity(words: Sequence[str], found: EarlierTopics) -> dict[str, float]:
    """From 0 to 1. With few earlier topics, no word is known to be rare or common."""
    holding = Counter(dict(zip(words, found.holding, strict=True)))
    return {
        word: math.log((found.total + 6) / (holding[word] + 1)) / math.log(found.total + 6)
        for word in words
    }


def continuation(step: Step, found: EarlierTopics, text: str) -> Edge | None:
    """Return the edge from the most related earlier topic, if any is related enough.

    `text` only supplies the spelling of the words in the edge's reason.
    """
    chances = [chance(thread_weights.CONTINUES, seen) for seen in features(step, found)]
    if max(chances, default=0) < LEAST_CHANCE:
        return None
    earlier = found.topics[chances.index(max(chances))]
    felt = earlier.last_emotion
    calm = {"label": "neutral", "valence": 0, "arousal": 0.2, "gap_type": "none"}
    return Edge(
        source=earlier.scenario_id,
        target=step.scenario.id,
        relation="continues",
        weight=round(max(chances), 3),
        at=step.event.at,
        reason=_reason(step, earlier, found, text),
        source_topic=earlier.number,
        target_topic=step.topic.number,
        **(felt.model_dump(exclude={"id", "at"}) if felt else calm),
    )


def _reason(step: Step, earlier: Earlier, found: EarlierTopics, text: str) -> str:
    rarity = _rarity(step.topic.words.split()[:MOST_WORDS], found)
    said = f"{earlier.title} {step.topic.title} {text[:2000]}"
    spelt = {term: word for word in re.findall(r"[A-Za-z]+", said) for term in terms(word)[:1]}
    rarest = sorted(earlier.shared, key=lambda w: (w.isascii() and w not in spelt, -rarity[w], w))
    named = ", ".join(spelt.get(word, word) for word in rarest[:4])
    parts = [f"both speak of {named}" if named else "they are alike in meaning"]
    if step.scenario.branch == earlier.branch and earlier.branch not in _TRUNKS:
        parts.append(f"both are on the branch {earlier.branch}")
    if earlier.ending == "unresolved":
        parts.append("the earlier was left unresolved")
    return "; ".join(parts)


def transition(step: Step, last: StoredScenario | None) -> Edge | None:
    """The feeling that the scenario just before left behind, unless it was in another project."""
    scenario, at = step.scenario, step.event.at
    if last is None or last.last_emotion is None:
        return None
    elsewhere = scenario.project and last.project and scenario.project != last.project
    if elsewhere or last.last_at < at - timedelta(hours=step.rules.transition_hours):
        return None
    return Edge(
        source=last.id,
        target=scenario.id,
        relation="transition",
        weight=abs(last.last_emotion.valence),
        at=at,
        reason="it came next",
        **last.last_emotion.model_dump(exclude={"id", "at"}),
    )
