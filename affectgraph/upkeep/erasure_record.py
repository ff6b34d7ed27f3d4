"""Keep a record of erasures beside the backups, so that restoring one does not undo them.

The record holds hashes and times, and no text. Each store writes a file of its own.
"""

import json
import logging
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from affectgraph import hook_files
from affectgraph.errors import FormatError
from affectgraph.graph import records
from affectgraph.graph.store import Store
from affectgraph.model.base import Record
from affectgraph.model.files import replacing
from affectgraph.model.messages import digest

_FOLDERS = "backups.json"
_PREFIX = "affectgraph-erasures-"


class ErasureRecord(Record):
    """What a store had erased and revoked by the time `at`."""

    at: datetime
    records: dict[str, list[dict[str, Any]]]


def keep_beside(backup: Path, store: Store, home: Path) -> None:
    """Write the record beside a backup, now and after each later erasure."""
    noted, name = hook_files.read(home / _FOLDERS), store.database.identity
    noted[name] = list(dict.fromkeys([*noted.get(name, ()), str(backup.absolute().parent)]))
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    hook_files.write(home / _FOLDERS, noted)
    update(store, home)


def update(store: Store, home: Path) -> None:
    """Write the record anew in each folder that this store was backed up to."""
    identity = store.database.identity
    noted = map(Path, hook_files.read(home / _FOLDERS).get(identity, ()))
    folders = [folder for folder in noted if folder.is_dir()]
    if not folders:
        return
    record = ErasureRecord(at=datetime.now(UTC), records=dict(records.everything(store.reads)))
    for folder in folders:
        try:
            with replacing(folder / f"{_PREFIX}{digest(identity)[:8]}.json", durable=True) as file:
                file.write(record.model_dump_json().encode())
        except OSError as error:
            logging.getLogger("affectgraph").warning(
                "The record of erasures in %s is out of date: %s.", folder, error.strerror
            )


def beside(backup: Path) -> list[ErasureRecord]:
    """Read the records that lie beside a backup."""
    found = []
    for path in sorted(backup.absolute().parent.glob(f"{_PREFIX}*.json")):
        try:
            found.append(ErasureRecord.model_validate(json.loads(path.read_bytes())))
        except (OSError, ValueError):
            raise FormatError(
                f"{path} is damaged, so what was erased since the backup is not known. Put it "
                "back, or delete it and erase those things again after restoring."
            ) from None
    return found
