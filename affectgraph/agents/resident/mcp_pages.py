"""Show a scenario to a model, a page at a time."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from affectgraph.affect.boundaries import touches
from affectgraph.caller import Json
from affectgraph.errors import NotFoundError
from affectgraph.model.beliefs import Boundary
from affectgraph.model.events import Event
from affectgraph.model.results import CrossSection
from affectgraph.model.text import quote

_EVENTS_A_PAGE, _EVENTS_BEFORE = 40, 3
_USUAL_LENGTH, _ANSWER_LENGTH, _ASKED_LENGTH = 500, 1200, 8000


def to_json(record: BaseModel, *fields: str) -> Json:
    return record.model_dump(mode="json", include=set(fields) or None, exclude_none=True)


def page_of(
    section: CrossSection, closed: Sequence[Boundary], start: int, event_id: str | None
) -> Json:
    """Return the page from `start`, or the one that opens just before the event `event_id`."""
    felt = {emotion.event_id: emotion.label for emotion in reversed(section.emotions)}
    answers = _closing_answers(section.events)
    shown, left_out = list[Event](), Counter[str]()
    for event in section.events:
        is_telling = event.id in felt or event.id == event_id or event.is_error
        if event.kind in ("observation", "state"):
            continue
        if touches(closed, event.text):
            left_out["on a closed topic"] += 1
        elif event.role == "assistant" and not (is_telling or event.id in answers):
            left_out["replies before a closing answer"] += 1
        elif event.role == "tool" and event.data.get("routine") and not is_telling:
            left_out["tool calls that succeeded"] += 1
        else:
            shown.append(event)
    if event_id is not None:
        ids = [event.id for event in shown]
        if event_id not in ids:
            raise NotFoundError(f"The scenario {section.id!r} shows no event {event_id!r}.")
        start = max(0, ids.index(event_id) - _EVENTS_BEFORE)
    end = start + _EVENTS_A_PAGE
    return to_json(section, "id", "domain", "state", "ending", "opened_at", "last_at") | {
        "title": "" if touches(closed, section.title) else section.title,
        "topics": [
            to_json(topic, "title", "ending", "gap", "fix")
            for topic in section.topics
            if not touches(closed, topic.model_dump_json(include={"title", "gap", "fix"}))
        ],
        "expectations": [to_json(x, "state", "by", "outcome") for x in section.expectations],
        "events": [_line(event, felt.get(event.id), event_id) for event in shown[start:end]],
        "left_out": dict(left_out),
        "next": end if end < len(shown) else None,
    }


def _closing_answers(events: Sequence[Event]) -> set[str]:
    """Return the ids of the last reply before each message of the user's, and before the end."""
    spoken = [event for event in events if event.role in ("user", "assistant")]
    following = [*(event.role for event in spoken[1:]), "user"]
    return {event.id for event, role in zip(spoken, following, strict=False) if role == "user"}


def _line(event: Event, feeling: str | None, asked_for: str | None) -> Json:
    length = _ANSWER_LENGTH if event.role == "assistant" else _USUAL_LENGTH
    text = quote(event.text, _ASKED_LENGTH if event.id == asked_for else length)
    return {"id": event.id, "from": event.role or event.kind, "text": text, "felt": feeling}
