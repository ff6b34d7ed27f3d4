"""Commands for the belief gate."""

import sys
import uuid
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.cli.common import At, Json, Now, ScenarioId, User, print_json, running, warn
from affectgraph.errors import NotFoundError
from affectgraph.model.text import counted

if TYPE_CHECKING:
    from affectgraph.cli.screen import Screen
    from affectgraph.model.beliefs import Boundary, Turn, Verdict

app = typer.Typer()
boundary = typer.Typer(help="List, set or lift the user's boundaries.", no_args_is_help=True)
app.add_typer(boundary, name="boundary")

Kind = Annotated[str, typer.Option(metavar="topic|gaze|distance")]
Topic = Annotated[str, typer.Argument()]


def _verdicts(screen: "Screen", verdicts: "list[Verdict]") -> None:
    rows = (
        (
            screen.time(v.at),
            v.scenario_id,
            v.outcome,
            v.rule,
            f"{v.proposition or '—'} ({v.reason})",
        )
        for v in verdicts
    )
    screen.table(("time", "scenario", "outcome", "rule", "proposition"), rows)


@app.command()
def propose(
    proposition: str,
    scenario: Annotated[str, typer.Option()],
    evidence: Annotated[list[str] | None, typer.Option(help="An event's id.")] = None,
    type: Annotated[str, typer.Option()] = "transient_hypothesis",
    confidence: Annotated[float, typer.Option(metavar="0..1")] = 0.5,
    sensitivity: Annotated[str | None, typer.Option(metavar="low|medium|high")] = None,
    resolves: Annotated[str | None, typer.Option(help="A belief that it replaces.")] = None,
    at: At = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Put a belief to the gate."""
    with running(user, as_json) as run:
        verdict = run.memory.propose(
            proposition,
            scenario=scenario,
            type=type,
            evidence=evidence or [],
            confidence=confidence,
            sensitivity=sensitivity,
            resolves=resolves,
            at=run.time(at),
        )
        run.say(verdict, f"{verdict.outcome} ({verdict.rule}): {verdict.reason}")


@app.command()
def beliefs(
    scenario: ScenarioId, now: Now = None, user: User = None, as_json: Json = False
) -> None:
    """List a scenario's beliefs, the private ones included."""
    with running(user, as_json) as run:
        held = run.memory.beliefs(run.full_id(scenario), now=run.time(now))
        rows = [(b.id, b.type, b.status, b.sensitivity, b.proposition) for b in held]
        headers = ("id", "type", "status", "sensitivity", "proposition")
        run.show(held, lambda screen, _: screen.table(headers, rows))


@app.command()
def audit(
    scenario: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n")] = 100,
    user: User = None,
    as_json: Json = False,
) -> None:
    """List the gate's verdicts."""
    with running(user, as_json) as run:
        run.show(run.memory.audit(scenario and run.full_id(scenario), limit=limit), _verdicts)


@app.command("public-view")
def public_view(scenario: ScenarioId, now: Now = None, user: User = None, _: Json = False) -> None:
    """Print all that a responding model may see, as JSON."""
    with running(user, encodes=True) as run:
        print_json(run.memory.public_view(run.full_id(scenario), now=run.time(now)))


def _boundaries(screen: "Screen", found: "list[Boundary]") -> None:
    screen.table(("since", "kind", "topic"), ((screen.time(b.at), b.kind, b.topic) for b in found))


@boundary.command("list")
def list_(user: User = None, as_json: Json = False) -> None:
    """List the active boundaries."""
    with running(user, as_json) as run:
        run.show(run.memory.boundaries(), _boundaries)


@boundary.command("set")
def set_(topic: Topic = "", kind: Kind = "topic", user: User = None, as_json: Json = False) -> None:
    """Close a topic."""
    with running(user, as_json) as run:
        run.show(run.memory.set_boundary(topic, kind=kind), _boundaries)


@boundary.command()
def lift(topic: Topic = "", kind: Kind = "topic", user: User = None, as_json: Json = False) -> None:
    """Open a topic again."""
    with running(user, as_json) as run:
        run.show(run.memory.lift_boundary(topic, kind=kind), _boundaries)


def _turn(screen: "Screen", turn: "Turn") -> None:
    screen.line(turn.line)
    rulings = [f"{verdict.outcome}: {verdict.rule}" for verdict in turn.verdicts]
    unsourced = [f"no source for {name}" for name in turn.flagged]
    cost = f"{counted(turn.calls, 'call')}, {counted(turn.tokens, 'token')}"
    notes = [turn.phase, turn.body.intent, cost, *rulings, *unsourced, *turn.faults]
    warn(f"  [{' · '.join(notes)}]")


@app.command()
def chat(
    scenario: Annotated[str | None, typer.Option(help="[default: a new one]")] = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Talk through the gate. It needs AFFECTGRAPH_LLM_URL and AFFECTGRAPH_LLM_MODEL."""
    from affectgraph.understand.chat import Chat

    name, seen = scenario or f"chat-{uuid.uuid4().hex[:8]}", list[str]()
    with running(user, as_json, encodes=True) as run:
        Chat(run.memory.settings)
        warn(f"Scenario {name}. `/see TEXT` adds an observation. Say goodbye to end.")
        with suppress(KeyboardInterrupt):
            for line in filter(None, map(str.strip, sys.stdin)):
                if line.startswith("/see "):
                    seen.append(line.removeprefix("/see "))
                    continue
                turn, seen = run.memory.turn(line, scenario=name, observations=seen), []
                run.show(turn, _turn)
                sys.stdout.flush()
                if turn.phase == "closing":
                    return
        with suppress(NotFoundError):
            run.memory.close_scenario(name)
