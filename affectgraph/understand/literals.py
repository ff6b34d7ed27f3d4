"""Find what a query quotes word for word: an error, a commit's hash, a ticket or an order."""

import re

from affectgraph.model.text import terms
from affectgraph.model.tool_output import errors_in, lines_of

_MOST = 3
_LONGEST = 100
_SHORT_HASH = 7
_HASH = re.compile(r"(?=[a-f]{0,39}\d)(?=\d{0,39}[a-f])[0-9a-f]{7,40}")
_NUMBER = re.compile(
    rf"(?<![0-9A-Za-z_.-])({_HASH.pattern}|#\d{{2,12}}|[A-Z]{{1,10}}-?\d{{3,12}}|[A-Z]{{2,10}}-\d{{2}}|\d{{5,20}})(?![0-9A-Za-z_-])"
)
_QUOTED = re.compile(r"[`\"“「]([^`\"“”「」\n]{8,300})[`\"”」]")
_FROM_A_PROGRAM = re.compile(
    r"\S: |[\[\](){}<>=\\`\"]|\w[_/]\w|\n|Error|(?i:\berror|cannot|not found)"
)


def is_number(literal: str) -> bool:
    """Return whether a literal is a hash or a number, which must match as a whole word."""
    return bool(_NUMBER.fullmatch(literal))


def is_hash(literal: str) -> bool:
    """Return whether a literal is the start of a commit's hash."""
    return bool(_HASH.fullmatch(literal))


def is_pasted(query: str) -> bool:
    """Return whether a query is only a program's error message, or only a number."""
    return any(":" in line for line in errors_in(query)) or is_number(query.strip())


def literals_in(query: str) -> tuple[str, ...]:
    """Return the parts of a query that may stand word for word in a conversation."""
    text = query.strip()
    numbers = [one[:_SHORT_HASH] if is_hash(one) else one for one in _NUMBER.findall(text[:600])]
    if is_pasted(text) and not is_number(text):
        numbers = []
    whole = [*errors_in(text), *lines_of(text)] if _FROM_A_PROGRAM.search(text[:600]) else []
    quotes = [] if errors_in(text) else _QUOTED.findall(text[:600])
    phrases = (one[:_LONGEST].strip() for one in (*whole, *quotes))
    telling = [phrase for phrase in phrases if len(terms(phrase)) > 1]
    return tuple(dict.fromkeys([*telling[:_MOST], *numbers[:_MOST]]))
