"""Load Codex's session files: lines of `{timestamp, type, payload}`.

Messages come from `event_msg` alone, as `response_item` has injected text too. Since about 0.147
they are `item_completed` events, and before that each kind had an event of its own.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from affectgraph.loaders.authors import typed_text
from affectgraph.loaders.json_values import Json, as_dict, as_text, blocks_of, require_dict, text_of
from affectgraph.loaders.loader import SUB_AGENT, CodingAgent, FileContext, Item
from affectgraph.loaders.projects import hash_of_remote, lies_in
from affectgraph.model.events import Role
from affectgraph.model.messages import Message
from affectgraph.model.tool_calls import ToolCall, call_of

_EXIT = re.compile(
    r'(?:^Process exited with code |^Exit code: |"exit_code": ?)(-?\d+)', re.MULTILINE
)
_PROCESS = re.compile(r'"session_id": ?"?(\d+)')
_RUNNING = re.compile(r"Process running with session ID (\d+)")
_FAILED = (
    "Command blocked by",
    "Tool call blocked by",
    "apply_patch verification failed",
    "exec_command failed",
    "write_stdin failed",
    "failed to",
)
_STREAMS = re.compile(
    r"session_meta|event_msg|response_item|turn_context|compacted|world_state|token_usage_record"
)
_ROLES: dict[str, Role] = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_NO_PERSON = re.compile(r"subagent|memory|guardian|internal")
# An older fork rewrites its parent's records in one burst, stamped with its own start.
_REPLAY_PAUSE = timedelta(seconds=0.5)
_KEPT_OUTPUT = 4000


@dataclass
class CodexReport:
    """A message as one record gives it. Other reports of a result share its call or process.

    `earlier` is what a process had printed before the output that ends it.
    """

    message: Message
    call: str = ""
    process: str = ""
    is_item: bool = False
    earlier: str = ""


class Codex(CodingAgent):
    """Reads one session."""

    name = "Codex"
    client = "codex"

    def __init__(self, context: FileContext) -> None:
        super().__init__(context)
        self._begun = self._is_sub_agent = False
        self._first_folder = self._first_remote = ""
        self._replayed_until: datetime | None = None
        self._tools: dict[str, str] = {}
        self._processes: dict[str, str] = {}
        self._calls: dict[str, ToolCall] = {}  # by the id of the call, or of its process
        self._printed: dict[str, str] = {}  # the end of each running process's output
        self._results: dict[str, CodexReport] = {}
        self._last_said: CodexReport | None = None

    @staticmethod
    def recognises(value: Any) -> bool:
        """Look for a session's header or an event."""
        record = as_dict(value)
        return "payload" in record and record.get("type") in ("session_meta", "event_msg")

    def feed(self, item: Item) -> Iterator[Message]:
        """Read one record, unless a fork replays it or it repeats an earlier one."""
        record = require_dict(item.value, "a record")
        payload = as_dict(record.get("payload"))
        stream = as_text(record.get("type"))
        self.at = self.time(record.get("timestamp"))
        self.count(stream, known=_STREAMS.fullmatch(stream))
        if stream == "session_meta" and not self._begun:
            self._read_header(payload)
        if stream == "turn_context" and (folder := as_text(payload.get("cwd"))):
            self.remote = self._first_remote if lies_in(folder, self._first_folder) else ""
            self.folder = folder
        if self._replayed_until and self.at:
            replaying = self.at - self._replayed_until < _REPLAY_PAUSE
            self._replayed_until = max(self.at, self._replayed_until) if replaying else None
        if self._is_sub_agent or self._replayed_until:
            return
        self.saw_work |= stream == "response_item" and payload.get("role") == "assistant"
        kind = as_text(payload.get("type"))
        is_item = kind == "item_completed"
        report = self._item(as_dict(payload.get("item"))) if is_item else self._event(payload)
        if report:
            report.is_item = is_item
            message = report.message
            message.id = self.derived_id(self.session, self.at, kind, message.text[:2000])
            message.text = report.earlier + message.text
            if message.role == "user":
                message.text = typed_text(message.text)
            if not self._earlier_report(report):
                yield message

    def _read_header(self, meta: Json) -> None:
        self._begun = True
        self.session = as_text(meta.get("id")) or self.session
        self.version = as_text(meta.get("cli_version"))
        git = as_dict(meta.get("git"))
        self.folder = self._first_folder = as_text(meta.get("cwd"))
        self.remote = self._first_remote = hash_of_remote(as_text(git.get("repository_url")))
        self.branch = as_text(git.get("branch"))
        source = [*as_dict(meta.get("source")), as_text(meta.get("thread_source"))]
        self._is_sub_agent = any(map(_NO_PERSON.match, source))
        parent = as_text(meta.get("forked_from_id"))
        if self._is_sub_agent:
            self.findings.leave_out(SUB_AGENT)
        elif parent and not meta.get("history_base"):
            self._replayed_until = self.at
            self.findings.note(f"a fork; the turns that it replays belong to {parent[:80]}")

    def _earlier_report(self, report: CodexReport) -> CodexReport | None:
        """Remember a report, and return the earlier one that it repeats, if any.

        A result is reported up to three times, and a message both as an item and as an event.
        """
        if report.message.role in ("user", "assistant"):
            last = self._last_said
            repeats = last and last.is_item != report.is_item and _words(last) == _words(report)
            self._last_said = None if repeats else report
            return last if repeats else None
        names = [name for name in (report.call, report.process) if name]
        earlier = [self._results[name] for name in names if name in self._results]
        if report.is_item and report.call not in self._results:  # a process's id can be reused
            earlier = [one for one in earlier if not one.is_item]
        self._results |= dict.fromkeys(names, earlier[0] if earlier else report)
        return earlier[0] if earlier else None

    def _item(self, item: Json) -> CodexReport | None:
        """Read the item of an `item_completed` event."""
        kind = as_text(item.get("type"))
        call = as_text(item.get("id"))
        failed = item.get("status") == "failed"
        if kind in _ROLES:
            types = (as_text(block.get("type")) for block in blocks_of(item.get("content")))
            self.saw_prompt |= kind == "UserMessage" and any("image" in name for name in types)
            return self._said(_ROLES[kind], text_of(item.get("content")))
        if item.get("status") == "declined":
            asked = self._calls.get(call) or call_of(item)
            return CodexReport(self.rejection("", self._tools.get(call), asked), call)
        if kind == "CommandExecution":
            return self._command(call, item)
        if kind == "FileChange":
            return self._patch(call, item, self._tools.get(call) or "apply_patch", failed)
        if kind == "McpToolCall":
            result = as_dict(item.get("result"))
            tool = f"mcp__{as_text(item.get('server'))}__{as_text(item.get('tool'))}"
            error = as_text(as_dict(item.get("error")).get("message"))
            text = error or text_of(result.get("content"))
            failed |= result.get("isError") is True
            return CodexReport(self.result("", tool, text, failed, ToolCall()), call)
        return None

    def _event(self, payload: Json) -> CodexReport | None:
        """Read any payload but an `item_completed` event."""
        kind = as_text(payload.get("type"))
        call = as_text(payload.get("call_id"))
        if kind in _ROLES:
            return self._said(_ROLES[kind], as_text(payload.get("message")))
        if kind == "turn_aborted" and payload.get("reason") != "replaced":
            return CodexReport(self.message("", kind="interrupt"))
        if kind == "thread_name_updated":
            title = as_text(payload.get("thread_name"))
            return CodexReport(self.message("", text=title, kind="title"))
        if kind == "exec_command_end":
            return self._command(call, payload)
        if kind == "patch_apply_end":
            failed = payload.get("success") is False
            return self._patch(call, payload, self._tools.get(call), failed)
        if kind in ("function_call_output", "custom_tool_call_output"):
            return self._output(call, text_of(payload.get("output")))
        if kind in ("function_call", "custom_tool_call"):
            arguments = as_text(payload.get("arguments"))
            parts = (as_text(payload.get(key)) for key in ("namespace", "name"))
            tool = "__".join(filter(None, parts)).replace("write_stdin", "exec_command")
            self._tools[call] = tool
            process = _PROCESS.search(arguments[:200])
            self._processes[call] = process[1] if process else ""
            self._calls[call] = self._calls.get(self._processes[call]) or call_of(
                payload.get("input")
            )
            with suppress(ValueError, RecursionError):
                if not process and arguments:
                    self._calls[call] = call_of(json.loads(arguments))
        return None

    def _said(self, role: Role, text: str) -> CodexReport:
        """Read a prompt or a reply, less the open files that an editor puts before the words."""
        self.saw_prompt |= role == "user" and bool(text)
        return CodexReport(self.message("", role, text.rpartition("## My request for Codex:\n")[2]))

    def _command(self, call: str, end: Json) -> CodexReport:
        """Read the end of a shell command. A failure of the person's own is not the agent's."""
        own = end.get("source") == "user_shell"
        tool = "user's shell" if own else self._tools.get(call) or "exec_command"
        failed = end.get("exit_code") not in (0, None) or end.get("status") == "failed"
        text = as_text(end.get("aggregated_output"))
        result = self.result("", tool, text, failed and not own, call_of(end))
        return CodexReport(result, call, as_text(end.get("process_id")))

    def _patch(self, call: str, end: Json, tool: str | None, failed: bool) -> CodexReport:
        """Read the end of a change to files."""
        text = as_text(end.get("stdout")) + as_text(end.get("stderr"))
        asked = self._calls.get(call, ToolCall())
        asked = ToolCall("", tuple(as_dict(end.get("changes"))) or asked.files, asked.change)
        return CodexReport(self.result("", tool, text, failed, asked), call)

    def _output(self, call: str, text: str) -> CodexReport | None:
        """Read a tool's output as the model was given it, unless its process is still running."""
        asked = self._calls.get(call, ToolCall())
        process = self._processes.get(call, "")
        earlier = self._printed.pop(process, "")
        if running := _RUNNING.search(text[:200]):
            self._calls[running[1]] = asked
            self._printed[running[1]] = (earlier + text.partition("\nOutput:\n")[2])[-_KEPT_OUTPUT:]
            return None
        code = _EXIT.search(text[:300]) or (text.startswith("{") and _EXIT.search(text[-120:]))
        failed = code[1] != "0" if code else text.startswith(_FAILED)
        output = text.partition("\nOutput:\n")[2] or text
        result = self.result("", self._tools.get(call), output, failed, asked)
        return CodexReport(result, call, process, earlier=earlier)


def _words(report: CodexReport) -> tuple[str | None, str]:
    return report.message.role, report.message.text.strip()
