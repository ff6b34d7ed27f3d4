"""A private Neo4j server that needs no Docker and no Java installation."""

from typing import TYPE_CHECKING

from affectgraph.graph.local.server import LocalServer

if TYPE_CHECKING:  # the watcher process imports this package, and stays small without pydantic
    from affectgraph.settings import Settings


def local_server(settings: "Settings") -> LocalServer:
    """Return the local server that the settings describe. It is not started."""
    return LocalServer(
        settings.home,
        settings.cache,
        settings.maven_mirror,
        settings.idle_minutes,
        settings.heap_mb,
        settings.page_cache_mb,
        settings.short_lived,
    )
