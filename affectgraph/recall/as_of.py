"""Give each read a view of the memory as it is at the read's time."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import TypeVar

from affectgraph.affect import lifetimes
from affectgraph.errors import NotFoundError
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import View
from affectgraph.write.prepare import StartOver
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

        def after_deadlines(ledger: Ledger) -> T:
            if ledger.persona.is_incomplete:
                raise StartOver
            writer = Writer(ledger, self._rules.in_force(ledger.persona.rules))
            writer.pass_time(now, silent)
            ledger.save()
            return read(View(ledger.reads, ledger.persona, writer.rules, now))

        if persona.is_due(now) or silent:
            return self._store.try_out(after_deadlines)
        try:
            return read(View(reads, persona, self._rules.in_force(persona.rules), now))
        except NotFoundError:
            # A rederive may have just taken the scenario out, or put a new one in its place.
            latest = reads.persona()
            if latest.is_incomplete or latest.taught != persona.taught:
                raise StartOver from None
            raise
