"""Infer Emotion Edges: from the topic that a new one continues, and from the scenario before.

A logistic model weighs what two topics share. `training/train_threads.py` learns its weights.
"""

import math
from datetime import timedelta

from affectgraph.affect import thread_weights
from affectgraph.affect.conversation import Features, cosine, probability
from affectgraph.affect.step import Step
from affectgraph.model.events import Edge
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.text import quote
from affectgraph.model.topics import EarlierTopic, EarlierTopics, StoredTopic, TopicEnd

MOST_WORDS = 60
CALM = {"label": "neutral", "valence": 0.0, "arousal": 0.2, "gap_type": "none", "whose": None}
"""What an edge carries from work in which nothing was felt."""
_OPENING_TURNS = 3
_TRUNKS = (None, "main", "master", "develop", "HEAD")
_ABOUT_AS_ALIKE = 0.1
_MIXED = 0.3  # topics are usually less alike than this where they are not all of one project
_QUOTE = 80
_DOUBTFUL = 0.6


def looks_back(step: Step) -> bool:
    """Return whether to look for an earlier topic now: at a new one's first turns and reply."""
    topic = step.topic
    event = step.event
    if event.kind != "message" or topic.continues or not 0 < topic.turns <= _OPENING_TURNS:
        return False
    first_reply = step.annotation.reply and topic.turns == 1 and not event.data.get("routine")
    return len(topic.words.split()) > 1 and bool(event.role == "user" or first_reply)


def continuation_features(step: Step, found: EarlierTopics) -> list[Features]:
    """Return the features of each earlier topic. A rarer shared word counts for more."""
    topic = step.topic
    rarity = _rarity(topic, found)
    alikes = [cosine(topic.gist, earlier.gist) for earlier in found.topics]
    shares = [sum(map(rarity.__getitem__, e.shared)) / sum(rarity.values()) for e in found.topics]
    usual = (sum(alikes) + 3 * 0.15) / (len(alikes) + 3)  # in one project, all topics sound alike
    described: list[Features] = []
    for earlier, alike, share in zip(found.topics, alikes, shares, strict=True):
        # One that was left open before it is no rival, but the start of the same trouble.
        rivals = sum(
            other is not earlier
            and own > alike - _ABOUT_AS_ALIKE
            and not (other.ending == "unresolved" and other.ended_at < earlier.ended_at)
            for other, own in zip(found.topics, alikes, strict=True)
        )
        hours = math.log1p(max(0.0, topic.started_at.timestamp() - earlier.ended_at) / 3600)
        evident = max(alike, 0) * share**0.5 / (1 + rivals)  # which a shared opening prompt is not
        described.append(
            {
                "bias": 1.0,
                "alike": alike,
                "usual": usual,
                "less_alike_than_best": max(alikes) - alike,
                "rivals": math.log1p(rivals),
                "evident_long_after": evident * hours,
                "share": share,
                "behind_best": max(shares) - share,
                "rare_words": math.log1p(sum(rarity[word] ** 2 for word in earlier.shared)),
                "between": min(3.0, math.log1p(earlier.between)),
                "hours": hours,
                "turns": topic.turns,
                "left_open": earlier.ending in ("unresolved", "moved_on"),
                "share_if_mixed": share / (1 + (usual / _MIXED) ** 4),
                "later_topic": topic.number > 0,
                "same_branch": _on_same_branch(step, earlier),
            }
        )
    return described


def _on_same_branch(step: Step, earlier: EarlierTopic) -> bool:
    return step.scenario.branch == earlier.branch and earlier.branch not in _TRUNKS


def _rarity(topic: StoredTopic, found: EarlierTopics) -> dict[str, float]:
    """Rate a topic's words from 0 to 1. With few earlier topics, none counts as rare or common."""
    total = found.total + 6
    counts = zip(topic.words.split()[:MOST_WORDS], found.holding, strict=True)
    return {word: math.log(total / (count + 1)) / math.log(total) for word, count in counts}


def continuation_edge(step: Step, found: EarlierTopics) -> Edge | None:
    """Return the edge from the most related earlier topic, if any is related enough."""
    chances = [probability(thread_weights.CONTINUES, f) for f in continuation_features(step, found)]
    if max(chances, default=0) < thread_weights.DECISION["least"]:
        return None
    earlier = found.topics[chances.index(max(chances))]
    source = TopicEnd(earlier.scenario_id, earlier.number, earlier.cost)
    return edge_from(source, step, round(max(chances), 3), _reason(step, earlier, max(chances)))


def edge_from(source: TopicEnd, step: Step, weight: float, reason: str) -> Edge:
    """Make the edge by which the current topic continues an earlier one."""
    return Edge(
        source=source.scenario_id,
        target=step.scenario.id,
        relation="continues",
        weight=weight,
        at=step.event.at,
        reason=reason,
        source_topic=source.number,
        target_topic=step.topic.number,
        **(source.cost.carried() if source.cost else CALM),
    )


def _reason(step: Step, earlier: EarlierTopic, chance: float) -> str:
    """Quote each end of an edge, and say what else speaks for it or that it is doubtful."""
    ends = earlier.title, step.topic.title or step.annotation.excerpt
    parts = [" → ".join(f"“{quote(end, _QUOTE).replace('; ', ', ')}”" for end in ends)]
    if _on_same_branch(step, earlier):
        parts.append(f"both are on the branch {earlier.branch}")
    if earlier.ending == "unresolved":
        parts.append("the earlier was left unresolved")
    return "; ".join([*parts, *["this is only a guess"] * (chance < _DOUBTFUL)])


def transition_edge(step: Step, last: StoredScenario | None) -> Edge | None:
    """Return the edge from the scenario just before, unless that is old or in another project."""
    scenario = step.scenario
    at = step.event.at
    if last is None or last.last_emotion is None or last.cost is None:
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
        **last.cost.carried(),
    )
