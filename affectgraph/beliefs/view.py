"""Build the public view: the one place that decides what a responding model may see."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from affectgraph.gate import bands, cues
from affectgraph.gate.boundaries import touches
from affectgraph.graph.codec import inflate
from affectgraph.graph.connection import Graph, Tx
from affectgraph.model.beliefs import Belief, Fact, Interaction, PublicView, Relationship, Said
from affectgraph.model.events import Event
from affectgraph.model.recall import Hit
from affectgraph.model.results import Advice, Precedent
from affectgraph.model.scenarios import StoredPersona, StoredScenario
from affectgraph.model.text import quote
from affectgraph.views.advice import prompt_block
from affectgraph.views.scenarios import stored_scenario
from affectgraph.writing.believing import beliefs_in, recent_events

_RECENT_EVENTS, _LONGEST_MESSAGE, _MOST_FACTS, _ADVICE = 24, 2000, 50, 1500


class Mind(NamedTuple):
    """Everything about a conversation's present, the private parts included."""

    scenario: StoredScenario
    persona: StoredPersona
    events: list[Event]
    beliefs: list[Belief]

    @property
    def message(self) -> Event | None:
        return next((event for event in reversed(self.events) if event.role == "user"), None)


def read_mind(graph: Graph, scenario_id: str, persona: StoredPersona) -> Mind:
    def work(tx: Tx) -> Mind:
        scenario = inflate(StoredScenario, stored_scenario(tx, scenario_id))
        active = [belief for belief in beliefs_in(tx, scenario_id) if belief.status == "active"]
        return Mind(scenario, persona, recent_events(tx, scenario_id, _RECENT_EVENTS), active)

    return graph.read(work)


def _remembered(hit: Hit) -> str:
    said = next((item.quote for item in hit.evidence if item.role == "user"), hit.title)
    return f"{hit.at:%Y-%m-%d}: {said}"


def _harmless(precedents: Sequence[Precedent]) -> list[Precedent]:
    return [
        p for p in precedents if cues.sensitivity_of(f"{p.title} {p.trouble} {p.ended_by}") == "low"
    ]


def public_view(mind: Mind, advice: Advice, hits: Sequence[Hit], now: datetime) -> PublicView:
    active, message = mind.persona.boundaries, mind.message
    shown = [
        belief
        for belief in mind.beliefs
        if belief.sensitivity == "low" and not touches(active, belief.proposition)
    ]
    closed = mind.scenario.closed_at is not None and mind.scenario.closed_at <= now
    return PublicView(
        affect=bands.affect_of(None if closed else message),
        relationship=Relationship(
            trust=bands.band(advice.state.trust, 0.4, 0.75),
            familiarity=bands.band(mind.persona.segments + mind.persona.cold, 5, 50),
            boundaries=[f"{b.kind}: {b.topic}" if b.topic else b.kind for b in active],
        ),
        interaction=Interaction(
            phase=bands.phase_of(message, closed=closed), boundary="active" if active else "normal"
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
        advice=prompt_block(
            advice.strategies, _harmless(advice.avoid), _harmless(advice.prefer), _ADVICE
        ),
    )
