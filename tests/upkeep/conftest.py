import gzip

import pytest

from affectgraph import Memory
from tests.helpers import small_history


@pytest.fixture
def shelf(tmp_path):
    return tmp_path / "cold files"


@pytest.fixture
def history(memory, server, shelf, tmp_path):
    with Memory(memory.user, settings=server | {"cold_url": str(shelf)}) as own:
        yield small_history(own, tmp_path)


@pytest.fixture
def traces(cypher, shelf):
    """All that is stored for a user, hot and cold, as one text."""

    def read(user):
        nodes = cypher("MATCH (n {ag_user: $user}) RETURN properties(n) AS n", user=user)
        files = (gzip.decompress(path.read_bytes()).decode() for path in shelf.rglob("*.gz"))
        return "".join([*map(str, nodes), *files])

    return read
