"""Load Gemini CLI's session files: `tmp/<project>/chats/session-*.jsonl`, formerly `.json`.

A message is written again whenever it changes. Turns that were rewound are kept, as they were said.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from affectgraph.loaders.authors import typed_text
from affectgraph.loaders.json_values import (
    as_dict,
    as_dicts,
    as_text,
    blocks_of,
    require_dict,
    text_of,
)
from affectgraph.loaders.loader import SUB_AGENT, CodingAgent, FileContext, Item
from affectgraph.model.messages import Message, digest
from affectgraph.model.tool_calls import call_of

_NOT_TYPED = re.compile(
    r"<session_context>|<state_snapshot>|System: |I ran the following shell command:"
    r"|Here is (?:the user's editor context|a summary of changes in the user's editor)|/[\w:-]+\Z"
)
_ADDED = re.compile(
    r"<hook_context>(?:(?!<hook_context>).)*?</hook_context>"
    r"|\n--- Content from referenced files ---.*",
    re.DOTALL,
)
_AFTER_A_SUMMARY = "Got it. Thanks for the additional context!"
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\n +- (.+)")
_FAILED_COMMAND = re.compile(r"^Exit Code: [1-9]", re.MULTILINE)
_WRAPPER = re.compile(r"</?untrusted_context>\n?|^Output: |^Process Group PGID: .*", re.MULTILINE)


class Gemini(CodingAgent):
    """Reads one session. A prompt is held until the next record, which may show it is a summary."""

    name = "Gemini CLI"
    client = "gemini-cli"

    def __init__(self, context: FileContext) -> None:
        super().__init__(context)
        with suppress(OSError, IndexError):
            if not self.folder:
                noted = context.source.location.parents[1] / ".project_root"
                self.folder = noted.read_text("utf-8", "replace").strip()
        self._held: list[Message] = []
        self._stand_in_folder = ""
        self._is_sub_agent = self._replaying = False

    @staticmethod
    def recognises(value: Any) -> bool:
        """Look for a session's header."""
        return as_dict(value).keys() >= {"sessionId", "projectHash"}

    def feed(self, item: Item) -> Iterator[Message]:
        """Read a turn, or the header or an update of it, which may list turns."""
        record = require_dict(item.value, "a record")
        about = as_dict(record.get("$set"))
        if self.recognises(record):
            about = record
            self.session = as_text(record["sessionId"]) or self.session
            self._stand_in_folder = f"gemini-{as_text(record['projectHash'])[:12]}"
            self.folder = self.folder or self._stand_in_folder
            self._is_sub_agent = record.get("kind") == "subagent"
        if self._is_sub_agent:
            self.findings.leave_out(SUB_AGENT)
            return
        if about or any(key.startswith("$") for key in record):
            self.count("metadata", known=True)
            self._replaying = False
        turns = [record] if "type" in record and not about else about.get("messages")
        found: list[Message] = []
        for turn in turns if isinstance(turns, list) else ():
            found += self._turn_messages(require_dict(turn, "a turn"))
        if "type" not in record:
            found += self._release_prompt()
        if title := as_text(about.get("summary")):
            found.append(self.title(title))
        yield from self.unseen(found)

    def finish(self) -> Iterator[Message]:
        """Yield the prompt that is still held."""
        return self.unseen(self._release_prompt())

    def _release_prompt(self) -> list[Message]:
        return [self._held.pop()] if self._held else []

    def _turn_messages(self, turn: dict[str, Any]) -> Iterator[Message]:
        kind = as_text(turn.get("type"))
        self.at = self.time(turn.get("timestamp"))
        self.count(kind, known=kind in ("user", "gemini", "info", "error", "warning"))
        blocks = blocks_of(turn.get("displayContent") or turn.get("content"))
        text = text_of([block for block in blocks if not block.get("thought")])
        event_id = as_text(turn.get("id")) or digest(self.session, self.at, kind, text)
        if text == _AFTER_A_SUMMARY and "model" not in turn:
            self._held.clear()
            self._replaying = True  # the turns that the summary keeps follow, with new ids
        yield from self._release_prompt()
        if self._replaying and "model" not in turn:
            return
        if kind == "user":
            if self.folder == self._stand_in_folder and (named := _WORKSPACE.search(text)):
                self.folder = named[1]
            self.saw_prompt |= bool(text)
            words = typed_text(_ADDED.sub("", text))
            if words and not _NOT_TYPED.match(words):
                self._held.append(self.message(event_id, "user", words))
        elif kind == "gemini":
            self._replaying = False
            if text.strip():
                yield self.message(event_id, "assistant", text)
            for number, call in enumerate(as_dicts(turn.get("toolCalls"))):
                yield from self._call_messages(call, f"{event_id}:{call.get('id', number)}")
        elif kind == "info" and text.startswith("Request cancelled"):
            yield self.message(event_id, kind="interrupt")

    def _call_messages(self, call: dict[str, Any], event_id: str) -> Iterator[Message]:
        """Yield a tool call's result or rejection, once it has either."""
        tool = as_text(call.get("name"))
        asked = call_of(call.get("args"))
        parts = (as_dict(block.get("functionResponse")) for block in blocks_of(call.get("result")))
        response = next((as_dict(part.get("response")) for part in parts if part), {})
        text = as_text(response.get("error") or response.get("output") or call.get("resultDisplay"))
        if call.get("status") == "cancelled":
            yield self.rejection(event_id, tool, asked)
        elif call.get("status") in ("success", "error"):
            exited_badly = tool == "run_shell_command" and _FAILED_COMMAND.search(text[-300:])
            failed = call["status"] == "error" or bool(exited_badly)
            output = _ADDED.sub("", _WRAPPER.sub("", text)).strip()
            yield self.result(event_id, tool, output, failed, asked)
