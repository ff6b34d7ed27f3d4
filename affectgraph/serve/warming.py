"""Start Neo4j and load the models while a server is already answering."""

import logging
import threading

from affectgraph.errors import AffectGraphError
from affectgraph.memory import Memory


def warm_up(memory: Memory) -> None:
    def work() -> None:
        try:
            memory.boundaries()
            memory.understand("the last release")
        except AffectGraphError as error:  # the first real call reports it to its caller
            logging.getLogger("affectgraph").warning("%s", error)

    threading.Thread(target=work, name="warm-up", daemon=True).start()
