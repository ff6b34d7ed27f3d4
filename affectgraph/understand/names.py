"""Find the words of a query that may name a project, a client or a file."""

import re
from typing import NamedTuple

from affectgraph.model.text import STOP_WORDS
from affectgraph.understand.prose import FILE_NAME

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


class Mention(NamedTuple):
    """A name, and the span of the query that gives it."""

    name: str
    span: tuple[int, int]


def projects_in(query: str) -> list[Mention]:
    """List the words of a query that may name a project."""
    matches = (match for pattern in _PROJECT for match in pattern.finditer(query))
    return [Mention(m["name"], m.span()) for m in matches if m["name"].lower() not in STOP_WORDS]


def client_in(query: str) -> Mention | None:
    """Return the client that a query names, if any."""
    match = _CLIENT.search(query)
    return match and Mention(_CLIENTS[(match["name"] or match["first"]).lower()], match.span())


def file_in(query: str) -> Mention | None:
    """Return the file that a query says was worked on, if any."""
    match = _TOUCHED.search(query)
    return match and Mention(match["name"], match.span())
