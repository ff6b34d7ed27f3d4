"""Commands for people who know Neo4j."""

import json
import sys
from typing import Annotated

import typer

from affectgraph.cli.common import Run, command

app = typer.Typer()


@command(app)
def cypher(
    run: Run,
    query: Annotated[str, typer.Argument(help="The query, or - to read it from stdin.")],
    write: bool = typer.Option(False, "--write", help="Allow it to change the graph."),
) -> None:
    """Run a Cypher query on the whole store. `$user` is the user's name."""
    text = sys.stdin.read() if query == "-" else query
    run.parts.writes.jobs.finish()
    rows = run.parts.engine.database.run_plain(text, {"user": run.memory.user}, write=write)
    cells = (
        [
            one if isinstance(one, str) else json.dumps(one, ensure_ascii=False)
            for one in row.values()
        ]
        for row in rows
    )
    run.table(rows, list(rows[0]) if rows else ["no rows"], cells)
