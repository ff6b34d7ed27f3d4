"""Load the `conversations.json` that ChatGPT and Claude.ai export.

A conversation is a tree. Only the branch that was kept is read; the others are edits and retries.
"""

import re
from collections.abc import Iterator
from typing import Any

from affectgraph.loaders.chat import turns_of
from affectgraph.loaders.json_values import (
    BadRecordError,
    Json,
    as_dict,
    as_dicts,
    as_text,
    as_word,
    first,
    require_dict,
    text_of,
)
from affectgraph.loaders.loader import Item, Loader
from affectgraph.model.messages import Message, digest

_UNSPOKEN = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")
# A citation, or a name with a card behind it. Of the second, the name is kept.
_MARKER = re.compile(
    '\ue200(?:entity\ue202\\["[^"]*", ?"([^"]*)")?[^\ue200\ue201]*\ue201|[\ue200-\ue206]'
)


class ChatGpt(Loader):
    """Reads a ChatGPT export."""

    name = "ChatGPT exports"
    client = "chatgpt"

    @staticmethod
    def recognises(value: Any) -> bool:
        """Look for a conversation's tree of nodes."""
        return isinstance(as_dict(value).get("mapping"), dict)

    def feed(self, item: Item) -> Iterator[Message]:
        """Read one conversation."""
        conversation = require_dict(item.value, "a conversation")
        title = as_text(conversation.get("title"))
        begun = conversation.get("create_time")
        scenario = as_text(first(conversation, "conversation_id", "id")) or digest(title, begun)
        nodes = require_dict(conversation.get("mapping"), "its mapping")
        parents = {own: as_text(as_dict(node).get("parent")) for own, node in nodes.items()}
        leaf = as_text(conversation.get("current_node"))
        if leaf not in nodes:
            leaf = next(reversed(_leaves(parents)), "")
        for own in _path_to(leaf, parents):
            written = as_dict(as_dict(nodes[own]).get("message"))
            if fields := self._visible_fields(written):
                at = self.time(written.get("create_time") or begun)
                yield Message(digest(scenario, own), scenario, at, title=title or None, **fields)

    def _visible_fields(self, written: Json) -> Json | None:
        """Return a message's role, text and so on, or None if the person did not see it."""
        author = as_dict(written.get("author"))
        role = as_word(author.get("role"))
        content = as_dict(written.get("content"))
        kind = content.get("content_type")
        text = _MARKER.sub(r"\1", text_of(first(content, "parts", "text", "result")))
        if not text or role == "system":
            return None
        if role not in ("user", "assistant", "tool"):
            self.findings.skip(self.line, f"a message has the unknown role {role!r:.40}")
            return None
        hidden = as_dict(written.get("metadata")).get("is_visually_hidden_from_conversation")
        for_a_tool = role == "assistant" and written.get("recipient") not in (None, "all")
        if hidden or for_a_tool or kind in _UNSPOKEN:
            return None
        failed = kind == "system_error" or text.startswith(("Error", "Traceback"))
        name = as_text(author.get("name")) or None
        return {"role": role, "text": text, "name": name, "is_error": role == "tool" and failed}


class ClaudeAi(Loader):
    """Reads a Claude.ai export, whose shape is known from a third-party schema only."""

    name = "Claude.ai exports"
    client = "claude.ai"

    @staticmethod
    def recognises(value: Any) -> bool:
        """Look for a conversation's list of messages."""
        return "chat_messages" in as_dict(value)

    def feed(self, item: Item) -> Iterator[Message]:
        """Read one conversation."""
        conversation = require_dict(item.value, "a conversation")
        title = as_text(conversation.get("name"))
        begun = conversation.get("created_at")
        scenario = as_text(conversation.get("uuid")) or digest(title, begun)
        tools: dict[str, str] = {}
        for number, message in enumerate(self._kept_branch(conversation), 1):
            try:
                # `text` repeats the blocks of `content`, and older exports have nothing else.
                turns = turns_of(message, tools) or turns_of(message | {"content": None}, tools)
            except BadRecordError as error:
                self.findings.skip(item.line, f"message {number}: {error}")
                continue
            at = self.time(message.get("created_at") or begun)
            for turn in turns:
                event_id = self.derived_id(scenario, message.get("uuid") or (at, turn.text))
                yield turn.as_message(event_id, scenario, at, title=title or None)

    def _kept_branch(self, conversation: Json) -> list[Json]:
        """Return the messages that lead to the current one, or else to the newest."""
        if not isinstance(conversation.get("chat_messages"), list):
            raise BadRecordError('a conversation needs a list of "chat_messages"')
        messages = as_dicts(conversation["chat_messages"])
        by_id = {as_text(message.get("uuid")): message for message in messages}
        parents = {own: as_text(m.get("parent_message_uuid")) for own, m in by_id.items()}
        if "" in by_id or not any(parents.values()):  # an older export is a plain list
            return messages
        leaf = as_text(conversation.get("current_leaf_message_uuid"))
        if leaf not in by_id:
            leaves = _leaves(parents) or list(by_id)
            leaf = max(reversed(leaves), key=lambda own: as_text(by_id[own].get("created_at")))
        return [by_id[own] for own in _path_to(leaf, parents)]


def _leaves(parents: dict[str, str]) -> list[str]:
    inner = set(parents.values())
    return [node for node in parents if node not in inner]


def _path_to(node: str, parents: dict[str, str]) -> list[str]:
    """List the ids from the root of a tree down to `node`."""
    path: list[str] = []
    while node in parents:
        if len(path) == len(parents):
            raise BadRecordError("a conversation's messages form a loop")
        path.append(node)
        node = parents[node]
    return path[::-1]
