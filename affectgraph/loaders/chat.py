"""One chat message, in the many spellings of OpenAI's, Anthropic's and people's own files."""

import json
from datetime import datetime
from typing import Any, NamedTuple

from affectgraph.loaders.base import (
    BadRecordError,
    as_dict,
    as_text,
    as_word,
    blocks_of,
    first,
    folded,
    require_dict,
    text_of,
)
from affectgraph.model.events import Role
from affectgraph.model.messages import Message

ROLE_KEYS = ("role", "sender", "speaker", "from", "author", "角色")
CONTENT_KEYS = ("content", "text", "message", "value", "parts", "内容")
TIME_KEYS = ("timestamp", "createdat", "createtime", "datetime", "ts", "时间")
CONVERSATION_KEYS = (
    "conversation",
    "conversationid",
    "session",
    "sessionid",
    "scenario",
    "会话",
    "对话",
)

_ROLES: dict[str, Role | None] = {
    **dict.fromkeys(("user", "human", "customer", "用户"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "model", "gpt", "助手"), "assistant"),
    **dict.fromkeys(("tool", "function", "工具"), "tool"),
    **dict.fromkeys(("system", "developer", "系统")),
}
_YES, _NO = ("true", "1", "1.0", "yes", "y", "是"), ("", "false", "0", "0.0", "no", "n", "否")


class Turn(NamedTuple):
    role: Role
    text: str
    name: str | None = None
    is_error: bool = False

    def as_message(self, id: str, scenario_id: str, at: datetime | None, **about: Any) -> Message:
        return Message(id, scenario_id, at, **self._asdict(), **about)


def is_message(value: Any) -> bool:
    keys = folded(as_dict(value)).keys()
    return bool(keys & ROLE_KEYS) and bool(keys & CONTENT_KEYS)


def time_of(message: dict[str, Any]) -> Any:
    """`message` is folded. A spreadsheet may keep the date and the time apart."""
    parts = [message[key] for key in ("date", "time") if message.get(key) not in (None, "")]
    apart = " ".join(map(str, parts)) if len(parts) == 2 else next(iter(parts), None)
    found = first(message, *TIME_KEYS)
    return apart if found is None else found


def _failed(flag: Any, text: str) -> bool:
    """With no flag, an error is known by its first word."""
    if flag is None:
        return text.lstrip()[:5].lower() == "error"
    word = str(flag).strip().lower()
    if word not in _YES + _NO:
        raise BadRecordError(f"is_error should be true or false, and is {flag!r:.40}")
    return word in _YES


def turns_of(value: Any, tools: dict[str, str]) -> list[Turn]:
    """None for a system prompt; several when it holds tool results. `tools` learns calls' names."""
    message = folded(require_dict(value, "a message"))
    said = as_word(first(message, *ROLE_KEYS, "type"))
    if said not in _ROLES:
        raise BadRecordError(f"the role {said!r:.40} is not user, assistant, tool or system")
    calls = [*blocks_of(message.get("toolcalls")), *blocks_of(message.get("functioncall"))]
    if not (calls or message.keys() & CONTENT_KEYS):
        raise BadRecordError('a message has no "content"')
    content, role, turns = first(message, *CONTENT_KEYS), _ROLES[said], []
    blocks = [folded(block) for block in blocks_of(content)]
    for block in [*blocks, *calls]:
        if block.get("type") in ("tool_use", "function"):
            tools[as_text(block.get("id"))] = as_text(
                as_dict(block.get("function", block)).get("name")
            )
        elif block.get("type") == "tool_result":
            text, name = (
                text_of(block.get("content")),
                tools.pop(as_text(block.get("tooluseid")), None),
            )
            turns.append(Turn("tool", text, name, _failed(block.get("iserror"), text)))
    text = text_of(blocks)
    if blocks and not text and not any("type" in block or "text" in block for block in blocks):
        text = json.dumps(content, ensure_ascii=False)  # structured output, kept as it came
    name = as_text(message.get("name")).strip() or tools.pop(
        as_text(message.get("toolcallid")), None
    )
    if role and (text.strip() or (role == "tool" and not turns)):
        turns.append(
            Turn(role, text, name, role == "tool" and _failed(first(message, "iserror"), text))
        )
    return turns
