"""A Claude.ai export's `conversations.json`. Its shape is known from a third-party schema only."""

from collections.abc import Iterator
from typing import Any

from affectgraph.loaders import chat
from affectgraph.loaders.base import BadRecordError, Format, Item, as_dict, as_text, require_dict
from affectgraph.model.messages import Message, digest


class ClaudeAi(Format):
    """Reads one conversation for each item."""

    name, client = "Claude.ai exports", "claude.ai"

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
        leaf = as_text(conversation.get("current_leaf_message_uuid"))
        for number, message in enumerate(_kept_branch(list(map(as_dict, messages)), leaf), 1):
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


def _kept_branch(messages: list[dict[str, Any]], leaf: str) -> list[dict[str, Any]]:
    """The path to the newest message. The other branches are edits and retries."""
    by_id = {as_text(message.get("uuid")): message for message in messages}
    parents = {own: as_text(m.get("parent_message_uuid")) for own, m in by_id.items()}
    if "" in by_id or not any(parents.values()):  # an older export is a plain list
        return messages
    if leaf not in by_id:
        leaves = list(by_id.keys() - parents.values()) or list(by_id)
        place = {own: number for number, own in enumerate(by_id)}
        leaf = max(leaves, key=lambda own: (as_text(by_id[own].get("created_at")), place[own]))
    branch: dict[str, dict[str, Any]] = {}
    while leaf in by_id:
        if leaf in branch:
            raise BadRecordError("a conversation's messages form a loop")
        branch[leaf], leaf = by_id[leaf], parents[leaf]
    return list(reversed(branch.values()))
