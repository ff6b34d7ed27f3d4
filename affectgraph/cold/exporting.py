"""Write all of a user, hot and cold, to one file."""

import gzip
import os
import uuid
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from affectgraph.cold.export_format import ExportedDomain, Header, Line, write_export
from affectgraph.cold.tier import Tier
from affectgraph.errors import StorageError
from affectgraph.graph.codec import inflate
from affectgraph.graph.connection import Tx
from affectgraph.model.events import Event
from affectgraph.model.signals import LogEntry
from affectgraph.writing.ledger import Ledger
from affectgraph.writing.service import Writes
from affectgraph.writing.writer import Writer

_PAGE = 25


def export(writes: Writes, tier: Tier, path: Path) -> int:
    """Returns how many scenarios. It holds the user's lock, so the file shows one moment."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")

    def work(writer: Writer) -> int:
        ledger, written = writer.ledger, list[str]()
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            lines = _lines(ledger.tx, tier, written)
            if path.suffix == ".gz":
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
                    write_export(zipped, _header(ledger), lines)
            else:
                write_export(file, _header(ledger), lines)
            file.flush()
            os.fsync(file.fileno())
        return len(written)

    try:
        count = writes.transact([], work)
        draft.replace(path)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.parent.is_dir():
            draft.unlink(missing_ok=True)
    return count


def _header(ledger: Ledger) -> Header:
    tx, persona = ledger.tx, ledger.persona
    (loose,) = tx.run("export/loose")
    return Header(
        user=tx.rows.user,
        encoder=persona.encoder,
        width=persona.width,
        type_domains=persona.type_domains,
        domains=[
            ExportedDomain(**row["domain"], related=dict(row["related"]))
            for row in tx.run("read/domains")
        ],
        events=[inflate(Event, row) for row in loose["events"]],
        forgotten=loose["forgotten"],
        boundaries=persona.boundaries,
    )


def _lines(tx: Tx, tier: Tier, written: list[str]) -> Iterator[Line]:
    after = tx.rows.owner
    while page := tx.run("read/ids_after", after=after, limit=_PAGE):
        after, ids = page[-1]["key"], [row["id"] for row in page]
        log = defaultdict(list)
        for row in tx.run("export/log", prefixes=[tx.rows.log_prefix(i) for i in ids]):
            log[row["entry"]["scenario_id"]].append(inflate(LogEntry, row["entry"]))
        for contents in tx.run("read/contents", ids=ids, segments=True):
            bundle = tier.whole(contents)
            written.append(bundle.scenario.id)
            yield Line(scenario=bundle.model_copy(update={"log": log[bundle.scenario.id]}))
