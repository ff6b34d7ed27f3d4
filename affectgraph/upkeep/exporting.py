"""Write all of a user, hot and cold, to one file."""

import gzip
from collections.abc import Iterator, Sequence
from pathlib import Path

from affectgraph.errors import StorageError
from affectgraph.graph import erasure, lessons
from affectgraph.graph.codec import pack_mood
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Reads
from affectgraph.model.bundles import Bundle
from affectgraph.model.files import replacing
from affectgraph.model.runtime import Flushed
from affectgraph.upkeep.export_format import ExportedDomain, Header, write_export
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_PAGE = 25


def export(writes: Writes, flushed: Flushed, path: Path) -> int:
    """Export a user under their lock, so that the file shows one moment. Count the scenarios."""
    if flushed.pending:
        raise StorageError(
            f"The export would lack {flushed.pending:,} writes. {flushed.failures[0]}"
        )

    def work(writer: Writer) -> int:
        ledger = writer.ledger
        ids = [node.scenario.id for node in ledger.reads.all_nodes()]
        with replacing(path, durable=True) as file:
            if path.suffix == ".gz":
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
                    write_export(zipped, _header(ledger), _bundles(ledger.reads, ids))
            else:
                write_export(file, _header(ledger), _bundles(ledger.reads, ids))
        erasure.drop_if_empty(ledger)
        return len(ids)

    try:
        return writes.transact([], work)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}.") from error


def _header(ledger: Ledger) -> Header:
    reads = ledger.reads
    teachings, notes = lessons.taught(reads)
    return Header(
        user=reads.user,
        domains=[
            ExportedDomain(**dict(found.domain), mood=pack_mood(found.mood), related=found.related)
            for found in reads.domains()
        ],
        events=reads.loose_events(),
        teachings=tuple(teaching for teaching in teachings if teaching.is_outright),
        notes=tuple(notes),
        forgotten=erasure.all_tombstones(reads),
        **{name: value for name, value in ledger.persona if name in Header.model_fields},
    )


def _bundles(reads: Reads, ids: Sequence[str]) -> Iterator[Bundle]:
    for start in range(0, len(ids), _PAGE):
        page = ids[start : start + _PAGE]
        log = reads.log_of(page)
        for bundle in reads.bundles(page):
            yield bundle.model_copy(update={"log": log[bundle.scenario.id]})
