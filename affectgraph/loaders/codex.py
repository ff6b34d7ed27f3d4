"""Codex's session files: lines of `{timestamp, type, payload}`.

Messages come from `event_msg` alone, as `response_item` has injected text too. Since about 0.147
they are `item_completed` events, and before that each kind had an event of its own.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from affectgraph.loaders import authors
from affectgraph.loaders.base import (
    CodingAgent,
    Context,
    Item,
    as_dict,
    as_text,
    blocks_of,
    require_dict,
    target_of,
    text_of,
)
from affectgraph.loaders.projects import hash_of_remote, lies_in
from affectgraph.model.messages import Message, digest

_EXIT = re.compile(
    r'(?:^Process exited with code |^Exit code: |"exit_code": ?)(-?\d+)', re.MULTILINE
)
_PROCESS = re.compile(r'"session_id": ?"?(\d+)')
_FAILED = (
    "apply_patch verification failed",
    "exec_command failed",
    "write_stdin failed",
    "failed to",
)
_STREAMS = re.compile(
    r"session_meta|event_msg|response_item|turn_context|compacted|world_state|token_usage_record"
)
_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_NO_PERSON = re.compile(r"subagent|memory|guardian|internal")
# An older fork rewrites its parent's records in one burst, stamped with its own start.
_REPLAY_PAUSE = timedelta(seconds=0.5)

Fields = dict[str, Any]


class Codex(CodingAgent):
    """Reads one session, a record at a time."""

    name, client = "Codex", "codex"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._begun = self._sub_agent = False
        self._first_folder = self._first_remote = ""
        self._replayed_until: datetime | None = None
        self._calls: dict[str, tuple[str, str]] = {}
        self._reported: dict[str, tuple[Message, bool]] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        record = as_dict(value)
        return "payload" in record and record.get("type") in ("session_meta", "event_msg")

    def feed(self, item: Item) -> Iterator[Message]:
        record = require_dict(item.value, "a record")
        payload, at = as_dict(record.get("payload")), self.time(record.get("timestamp"), item.line)
        stream, kind = as_text(record.get("type")), as_text(payload.get("type"))
        self.count(stream, known=_STREAMS.fullmatch(stream))
        if stream == "session_meta" and not self._begun:
            self._begin(payload, at)
        if stream == "turn_context" and (folder := as_text(payload.get("cwd"))):
            self.remote = self._first_remote if lies_in(folder, self._first_folder) else ""
            self.folder = folder
        if self._replayed_until and at:
            replaying = at - self._replayed_until < _REPLAY_PAUSE
            self._replayed_until = max(at, self._replayed_until) if replaying else None
        if self._sub_agent or self._replayed_until:
            return
        self.saw_work |= stream == "response_item" and payload.get("role") == "assistant"
        as_item = kind == "item_completed"
        if found := self._item(as_dict(payload.get("item"))) if as_item else self._event(payload):
            names, raw = found.pop("names", ()), found.pop("raw", found.get("text", ""))
            event_id = self.derived_id(self.session, at, kind, raw[:2000])
            yield from self._once(
                Message(event_id, self.session, at, line=item.line, **found), names, as_item
            )

    def _begin(self, meta: dict[str, Any], at: datetime | None) -> None:
        self._begun, self.session = True, as_text(meta.get("id")) or self.session
        self.version = as_text(meta.get("cli_version"))
        git = as_dict(meta.get("git"))
        self.folder = self._first_folder = as_text(meta.get("cwd"))
        self.remote = self._first_remote = hash_of_remote(as_text(git.get("repository_url")))
        self.branch = as_text(git.get("branch"))
        source = [*as_dict(meta.get("source")), as_text(meta.get("thread_source"))]
        self._sub_agent = any(map(_NO_PERSON.match, source))
        if self._sub_agent:
            self.leave_out("a sub-agent's turns, with no person in them")
        elif (parent := as_text(meta.get("forked_from_id"))) and not meta.get("history_base"):
            self._replayed_until = at
            self.findings.note(f"a fork; the turns that it replays belong to {parent[:80]}")

    def _once(self, message: Message, names: tuple[str, ...], as_item: bool) -> Iterator[Message]:
        """A result is reported up to three times, and a message in both forms. The first counts."""
        said = message.role in ("user", "assistant")
        keys = ["said"] if said else [digest(name) for name in names if name]
        for first, first_as_item in (self._reported[k] for k in keys if k in self._reported):
            reused = (
                as_item and first_as_item and digest(names[:1] and names[0]) not in self._reported
            )
            if (not said and not reused) or (
                first_as_item != as_item and _words(first) == _words(message)
            ):
                if first_as_item and not first.former_ids:  # items were not always read
                    first.former_ids = (message.id,)
                self._reported |= dict.fromkeys(keys, (first, first_as_item))
                if said:
                    del self._reported["said"]
                return
        self._reported |= dict.fromkeys(keys, (message, as_item))
        yield message

    def _said(self, role: str, text: str) -> Fields:
        # An editor puts the open files before the person's words.
        raw = text.rpartition("## My request for Codex:\n")[2]
        if role == "user":
            self.saw_prompt |= bool(text)
        return {
            "role": role,
            "raw": raw,
            "text": authors.typed(blocks_of(raw)) if role == "user" else raw,
        }

    def _item(self, item: dict[str, Any]) -> Fields | None:
        kind, call, status = as_text(item.get("type")), as_text(item.get("id")), item.get("status")
        if kind in _ROLES:
            self.saw_prompt |= kind == "UserMessage" and any(
                "image" in as_text(block.get("type")) for block in blocks_of(item.get("content"))
            )
            return self._said(_ROLES[kind], text_of(item.get("content")))
        if status == "declined":
            return {"kind": "rejection", "name": self._tool(call) or None, "names": (call,)}
        if kind == "CommandExecution":
            return self._command(call, item, as_text(item.get("source")))
        if kind == "FileChange":
            text = as_text(item.get("stdout")) + as_text(item.get("stderr"))
            return _result(
                self._tool(call) or "apply_patch", text, status == "failed", call
            ) | _files(item)
        if kind == "McpToolCall":
            result, error = as_dict(item.get("result")), as_dict(item.get("error"))
            name = f"mcp__{as_text(item.get('server'))}__{as_text(item.get('tool'))}"
            text = as_text(error.get("message")) or text_of(result.get("content"))
            return _result(name, text, status == "failed" or result.get("isError") is True, call)
        return None

    def _event(self, payload: dict[str, Any]) -> Fields | None:
        kind, call = as_text(payload.get("type")), as_text(payload.get("call_id"))
        if kind in _ROLES:
            return self._said(_ROLES[kind], as_text(payload.get("message")))
        if kind == "turn_aborted" and payload.get("reason") != "replaced":
            return {"kind": "interrupt"}
        if kind == "thread_name_updated":
            return {"kind": "title", "text": as_text(payload.get("thread_name"))}
        if kind in ("function_call", "custom_tool_call"):
            arguments = as_text(payload.get("arguments"))
            process = _PROCESS.search(arguments[:200])
            name = "__".join(filter(None, map(as_text, map(payload.get, ("namespace", "name")))))
            name = "affectgraph" if authors.runs_us(arguments) else name
            self._calls[call] = name, process[1] if process else ""
        elif kind == "exec_command_end":
            return self._command(call, payload, as_text(payload.get("source")))
        elif kind == "patch_apply_end":
            text = as_text(payload.get("stdout")) + as_text(payload.get("stderr"))
            return _result(self._tool(call), text, payload.get("success") is False, call) | _files(
                payload
            )
        elif kind in ("function_call_output", "custom_tool_call_output"):
            return self._output(call, text_of(payload.get("output")))
        return None

    def _tool(self, call: str) -> str:
        return self._calls.get(call, ("", ""))[0].replace("write_stdin", "exec_command")

    def _command(self, call: str, end: dict[str, Any], source: str) -> Fields:
        """The failure of the person's own command is not the agent's."""
        own, process = source == "user_shell", as_text(end.get("process_id"))
        name = "user's shell" if own else self._tool(call) or "exec_command"
        if authors.runs_us(text_of(end.get("command"))):
            name = "affectgraph"
        failed = end.get("exit_code") not in (0, None) or end.get("status") == "failed"
        text = as_text(end.get("aggregated_output"))
        return _result(name, text, failed and not own, call, process) | {"target": target_of(end)}

    def _output(self, call: str, text: str) -> Fields | None:
        if "Process running with session ID" in text[:200]:
            return None
        code = _EXIT.search(text[:300]) or (text.startswith("{") and _EXIT.search(text[-120:]))
        failed = code[1] != "0" if code else text.startswith(_FAILED)
        output, process = (
            text.partition("\nOutput:\n")[2] or text,
            self._calls.get(call, ("", ""))[1],
        )
        return _result(self._tool(call), output, failed, call, process)


def _result(tool: str, text: str, failed: bool, *names: str) -> Fields:
    """`names` are the ids of its call and its process, by which another report of it is known."""
    return {"role": "tool", "text": text, "name": tool or None, "is_error": failed, "names": names}


def _files(change: dict[str, Any]) -> Fields:
    return {"target": " ".join(as_dict(change.get("changes"))) or None}


def _words(message: Message) -> tuple[str | None, str]:
    return message.role, message.text.strip()
