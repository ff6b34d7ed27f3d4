"""The stored format's version, and the migrations that reach it."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from neo4j.exceptions import ClientError

from affectgraph import cypher
from affectgraph.errors import StorageError
from affectgraph.graph import codec

Execute = Callable[..., list[dict[str, Any]]]
"""Runs one statement, with parameters, in a transaction of its own."""

OLDEST_NEO4J = (2026, 1)
FORMAT = len(cypher.migrations())


def check_server(agent: str) -> None:
    """Raise if Neo4j is too old. Aura has version numbers of its own, and is always current."""
    found = re.search(r"(\d{1,4})\.(\d{1,4})", agent)
    if "aura" not in agent.lower() and found and (int(found[1]), int(found[2])) < OLDEST_NEO4J:
        raise StorageError(
            f"The server is {agent}, and affectgraph needs Neo4j {OLDEST_NEO4J[0]}."
            f"{OLDEST_NEO4J[1]:02} or later. Upgrade it, or unset AFFECTGRAPH_NEO4J_URI."
        )


def migrate(execute: Execute, steps: Sequence[Sequence[str]]) -> tuple[str, set[int]]:
    """Bring the store to format `len(steps)`. Returns its identity and its vector widths.

    A step is run again if it was cut off or another process runs it too, so it must be repeatable.
    """
    found = execute(cypher.query("schema/version"))
    version = found[0]["version"] if found else 0
    if version > len(steps):
        raise StorageError(
            f"The store has format {version}, and this affectgraph reads up to format "
            f"{len(steps)}. It was written by a newer release: upgrade affectgraph."
        )
    for reached, step in enumerate(steps[version:], version + 1):
        _apply(execute, [*codec.constraints(), *step], reached, [])
    (store,) = found if version == len(steps) else execute(cypher.query("schema/version"))
    return store["identity"], set(store["widths"])


def add_width(execute: Execute, width: int) -> None:
    """Create the vector indexes for one width."""
    _apply(execute, cypher.statements(cypher.query("schema/vector_indexes", width)), 0, [width])


def _apply(execute: Execute, statements: Sequence[str], version: int, widths: list[int]) -> None:
    """Run schema statements, wait for the indexes, and record the format and widths reached."""
    for statement in statements:
        try:
            execute(statement)
        except ClientError as error:
            # A server that is killed while it makes a constraint keeps that constraint's index.
            constraint = re.search(r"CREATE CONSTRAINT (\w+)", statement)
            if not (constraint and (error.code or "").endswith("AlreadyExists")):
                raise
            execute(cypher.query("schema/drop_index"), name=constraint[1])
            execute(statement)
    names = [row["name"] for row in execute(cypher.query("schema/indexes"))]
    execute(cypher.query("schema/await_index"), names=names)
    execute(cypher.query("schema/set_version"), version=version, widths=widths)
