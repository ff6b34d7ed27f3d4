"""Grow a scenario's segments, one event at a time."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from affectgraph.model.events import Emotion, Event
from affectgraph.model.labels import mix_of
from affectgraph.model.segments import (
    APPRAISED,
    GIVEN,
    POINT,
    SAID,
    TEXT,
    Segment,
    felt_term,
    join_terms,
)

TURNS = 4
_PAUSE = timedelta(hours=3)
_MOST_CHARACTERS = 16_000
_MOST_POINTS_KEPT = 48
_MOST_REPEATS = 6
_NOTHING_FELT = mix_of("neutral")


def is_full(segment: Segment, event: Event) -> bool:
    """Whether `event` starts a new segment. One starts at a turn of the user's where it can."""
    if event.role == "user" and segment.turns >= TURNS:
        return True
    crowded = len(segment.points) >= _MOST_POINTS_KEPT * POINT.itemsize
    paused = abs(event.at - segment.ended_at) > _PAUSE
    return crowded or paused or len(segment.terms) > _MOST_CHARACTERS


def extend(
    segment: Segment, event: Event, terms: Sequence[str], vector: bytes, emotions: Sequence[Emotion]
) -> Segment:
    """The user's words weigh twice as much as the agent's."""
    counts = Counter(segment.terms.split())
    weight = 1 if event.role in ("assistant", "tool") else 2
    for term in [*terms, *(felt_term(emotion.label) for emotion in emotions)]:
        counts[term] = min(_MOST_REPEATS, counts[term] + weight)
    at = event.at.timestamp()
    rows = []
    if vector:
        reading = event.reading
        felt = (reading.valence, reading.mix) if reading else (0, _NOTHING_FELT)
        rows.append((event.position, at, SAID if event.role == "user" else TEXT, *felt))
    for emotion in emotions:
        if event.role != "user":
            kind = GIVEN if event.kind == "feel" else APPRAISED
            rows.append((event.position, at, kind, emotion.valence, emotion.mix))
    return segment.model_copy(
        update={
            "started_at": min(segment.started_at, event.at),
            "ended_at": max(segment.ended_at, event.at),
            "turns": segment.turns + (event.role == "user"),
            "terms": join_terms(counts),
            "points": segment.points + np.array(rows, dtype=POINT).tobytes(),
            "vectors": segment.vectors + vector,
        }
    )
