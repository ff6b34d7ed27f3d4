"""Store the new ends of the transcripts that hooks have named, and keep the top rules current.

There is no queue. A turn waits in its transcript until the `.read` file beside the conversation's
note has caught up with it.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from affectgraph import caller, hook_files
from affectgraph.agents.resident.memories import Memories
from affectgraph.caller import Caller
from affectgraph.errors import AffectGraphError, FormatError, InvalidInputError
from affectgraph.graph.local.server import LocalServer
from affectgraph.hook_files import HookFiles, store_of
from affectgraph.loaders.options import Options
from affectgraph.loaders.projects import opt_outs
from affectgraph.loaders.sources import size_and_mtime
from affectgraph.loaders.tail import Tail
from affectgraph.memory import Memory
from affectgraph.memory.warming import load_all
from affectgraph.memory.wiring import parts_of
from affectgraph.model.breaker import CircuitBreaker
from affectgraph.settings import Settings
from affectgraph.write.importer import Importer

_log = logging.getLogger("affectgraph")
# A transcript may lag behind its hook, and no hook reports an interruption.
_POLL_SECONDS = 2
_FOLLOW_SECONDS = 6 * 3600
_RETRY_SECONDS = 5
_KEPT_SECONDS = 45 * 86_400


class TranscriptWatch:
    """One user's conversations in one store. Only the follower's thread calls `work`."""

    def __init__(self, memory: Memory, files: HookFiles, wake: Callable[[], None]) -> None:
        self.memory, self.files, self._wake = memory, files, wake
        self.busy_at = 0.0
        self._store = store_of(caller.variables())
        parts = parts_of(memory)
        self._database = parts.engine.database
        self._writes_for = parts.engine.writes_for
        self._cache = parts.hook_cache
        self._changed = threading.Condition()
        self._followed: dict[Path, float] = {}
        self._tails: dict[Path, Tail] = {}
        self._asked = self._done = 0
        self._models_loaded = self._models_wanted = self._resumed = self._rules_stale = False
        self._breaker = CircuitBreaker(_RETRY_SECONDS)

    def follow(self, conversation: str, *, urgent: bool) -> None:
        """Follow a conversation. Other requests wait for it if it is `urgent` or new."""
        note = self.files.note(conversation)
        with self._changed:
            urgent |= note not in self._followed
            self._followed[note] = time.monotonic()
            self._models_wanted = True
            self._asked += urgent
        if urgent or not self._is_up():
            self._wake()

    def read_now(self) -> None:
        """Have every followed conversation read at once. `settle` waits for that."""
        with self._changed:
            self._asked += 1
        self._wake()

    def is_ready(self, timeout: float, *, may_connect: bool) -> bool:
        """Return whether a briefing would be quick. It waits for the models, never for a server."""
        database = self._database
        if database.is_connected() or (may_connect and _is_serving(database.local)):
            with self._changed:
                self._changed.wait_for(lambda: self._is_up() or self._breaker.failures, timeout)
        return self._is_up()

    def settle(self, timeout: float) -> None:
        """Wait until the urgent conversations have been read, or the reading has failed."""
        with self._changed:
            asked = self._asked
            self._changed.wait_for(lambda: self._done >= asked or self._breaker.failures, timeout)

    def _is_up(self) -> bool:
        return self._models_loaded and self._database.is_connected()

    def work(self, *, woken: bool) -> None:
        """Store the new turns, unless that failed a moment ago, and wake those who wait."""
        self._rules_stale |= woken
        if self._breaker.is_open:
            return
        asked = self._asked
        failed = False
        try:
            self._catch_up()
        except Exception as error:
            if not self._breaker.failures:
                known = isinstance(error, AffectGraphError | OSError)
                _log.warning("Turns wait in their transcripts. %s", error, exc_info=not known)
            self._models_loaded = False
            failed = True
        with self._changed:
            self._done = asked
            self._breaker.record(failed=failed)
            self._changed.notify_all()

    def _catch_up(self) -> None:
        """Load the models if need be, read each followed transcript, and refresh the top rules."""
        if self._models_wanted and not self._is_up():
            self._cache.refresh()  # for a hook that gives up on the models
            load_all(self.memory)
            with self._changed:
                self._models_loaded = True
                self._breaker.record(failed=False)
                self._changed.notify_all()
        self._models_wanted = False
        if not self._resumed:
            self._resume_and_prune()
        faults = []
        for note, since in list(self._followed.items()):
            try:
                self._read(note)
            except Exception as error:  # one conversation's fault must not hold up the rest
                self._tails.pop(note, None)
                faults.append(error)
            if time.monotonic() - since > _FOLLOW_SECONDS and not faults:
                self._followed.pop(note)
                self._tails.pop(note, None)
        if faults:
            raise faults[0]
        if self._rules_stale and self._database.is_connected():
            self._rules_stale = False  # a look with no cause would keep Neo4j from going idle
            self._cache.refresh()

    def _resume_and_prune(self) -> None:
        """Follow the transcripts that an earlier resident left unread, and delete old notes."""
        for note in self.files.notes.glob("*.json"):
            if time.time() - note.stat().st_mtime > _KEPT_SECONDS and not self._unread(note):
                for suffix in (".json", ".read", ".lock"):
                    note.with_suffix(suffix).unlink(missing_ok=True)
            elif self._unread(note):
                self._followed.setdefault(note, time.monotonic())
        for state in self.files.notes.glob("*.calls"):
            if time.time() - state.stat().st_mtime > _KEPT_SECONDS:
                state.unlink(missing_ok=True)
        self._resumed = True

    def _unread(self, note: Path) -> tuple[hook_files.Json, list[int]] | None:
        """Return the note and its transcript's size and time, if changed since the last read."""
        noted = hook_files.read(note)
        if noted.get("store") != self._store or not noted.get("transcript"):
            return None
        try:
            stamp = list(size_and_mtime(Path(noted["transcript"])))
        except (OSError, ValueError):
            return None
        mark = note.with_suffix(".read")
        is_read = hook_files.read(mark).get("stamp") == stamp
        if noted["client"] == "opencode" and note not in self._followed and mark.exists():
            is_read = mark.stat().st_mtime > note.stat().st_mtime  # all share one database
        return None if is_read else (noted, stamp)

    def _read(self, note: Path) -> None:
        """Store the new end of the transcript that a note names."""
        unread = self._unread(note)
        if not unread:
            return
        noted, stamp = unread
        zone = self.memory.settings.zone_of_bare_times
        opted_out = opt_outs(self.files.home)
        options = Options(zone, opted_out=opted_out)
        path = Path(noted["transcript"])
        tail = self._tails.get(note)
        if not tail or (tail.path, tail.options) != (path, options):
            tail = self._tails[note] = Tail(path, options, noted["id"], noted["folder"])
        try:
            for messages in tail.new_messages():
                Importer(self._writes_for, self.memory.user, options).add(messages)
                self.busy_at = time.monotonic()
                self._rules_stale = True
        except (FormatError, InvalidInputError) as error:
            _log.warning("%s is not stored: %s", path, error)
            del self._tails[note]
        with suppress(FileNotFoundError):  # the user was forgotten meanwhile
            hook_files.write(note.with_suffix(".read"), {"stamp": stamp})
        if noted["ended"]:
            self._followed[note] = min(
                self._followed[note], time.monotonic() - _FOLLOW_SECONDS + 60
            )


