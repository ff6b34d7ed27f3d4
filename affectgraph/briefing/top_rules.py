"""Keep each project's top rules in a small file, for hooks to give while the store cannot."""

from contextlib import suppress
from datetime import UTC, datetime

from affectgraph import hook_files
from affectgraph.briefing.composer import item_of
from affectgraph.graph.reads import Reads, View
from affectgraph.hook_files import HookFiles, Json
from affectgraph.lessons.service import Lessons
from affectgraph.model.messages import digest
from affectgraph.recall.as_of import Views

_MOST_RULES = 12


class TopRules:
    """One user's file. The general rules are under the project ""."""

    def __init__(
        self, lessons: Lessons, views: Views, reads: Reads, files: HookFiles, store: str
    ) -> None:
        self._lessons = lessons
        self._views = views
        self._reads = reads
        self._files = files
        self._store = store
        self._written = ""

    def refresh(self) -> None:
        """Write the file if it is stale. Check again afterwards, in case of an erasure."""
        with suppress(FileNotFoundError):  # the user was forgotten meanwhile
            while self._files.folder.is_dir() and self._is_stale():
                self._written, kept = self._views.as_of(datetime.now(UTC), self._gather)
                hook_files.write(self._files.rules, kept)

    def _is_stale(self) -> bool:
        persona = self._reads.persona()
        stamp = digest(persona.taught, persona.boundaries)
        return stamp != self._written or not self._files.has_rules()

    def _gather(self, view: View) -> tuple[str, Json]:
        """Return the stamp of the lessons, and what the file should hold."""
        rules: dict[str, str] = {}
        projects = {}
        index = self._lessons.index(view)
        for project in {"", *(p or "" for entry in index.active for p in entry.projects)}:
            active = self._lessons.active(view, index, project or None)
            # The file may be read after a rule's end date, so such a rule is left out.
            top = [e.lesson(view.now) for e in active if e.kind == "rule" and not e.until]
            rules |= {rule.id: item_of(rule).text for rule in top[:_MOST_RULES]}
            projects[project] = [rule.id for rule in top[:_MOST_RULES]]
        stamp = digest(view.persona.taught, view.persona.boundaries)
        known = {name: one.model_dump() for name, one in view.persona.projects.items()}
        return stamp, {"store": self._store, "rules": rules, "projects": projects, "known": known}
