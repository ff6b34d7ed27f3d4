"""One event's effects on one scenario: emotions, signals, counts, and its segment."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from affectgraph.affect.appraisal import Appraisal, emotion_signal, is_stored
from affectgraph.affect.endings import after_emotion, ending
from affectgraph.model.events import Emotion, Event, Expectation
from affectgraph.model.labels import mix_of
from affectgraph.model.scenarios import LeftBehind, StoredScenario
from affectgraph.model.segments import Segment
from affectgraph.model.signals import Signal
from affectgraph.writing import segmenting
from affectgraph.writing.ledger import Ledger
from affectgraph.writing.propagation import Propagator, Spread


class Step:
    def __init__(
        self, ledger: Ledger, propagator: Propagator, scenario: StoredScenario, event: Event
    ) -> None:
        self.ledger, self.rules, self._propagator = ledger, ledger.rules, propagator
        self.scenario = scenario
        place = {"scenario_id": scenario.id, "position": scenario.tally.events}
        self.event = event.model_copy(update=place)
        self.emotions: list[Emotion] = []
        self.expectation: Expectation | None = None
        self.spread = Spread()
        latest = ledger.latest_segments.get(scenario.id)
        self._segment = None if latest is None or segmenting.is_full(latest, event) else latest
        self._number = self._segment.number if self._segment else scenario.tally.segments

    def change(self, **changes: Any) -> None:
        self.scenario = self.ledger.put_scenario(self.scenario.model_copy(update=changes))

    def count(self, **additions: float) -> None:
        tally = self.scenario.tally
        sums = {name: getattr(tally, name) + more for name, more in additions.items()}
        self.change(tally=tally.model_copy(update=sums))

    def log(self, kind: str, **fields: Any) -> None:
        scenario, event = self.scenario, self.event
        where = {"scenario_id": scenario.id, "domain": scenario.domain, "event_id": event.id}
        self.ledger.log(kind=kind, at=event.at, **where, **fields)

    def take_up(self, *, reopen: bool) -> None:
        """Count the event as the scenario's own activity."""
        scenario, at = self.scenario, self.event.at
        stale = at - scenario.last_at > timedelta(hours=self.rules.open_hours)
        reopened = reopen and scenario.closed_at is not None and at >= scenario.closed_at
        if stale or reopened:
            self.ledger.shape += 1
            self.log("resume")
        self.change(
            opened_at=min(at, scenario.opened_at),
            last_at=max(at, scenario.last_at),
            closed_at=None if reopened else scenario.closed_at,
        )

    def send(self, signal: Signal, cause: str, valence: float | None = None) -> None:
        self.spread = self._propagator.spread(self.scenario.id, self.event.at.timestamp())
        self.log(
            "signal", cause=cause, valence=valence, reached=self.spread.reached, **signal._asdict()
        )

    def feel(self, appraisal: Appraisal | None) -> None:
        """Store the emotion and send its signal, if it passes the threshold."""
        if appraisal is None or not is_stored(self.rules, appraisal):
            return
        event, valence = self.event, round(appraisal.valence, 9)
        emotion = Emotion(
            id=f"{event.id}#{len(self.emotions)}",
            scenario_id=self.scenario.id,
            event_id=event.id,
            at=event.at,
            position=event.position,
            segment=self._number,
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
        self.ledger.add_emotion(emotion, self.scenario)
        if self.scenario.left is None or event.at >= self.scenario.left.at:
            left = LeftBehind(gap_type=emotion.gap.type, **emotion.model_dump(exclude={"gap"}))
            self.change(left=left, streaks=after_emotion(self.scenario.streaks, appraisal))
        pain = max(0.0, -valence)
        self.count(
            emotions=1,
            valence=valence,
            valence_squared=valence**2,
            negative=pain,
            strain=pain * (emotion.whose == "agent"),
            strongest=max(0.0, abs(valence) - self.scenario.tally.strongest),
        )
        self.send(emotion_signal(appraisal), f"{emotion.whose}'s {emotion.label}", valence)

    def finish(self, terms: Sequence[str] = (), vector: bytes = b"") -> None:
        """Record the event, and make it findable."""
        ledger, event = self.ledger, self.event
        ledger.add_event(event)
        if terms or vector or self.emotions:
            segment = self._segment or Segment(
                scenario_id=self.scenario.id,
                number=self._number,
                started_at=event.at,
                ended_at=event.at,
            )
            ledger.put_segment(segmenting.extend(segment, event, terms, vector, self.emotions))
            if self._segment is None:
                self.count(segments=1)
                ledger.change_persona(segments=ledger.persona.segments + 1)
        self.count(events=1)
        scenario = self.scenario
        self.change(
            ending=ending(scenario.state, scenario.streaks),
            pending=len(ledger.pending.get(scenario.id, ())),
        )
