"""Commands for the belief gate."""

import sys
import uuid
from contextlib import suppress
from typing import Annotated

import typer

from affectgraph.cli import render
from affectgraph.cli.common import Run, command, print_json, warn
from affectgraph.cli.options import At, Limit, Now, ScenarioId, option
from affectgraph.errors import NotFoundError

app = typer.Typer()
boundary = typer.Typer(help="List, set or lift the user's boundaries.", no_args_is_help=True)
app.add_typer(boundary, name="boundary")

Kind = Annotated[str, typer.Option(metavar="topic|gaze|distance")]
Topic = Annotated[str, typer.Argument()]


@command(app)
def propose(
    run: Run,
    proposition: str,
    scenario: Annotated[str, typer.Option()],
    evidence: list[str] | None = option("An event's id."),
    type: str = "transient_hypothesis",
    confidence: float = typer.Option(0.5, metavar="0..1"),
    sensitivity: str | None = typer.Option(None, metavar="low|medium|high"),
    resolves: str | None = option("A belief that it replaces."),
    at: At = None,
) -> None:
    """Put a belief to the gate."""
    run.arguments["evidence"] = evidence or []
    verdict = run.memory.propose(**run.arguments)
    run.say(verdict, f"{verdict.outcome} ({verdict.rule}): {verdict.reason}")


@command(app)
def beliefs(run: Run, scenario: ScenarioId, now: Now = None) -> None:
    """List a scenario's beliefs, the private ones included."""
    held = run.memory.beliefs(run.full_id(scenario), now=now)
    rows = [(b.id, b.type, b.status, b.sensitivity, b.proposition) for b in held]
    run.table(held, ("id", "type", "status", "sensitivity", "proposition"), rows)


@command(app)
def audit(
    run: Run,
    scenario: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    limit: Limit = 100,
) -> None:
    """List the gate's verdicts."""
    run.show(run.memory.audit(scenario and run.full_id(scenario), limit=limit), render.verdicts)


@command(app, encodes=True)
def public_view(run: Run, scenario: ScenarioId, now: Now = None) -> None:
    """Print all that a responding model may see, as JSON."""
    print_json(run.memory.public_view(run.full_id(scenario), now=now))


@command(boundary, "list")
def list_(run: Run) -> None:
    """List the active boundaries."""
    run.show(run.memory.boundaries(), render.boundaries)


@command(boundary, "set")
def set_(run: Run, topic: Topic = "", kind: Kind = "topic") -> None:
    """Close a topic."""
    run.show(run.memory.set_boundary(topic, kind=kind), render.boundaries)


@command(boundary)
def lift(run: Run, topic: Topic = "", kind: Kind = "topic") -> None:
    """Open a topic again."""
    run.show(run.memory.lift_boundary(topic, kind=kind), render.boundaries)


@command(app, encodes=True)
def erase_requests(run: Run) -> None:
    """List what the user has asked to have forgotten, and the messages that speak of it."""
    found = run.memory.erase_requests()
    rows = [(one.topic, e.scenario_id, e.event_id, e.quote) for one in found for e in one.events]
    run.table(found, ("topic", "scenario", "event", "text"), rows)


@command(app, encodes=True)
def chat(run: Run, scenario: str | None = option("[default: a new one]")) -> None:
    """Talk through the gate. It needs AFFECTGRAPH_LLM_URL and AFFECTGRAPH_LLM_MODEL."""
    from affectgraph.understand.chat import Chat

    Chat(run.memory.settings)  # fails now, if no endpoint is set
    name = scenario or f"chat-{uuid.uuid4().hex[:8]}"
    warn(f"Scenario {name}. `/see TEXT` adds an observation. Say goodbye to end.")
    observations = []
    with suppress(KeyboardInterrupt):
        for line in filter(None, map(str.strip, sys.stdin)):
            if line.startswith("/see "):
                observations.append(line.removeprefix("/see "))
                continue
            turn = run.memory.turn(line, scenario=name, observations=observations)
            observations = []
            run.show(turn, render.turn)
            sys.stdout.flush()
            if turn.phase == "closing":
                return
    with suppress(NotFoundError):
        run.memory.close_scenario(name)
