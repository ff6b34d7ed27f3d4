"""Start Neo4j and load the models while a server is already answering."""

import logging
import threading
from datetime import UTC, datetime

from affectgraph.errors import AffectGraphError
from affectgraph.memory import Memory
from affectgraph.memory.wiring import parts_of
from affectgraph.model.messages import Message


def load_all(memory: Memory) -> None:
    """Do once, on made-up words, what a briefing does. Nothing is stored."""
    words, preparer = "Always run the tests.", parts_of(memory).writes.preparer
    memory.boundaries()
    memory.understand(words)
    preparer.messages([Message("", "", None, "user", words)], datetime.now(UTC))


def warm_up(memory: Memory) -> None:
    def work() -> None:
        try:
            load_all(memory)
        except AffectGraphError as error:  # the first real call reports it to its caller
            logging.getLogger("affectgraph").warning("%s", error)

    threading.Thread(target=work, name="warm-up", daemon=True).start()
