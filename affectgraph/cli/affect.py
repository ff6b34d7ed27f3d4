"""Commands that drive the emotional life cycle by hand. They take a scenario's whole id."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.cli.common import At, EventId, Json, Project, Run, User, pairs, running
from affectgraph.errors import InvalidInputError

if TYPE_CHECKING:
    from affectgraph.model.results import Update

app = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="ID", help="The scenario's id.")]
Text = Annotated[str | None, typer.Option()]
Time = Annotated[str | None, typer.Option(metavar="TIME")]
Unit = Annotated[float | None, typer.Option(metavar="0..1")]
Valence = Annotated[float, typer.Option(metavar="-1..1")]
Arousal = Annotated[float, typer.Option(metavar="0..1")]
Pairs = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE")]


def _write(user: str | None, as_json: bool, call: "Callable[[Run], Update]") -> None:
    from affectgraph.cli import render

    with running(user, as_json) as run:
        run.show(call(run), render.update)


@app.command("open")
def open_(
    scenario: Id,
    type: Text = None,
    domain: Text = None,
    parent: Text = None,
    title: Text = None,
    project: Project = None,
    context: Annotated[str | None, typer.Option(metavar="JSON")] = None,
    at: At = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Open a scenario, or change one's type, domain, parent or title."""
    try:
        parsed = None if context is None else json.loads(context)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"--context is not valid JSON: {error}.") from None
    names = {"type": type, "domain": domain, "parent": parent, "title": title, "project": project}
    _write(
        user,
        as_json,
        lambda run: run.memory.open_scenario(scenario, context=parsed, at=run.time(at), **names),
    )


@app.command()
def close(scenario: Id, at: At = None, user: User = None, as_json: Json = False) -> None:
    """Close a scenario."""
    _write(user, as_json, lambda run: run.memory.close_scenario(scenario, at=run.time(at)))


@app.command()
def expect(
    scenario: Id,
    state: Annotated[str, typer.Option(help="The state to reach.")] = "completed",
    by: Time = None,
    after: Time = None,
    confidence: Unit = None,
    constraint: Pairs = None,
    revises: Annotated[str | None, typer.Option(help="An expectation's id.")] = None,
    id: EventId = None,
    at: At = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """State an expectation, or revise the pending one."""
    _write(
        user,
        as_json,
        lambda run: run.memory.expect(
            scenario,
            state,
            by=run.time(by),
            after=run.time(after),
            confidence=confidence,
            constraints=pairs(constraint, "--constraint"),
            revises=revises,
            id=id,
            at=run.time(at),
        ),
    )


@app.command()
def transition(
    scenario: Id,
    state: Annotated[str, typer.Argument(help="Such as blocked, failed or completed.")],
    fact: Pairs = None,
    note: Text = None,
    id: EventId = None,
    at: At = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Change a scenario's state."""
    facts = pairs(fact, "--fact")
    _write(
        user,
        as_json,
        lambda run: run.memory.transition(
            scenario, state, facts=facts, note=note, id=id, at=run.time(at)
        ),
    )


@app.command()
def signal(
    scenario: Id,
    trust: Unit = None,
    satisfaction: Unit = None,
    patience: Unit = None,
    expectation: Unit = None,
    id: EventId = None,
    at: At = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Push dimensions toward targets, and show whom it reaches."""
    targets = {
        "trust": trust,
        "satisfaction": satisfaction,
        "patience": patience,
        "expectation": expectation,
    }
    _write(
        user, as_json, lambda run: run.memory.signal(scenario, id=id, at=run.time(at), **targets)
    )


@app.command()
def feel(
    scenario: Id,
    valence: Valence,
    arousal: Arousal = 0.5,
    label: Text = None,
    whose: Annotated[str, typer.Option(metavar="agent|user")] = "agent",
    about_agent: Annotated[bool, typer.Option(help="Whether it moves trust.")] = True,
    note: Text = None,
    id: EventId = None,
    at: At = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Inject an emotion."""
    _write(
        user,
        as_json,
        lambda run: run.memory.feel(
            scenario,
            valence=valence,
            arousal=arousal,
            label=label,
            whose=whose,
            about_agent=about_agent,
            note=note,
            id=id,
            at=run.time(at),
        ),
    )


@app.command()
def link(
    source: str,
    target: str,
    valence: Valence,
    arousal: Arousal = 0.5,
    weight: Unit = None,
    relation: Annotated[str, typer.Option(metavar="link|continues|transition")] = "link",
    inject: Annotated[bool, typer.Option("--inject", help="The target feels it too.")] = False,
    id: EventId = None,
    at: At = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Join two scenarios with an Emotion Edge."""
    _write(
        user,
        as_json,
        lambda run: run.memory.link(
            source,
            target,
            valence=valence,
            arousal=arousal,
            weight=weight,
            relation=relation,
            inject=inject,
            id=id,
            at=run.time(at),
        ),
    )


@app.command()
def relate(
    first: str, second: str, weight: float, at: At = None, user: User = None, as_json: Json = False
) -> None:
    """Set how far signals carry between two domains, from 0 to 1."""
    _write(user, as_json, lambda run: run.memory.relate(first, second, weight, at=run.time(at)))


@app.command("set-domain")
def set_domain(
    name: str,
    keyword: Annotated[list[str] | None, typer.Option(help="Files new scenarios here.")] = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Make a domain, or replace its keywords."""
    _write(user, as_json, lambda run: run.memory.set_domain(name, keywords=keyword or []))
