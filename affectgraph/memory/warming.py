"""Start Neo4j and load the models while a server is already answering."""

import logging
import threading
from datetime import UTC, datetime

from affectgraph.errors import AffectGraphError
from affectgraph.graph import lessons
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import View
from affectgraph.memory import Memory
from affectgraph.memory.wiring import parts_of
from affectgraph.model.messages import Message
from affectgraph.model.scenarios import unpack
from affectgraph.recall.search import same_problems
from affectgraph.write.writer import Writer


def load_all(memory: Memory) -> None:
    """Load the models, and run one write as a dummy user so that Neo4j caches the query plans.

    The write is rolled back. Without it, a first turn would take seconds.
    """
    nobody = memory.for_user("warming up")
    words = "Always run the tests."
    now = datetime.now(UTC)
    writes = parts_of(nobody).writes
    nobody.boundaries()
    nobody.understand(words)
    writes.preparer.finder.reader.read([words])
    (item,) = writes.preparer.messages([Message("e", "s", None, "user", words)], now)
    writes.store.database.need_width(len(item.vector))

    def rehearse(ledger: Ledger) -> None:
        ledger.change_persona(encoder=writes.preparer.encoder.name, width=len(item.vector))
        Writer(ledger, writes.rules).apply(item)
        ledger.save()
        view = View(ledger.reads, ledger.persona, writes.rules, now)
        same_problems(view, words, unpack(item.vector, len(item.vector))[0], None, None)
        lessons.present(ledger.reads, "s")
        lessons.taught(ledger.reads)

    writes.store.try_out(rehearse)


def warm_up(memory: Memory) -> None:
    """Run `load_all` in a background thread, and only log a failure."""

    def work() -> None:
        try:
            load_all(memory)
        except AffectGraphError as error:  # the first real call reports it to its caller
            logging.getLogger("affectgraph").warning("%s", error)

    threading.Thread(target=work, name="warm-up", daemon=True).start()
