"""Commands that drive the emotional life cycle by hand. They take a scenario's whole id."""

import json
from typing import Annotated

import typer

from affectgraph.cli import render
from affectgraph.cli.common import Run, command
from affectgraph.cli.options import At, EventId, Project, Time, flag, option, parse_pairs
from affectgraph.errors import InvalidInputError

app = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="ID", help="The scenario's id.")]
Unit = Annotated[float | None, typer.Option(metavar="0..1")]
Valence = Annotated[float, typer.Option(metavar="-1..1")]
Arousal = Annotated[float, typer.Option(metavar="0..1")]


@command(app, "open")
def open_(
    run: Run,
    scenario: Id,
    type: str | None = None,
    domain: str | None = None,
    parent: str | None = None,
    title: str | None = None,
    project: Project = None,
    context: str | None = typer.Option(None, metavar="JSON"),
    at: At = None,
) -> None:
    """Open a scenario, or change one's type, domain, parent or title."""
    try:
        run.arguments["context"] = None if context is None else json.loads(context)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"--context is not valid JSON: {error}.") from None
    run.show(run.memory.open_scenario(**run.arguments), render.update)


@command(app)
def close(run: Run, scenario: Id, at: At = None) -> None:
    """Close a scenario."""
    run.show(run.memory.close_scenario(scenario, at=at), render.update)


@command(app)
def expect(
    run: Run,
    scenario: Id,
    state: str = option("The state to reach.", "completed"),
    by: Time = None,
    after: Time = None,
    confidence: Unit = None,
    constraints: list[str] | None = typer.Option(None, "--constraint", metavar="NAME=VALUE"),
    revises: str | None = option("An expectation's id."),
    id: EventId = None,
    at: At = None,
) -> None:
    """State an expectation, or revise the pending one."""
    run.arguments["constraints"] = parse_pairs(constraints, "--constraint")
    run.show(run.memory.expect(**run.arguments), render.update)


@command(app)
def transition(
    run: Run,
    scenario: Id,
    state: Annotated[str, typer.Argument(help="Such as blocked, failed or completed.")],
    fact: list[str] | None = typer.Option(None, metavar="NAME=VALUE"),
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
    run.show(run.memory.signal(**run.arguments), render.update)


@command(app)
def feel(
    run: Run,
    scenario: Id,
    valence: Valence,
    arousal: Arousal = 0.5,
    label: str | None = None,
    whose: str = typer.Option("agent", metavar="agent|user"),
    about_agent: bool = option("Whether it moves trust.", True),
    note: str | None = None,
    id: EventId = None,
    at: At = None,
) -> None:
    """Inject an emotion."""
    run.show(run.memory.feel(**run.arguments), render.update)


@command(app)
def link(
    run: Run,
    source: str,
    target: str,
    valence: Valence,
    arousal: Arousal = 0.5,
    weight: Unit = None,
    relation: str = typer.Option("link", metavar="link|continues|transition"),
    inject: bool = flag("--inject", "The target feels it too."),
    id: EventId = None,
    at: At = None,
) -> None:
    """Join two scenarios with an Emotion Edge."""
    run.show(run.memory.link(**run.arguments), render.update)


@command(app)
def relate(run: Run, first: str, second: str, weight: float, at: At = None) -> None:
    """Set how far signals carry between two domains, from 0 to 1."""
    run.show(run.memory.relate(first, second, weight, at=at), render.update)


@command(app)
def set_domain(
    run: Run, name: str, keyword: list[str] | None = option("Files new scenarios here.")
) -> None:
    """Make a domain, or replace its keywords."""
    run.show(run.memory.set_domain(name, keywords=keyword or []), render.update)
