"""Find the project, client and file that a query names."""

import re
from collections.abc import Callable

from affectgraph.graph import search
from affectgraph.graph.reads import Reads
from affectgraph.loaders.known_projects import KnownProjects
from affectgraph.model.prose import FILE_NAME
from affectgraph.model.scenarios import StoredPersona
from affectgraph.model.terms import STOP_WORDS

_CLIENTS = {"claude code": "claude-code", "codex": "codex", "chatgpt": "chatgpt", "pi": "pi"}
_CLIENTS |= {"claude-code": "claude-code", "claude.ai": "claude.ai"}
_NAME = r"(?P<name>[A-Za-z0-9][\w.-]{0,80}[A-Za-z0-9])"
_PROJECT = (
    re.compile(
        rf"(?:\b(?:in|on|for|from) )?(?:the |my |our )?{_NAME} ?(?:project|repo\w*|项目|專案)", re.A
    ),
    re.compile(
        rf"(?:\b(?:in|on|for|from|with) (?:project |repo )?|[在] ?){_NAME}(?: ?[里中上])?", re.A
    ),
)
_CLIENT = re.compile(
    rf"(?:\b(?:in|with|using|from) |[用和跟在] ?)(?P<name>{'|'.join(map(re.escape, _CLIENTS))})\b"
    rf"|\b(?P<first>{'|'.join(map(re.escape, _CLIENTS))})(?= (?:sessions?|chats?|conversations?))",
    re.IGNORECASE | re.ASCII,
)
_TOUCHED = re.compile(
    rf"(?:\b(?:touch|edit|chang|modif|wr[io]te|work)\w*(?: on| to| the file)? |(?:[改动動]|[编編][辑輯])[过過了]? ?)"
    rf"`?(?P<name>{FILE_NAME.pattern})`?",
    re.ASCII,
)


def take_names(
    reads: Reads, persona: Callable[[], StoredPersona], query: str
) -> tuple[str, dict[str, str]]:
    """The query without them, and the filters. A name that the memory lacks stays in the topic."""
    taken: dict[str, tuple[re.Match[str], str]] = {}
    if touched := _TOUCHED.search(query):
        taken["file"] = touched, touched["name"]
    projects = [m for pattern in _PROJECT for m in pattern.finditer(query)]
    projects = [m for m in projects if m["name"].lower() not in STOP_WORDS]
    spoken = _CLIENT.search(query)
    client = spoken and _CLIENTS[(spoken["name"] or spoken["first"]).lower()]
    stored = KnownProjects(persona().projects if projects else {})
    for match in projects:
        meant = stored.canonical(match["name"])
        if meant in stored.stored:
            taken.setdefault("project", (match, match["name"]))
    if client or touched:
        known = search.names(reads, client, touched and touched["name"])
        if spoken and client and known.client:
            taken["client"] = spoken, client
        if not known.file:
            taken.pop("file", None)
    for match, _ in taken.values():
        query = query[: match.start()] + " " * len(match[0]) + query[match.end() :]
    return query, {kind: name for kind, (_, name) in taken.items()}
