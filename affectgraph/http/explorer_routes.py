"""The routes that only the explorer calls. They change with it, so they are not in the schema."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request
from pydantic import AwareDatetime

from affectgraph.affect.moods import baselines
from affectgraph.briefing import digest, rules_file, told
from affectgraph.errors import InvalidInputError
from affectgraph.graph.lessons import taught_in
from affectgraph.graph.listing import clients
from affectgraph.graph.reads import View
from affectgraph.hook_files import HookFiles
from affectgraph.http import tokens
from affectgraph.http.jobs import Job, Kind
from affectgraph.http.markdown import rendered
from affectgraph.http.routes import Reading, Writing, memory_dependency, needs_a_user
from affectgraph.lessons.undo import undoable
from affectgraph.loaders.usual import histories
from affectgraph.memory import Memory
from affectgraph.memory.wiring import parts_of
from affectgraph.model.calls import USERS_SCOPES
from affectgraph.model.lessons import Briefing
from affectgraph.model.listing import Listing, ListingFilters, Review, Threads
from affectgraph.model.results import Reach
from affectgraph.notes import endpoint
from affectgraph.recall import listing
from affectgraph.settings import without_login
from affectgraph.understand.check_templates import proposed_check
from affectgraph.upkeep import rederiving
from affectgraph.upkeep.erasing_messages import edits_of
from affectgraph.write import requests

Text = Annotated[str, Body(embed=True)]
MaybeText = Annotated[str | None, Body(embed=True)]
Erasing = Annotated[Memory, Depends(memory_dependency("erase"))]
router = APIRouter(prefix="/v1/explorer", include_in_schema=False)


@router.post("/access")
def access(request: Request) -> dict[str, Any]:
    """Return what the token allows. `user` is whose memory it opens if the page names none."""
    held = request.state.access
    store = request.app.state.memory
    default = None if not held.user and needs_a_user(store) else store.user
    return {"user": held.user or default, "bound": bool(held.user), "scopes": list(held.scopes)}


# Lists and charts


@router.post("/listing")
def list_scenarios(memory: Reading, filters: ListingFilters) -> Listing:
    """List the scenarios that pass the filters. The unresolved are those that a digest has so."""
    parts = parts_of(memory)
    if filters.ending != "unresolved":
        return listing.list_scenarios(parts.store.reads, filters)
    ids = parts.views.as_of(datetime.now(UTC), digest.left_open)
    filters = filters.model_copy(update={"ending": None, "ids": ids})
    found = listing.list_scenarios(parts.store.reads, filters)
    hanging = [one.model_copy(update={"ending": "unresolved"}) for one in found.scenarios]
    return found.model_copy(update={"scenarios": hanging})


@router.post("/tones")
def tones(memory: Reading, filters: ListingFilters) -> list[tuple[str, float, str, int]]:
    """Return each scenario's project, time, tone and count of corrections."""
    return list(listing.tones(parts_of(memory).store.reads, filters))


@router.post("/clients")
def list_clients(memory: Reading) -> list[str]:
    """List the clients that the scenarios were held in."""
    return clients(parts_of(memory).store.reads)


@router.post("/threads")
def threads(
    memory: Reading,
    offset: Annotated[int, Body(ge=0)],
    limit: Annotated[int, Body(ge=1, le=50)],
    project: MaybeText = None,
) -> Threads:
    """Return a page of threads."""
    return listing.threads(parts_of(memory).store.reads, project, offset, limit)


@router.post("/around")
def around(memory: Reading, scenario: Text) -> Listing:
    """List a scenario's nearest neighbours, with the edges among them."""
    return listing.around(parts_of(memory).store.reads, scenario)


@router.post("/spread")
def spread(memory: Reading, scenario: Text, event: Text) -> list[Reach]:
    """Return how far an event's signal reached."""
    return listing.spread(parts_of(memory).store.reads, scenario, event)


@router.post("/trust_history")
def trust_history(
    memory: Reading, now: Annotated[AwareDatetime, Body(embed=True)]
) -> dict[str, Any]:
    """Return each domain's trust over time, and the level at which trust rests."""

    def read(view: View) -> dict[str, Any]:
        rest = baselines(view.rules, view.persona.emotions, view.persona.valence)[0]
        return {"lines": listing.trust_history(view), "rest": rest}

    return parts_of(memory).views.as_of(now, read)


# One conversation


@router.post("/conversation")
def conversation(memory: Reading, scenario: Text) -> dict[str, Any]:
    """Return a scenario, its replies as HTML by event id, and what its agent was told."""
    parts, whole = parts_of(memory), memory.scenario(scenario)
    files = HookFiles(memory.settings.home, memory.user).folder
    lines = parts.views.as_of(
        datetime.now(UTC),
        lambda view: [
            *told.told_in(view, parts.lessons, whole.id, whole.events),
            *told.hints_in(view, parts.lessons, files, whole.id, whole.events),
        ],
    )
    html = {one.id: rendered(one.text) for one in whole.events if one.role == "assistant"}
    return {"scenario": whole, "html": html, "told": lines}


@router.post("/edits")
def edits(memory: Reading, scenario: Text, event: MaybeText = None) -> tuple[list[str], list[str]]:
    """Return the lessons edited from what is to be erased: those that go with it, and the rest."""
    reads = parts_of(memory).store.reads
    sources = [one for one in taught_in(reads, scenario) if event in (None, one.event_id)]
    copied, reworded = edits_of(reads, sources)
    return [edit.text for edit in copied], [edit.text for edit in reworded]


# Lessons


