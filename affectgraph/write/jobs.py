"""Run the jobs that take many transactions: erasing a user, a rederive and an upgrade.

The store records how far each has come, so any process can go on with one that was cut off.
Erasing and a rederive leave the memory incomplete, so every call waits for them. An upgrade
leaves it whole after each transaction, and so runs in the background, as a replay of moods does.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from affectgraph.errors import ModelError, StorageError
from affectgraph.graph import erasure, lessons
from affectgraph.graph.reads import Span
from affectgraph.hook_files import HookFiles
from affectgraph.model.bundles import in_batches
from affectgraph.model.scenarios import DERIVED, StoredPersona
from affectgraph.understand.protocols import check_encoder, is_moving_to
from affectgraph.write import moods, replay, upgrade
from affectgraph.write.writer import Writer

if TYPE_CHECKING:
    from affectgraph.write.writes import Writes

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and its total."""

_log = logging.getLogger("affectgraph")
# A live write waits for one step of an upgrade at most, which is about a second.
_STEP_SCENARIOS = 25
_STEP_EVENTS = 300


def quiet(stage: str, done: int, total: int) -> None:
    """Ignore progress, for a caller who asked for none."""


class Jobs:
    """One user's jobs."""

    def __init__(self, writes: "Writes", upgrades: "Upgrades") -> None:
        self._writes = writes
        self._upgrades = upgrades
        self._reads = writes.store.reads
        self.has_checked = False
        """Whether `check` has run, so that a notice is logged only once."""

    def finish(self, persona: StoredPersona | None = None) -> StoredPersona:
        """Finish the jobs that calls must wait for, start any upgrade, and return the persona."""
        persona = persona or self._reads.persona()
        while persona.is_incomplete:
            self._writes.transact([], self._take_step, as_job=True)
            persona = self._reads.persona()
        if persona.is_outdated and self._upgrade_at_once():
            persona = self._reads.persona()
        self.check(persona)
        return persona

    def _take_step(self, writer: Writer) -> None:
        """Take the next step of the job that keeps the memory incomplete."""
        ledger = writer.ledger
        store = self._writes.store
        if ledger.is_new:  # another process has finished erasing the user
            erasure.drop_if_empty(ledger)
        elif ledger.persona.erasing:
            erasure.erase_some(ledger)
        elif ledger.persona.rederiving:
            replay.take_step(writer)
        elif ledger.persona.is_incomplete:
            upgrade.convert_user(ledger, HookFiles(store.database.home, store.user))

    def check(self, persona: StoredPersona) -> None:
        """Start what is due in the background, and log once what `notice` has to say."""
        store = self._writes.store
        if persona.stale and not persona.is_outdated:
            store.background.worker.submit(moods.catch_up, store, self._writes.rules)
        if persona.is_outdated:
            self._upgrades.start(store.user, self._upgrade_steps())
        elif not self.has_checked and (notice := self.notice(persona)):
            _log.warning("%s", notice)
        self.has_checked = True

    def notice(self, persona: StoredPersona) -> str | None:
        """Say what keeps the memory from being as this process would derive it, if anything."""
        if persona.is_outdated:
            spans = self._reads.spans()
            if left := sum(span.is_outdated for span in spans):
                return f"{left:,} of {len(spans):,} scenarios are still being brought up to date."
            left = sum(span.awaits_links for span in spans)
            return f"The edges of {left:,} scenarios are still being brought up to date."
        rules = self._writes.rules
        changed = []
        if rules.in_force(persona.rules) != rules:
            changed.append("affect settings")
        if persona.reader not in (None, self._writes.preparer.reader_name):
            changed.append("feeling reader")
        if not (changed and persona.signals):
            return None
        return (
            f"The {' and the '.join(changed)} changed since this memory was written. "
            "`affectgraph rederive` applies that to it."
        )

    def upgrade(self, progress: Progress = quiet) -> None:
        """Bring every outdated scenario up to date, and wait for that."""
        self._upgrades.run(self._writes.store.user, self._upgrade_steps(), progress)

    def _upgrade_at_once(self) -> bool:
        """Upgrade a memory that fits one transaction, unless this process has tried already."""
        user = self._writes.store.user
        if self._upgrades.has_started(user) or not replay.fits_at_once(self._reads.spans()):
            return False
        self.upgrade()
        return True

    def _upgrade_steps(self) -> Iterator[tuple[int, int]]:
        """Upgrade the memory, and yield the steps done and their total after each transaction.

        The newest scenarios are read and derived first. Then all are derived once more, oldest
        first and with no model to run, so that each is linked to predecessors that are up to date.
        """
        spans = self._reads.spans()
        outdated = sorted((s for s in spans if s.is_outdated), key=lambda s: -s.last_at)
        unlinked = sorted(
            (s for s in spans if s.is_outdated or s.awaits_links), key=lambda s: s.opened_at
        )
        steps: list[Callable[[Writer], None]] = []
        if outdated and replay.fits_at_once(spans):
            steps.append(replay.rederive_at_once)
        elif unlinked:
            _log.info("Bringing %d scenarios up to date for this release.", len(unlinked))
            steps += [partial(_derive_outdated, ids) for ids in _batches(outdated)]
            steps += [partial(_link, ids) for ids in _batches(unlinked)]
        steps.append(self._end_upgrade)
        for done, step in enumerate(steps, 1):
            self._writes.transact([], partial(self._take_upgrade_step, step))
            yield done, len(steps)

    def _take_upgrade_step(self, step: Callable[[Writer], None], writer: Writer) -> None:
        """Run one step, unless the upgrade is over or this process lacks the models for it."""
        ledger = writer.ledger
        preparer = self._writes.preparer
        erasure.drop_if_empty(ledger)
        if not ledger.persona.is_outdated:
            return
        check_encoder(ledger.persona, preparer.encoder)
        if preparer.finder.is_missing and lessons.taught(ledger.reads)[0]:
            raise ModelError("The model that finds lessons is not available.")
        step(writer)

    def _end_upgrade(self, writer: Writer) -> None:
        """Replay the moods. The memory stays outdated while a cold file is out of reach."""
        ledger = writer.ledger
        preparer = self._writes.preparer
        if ledger.persona.stale:
            moods.replay_moods(ledger, writer.rules)
        if preparer.replaces_reader(ledger.persona.reader):
            ledger.change_persona(reader=preparer.reader_name)
        if not any(span.is_outdated or span.awaits_links for span in ledger.reads.spans()):
            if is_moving_to(preparer.encoder, ledger.persona):
                ledger.change_persona(encoder=preparer.encoder.name)
            ledger.change_persona(derived=DERIVED)


