"""A throwaway memory on a server of its own, for the demo, evaluations and benchmarks."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from affectgraph.graph.local import local_server
from affectgraph.memory import Memory
from affectgraph.settings import load_settings


@contextmanager
def scratch_memory(user: str, **changes: Any) -> Iterator[Memory]:
    """Open a memory in a temporary home, whatever home or server the settings name."""
    with tempfile.TemporaryDirectory(prefix="affectgraph-") as home:
        apart = {"home": Path(home), "neo4j_uri": None, "cold_url": None, "retention_days": None}
        settings = load_settings(**changes).model_copy(update=apart)
        try:
            with Memory(user, settings=settings) as memory:
                yield memory
        finally:
            local_server(settings).stop()
