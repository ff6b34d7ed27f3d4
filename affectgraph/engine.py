"""Wires the parts together: what all users of one process share, and each user's services."""

from affectgraph.graph.connection import Database, Graph
from affectgraph.reading.local_models import LocalEncoder, LocalReader
from affectgraph.reading.protocols import Encoder, Reader
from affectgraph.recall.search import Search
from affectgraph.recall.service import Recall
from affectgraph.settings import Settings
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
        self.reader = reader or LocalReader(settings.cache, default_model_folder)
        self.preparer = Preparer(self.encoder, self.reader, settings.cache)


class Services:
    def __init__(self, engine: Engine, user: str) -> None:
        rules = engine.settings.affect
        self.graph = graph = Graph(engine.database, user)
        self.writes = Writes(graph, rules, engine.preparer, lambda ledger, scenario_id: None)
        self.search = Search(graph, engine.encoder)
        self.recall = Recall(graph, self.search, engine.reader, self.writes.settle)
        self.views = Views(graph, rules, self.search, self.writes.settle, lambda row: row)
