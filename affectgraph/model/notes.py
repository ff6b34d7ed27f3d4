"""A note: what a language model has written about one conversation.

The same records hold what a model proposes and what the gate keeps. The gate sets the fields that
are marked `Ours`, whatever the model says of them.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field
from pydantic.json_schema import SkipJsonSchema

from affectgraph.model.base import Record
from affectgraph.model.beliefs import Band
from affectgraph.model.events import Event, Label, Whose
from affectgraph.model.messages import digest
from affectgraph.model.scenarios import Ending, Tally
from affectgraph.model.teachings import LessonKind
from affectgraph.model.text import quote

_T = TypeVar("_T")
Ours = SkipJsonSchema[_T]
Line = Annotated[str, AfterValidator(partial(quote, length=200))]
Passage = Annotated[str, AfterValidator(partial(quote, length=500))]
MOST_LESSONS = 24
_LEAST_GROWTH = 3


class Citation(Record):
    """A quote, and the number that the task gave its turn. Without one, the gate finds the turn."""

    turn: int | None = None
    quote: Passage
    event_id: Ours[str] = ""


class NotedFix(Citation):
    """What put a problem right. It is `verified` if the user or a check bore it out."""

    text: Passage
    verified: Ours[bool] = False


class NotedLink(Record):
    """The earlier topic that one takes up: its handle in the task, and where it begins."""

    topic: Line
    why: Line
    scenario_id: Ours[str] = ""
    position: Ours[int] = 0


class NotedTopic(Citation):
    """One piece of work, from the cited event to `last_event_id`.

    `cues` are the ways in which the person might later refer to it.
    """

    title: Line = Field(min_length=2)
    summary: Passage = Field(min_length=2)
    cues: list[Line] = Field([], max_length=6)
    domain: Line = ""
    type: Line = ""
    ending: Ending
    problem: Line = ""
    cause: Line = ""
    tried: list[Line] = Field([], max_length=5)
    fix: NotedFix | None = None
    check: Citation | None = None
    left_open: Line = ""
    continues: list[NotedLink] = Field([], max_length=2)
    first_event_id: Ours[str] = ""
    last_event_id: Ours[str] = ""


class NotedFeeling(Citation):
    """A feeling at one event, with what was expected and what came."""

    whose: Whose = "user"
    label: Label
    strength: Band = "medium"
    about_agent: bool = True
    expected: Line = ""
    came: Line = ""


class NotedDecision(Citation):
    """What the user settled, and why. `said` holds their whole sentences."""

    text: Passage
    said: Ours[str] = ""


class NotedLesson(Citation):
    """A rule or a fact. `repeats` and `replaces` are ids of lessons that the task offered.

    `said` is the user's sentence, and `clarity` is as a `Teaching` has it.
    """

    text: Line = Field(min_length=2)
    kind: LessonKind = "rule"
    scope: Literal["project", "everywhere"] = "project"
    sure: bool = False
    repeats: Line = ""
    replaces: Line = ""
    said: Ours[str] = ""
    clarity: Ours[float] = 0


class NotedPromise(Citation):
    """A promise of the agent's that was made, moved or kept."""

    status: Literal["made", "moved", "kept"]
    due: Ours[datetime | None] = None


class Note(Record):
    """A note on a conversation up to `last_turn`, which holds `messages` of the user's.

    `by` names the model that wrote it.
    """

    last_turn: int | None = None
    topics: list[NotedTopic] = Field(max_length=12)
    feelings: list[NotedFeeling] = Field([], max_length=24)
    decisions: list[NotedDecision] = Field([], max_length=12)
    lessons: list[NotedLesson] = Field([], max_length=MOST_LESSONS)
    promises: list[NotedPromise] = Field([], max_length=12)
    by: Ours[str] = ""
    messages: Ours[int] = 0

    def linked(self) -> set[str]:
        """Return the ids of the scenarios that it links to."""
        return {link.scenario_id for topic in self.topics for link in topic.continues}

    def without_links_to(self, scenario_id: str) -> "Note":
        """Return a copy that says nothing of another scenario."""
        topics = [
            topic.model_copy(
                update={"continues": [x for x in topic.continues if x.scenario_id != scenario_id]}
            )
            for topic in self.topics
        ]
        return self.model_copy(update={"topics": topics})

    def after_erasing(self, events: Sequence[Event]) -> "Note":
        """Return what stays once some of its scenario's text is erased.

        Any part may retell the erased words, so only the lessons whose sentences remain do.
        """
        texts = {event.id: " ".join(event.text.split()) for event in events}
        gone = {event.id for event in events if event.was_erased}
        lessons = [
            one
            for one in self.lessons
            if one.event_id not in gone or one.said in texts[one.event_id]
        ]
        return Note(topics=[], lessons=lessons, by=self.by)

    def as_event(self, scenario_id: str, at: datetime) -> Event:
        """Make the event that stores it. A scenario has one at most."""
        data = self.model_dump(mode="json", exclude_defaults=True)
        name = f"note-{digest(scenario_id)}"
        return Event(id=name, scenario_id=scenario_id, kind="note", at=at, name=self.by, data=data)


def note_in(events: Collection[Event]) -> Note | None:
    """Return the note among a scenario's events, if it has one."""
    return next((Note.model_validate(e.data) for e in events if e.kind == "note"), None)


def with_note(event: Event, note: Note) -> Event:
    """Return a note's event with another note in it."""
    new = note.as_event(str(event.scenario_id), event.at)
    return event.model_copy(update={"name": new.name, "data": new.data})


def turns_of(events: Sequence[Event]) -> list[Event]:
    """List the events that a task numbers, so that a note can cite them."""
    return [e for e in events if e.kind in ("message", "interrupt", "rejection", "erased")]


def has_outgrown(tally: Tally, noted: int) -> bool:
    """Return whether a scenario is worth a new note, when its last covered `noted` messages."""
    if noted:
        return tally.user_messages - noted >= max(_LEAST_GROWTH, noted / 2)
    is_eventful = tally.emotions > 0 or tally.tool_failures > 0
    return tally.user_messages > 1 or (tally.user_messages == 1 and is_eventful)


@dataclass(frozen=True)
class Reflection:
    """A task for a model: give it `prompt`, and pass its answer to `reflect`.

    `schema` is the answer's JSON Schema, and `tokens` is about how long the prompt is.
    """

    scenario_id: str
    prompt: str
    schema: dict[str, Any]
    tokens: int


class Claim(Record):
    """A part of a note, such as `topics[0].fix`, and why the gate refused or limited it."""

    part: str
    text: str = ""
    reason: str = ""


class Reflected(Record):
    """What the gate made of a note. If nothing was `kept`, nothing has changed."""

    scenario_id: str
    kept: list[Claim]
    refused: list[Claim]
