"""List what the user has asked to have forgotten, with the events that speak of it."""

from affectgraph.affect.boundaries import touches
from affectgraph.graph.reads import View
from affectgraph.lessons.service import Lessons
from affectgraph.model.beliefs import Boundary
from affectgraph.model.recall import Evidence, Intent
from affectgraph.model.results import EraseRequest
from affectgraph.model.text import quote
from affectgraph.recall.boundaries import closed_in_meaning
from affectgraph.recall.search import Search

_MOST_SCENARIOS = 50


def erase_requests(view: View, search: Search, lessons: Lessons) -> list[EraseRequest]:
    """List the requests of which some event is still stored, the oldest first."""
    asked = [boundary for boundary in view.persona.boundaries if boundary.erases]
    unbounded = view._replace(persona=view.persona.model_copy(update={"boundaries": ()}))
    found = (_request(unbounded, boundary, search, lessons) for boundary in asked)
    return [request for request in found if request.events]


def _request(view: View, boundary: Boundary, search: Search, lessons: Lessons) -> EraseRequest:
    facts = [
        one for one in lessons.known_then(view).teachings if one.kind == "fact" and one.scenario_id
    ]
    told = closed_in_meaning(view, facts, lessons.reader, [boundary])
    told += [one for one in facts if touches([boundary], one.text)]
    hits = search.hits(view, Intent(topic=boundary.topic), _MOST_SCENARIOS, 0, cold=True)
    places = {
        boundary.scenario_id,
        *(hit.scenario_id for hit in hits),
        *(t.scenario_id for t in told),
    }
    stored = (node.scenario.id for node in view.reads.nodes(sorted(filter(None, places))))
    ids = {one.event_id for one in told}
    events = [
        Evidence(
            scenario_id=bundle.scenario.id, event_id=e.id, at=e.at, role=e.role, quote=quote(e.text)
        )
        for bundle in view.reads.bundles(list(stored), segments=False)
        for e in bundle.events
        if e.id in ids or (e.kind in ("message", "observation") and touches([boundary], e.text))
    ]
    about = boundary.model_dump(include={"topic", "scenario_id", "at"})
    return EraseRequest(**about, events=sorted(events, key=lambda one: one.at))
