"""Gemini CLI's session files: `tmp/<project>/chats/session-*.jsonl`, and `.json` before that.

A message is written again whenever it changes. Turns that were rewound are kept, as they were said.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from affectgraph.loaders import authors
from affectgraph.loaders.base import (
    CodingAgent,
    Context,
    Item,
    as_dict,
    as_list,
    as_text,
    blocks_of,
    require_dict,
    target_of,
    text_of,
)
from affectgraph.model.messages import Message, digest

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
    """Reads one session, a record at a time."""

    name, client = "Gemini CLI", "gemini-cli"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        with suppress(OSError, IndexError):
            if context.path and not self.folder:
                noted = context.path.parents[1] / ".project_root"
                self.folder = noted.read_text("utf-8", "replace").strip()
        self._given: set[str] = set()
        self._prompt: Message | None = None
        self._stand_in = ""
        self._sub_agent = self._replaying = False

    @staticmethod
    def recognises(value: Any) -> bool:
        return as_dict(value).keys() >= {"sessionId", "projectHash"}

    def feed(self, item: Item) -> Iterator[Message]:
        record = require_dict(item.value, "a record")
        about = record if self.recognises(record) else as_dict(record.get("$set"))
        if about is record:
            self.session = as_text(record["sessionId"]) or self.session
            self._stand_in = f"gemini-{as_text(record['projectHash'])[:12]}"
            self.folder = self.folder or self._stand_in
            self._sub_agent = record.get("kind") == "subagent"
        if self._sub_agent:
            self.leave_out("a sub-agent's turns, with no person in them")
            return
        if about or any(key.startswith("$") for key in record):
            self.count("metadata", known=True)
            self._replaying = False
        turns = as_list(about.get("messages")) if about else [record] * ("type" in record)
        found = [m for turn in turns for m in self._turn(require_dict(turn, "a turn"), item.line)]
        found += () if "type" in record else self._release()
        if title := as_text(about.get("summary")):
            name = digest(self.session, title)
            found.append(Message(name, self.session, None, None, title, "title"))
        yield from self._new(found)

    def finish(self) -> Iterator[Message]:
        yield from self._new(self._release())
        yield from super().finish()

    def _new(self, found: list[Message]) -> Iterator[Message]:
        for message in found:
            if message.id not in self._given:
                self._given.add(message.id)
                yield message

    def _release(self) -> list[Message]:
        """A prompt is held until the next record, which may show that it was a summary."""
        held, self._prompt = self._prompt, None
        return [held] if held else []

    def _turn(self, turn: dict[str, Any], line: int) -> Iterator[Message]:
        kind, at = as_text(turn.get("type")), self.time(turn.get("timestamp"), line)
        self.count(kind, known=kind in ("user", "gemini", "info", "error", "warning"))
        blocks = blocks_of(turn.get("displayContent") or turn.get("content"))
        text = text_of([block for block in blocks if not block.get("thought")])
        name = as_text(turn.get("id")) or digest(self.session, at, kind, text)
        message = partial(Message, scenario_id=self.session, at=at, line=line)
        if text == _AFTER_A_SUMMARY and "model" not in turn:
            self._prompt, self._replaying = (
                None,
                True,
            )  # the turns that it keeps follow, with new ids
        yield from self._release()
        if self._replaying and "model" not in turn:
            return
        if kind == "user":
            if self.folder == self._stand_in and (named := _WORKSPACE.search(text)):
                self.folder = named[1]
            self.saw_prompt |= bool(text)
            words = authors.typed(blocks_of(_ADDED.sub("", text)))
            if words and not _NOT_TYPED.match(words):
                self._prompt = message(name, role="user", text=words)
        elif kind == "gemini":
            self._replaying = False
            if text.strip():
                yield message(name, role="assistant", text=text)
            for number, call in enumerate(map(as_dict, as_list(turn.get("toolCalls")))):
                yield from _result(call, partial(message, f"{name}:{call.get('id', number)}"))
        elif kind == "info" and text.startswith("Request cancelled"):
            yield message(name, kind="interrupt")


def _result(call: dict[str, Any], message: "partial[Message]") -> Iterator[Message]:
    status, tool, target = (
        call.get("status"),
        as_text(call.get("name")),
        target_of(call.get("args")),
    )
    parts = (as_dict(block.get("functionResponse")) for block in blocks_of(call.get("result")))
    response = next((as_dict(part.get("response")) for part in parts if part), {})
    text = as_text(response.get("error") or response.get("output") or call.get("resultDisplay"))
    if status == "cancelled":
        yield message(kind="rejection", name=tool or None, target=target)
    elif status in ("success", "error") and not authors.runs_us(target or ""):
        ran = tool == "run_shell_command" and _FAILED_COMMAND.search(text[-300:])
        failed, text = status == "error" or bool(ran), _WRAPPER.sub("", text).strip()
        yield message(role="tool", text=text, name=tool or None, is_error=failed, target=target)
