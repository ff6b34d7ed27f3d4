"""Advice for a scenario: its state, with a briefing's strategies and precedents."""

from collections.abc import Sequence
from datetime import datetime

from affectgraph.affect.moods import strategies
from affectgraph.briefing.composer import Material, compose
from affectgraph.graph.reads import View
from affectgraph.model.limits import MAX_QUERY, check_count, check_text
from affectgraph.model.results import Advice, Precedent, Strategy
from affectgraph.model.text import quoted
from affectgraph.recall import views
from affectgraph.recall.boundaries import within_boundaries
from affectgraph.recall.search import Search


def advise(view: View, search: Search, scenario_id: str, task: str | None, budget: int) -> Advice:
    """Say how to go on. The precedents are those of `task`, or else of the scenario's title."""
    check_count(budget, "max_chars", 0, 100_000)
    task = None if task is None else check_text(task, "The task", MAX_QUERY)
    why = views.why(view, scenario_id, None, limit=3, faded=False)
    stored = view.reads.node(scenario_id).scenario
    named = "" if stored.type == "conversation" else stored.type
    topic = task or stored.title or f"{scenario_id} {named}".replace("_", " ")
    scope = search.scope(view, stored.project)
    went_well = search.precedents(view, topic, topic, scenario_id, scope)
    closest: dict[str, Precedent] = {}
    for precedent in within_boundaries(view, went_well):
        closest.setdefault(precedent.scenario_id, precedent)
    precedents = list(closest.values())
    steps = why.strategies
    family = why.state.family
    if family and not steps:
        steps = [
            step.model_copy(update={"reason": f"{step.reason}, in {quoted(family.worst_id, 60)}"})
            for step in strategies(view.rules, why.state.model_copy(update=dict(family.worst)))
        ]
    return Advice(
        scenario_id=scenario_id,
        state=why.state,
        strategies=steps,
        avoid=[past for past in precedents if not went_well[past]],
        prefer=[past for past in precedents if went_well[past]],
        why=within_boundaries(view, why.causes),
        prompt=prompt_for(steps, precedents, budget, view.now),
    )


def prompt_for(
    strategies: Sequence[Strategy], precedents: Sequence[Precedent], budget: int, now: datetime
) -> str:
    """Word advice as a briefing that has no lessons."""
    return compose(Material(others=[*strategies, *precedents[:1]]), budget, (), now).prompt
