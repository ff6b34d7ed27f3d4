"""Build the public view: the one place that decides what a responding model may see."""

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
from affectgraph.model.recall import Intent
from affectgraph.model.scenarios import StoredPersona, StoredScenario
from affectgraph.model.text import quote
from affectgraph.recall.search import Search, is_within
from affectgraph.recall.standings import standing
from affectgraph.understand import cues

_RECENT_EVENTS = 24
_LONGEST_MESSAGE = 2000
_MOST_FACTS = 50
_ADVICE_CHARS = 1500
_MOST_MEMORIES = 3
_LEAST_SCORE = 0.4
_LEAST_VALENCE = 0.3


class ConversationState(NamedTuple):
    """A conversation's present state, the private parts included."""

    scenario: StoredScenario
    persona: StoredPersona
    events: list[Event]
    beliefs: list[Belief]

    @property
    def message(self) -> Event | None:
        """Return the user's last message."""
        return next((event for event in reversed(self.events) if event.role == "user"), None)


def read_conversation(view: View, scenario_id: str) -> ConversationState:
    """Read a conversation's recent events and active beliefs."""
    reads = view.reads
    active = [belief for belief in reads.beliefs(scenario_id) if belief.status == "active"]
    events = reads.dialogue(scenario_id, _RECENT_EVENTS)
    return ConversationState(reads.node(scenario_id).scenario, view.persona, events, active)


def _memories(view: View, search: Search, state: ConversationState) -> list[str]:
    """Return dated quotes, if they are harmless, from scenarios like the user's last message."""
    if state.message is None:
        return []
    intent = Intent(topic=state.message.text[:_LONGEST_MESSAGE])
    hits = search.hits(view, intent, _MOST_MEMORIES, _LEAST_SCORE, {state.scenario.id})
    scope = search.scope(view, state.scenario.project)
    lines = []
    for hit in hits:
        said = next((item.quote for item in hit.evidence if item.role == "user"), hit.title)
        line = f"{hit.at:%Y-%m-%d}: {said}"
        if is_within(hit.project, scope) and _is_harmless(line):
            lines.append(line)
    return lines


def _is_harmless(text: str) -> bool:
    return cues.sensitivity_of(text) == "low"


def public_view(view: View, search: Search, scenario_id: str) -> PublicView:
    """Return all that a responding model may see of a conversation."""
    state = read_conversation(view, scenario_id)
    active = state.persona.boundaries
    message = state.message
    advice = advise(view, search, scenario_id, None, _ADVICE_CHARS)
    avoid = [p for p in advice.avoid if _is_harmless(f"{p.title} {p.trouble} {p.ended_by}")]
    shown = [
        belief
        for belief in state.beliefs
        if belief.sensitivity == "low" and not touches(active, belief.proposition)
    ]
    closed = state.scenario.closed_at is not None and state.scenario.closed_at <= view.now
    affect = affect_of(message)
    streaks = state.scenario.streaks
    if (
        streaks.concern
        or streaks.crisis
        or (view.persona.warnings and standing(view, ()).concern == "high")
    ):
        affect = affect.model_copy(update={"concern": "high"})
    facts = [Fact(fact=b.proposition, source=list(b.evidence)) for b in shown if b.type == "fact"]
    return PublicView(
        affect=AffectBands() if closed else affect,
        relationship=Relationship(
            trust=band(advice.state.trust, 0.4, 0.75),
            familiarity=band(state.persona.segments + state.persona.cold, 5, 50),
            boundaries=[f"{b.kind}: {b.told}" if b.topic else b.kind for b in active],
        ),
        interaction=Interaction(
            phase=phase_of(message, closed=closed), boundary="active" if active else "normal"
        ),
        scene=[b.proposition for b in shown if b.type == "scene"],
        facts=facts[-_MOST_FACTS:],
        observations=[b.proposition for b in shown if b.type == "observation"],
        dialogue=[
            Said(role=event.role, text=quote(event.text, _LONGEST_MESSAGE))
            for event in state.events
            if event.role in ("user", "assistant")
            and (event is message or not touches(active, event.text))
        ],
        memories=_memories(view, search, state),
        advice=prompt_for(advice.strategies, avoid, _ADVICE_CHARS, view.now),
    )


def band(value: float, medium: float, high: float) -> Band:
    """Return the band of a value, given where medium and high begin."""
    return "high" if value >= high else "medium" if value >= medium else "low"


def affect_of(message: Event | None) -> AffectBands:
    """Return a message's feeling in bands. A denial is taken at its word."""
    if message is None or message.reading is None or cues.is_denial(message.text):
        return AffectBands()
    reading = message.reading
    felt = abs(reading.valence) > _LEAST_VALENCE
    return AffectBands(
        valence="neutral" if not felt else "positive" if reading.valence > 0 else "negative",
        energy=band(reading.arousal, 0.35, 0.6),
        concern=band(concern_in(reading), 0.3, HIGH_CONCERN),
    )


def phase_of(message: Event | None, *, closed: bool) -> Phase:
    """Return the phase that the user's last message puts the conversation in."""
    if closed or (message and cues.is_farewell(message.text)):
        return "closing"
    if message is None or cues.is_denial(message.text):
        return "casual"
    if cues.sets_boundary(message.text):
        return "boundary"
    personal = affect_of(message).concern != "low" or cues.sensitivity_of(message.text) == "high"
    return "disclosure" if personal else "casual"
