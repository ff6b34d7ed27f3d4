"""Commands that read."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.cli.common import Json, Now, Run, ScenarioId, User, running, warn
from affectgraph.errors import InvalidInputError

if TYPE_CHECKING:
    from affectgraph.model.results import Project

app = typer.Typer()

Limit = Annotated[int, typer.Option("--limit", "-n", help="At most this many.")]
Domain = Annotated[str | None, typer.Option("--domain", help="A domain's name.")]
Subject = Annotated[str | None, typer.Argument(metavar="[ID]", help="[default: the latest]")]
SubjectFlag = Annotated[str | None, typer.Option("--scenario", help="The same as ID.")]


@app.command()
def recall(
    words: Annotated[list[str] | None, typer.Argument(metavar="QUERY")] = None,
    feeling: Annotated[list[str] | None, typer.Option(help="Such as anxiety, bad or calm.")] = None,
    arc: Annotated[str | None, typer.Option(help="Feelings in order: frustration,relief.")] = None,
    avoid: Annotated[list[str] | None, typer.Option(help="A feeling to avoid.")] = None,
    like: Annotated[str | None, typer.Option(help="Words that show the feeling to find.")] = None,
    topic: Annotated[str | None, typer.Option(help="A topic, taken literally.")] = None,
    solved: Annotated[bool | None, typer.Option("--solved/--unsolved")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME")] = None,
    order: Annotated[str | None, typer.Option(metavar="first|latest")] = None,
    domain: Domain = None,
    project: Annotated[str | None, typer.Option(help="Its whole name, or the last part.")] = None,
    client: Annotated[str | None, typer.Option(help="Such as claude-code or codex.")] = None,
    file: Annotated[str | None, typer.Option(help="A file that a tool call touched.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="A scenario to leave out.")] = None,
    cold: Annotated[bool, typer.Option("--cold", help="Search cold scenarios too.")] = False,
    boundaries: Annotated[bool, typer.Option(help="Leave out topics that were closed.")] = True,
    limit: Limit = 5,
    min_score: Annotated[float | None, typer.Option(help="0 never refuses.")] = None,
    now: Now = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Find scenarios by how they felt and what they were about."""
    from affectgraph.cli import render
    from affectgraph.recall.search import MIN_SCORE

    with running(user, as_json, encodes=True) as run:
        intent = run.memory.understand(
            " ".join(words or []),
            now=run.time(now),
            topic=topic,
            feeling=feeling,
            arc=arc.split(",") if arc else None,
            avoid=avoid,
            like=like,
            solved=solved,
            since=run.time(since),
            until=run.time(until),
            order=order,
            domain=domain,
            project=project,
            client=client,
            file=file,
            exclude=[run.full_id(name) for name in exclude or ()],
        )
        least = MIN_SCORE if min_score is None else min_score
        hits = run.memory.recall(
            intent,
            limit=limit,
            min_score=least,
            cold=cold,
            boundaries=boundaries,
            now=run.time(now),
        )
        if as_json:
            warn(f"Understood as {intent.describe()}")
        else:
            run.show(
                intent, lambda screen, _: screen.line((f"Understood as {intent.describe()}", "dim"))
            )
        run.show(hits, render.hits)
        if intent.overview:
            named = {"since": intent.since, "until": intent.until}
            flags = "".join(f" --{name} {at.isoformat()}" for name, at in named.items() if at)
            flags += f" --project {intent.project}" if intent.project else ""
            (warn if as_json else print)(f"For the whole picture: affectgraph digest{flags}")
        elif not hits and not as_json:
            empty = not run.memory.scenarios(limit=1, now=run.time(now))
            hint = (
                "Start with `affectgraph import PATH`."
                if empty
                else "--min-score 0 shows the nearest."
            )
            print(f"Nothing fits. {hint}")


