"""Word the task for a model: the instructions, what it may refer to, and the conversation."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, tzinfo
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from affectgraph.affect.conversation import cosine
from affectgraph.lessons.index import Entry
from affectgraph.model import domains
from affectgraph.model.beliefs import Boundary
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import LABELS, Event
from affectgraph.model.lessons import SHORT_ID
from affectgraph.model.messages import digest
from affectgraph.model.notes import Note, Reflection
from affectgraph.model.teachings import directions
from affectgraph.model.text import TASK_CLOSE, TASK_OPEN, quoted
from affectgraph.model.topics import StoredTopic
from affectgraph.notes.excerpt import count_tokens, excerpt

_LATEST_TOPICS = 3
_OFFERED_TOPICS = 7
_OFFERED_LESSONS = 12
_MOST_OWN_DOMAINS = 10
# The conversation's share of a task, in tokens.
_LEAST_ROOM = 700
_ROOM_A_MESSAGE = 110
_MOST_TOKENS = 6800
_USUAL_FRAME = 1400


class Setting(NamedTuple):
    """What a note is written on, and all that it may refer to. The gate checks it against this.

    `turns` are the events that it can cite. `earlier` has the topics that it may link to, by their
    handles and the latest first.
    """

    bundle: Bundle
    turns: list[Event]
    earlier: dict[str, StoredTopic]
    lessons: list[Entry]
    domains: list[str]
    closed: Sequence[Boundary]
    zone: tzinfo = UTC


def handle_of(topic: StoredTopic) -> str:
    """Return the id by which a task offers a topic. It cannot be guessed."""
    return digest(topic.scenario_id, topic.first)[:SHORT_ID]


@cache
def _template() -> str:
    return (Path(__file__).parent / "instructions.txt").read_text("utf-8")


@cache
def _schema() -> dict[str, Any]:
    """Return the JSON Schema of a note, without the words that the instructions have already."""

    def bare(value: Any, *, names: bool = False) -> Any:
        if isinstance(value, list):
            return list(map(bare, value))
        if not isinstance(value, dict):
            return value
        dropped = () if names else ("title", "description", "default")
        return {k: bare(v, names=k == "properties") for k, v in value.items() if k not in dropped}

    return dict(bare(Note.model_json_schema()))


def task_for(setting: Setting, *, is_present: bool = False) -> Reflection:
    """Word the task. A model that `is_present` in the conversation needs little of it."""
    scenario = setting.bundle.scenario
    tally = scenario.tally
    known = list(dict.fromkeys([*domains.shipped_domains(), *setting.domains[:_MOST_OWN_DOMAINS]]))
    fillings = {
        "LAST_TURN": str(len(setting.turns) - 1),
        "OTHER_LANGUAGE": "English"
        if 2 * tally.chinese_messages > tally.user_messages
        else "Chinese",
        "TYPES": "|".join(domains.shipped()["types"]),
        "LABELS": "|".join(LABELS),
        "DOMAINS": "|".join(quoted(name, 30)[1:-1] for name in known),
    }
    instructions = _template()
    for name, filling in fillings.items():
        instructions = instructions.replace(name, filling, 1)
    parts = [TASK_OPEN, instructions]
    if topics := _likeliest_topics(setting):
        parts += ["Earlier topics:", *(_topic_line(name, setting.earlier[name]) for name in topics)]
    if lessons := _likeliest_lessons(setting):
        parts += ["Known lessons:", *(f"{e.id[:SHORT_ID]} {quoted(e.text, 90)}" for e in lessons)]
    parts.append(f"The conversation, from {scenario.opened_at:%Y-%m-%d}:")
    room = _LEAST_ROOM + (0 if is_present else _ROOM_A_MESSAGE * tally.user_messages)
    room = min(room, _MOST_TOKENS - count_tokens("\n".join(parts)))
    prompt = "\n".join([*parts, excerpt(setting.turns, setting.closed, room), TASK_CLOSE])
    return Reflection(
        scenario_id=scenario.id, prompt=prompt, schema=_schema(), tokens=count_tokens(prompt)
    )


def usual_tokens(messages: int) -> int:
    """Estimate the length of a task from how many messages the user sent."""
    return min(_MOST_TOKENS, _USUAL_FRAME + _LEAST_ROOM + _ROOM_A_MESSAGE * messages)


def _topic_line(handle: str, topic: StoredTopic) -> str:
    summary = f" {quoted(topic.summary, 110)}" if topic.summary else ""
    return f"{handle} {topic.started_at:%m-%d} {topic.ending} {quoted(topic.title, 70)}{summary}"


def _likeliest_topics(setting: Setting) -> list[str]:
    """Choose the earlier topics to offer: the latest, and the nearest in words and meaning."""
    words = {name: set(topic.words.split()) for name, topic in setting.earlier.items()}
    holding = Counter(word for own in words.values() for word in own)

    def nearness(name: str) -> float:
        scores = [0.0]
        for own in setting.bundle.topics:
            asked = own.words.split()
            rarity = {word: math.log((len(words) + 2) / (holding[word] + 1)) for word in asked}
            shared = sum(rarity[word] for word in words[name].intersection(asked))
            share = shared / math.sqrt((sum(rarity.values()) + 1) * (len(words[name]) + 20))
            scores.append(2 * share + cosine(own.vector, setting.earlier[name].vector))
        return max(scores)

    latest, others = list(words)[:_LATEST_TOPICS], list(words)[_LATEST_TOPICS:]
    chosen = {*latest, *sorted(others, key=nearness, reverse=True)[: _OFFERED_TOPICS - len(latest)]}
    return [name for name in reversed(words) if name in chosen]


def _likeliest_lessons(setting: Setting) -> list[Entry]:
    """Choose the lessons to offer: the nearest to the sentences that may teach something here."""
    if len(setting.lessons) <= _OFFERED_LESSONS or not setting.bundle.teachings:
        return setting.lessons[:_OFFERED_LESSONS]
    known = directions([entry.representative for entry in setting.lessons])
    nearness = (known @ directions(setting.bundle.teachings).T).max(axis=1)
    return [setting.lessons[place] for place in sorted(np.argsort(-nearness)[:_OFFERED_LESSONS])]
