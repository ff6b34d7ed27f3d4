"""Turn the project, client and file that a query names into filters."""

from collections.abc import Callable

from affectgraph.graph import search
from affectgraph.graph.reads import Reads
from affectgraph.loaders.known_projects import KnownProjects
from affectgraph.model.scenarios import StoredPersona
from affectgraph.understand.names import Mention, client_in, file_in, projects_in


def take_names(
    reads: Reads, persona: Callable[[], StoredPersona], query: str
) -> tuple[str, dict[str, str]]:
    """Return the query without those names, and the filters. An unknown name stays in the query."""
    taken: dict[str, Mention] = {}
    if projects := projects_in(query):
        known = KnownProjects(persona().projects)
        for project in projects:
            if known.canonical(project.name) in known.stored:
                taken.setdefault("project", project)
    client = client_in(query)
    file = file_in(query)
    if client or file:
        stored = search.names(reads, client.name if client else None, file.name if file else None)
        if client and stored.client:
            taken["client"] = client
        if file and stored.file:
            taken["file"] = file
    for _, (start, end) in taken.values():
        query = query[:start] + " " * (end - start) + query[end:]
    return query, {kind: mention.name for kind, mention in taken.items()}
