"""Commands for the belief gate."""

import sys
import uuid
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.cli.common import At, Json, Now, ScenarioId, User, print_json, session, warn
from affectgraph.errors import NotFoundError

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
    with session(user, as_json) as s:
        verdict = s.memory.propose(
            proposition,
            scenario=scenario,
            type=type,
            evidence=evidence or [],
            confidence=confidence,
            sensitivity=sensitivity,
            resolves=resolves,
            at=s.time(at),
        )
        s.say(verdict, f"{verdict.outcome} ({verdict.rule}): {verdict.reason}")


@app.command()
def beliefs(
    scenario: ScenarioId, now: Now = None, user: User = None, as_json: Json = False
) -> None:
    """List a scenario's beliefs, the private ones included."""
    with session(user, as_json) as s:
        held = s.memory.beliefs(s.memory.resolve(scenario), now=s.time(now))
        rows = [(b.id, b.type, b.status, b.sensitivity, b.proposition) for b in held]
        headers = ("id", "type", "status", "sensitivity", "proposition")
        s.show(held, lambda screen, _: screen.table(headers, rows))


@app.command()
def audit(
    scenario: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n")] = 100,
    user: User = None,
    as_json: Json = False,
) -> None:
    """List the gate's verdicts."""
    with session(user, as_json) as s:
        s.show(s.memory.audit(scenario and s.memory.resolve(scenario), limit=limit), _verdicts)


@app.command("public-view")
def public_view(scenario: ScenarioId, now: Now = None, user: User = None, _: Json = False) -> None:
    """Print all that a responding model may see, as JSON."""
    with session(user, encodes=True) as s:
        print_json(s.memory.public_view(s.memory.resolve(scenario), now=s.time(now)))


def _boundaries(screen: "Screen", found: "list[Boundary]") -> None:
    screen.table(("since", "kind", "topic"), ((screen.time(b.at), b.kind, b.topic) for b in found))


@boundary.command("list")
def list_(user: User = None, as_json: Json = False) -> None:
    """List the active boundaries."""
    with session(user, as_json) as s:
        s.show(s.memory.boundaries(), _boundaries)


@boundary.command("set")
def set_(topic: Topic = "", kind: Kind = "topic", user: User = None, as_json: Json = False) -> None:
    """Close a topic."""
    with session(user, as_json) as s:
        s.show(s.memory.set_boundary(topic, kind=kind), _boundaries)


@boundary.command()
def lift(topic: Topic = "", kind: Kind = "topic", user: User = None, as_json: Json = False) -> None:
    """Open a topic again."""
    with session(user, as_json) as s:
        s.show(s.memory.lift_boundary(topic, kind=kind), _boundaries)


def _turn(screen: "Screen", turn: "Turn") -> None:
    screen.line(turn.line)
    rulings = [f"{verdict.outcome}: {verdict.rule}" for verdict in turn.verdicts]
    unsourced = [f"no source for {name}" for name in turn.flagged]
    cost = f"{turn.calls} calls, {turn.tokens} tokens"
    notes = [turn.phase, turn.body.intent, cost, *rulings, *unsourced, *turn.faults]
    warn(f"  [{' · '.join(notes)}]")


@app.command()
def chat(
    scenario: Annotated[str | None, typer.Option(help="[default: a new one]")] = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Talk through the gate. It needs AFFECTGRAPH_LLM_URL and AFFECTGRAPH_LLM_MODEL."""
    from affectgraph.reading.chat import Chat

    name, seen = scenario or f"chat-{uuid.uuid4().hex[:8]}", list[str]()
    with session(user, as_json, encodes=True) as s:
        Chat(s.memory.settings)
        warn(f"Scenario {name}. `/see TEXT` adds an observation. Say goodbye to end.")
        with suppress(KeyboardInterrupt):
            for line in filter(None, map(str.strip, sys.stdin)):
                if line.startswith("/see "):
                    seen.append(line.removeprefix("/see "))
                    continue
                turn, seen = s.memory.turn(line, scenario=name, observations=seen), []
                s.show(turn, _turn)
                sys.stdout.flush()
                if turn.phase == "closing":
                    return
        with suppress(NotFoundError):
            s.memory.close_scenario(name)
