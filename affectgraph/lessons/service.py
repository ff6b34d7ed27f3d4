"""One user's lessons: list, teach, edit and drop them."""

import threading
from datetime import datetime
from functools import cache

from cachetools import LRUCache

from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.graph import erasure, lessons
from affectgraph.graph.reads import View
from affectgraph.lessons.index import Entry, LessonIndex, Thresholds
from affectgraph.loaders.projects import KnownProjects, project_named
from affectgraph.model.lessons import Lesson
from affectgraph.model.limits import MAX_LESSON, check_count, check_name, check_text
from affectgraph.model.messages import digest
from affectgraph.model.redaction import redact
from affectgraph.model.teachings import LessonNote, Teaching, wording
from affectgraph.model.text import printable
from affectgraph.recall.as_of import Views
from affectgraph.recall.boundaries import within_boundaries
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_KEPT_INDEXES = 64


class LessonIndexes:
    """Caches the lesson index of each user served lately, until their lessons change."""

    def __init__(self) -> None:
        self._kept: LRUCache[str, tuple[str, LessonIndex]] = LRUCache(_KEPT_INDEXES)
        self._lock = threading.Lock()

    def of(self, view: View, reader: LessonReader) -> LessonIndex:
        """Return a user's index, built anew if it is stale."""
        with self._lock:
            stamp, index = self._kept.get(view.reads.user, ("", None))
        if index is None or stamp != view.persona.taught:
            teachings, notes = lessons.taught(view.reads)
            canonical = cache(KnownProjects(view.persona.projects).canonical)
            teachings = [
                t.model_copy(update={"project": canonical(t.project)})
                if t.project and canonical(t.project) != t.project
                else t
                for t in teachings
            ]
            thresholds = Thresholds(*reader.weights["dials"].tolist())
            index = LessonIndex(teachings, notes, reader.weights["common"], thresholds)
            with self._lock:
                self._kept[view.reads.user] = view.persona.taught, index
        return index


class Lessons:
    """One user's `lessons`, `teach`, `edit_lesson` and `drop_lesson`."""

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
        """Return all the user's lessons, clustered."""
        return self._indexes.of(view, self.reader)

    def _in_force(self, view: View, project: str | None) -> list[Entry]:
        """List the lessons that hold in a project, or in none, and that no boundary hides."""
        return _allowed(view, self.index(view).in_force(project, shared=self._shared))

    def held(self, view: View, project: str | None) -> list[Entry]:
        """List a project's lessons with the general ones, or with no project all. Best first."""
        index = self.index(view)
        held = self._in_force(view, project) if project else _allowed(view, index.current())
        return sorted(held, key=lambda entry: -entry.weight(view.now))

    def listed(self, view: View, project: str | None, limit: int) -> list[Lesson]:
        """Return the first of `held`, for the project that a caller names."""
        limit = check_count(limit, "limit", 1, 100_000)
        return [e.lesson(view.now) for e in self.held(view, resolved(view, project))[:limit]]

    def founded(self, view: View, project: str | None) -> list[Lesson]:
        """List the lessons in force that are sure enough to give with any request, best first."""
        least = self.index(view).thresholds.briefed
        sure = (e for e in self._in_force(view, project) if e.is_sure or e.strength >= least)
        return [e.lesson(view.now) for e in sorted(sure, key=lambda e: -e.weight(view.now))]

    def relevant(
        self, view: View, text: str, project: str | None
    ) -> tuple[list[Entry], list[Entry]]:
        """Return the rules and the facts that matter to a request, best first."""
        # A call of `teach` has no time of its own but the clock's, so it holds at any time.
        in_force = self._in_force(view, project)
        held = [e for e in in_force if e.is_outright or e.teachings[0].at <= view.now]
        if not held:
            return [], []
        vector = self.reader.vector(text)
        return self.index(view).relevant(held, text, vector, self.reader.needs(vector), view.now)

    def _find(self, lesson_id: str, now: datetime) -> Entry:
        """Find a lesson by the id of any of its teachings, since its own id may change."""
        lesson_id = check_name(lesson_id, "The lesson id")
        for entry in self._views.as_of(now, self.index).entries:
            if any(teaching.id == lesson_id for teaching in entry.teachings):
                return entry
        raise NotFoundError(
            f"There is no lesson {lesson_id!r}. `affectgraph lessons` lists the ids."
        )

    def teachings_of(self, lesson_id: str, now: datetime) -> list[Teaching]:
        """List each time that a lesson was given. One that was dropped is found too."""
        stored = self._views.as_of(now, lambda view: lessons.taught(view.reads)[0])
        try:
            ids = {teaching.id for teaching in self._find(lesson_id, now).teachings}
        except NotFoundError:
            if all(teaching.id != lesson_id for teaching in stored):
                raise
            ids = {lesson_id}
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
            erasure.withdraw_teachings(
                writer.ledger, [t for t in earlier if t.is_outright and t.id != new.id]
            )
            writer.ledger.put_teachings([new])
            return new.id

        return self._find(self._writes.transact([], work), at).lesson(at)

    def teach(self, text: str, project: str | None, at: datetime, by: str = "call") -> Lesson:
        """Store a lesson that a call gives outright, and return it."""
        return self._store_outright(text, project_named(project), at, by)

    def edit(self, lesson_id: str, text: str | None, project: str | None, at: datetime) -> Lesson:
        """Reword or move a lesson, and keep its evidence. An empty `project` makes it general."""
        old = self._find(lesson_id, at)
        scope = old.project if project is None else project_named(project or None)
        at = max(at, old.teachings[-1].at)
        return self._store_outright(old.text if text is None else text, scope, at, "call", old)

    def drop(self, lesson_id: str, at: datetime) -> Lesson:
        """Withdraw a lesson until the user gives it again, and return it."""
        entry = self._find(lesson_id, at)
        notes = [LessonNote(id=wording(t.text), dropped_at=max(at, t.at)) for t in entry.teachings]

        def work(writer: Writer) -> None:
            writer.ledger.put_notes(notes)
            erasure.withdraw_teachings(writer.ledger, [t for t in entry.teachings if t.is_outright])

        self._writes.transact([], work)
        return entry.lesson(at)


def resolved(view: View, project: str | None) -> str | None:
    """Return the stored name of the project that a caller names."""
    return KnownProjects(view.persona.projects).resolve(project_named(project))


def _allowed(view: View, entries: list[Entry]) -> list[Entry]:
    """Leave out the lessons that a boundary hides."""
    if not view.persona.boundaries:
        return entries
    shown = {one.id for one in within_boundaries(view, (e.lesson(view.now) for e in entries))}
    return [entry for entry in entries if entry.teachings[0].id in shown]
