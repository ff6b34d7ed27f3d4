"""Finish the jobs that take many transactions: erasing a user, a rederive and an upgrade.

The persona records how far each has come, so any process can go on with one that was cut off.
"""

import logging

from affectgraph.affect import derive
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.store import Store
from affectgraph.hook_files import HookFiles
from affectgraph.model.scenarios import StoredPersona
from affectgraph.model.signals import Rules
from affectgraph.write import replay, upgrade
from affectgraph.write.prepare import Preparer
from affectgraph.write.teaching import Senses, UnreadSentencesError
from affectgraph.write.writer import Writer

_log = logging.getLogger("affectgraph")


class UnfinishedJobError(Exception):
    """The call must start over once `Jobs.finish` has run."""


def require_no_job(persona: StoredPersona) -> None:
    """Raise UnfinishedJobError if a job has left the memory incomplete."""
    if persona.rederiving or persona.upgrading:
        raise UnfinishedJobError


class Jobs:
    """One user's jobs. `rules` are those of the settings."""

    def __init__(self, store: Store, rules: Rules, preparer: Preparer) -> None:
        self._store = store
        self._rules = rules
        self._preparer = preparer
        self._warned = False

    def finish(self) -> StoredPersona:
        """Finish every job that is under way, and return the persona."""
        while True:
            persona = self._store.reads.persona()
            if persona.erasing:
                self._store.finish_erasing()
            elif persona.rederiving:
                self._rederive_some()
            elif persona.upgrading:
                if not persona.upgrading.after:
                    _log.info("Bringing the memory up to date for this release (once)...")
                self._store.write(self._upgrade_some)
            else:
                self.warn_if_outdated(persona)
                return persona

    def _rederive_some(self) -> None:
        """Take one step of a rederive. The models run before the lock is taken."""
        batch = replay.next_batch(self._store.reads, self._preparer)
        senses: Senses = {}

        def step(ledger: Ledger) -> None:
            if ledger.persona.rederiving:
                rules = self._rules.in_force(ledger.persona.rules)
                replay.go_on(Writer(ledger, rules, senses, again=True), batch)

        while True:
            try:
                return self._store.write(step)
            except UnreadSentencesError as unread:
                senses = {**senses, **self._preparer.finder.read_facts(unread.sentences)}

    def _upgrade_some(self, ledger: Ledger) -> None:
        if ledger.persona.upgrading and not ledger.persona.rederiving:
            upgrade.go_on(ledger, HookFiles(self._store.database.home, self._store.user))

    def outdated(self, persona: StoredPersona) -> str | None:
        """Return a notice if the memory was derived with other rules or another reader."""
        changed = {
            "rules": persona.derived < derive.VERSION,
            "affect settings": self._rules.in_force(persona.rules) != self._rules,
            "feeling reader": self._preparer.is_another_reader(persona.reader),
        }
        what = " and the ".join(name for name, differs in changed.items() if differs)
        if not (what and persona.signals):
            return None
        return (
            f"The {what} changed since this memory was written. "
            "`affectgraph rederive` applies that to it."
        )

    def warn_if_outdated(self, persona: StoredPersona) -> None:
        if not self._warned and (notice := self.outdated(persona)):
            self._warned = True
            _log.warning("%s", notice)
