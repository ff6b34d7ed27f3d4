"""A ChatGPT export's `conversations.json`.

Only the branch that was kept is read; others are edits.
"""

import re
from collections.abc import Iterator
from typing import Any

from affectgraph.loaders.base import (
    BadRecordError,
    Format,
    Item,
    as_dict,
    as_text,
    as_word,
    first,
    require_dict,
    text_of,
)
from affectgraph.model.messages import Message, digest

_UNSPOKEN = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")
# A citation, or a name with a card behind it. Of the second, the name is kept.
_MARKER = re.compile(
    '\ue200(?:entity\ue202\\["[^"]*", ?"([^"]*)")?[^\ue200\ue201]*\ue201|[\ue200-\ue206]'
)


class ChatGpt(Format):
    """Reads one conversation for each item."""

    name, client = "ChatGPT exports", "chatgpt"

    @staticmethod
    def recognises(value: Any) -> bool:
        return isinstance(as_dict(value).get("mapping"), dict)

    def feed(self, item: Item) -> Iterator[Message]:
        conversation = require_dict(item.value, "a conversation")
        title, begun = as_text(conversation.get("title")), conversation.get("create_time")
        scenario = as_text(first(conversation, "conversation_id", "id")) or digest(title, begun)
        for node_id, message in _kept_branch(conversation):
            author, content = as_dict(message.get("author")), as_dict(message.get("content"))
            role: Any = as_word(author.get("role"))
            kind = content.get("content_type")
            hidden = as_dict(message.get("metadata")).get("is_visually_hidden_from_conversation")
            for_a_tool = role == "assistant" and message.get("recipient") not in (None, "all")
            text = _MARKER.sub(r"\1", text_of(first(content, "parts", "text", "result")))
            if text and role not in ("user", "assistant", "tool", "system"):
                self.findings.skip(item.line, f"a message has the unknown role {role!r:.40}")
            if (
                text
                and role in ("user", "assistant", "tool")
                and not (hidden or for_a_tool or kind in _UNSPOKEN)
            ):
                yield Message(
                    digest(scenario, node_id),
                    scenario,
                    self.time(message.get("create_time") or begun, item.line),
                    role,
                    text,
                    name=as_text(author.get("name")) or None,
                    is_error=role == "tool"
                    and (kind == "system_error" or text.startswith(("Error", "Traceback"))),
                    title=title or None,
                )


def _kept_branch(conversation: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    nodes = require_dict(conversation.get("mapping"), "its mapping")
    parents = {as_text(as_dict(node).get("parent")) for node in nodes.values()}
    at = as_text(conversation.get("current_node"))
    if at not in nodes:
        at = next((name for name in reversed(nodes) if name not in parents), "")
    branch: dict[str, dict[str, Any]] = {}
    while at in nodes:
        if at in branch:
            raise BadRecordError("a conversation's messages form a loop")
        branch[at] = as_dict(as_dict(nodes[at]).get("message"))
        at = as_text(as_dict(nodes[at]).get("parent"))
    return list(reversed(branch.items()))