class Follower:
    """The thread that does the work of every watch."""

    def __init__(self, memories: Memories) -> None:
        self._memories = memories
        self._lock = threading.Lock()
        self._watches: dict[tuple[Path, str], tuple[TranscriptWatch, Caller]] = {}
        self._woken = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="follower", daemon=True)
        self._thread.start()

    @property
    def busy_at(self) -> float:
        """Return when a turn was last stored, by the monotonic clock."""
        return max((watch.busy_at for watch, _ in list(self._watches.values())), default=0)

    def callers(self) -> list[Caller]:
        """List a caller for each user and store that is watched."""
        return [served for _, served in list(self._watches.values())]

    def watch(self, settings: Settings) -> TranscriptWatch | None:
        """Return the watch of the caller's user and store, or None if that user has no hooks."""
        files = HookFiles(settings.home, settings.user)
        memory = self._memories.of(settings)
        if not files.folder.is_dir():
            return None
        key = files.folder, store_of(caller.variables())
        with self._lock:
            watch, _ = self._watches.get(key, (None, None))
            if not watch or not _is_same_store(watch.memory, memory):
                watch = TranscriptWatch(memory, files, self.wake)
                self._watches[key] = watch, Caller(caller.description())
                self.wake()
        return watch

    def wake(self) -> None:
        """Have the thread look for new turns now."""
        self._woken.set()

    def close(self) -> None:
        """Stop the thread, and wait for it."""
        self._closing = True
        self.wake()
        self._thread.join()

    def _run(self) -> None:
        while not self._closing:
            woken = self._woken.wait(_POLL_SECONDS)
            self._woken.clear()
            for watch, served in list(self._watches.values()):
                with caller.serving(served):
                    watch.work(woken=woken)


def _is_serving(server: LocalServer | None) -> bool:
    """Return whether a connection can be made without waiting for the local server, if any."""
    return not server or (server.is_up() and not server.is_replacing())


def _is_same_store(one: Memory, other: Memory) -> bool:
    same_store = parts_of(one).engine.database is parts_of(other).engine.database
    return same_store and one.settings.share_projects == other.settings.share_projects
