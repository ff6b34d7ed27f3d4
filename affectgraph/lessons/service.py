"""One user's lessons: list, teach, edit and drop them."""

import threading
from datetime import datetime
from functools import cache

from cachetools import LRUCache

from affectgraph.affect.boundaries import touches
from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.graph import erasure, lessons
from affectgraph.graph.reads import View
from affectgraph.lessons.book import Book, Dials
from affectgraph.lessons.entry import Entry
from affectgraph.loaders.known_projects import KnownProjects, project_named
from affectgraph.model.beliefs import Boundary
from affectgraph.model.lessons import Lesson
from affectgraph.model.limits import MAX_LESSON, check_count, check_name, check_text
from affectgraph.model.messages import digest
from affectgraph.model.redaction import redact
from affectgraph.model.teachings import LessonNote, Teaching, wording
from affectgraph.model.text import printable
from affectgraph.recall.as_of import Views
from affectgraph.understand.cues import is_personal, sets_boundary
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_KEPT_BOOKS = 64


class Books:
    """The books of the users that a process has served lately, each until its lessons change."""

    def __init__(self) -> None:
        self._kept: LRUCache[str, tuple[str, Book]] = LRUCache(_KEPT_BOOKS)
        self._lock = threading.Lock()

    def of(self, view: View, reader: LessonReader) -> Book:
        user, stamp = view.reads.user, view.persona.taught
        with self._lock:
            kept = self._kept.get(user)
        if kept is None or kept[0] != stamp:
            dials = Dials(*reader.weights["dials"].tolist())
            teachings, notes = lessons.taught(view.reads)
            canonical = cache(KnownProjects(view.persona.projects).canonical)
            teachings = [
                t.model_copy(update={"project": canonical(t.project)})
                if t.project and canonical(t.project) != t.project
                else t
                for t in teachings
            ]
            kept = stamp, Book(teachings, notes, reader.weights["common"], dials)
        with self._lock:
            self._kept[user] = kept
        return kept[1]


