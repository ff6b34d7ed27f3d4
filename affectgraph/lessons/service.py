"""One user's lessons: list, teach, accept, edit and drop them."""

import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import get_args

from cachetools import LRUCache

from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.graph import activity, erasure, lessons
from affectgraph.graph.reads import View
from affectgraph.lessons import quotes
from affectgraph.lessons.choosing import Decisions
from affectgraph.lessons.habits import Habits
from affectgraph.lessons.index import Entry, LessonIndex
from affectgraph.loaders.projects import KnownProjects, project_named
from affectgraph.model.activity import KnownError, LessonCheck
from affectgraph.model.lessons import SHORT_ID, Lesson, Status
from affectgraph.model.limits import (
    MAX_LESSON,
    MAX_QUERY,
    check_choice,
    check_count,
    check_name,
    check_text,
)
from affectgraph.model.messages import digest
from affectgraph.model.redaction import redact
from affectgraph.model.teachings import LessonNote, Teaching, Voucher, withdrawn_wording, wording
from affectgraph.model.text import printable
from affectgraph.recall.as_of import Views
from affectgraph.recall.boundaries import closed_in_meaning, within_boundaries
from affectgraph.understand.due import end_date
from affectgraph.understand.facts import stated_by
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_KEPT_INDEXES = 64


class Known:
    """The lessons and the decisions that some teachings make, and what tool calls add to them.

    What the same teachings made `earlier` is not worked out again.
    """

    def __init__(
        self,
        loaded: lessons.Loaded,
        notes: Sequence[LessonNote],
        habits: Habits,
        reader: LessonReader,
        projects: KnownProjects,
        earlier: "Known | None" = None,
    ) -> None:
        self.loaded, self.notes, self.habits, self.projects = loaded, notes, habits, projects
        canonical = cache(projects.canonical)
        same = earlier._as_used if earlier else {}
        self._as_used: lessons.Loaded = {
            key: old
            if (old := same.get(key)) and old.project == (one.project and canonical(one.project))
            else _as_used(one, canonical, reader)
            for key, one in loaded.items()
        }
        teachings = self.teachings = list(self._as_used.values())
        index, decisions = (earlier.index, earlier.decisions) if earlier else (None, None)
        self.index: LessonIndex = LessonIndex(teachings, notes, reader, index)
        self.index.suggest(habits.suggestions(len(teachings[0].vector) if teachings else 1))
        for entry in (one for one in self.index.entries if one.is_settled):
            entry.stops, entry.overrides = habits.counts(entry.id[:SHORT_ID])
        decided = [one for one in teachings if one.kind == "decision"]
        self.decisions: Decisions = Decisions(decided, decisions)
        self.told = [one for one in teachings if one.kind == "told"]
        self.retracting = {one.scenario_id for one in teachings if one.kind == "retraction"}
        """The scenarios in which the user took a rule back."""
        times = [*(one.at for one in teachings), *filter(None, (note.dropped_at for note in notes))]
        self.last_at = max(times, default=None)


def _as_used(stored: Teaching, canonical: Callable[[str], str], reader: LessonReader) -> Teaching:
    """Give a teaching its project's present name, and a fact that a call gave its slot.

    Format 2 stored no slot, and no rederive adds one to such a fact.
    """
    changes: dict[str, object] = {"project": stored.project and canonical(stored.project)}
    is_bare = stored.kind == "fact" and not stored.slot and stored.subject != "project"
    if is_bare and stored.is_outright:
        _, _, slot, about, ends = stated_by(*reader.cues.read([stored.text]))
        changes |= {"slot": slot, "about": about, "ends": ends}
    return stored if changes == {"project": stored.project} else stored.model_copy(update=changes)


def _load(view: View, reader: LessonReader, earlier: Known | None) -> Known:
    """Load a user's teachings and habits."""
    loaded, notes = lessons.taught_since(view.reads, earlier.loaded if earlier else {})
    projects = KnownProjects(view.persona.projects)
    canonical = cache(projects.canonical)
    worked = [
        one._replace(project=one.project and canonical(one.project))
        for one in activity.taught(view.reads)
    ]
    return Known(loaded, notes, Habits(worked), reader, projects, earlier)


