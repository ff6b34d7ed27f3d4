"""Wires the parts together: what all users of one process share, and each user's services."""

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
        self.preparer = Preparer(self.encoder, self.reader, settings.cache)


class Services:
    def __init__(self, engine: Engine, user: str) -> None:
        self._engine = engine
        rules = engine.settings.affect
        self.graph = graph = Graph(engine.database, user)
        self.writes = Writes(graph, rules, engine.preparer, lambda ledger, scenario_id: None)
        self.search = Search(graph, engine.encoder)
        self.recall = Recall(
            graph, self.search, engine.reader, engine.query_reader, self.writes.settle
        )
        self.views = Views(graph, rules, self.search, self.writes.settle, lambda row: row)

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
        data = [doctor.check("vectors", vectors)] if server.ok else []
        return [server, *local, doctor.check("models", models), *data]