class Lessons:
    """One user's `lessons`, `teach`, `edit_lesson` and `drop_lesson`."""

    def __init__(self, writes: Writes, views: Views, books: Books, *, shared: bool) -> None:
        self._writes = writes
        self._views = views
        self._books = books
        self._shared = shared

    @property
    def reader(self) -> LessonReader:
        return self._writes.preparer.finder.reader

    def book(self, view: View) -> Book:
        return self._books.of(view, self.reader)

    def held(self, view: View, project: str | None) -> list[Entry]:
        """A project's lessons with the general ones, or with no project all. Best first."""
        book = self.book(view)
        entries = (
            book.standing() if project is None else book.in_force(project, shared=self._shared)
        )
        return sorted(_allowed(view, entries), key=lambda entry: -entry.weight(view.now))

    def listed(self, view: View, project: str | None, limit: int) -> list[Lesson]:
        limit = check_count(limit, "limit", 1, 100_000)
        return [
            entry.lesson(view.now) for entry in self.held(view, resolved(view, project))[:limit]
        ]

    def in_force(self, view: View, project: str | None) -> list[Entry]:
        """Return the lessons that hold in a project, or in none, and that no boundary hides."""
        return _allowed(view, self.book(view).in_force(project, shared=self._shared))

    def founded(self, view: View, project: str | None) -> list[Entry]:
        """Return the lessons in force that are sure enough to give with any request, best first."""
        book = self.book(view)
        held = self.in_force(view, project)
        sure = (entry for entry in held if entry.is_sure or entry.strength >= book.dials.briefed)
        return sorted(sure, key=lambda entry: -entry.weight(view.now))

    def _find(self, lesson_id: str, now: datetime) -> Entry:
        """By the id of any of its teachings, as it takes that of the first."""
        for entry in self._views.as_of(now, self.book).entries:
            if any(teaching.id == lesson_id for teaching in entry.teachings):
                return entry
        raise NotFoundError(
            f"There is no lesson {lesson_id!r}. `affectgraph lessons` lists the ids."
        )

    def teachings_of(self, lesson_id: str, now: datetime) -> list[Teaching]:
        """List each time that a lesson was given. One that was dropped is found too."""
        check_name(lesson_id, "The lesson id")
        stored = self._views.as_of(now, lambda view: lessons.taught(view.reads)[0])
        try:
            ids = {teaching.id for teaching in self._find(lesson_id, now).teachings}
        except NotFoundError:
            if lesson_id not in (ids := {t.id for t in stored if t.id == lesson_id}):
                raise
        sentences = {wording(teaching.text) for teaching in stored if teaching.id in ids}
        return [
            t for t in stored if t.id in ids or (t.scenario_id and wording(t.text) in sentences)
        ]

    def _store_outright(
        self, text: str, project: str | None, at: datetime, by: str, edits: Entry | None = None
    ) -> Lesson:
        """Store a teaching that a call gives, in place of those that calls gave to `edits`."""
        text = " ".join(printable(redact(check_text(text, "The lesson", MAX_LESSON))).split())
        if not any(map(str.isalnum, text)):
            raise InvalidInputError(
                "The lesson is empty. Say it in a sentence, such as 'Use tabs.'"
            )
        (sense,) = self.reader.read([text])
        earlier = edits.teachings if edits else []

        def work(writer: Writer) -> str:
            name = project
            if name and not (edits and name == edits.project):
                KnownProjects(writer.ledger.persona.projects).resolve(name)  # it may be ambiguous
                name = writer.add_project(name)
            new = Teaching(
                **sense._asdict() | {"chance": 1, "clarity": 1},
                id=digest(by, name, wording(text))[:12],
                by=by,
                project=name,
                at=at,
                rewords=tuple(sorted({wording(t.text) for t in earlier if not t.is_outright})),
            )
            erasure.withdraw(
                writer.ledger, [t for t in earlier if t.is_outright and t.id != new.id]
            )
            writer.ledger.put_teachings([new])
            return new.id

        return self._find(self._writes.transact([], work), at).lesson(at)

    def teach(self, text: str, project: str | None, at: datetime, by: str = "call") -> Lesson:
        return self._store_outright(text, project_named(project), at, by)

    def edit(self, lesson_id: str, text: str | None, project: str | None, at: datetime) -> Lesson:
        """An empty `project` makes it general."""
        old = self._find(check_name(lesson_id, "The lesson id"), at)
        scope = old.project if project is None else project_named(project or None)
        at = max(at, old.teachings[-1].at)
        return self._store_outright(old.text if text is None else text, scope, at, "call", old)

    def drop(self, lesson_id: str, at: datetime) -> Lesson:
        entry = self._find(check_name(lesson_id, "The lesson id"), at)
        notes = [LessonNote(id=wording(t.text), dropped_at=max(at, t.at)) for t in entry.teachings]

        def work(writer: Writer) -> None:
            writer.ledger.put_notes(notes)
            erasure.withdraw(writer.ledger, [t for t in entry.teachings if t.is_outright])

        self._writes.transact([], work)
        return entry.lesson(at)


def resolved(view: View, project: str | None) -> str | None:
    """Return the stored name of the project that a caller names."""
    return KnownProjects(view.persona.projects).resolve(project_named(project))


def _allowed(view: View, entries: list[Entry]) -> list[Entry]:
    closed = view.persona.boundaries
    if not closed:
        return entries
    return [e for e in entries if not any(_hides(one, e.lesson(view.now)) for one in closed)]


def _hides(boundary: Boundary, lesson: Lesson) -> bool:
    """Return whether a boundary keeps a lesson out of prompts.

    "Stop asking about tests" takes no rule about the work away. A boundary that a call set does.
    """
    if not touches([boundary], lesson.text):
        return False
    is_of_the_work = lesson.kind == "rule" and not (lesson.personal or sets_boundary(lesson.text))
    return not is_of_the_work or boundary.scenario_id is None or is_personal(boundary)
