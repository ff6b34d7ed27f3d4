"""Adapters for mem0 and emotional-memory, with affectgraph's encoder and no language model.

    make bench-eval

mem0 runs with `infer=False` on local Qdrant. emotional-memory runs with its keyword appraisal and
local Qdrant; it reads the wall clock, so that is moved to each event's time.
"""

import atexit
import logging
import math
import os
import tempfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import time_machine

from affectgraph.evaluation import Adapter, Felt, Recalled, Written
from affectgraph.model.events import PLACES
from affectgraph.settings import load_settings
from affectgraph.understand.search_encoder import SearchEncoder

_SCRATCH = tempfile.TemporaryDirectory()
os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": _SCRATCH.name}
logging.getLogger("mem0").setLevel(logging.ERROR)


class Embedder:
    """`ready` holds vectors that were computed before."""

    def __init__(self) -> None:
        self._encoder = SearchEncoder(load_settings().cache)
        self.ready: dict[str, list[float]] = {}

    def embed(self, text: str, *_: object, **__: object) -> list[float]:
        return self.ready.get(text) or self._encoder.encode([text])[0].tolist()

    def embed_batch(self, texts: Sequence[str], *_: object) -> list[list[float]]:
        return [self.embed(text) for text in texts]


def _by_scenario(found: list[tuple[str, str]], limit: int) -> list[Recalled]:
    texts: dict[str, list[str]] = {}
    for scenario, text in found:
        texts.setdefault(scenario, []).append(text)
    return [Recalled(*pair) for pair in texts.items()][:limit]


class Mem0(Adapter):
    entries_per_hit = 3
    """A scenario may have several entries, so more are fetched than hits are wanted."""

    def __init__(self, name: str) -> None:
        from mem0 import Memory

        folder = Path(tempfile.mkdtemp(dir=_SCRATCH.name))
        store = {"path": str(folder / "qdrant"), "embedding_model_dims": 384}
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": str(folder / "history.db"),
                "llm": unused,
                "embedder": unused,
            }
        )
        self._user, self.embedder = name, Embedder()
        self._memory.embedding_model = self.embedder
        atexit.register(self._memory.vector_store.client.close)

    def write(self, event: Written) -> None:
        about = {"scenario": event.scenario}
        self._memory.add(event.text, user_id=self._user, metadata=about, infer=False)

    def recall(self, query: str, now: datetime, limit: int) -> list[Recalled]:
        found = self._memory.search(
            query, top_k=self.entries_per_hit * limit, filters={"user_id": self._user}
        )
        return _by_scenario(
            [(m["metadata"]["scenario"], m["memory"]) for m in found["results"]], limit
        )


class EmotionalMemory(Adapter):
    entries_per_hit = 2

    def __init__(self, name: str) -> None:
        import emotional_memory as em
        from emotional_memory.stores.qdrant import QdrantStore

        self.embedder, self._store = Embedder(), QdrantStore()
        self._memory = em.EmotionalMemory(self._store, self.embedder, em.KeywordAppraisalEngine())
        self._ids: dict[str, str] = {}

    def link(self, linking: bool) -> None:
        """Its links cost a search for each write, so filler goes in without them."""
        self._memory._config = self._memory._config.model_copy(update={"enable_resonance": linking})

    def write(self, event: Written) -> None:
        with time_machine.travel(event.at):
            stored = self._memory.encode(event.text, metadata={"scenario": event.scenario})
        self._ids[event.id] = stored.id

    def recall(self, query: str, now: datetime, limit: int) -> list[Recalled]:
        with time_machine.travel(now):
            found = self._memory.retrieve(query, top_k=self.entries_per_hit * limit)
        return _by_scenario([(m.metadata["scenario"], m.content) for m in found], limit)

    def feeling(self, event: Written, whose: str, now: datetime) -> Felt | None:
        """It keeps one point for a text. That is given the nearest of the suite's labels."""
        from emotional_memory.decay import DecayConfig, compute_effective_strength

        tag = self._store.get(self._ids[event.id]).tag
        point = tag.core_affect.valence, tag.core_affect.arousal
        label = min(PLACES, key=lambda name: math.dist(PLACES[name], point))
        return Felt(label, *point, compute_effective_strength(tag, now, DecayConfig()))
