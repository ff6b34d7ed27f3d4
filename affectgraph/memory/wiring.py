"""Wires the parts together: what all users of one process share, and each user's own."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING

from affectgraph.beliefs.erase_requests import erase_requests
from affectgraph.beliefs.service import Beliefs
from affectgraph.briefing.hook_cache import HookCache
from affectgraph.briefing.service import Briefings
from affectgraph.errors import AffectGraphError, StorageError
from affectgraph.graph.cold_files import ColdFiles
from affectgraph.graph.connection import Database
from affectgraph.graph.store import Background, Store
from affectgraph.lessons.service import LessonIndexes, Lessons
from affectgraph.model import redaction
from affectgraph.model.results import Update
from affectgraph.model.runtime import Flushed
from affectgraph.notes.service import Notes
from affectgraph.recall.as_of import Views
from affectgraph.recall.search import Search
from affectgraph.recall.service import Recall
from affectgraph.sessions.store import SessionStore
from affectgraph.settings import Settings
from affectgraph.understand import model_files
from affectgraph.understand.chat import Chat
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.understand.llm_reader import LlmReader
from affectgraph.understand.local_models import LocalEncoder, LocalReader
from affectgraph.understand.protocols import Encoder, QueryReader, Reader
from affectgraph.understand.query_reader import LocalQueryReader
from affectgraph.understand.search_encoder import SearchEncoder
from affectgraph.upkeep import erasure_record
from affectgraph.write.growing import HistoryCache
from affectgraph.write.jobs import Upgrades
from affectgraph.write.journal import Journal
from affectgraph.write.prepare import Preparer
from affectgraph.write.queue import Queue
from affectgraph.write.teachings import TeachingFinder
from affectgraph.write.writes import Writes

if TYPE_CHECKING:
    from affectgraph.memory import Memory

_SECONDS_TO_CATCH_UP = 600
_SECONDS_TO_FLUSH = 2
_RECENT_EVENTS = 4


def has_its_model(settings: Settings) -> bool:
    """Return whether the encoder can be loaded without a download."""
    chosen = settings.encoder_path or settings.encoder
    names = [str(chosen)] if chosen else [model_files.DEFAULT_MODEL, model_files.SEARCH_MODEL]
    return all(model_files.folder_at_hand(name, settings.cache) for name in names)


class Engine:
    """The connection, the models and the journal, which the users of one process share."""

    def __init__(self, settings: Settings, encoder: Encoder | None, reader: Reader | None) -> None:
        self.settings = settings
        redaction.compiled_rules = settings.cache / "secret-rules"
        self.database = Database(settings)
        self.files = ColdFiles(settings)
        self.encoder: Encoder = encoder or (
            LocalEncoder(settings.cache, settings.encoder, settings.encoder_path)
            if settings.encoder or settings.encoder_path
            else SearchEncoder(settings.cache)
        )
        own_copy = None if settings.encoder else settings.encoder_path
        self.reader: Reader = reader or LocalReader(settings.cache, own_copy)
        self.query_reader: QueryReader = LocalQueryReader(settings.cache, own_copy)
        if settings.reader == "llm":
            self.reader = self.query_reader = LlmReader(
                Chat(settings), self.reader, self.query_reader
            )
        self.background = Background()
        self.upgrades = Upgrades()
        self.lesson_indexes = LessonIndexes()
        finder = TeachingFinder(
            LessonReader(settings.cache, own_copy), optional=bool(encoder and reader)
        )
        self.preparer = Preparer(self.encoder, self.reader, settings.cache, finder)
        self.queue = Queue(Journal(settings.home), self.database, self.writes_for)
        self.database.on_connect = self._on_connect
        self.histories = HistoryCache()

    def _on_connect(self) -> None:
        self.queue.resume()
        if self.database.local:
            from affectgraph.memory import class_cache

            class_cache.make_in_background(self.database.local)

    def load_meanwhile(self) -> None:
        """Load the encoder while a command waits for Neo4j to start. It downloads nothing."""

        def load() -> None:
            with suppress(AffectGraphError):  # the call that needs it reports the fault
                if has_its_model(self.settings):
                    self.encoder.encode(["A first sentence."])

        if not self.database.is_connected():
            self.background.worker.submit(load)

    def writes_for(self, user: str) -> Writes:
        """Make the write service of one user."""
        store = Store(self.database, self.files, self.background, user)
        zone = getattr(self.settings.zone, "key", None)
        return Writes(store, self.settings.affect, self.preparer, self.upgrades, zone)

    def close(self) -> None:
        """Finish the background work, and close the connection."""
        self.background.wait()
        self.queue.close()
        self.upgrades.stop()
        self.database.close()


class Parts:
    """One user's services."""

    def __init__(self, engine: Engine, user: str) -> None:
        self.engine = engine
        self.writes = engine.writes_for(user)
        self.store = self.writes.store
        self.views = Views(self.writes)
        self.search = Search(engine.encoder, shared=engine.settings.share_projects)
        self.recall = Recall(
            self.store, self.writes.jobs.finish, self.search, engine.reader, engine.query_reader
        )
        self.beliefs = Beliefs(self.writes, self.views, self.search)
        self.lessons = Lessons(
            self.writes, self.views, engine.lesson_indexes, shared=engine.settings.share_projects
        )
        self.briefings = Briefings(self.writes, self.search, self.lessons)
        self.hook_cache = HookCache(self.lessons, self.views, engine.settings, user)
        self.notes = Notes(self.writes, self.views, self.lessons, self.hook_cache.changing)
        self.sessions = SessionStore(self.writes, engine.queue)

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """Wrap an erasure, so that the hooks' rules and the record beside the backups follow it."""
        self.catch_up()
        home = self.engine.settings.home
        with self.hook_cache.changing():
            yield
        if self.store.has_erased:
            self.store.has_erased = False
            self.engine.queue.journal.purge(self.store.user)
            erasure_record.update(self.store, home)

    def reporting(self, update: Update) -> Update:
        """Give each request to erase that a write has made the events that it is about."""
        if not update.erase_requests:
            return update
        at = update.erase_requests[0].at
        found = self.views.as_of(at, lambda view: erase_requests(view, self.search, self.lessons))
        return update.model_copy(update={"erase_requests": [one for one in found if one.at == at]})

    def last_question(self, scenario: str | None, at: datetime) -> str:
        """Return the agent's last message in a scenario, or in the one in progress."""
        with suppress(StorageError):  # a write to the journal goes on without it
            self.sessions.flush(_SECONDS_TO_FLUSH)
            reads = self.store.reads
            if scenario is None and (joined := reads.in_progress(self.writes.rules, at)):
                scenario = joined.id
            for event in reversed(reads.dialogue(scenario, _RECENT_EVENTS) if scenario else ()):
                if event.role == "assistant":
                    return event.text
        return ""

    def catch_up(self) -> Flushed:
        """Wait for the writes that earlier calls did not wait for."""
        self.engine.background.wait()
        return self.sessions.flush(_SECONDS_TO_CATCH_UP)


def parts_of(memory: "Memory") -> Parts:
    """Return a memory's services, for code that needs more than the public calls."""
    return memory._parts


def with_settings(memory: "Memory", settings: Settings) -> "Memory":
    """Return a memory with the same connection and models, but another user, zone and rules."""
    other = copy.copy(memory)
    other._engine = copy.copy(memory._engine)
    other.settings = other._engine.settings = settings
    return other.for_user(settings.user)