class LessonIndexes:
    """Caches the lesson index of each user served lately, until their lessons change."""

    def __init__(self) -> None:
        self._kept: LRUCache[str, tuple[str, Known]] = LRUCache(_KEPT_INDEXES)
        self._lock = threading.Lock()

    def of(self, view: View, reader: LessonReader, *, as_then: bool) -> Known:
        """Return a user's lessons and decisions.

        With `as_then`, that is only what was known at the view's time.

        A call is dated by the clock, but it follows the last event. So it is known at any time
        that is not before that event.
        """
        with self._lock:
            stamp, known = self._kept.get(view.reads.user, ("", None))
        if known is None or stamp != view.persona.taught:
            known = _load(view, reader, known)
            with self._lock:
                self._kept[view.reads.user] = view.persona.taught, known
        now = view.now
        if not as_then or known.last_at is None or known.last_at <= now:
            return known
        if all(scenario.last_at <= now for scenario in view.reads.recent(1, None, None)):
            return known
        notes = [note for note in known.notes if not note.dropped_at or note.dropped_at <= now]
        then = {key: one for key, one in known.loaded.items() if one.at <= now}
        return Known(then, notes, Habits([]), reader, known.projects, known)


class Lessons:
    """One user's `lessons`, `teach`, `accept_lesson`, `edit_lesson` and `drop_lesson`."""

    def __init__(
        self, writes: Writes, views: Views, indexes: LessonIndexes, *, shared: bool
    ) -> None:
        self._writes = writes
        self._views = views
        self._indexes = indexes
        self._shared = shared

    @property
    def reader(self) -> LessonReader:
        """Return the model that reads and encodes lessons."""
        return self._writes.preparer.finder.reader

    def index(self, view: View) -> LessonIndex:
        """Return all the user's lessons."""
        return self._indexes.of(view, self.reader, as_then=False).index

    def habits(self, view: View) -> Habits:
        """Return what the user's tool calls teach."""
        return self._indexes.of(view, self.reader, as_then=False).habits

    def known_errors(self, view: View, text: str, project: str | None) -> list[KnownError]:
        """List the earlier failures like the one in a text: in a project, or with none in all."""
        text = check_text(text, "The error", 10 * MAX_QUERY)
        names = KnownProjects(view.persona.projects).names_of(resolved(view, project))
        scope = ["", *names] if names and not self._shared else None
        return within_boundaries(view, self.habits(view).like(text, scope, view.now))

    def known_then(self, view: View) -> Known:
        """Return the lessons and the decisions that were known at the view's time."""
        return self._indexes.of(view, self.reader, as_then=True)

    def active(self, view: View, index: LessonIndex, project: str | None) -> list[Entry]:
        """List the active lessons that hold in a project, or in none, the weightiest first."""
        held = self._allowed(view, index.in_force(project, view.now, shared=self._shared))
        return sorted(held, key=lambda entry: -entry.weight(view.now))

    def held(self, view: View, project: str | None) -> list[Entry]:
        """List a project's lessons with the general ones, or with no project all.

        The active ones come first, and each kind by weight.
        """
        index = self.index(view)
        now = view.now
        if project:
            held = index.in_force(project, now, shared=self._shared, active=False)
        else:
            held = index.current(now)
        return sorted(self._allowed(view, held), key=lambda e: (not e.is_active, -e.weight(now)))

    def _allowed(self, view: View, entries: list[Entry]) -> list[Entry]:
        """Leave out the lessons that a boundary hides."""
        if not view.persona.boundaries:
            return entries
        shown = {one.id for one in within_boundaries(view, (e.lesson(view.now) for e in entries))}
        facts = [t for e in entries if e.kind == "fact" for t in e.said]
        near = {one.id for one in closed_in_meaning(view, facts, self.reader)}
        rules = [t for e in entries if e.kind == "rule" and not e.project for t in e.teachings]
        forgotten = [one for one in view.persona.boundaries if one.erases]
        near |= {one.id for one in closed_in_meaning(view, rules, self.reader, forgotten)}
        return [e for e in entries if e.id in shown and near.isdisjoint(t.id for t in e.teachings)]

    def listed(
        self, view: View, project: str | None, limit: int, status: Status | None
    ) -> list[Lesson]:
        """Return the first of `held` that have the status, for the project that a caller names."""
        limit = check_count(limit, "limit", 1, 100_000)
        held = self.held(view, resolved(view, project))
        if status is not None:
            is_active = check_choice(status, "status", get_args(Status)) == "active"
            held = [entry for entry in held if entry.is_active == is_active]
        return [entry.lesson(view.now) for entry in held[:limit]]

    def _entries(self, now: datetime) -> list[Entry]:
        return self._views.as_of(now, self.index).entries

    def find(self, lesson_id: str, now: datetime) -> Entry:
        """Find a lesson by its id, the start of that, or the id of a sentence that gave it."""
        given = check_name(lesson_id, "The lesson id")
        entries = self._entries(now)
        found = [entry for entry in entries if entry.id == given] or [
            entry
            for entry in entries
            if (len(given) >= SHORT_ID and entry.id.startswith(given))
            or any(teaching.id == given for teaching in entry.teachings)
        ]
        if len(found) > 1:
            raise InvalidInputError(f"Several lessons' ids start with {given!r}. Give more of it.")
        if not found:
            raise NotFoundError(
                f"There is no lesson {given!r}. `affectgraph lessons` lists the ids."
            )
        return found[0]

    def teachings_of(self, lesson_id: str, now: datetime) -> list[Teaching]:
        """List each time that a lesson was given. One that was dropped is found too."""
        stored = self._views.as_of(now, lambda view: lessons.taught(view.reads)[0])
        try:
            ids = {teaching.id for teaching in self.find(lesson_id, now).teachings}
        except NotFoundError:
            if all(teaching.id != lesson_id for teaching in stored):
                raise
            ids = {lesson_id}
        sentences = {wording(teaching.text) for teaching in stored if teaching.id in ids}
        if not sentences:  # tool calls suggested it, and no words gave it
            self.drop(lesson_id, now)
        return [
            t for t in stored if t.id in ids or (t.scenario_id and wording(t.text) in sentences)
        ]

    def teach(
        self,
        text: str,
        project: str | None,
        at: datetime,
        *,
        until: datetime | None = None,
        by: Voucher = "call",
        quoted: Sequence[str] = (),
    ) -> Lesson:
        """Store a lesson that a call gives, and return it. One with those words is accepted.

        `quoted` are the sentences of the user's that a model has worded so.
        """
        text = lesson_text(text)
        named = project_named(project)
        if quoted and not until:  # the model may have left the user's limit out
            until = end_date(" ".join(quoted), at)
        place = self._views.as_of(at, lambda view: resolved(view, named))
        words = {wording(sentence) for sentence in (text, *quoted)}
        for entry in self._entries(at):
            own = {wording(one) for one in (entry.text, *(t.text for t in entry.said))}
            if words.isdisjoint(own) or not (entry.project == place or quoted):
                continue
            if by != "call" and (entry.is_settled or by == "model"):
                return entry.lesson(at)  # a model does not overrule what is there
            return self._store(text, named, at, until, by, entry, quoted)
        return self._store(text, named, at, until, by, None, quoted)

    def edit(self, lesson_id: str, text: str | None, project: str | None, at: datetime) -> Lesson:
        """Accept a lesson, perhaps reworded or moved. An empty `project` makes it general."""
        old = self.find(lesson_id, at)
        scope = old.project if project is None else project_named(project or None)
        if project:
            self._views.as_of(at, lambda view: resolved(view, scope))  # it may be ambiguous
        text = old.text if text is None else lesson_text(text)
        until = old.until if text == old.text else None
        return self._store(text, scope, at, until, "call", old, ())

    def set_check(self, lesson_id: str, check: LessonCheck | None, at: datetime) -> Lesson:
        """Accept a lesson, with this check on, or with none."""
        old = self.find(lesson_id, at)
        return self._store(old.text, old.project, at, old.until, "call", old, (), {"check": check})

    def teach_quoting(self, text: str, quote: str, project: str | None, at: datetime) -> Lesson:
        """Store a model's wording of a rule as active, if the user's quoted words back it."""
        found = self._views.as_of(at, lambda view: quotes.find_quote(view, quote))
        quotes.check_wording(lesson_text(text), found, self.reader)
        return self.teach(text, project, at, by="quoted", quoted=self._teaching_parts(found))

    def change_quoting(self, lesson_id: str, text: str | None, quote: str, at: datetime) -> Lesson:
        """Reword a lesson for a model, or with no text drop it, if the user's words ask for it."""
        found = self._views.as_of(at, lambda view: quotes.find_quote(view, quote))
        old = self.find(lesson_id, at)
        others = self._views.as_of(at, lambda view: self._stood_in(view, found.project))
        quotes.check_about(old, others, found, self.reader, drops=text is None)
        if text is None:
            return self._withdraw(old, at)
        text = lesson_text(text)
        quotes.check_wording(text, found._replace(before=old.text), self.reader)
        until = old.until if text == old.text else None
        return self._store(text, old.project, at, until, "quoted", old, self._teaching_parts(found))

    def _stood_in(self, view: View, project: str | None) -> list[Entry]:
        """List the lessons of a stored project that are active, or were until taken back."""
        place = project and KnownProjects(view.persona.projects).canonical(project)
        entries = self.index(view).in_force(place, view.now, shared=self._shared, active=False)
        return [entry for entry in entries if entry.is_active or entry.retraction]

    def _teaching_parts(self, quote: quotes.Quote) -> list[str]:
        """Return the quoted sentences, and the parts of them that are stored as teachings."""
        readings = self.reader.candidates(quote.sentences).values()
        return [*quote.sentences, *(one.text for found in readings for one in found)]

    def _store(
        self,
        text: str,
        project: str | None,
        at: datetime,
        until: datetime | None,
        by: Voucher,
        edits: Entry | None,
        quoted: Sequence[str],
        changes: Mapping[str, object] | None = None,
    ) -> Lesson:
        """Store a call's teaching, in place of the one that `edits` had.

        It keeps that one's check, unless a model has reworded the rule.
        """
        (reading,) = self.reader.read([text])
        said = [*quoted, *(teaching.text for teaching in edits.said)] if edits else quoted
        old_call = edits.call if edits else None
        at = max(at, edits.last_at) if edits else at
        taken = {entry.id for entry in self._entries(at)}

        def work(writer: Writer) -> str:
            ledger = writer.ledger
            name = project
            if name and not (edits and name == edits.project):
                name = writer.add_project(name)
            own_id = digest(by, name, wording(text))[:12]
            if edits or own_id in taken:
                own_id = digest(own_id, edits.id if edits else at)[:12]
            new = Teaching(
                **reading._asdict() | {"chance": 1, "clarity": 1},
                id=own_id,
                lesson_id=edits.id if edits else own_id,
                by=by,
                check=old_call.check if old_call and by == "call" else None,
                project=name,
                at=at,
                until=until or end_date(text, at, is_fact=reading.kind == "fact"),
                rewords=tuple(
                    sorted({*map(wording, said), *(old_call.rewords if old_call else ())})
                ),
            ).model_copy(update=changes)
            if old_call and old_call.id != new.id:
                erasure.withdraw_teachings(ledger, [old_call])
            if edits:
                ledger.put_notes(_notes_of_change(edits, text, at))
            ledger.put_teachings([new])
            return new.lesson_id

        return self.find(self._writes.transact([], work), at).lesson(at)

    def drop(self, lesson_id: str, at: datetime) -> Lesson:
        """Withdraw a lesson until the user gives it again, and return it."""
        return self._withdraw(self.find(lesson_id, at), at)

    def _withdraw(self, entry: Entry, at: datetime) -> Lesson:
        when = max(at, entry.last_at)
        notes = _notes_of_change(entry, "", when)
        notes += [LessonNote(id=wording(said.text), dropped_at=when) for said in entry.said]

        def work(writer: Writer) -> None:
            writer.ledger.put_notes(notes)
            erasure.withdraw_teachings(writer.ledger, [entry.call] if entry.call else [])

        self._writes.transact([], work)
        return entry.lesson(at)


def _notes_of_change(old: Entry, text: str, at: datetime) -> list[LessonNote]:
    """Note that a lesson's text is withdrawn, unless it is `text`, and any retraction met."""
    notes = []
    if wording(old.text) != wording(text):
        notes.append(LessonNote(id=withdrawn_wording(old.text), dropped_at=at))
    if said := old.retraction:
        notes.append(LessonNote(id=wording(said.text), dropped_at=max(at, said.at)))
    return notes


def lesson_text(text: str) -> str:
    """Check a lesson's text, and return it redacted and on one line."""
    text = " ".join(printable(redact(check_text(text, "The lesson", MAX_LESSON))).split())
    if not any(map(str.isalnum, text)):
        raise InvalidInputError("The lesson is empty. Say it in a sentence, such as 'Use tabs.'")
    return text


def resolved(view: View, project: str | None) -> str | None:
    """Return the stored name of the project that a caller names."""
    return KnownProjects(view.persona.projects).resolve(project_named(project))
