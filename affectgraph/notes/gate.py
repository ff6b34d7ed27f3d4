"""Keep what is sound of a note, and say why the rest is refused. No I/O."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TypeVar

from affectgraph.affect.boundaries import touches
from affectgraph.errors import InvalidInputError
from affectgraph.model import domains
from affectgraph.model.base import Record
from affectgraph.model.events import Event
from affectgraph.model.notes import (
    MOST_LESSONS,
    Citation,
    Claim,
    Note,
    NotedDecision,
    NotedFeeling,
    NotedFix,
    NotedLesson,
    NotedLink,
    NotedPromise,
    NotedTopic,
    note_in,
)
from affectgraph.model.teachings import letters
from affectgraph.model.text import count_words, generic_terms, words_of
from affectgraph.notes.lesson_gate import SURE, LessonGate, foreign_literal
from affectgraph.notes.task import Setting
from affectgraph.understand.due import due_date
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.understand.prose import sentences
from affectgraph.understand.tool_use import read_tool_use

_Claim = TypeVar("_Claim", bound=Record)
_LEAST_QUOTE = 2
_LEAST_SUMMARY = 6
_GROUNDED = 0.25  # the share of a topic's telling words that its turns must have
_CLOSE = 0.45
_CONTENT = 0.2
_READ_CHARACTERS = 6000
_TEXT_FIELDS = {
    *("quote", "title", "summary", "cues", "problem", "cause", "tried", "left_open", "text", "why"),
    *("expected", "came"),
}


class Gate:
    """Checks one note. `check` fills `kept` and `refused`."""

    def __init__(self, setting: Setting, reader: LessonReader, refused: Sequence[Claim]) -> None:
        self._setting = setting
        self._reader = reader
        self._turns = setting.turns
        self._lessons = LessonGate(setting.turns, setting.lessons, reader)
        self._taken: set[tuple[str, ...]] = set()
        self._part = ""
        self._doubt = ""
        """Why the claim that is being checked is kept only in part."""
        self.kept: list[Claim] = []
        self.refused = list(refused)

    def check(self, note: Note, by: str) -> Note | None:
        """Return the sound parts of a note, or None if it is not to be believed at all."""
        if note.last_turn is not None and 0 < note.last_turn < len(self._turns):
            self._turns = self._turns[: note.last_turn + 1]
        starts = sorted({topic.turn for topic in note.topics if topic.turn is not None})
        sound = Note(
            topics=self._topics(note.topics, starts),
            feelings=self._each("feelings", note.feelings, self._feeling),
            decisions=self._each("decisions", note.decisions, self._decision),
            lessons=self._each("lessons", note.lessons, self._lesson),
            promises=self._each("promises", note.promises, self._promise),
            last_turn=len(self._turns) - 1,
            messages=sum(event.role == "user" for event in self._turns),
            by=by,
        )
        if sound.topics and len(self.kept) >= len({claim.part for claim in self.refused}):
            return self._with_earlier_lessons(sound)
        reason = "Most of it is refused." if sound.topics else "It has no sound topic."
        self.refused.append(Claim(part="note", reason=f"{reason} So none of it is believed."))
        self.kept = []
        return None

    def _with_earlier_lessons(self, note: Note) -> Note:
        """Add the lessons of the note that this one replaces. No model may remove an active one."""
        earlier = note_in(self._setting.bundle.events)
        old = earlier.lessons if earlier else []
        ranked = [*(one for one in old if one.clarity == SURE), *note.lessons, *old]
        lessons: dict[tuple[str, str], NotedLesson] = {}
        for lesson in ranked:
            lessons.setdefault((lesson.event_id, lesson.said), lesson)
        return note.model_copy(update={"lessons": list(lessons.values())[:MOST_LESSONS]})

    def _each(
        self, name: str, claims: Sequence[_Claim], check: Callable[[_Claim], _Claim]
    ) -> list[_Claim]:
        checked = (self._one(f"{name}[{i}]", claim, check) for i, claim in enumerate(claims))
        return [claim for claim in checked if claim]

    def _one(
        self, part: str, claim: _Claim | None, check: Callable[[_Claim], _Claim]
    ) -> _Claim | None:
        """Check one claim, and record the result."""
        if claim is None:
            return None
        fields = dict(claim)
        text = next(filter(None, map(fields.get, ("title", "text", "why", "label", "quote"))), "")
        self._part = part
        self._doubt = ""
        try:
            if touches(self._setting.closed, _own_text(claim)):
                raise InvalidInputError("It is about a topic that the user has closed.")
            checked = check(claim)
        except InvalidInputError as refusal:
            self.refused.append(Claim(part=part, text=text, reason=str(refusal)))
            return None
        self.kept.append(Claim(part=part, text=text, reason=self._doubt))
        self._doubt = ""
        return checked

    def _cited(self, claim: Citation, *roles: str) -> tuple[int, Event]:
        """Return the turn that holds a claim's quote. With `roles`, it must have one of them."""
        wanted = letters(claim.quote)
        if len(wanted) < _LEAST_QUOTE:
            raise InvalidInputError("The quote is too short.")
        if claim.turn is not None and not 0 <= claim.turn < len(self._turns):
            raise InvalidInputError(f"There is no turn {claim.turn}.")
        numbers = range(len(self._turns)) if claim.turn is None else [claim.turn]
        found = [n for n in numbers if wanted in self._letters[n]]
        if not found:
            where = "any turn" if claim.turn is None else f"turn {claim.turn}"
            raise InvalidInputError(f"The quote is not in {where}. Copy it exactly.")
        for number in found:
            if not roles or self._turns[number].role in roles:
                return number, self._turns[number]
        raise InvalidInputError(f"The quote must be from the {' or the '.join(roles)}.")

    def _placed(self, claim: _Claim, *roles: str) -> tuple[_Claim, Event]:
        """Return a claim with the number and the id of its turn, and that turn."""
        assert isinstance(claim, Citation)
        number, event = self._cited(claim, *roles)
        return claim.model_copy(update={"turn": number, "event_id": event.id}), event

    @cached_property
    def _letters(self) -> list[str]:
        return [letters(f"{event.target or ''} {event.text}") for event in self._turns]

    def _once(self, *key: str, of: str = "turn") -> None:
        if key in self._taken:
            raise InvalidInputError(f"The note has said this of that {of} already.")
        self._taken.add(key)

    def _topics(self, topics: Sequence[NotedTopic], starts: Sequence[int]) -> list[NotedTopic]:
        """Check the topics. Each runs until the next that the model began, sound or not."""
        found = []
        for topic in topics:
            try:
                found.append(self._cited(topic)[0])
            except InvalidInputError:
                continue
        check = partial(self._topic, sorted({*starts, *found}))
        return sorted(self._each("topics", topics, check), key=lambda topic: topic.turn or 0)

    def _topic(self, starts: Sequence[int], topic: NotedTopic) -> NotedTopic:
        part = self._part
        topic, event = self._placed(topic)
        self._once("topic", event.id)
        cited = topic.turn or 0
        first = 0 if cited == starts[0] else cited
        end = next((start for start in starts if start > cited), len(self._turns))
        span = self._turns[first:end]
        if len({one.project for one in span if one.project}) > 1:
            raise InvalidInputError("It spans two projects. Begin a topic where it moves.")
        source = " ".join(f"{e.target or ''} {e.text[:_READ_CHARACTERS]}" for e in span)
        self._check_grounded(topic, source, event)
        check = self._one(f"{part}.check", topic.check, lambda claim: self._placed(claim)[0])
        known = {*domains.shipped_domains(), *self._setting.domains}
        kept = {
            "first_event_id": span[0].id,
            "last_event_id": span[-1].id,
            "domain": topic.domain if topic.domain in known else "",
            "type": topic.type if topic.type in domains.shipped()["types"] else "",
            "cues": list(dict.fromkeys(filter(None, topic.cues))),
            "check": check,
            "fix": self._one(f"{part}.fix", topic.fix, partial(self._fix, span, check)),
            "continues": self._each(
                f"{part}.continues", topic.continues, partial(self._link, event)
            ),
        }
        return topic.model_copy(update=kept)

    def _check_grounded(self, topic: NotedTopic, source: str, event: Event) -> None:
        """Raise unless a topic's title and summary are about its turns, and retell them."""
        told = f"{topic.title} {topic.summary}"
        if count_words(topic.summary) < _LEAST_SUMMARY or letters(topic.summary) in letters(source):
            raise InvalidInputError("The summary does not say what happened.")
        claimed = words_of(told) - generic_terms()
        if len(claimed & words_of(source)) < _GROUNDED * len(claimed) or not claimed:
            nearness = self._reader.vector(told) @ self._reader.vector(event.text[:1000])
            if nearness < _CLOSE:
                raise InvalidInputError("The title and summary are not about those turns.")

    def _fix(self, span: Sequence[Event], check: Citation | None, fix: NotedFix) -> NotedFix:
        """Check a fix. It is verified if the user then was content, or a check then passed."""
        fix, event = self._placed(fix)
        if event not in span:
            raise InvalidInputError("The quote is outside its topic.")
        source = " ".join(f"{one.target or ''} {one.text}" for one in span)
        if literal := foreign_literal(fix.text, source):
            raise InvalidInputError(f"It brings in {literal!r}, which the conversation lacks.")
        shown = self._turns[check.turn or 0] if check else None
        is_later = shown is not None and (shown.position > event.position or shown is event)
        verified = bool(shown and is_later and _shows_success(shown))
        self._doubt = "" if verified else "It is only proposed, as nothing shows that it worked."
        return fix.model_copy(update={"verified": verified})

    def _link(self, event: Event, link: NotedLink) -> NotedLink:
        earlier = self._setting.earlier.get(link.topic.strip("[] "))
        if earlier is None:
            raise InvalidInputError("That topic was not offered.")
        if event.project not in (None, self._setting.bundle.scenario.project):
            raise InvalidInputError("That topic is in another project.")
        self._once("link", earlier.scenario_id, of="conversation")
        return link.model_copy(
            update={"scenario_id": earlier.scenario_id, "position": earlier.first}
        )

    def _feeling(self, feeling: NotedFeeling) -> NotedFeeling:
        feeling, event = self._placed(feeling, *(["user"] if feeling.whose == "user" else []))
        self._once("feeling", event.id, feeling.whose)
        return feeling

    def _decision(self, decision: NotedDecision) -> NotedDecision:
        decision = self._lessons.decision(*self._placed(decision, "user"))
        self._once("decision", decision.event_id, decision.said)
        return decision

    def _lesson(self, lesson: NotedLesson) -> NotedLesson:
        lesson, doubt = self._lessons.lesson(*self._placed(lesson, "user"))
        is_second = ("lesson", lesson.event_id, letters(lesson.said)) in self._taken
        if is_second:  # of one sentence
            lesson = lesson.model_copy(update={"said": lesson.quote})
        self._once("lesson", lesson.event_id, letters(lesson.said))
        self._doubt = doubt and f"It is only suggested. {doubt}"
        return lesson

    def _promise(self, promise: NotedPromise) -> NotedPromise:
        """Check a promise. Our code reads its date, and only the user can say that it was kept."""
        is_kept = promise.status == "kept"
        promise, event = self._placed(promise, "user" if is_kept else "assistant")
        self._once("promise", event.id)
        if is_kept:
            return promise.model_copy(update={"due": None})
        wanted = letters(promise.quote)
        said = next((one for one in sentences(event.text) if wanted in letters(one)), promise.quote)
        due = due_date(said, event.at.astimezone(self._setting.zone))
        if due is None or due <= event.at:
            raise InvalidInputError("The quote names no time by which it is due.")
        return promise.model_copy(update={"due": due, "quote": said})


def _own_text(claim: Record) -> str:
    """Join a claim's texts. The claims within it are checked by themselves."""
    fields = claim.model_dump(include=_TEXT_FIELDS).values()
    return " ".join(" ".join(one) if isinstance(one, list) else one for one in fields)


def _shows_success(event: Event) -> bool:
    """Return whether an event is a check that passed, or a message in which the user approves."""
    if event.role == "tool":
        tool = read_tool_use(event)
        return bool(tool.verifier) and not tool.failed
    reading = event.reading
    if reading is None or reading.does("correction"):
        return False
    return reading.valence > _CONTENT or reading.acts.get("approval", 0) > _CONTENT
