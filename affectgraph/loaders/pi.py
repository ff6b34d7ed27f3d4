"""The pi coding agent's session files."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from affectgraph.loaders import authors
from affectgraph.loaders.base import (
    CodingAgent,
    Context,
    Item,
    as_dict,
    as_text,
    as_word,
    blocks_of,
    require_dict,
    target_of,
    text_of,
)
from affectgraph.model.messages import Message, digest

_KINDS = re.compile(
    r"session(?:_info)?|message|compaction|\w+_change|branch_summary|custom\w*|label"
)


class Pi(CodingAgent):
    """Reads one session, a record at a time."""

    name = client = "pi"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._targets: dict[str, str | None] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        record = as_dict(value)
        return as_word(record.get("type")) == "session" and "id" in record

    def feed(self, item: Item) -> Iterator[Message]:
        record = require_dict(item.value, "a record")
        kind = as_word(record.get("type"))
        self.count(kind, known=_KINDS.fullmatch(kind))
        if kind == "session":
            self.session = as_text(record.get("id")) or self.session
            self.folder = as_text(record.get("cwd"))
            self.version = as_text(record.get("version"))
        elif kind == "session_info" and (title := as_text(record.get("name"))):
            yield Message(digest(self.session, title), self.session, None, None, title, "title")
        elif kind == "message":
            yield from self._turn(record, item.line)

    def _turn(self, record: dict[str, Any], line: int) -> Iterator[Message]:
        turn = require_dict(record.get("message"), "its message")
        role, blocks = as_word(turn.get("role")), blocks_of(turn.get("content"))
        text, at = text_of(blocks), self.time(record.get("timestamp"), line)
        # A branched session copies its parent's turns with their times, so the id leaves it out.
        event_id = self.derived_id("pi", at or self.session, role, text[:2000])
        message = partial(Message, scenario_id=self.session, at=at, line=line)
        if role == "user":
            self.saw_prompt |= bool(text)
            yield message(event_id, role="user", text=authors.typed(blocks))
        elif role == "assistant":
            self._targets |= {as_text(b.get("id")): target_of(b.get("arguments")) for b in blocks}
            yield message(event_id, role="assistant", text=text)
            if turn.get("stopReason") == "aborted":
                yield message(f"{event_id}:stop", kind="interrupt")
        elif role == "toolresult":
            name, failed = as_text(turn.get("toolName")) or None, turn.get("isError") is True
            target = self._targets.pop(as_text(turn.get("toolCallId")), None)
            if not authors.runs_us(target or ""):
                yield message(
                    event_id, role="tool", text=text, name=name, is_error=failed, target=target
                )
        elif role == "bashexecution":  # the person's own command: its failure is not the agent's
            command = as_text(turn.get("command"))
            if not (turn.get("excludeFromContext") or authors.runs_us(command)):
                output = f"$ {command}\n{as_text(turn.get('output'))}"
                yield message(event_id, role="tool", text=output, name="user's shell")
