"""Commands that drive the emotional life cycle by hand. They take a scenario's whole id."""

import json
from typing import Annotated

import typer

from affectgraph.cli import render
from affectgraph.cli.common import At, EventId, Project, Run, Time, command, parse_pairs
from affectgraph.errors import InvalidInputError

app = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="ID", help="The scenario's id.")]
Unit = Annotated[float | None, typer.Option(metavar="0..1")]
Valence = Annotated[float, typer.Option(metavar="-1..1")]
Arousal = Annotated[float, typer.Option(metavar="0..1")]
Pairs = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE")]


@command(app, "open")
def open_(
    run: Run,
    scenario: Id,
    type: str | None = None,
    domain: str | None = None,
    parent: str | None = None,
    title: str | None = None,
    project: Project = None,
    context: Annotated[str | None, typer.Option(metavar="JSON")] = None,
    at: At = None,
) -> None:
    """Open a scenario, or change one's type, domain, parent or title."""
    try:
        parsed = None if context is None else json.loads(context)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"--context is not valid JSON: {error}.") from None
    names = {"type": type, "domain": domain, "parent": parent, "title": title, "project": project}
    run.show(run.memory.open_scenario(scenario, context=parsed, at=at, **names), render.update)


@command(app)
def close(run: Run, scenario: Id, at: At = None) -> None:
    """Close a scenario."""
    run.show(run.memory.close_scenario(scenario, at=at), render.update)


@command(app)
def expect(
    run: Run,
    scenario: Id,
    state: Annotated[str, typer.Option(help="The state to reach.")] = "completed",
    by: Time = None,
    after: Time = None,
    confidence: Unit = None,
    constraint: Pairs = None,
    revises: Annotated[str | None, typer.Option(help="An expectation's id.")] = None,
    id: EventId = None,
    at: At = None,
) -> None:
    """State an expectation, or revise the pending one."""
    update = run.memory.expect(
        scenario,
        state,
        by=by,
        after=after,
        confidence=confidence,
        constraints=parse_pairs(constraint, "--constraint"),
        revises=revises,
        id=id,
        at=at,
    )
    run.show(update, render.update)


@command(app)
def transition(
    run: Run,
    scenario: Id,
    state: Annotated[str, typer.Argument(help="Such as blocked, failed or completed.")],
    fact: Pairs = None,
    note: str | None = None,
    id: EventId = None,
    at: At = None,
) -> None:
    """Change a scenario's state."""
    facts = parse_pairs(fact, "--fact")
    update = run.memory.transition(scenario, state, facts=facts, note=note, id=id, at=at)
    run.show(update, render.update)


@command(app)
def signal(
    run: Run,
    scenario: Id,
    trust: Unit = None,
    satisfaction: Unit = None,
    patience: Unit = None,
    expectation: Unit = None,
    id: EventId = None,
    at: At = None,
) -> None:
    """Push dimensions toward targets, and show whom it reaches."""
    update = run.memory.signal(
        scenario,
        trust=trust,
        satisfaction=satisfaction,
        patience=patience,
        expectation=expectation,
        id=id,
        at=at,
    )
    run.show(update, render.update)


@command(app)
def feel(
    run: Run,
    scenario: Id,
    valence: Valence,
    arousal: Arousal = 0.5,
    label: str | None = None,
    whose: Annotated[str, typer.Option(metavar="agent|user")] = "agent",
    about_agent: Annotated[bool, typer.Option(help="Whether it moves trust.")] = True,
    note: str | None = None,
    id: EventId = None,
    at: At = None,
) -> None:
    """Inject an emotion."""
    update = run.memory.feel(
        scenario,
        valence=valence,
        arousal=arousal,
        label=label,
        whose=whose,
        about_agent=about_agent,
        note=note,
        id=id,
        at=at,
    )
    run.show(update, render.update)


@command(app)
def link(
    run: Run,
    source: str,
    target: str,
    valence: Valence,
    arousal: Arousal = 0.5,
    weight: Unit = None,
    relation: Annotated[str, typer.Option(metavar="link|continues|transition")] = "link",
    inject: Annotated[bool, typer.Option("--inject", help="The target feels it too.")] = False,
    id: EventId = None,
    at: At = None,
) -> None:
    """Join two scenarios with an Emotion Edge."""
    update = run.memory.link(
        source,
        target,
        valence=valence,
        arousal=arousal,
        weight=weight,
        relation=relation,
        inject=inject,
        id=id,
        at=at,
    )
    run.show(update, render.update)


@command(app)
def relate(run: Run, first: str, second: str, weight: float, at: At = None) -> None:
    """Set how far signals carry between two domains, from 0 to 1."""
    run.show(run.memory.relate(first, second, weight, at=at), render.update)


@command(app)
def set_domain(
    run: Run,
    name: str,
    keyword: Annotated[list[str] | None, typer.Option(help="Files new scenarios here.")] = None,
) -> None:
    """Make a domain, or replace its keywords."""
    run.show(run.memory.set_domain(name, keywords=keyword or []), render.update)