def _batches(spans: Sequence[Span]) -> Iterator[list[str]]:
    """Group the scenarios' ids into the steps of an upgrade."""
    for batch in in_batches(spans, lambda span: span.tally.events, _STEP_SCENARIOS, _STEP_EVENTS):
        yield [span.id for span in batch]


def _derive_outdated(ids: Sequence[str], writer: Writer) -> None:
    """Derive those of the scenarios again that no other write has brought up to date."""
    found = [node.scenario for node in writer.ledger.reads.nodes(ids)]
    outdated = [scenario.id for scenario in found if scenario.derived < DERIVED]
    replay.rederive_in_place(writer, outdated, awaits_links=True)


def _link(ids: Sequence[str], writer: Writer) -> None:
    """Derive the scenarios again that were upgraded before their predecessors."""
    found = [node.scenario for node in writer.ledger.reads.nodes(ids)]
    replay.rederive_in_place(writer, [scenario.id for scenario in found if scenario.awaits_links])


class Upgrades:
    """Runs the upgrades of a process's users on one thread, which takes their steps in turn."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1, "upgrade")
        self._started: dict[str, Iterator[object]] = {}
        self._lock = threading.Lock()

    def has_started(self, user: str) -> bool:
        """Return whether this process is upgrading the user's memory, or has done all it can."""
        return user in self._started

    def start(self, user: str, steps: Iterator[object]) -> None:
        """Run the steps in the background, unless the user's upgrade has started."""
        with self._lock:
            if self._started.setdefault(user, steps) is steps:
                self._take_next(user, steps)

    def run(self, user: str, steps: Iterator[tuple[int, int]], progress: Progress) -> None:
        """Run the steps on the caller's thread, in place of any that run in the background."""
        self._started[user] = steps
        try:
            for done, total in steps:
                progress("Bringing up to date", done, total)
        except ModelError as error:
            _log.warning("The memory is not brought up to date. %s", error)
        except BaseException:
            self._started.pop(user, None)
            raise

    def stop(self) -> None:
        """Wait for the step that is running, and take no more. The next process goes on."""
        with self._lock:
            self._started.clear()
        self._worker.submit(int).result()

    def _take_next(self, user: str, steps: Iterator[object]) -> None:
        with suppress(RuntimeError):  # the interpreter is exiting
            self._worker.submit(self._take, user, steps)

    def _take(self, user: str, steps: Iterator[object]) -> None:
        try:
            if self._started.get(user) is steps and next(steps, None):
                self._take_next(user, steps)
        except StorageError as error:
            _log.warning("The upgrade of the memory goes on at the next call. %s", error)
            self._started.pop(user, None)
        except Exception as error:
            _log.warning("The memory is not brought up to date. %s", error)
