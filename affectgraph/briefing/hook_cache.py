"""Keep in files what hooks need with nothing running: rules, hand-overs, checks, hints."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from affectgraph import caller, hook_files
from affectgraph.affect.moods import values_at
from affectgraph.briefing import handover
from affectgraph.briefing.composer import hint_for, item_of, reason_for
from affectgraph.errors import AffectGraphError
from affectgraph.graph.reads import View
from affectgraph.hook_files import HookFiles, Json, store_of
from affectgraph.lessons.habits import remedy_of
from affectgraph.lessons.service import Lessons
from affectgraph.loaders.projects import KnownProjects, is_trunk
from affectgraph.model.lessons import SHORT_ID
from affectgraph.model.messages import digest
from affectgraph.model.scenarios import StoredScenario
from affectgraph.recall.as_of import Views
from affectgraph.recall.boundaries import within_boundaries
from affectgraph.settings import Settings, load_settings

_MOST_RULES = 12
_MOST_HINTS = 200
_RECENT_SCENARIOS = 20


class HookCache:
    """One user's files. What holds everywhere is under the project ""."""

    def __init__(self, lessons: Lessons, views: Views, settings: Settings, user: str) -> None:
        self._lessons = lessons
        self._views = views
        self._settings = settings
        self.files = HookFiles(settings.home, user)
        self._written = ""
        self._writing = threading.Lock()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Wrap a change that may take something away. The files are gone until it is done."""
        self.files.withdraw()
        try:
            yield
        finally:
            self.files.withdraw()
            with suppress(AffectGraphError):  # the resident tries again
                if self.files.folder.is_dir() and self._is_the_hooks_store():
                    self.refresh()

    def _is_the_hooks_store(self) -> bool:
        """Return whether the caller's variables and files name this store. A program's may not."""
        own, usual = ((s.neo4j_uri, s.neo4j_database) for s in (self._settings, load_settings()))
        return own == usual

    def refresh(self) -> None:
        """Write the files if they are stale. Check again afterwards, in case of an erasure."""
        with self._writing, suppress(FileNotFoundError):  # the user was forgotten meanwhile
            while self.files.folder.is_dir() and self._views.as_of(datetime.now(UTC), self._write):
                pass

    def _write(self, view: View) -> bool:
        """Write the files unless they are current, and return whether they were written."""
        return self._write_handovers(view) | self._write_lessons(view)

    def _write_handovers(self, view: View) -> bool:
        """Save the hand-overs of the projects that were worked in last, if any has changed."""
        recent: dict[str, list[StoredScenario]] = defaultdict(list)
        known = KnownProjects(view.persona.projects)
        for scenario in view.reads.recent(_RECENT_SCENARIOS, None, None):
            if scenario.project:
                recent[known.canonical(scenario.project)].append(scenario)
        closed = view.persona.boundaries
        stamps = {
            project: digest(closed, [(one.id, one.tally.events, one.noted) for one in own])
            for project, own in recent.items()
        }
        old = hook_files.read(self.files.handovers)
        store = store_of(caller.variables())
        old_stamps = old["stamps"] if old.get("store") == store else None
        if stamps == old_stamps:
            return False
        projects = {
            name: old["projects"][name]
            if old_stamps and old_stamps.get(name) == stamps[name]
            else _handovers_of(view, name, {one.branch for one in own})
            for name, own in recent.items()
        }
        saved = {"store": store, "stamps": stamps, "projects": projects}
        hook_files.write(self.files.handovers, saved)
        return True

    def _write_lessons(self, view: View) -> bool:
        """Save the rules, the checks and the hints, if any has changed."""
        now = view.now.timestamp()
        trusts = {
            d.domain.name: values_at(view.rules, d.mood, now)[0] for d in view.reads.domains()
        }
        wary = sorted(name for name, trust in trusts.items() if trust < view.rules.verify_trust)
        stamp = digest(view.persona.taught, view.persona.boundaries, wary)
        if stamp == self._written and self.files.has_rules():
            return False
        projects = view.persona.projects
        store = {"store": store_of(caller.variables())}
        folders = {folder: name for name, one in projects.items() for folder in one.folders}
        where = store | {"folders": folders}
        rules, checks = self._lessons_of(view)
        hook_files.write(self.files.checks, where | checks | {"wary": wary})
        hook_files.write(self.files.hints, where | {"projects": self._hints(view)})
        known = {name: one.model_dump() for name, one in projects.items()}
        hook_files.write(self.files.rules, store | rules | {"known": known})
        self._written = stamp
        return True

    def _lessons_of(self, view: View) -> tuple[Json, Json]:
        """Return the top rules and the checks, each by id, and each project's ids."""
        rules: Json = {"rules": {}, "projects": {}}
        checks: Json = {"checks": {}, "projects": {}}
        index = self._lessons.index(view)
        for project in {"", *(p or "" for entry in index.active for p in entry.projects)}:
            active = self._lessons.active(view, index, project or None)
            # The file may be read after a rule's end date, so such a rule is left out.
            top = [e.lesson(view.now) for e in active if e.kind == "rule" and not e.until]
            rules["rules"] |= {rule.id: item_of(rule).text for rule in top[:_MOST_RULES]}
            rules["projects"][project] = [rule.id for rule in top[:_MOST_RULES]]
            checks["projects"][project] = []
            for lesson in (entry.lesson(view.now) for entry in active if entry.call):
                if lesson.check:
                    checks["projects"][project].append(lesson.id)
                    checks["checks"][lesson.id] = lesson.check.model_dump() | {
                        "id": lesson.id[:SHORT_ID],
                        "reason": reason_for(lesson, lesson.check.describe()),
                        "until": lesson.until and lesson.until.timestamp(),
                    }
        return rules, checks

    def _hints(self, view: View) -> Json:
        """Return each project's remedies, the latest first, each with its hint."""
        hints: Json = defaultdict(list)
        for known in within_boundaries(view, self._lessons.habits(view).errors):
            if len(hints[known.project or ""]) < _MOST_HINTS:
                hints[known.project or ""].append([remedy_of(known), hint_for(known)])
        return dict(hints)


def _handovers_of(view: View, project: str, branches: set[str | None]) -> Json:
    """Word a project's hand-overs by branch. That of any branch has an empty name."""
    saved = {}
    for branch in (None, *(one for one in branches if not is_trunk(one))):
        if found := handover.latest(view, project, branch):
            saved[branch or ""] = item_of(found).model_dump(include={"id", "text"}) | {
                "scenario": found.scenario_id,
                "unfinished_until": handover.unfinished_until(found),
            }
    return saved
