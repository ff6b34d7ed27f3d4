"""Collect what one event changes in its scenario, for `write` to store."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from affectgraph.affect.conversation import VEXED, in_trouble
from affectgraph.model.annotations import AnnotatedEvent, NotePart
from affectgraph.model.events import Appraisal, Emotion, Event, Expectation, mix_of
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
    cost_after,
    felt_term,
    join_terms,
)
from affectgraph.model.signals import Dimension, Rules
from affectgraph.model.topics import StoredTopic

# What fills a segment.
_MOST_TURNS = 4
_PAUSE = timedelta(hours=3)
_MOST_CHARACTERS = 16_000
_MOST_POINTS = 48

_MOST_REPEATS = 6
_NOT_NOTED = NotePart.model_construct()
_NOTHING_FELT = (0, mix_of("neutral"))


class Before(NamedTuple):
    """All that the rules may know of the past: the scenario, its open ends, and its user.

    `promises` are the user's open ones, in any scenario. Only an event about one is given them.
    """

    rules: Rules
    persona: StoredPersona
    domains: Mapping[str, Domain]
    scenario: StoredScenario | None
    segment: Segment | None
    topic: StoredTopic | None
    pending: Mapping[str, Expectation]
    promises: Sequence[Expectation] = ()


class Step:
    """The changes that one event makes to its scenario.

    `log` holds the fields of log entries, which lack only whom they reach.
    `added` is what the persona's sums gain, and `expectations` are those that changed.
    `finished` is the topic before this one, if this event changed it. `note_segment` indexes what
    a note says of the topic that ends here.
    """

    def __init__(self, before: Before, scenario: StoredScenario, item: AnnotatedEvent) -> None:
        event = item.event
        self.before = before
        self.rules = before.rules
        self.scenario = scenario
        self.annotation = item.annotation
        self.speech = item.annotation.speech
        self.noted = item.noted or _NOT_NOTED
        self.note_segment: Segment | None = None
        self.work_domain = ""
        """The kind of work that the event's signals are about, where tool calls show one."""
        place = {"scenario_id": scenario.id, "position": scenario.tally.events}
        self.event = event.model_copy(update=place)
        self.emotions: list[Emotion] = []
        self.expectations: list[Expectation] = []
        self.log: list[dict[str, Any]] = []
        self.added: Counter[str] = Counter()
        self.type_domains = before.persona.type_domains
        latest = before.segment
        self.segment = None if latest and _is_full(latest, event) else latest
        self.finished: StoredTopic | None = None
        self.topic = before.topic or self._new_topic(0)

    def _new_topic(self, number: int, **fields: Any) -> StoredTopic:
        at = self.event.at
        position = self.event.position
        span = {"first": position, "last": position, "started_at": at, "ended_at": at}
        return StoredTopic(scenario_id=self.scenario.id, number=number, **span, **fields)

    def begin_topic(self, **fields: Any) -> None:
        """Start the next topic, and with it a new segment."""
        self.topic = self._new_topic(self.topic.number + 1, project=self.topic.project, **fields)
        self.segment = None

    def change_topic(self, **changes: Any) -> None:
        """Set fields of the current topic."""
        self.topic = self.topic.model_copy(update=changes)

    def own_expectations(self) -> list[Expectation]:
        """List the changed expectations of this scenario. A promise may be another's."""
        return [one for one in self.expectations if one.scenario_id == self.scenario.id]

    def changed_topics(self) -> list[StoredTopic]:
        """List the topics to store."""
        changed = [self.finished, self.topic] if self.finished else [self.topic]
        return changed if self.scenario.tally.topics else []

    def change(self, **changes: Any) -> None:
        """Set fields of the scenario."""
        self.scenario = self.scenario.model_copy(update=changes)

    def change_streaks(self, **changes: Any) -> None:
        """Set fields of the scenario's streaks."""
        self.change(streaks=self.scenario.streaks.model_copy(update=changes))

    def change_tally(self, **changes: Any) -> None:
        """Set fields of the scenario's tally."""
        self.change(tally=self.scenario.tally.model_copy(update=changes))

    def count(self, **additions: float) -> None:
        """Add to fields of the scenario's tally."""
        tally = self.scenario.tally
        self.change_tally(**{name: getattr(tally, name) + n for name, n in additions.items()})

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
            self.add_to_log("open" if untouched else "resume")

    def add_to_log(self, kind: str, **fields: Any) -> None:
        """Add an entry to the log of moods."""
        own = self.work_domain if kind == "signal" and self.work_domain != "coding" else ""
        where = {"scenario_id": self.scenario.id, "domain": own or self.scenario.domain}
        when = {"at": self.event.at, "event_id": self.event.id}
        self.log.append({"kind": kind, **where, **when, **fields})

    def send_signal(
        self,
        targets: Mapping[Dimension, float],
        strength: float,
        cause: str,
        *,
        everywhere: bool = False,
    ) -> None:
        """Log a push of the moods toward `targets`. It may be about every domain."""
        self.add_to_log("signal", targets=targets, strength=strength, cause=cause, valence=None)
        if everywhere:
            self.log[-1]["everywhere"] = True

    def feel(self, appraisal: Appraisal | None) -> None:
        """Add an emotion and send its signal, if the appraisal passes the storage threshold."""
        if appraisal is None or abs(appraisal.valence) <= self.rules.storage_threshold:
            return
        event = self.event
        valence = round(appraisal.valence, 9)
        emotion = Emotion(
            id=f"{event.id}#{len(self.emotions)}",
            scenario_id=self.scenario.id,
            event_id=event.id,
            at=event.at,
            position=event.position,
            segment=self.segment.number if self.segment else self.scenario.tally.segments,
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
        self.change(cost=cost_after(self.scenario.cost, emotion))
        if self.scenario.last_emotion is None or event.at >= self.scenario.last_emotion.at:
            last = LastEmotion(gap_type=emotion.gap.type, **emotion.model_dump(exclude={"gap"}))
            self.change(last_emotion=last)
            if event.role != "user":  # a message says more than its feeling
                self._update_upset(appraisal)
        strength = abs(appraisal.valence) if appraisal.dose is None else appraisal.dose
        # Vexation at work that is going wrong counts against it, whoever is blamed.
        at_the_work = appraisal.label in VEXED and self.scenario.streaks.upset
        hurts = valence < 0 and (appraisal.about_agent or at_the_work)
        self.count(
            emotions=1,
            valence=valence,
            valence_squared=valence**2,
            negative=strength if hurts else 0.0,
            agent_negative=max(0.0, -valence) if emotion.whose == "agent" else 0.0,
            strongest=max(0.0, abs(valence) - self.scenario.tally.strongest),
        )
        if hurts:
            self.change_tally(negative_at=event.at)
        targets: dict[Dimension, float] = {"satisfaction": (1 + appraisal.valence) / 2}
        if appraisal.about_agent:
            targets["trust"] = targets["patience"] = float(appraisal.valence > 0)
        cause = f"{emotion.whose}'s {emotion.label}"
        self.add_to_log("signal", targets=targets, strength=strength, cause=cause, valence=valence)

    def _update_upset(self, appraisal: Appraisal) -> None:
        """Start an upset on bad feeling. End it on good feeling, unless a complaint is open."""
        streaks = self.scenario.streaks
        complaint_stands = streaks.corrections and appraisal.gap.type == "recovery"
        if appraisal.valence < 0:
            self.change(streaks=in_trouble(streaks))
        elif appraisal.label != "anticipation" and not complaint_stands:
            self.change_streaks(upset=False)

    def index_event(self, vector: bytes) -> None:
        """Add the event's terms, vector and emotions to its segment, so that recall finds it."""
        event = self.event
        if not (self.annotation.terms or vector or self.emotions):
            self.segment = None
            return
        segment = self.segment or self.new_segment()
        counts = Counter(segment.terms.split())
        weight = 1 if event.role in ("assistant", "tool") else 2  # the user's words count double
        for term in [*self.annotation.terms, *(felt_term(e.label) for e in self.emotions)]:
            counts[term] = min(_MOST_REPEATS, counts[term] + weight)
        place = (event.position, event.at.timestamp())
        rows = []
        if vector:
            felt = (event.reading.valence, event.reading.mix) if event.reading else _NOTHING_FELT
            rows.append((*place, SAID if event.role == "user" else TEXT, *felt))
        if event.role != "user":
            kind = GIVEN if event.kind == "feel" else APPRAISED
            rows += [(*place, kind, emotion.valence, emotion.mix) for emotion in self.emotions]
        changes = {
            "started_at": min(segment.started_at, event.at),
            "ended_at": max(segment.ended_at, event.at),
            "turns": segment.turns + (event.role == "user"),
            "terms": join_terms(counts),
            "points": segment.points + np.array(rows, dtype=POINT).tobytes(),
            "vectors": segment.vectors + vector,
        }
        self.segment = segment.model_copy(update=changes)

    def new_segment(self) -> Segment:
        """Count another segment, and return it empty."""
        number = self.scenario.tally.segments
        self.count(segments=1)
        self.added["segments"] += 1
        span = {"started_at": self.event.at, "ended_at": self.event.at}
        project = self.topic.project
        return Segment(scenario_id=self.scenario.id, number=number, project=project, **span)


def _is_full(segment: Segment, event: Event) -> bool:
    """Return whether `event` starts a new segment. Where it can, one starts at a user's turn."""
    if segment.topic is not None or (event.role == "user" and segment.turns >= _MOST_TURNS):
        return True
    crowded = len(segment.points) >= _MOST_POINTS * POINT.itemsize
    paused = abs(event.at - segment.ended_at) > _PAUSE
    return crowded or paused or len(segment.terms) > _MOST_CHARACTERS
