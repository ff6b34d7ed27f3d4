"""Gather what an agent should know before it answers a request, and compose the briefing."""

from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from affectgraph.briefing import choosing, rules_file
from affectgraph.briefing.composer import Material, compose
from affectgraph.briefing.present import promises, strategies_after, troubled_children, warnings
from affectgraph.errors import InvalidInputError
from affectgraph.graph import lessons
from affectgraph.graph.reads import View
from affectgraph.lessons.entry import Entry
from affectgraph.lessons.service import Lessons, resolved
from affectgraph.loaders.known_projects import KnownProjects
from affectgraph.model.lessons import Briefing, Lesson
from affectgraph.model.limits import check_count, check_name, check_text
from affectgraph.model.recall import Intent
from affectgraph.model.results import Strategy
from affectgraph.model.teachings import LessonNote, wording
from affectgraph.model.text import without_advice, words_of
from affectgraph.recall.as_of import Views
from affectgraph.recall.precedents import same_problems
from affectgraph.recall.search import Search
from affectgraph.understand.prose import own_words
from affectgraph.write.writes import Writes

_EACH_END = 20_000


class Briefings:
    """One user's `brief`, and the plan for their rules file."""

    def __init__(self, writes: Writes, views: Views, search: Search, lessons: Lessons) -> None:
        self._writes = writes
        self._views = views
        self._search = search
        self._lessons = lessons

    def brief(
        self,
        view: View,
        text: str,
        scenario: str | None,
        project: str | None,
        budget: int,
        skip: Collection[str],
        *,
        preview: bool = False,
    ) -> Briefing:
        """Return the briefing for a request. A `preview` does not mark its lessons as briefed."""
        text = _request(text)
        budget = check_count(budget, "max_chars", 0, 100_000)
        skip = [skip] if isinstance(skip, str) else skip
        if not isinstance(skip, Collection) or not all(isinstance(one, str) for one in skip):
            raise InvalidInputError("skip must be a list of the ids of a briefing's items.")
        scenario = None if scenario is None else check_name(scenario, "The scenario id")
        material = self._gather(view, text, scenario, project)
        briefing = compose(material, budget, set(skip), view.now)
        if not preview:
            self._note_first_briefings(view, material, briefing)
        return briefing

    def _gather(self, view: View, text: str, scenario: str | None, project: str | None) -> Material:
        """Collect all that could be said: lessons, precedents, strategies and warnings."""
        present = lessons.present(view.reads, scenario) if scenario else None
        project = resolved(view, project) or _project_of(view, present)
        scope = self._search.scope(view, project)
        typed = own_words(text) or text
        rules, facts = self._relevant_lessons(view, typed, project)
        vector = self._search.vector(Intent(topic=typed), view.persona)
        precedents = [] if vector is None else same_problems(view, text, vector, scenario, scope)
        strategies: list[Strategy] = []
        others = [*warnings(view, scope), *promises(view, scenario, scope)]
        if present:
            strategies = strategies_after(view, self._writes.preparer, present, text)
            others += troubled_children(view, present)
        return Material(rules, facts, precedents, strategies, others)

    def _relevant_lessons(
        self, view: View, typed: str, project: str | None
    ) -> tuple[list[Entry], list[Entry]]:
        """Return the rules and the facts that matter to a request."""
        held = [
            entry for entry in self._lessons.in_force(view, project) if entry.known_by(view.now)
        ]
        if not held:
            return [], []
        book = self._lessons.book(view)
        vector = self._lessons.reader.vector(typed)
        near = book.nearness(vector, frozenset(words_of(typed[:2000])))
        return (
            choosing.rules_for(book, near, held, view.now),
            choosing.facts_for(near, held, self._lessons.reader.needs(vector)),
        )

    def _note_first_briefings(self, view: View, material: Material, briefing: Briefing) -> None:
        """Record when each lesson was first briefed, so that the digest can tell if it sticks."""
        new = {lesson.id for lesson in briefing.lessons if not lesson.briefed_at}
        at = min(view.now, datetime.now(UTC))
        self._writes.store.note_later(
            LessonNote(id=wording(entry.face.text), briefed_at=at)
            for entry in (*material.rules, *material.facts)
            if entry.teachings[0].id in new
        )

    def plan_file(self, path: Path, project: str, limit: int) -> rules_file.Change:
        """Plan the change that would put a project's well-founded lessons in a file."""
        limit = check_count(limit, "limit", 1, 1000)

        def founded(view: View) -> list[Lesson]:
            entries = self._lessons.founded(view, resolved(view, project))
            return [entry.lesson(view.now) for entry in entries if not entry.by_model]

        found = self._views.as_of(datetime.now(UTC), founded)
        return rules_file.plan(path, found, self._lessons.reader, limit)


def _project_of(view: View, present: lessons.Present | None) -> str | None:
    """Return the project that a conversation is in now."""
    name = present and ((present.topic and present.topic.project) or present.scenario.project)
    return KnownProjects(view.persona.projects).canonical(name) if name else None


def _request(text: str) -> str:
    """Check a request, and keep only the two ends of a very long one."""
    if isinstance(text, str) and len(text) > 2 * _EACH_END:
        text = f"{text[:_EACH_END]}\n{text[-_EACH_END:]}"
    return without_advice(check_text(text, "The message", 3 * _EACH_END)).strip()
