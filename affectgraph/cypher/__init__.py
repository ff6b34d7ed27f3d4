"""Every query, as a named file, in a folder named after the module of `graph/` that runs it.

Each is given `$user` and `$owner`, the user's key prefix. All keys start with `$owner`, and the
properties that are matched on start with `ag_`, so that no query can meet another user's nodes
or another application's. Times are epoch seconds.

A composite index only gives its order to an ORDER BY that names its first key too, though that
key is fixed. Without it, a LIMIT reads all of the user's entries.

A FILTER or an AND on a parameter may not spare the search beside it. A CASE does.

Cypher cannot take an index's name as a parameter, so `WIDTH` in a query stands for the width of
the user's vectors. It is the only thing ever pasted in, and it is an integer.
"""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


@cache
def query(name: str, width: int = 0) -> str:
    """Load a named query. `a+b` joins two writes in one round trip, over `$rows0` and `$rows1`."""
    if "+" in name:
        bodies = (query(part, width).partition("CYPHER 25")[2] for part in name.split("+"))
        steps = (body.replace("$rows", f"$rows{i}") for i, body in enumerate(bodies))
        return "CYPHER 25\n" + "".join(f"CALL () {{{step}}}\n" for step in steps)
    return (FOLDER / f"{name}.cypher").read_text("utf-8").replace("WIDTH", str(int(width)))


def migrations() -> list[list[str]]:
    """Return the statements that take a store to format 1, then to format 2, and so on."""
    files = sorted((FOLDER / "migrations").glob("*.cypher"))
    return [statements(file.read_text("utf-8")) for file in files]


def statements(script: str) -> list[str]:
    """Split a script into its statements."""
    return [part.strip() for part in script.split(";\n") if part.strip()]
