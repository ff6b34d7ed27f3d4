"""Delete a user, a batch at a time, and leave the marks that keep imports from restoring them.

Each step takes the user's lock and goes on only while the persona says `erasing`. So a write that
arrives meanwhile, or after a crash, can finish the job before it lands.
"""

import logging
from functools import partial

from affectgraph.cold.files import ColdFiles
from affectgraph.errors import DamagedFileError, StorageError
from affectgraph.graph.codec import Row, inflate
from affectgraph.graph.connection import Graph, Tx
from affectgraph.graph.known import leave_marks
from affectgraph.graph.nodes import erasable_labels
from affectgraph.model import marks
from affectgraph.model.events import Event

_SCENARIOS, _NODES = 25, 2000


def marks_of(contents: Row, files: ColdFiles) -> set[str]:
    """What a scenario's row of `read/contents` leaves behind."""
    scenario = contents["scenario"]
    events = [inflate(Event, row) for row in contents["events"]]
    if scenario["cold"]:
        try:
            events = files.read(
                scenario["uid"], scenario["cold_file"], scenario["cold_sha256"]
            ).events
        except (DamagedFileError, StorageError):
            logging.getLogger("affectgraph").warning(
                "The cold file %s cannot be read in %s. If it is elsewhere, delete it by hand.",
                *(scenario["cold_file"], files.where),
            )
    cold = marks.of_fingerprints(scenario.get("seen") or b"")
    return marks.left_by(scenario["uid"], events).union(cold)


def finish(graph: Graph, files: ColdFiles) -> None:
    while graph.write(partial(_step, files)):
        pass


def _step(files: ColdFiles, tx: Tx) -> bool:
    """Says whether there is more to do. A scenario goes whole, so that none is seen in part."""
    persona = tx.lock()["persona"]
    if not persona.get("erasing"):
        if persona["writes"] == 1 and "signals" not in persona:  # taking the lock made it
            tx.run("forget/some", label="Persona", limit=1)
        return False
    if page := tx.run("read/ids_after", after=tx.rows.owner, limit=_SCENARIOS):
        ids = [row["id"] for row in page]
        for contents in tx.run("read/contents", ids=ids, segments=False):
            leave_marks(tx, marks_of(contents, files))
        tx.run("cold/empty", ids=ids)
        tx.run("forget/scenarios", ids=ids)
        return True
    for label in erasable_labels():
        if tx.run("forget/some", label=label, limit=_NODES)[0]["deleted"] == _NODES:
            return True
    for name in files.names(persona["shelf"]) if persona.get("shelf") else ():
        files.delete(name)
    tx.run("forget/some", label="Persona", limit=1)
    return False
