"""Give each read a view of the memory as it is at the read's time."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import TypeVar

from affectgraph.affect import lifetimes
from affectgraph.errors import AffectGraphError, NotFoundError
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import View
from affectgraph.model.scenarios import StoredPersona
from affectgraph.write.teachings import StartOver
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

T = TypeVar("T")


class Views:
    """The way into one user's memory for every read."""

    def __init__(self, writes: Writes) -> None:
        self._store = writes.store
        self._rules = writes.rules
        self._jobs = writes.jobs

    def as_of(self, now: datetime, read: Callable[[View], T], *, beliefs: bool = False) -> T:
        """Call `read` with the memory as it is at `now`, after the deadlines before then.

        With `beliefs`, the temporary ones that have expired by then are over too.
        """
        while True:
            with suppress(StartOver):
                return self._attempt(now, read, beliefs=beliefs)

    def _attempt(self, now: datetime, read: Callable[[View], T], *, beliefs: bool) -> T:
        reads = self._store.reads
        persona = reads.persona()
        if persona.is_incomplete or persona.is_outdated or not self._jobs.has_checked:
            persona = self._jobs.finish(persona)
        silent = reads.silent_since(now - lifetimes.SILENCE) if beliefs else []

        def under_the_lock(ledger: Ledger) -> T:
            if ledger.persona.is_incomplete:
                raise StartOver
            writer = Writer(ledger, self._rules.in_force(ledger.persona.rules))
            writer.pass_time(now, silent)
            ledger.save()
            return read(View(ledger.reads, ledger.persona, writer.rules, now))

        if not (persona.is_due(now) or silent):
            try:
                return read(View(reads, persona, self._rules.in_force(persona.rules), now))
            except Exception as error:
                if not self._may_have_raced(error, persona):
                    raise
        return self._store.try_out(under_the_lock)

    def _may_have_raced(self, error: Exception, before: StoredPersona) -> bool:
        """Return whether a read may have failed because a write replaced what it was reading.

        Neo4j gives a read no snapshot, so it can meet a node that has just lost its properties.
        """
        if not isinstance(error, NotFoundError):
            return not isinstance(error, AffectGraphError)
        return before.is_outdated or self._store.reads.persona().last_write != before.last_write
