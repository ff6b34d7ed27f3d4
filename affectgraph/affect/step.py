"""Collect what one event changes in its scenario, for `write` to store."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from affectgraph.affect.appraisal import Appraisal, after_emotion, emotion_signal, is_stored
from affectgraph.affect.conversation import VEXED
from affectgraph.model.events import Annotation, Emotion, Event, Expectation
from affectgraph.model.labels import mix_of
from affectgraph.model.scenarios import (
    APPRAISED,
    GIVEN,
    POINT,
    SAID,
    TEXT,
    Domain,
    LastEmotion,
    Segment,
    StoredPersona,
    StoredScenario,
    felt_term,
    join_terms,
)
from affectgraph.model.signals import Rules, Signal
from affectgraph.model.topics import StoredTopic

# Grow a scenario's segments, one event at a time.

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


def extend_segment(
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


# What one event changes in its scenario. The rules fill it in, and `write` stores it.


class Before(NamedTuple):
    """All that the rules may know of the past: the scenario, its open ends, and its user."""

    rules: Rules
    persona: StoredPersona
    domains: Mapping[str, Domain]
    scenario: StoredScenario | None
    segment: Segment | None
    topic: StoredTopic | None
    pending: Mapping[str, Expectation]


class Step:
    """The changes that one event makes to its scenario.

    `log` holds the fields of log entries, which lack only whom they reach.
    `added` is what the persona's sums gain, and `expectations` are those that changed.
    `finished` is the topic before this one, if this event changed it.
    """

    def __init__(
        self, before: Before, scenario: StoredScenario, event: Event, annotation: Annotation
    ) -> None:
        self.annotation = annotation
        self.speech = annotation.speech
        self.reply = annotation.reply
        self.before, self.rules, self.scenario = before, before.rules, scenario
        place = {"scenario_id": scenario.id, "position": scenario.tally.events}
        self.event = event.model_copy(update=place)
        self.emotions: list[Emotion] = []
        self.expectations: list[Expectation] = []
        self.log: list[dict[str, Any]] = []
        self.added: Counter[str] = Counter()
        self.type_domains = before.persona.type_domains
        latest = before.segment
        self.segment = None if latest is None or is_full(latest, event) else latest
        self.segment_number = self.segment.number if self.segment else scenario.tally.segments
        self.finished: StoredTopic | None = None
        self.topic = before.topic or self._new_topic(0)

    def _new_topic(self, number: int, **fields: Any) -> StoredTopic:
        at, position = self.event.at, self.event.position
        span = {"first": position, "last": position, "started_at": at, "ended_at": at}
        return StoredTopic(scenario_id=self.scenario.id, number=number, **span, **fields)

    def begin_topic(self, **fields: Any) -> None:
        """No segment lies in two topics."""
        self.topic = self._new_topic(self.topic.number + 1, project=self.topic.project, **fields)
        self.segment, self.segment_number = None, self.scenario.tally.segments

    def change_topic(self, **changes: Any) -> None:
        self.topic = self.topic.model_copy(update=changes)

    def changed_topics(self) -> list[StoredTopic]:
        return [
            topic for topic in (self.finished, self.topic) if topic and self.scenario.tally.topics
        ]

    def change(self, **changes: Any) -> None:
        self.scenario = self.scenario.model_copy(update=changes)

    def count(self, **additions: float) -> None:
        tally = self.scenario.tally
        sums = {name: getattr(tally, name) + more for name, more in additions.items()}
        self.change(tally=tally.model_copy(update=sums))

    def fix(self, **fields: str) -> None:
        """Set fields so that inference leaves them alone. Only a correction undoes a correction."""
        scenario = self.scenario
        if self.event.kind == "correction":
            self.change(corrected=tuple(sorted({*scenario.corrected, *fields})))
        else:
            fields = {name: v for name, v in fields.items() if name not in scenario.corrected}
        self.change(fixed=tuple(sorted({*scenario.fixed, *fields})), **fields)
        if self.scenario.domain != scenario.domain:
            untouched = scenario.tally.emotions == 0 and self.event.kind != "open"
            self.note("open" if untouched else "resume")

    def note(self, kind: str, **fields: Any) -> None:
        """Add an entry to the log."""
        scenario, event = self.scenario, self.event
        where = {"scenario_id": scenario.id, "domain": scenario.domain, "event_id": event.id}
        self.log.append({"kind": kind, "at": event.at, **where, **fields})

    def send(self, signal: Signal, cause: str, valence: float | None = None) -> None:
        self.note("signal", cause=cause, valence=valence, **signal._asdict())

    def feel(self, appraisal: Appraisal | None) -> None:
        """Add the emotion and send its signal, if it passes the threshold."""
        if appraisal is None or not is_stored(self.rules, appraisal):
            return
        event, valence = self.event, round(appraisal.valence, 9)
        emotion = Emotion(
            id=f"{event.id}#{len(self.emotions)}",
            scenario_id=self.scenario.id,
            event_id=event.id,
            at=event.at,
            position=event.position,
            segment=self.segment_number,
            whose=appraisal.whose,
            label=appraisal.label,
            valence=valence,
            arousal=round(appraisal.arousal, 9),
            mix=appraisal.mix or mix_of(appraisal.label),
            about_agent=appraisal.about_agent,
            gap=appraisal.gap,
            decay_rate=self.rules.vividness_decay,
        )
        self.emotions.append(emotion)
        if self.scenario.last_emotion is None or event.at >= self.scenario.last_emotion.at:
            last = LastEmotion(gap_type=emotion.gap.type, **emotion.model_dump(exclude={"gap"}))
            self.change(last_emotion=last)
            if event.role != "user":  # a message says more than its feeling
                self.change(streaks=after_emotion(self.scenario.streaks, appraisal))
        signal = emotion_signal(appraisal)
        # Vexation at work that is going wrong counts against it, whoever is blamed.
        at_the_work = appraisal.label in VEXED and self.scenario.streaks.upset
        pain = signal.strength * (valence < 0 and (appraisal.about_agent or at_the_work))
        self.count(
            emotions=1,
            valence=valence,
            valence_squared=valence**2,
            negative=pain,
            agent_negative=max(0.0, -valence) * (emotion.whose == "agent"),
            strongest=max(0.0, abs(valence) - self.scenario.tally.strongest),
        )
        self.send(signal, f"{emotion.whose}'s {emotion.label}", valence)
