"""Advice for a scenario: strategies, precedents, and the block to put in a prompt."""

from collections.abc import Sequence
from datetime import datetime

from affectgraph.affect.appraisal import went_badly
from affectgraph.affect.boundaries import touches
from affectgraph.affect.recovery import strategies
from affectgraph.briefing.composer import Material, compose
from affectgraph.graph.reads import View
from affectgraph.model.limits import MAX_QUERY, check_count, check_text
from affectgraph.model.recall import Intent
from affectgraph.model.results import Advice, Precedent, Strategy
from affectgraph.model.text import quote, quoted
from affectgraph.model.topics import StoredTopic
from affectgraph.recall import views
from affectgraph.recall.precedents import same_problems
from affectgraph.recall.search import Search, is_within

SIMILAR_ENOUGH = 0.25
_EACH = 3


def advise(view: View, search: Search, scenario_id: str, task: str | None, budget: int) -> Advice:
    check_count(budget, "max_chars", 0, 100_000)
    task = None if task is None else check_text(task, "The task", MAX_QUERY)
    why, closed = views.why(view, scenario_id, None, limit=3, faded=False), view.persona.boundaries
    stored = view.reads.node(scenario_id).scenario
    named = "" if stored.type == "conversation" else stored.type
    topic = task or stored.title or f"{scenario_id} {named}".replace("_", " ")
    hits = search.hits(view, Intent(topic=topic), 20, SIMILAR_ENOUGH, {scenario_id}, lenient=True)
    scope = search.scope(view, stored.project)
    ids = [hit.scenario_id for hit in hits if is_within(hit.project, scope)]
    avoid, prefer = (
        [p for p in group if not touches(closed, p.trouble, p.ended_by)]
        for group in _precedents(view, ids, scope)
    )
    vector = search.vector(Intent(topic=topic), view.persona)
    same = [] if vector is None else same_problems(view, topic, vector, scenario_id, scope)[:1]
    listed = {p.scenario_id for p in (*avoid, *prefer)}
    avoid = [*(p for p in same if p.scenario_id not in listed), *avoid][:_EACH]
    steps, family = why.strategies, why.state.family
    if family and not steps:
        steps = [
            step.model_copy(update={"reason": f"{step.reason}, in {quoted(family.worst_id, 60)}"})
            for step in strategies(view.rules, why.state.model_copy(update=dict(family.worst)))
        ]
    return Advice(
        scenario_id=scenario_id,
        state=why.state,
        strategies=steps,
        avoid=avoid,
        prefer=prefer,
        why=[cause for cause in why.causes if not touches(closed, cause.quote)],
        prompt=prompt_for(steps, same or avoid, budget, view.now),
    )


def _precedents(
    view: View, ids: list[str], scope: list[str] | None
) -> tuple[list[Precedent], list[Precedent]]:
    """Of the similar scenarios `ids`, those that went badly and those that went well."""
    avoid, prefer = [], []
    for scenario, topics, worst, later_fix in view.reads.precedents(ids):
        if not all(is_within(t.project or scenario.project, scope) for t in topics):
            continue
        if not scenario.project and scope is not None:
            later_fix = None  # a scenario of any project may continue one that has none
        fixed = max((t for t in topics if t.fix), key=StoredTopic.pain, default=None)
        fix = fixed.fix if fixed else later_fix if scenario.ending != "resolved" else None
        gap = fixed.gap if fixed else worst
        precedent = Precedent(
            scenario_id=scenario.id,
            title=scenario.title or scenario.id,
            at=scenario.opened_at,
            ending=scenario.ending,
            trouble=gap and gap.reality,
            ended_by=fix and quote(fix.text, 200),
        )
        pleased = scenario.tally.valence > 0 and scenario.ending != "unresolved"
        if precedent.at <= view.now and went_badly(scenario.tally):
            avoid.append(precedent)
        elif precedent.at <= view.now and (pleased or scenario.ending == "resolved"):
            prefer.append(precedent)
    return avoid[:_EACH], prefer[:_EACH]


def prompt_for(
    strategies: Sequence[Strategy], precedents: Sequence[Precedent], budget: int, now: datetime
) -> str:
    """Word advice as a briefing that has no lessons."""
    return compose(Material([], [], precedents, strategies), budget, (), now).prompt
