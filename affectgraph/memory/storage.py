"""Calls for upkeep, cold storage, backup and erasure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from affectgraph.cold import erasure, exporting, reindexing
from affectgraph.errors import StorageError
from affectgraph.loaders.sources import as_paths
from affectgraph.memory.base import Base, StrPath
from affectgraph.model.limits import check_count, check_name
from affectgraph.model.results import ArchiveReport, Check, Maintenance, Stats
from affectgraph.model.runtime import Flushed
from affectgraph.runtime.mailbox import Mailbox
from affectgraph.upkeep.rebuild import replay
from affectgraph.upkeep.sweep import sweep
from affectgraph.writing.importer import Progress

_PATIENCE = 600


class Storage(Base):
    def decay(self, *, now: datetime | None = None) -> Maintenance:
        """The maintenance run. Answers are the same whether it runs or not."""
        now = self._time(now, "now")
        self._parts.writes.settle(now)
        self._parts.beliefs.settle(now)
        archived = self.archive(now=now).archived if self.settings.auto_archive else []
        return Maintenance(
            swept=sweep(self._parts.graph, self.settings.affect, now), archived=archived
        )

    def rebuild(self) -> int:
        """Work out all states again from the log, in time order. Returns the entries replayed."""
        return self._parts.writes.transact([], lambda writer: replay(writer.ledger))

    def users(self) -> list[str]:
        """Every user of the store."""
        return [row["user"] for row in self._parts.graph.ask("read/users")]

    def doctor(self) -> list[Check]:
        """Check the server, the models and this user's data."""
        return self._parts.checks()

    def stats(self) -> Stats:
        """How much is hot, and how much is cold."""
        (sizes,), local = self._parts.graph.ask("read/sizes"), self._engine.database.local
        return Stats(**sizes, database_bytes=local.size() if local else None)

    def reindex(self, *, progress: Progress | None = None) -> int:
        """Encode everything with this Memory's encoder. Returns how many scenarios it did."""
        return reindexing.reindex(
            self._parts.writes, self._engine.tier, progress or (lambda *_: None)
        )

    def archive(
        self,
        *,
        scenarios: Sequence[str] | None = None,
        budget: int | None = None,
        dry_run: bool = False,
        now: datetime | None = None,
    ) -> ArchiveReport:
        """Archive what is cold, then the least vivid beyond `budget`; or just `scenarios`."""
        budget = (
            self.settings.hot_budget if budget is None else check_count(budget, "budget", 0, 10**9)
        )
        named = [scenarios] if isinstance(scenarios, str) else scenarios
        only = None if named is None else {check_name(name, "The scenario id") for name in named}
        now = self._time(now, "now")
        self._catch_up()
        self._parts.beliefs.settle(now)
        return self._parts.archiver.archive(now, dry_run=dry_run, budget=budget, only=only)

    def restore(self, scenario: str) -> bool:
        """Bring a scenario back whole. Says whether it was cold."""
        return self._parts.archiver.restore(check_name(scenario, "The scenario id"))

    def pin(self, scenario: str, *, pinned: bool = True) -> None:
        """Keep a scenario hot, restoring it if need be."""
        self._parts.archiver.restore(check_name(scenario, "The scenario id"), pinned=bool(pinned))

    def export(self, path: StrPath) -> int:
        """Write this user, hot and cold, for `import_files`. Returns how many scenarios."""
        if not (flushed := self._catch_up()).ok:
            raise StorageError(
                f"The export would lack {flushed.pending:,} writes. {flushed.failures[0]}"
            )
        return exporting.export(
            self._parts.writes, self._engine.tier, as_paths([path])[0].absolute()
        )

    def forget(self, scenario: str) -> None:
        """Erase a scenario and its effect on everything else."""
        with self._erasing(check_name(scenario, "The scenario id")):
            erasure.forget_scenario(self._parts.writes, self._engine.tier, scenario)

    def forget_user(self) -> int:
        """Erase all of this user. Returns how many scenarios there were."""
        with self._erasing(None):
            return erasure.forget_user(self._parts.writes, self._engine.tier)

    def _catch_up(self) -> Flushed:
        """Wait for the writes that earlier calls did not wait for."""
        self._engine.uses.wait()
        return self._parts.sessions.flush(_PATIENCE)

    @contextmanager
    def _erasing(self, scenario: str | None) -> Iterator[None]:
        """The journal is held still meanwhile, so that it cannot bring anything back."""
        queue = self._engine.queue
        self._catch_up()
        self._engine.database.connect()
        with queue.exclusive():
            queue.journal.erase(self.user, scenario)
            yield
        Mailbox(self.settings.home, self.user).drop_advice()
