"""Build the public view: the one place that decides what a responding model may see."""

from collections.abc import Sequence
from typing import NamedTuple

from affectgraph.affect.boundaries import touches
from affectgraph.affect.conversation import HIGH_CONCERN, concern_in
from affectgraph.briefing.advice import advise, prompt_for
from affectgraph.graph.reads import View
from affectgraph.model.beliefs import (
    AffectBands,
    Band,
    Belief,
    Fact,
    Interaction,
    Phase,
    PublicView,
    Relationship,
    Said,
)
from affectgraph.model.events import Event
from affectgraph.model.recall import Hit, Intent
from affectgraph.model.results import Precedent
from affectgraph.model.scenarios import StoredPersona, StoredScenario
from affectgraph.model.text import quote
from affectgraph.recall.search import Search, is_within
from affectgraph.understand import cues
from affectgraph.understand.cues import sets_boundary

_RECENT_EVENTS, _LONGEST_MESSAGE, _MOST_FACTS, _ADVICE = 24, 2000, 50, 1500
_MEMORIES, _RELEVANT = 3, 0.4


class Mind(NamedTuple):
    """Everything about a conversation's present, the private parts included."""

    scenario: StoredScenario
    persona: StoredPersona
    events: list[Event]
    beliefs: list[Belief]

    @property
    def message(self) -> Event | None:
        return next((event for event in reversed(self.events) if event.role == "user"), None)


def read_mind(view: View, scenario_id: str) -> Mind:
    reads = view.reads
    active = [belief for belief in reads.beliefs(scenario_id) if belief.status == "active"]
    events = reads.dialogue(scenario_id, _RECENT_EVENTS)
    return Mind(reads.node(scenario_id).scenario, view.persona, events, active)


def _remembered(hit: Hit) -> str:
    said = next((item.quote for item in hit.evidence if item.role == "user"), hit.title)
    return f"{hit.at:%Y-%m-%d}: {said}"


def _harmless(precedents: Sequence[Precedent]) -> list[Precedent]:
    return [
        p for p in precedents if cues.sensitivity_of(f"{p.title} {p.trouble} {p.ended_by}") == "low"
    ]


def public_view(view: View, search: Search, scenario_id: str) -> PublicView:
    mind, now = read_mind(view, scenario_id), view.now
    active, message = mind.persona.boundaries, mind.message
    said = Intent(topic=message.text[:_LONGEST_MESSAGE]) if message else None
    hits = search.hits(view, said, _MEMORIES, _RELEVANT, {scenario_id}) if said else []
    scope = search.scope(view, mind.scenario.project)
    hits = [hit for hit in hits if is_within(hit.project, scope)]
    advice = advise(view, search, scenario_id, None, _ADVICE)
    shown = [
        belief
        for belief in mind.beliefs
        if belief.sensitivity == "low" and not touches(active, belief.proposition)
    ]
    closed = mind.scenario.closed_at is not None and mind.scenario.closed_at <= now
    return PublicView(
        affect=AffectBands() if closed else _with_concern(affect_of(message), mind.scenario),
        relationship=Relationship(
            trust=band(advice.state.trust, 0.4, 0.75),
            familiarity=band(mind.persona.segments + mind.persona.cold, 5, 50),
            boundaries=[f"{b.kind}: {b.topic}" if b.topic else b.kind for b in active],
        ),
        interaction=Interaction(
            phase=phase_of(message, closed=closed), boundary="active" if active else "normal"
        ),
        scene=[b.proposition for b in shown if b.type == "scene"],
        facts=[
            Fact(fact=b.proposition, source=list(b.evidence)) for b in shown if b.type == "fact"
        ][-_MOST_FACTS:],
        observations=[b.proposition for b in shown if b.type == "observation"],
        dialogue=[
            Said(role=event.role, text=quote(event.text, _LONGEST_MESSAGE))
            for event in mind.events
            if event.role in ("user", "assistant")
            and (event is message or not touches(active, event.text))
        ],
        memories=[text for text in map(_remembered, hits) if cues.sensitivity_of(text) == "low"],
        advice=prompt_for(advice.strategies, _harmless(advice.avoid), _ADVICE, now),
    )


_FELT = 0.3


def band(value: float, medium: float, high: float) -> Band:
    return "high" if value >= high else "medium" if value >= medium else "low"


def affect_of(message: Event | None) -> AffectBands:
    """A denial is taken at its word."""
    if message is None or message.reading is None or cues.is_denial(message.text):
        return AffectBands()
    reading = message.reading
    felt = abs(reading.valence) > _FELT
    return AffectBands(
        valence="neutral" if not felt else "positive" if reading.valence > 0 else "negative",
        energy=band(reading.arousal, 0.35, 0.6),
        concern=band(concern_in(reading), 0.3, HIGH_CONCERN),
    )


def _with_concern(affect: AffectBands, scenario: StoredScenario) -> AffectBands:
    lasts = scenario.streaks.concern or scenario.streaks.crisis
    return affect.model_copy(update={"concern": "high"}) if lasts else affect


def phase_of(message: Event | None, *, closed: bool) -> Phase:
    if closed or (message and cues.is_farewell(message.text)):
        return "closing"
    if message is None or cues.is_denial(message.text):
        return "casual"
    if sets_boundary(message.text):
        return "boundary"
    personal = affect_of(message).concern != "low" or cues.sensitivity_of(message.text) == "high"
    return "disclosure" if personal else "casual"
