"""OpenCode's sessions: its database, `opencode.db`, or what `opencode export` prints."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from affectgraph.errors import FormatError
from affectgraph.loaders import authors
from affectgraph.loaders.base import (
    CodingAgent,
    Context,
    Item,
    as_dict,
    as_list,
    as_text,
    require_dict,
    target_of,
)
from affectgraph.model.messages import Message, digest

_ROWS = """
SELECT s.id, s.parent_id, s.directory, s.title, s.version,
  m.id, m.time_created, m.data, p.id, p.data
FROM session s JOIN message m ON m.session_id = s.id LEFT JOIN part p ON p.message_id = m.id
WHERE {} ORDER BY s.time_created, s.id, m.time_created, m.id, p.id
"""
_SESSION = ("id", "parentID", "directory", "title", "version")
_REJECTED, _FEEDBACK = "The user rejected permission", "with the following feedback:"


def rows(path: Path, session: str | None = None, since: int = 0) -> Iterator[Item]:
    """Each message in the shape of an export: of all sessions, or of one from a time on."""
    query = _ROWS.format("s.id = :session AND m.time_created >= :since" if session else "1")
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            found = database.execute(query, {"session": session, "since": since})
            for number, (row, own) in enumerate(groupby(found, lambda row: row[:8]), 1):
                parts = [_json(data) | {"id": name} for *_, name, data in own if name]
                info = {"time": {"created": row[6]}} | _json(row[7]) | {"id": row[5]}
                about = dict(zip(_SESSION, row, strict=False))
                yield Item(number, {"info": about, "messages": [{"info": info, "parts": parts}]})
    except sqlite3.Error as error:
        raise FormatError(f"it cannot be read as OpenCode's database: {error}") from error


def latest_session(path: Path) -> str | None:
    query = "SELECT id FROM session WHERE parent_id IS NULL ORDER BY time_updated DESC LIMIT 1"
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return next((name for (name,) in database.execute(query)), None)


def begun_at(item: Item) -> int:
    return int(item.value["messages"][0]["info"]["time"]["created"])


def _json(data: str) -> dict[str, Any]:
    try:
        return as_dict(json.loads(data))
    except (ValueError, TypeError, RecursionError):
        return {"damaged": True}


class OpenCode(CodingAgent):
    """Reads sessions. A fork gives its copies new ids but keeps their times, so times make ids."""

    name, client = "OpenCode", "opencode"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._given: set[tuple[str, str]] = set()

    @staticmethod
    def recognises(value: Any) -> bool:
        record = as_dict(value)
        return "directory" in as_dict(record.get("info")) and "messages" in record

    def feed(self, item: Item) -> Iterator[Message]:
        about = require_dict(require_dict(item.value, "a session").get("info"), "its info")
        if about.get("parentID"):
            self.leave_out("a sub-agent's turns, with no person in them")
            return
        self.session, self.folder = as_text(about.get("id")), as_text(about.get("directory"))
        self.version, title = as_text(about.get("version")), as_text(about.get("title"))
        turns = map(as_dict, as_list(item.value.get("messages")))
        found = [message for turn in turns for message in self._turn(turn, item.line)]
        if title and not title.startswith("New session - "):
            name = digest(self.session, title)
            found.append(Message(name, self.session, None, None, title, "title"))
        for message in found:
            if (self.session, message.id) not in self._given:
                self._given.add((self.session, message.id))
                yield message

    def _turn(self, turn: dict[str, Any], line: int) -> Iterator[Message]:
        info, parts = as_dict(turn.get("info")), list(map(as_dict, as_list(turn.get("parts"))))
        role, times = as_text(info.get("role")), as_dict(info.get("time"))
        if any("damaged" in record for record in (info, *parts)):
            self.findings.skip(line, f"the message {info.get('id')} is not valid JSON, in part")
        self.count(role, known=role in ("user", "assistant"))
        at = self.time(times.get("created"), line)
        name = partial(digest, "opencode", times.get("created") or info.get("id"), role)
        message = partial(Message, scenario_id=self.session, at=at, line=line)
        texts = [p for p in parts if p.get("type") == "text" and not p.get("synthetic")]
        if role == "user":
            self.saw_prompt = True
            if words := authors.typed([part for part in texts if not part.get("ignored")]):
                yield message(name(words), role="user", text=words)
        elif role == "assistant" and info.get("summary") is not True:
            over = "completed" in times or "error" in info
            for number, part in enumerate(parts):
                if part in texts and (over or "end" in as_dict(part.get("time", {"end": 0}))):
                    text = as_text(part.get("text"))
                    yield message(name(number, text), role="assistant", text=text)
                elif part.get("type") == "tool":
                    yield from _result(part, name(number, part.get("callID")), message)
            if as_dict(info.get("error")).get("name") == "MessageAbortedError":
                yield message(name("stop"), kind="interrupt")


def _result(part: dict[str, Any], name: str, message: "partial[Message]") -> Iterator[Message]:
    state, tool = as_dict(part.get("state")), as_text(part.get("tool")) or None
    target, text = target_of(state.get("input")), as_text(state.get("error") or state.get("output"))
    if text.startswith(_REJECTED) and state.get("status") == "error":
        yield message(name, kind="rejection", name=tool, target=target)
        if words := text.partition(_FEEDBACK)[2].strip():
            yield message(f"{name}:said", role="user", text=words)
    elif state.get("status") in ("completed", "error") and not authors.runs_us(target or ""):
        failed = state["status"] == "error" or bool(as_dict(state.get("metadata")).get("exit"))
        if text != "Tool execution aborted":
            yield message(name, role="tool", text=text, name=tool, is_error=failed, target=target)
