"""Read one chat message, in the many spellings of model APIs, help desks and people's files."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from affectgraph.loaders.frameworks import as_chat_messages
from affectgraph.loaders.json_values import (
    BadRecordError,
    as_dict,
    as_text,
    as_word,
    blocks_of,
    first,
    fold,
    folded,
    require_dict,
    text_of,
)
from affectgraph.loaders.options import Speakers
from affectgraph.model.events import Role
from affectgraph.model.messages import Message
from affectgraph.model.tool_output import opens_with_error

# Keys and roles are spelled as `fold` leaves them. Where a message has several, the first counts.
ROLE_KEYS = (
    *("role", "authorrole", "authortype", "senderrole", "sendertype", "fromtype", "usertype"),
    *("sender", "speaker", "from", "author", "sentby"),
    *("角色", "身份", "发送者类型", "发送方", "发送者", "发送人", "发言人", "说话人"),
)
CONTENT_KEYS = (
    *("content", "text", "message", "value", "parts", "plainbody", "bodytext", "body"),
    *("messagetext", "messagebody", "messagecontent", "comment", "commentbody", "textbody"),
    *("utterance", "msg", "内容", "消息内容", "聊天内容", "消息", "正文", "內容"),
)
TIME_KEYS = (
    *("timestamp", "sentat", "messagetime", "messagedate", "commentcreatedat", "createdat"),
    *("createtime", "datetime", "ts", "created", "createdon", "createdtime", "createddate"),
    *("datecreated", "postedat", "senttime", "时间", "发送时间", "消息时间", "创建时间", "時間"),
)
CONVERSATION_KEYS = (
    *("conversation", "conversationid", "session", "sessionid", "scenario", "会话", "对话"),
    *("ticketid", "ticket", "ticketnumber", "ticketno", "ticket#", "caseid", "casenumber", "case"),
    *("threadid", "thread", "chatid", "chat", "dialogueid", "dialogid", "convid", "issuekey"),
    *("会话id", "对话id", "会话编号", "工单号", "工单id", "工单编号", "工单"),
)
ID_KEYS = ("messageid", "commentid", "消息id", "id")

_USERS = (
    *("user", "human", "customer", "enduser", "requester", "client", "contact", "visitor"),
    *("lead", "guest", "inbound", "incoming"),
    *("用户", "客户", "顾客", "访客", "买家", "用戶", "客戶"),
)
_AGENTS = (
    *("assistant", "ai", "agent", "bot", "model", "gpt", "admin", "operator", "support", "staff"),
    *("supportagent", "teammate", "chatbot", "aiagent", "outbound", "outgoing"),
    *("助手", "客服", "人工客服", "坐席", "机器人", "卖家", "商家"),
)
ROLES: dict[str, Role | None] = {
    **dict.fromkeys(_USERS, "user"),
    **dict.fromkeys(_AGENTS, "assistant"),
    **dict.fromkeys(("tool", "function", "工具"), "tool"),
    **dict.fromkeys(("system", "developer", "automation", "trigger", "系统", "系统消息")),
}
# How a help desk marks a note that the customer never sees.
_PUBLIC_KEYS = ("public", "ispublic", "commentpublic", "公开", "是否公开")
_PRIVATE_KEYS = ("private", "isprivate", "internal", "isinternal", "internalnote", "内部备注")
_KIND_KEYS = ("type", "parttype", "messagetype", "commenttype", "visibility", "类型", "消息类型")
_NOTES = ("note", "internal", "internalnote", "private", "privatenote", "备注", "内部备注")
_MARKS = {*_PUBLIC_KEYS, *_PRIVATE_KEYS, *_KIND_KEYS, "role"}
_NOBODY = Speakers()
_YES = ("true", "1", "1.0", "yes", "y", "是")
_NO = ("", "false", "0", "0.0", "no", "n", "否")


class ChatTurn(NamedTuple):
    """What one chat message says, or one tool result inside it."""

    role: Role
    text: str
    name: str | None = None
    is_error: bool = False

    def as_message(self, id: str, scenario_id: str, at: datetime | None, **about: Any) -> Message:
        """Make a message of this turn, with `about` as its further fields."""
        return Message(id, scenario_id, at, **self._asdict(), **about)


def is_message(value: Any, *, in_part: bool = False) -> bool:
    """Return whether a value has a role and a content; with `in_part`, either."""
    keys = folded(as_dict(value)).keys()
    has = (bool(keys & ROLE_KEYS), bool(keys & CONTENT_KEYS))
    return (any if in_part else all)(has) or as_chat_messages(value) is not None


def plain_messages(value: Any) -> list[dict[str, Any]]:
    """Return the message itself, or those that a framework's message stands for."""
    found = as_chat_messages(value)
    return [require_dict(value, "a message")] if found is None else found


