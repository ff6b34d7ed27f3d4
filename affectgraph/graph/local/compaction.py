"""Compact the local server, by copying its database into an empty one.

Neo4j never clears the pages that deleted data leaves, and its own compacting copy is not in the
Community edition. A copy made over Bolt holds only what is live.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import neo4j
from neo4j import exceptions

from affectgraph import cypher
from affectgraph.errors import StorageError
from affectgraph.graph.local.server import LocalServer, WrittenMeanwhileError

_ROWS = 500
_VECTOR = "ag_vector_"


def compact(
    server: LocalServer, progress: Callable[[str, int, int], None], *, while_serving: bool = False
) -> None:
    """Replace the server's files with ones that hold only what is live.

    If it is `while_serving`, other processes go on, and a write of theirs ends the attempt.
    """
    if not server.folder.is_dir():
        return
    before = server.last_commit()

    def advance(done: int, total: int) -> None:
        server.touch()
        if while_serving and server.last_commit() != before:
            raise WrittenMeanwhileError
        progress("Copying the store", done, total)

    try:
        with server.replacing(while_serving=while_serving) as (source, target):
            _copy_between(source.uri, target.uri, server.password(), advance)
    except OSError as error:
        raise StorageError(f"Cannot compact {server.folder}: {error}. Nothing is lost.") from error


def _copy_between(
    source: str, target: str, password: str, progress: Callable[[int, int], None]
) -> None:
    options: dict[str, Any] = {"telemetry_disabled": True, "notifications_min_severity": "OFF"}
    try:
        with (
            neo4j.GraphDatabase.driver(source, auth=("neo4j", password), **options) as old_driver,
            neo4j.GraphDatabase.driver(target, auth=("neo4j", password), **options) as new_driver,
            old_driver.session(database="neo4j", fetch_size=_ROWS) as old,
            new_driver.session(database="neo4j") as new,
        ):
            _copy(old, new, progress)
    except (exceptions.Neo4jError, exceptions.DriverError) as error:
        raise StorageError(f"The copy failed, and the store is as it was: {error}") from error


def _copy(old: neo4j.Session, new: neo4j.Session, progress: Callable[[int, int], None]) -> None:
    def run(session: neo4j.Session, name: str, **parameters: Any) -> neo4j.Result:
        return session.run(cypher.query(name), parameters)

    (sizes,) = run(old, "compaction/sizes").data()
    total, done = sizes["nodes"] + sizes["relationships"], 0
    new_ids: dict[str, str] = {}
    for batch in _batches(run(old, "compaction/nodes")):
        progress(done, total)
        for rows in _by(batch, "labels"):
            for row in rows:  # a vector is kept in half the bytes of a list
                names = [name for name in row["values"] if name.startswith(_VECTOR)]
                row["vectors"] = [[name, row["values"].pop(name)] for name in names]
            added = run(new, "compaction/add_nodes", rows=rows, labels=rows[0]["labels"])
            new_ids.update((record["old"], record["new"]) for record in added)
        done += len(batch)
    for batch in _batches(run(old, "compaction/relationships")):
        progress(done, total)
        ends = [row | {"start": new_ids[row["start"]], "end": new_ids[row["end"]]} for row in batch]
        run(new, "compaction/add_relationships", rows=ends).consume()
        done += len(batch)
    for statement in [
        *run(old, "compaction/constraints").value(),
        *run(old, "compaction/indexes").value(),
    ]:
        new.run(statement).consume()
    run(new, "compaction/await_indexes").consume()
    if run(new, "compaction/sizes").data() != [sizes]:
        raise StorageError("The copy is not whole, so the store is left as it was.")
    progress(total, total)


def _batches(records: Iterable[neo4j.Record]) -> Iterator[list[dict[str, Any]]]:
    rows = map(dict, records)
    while batch := list(islice(rows, _ROWS)):
        yield batch


def _by(rows: list[dict[str, Any]], key: str) -> Iterable[list[dict[str, Any]]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key])].append(row)
    return groups.values()