@app.command()
def thread(scenario: ScenarioId, now: Now = None, user: User = None, as_json: Json = False) -> None:
    """Tell the whole story of a scenario's problem, with each part's ending and the fix."""
    from affectgraph.cli import render

    with running(user, as_json) as run:
        run.show(run.memory.thread(run.full_id(scenario), now=run.time(now)), render.thread)


@app.command()
def show(
    scenario: ScenarioId,
    everything: Annotated[
        bool, typer.Option("--all", help="Every event, in full, with its id.")
    ] = False,
    now: Now = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Show a scenario's events, expectations, emotions and edges."""
    from affectgraph.cli import render

    with running(user, as_json) as run:
        section = run.memory.scenario(run.full_id(scenario), now=run.time(now))
        run.show(section, partial(render.cross_section, everything=everything))


@app.command("list")
def list_(
    limit: Limit = 20,
    domain: Domain = None,
    now: Now = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """List the most recent scenarios."""
    from affectgraph.cli import render

    with running(user, as_json) as run:
        run.show(
            run.memory.scenarios(limit=limit, domain=domain, now=run.time(now)), render.scenarios
        )


@app.command()
def projects(user: User = None, as_json: Json = False) -> None:
    """List the projects, the most recently active first."""
    with running(user, as_json) as run:
        run.show(
            run.memory.projects(),
            lambda screen, found: screen.table(
                ("project", "scenarios", "last active"),
                ((_project_label(p), str(p.scenarios), screen.time(p.last_at)) for p in found),
            ),
        )


def _project_label(project: "Project") -> str:
    has_moved = project.folder not in (None, project.name)
    return f"{project.folder} (was {project.name})" if has_moved else project.name


def _subject(run: Run, given: str | None, domain: str | None, now: str | None) -> str | None:
    if given is not None:
        return run.full_id(given)
    if domain is not None:
        return None
    for latest in run.memory.scenarios(limit=1, now=run.time(now)):
        return latest.id
    raise InvalidInputError("There are no scenarios yet. Start with `affectgraph import PATH`.")


@app.command()
def state(
    id: Subject = None,
    scenario: SubjectFlag = None,
    domain: Domain = None,
    now: Now = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Show trust, satisfaction, patience and expectation."""
    from affectgraph.cli import render

    with running(user, as_json) as run:
        subject = _subject(run, id or scenario, domain, now)
        run.show(run.memory.state(subject, domain=domain, now=run.time(now)), render.state)


@app.command()
def why(
    id: Subject = None,
    scenario: SubjectFlag = None,
    domain: Domain = None,
    limit: Limit = 5,
    now: Now = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Show the events behind a state."""
    from affectgraph.cli import render

    with running(user, as_json) as run:
        subject = _subject(run, id or scenario, domain, now)
        run.show(run.memory.why(subject, domain=domain, limit=limit, now=run.time(now)), render.why)


@app.command()
def advise(
    id: Subject = None,
    task: Annotated[str | None, typer.Option(help="What is to be done next.")] = None,
    prompt: Annotated[bool, typer.Option("--prompt", help="Print only the prompt block.")] = False,
    max_chars: Annotated[int, typer.Option(help="The prompt block's budget.")] = 1500,
    now: Now = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Say how to go on, and what went badly before."""
    from affectgraph.cli import render

    with running(user, as_json, encodes=True) as run:
        subject = _subject(run, id, None, now) or ""
        advice = run.memory.advise(subject, task=task, max_chars=max_chars, now=run.time(now))
        run.show(advice, (lambda _, a: print(a.prompt)) if prompt else render.advice)


@app.command()
def persona(now: Now = None, user: User = None, as_json: Json = False) -> None:
    """Show the user's long-term profile."""
    from affectgraph.cli import render

    with running(user, as_json) as run:
        run.show(run.memory.persona(now=run.time(now)), render.persona)


@app.command()
def domains(now: Now = None, user: User = None, as_json: Json = False) -> None:
    """List the domains, with their states and relations."""
    from affectgraph.cli import render

    with running(user, as_json) as run:
        run.show(run.memory.domains(now=run.time(now)), render.domains)
