"""Compact the local server, by copying its database into an empty one.

Neo4j never clears the pages that deleted data leaves, and its own compacting copy is not in the
Community edition. A copy made over Bolt holds only what is live.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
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
        with (
            server.replacing(while_serving=while_serving) as (source, target),
            _session(source.uri, server.password()) as old,
            _session(target.uri, server.password()) as new,
        ):
            _copy(old, new, advance)
    except (exceptions.Neo4jError, exceptions.DriverError) as error:
        raise StorageError(f"The copy failed, and the store is as it was: {error}") from error
    except OSError as error:
        raise StorageError(f"Cannot compact {server.folder}: {error}. Nothing is lost.") from error


@contextmanager
def _session(uri: str, password: str) -> Iterator[neo4j.Session]:
    options: dict[str, Any] = {"telemetry_disabled": True, "notifications_min_severity": "OFF"}
    with (
        neo4j.GraphDatabase.driver(uri, auth=("neo4j", password), **options) as driver,
        driver.session(database="neo4j", fetch_size=_ROWS) as session,
    ):
        yield session


def _copy(old: neo4j.Session, new: neo4j.Session, progress: Callable[[int, int], None]) -> None:
    """Copy the nodes, relationships, constraints and indexes, and check the counts."""

    def run(session: neo4j.Session, name: str, **parameters: Any) -> neo4j.Result:
        return session.run(cypher.query(name), parameters)

    (sizes,) = run(old, "compaction/sizes").data()
    total = sizes["nodes"] + sizes["relationships"]
    done = 0
    new_ids: dict[str, str] = {}
    for batch in _batches(run(old, "compaction/nodes")):
        progress(done, total)
        by_labels = defaultdict(list)
        for row in batch:  # a vector is kept in half the bytes of a list
            names = [name for name in row["values"] if name.startswith(_VECTOR)]
            row["vectors"] = [[name, row["values"].pop(name)] for name in names]
            by_labels[tuple(row["labels"])].append(row)
        for labels, rows in by_labels.items():
            added = run(new, "compaction/add_nodes", rows=rows, labels=list(labels))
            new_ids.update((record["old"], record["new"]) for record in added)
        done += len(batch)
    for batch in _batches(run(old, "compaction/relationships")):
        progress(done, total)
        ends = [row | {"start": new_ids[row["start"]], "end": new_ids[row["end"]]} for row in batch]
        run(new, "compaction/add_relationships", rows=ends).consume()
        done += len(batch)
    for schema in ("compaction/constraints", "compaction/indexes"):
        for statement in run(old, schema).value():
            new.run(statement).consume()
    run(new, "compaction/await_indexes").consume()
    if run(new, "compaction/sizes").data() != [sizes]:
        raise StorageError("The copy is not whole, so the store is left as it was.")
    progress(total, total)


def _batches(records: Iterable[neo4j.Record]) -> Iterator[list[dict[str, Any]]]:
    rows = map(dict, records)
    while batch := list(islice(rows, _ROWS)):
        yield batch
