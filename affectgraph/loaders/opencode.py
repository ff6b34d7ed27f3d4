"""Load OpenCode's sessions: its database, `opencode.db`, or what `opencode export` prints."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from affectgraph.errors import FormatError
from affectgraph.loaders.authors import typed_text
from affectgraph.loaders.json_values import Json, as_dict, as_dicts, as_text, require_dict
from affectgraph.loaders.loader import SUB_AGENT, CodingAgent, Item
from affectgraph.model.messages import Message, digest
from affectgraph.model.tool_calls import call_of

_ROWS = """
SELECT s.id, s.parent_id, s.directory, s.title, s.version,
  m.id, m.time_created, m.data, p.id, p.data
FROM session s JOIN message m ON m.session_id = s.id LEFT JOIN part p ON p.message_id = m.id
WHERE {} ORDER BY s.time_created, s.id, m.time_created, m.id, p.id
"""
_SESSION = ("id", "parentID", "directory", "title", "version")
_REJECTED = "The user rejected permission"
_FEEDBACK = "with the following feedback:"


def database_items(path: Path, session: str | None = None, since: int = 0) -> Iterator[Item]:
    """Yield each message in the shape of an export: of all sessions, or of one from a time on."""
    query = _ROWS.format("s.id = :session AND m.time_created >= :since" if session else "1")
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            found = database.execute(query, {"session": session, "since": since})
            for number, (row, own) in enumerate(groupby(found, lambda row: row[:8]), 1):
                parts = [_parsed(data) | {"id": name} for *_, name, data in own if name]
                info = {"time": {"created": row[6]}} | _parsed(row[7]) | {"id": row[5]}
                about = dict(zip(_SESSION, row, strict=False))
                yield Item(number, {"info": about, "messages": [{"info": info, "parts": parts}]})
    except sqlite3.Error as error:
        raise FormatError(f"it cannot be read as OpenCode's database: {error}") from error


def latest_session(path: Path) -> str | None:
    """Return the id of the session, other than a sub-agent's, that changed last."""
    query = "SELECT id FROM session WHERE parent_id IS NULL ORDER BY time_updated DESC LIMIT 1"
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return next((name for (name,) in database.execute(query)), None)


def _parsed(data: str) -> Json:
    try:
        return as_dict(json.loads(data))
    except (ValueError, TypeError, RecursionError):
        return {"damaged": True}


class OpenCode(CodingAgent):
    """Reads sessions. A fork gives its copies new ids but keeps their times, so times make ids."""

    name = "OpenCode"
    client = "opencode"

    @staticmethod
    def recognises(value: Any) -> bool:
        """Look for an exported session."""
        record = as_dict(value)
        return "directory" in as_dict(record.get("info")) and "messages" in record

    def feed(self, item: Item) -> Iterator[Message]:
        """Read a session, or some of its turns."""
        about = require_dict(require_dict(item.value, "a session").get("info"), "its info")
        if about.get("parentID"):
            self.findings.leave_out(SUB_AGENT)
            return
        self.session = as_text(about.get("id"))
        self.folder = as_text(about.get("directory"))
        self.version = as_text(about.get("version"))
        found = [m for turn in as_dicts(item.value.get("messages")) for m in self._messages(turn)]
        title = as_text(about.get("title"))
        if title and not title.startswith("New session - "):
            found.append(self.title(title))
        yield from self.unseen(found, self.session)

    def _messages(self, turn: Json) -> Iterator[Message]:
        """Yield the messages in the finished parts of a turn."""
        info = as_dict(turn.get("info"))
        parts = as_dicts(turn.get("parts"))
        role = as_text(info.get("role"))
        times = as_dict(info.get("time"))
        if any("damaged" in record for record in (info, *parts)):
            fault = f"the message {info.get('id')} is not valid JSON, in part"
            self.findings.skip(self.line, fault)
        self.count(role, known=role in ("user", "assistant"))
        self.at = self.time(times.get("created"))
        id_for = partial(digest, "opencode", times.get("created") or info.get("id"), role)
        texts = [p for p in parts if p.get("type") == "text" and not p.get("synthetic")]
        if role == "user":
            self.saw_prompt = True
            if words := typed_text([part for part in texts if not part.get("ignored")]):
                yield self.message(id_for(words), "user", words)
        elif role == "assistant" and info.get("summary") is not True:
            is_over = "completed" in times or "error" in info
            for number, part in enumerate(parts):
                if part in texts and (is_over or "end" in as_dict(part.get("time", {"end": 0}))):
                    text = as_text(part.get("text"))
                    yield self.message(id_for(number, text), "assistant", text)
                elif part.get("type") == "tool":
                    yield from self._call_messages(part, id_for(number, part.get("callID")))
            if as_dict(info.get("error")).get("name") == "MessageAbortedError":
                yield self.message(id_for("stop"), kind="interrupt")

    def _call_messages(self, part: Json, event_id: str) -> Iterator[Message]:
        """Yield a tool call's result, or its rejection and the person's reason."""
        state = as_dict(part.get("state"))
        tool = as_text(part.get("tool"))
        asked = call_of(state.get("input"))
        text = as_text(state.get("error") or state.get("output"))
        if text.startswith(_REJECTED) and state.get("status") == "error":
            yield self.rejection(event_id, tool, asked)
            if words := text.partition(_FEEDBACK)[2].strip():
                yield self.message(f"{event_id}:said", "user", words)
        elif state.get("status") in ("completed", "error") and text != "Tool execution aborted":
            failed = state["status"] == "error" or bool(as_dict(state.get("metadata")).get("exit"))
            yield self.result(event_id, tool, text, failed, asked)
