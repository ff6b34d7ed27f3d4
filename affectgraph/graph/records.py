"""What outlives a user: the record of erasures, and the revoked tokens. Neither holds any text."""

import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Reads
from affectgraph.model.messages import digest
from affectgraph.model.results import Erasure, ErasureKind

Records = Mapping[str, Sequence[Any]]
"""Nodes' properties, by kind."""

_NO_RECORDS: Records = {"erasures": [], "revocations": [], "marks": []}
_BATCH = 10_000


def note_erasure(ledger: Ledger, kind: ErasureKind, scenario_id: str | None, count: int) -> None:
    """Record an erasure, with hashes in place of the user's name and the scenario's id."""
    owner = ledger.reads.rows.owner
    row = {
        "ag_key": f"{owner}{kind}:{uuid.uuid4().hex}",
        "at": datetime.now(UTC).timestamp(),
        "kind": kind,
        "user_hash": owner,
        "scenario_hash": scenario_id and digest(scenario_id),
        "scenarios": count,
    }
    ledger.tx.run("records/add", 0, **{**_NO_RECORDS, "erasures": [row]})


def erasures(reads: Reads, limit: int, *, everyone: bool) -> list[Erasure]:
    """Return the latest erasures, of this user or of everyone."""
    rows = reads.run("records/erasures", prefix="" if everyone else reads.rows.owner, limit=limit)
    return [Erasure.model_validate(row["erasure"]) for row in rows]


def revoke(reads: Reads, token_id: str) -> None:
    """Record that a token is revoked."""
    add(reads, {"revocations": [{"ag_key": token_id, "at": datetime.now(UTC).timestamp()}]})


def has_ended(reads: Reads, token_id: str, issued_at: float | None) -> bool:
    """Return whether a token was revoked, or was issued before its user was erased.

    `issued_at` is None for a token that is not bound to the user of `reads`.
    """
    (row,) = reads.run("records/ended", id=token_id)
    outlived = issued_at is not None and issued_at <= (row["erased_at"] or -1)
    return bool(row["revoked"] or outlived)


def everything(reads: Reads) -> Records:
    """Return all records, and the tombstones too, as an erased user has no export to hold them."""
    return reads.run("records/all")[0]


def add(reads: Reads, records: Records) -> None:
    """Store records, as from a backup, in batches."""
    for kind in _NO_RECORDS.keys() & records.keys():
        for start in range(0, len(records[kind]), _BATCH):
            some = records[kind][start : start + _BATCH]
            reads.run("records/add", write=True, **{**_NO_RECORDS, kind: some})