@router.post("/review")
def review(memory: Reading) -> Review:
    """Return what waits for the user's word."""
    parts = parts_of(memory)

    def read(view: View) -> Review:
        held = [entry.lesson(view.now) for entry in parts.lessons.held(view, None)]
        rules = (one for one in held if one.kind == "rule" and one.status == "active")
        return Review(
            suggested=[one for one in held if one.status == "suggested"],
            conflicts=[
                pair
                for name, known in view.persona.projects.items()
                if known.folders
                for pair in rules_file.conflicts(view, parts.lessons, name)
            ],
            checkable=[one for one in rules if not one.check and proposed_check(one.text)],
        )

    return parts.views.as_of(datetime.now(UTC), read)


@router.post("/decide")
def decide(
    request: Request,
    memory: Writing,
    id: Text,
    keep: Annotated[bool, Body()],
    text: MaybeText = None,
) -> None:
    """Accept, reword or drop a lesson, in a way that can be undone."""
    parts = parts_of(memory)
    change = partial(memory.edit_lesson, id, text) if keep else partial(memory.drop_lesson, id)
    request.app.state.undo[memory.user] = undoable(parts.views, parts.lessons, change)


@router.post("/undo")
def undo(request: Request, memory: Writing) -> None:
    """Undo the user's last decision."""
    if not (work := request.app.state.undo.pop(memory.user, None)):
        raise InvalidInputError("There is nothing to undo.")
    with parts_of(memory).hook_cache.changing():
        parts_of(memory).writes.transact([], work)


@router.post("/preview")
def preview(memory: Reading, text: Text, project: MaybeText = None) -> Briefing:
    """Return a briefing for display only, which does not count as a lesson's first."""
    parts = parts_of(memory)
    return parts.views.as_of(
        datetime.now(UTC),
        lambda view: parts.briefings.brief(view, text, None, project, 1500, (), preview=True),
    )


# Long work


@router.post("/found")
def found(request: Request, _: Writing) -> list[dict[str, Any]]:
    """List the coding agents' histories on this machine. Only `ui` offers any."""
    return [
        {"client": one.client, "place": str(one.place), "files": one.files, "bytes": one.size}
        for one in histories(request.app.state.places or {})
    ]


@router.post("/import_found")
def import_found(
    request: Request, memory: Writing, places: Annotated[list[str], Body(embed=True)]
) -> None:
    """Start to import those of the histories found that `places` names."""
    offered = histories(request.app.state.places or {})
    paths = [path for one in offered if str(one.place) in places for path in one.paths]
    request.app.state.jobs.start(
        memory.user,
        Job(kind="import"),
        lambda job: memory.import_files(paths, progress=job.progress),
    )


@router.post("/correct")
def correct(
    request: Request, memory: Writing, scenario: Text, changes: Annotated[dict[str, str], Body()]
) -> None:
    """Check a correction, and start to work out what follows from it."""
    names = ("event", "label", "ending", "title", "domain", "project")
    event = requests.correction(scenario, *map(changes.get, names))
    writes = parts_of(memory).writes
    request.app.state.jobs.start(
        memory.user, Job(kind="correct"), lambda _: rederiving.correct(writes, event)
    )


def _waiting_for_notes(memory: Memory, scenario: str | None) -> list[str]:
    notes = parts_of(memory).notes
    if scenario is None:
        return notes.waiting(tries=1)
    return [scenario] if notes.task(scenario) else []


@router.post("/reflection_cost")
def reflection_cost(memory: Writing, scenario: MaybeText = None) -> dict[str, Any]:
    """Say what `reflect` would send, and where. With no `model`, it cannot."""
    settings, ids = memory.settings, _waiting_for_notes(memory, scenario)
    return {
        "conversations": len(ids),
        "tokens_in": parts_of(memory).notes.estimate(ids),
        "tokens_out": endpoint.ANSWER_TOKENS * len(ids),
        "model": settings.llm_url and settings.llm_model,
        "address": without_login(settings.llm_url or ""),
    }


@router.post("/reflect")
def reflect(request: Request, memory: Writing, scenario: MaybeText = None) -> None:
    """Start to have the model write notes. On a shared server, the daily budget holds."""
    settings, ids = memory.settings, _waiting_for_notes(memory, scenario)
    budget = settings.reflect_daily_tokens if request.app.state.places is None else None
    if request.app.state.places is None and not budget:
        raise InvalidInputError("This server has no budget for notes: reflect_daily_tokens is 0.")

    def work(job: Job) -> dict[str, int]:
        kept = 0
        job.progress("Reflecting", 0, len(ids))
        for result in endpoint.reflect_on(parts_of(memory).notes, settings, ids, budget):
            kept += bool(result.kept)
            job.progress("Reflecting", job.done + 1, len(ids))
            if not kept and job.done == endpoint.GIVES_UP_AFTER:
                break
        return {"kept": kept, "refused": job.done - kept, "left": len(ids) - job.done}

    request.app.state.jobs.start(memory.user, Job(kind="reflect"), work)


@router.post("/jobs")
async def jobs(
    request: Request,
    memory: Writing,
    stop: Annotated[Kind | None, Body()] = None,
    dismiss: Annotated[Kind | None, Body()] = None,
) -> list[Job]:
    """List the user's jobs, once those of a kind are stopped or dismissed."""
    running = request.app.state.jobs
    if stop:
        running.stop(memory.user, stop)
    if dismiss:
        running.dismiss(memory.user, dismiss)
    return list(running.of(memory.user))


@router.post("/erase_all")
def erase_all(request: Request, memory: Erasing) -> str | None:
    """Erase the user, which ends their tokens. A person's own server gives a new one."""
    state = request.app.state
    state.jobs.end(memory.user)
    state.undo.pop(memory.user, None)
    memory.forget_user()
    return None if state.places is None else tokens.issue(state.master, memory.user, USERS_SCOPES)
