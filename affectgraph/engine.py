"""Wires the parts together: what all users of one process share, and each user's services."""

from collections.abc import Callable

from affectgraph.beliefs.service import Beliefs
from affectgraph.cold import checks
from affectgraph.cold.archiving import Archiver
from affectgraph.cold.files import ColdFiles
from affectgraph.cold.tier import Tier
from affectgraph.graph.codec import inflate
from affectgraph.graph.connection import Database, Graph
from affectgraph.model.results import Check
from affectgraph.model.scenarios import StoredPersona
from affectgraph.reading.chat import Chat
from affectgraph.reading.llm_reader import LlmReader
from affectgraph.reading.local_models import LocalEncoder, LocalReader
from affectgraph.reading.protocols import (
    Encoder,
    QueryReader,
    Reader,
    Utterance,
    check_encoder,
    encode,
)
from affectgraph.reading.query_reader import LocalQueryReader
from affectgraph.recall.search import Search
from affectgraph.recall.service import Recall
from affectgraph.recall.uses import Uses
from affectgraph.runtime.journal import Journal
from affectgraph.runtime.queue import Queue
from affectgraph.runtime.store import SessionStore
from affectgraph.settings import Settings
from affectgraph.upkeep import doctor
from affectgraph.views.service import Views
from affectgraph.writing.prepare import Preparer
from affectgraph.writing.service import Writes


class Engine:
    def __init__(self, settings: Settings, encoder: Encoder | None, reader: Reader | None) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.encoder = encoder or LocalEncoder(
            settings.cache, settings.encoder, settings.encoder_path
        )
        default_model_folder = None if settings.encoder else settings.encoder_path
        self.reader: Reader = reader or LocalReader(settings.cache, default_model_folder)
        self.query_reader: QueryReader = LocalQueryReader(settings.cache, default_model_folder)
        if settings.reader == "llm":
            self.reader = self.query_reader = LlmReader(
                Chat(settings), self.reader, self.query_reader
            )
        self.uses = Uses()
        self.tier = Tier(ColdFiles(settings))
        self.preparer = Preparer(self.encoder, self.reader, settings.cache)
        self.queue = Queue(
            Journal(settings.home), self.database, lambda user: Services(self, user).writes
        )
        self.database.on_connect = self.queue.resume

    def close(self) -> None:
        self.uses.wait()
        self.queue.close()
        self.database.close()


class Services:
    def __init__(self, engine: Engine, user: str) -> None:
        self._engine = engine
        rules = engine.settings.affect
        self.graph = graph = Graph(engine.database, user)
        self.writes = Writes(graph, rules, engine.preparer, engine.tier)
        self.archiver = Archiver(self.writes, engine.tier)
        self.search = Search(graph, engine.encoder, engine.tier.whole)
        self.recall = Recall(
            graph, self.search, engine.reader, engine.query_reader, self.writes.settle, engine.uses
        )
        self.views = Views(graph, rules, self.search, self.writes.settle, engine.tier.whole)
        self.beliefs = Beliefs(self.writes, engine.tier.whole)
        self.sessions = SessionStore(graph, engine.queue, engine.tier.whole)

    def checks(self) -> list[Check]:
        engine = self._engine

        def models() -> str:
            width = encode(engine.encoder, ["a check"]).shape[1]
            engine.reader.read([Utterance("a check")])
            return f"{engine.encoder.name}, {width} dimensions"

        def vectors() -> str:
            for row in self.graph.ask("read/persona"):
                check_encoder(inflate(StoredPersona, row["persona"]), engine.encoder.name)
            return "the stored vectors are this encoder's"

        server = doctor.check("server", lambda: doctor.connection(engine.database))
        local = doctor.local_checks(engine.database.local) if engine.database.local else []
        probes: dict[str, Callable[[], str]] = {
            "vectors": vectors,
            "graph": lambda: checks.invariants(self.graph),
            "cold files": lambda: checks.cold_files(self.graph, engine.tier.files),
        }
        data = [doctor.check(*probe) for probe in probes.items()] if server.ok else []
        return [server, *local, doctor.check("models", models), *data]
