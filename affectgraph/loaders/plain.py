"""The project's own format: `{"id", "messages": [{"role", "content", "timestamp"}]}`."""

import json
from collections.abc import Iterator
from typing import Any

from affectgraph.loaders.base import (
    BadRecordError,
    Format,
    Item,
    as_dict,
    as_text,
    first,
    folded,
    require_dict,
    text_of,
)
from affectgraph.model.events import Role
from affectgraph.model.messages import Message, digest

ROLES: dict[str, Role | None] = {
    **dict.fromkeys(("user", "human", "customer", "用户"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "model", "gpt", "助手"), "assistant"),
    **dict.fromkeys(("tool", "function", "工具"), "tool"),
    **dict.fromkeys(("system", "developer", "系统")),
}


class Plain(Format):
    name = "plain conversations"

    @staticmethod
    def recognises(value: Any) -> bool:
        return "messages" in folded(as_dict(value))

    def feed(self, item: Item) -> Iterator[Message]:
        conversation = folded(require_dict(item.value, "a conversation"))
        messages = conversation.get("messages")
        if not isinstance(messages, list):
            raise BadRecordError('a conversation needs a list of "messages"')
        scenario = as_text(conversation.get("id")).strip() or digest(self.stem, messages[:1])
        for number, raw in enumerate(messages, 1):
            message = folded(as_dict(raw))
            role = as_text(message.get("role")).strip().lower()
            if role not in ROLES:
                self.findings.skip(item.line, f"message {number} has the unknown role {role!r:.40}")
                continue
            content = first(message, "content", "text")
            text = json.dumps(content) if isinstance(content, dict) else text_of(content)
            at = self.time(message.get("timestamp"), item.line)
            if ROLES[role]:
                yield Message(
                    self.derived_id(scenario, ROLES[role], at, text),
                    scenario,
                    at,
                    ROLES[role],
                    text,
                    name=as_text(message.get("name")) or None,
                    is_error=message.get("iserror") is True,
                    line=item.line,
                    title=as_text(conversation.get("title")) or None,
                    domain=as_text(conversation.get("domain")).strip() or None,
                    user=as_text(conversation.get("user")).strip() or None,
                )
