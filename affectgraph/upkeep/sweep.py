"""Store current values for plain Cypher and dashboards. No read of ours depends on them."""

from datetime import datetime
from functools import partial

from affectgraph.affect.update import values_at
from affectgraph.graph.codec import unpack_mood
from affectgraph.graph.connection import Graph, Tx
from affectgraph.model.rules import DIMENSIONS, Rules

_BATCH = 1000
_EVERY_SECONDS = 3600


def sweep(graph: Graph, rules: Rules, now: datetime) -> int:
    """Returns how many nodes were written: those not swept within the hour."""
    seconds = now.timestamp()

    def batch(after: str, tx: Tx) -> tuple[int, str | None]:
        tx.lock()
        found = tx.run("affect/unswept", after=after, limit=_BATCH, stale=seconds - _EVERY_SECONDS)
        rows = []
        for row in found:
            if row["due"]:
                values = values_at(rules, unpack_mood(row["mood"]), seconds)
                plain: dict[str, float] = dict(zip(DIMENSIONS, values, strict=True))
                rows.append({"key": row["key"], "values": {"swept_at": seconds, **plain}})
        tx.save("affect/sweep", rows)
        return len(rows), found[-1]["key"] if len(found) >= _BATCH else None

    written, after = graph.write(partial(batch, graph.rows.owner))
    while after:
        more, after = graph.write(partial(batch, after))
        written += more
    return written
