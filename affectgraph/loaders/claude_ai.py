"""A Claude.ai export's `conversations.json`. Its shape is known from a third-party schema only."""

from collections.abc import Iterator
from typing import Any

from affectgraph.loaders import chat
from affectgraph.loaders.base import BadRecordError, Format, Item, as_dict, as_text, require_dict
from affectgraph.model.messages import Message, digest


class ClaudeAi(Format):
    name = "Claude.ai exports"

    @staticmethod
    def recognises(value: Any) -> bool:
        return "chat_messages" in as_dict(value)

    def feed(self, item: Item) -> Iterator[Message]:
        conversation = require_dict(item.value, "a conversation")
        title, begun = as_text(conversation.get("name")), conversation.get("created_at")
        scenario = as_text(conversation.get("uuid")) or digest(title, begun)
        if not isinstance(messages := conversation.get("chat_messages"), list):
            raise BadRecordError('a conversation needs a list of "chat_messages"')
        tools: dict[str, str] = {}
        for number, message in enumerate(map(as_dict, messages), 1):
            try:
                # `text` repeats the blocks of `content`, and older exports have nothing else.
                turns = chat.turns_of(message, tools) or chat.turns_of(
                    message | {"content": None}, tools
                )
            except BadRecordError as error:
                self.findings.skip(item.line, f"message {number}: {error}")
                continue
            at = self.time(message.get("created_at") or begun, item.line)
            for turn in turns:
                event_id = self.derived_id(scenario, message.get("uuid") or (at, turn.text))
                yield turn.as_message(event_id, scenario, at, title=title or None)