def role_of(said: str, speakers: Speakers) -> Role | None:
    """Return the role that a word or a name stands for, or None for a system prompt."""
    word = as_word(said)
    if word in map(as_word, speakers.users):
        return "user"
    if word in map(as_word, speakers.agents):
        return "assistant"
    if (bare := fold(word).strip(".:*")) in ROLES:
        return ROLES[bare]
    if word and bool(speakers.users) != bool(speakers.agents):
        return "assistant" if speakers.users else "user"
    raise BadRecordError(f"the role {word!r:.40} is not user, assistant, tool or system")


def time_of(message: dict[str, Any], keys: Sequence[str] = TIME_KEYS) -> Any:
    """Return a folded message's time as written. A spreadsheet may keep date and time apart."""
    parts = [message[key] for key in ("date", "time") if message.get(key) not in (None, "")]
    apart = " ".join(map(str, parts)) if len(parts) == 2 else next(iter(parts), None)
    found = first(message, *keys)
    return apart if found is None else found


def _failed(flag: Any, text: str) -> bool:
    """Return whether a tool failed: by its flag, or else by its output's first words."""
    if flag is None:
        return opens_with_error(text)
    word = str(flag).strip().lower()
    if word not in _YES + _NO:
        raise BadRecordError(f"is_error should be true or false, and is {flag!r:.40}")
    return word in _YES


def is_internal(message: Mapping[str, Any]) -> bool:
    """Return whether a folded message is a help desk's internal note."""
    said = {key: fold(str(message[key])) for key in message.keys() & _MARKS}
    return any(
        word in (_NO[1:] if key in _PUBLIC_KEYS else _YES if key in _PRIVATE_KEYS else _NOTES)
        for key, word in said.items()
    )


def turns_of(value: Any, tools: dict[str, str], speakers: Speakers = _NOBODY) -> list[ChatTurn]:
    """Split a message into its tool results and its words. `tools` learns the names of calls."""
    message = folded(require_dict(value, "a message"))
    if is_internal(message) and ROLES.get(fold(as_text(first(message, *ROLE_KEYS)))) != "user":
        return []
    role = role_of(as_text(first(message, *ROLE_KEYS, "type")), speakers)
    calls = [*blocks_of(message.get("toolcalls")), *blocks_of(message.get("functioncall"))]
    if not (calls or message.keys() & CONTENT_KEYS):
        raise BadRecordError('a message has no "content"')
    content = first(message, *CONTENT_KEYS)
    blocks = [folded(block) for block in blocks_of(content)]
    turns = []
    for block in [*blocks, *calls]:
        if block.get("type") in ("tool_use", "function"):
            function = as_dict(block.get("function", block))
            tools[as_text(block.get("id"))] = as_text(function.get("name"))
        elif block.get("type") == "tool_result":
            text = text_of(block.get("content"))
            name = tools.pop(as_text(block.get("tooluseid")), None)
            turns.append(ChatTurn("tool", text, name, _failed(block.get("iserror"), text)))
    text = text_of(blocks)
    if blocks and not text and not any("type" in block or "text" in block for block in blocks):
        text = json.dumps(content, ensure_ascii=False)  # structured output, kept as it came
    call = as_text(message.get("toolcallid"))
    name = as_text(message.get("name")).strip() or tools.pop(call, None)
    if role and (text.strip() or (role == "tool" and not turns)):
        flag = message.get("status") == "error" or first(message, "iserror")
        turns.append(ChatTurn(role, text, name, role == "tool" and _failed(flag, text)))
    return turns
