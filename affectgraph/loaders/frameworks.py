"""Rewrite the messages of agent frameworks as ordinary chat messages.

It knows LangChain, Pydantic AI, and the items of OpenAI's Responses API and Agents SDK.
"""

import json
from typing import Any

from affectgraph.loaders.json_values import Json, as_dict, as_text, as_word, blocks_of

_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant", "remove": "system"}
_LANGCHAIN_TYPES = (*_LANGCHAIN_ROLES, "system", "tool", "function", "chat")
_PYDANTIC_FAILURES = ("failed", "retried")


def as_chat_messages(value: Any) -> list[Any] | None:
    """Return the chat messages that `value` stands for, or None if it is no framework's."""
    item = as_dict(value)
    kind = as_word(item.get("type"))
    if item.get("kind") in ("request", "response") and isinstance(item.get("parts"), list):
        return [_from_pydantic_ai(part, item) for part in blocks_of(item["parts"])]
    if kind == "constructor" and isinstance(item.get("id"), list) and item["id"]:
        return [_from_langchain(as_text(item["id"][-1]), as_dict(item.get("kwargs")))]
    if _langchain_type(kind) in _LANGCHAIN_TYPES and not (kind != "chat" and "role" in item):
        fields = item["data"] if isinstance(item.get("data"), dict) else item
        return [_from_langchain(kind, fields)] if "content" in fields else None
    if "role" not in item and kind.endswith(("_call", "_call_output", "reasoning", "_reference")):
        return [_from_responses_api(kind, item)]
    return None


def _langchain_type(name: str) -> str:
    """Normalise a type: `AIMessageChunk` and `AIMessage` both become `ai`."""
    return name.lower().removesuffix("chunk").removesuffix("message")


def _from_langchain(name: str, fields: Json) -> Json:
    kind = _langchain_type(name)
    role = fields.get("role") if kind == "chat" else _LANGCHAIN_ROLES.get(kind, kind)
    if as_dict(fields.get("additional_kwargs")).get("lc_source"):  # such as a summary
        role = "system"
    calls = [call | {"type": "tool_use"} for call in blocks_of(fields.get("tool_calls"))]
    # An id that LangChain made up is new each time that the history is built.
    own_id = None if as_text(fields.get("id")).startswith("lc_") else fields.get("id")
    return {"content": ""} | fields | {"role": role, "tool_calls": calls, "id": own_id}


def _from_pydantic_ai(part: Json, message: Json) -> Json:
    kind = as_text(part.get("part_kind"))
    content = part.get("content")
    about = {"timestamp": part.get("timestamp") or message.get("timestamp")}
    if kind in ("user-prompt", "text"):
        blocks = [block for block in blocks_of(content) if block.get("type") == "text"]
        return about | {"role": "assistant" if kind == "text" else "user", "content": blocks}
    if kind.endswith("tool-return") or (kind.startswith("retry") and part.get("tool_name")):
        failed = kind.startswith("retry") or part.get("outcome") in _PYDANTIC_FAILURES
        result = {"role": "tool", "name": part.get("tool_name"), "content": _output_text(content)}
        return about | result | ({"is_error": True} if failed else {})
    return {"role": "system", "content": ""}


def _from_responses_api(kind: str, item: Json) -> Json:
    call = item.get("call_id")
    if kind == "mcp_call":
        output = _output_text(item.get("error") or item.get("output"))
        tool = f"mcp__{as_text(item.get('server_label'))}__{as_text(item.get('name'))}"
        failed = bool(item.get("error"))
        return {"role": "tool", "name": tool, "content": output, "is_error": failed}
    if kind.endswith("_call_output"):
        given = item.get("output")
        content = given if isinstance(given, list) else _output_text(given)
        return {"role": "tool", "tool_call_id": call, "content": content, "id": item.get("id")}
    use = {"type": "tool_use", "id": call, "name": item.get("name")}
    return {"role": "assistant", "content": [use]}


def _output_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)
