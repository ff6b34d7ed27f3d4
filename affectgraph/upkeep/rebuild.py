"""Work out every state again, by replaying the log in time order."""

from collections.abc import Iterator

from affectgraph.affect.persona import baselines
from affectgraph.affect.replay import States
from affectgraph.affect.update import at_rest
from affectgraph.graph.codec import inflate
from affectgraph.graph.connection import Tx
from affectgraph.model.signals import LogEntry, domain_node
from affectgraph.writing.ledger import Ledger

_PAGE = 2000


def log_pages(tx: Tx) -> Iterator[list[LogEntry]]:
    at, number = -1.0, -1
    while rows := tx.run("affect/log_page", at=at, number=number, limit=_PAGE):
        yield [inflate(LogEntry, row["entry"]) for row in rows]
        at, number = rows[-1]["entry"]["at"], rows[-1]["entry"]["number"]


def replay(ledger: Ledger) -> int:
    """Returns how many entries were replayed. Each reaches whom it reached when it was written."""
    tx, count = ledger.tx, 0
    states = ledger.states = States(ledger.rules)
    for page in log_pages(tx):
        changed = [new for old in page if (new := states.apply(old)).moved != old.moved]
        tx.save("write/save_signals", [tx.rows.entry(entry) for entry in changed])
        count += len(page)
    resting = at_rest(baselines(ledger.rules, 0, 0))
    for name in ledger.domains:
        states.moods.setdefault(domain_node(name), resting)
    ledger.change_persona(stale=False)
    ledger.save_states(states.moods)
    return count
