"""Change one value in JSON that may hold comments, and leave every other character as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Key = str | int
_TOKEN = re.compile(
    r'"(?:[^"\\\n]|\\.)*"|//[^\r\n]*|/\*.*?(?:\*/|\Z)|[\[\]{},:]|[^\s\[\]{},:"/]+|\S', re.S
)


class _Member(NamedTuple):
    """One item of a list or object. `start` is at its key, if any; `comma` is the one after it."""

    key: Key
    start: int
    value: int
    end: int
    comma: int | None


def _tokens(text: str, start: int = 0) -> list[re.Match[str]]:
    """Return the tokens from `start` on, without the comments."""
    return [t for t in _TOKEN.finditer(text, start) if not (t[0][0] == "/" and len(t[0]) > 1)]


def loads(text: str) -> Any:
    """Parse JSON with comments and trailing commas. Raises ValueError, which names the line."""
    plain = list(re.sub(r"[^\n]", " ", text))
    tokens = _tokens(text)
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        closes = after and after[0] in "]}" and before and before[0] not in "[{,"
        if not (token[0] == "," and closes):
            plain[token.start() : token.end()] = token[0]
    return json.loads("".join(plain))


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """Return the items of the list or object that opens at `opening`, and where it closes."""
    members = list[_Member]()
    own = list[re.Match[str]]()
    depth = 0
    for token in _tokens(text, opening + 1):
        if depth or token[0] not in ",]}":
            depth += (token[0] in "[{") - (token[0] in "]}")
            own.append(token)
            continue
        if own:
            named = text[opening] == "{"
            key = json.loads(own[0][0]) if named else len(members)
            comma = token.start() if token[0] == "," else None
            value = own[2] if named else own[0]  # after the key and the colon
            members.append(_Member(key, own[0].start(), value.start(), own[-1].end(), comma))
        if token[0] != ",":
            return members, token.start()
        own = []
    raise ValueError("It is cut off.")


def _opening(text: str, path: Sequence[Key]) -> int:
    """Return where the value at `path` begins."""
    at = _tokens(text)[0].start()
    for key in path:
        at = {member.key: member.value for member in _members(text, at)[0]}[key]
    return at


def _indent_at(text: str, place: int) -> str:
    line = text[:place].rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip(" \t"))]


def put(text: str, path: Sequence[Key], value: Any) -> str:
    """Replace the value at `path`, or add it as the last of its list or object."""
    opening = _opening(text, path[:-1])
    members, closing = _members(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    outer = _indent_at(text, opening)
    first_indent = re.search(r'\n([ \t]+)"', text)
    step = first_indent[1] if first_indent else "  "
    on_lines = not members or "\n" in text[opening:closing]
    indent = _indent_at(text, members[-1].start) if members else outer + step
    written = json.dumps(value, indent=step if on_lines else None, ensure_ascii=False)
    written = written.replace("\n", newline + indent)
    if same := [member for member in members if member.key == path[-1]]:
        return text[: same[-1].value] + written + text[same[-1].end :]
    name = f"{json.dumps(path[-1])}: " if isinstance(path[-1], str) else ""
    added = (newline + indent if on_lines else " ") + name + written
    end = len(text[:closing].rstrip())
    if not members:
        line_break = "" if "\n" in text[end:closing] else newline + outer
        return text[:end] + added + line_break + text[end:]
    last = members[-1]
    if last.comma is not None:
        return f"{text[:end]}{added},{text[end:]}"
    return f"{text[: last.end]},{text[last.end : end]}{added}{text[end:]}"


def drop(text: str, path: Sequence[Key]) -> str:
    """Remove the value at `path`, which exactly undoes a `put` that added it."""
    opening = _opening(text, path[:-1])
    members, closing = _members(text, opening)
    place = {member.key: place for place, member in enumerate(members)}[path[-1]]
    member = members[place]
    before, after = text[: member.start], text[member.end :]
    if member.comma is not None:
        after = text[member.end : member.comma] + text[member.comma + 1 :]
    elif place and (comma := members[place - 1].comma) is not None:
        before = before[:comma] + before[comma + 1 :]
    if not (text[opening + 1 : member.start] + text[member.end : closing]).strip():
        return text[: opening + 1] + text[closing:]
    ends_its_line = re.match(r"[ \t]*\r?\n", after)
    in_a_comment = (
        "//" in before.rstrip().rpartition("\n")[2] and "\n" in before[len(before.rstrip()) :]
    )
    return (before if in_a_comment and not ends_its_line else before.rstrip()) + after
