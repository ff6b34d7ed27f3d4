"""Note which scenarios were recalled, so that they stay hot. The answer does not wait for it."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from affectgraph.errors import StorageError
from affectgraph.graph.connection import Graph


class Uses:
    """One for the process. A recall thus answers while a long write holds its scenario's lock."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1, "uses")

    def note(self, graph: Graph, scenario_id: str, now: datetime) -> None:
        def store() -> None:
            try:
                graph.tell("recall/note_use", id=scenario_id, now=now.timestamp())
            except StorageError as error:
                logging.getLogger("affectgraph").warning("A recall was not noted. %s", error)

        self._worker.submit(store)

    def wait(self) -> None:
        """Until all that was noted is stored."""
        self._worker.submit(int).result()
