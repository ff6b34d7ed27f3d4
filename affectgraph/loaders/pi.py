"""Load the pi coding agent's session files."""

import re
from collections.abc import Iterator
from typing import Any

from affectgraph.loaders.authors import reads_memory, typed_text
from affectgraph.loaders.json_values import (
    as_dict,
    as_text,
    as_word,
    blocks_of,
    require_dict,
    text_of,
)
from affectgraph.loaders.loader import CodingAgent, FileContext, Item
from affectgraph.model.messages import Message
from affectgraph.model.tool_calls import ToolCall, call_of

_KINDS = re.compile(
    r"session(?:_info)?|message|compaction|\w+_change|branch_summary|custom\w*|label"
)


class Pi(CodingAgent):
    """Reads one session."""

    name = client = "pi"

    def __init__(self, context: FileContext) -> None:
        super().__init__(context)
        self._calls: dict[str, ToolCall] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        """Look for a session's header."""
        record = as_dict(value)
        return as_word(record.get("type")) == "session" and "id" in record

    def feed(self, item: Item) -> Iterator[Message]:
        """Read the header, a title or a turn."""
        record = require_dict(item.value, "a record")
        kind = as_word(record.get("type"))
        self.count(kind, known=_KINDS.fullmatch(kind))
        if kind == "session":
            self.session = as_text(record.get("id")) or self.session
            self.folder = as_text(record.get("cwd"))
            self.version = as_text(record.get("version"))
        elif kind == "session_info" and (title := as_text(record.get("name"))):
            yield self.title(title)
        elif kind == "message":
            turn = require_dict(record.get("message"), "its message")
            self.at = self.time(record.get("timestamp"))
            yield from self._turn_messages(turn)

    def _turn_messages(self, turn: dict[str, Any]) -> Iterator[Message]:
        role = as_word(turn.get("role"))
        blocks = blocks_of(turn.get("content"))
        text = text_of(blocks)
        # A branched session copies its parent's turns with their times, so the id leaves it out.
        event_id = self.derived_id("pi", self.at or self.session, role, text[:2000])
        if role == "user":
            self.saw_prompt |= bool(text)
            yield self.message(event_id, "user", typed_text(blocks))
        elif role == "assistant":
            self._calls |= {as_text(b.get("id")): call_of(b.get("arguments")) for b in blocks}
            yield self.message(event_id, "assistant", text)
            if turn.get("stopReason") == "aborted":
                yield self.message(f"{event_id}:stop", kind="interrupt")
        elif role == "toolresult":
            tool = as_text(turn.get("toolName"))
            call = self._calls.pop(as_text(turn.get("toolCallId")), ToolCall())
            yield self.result(event_id, tool, text, turn.get("isError") is True, call)
        elif role == "bashexecution":  # the person's own command: its failure is not the agent's
            command = as_text(turn.get("command"))
            if not (turn.get("excludeFromContext") or reads_memory(command)):
                output = f"$ {command}\n{as_text(turn.get('output'))}"
                yield self.message(event_id, "tool", output, name="user's shell")
