"""The routes that only the explorer calls. They change with it, so they are not in the schema."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from pydantic import AwareDatetime

from affectgraph.graph.lessons import taught_in
from affectgraph.http.routes import Reading, Writing, needs_a_user, run_import
from affectgraph.loaders.usual import histories
from affectgraph.memory.wiring import parts_of
from affectgraph.model.lessons import Briefing
from affectgraph.model.listing import Listing, ListingFilters, Threads
from affectgraph.model.results import ImportReport, Reach, TrustPoint
from affectgraph.recall import listing
from affectgraph.upkeep.erasing_messages import edits_of

Text = Annotated[str, Body(embed=True)]
Project = Annotated[str | None, Body(embed=True)]
router = APIRouter(prefix="/v1/explorer", include_in_schema=False)


@router.post("/access")
def access(request: Request) -> dict[str, Any]:
    """Return what the token allows. `user` is whose memory it opens if the page names none."""
    held = request.state.access
    store = request.app.state.memory
    default = None if not held.user and needs_a_user(store) else store.user
    return {"user": held.user or default, "bound": bool(held.user), "scopes": list(held.scopes)}


@router.post("/listing")
def list_scenarios(memory: Reading, filters: ListingFilters) -> Listing:
    """List the scenarios that pass the filters."""
    return listing.list_scenarios(parts_of(memory).store.reads, filters)


@router.post("/tones")
def tones(
    memory: Reading,
    since: Annotated[AwareDatetime | None, Body()] = None,
    project: Project = None,
) -> list[tuple[str | None, float, str, int]]:
    """Return each scenario's project, time, tone and count of corrections."""
    return list(listing.tones(parts_of(memory).store.reads, since, project))


@router.post("/threads")
def threads(
    memory: Reading,
    offset: Annotated[int, Body(ge=0)],
    limit: Annotated[int, Body(ge=1, le=50)],
    project: Project = None,
) -> Threads:
    """Return a page of threads."""
    return listing.threads(parts_of(memory).store.reads, project, offset, limit)


@router.post("/around")
def around(memory: Reading, scenario: Text) -> Listing:
    """List a scenario's nearest neighbours, with the edges among them."""
    return listing.around(parts_of(memory).store.reads, scenario)


@router.post("/edits")
def edits(memory: Reading, scenario: Text) -> tuple[list[str], list[str]]:
    """Return the lessons edited from a scenario's: those forgotten with it, and the rest."""
    reads = parts_of(memory).store.reads
    copied, reworded = edits_of(reads, taught_in(reads, scenario))
    return [edit.text for edit in copied], [edit.text for edit in reworded]


@router.post("/spread")
def spread(memory: Reading, scenario: Text, event: Text) -> list[Reach]:
    """Return how far an event's signal reached."""
    return listing.spread(parts_of(memory).store.reads, scenario, event)


@router.post("/trust_history")
def trust_history(
    memory: Reading, now: Annotated[AwareDatetime, Body(embed=True)]
) -> dict[str, list[TrustPoint]]:
    """Return each domain's trust over time."""
    return parts_of(memory).views.as_of(now, listing.trust_history)


@router.post("/preview")
def preview(memory: Reading, text: Text, project: Project = None) -> Briefing:
    """Return a briefing for display only, which does not count as a lesson's first."""
    parts = parts_of(memory)
    return parts.views.as_of(
        datetime.now(UTC),
        lambda view: parts.briefings.brief(view, text, None, project, 1500, (), preview=True),
    )


@router.post("/found")
def found(request: Request, _: Writing) -> list[dict[str, Any]]:
    """List the coding agents' histories on this machine. Only `ui` offers any."""
    return [
        {"client": one.client, "place": str(one.place), "files": one.files, "bytes": one.size}
        for one in histories(request.app.state.places)
    ]


@router.post("/import_found")
def import_found(
    request: Request, memory: Writing, places: Annotated[list[str], Body(embed=True)]
) -> ImportReport:
    """Import those of the histories found that `places` names."""
    chosen = (one for one in histories(request.app.state.places) if str(one.place) in places)
    paths = [path for one in chosen for path in one.paths]
    return run_import(request, memory, paths)


@router.post("/progress")
async def progress(request: Request, memory: Writing) -> tuple[str, int, int] | None:
    """Return the stage, count and total of the user's running import."""
    running: dict[str, tuple[str, int, int]] = request.app.state.imports
    return running.get(memory.user)
