"""The one filter that keeps the topics that a user has closed out of what a read returns."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from affectgraph.affect.boundaries import touches
from affectgraph.graph.reads import View
from affectgraph.model.activity import Handover, KnownError
from affectgraph.model.beliefs import Boundary
from affectgraph.model.events import Expectation
from affectgraph.model.lessons import Lesson, Work
from affectgraph.model.recall import Evidence, Hit, Neighbour
from affectgraph.model.results import Cause, Precedent
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.standings import Sign
from affectgraph.model.teachings import Teaching, directions
from affectgraph.understand.cues import is_personal, sets_boundary
from affectgraph.understand.lesson_reader import LessonReader

T = TypeVar("T")
_NEAR = 0.3  # a cosine. To hide a fact too many costs less than to give one too many.

# The words that each kind of record would show. A kind that is not listed is an error.
_WORDS: dict[type, Callable[[Any], Sequence[str | None]]] = {
    Hit: lambda h: [
        h.title,
        h.topic,
        h.summary,
        h.gap and h.gap.reality,
        *(e.quote for e in h.evidence),
    ],
    Neighbour: lambda other: [other.title, other.reason],
    Precedent: lambda past: [past.title, past.trouble, past.ended_by],
    Work: lambda work: [work.title, work.trouble, work.fix],
    Lesson: lambda lesson: [lesson.text],
    Teaching: lambda decision: [decision.text],
    Evidence: lambda evidence: [evidence.quote],
    KnownError: lambda known: [known.error, known.failed, known.worked],
    Handover: lambda h: [
        *(h.title, h.branch, h.request, h.answer, *h.open),
        *(said.text for said in h.earlier),
        *(commit.subject for commit in h.commits),
    ],
    Cause: lambda cause: [cause.quote],
    Sign: lambda sign: [sign.quote],
    Expectation: lambda expectation: [expectation.promise],
    StoredScenario: lambda scenario: [scenario.title],
}


def within_boundaries(view: View, records: Iterable[T]) -> list[T]:
    """Drop the records that touch a closed topic, and such parts of the hits that remain."""
    closed = view.persona.boundaries
    if not closed:
        return list(records)
    kept: list[Any] = []
    for record in records:
        if not touches(_applying_to(record, closed), *_WORDS[type(record)](record)):
            kept.append(_trimmed(view, record) if isinstance(record, Hit) else record)
    return kept


def closed_in_meaning(
    view: View,
    said: Sequence[Teaching],
    reader: LessonReader,
    closed: Sequence[Boundary] | None = None,
) -> list[Teaching]:
    """Return the sentences that speak of a closed topic in other words, or stood beside it."""
    places: set[int] = set()
    for boundary in view.persona.boundaries if closed is None else closed:
        cosines = (
            directions(said) @ reader.vector(boundary.topic) if boundary.terms and said else ()
        )
        for place, (one, cosine) in enumerate(zip(said, cosines, strict=False)):
            is_beside = len({*one.context.split()} & {*boundary.terms}) >= boundary.needed
            if is_beside or cosine >= _NEAR:
                places.add(place)
        if boundary.erases:  # the rest of such a message is mostly about the same thing
            hit = (
                one for i, one in enumerate(said) if i in places or touches([boundary], one.text)
            )
            events = {one.event_id for one in hit} - {""}
            places.update(i for i, one in enumerate(said) if one.event_id in events)
    return [said[place] for place in sorted(places)]


def _applying_to(record: object, closed: Sequence[Boundary]) -> Sequence[Boundary]:
    """Return the boundaries that can hide a record.

    "Stop asking about tests" takes no rule about the work away. A boundary that a call set does,
    and so does a request to forget.
    """
    if not isinstance(record, Lesson) or not touches(closed, record.text):
        return closed
    if record.kind != "rule" or record.personal or sets_boundary(record.text):
        return closed
    return [one for one in closed if one.scenario_id is None or one.erases or is_personal(one)]


def _trimmed(view: View, hit: Hit) -> Hit:
    closed = view.persona.boundaries
    evidence = [
        item.model_copy(update={"before": None}) if touches(closed, item.before) else item
        for item in hit.evidence
    ]
    parts = {
        "evidence": evidence,
        "led_in": within_boundaries(view, hit.led_in),
        "came_after": within_boundaries(view, hit.came_after),
        "fix": None if hit.fix and touches(closed, hit.fix.text, hit.fix.change) else hit.fix,
        "via": [] if touches(closed, *(edge.reason for edge in hit.via)) else hit.via,
    }
    return hit.model_copy(update=parts)
