"""Commands that search and show the memory."""

from datetime import datetime
from functools import partial
from typing import Annotated

import typer

from affectgraph import caller
from affectgraph.cli import render
from affectgraph.cli.common import Run, command, warn
from affectgraph.cli.notes import chosen_by_model
from affectgraph.cli.options import Limit, Now, ScenarioId, Time, flag, option
from affectgraph.cli.work import show_handover
from affectgraph.errors import InvalidInputError

app = typer.Typer()

Domain = Annotated[str | None, typer.Option("--domain", help="A domain's name.")]
Subject = Annotated[str | None, typer.Argument(metavar="[ID]", help="[default: the latest]")]
SubjectFlag = Annotated[str | None, typer.Option("--scenario", help="The same as ID.")]


@command(app, encodes=True)
def recall(
    run: Run,
    words: Annotated[list[str] | None, typer.Argument(metavar="QUERY")] = None,
    feeling: list[str] | None = option("Such as anxiety, bad or calm."),
    arc: str | None = option("Feelings in order: frustration,relief."),
    avoid: list[str] | None = option("A feeling to avoid."),
    like: str | None = option("Words that show the feeling to find."),
    topic: str | None = option("A topic, taken literally."),
    solved: bool | None = typer.Option(None, "--solved/--unsolved"),
    since: Time = None,
    until: Time = None,
    order: str | None = typer.Option(None, metavar="first|latest"),
    domain: Domain = None,
    project: str | None = option("Its whole name, or the last part."),
    client: str | None = option("Such as claude-code or codex."),
    file: str | None = option("A file that a tool call touched."),
    exclude: list[str] | None = option("A scenario to leave out."),
    cold: bool = flag("--cold", "Search cold scenarios too."),
    boundaries: bool = option("Leave out topics that were closed.", True),
    limit: Limit = 5,
    min_score: float | None = option("0 never refuses."),
    ask: bool | None = typer.Option(
        None, "--ask/--no-ask", help="Let the model at llm_url choose among the hits, and answer."
    ),
    now: Now = None,
) -> None:
    """Find scenarios by how they felt and what they were about."""

    intent = run.memory.understand(
        " ".join(words or []),
        now=now,
        topic=topic,
        feeling=feeling,
        arc=arc.split(",") if arc else None,
        avoid=avoid,
        like=like,
        solved=solved,
        since=since,
        until=until,
        order=order,
        domain=domain,
        project=project,
        client=client,
        file=file,
        exclude=[run.full_id(name) for name in exclude or ()],
    )
    find = partial(run.memory.recall, intent, cold=cold, boundaries=boundaries, now=now)
    (warn if run.as_json else run.screen.note)(f"Understood as {intent.describe()}")
    if intent.handover and not (intent.topic or run.as_json):
        here = intent.project or str(caller.folder())
        if left := run.memory.handover(here, now=now) or run.memory.handover(
            intent.project, now=now
        ):
            run.show(left, show_handover)
            return
    hits = None
    if ask or (ask is None and run.settings.llm_recall and words and boundaries):
        if not boundaries:
            raise InvalidInputError("Closed topics are sent to no model. Leave out --ask.")
        hits = chosen_by_model(run, " ".join(words or []) or intent.describe(), find)
    hits = find(limit=limit, min_score=min_score) if hits is None else hits[:limit]
    run.show(hits, render.hits)
    if intent.overview:
        span = {"since": intent.since, "until": intent.until}
        flags = "".join(f" --{name} {at.isoformat()}" for name, at in span.items() if at)
        flags += f" --project {intent.project}" if intent.project else ""
        run.remark(f"For the whole picture: affectgraph digest{flags}")
    elif not hits and not run.as_json:
        if run.memory.scenarios(limit=1, now=now):
            print("Nothing fits. --min-score 0 shows the nearest.")
        else:
            print("Nothing fits. Start with `affectgraph import PATH`.")


@command(app)
def thread(run: Run, scenario: ScenarioId, now: Now = None) -> None:
    """Tell the whole story of a scenario's problem, with each part's ending and the fix."""
    run.show(run.memory.thread(run.full_id(scenario), now=now), render.thread)


@command(app)
def show(
    run: Run,
    scenario: ScenarioId,
    everything: bool = flag("--all", "Every event, in full, with its id."),
    now: Now = None,
) -> None:
    """Show a scenario's events, expectations, emotions and edges."""
    section = run.memory.scenario(run.full_id(scenario), now=now)
    run.show(section, partial(render.scenario, everything=everything))


@command(app, "list")
def list_(run: Run, limit: Limit = 20, domain: Domain = None, now: Now = None) -> None:
    """List the most recent scenarios."""
    run.show(run.memory.scenarios(limit=limit, domain=domain, now=now), render.scenarios)


@command(app)
def projects(run: Run) -> None:
    """List the projects, the most recently active first."""
    run.show(run.memory.projects(), render.projects)


def _subject(run: Run, given: str | None, domain: str | None, now: datetime | None) -> str | None:
    """Return the id of the named scenario, or else of the latest. None stands for the domain."""
    if given is not None:
        return run.full_id(given)
    if domain is not None:
        return None
    for latest in run.memory.scenarios(limit=1, now=now):
        return latest.id
    raise InvalidInputError("There are no scenarios yet. Start with `affectgraph import PATH`.")


@command(app)
def state(
    run: Run,
    id: Subject = None,
    scenario: SubjectFlag = None,
    domain: Domain = None,
    now: Now = None,
) -> None:
    """Show trust, satisfaction, patience and expectation."""
    subject = _subject(run, id or scenario, domain, now)
    run.show(run.memory.state(subject, domain=domain, now=now), render.state)


@command(app)
def why(
    run: Run,
    id: Subject = None,
    scenario: SubjectFlag = None,
    domain: Domain = None,
    limit: Limit = 5,
    now: Now = None,
) -> None:
    """Show the events behind a state."""
    subject = _subject(run, id or scenario, domain, now)
    run.show(run.memory.why(subject, domain=domain, limit=limit, now=now), render.why)


@command(app, encodes=True)
def advise(
    run: Run,
    id: Subject = None,
    task: str | None = option("What is to be done next."),
    prompt: bool = flag("--prompt", "Print only the prompt block."),
    max_chars: int = option("The prompt block's budget.", 1500),
    now: Now = None,
) -> None:
    """Say how to go on, and what went badly before."""
    subject = _subject(run, id, None, now) or ""
    advice = run.memory.advise(subject, task=task, max_chars=max_chars, now=now)
    run.show(advice, (lambda _, a: print(a.prompt)) if prompt else render.advice)


@command(app)
def persona(run: Run, now: Now = None) -> None:
    """Show the user's long-term profile."""
    run.show(run.memory.persona(now=now), render.persona)


@command(app)
def domains(run: Run, now: Now = None) -> None:
    """List the domains, with their states and relations."""
    run.show(run.memory.domains(now=now), render.domains)
