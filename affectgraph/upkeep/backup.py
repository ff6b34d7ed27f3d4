"""Back up the whole store while it serves, and restore it: a zip of each user's export."""

import json
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from affectgraph.errors import FormatError, NotFoundError, StorageError
from affectgraph.graph import records
from affectgraph.graph.reads import Reads
from affectgraph.model.base import Record
from affectgraph.model.files import replacing
from affectgraph.model.limits import MAX_EXPANSION
from affectgraph.model.messages import digest
from affectgraph.model.results import BackupReport
from affectgraph.model.runtime import Flushed
from affectgraph.upkeep import erasure_record, exporting
from affectgraph.upkeep.export_format import read_header
from affectgraph.upkeep.merging import Merge
from affectgraph.write.jobs import Progress, quiet
from affectgraph.write.writes import Writes

_MANIFEST = "manifest.json"
_VERSION = 1
_NO_LIMIT = 2**31


class _UserExport(Record):
    at: datetime
    scenarios: int


class _Manifest(Record):
    """A backup's contents. `users` is by the hash of each name, which also names the export."""

    format: Literal["affectgraph-backup"] = "affectgraph-backup"
    version: int = _VERSION
    users: dict[str, _UserExport]
    records: dict[str, list[dict[str, Any]]]


def _member(user_hash: str) -> str:
    return f"users/{user_hash}.jsonl.gz"


def back_up(
    own: Writes,
    writes_for: Callable[[str], Writes],
    catch_up: Callable[[str], Flushed],
    path: Path,
    home: Path,
    progress: Progress,
) -> BackupReport:
    """Export each user as of one moment. One who erases something meanwhile is exported again."""
    reads = own.store.reads
    entries: dict[str, _UserExport] = {}
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".affectgraph-") as folder:
            waiting = reads.users()
            while waiting:
                for number, user in enumerate(waiting):
                    progress("Backing up users", number, len(waiting))
                    at, file = datetime.now(UTC), Path(folder, f"{digest(user)}.gz")
                    count = exporting.export(writes_for(user), catch_up(user), file)
                    entries[digest(user)] = _UserExport(at=at, scenarios=count)
                erased = _erased_after_export(reads, entries)
                users = {digest(user): user for user in reads.users()}
                entries = {name: entry for name, entry in entries.items() if name in users}
                waiting = [users[name] for name in erased & users.keys()]
            manifest = _Manifest(users=entries, records=dict(records.everything(reads)))
            with replacing(path, durable=True) as out, zipfile.ZipFile(out, "w") as archive:
                archive.writestr(_MANIFEST, manifest.model_dump_json(), zipfile.ZIP_DEFLATED)
                for name in entries:
                    archive.write(Path(folder, f"{name}.gz"), _member(name))
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}.") from error
    erasure_record.keep_beside(path, own.store, home)
    return BackupReport(users=len(entries), scenarios=sum(e.scenarios for e in entries.values()))


def restore(
    own: Writes, writes_for: Callable[[str], Writes], path: Path, home: Path, progress: Progress
) -> BackupReport:
    """Merge a backup into the store, once all of the file has been checked. It can be run again."""
    with _unpacked(path) as (manifest, files):
        headers = {name: read_header(file) for name, file in files.items()}
        for record in erasure_record.beside(path):
            records.add(own.store.reads, _missing_records(manifest, record))
        gone = _erased_after_export(own.store.reads, manifest.users, "user")
        records.add(own.store.reads, manifest.records | {"marks": []})
        scenarios = 0
        kept = sorted(files.keys() - gone)
        for number, name in enumerate(kept):
            progress("Restoring users", number, len(kept))
            merge = Merge(writes_for(headers[name].user), headers[name], files[name], revive=False)
            merge.run(quiet)
            scenarios += merge.counts["scenarios"]
        records.add(own.store.reads, {"marks": manifest.records.get("marks", [])})
    erasure_record.keep_beside(path, own.store, home)
    return BackupReport(users=len(kept), scenarios=scenarios, erased_since=len(gone))


def _erased_after_export(reads: Reads, entries: dict[str, _UserExport], kind: str = "") -> set[str]:
    """Return the hashes of the users with an erasure, perhaps of one kind, after their export."""
    return {
        one.user_hash
        for one in records.erasures(reads, _NO_LIMIT, everyone=True)
        if kind in ("", one.kind) and one.user_hash in entries
        if one.at > entries[one.user_hash].at
    }


def _missing_records(manifest: _Manifest, record: erasure_record.ErasureRecord) -> records.Records:
    """Return what a record adds to a backup, for the users who were backed up before it."""
    users = tuple(name for name, entry in manifest.users.items() if entry.at < record.at)
    known = {row["ag_key"] for rows in manifest.records.values() for row in rows}
    return {
        kind: [
            row
            for row in rows
            if row["ag_key"] not in known
            if kind == "revocations" or row["ag_key"].startswith(users)
        ]
        for kind, rows in record.records.items()
    }


@contextmanager
def _unpacked(path: Path) -> Iterator[tuple[_Manifest, dict[str, Path]]]:
    """Yield a backup's manifest, and each user's export as a temporary file."""
    if not path.is_file():
        raise NotFoundError(f"There is no file {path}.")
    with tempfile.TemporaryDirectory(prefix="affectgraph-") as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(m.file_size for m in archive.filelist) > MAX_EXPANSION * path.stat().st_size:
                    raise FormatError(f"{path} expands past the limit.")
                given = json.loads(archive.read(_MANIFEST))
                if given["version"] > _VERSION:
                    raise FormatError(f"{path} is from a newer release: upgrade affectgraph.")
                manifest = _Manifest.model_validate(given)
                files = {n: Path(archive.extract(_member(n), folder)) for n in manifest.users}
        except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError):
            raise FormatError(
                f"{path} is no backup, or is damaged or cut off. `import` reads one user's export."
            ) from None
        yield manifest, files
