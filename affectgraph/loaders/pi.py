"""The pi coding agent's session files."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from affectgraph.loaders.base import Format, Item, as_dict, as_text, as_word, require_dict, text_of
from affectgraph.model.messages import Message


class Pi(Format):
    name = "pi"
    coding_agent = True

    @staticmethod
    def recognises(value: Any) -> bool:
        record = as_dict(value)
        return as_word(record.get("type")) == "session" and "id" in record

    def feed(self, item: Item) -> Iterator[Message]:
        record = require_dict(item.value, "a record")
        kind = as_word(record.get("type"))
        if kind == "session":
            self.stem = as_text(record.get("id")) or self.stem
        if kind != "message":
            return
        turn = require_dict(record.get("message"), "its message")
        role, text = as_word(turn.get("role")), text_of(turn.get("content"))
        at = self.time(record.get("timestamp"), item.line)
        # A branched session copies its parent's turns with their times, so the id leaves it out.
        event_id = self.derived_id("pi", at or self.stem, role, text[:2000])
        message = partial(Message, scenario_id=self.stem, at=at, line=item.line)
        if role == "user":
            yield message(event_id, role="user", text=text)
        elif role == "assistant":
            yield message(event_id, role="assistant", text=text)
            if turn.get("stopReason") == "aborted":
                yield message(f"{event_id}:stop", kind="interrupt")
        elif role == "toolresult":
            name, failed = as_text(turn.get("toolName")) or None, turn.get("isError") is True
            yield message(event_id, role="tool", text=text, name=name, is_error=failed)
        elif role == "bashexecution":  # the person's own command: its failure is not the agent's
            output = f"$ {as_text(turn.get('command'))}\n{as_text(turn.get('output'))}"
            yield message(event_id, role="tool", text=output, name="user's shell")
