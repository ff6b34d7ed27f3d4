"""Give each read a view of the memory as it is at the read's time."""

from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from affectgraph.affect import lifetimes
from affectgraph.errors import NotFoundError
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import View
from affectgraph.graph.store import Store
from affectgraph.model.signals import Rules
from affectgraph.write import believing
from affectgraph.write.jobs import Jobs, UnfinishedJobError, require_no_job
from affectgraph.write.writer import Writer

T = TypeVar("T")


class Views:
    """The way into one user's memory for every read. `rules` are those of the settings."""

    def __init__(self, store: Store, rules: Rules, jobs: Jobs) -> None:
        self._store = store
        self._rules = rules
        self._jobs = jobs

    def as_of(self, now: datetime, read: Callable[[View], T], *, beliefs: bool = False) -> T:
        """Call `read` with the memory as it is at `now`, after the deadlines before then.

        With `beliefs`, the temporary ones that have expired by then are over too.
        """
        while True:
            try:
                return self._attempt(now, read, beliefs=beliefs)
            except UnfinishedJobError:
                continue

    def _attempt(self, now: datetime, read: Callable[[View], T], *, beliefs: bool) -> T:
        persona = self._jobs.finish()
        reads = self._store.reads
        silent = reads.silent_since(now - lifetimes.SILENCE) if beliefs else []

        def after_deadlines(ledger: Ledger) -> T:
            require_no_job(ledger.persona)
            writer = Writer(ledger, self._rules.in_force(ledger.persona.rules))
            writer.pass_deadlines(now)
            believing.end_lapsed(ledger, silent, now)
            ledger.save()
            return read(View(ledger.reads, ledger.persona, writer.rules, now))

        if persona.is_due(now) or silent:
            return self._store.try_out(after_deadlines)
        try:
            return read(View(reads, persona, self._rules.in_force(persona.rules), now))
        except NotFoundError:
            require_no_job(reads.persona())  # a rederive may have just taken the scenario out
            raise
