"""Codex's session files: lines of `{timestamp, type, payload}`."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from affectgraph.loaders.base import Findings, Format, Item, as_dict, as_text, require_dict, text_of
from affectgraph.loaders.times import Times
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
# A fork rewrites its parent's records in one burst, stamped with its own start.
_REPLAY_PAUSE = timedelta(seconds=0.5)


class Codex(Format):
    name = "Codex"
    coding_agent = True

    def __init__(self, stem: str, times: Times, findings: Findings) -> None:
        super().__init__(stem, times, findings)
        self._begun = self._sub_agent = False
        self._replayed_until: datetime | None = None
        self._calls: dict[str, tuple[str, str]] = {}
        self._finished: set[str] = set()

    @staticmethod
    def recognises(value: Any) -> bool:
        record = as_dict(value)
        return "payload" in record and record.get("type") in ("session_meta", "event_msg")

    def feed(self, item: Item) -> Iterator[Message]:
        record = require_dict(item.value, "a record")
        payload, at = as_dict(record.get("payload")), self.time(record.get("timestamp"), item.line)
        if record.get("type") == "session_meta" and not self._begun:
            self._begin(payload, at)
        if self._replayed_until and at:
            replaying = at - self._replayed_until < _REPLAY_PAUSE
            self._replayed_until = max(at, self._replayed_until) if replaying else None
        if not (self._sub_agent or self._replayed_until) and (found := self._read(payload)):
            event_id = self.derived_id(self.stem, at, payload["type"], found.get("text", "")[:2000])
            yield Message(event_id, self.stem, at, line=item.line, **found)

    def _begin(self, meta: dict[str, Any], at: datetime | None) -> None:
        self._begun, self.stem = True, as_text(meta.get("id")) or self.stem
        self._sub_agent = "subagent" in as_dict(meta.get("source"))
        if self._sub_agent:
            self.findings.skip(None, "a sub-agent's turns, with no person in them", error=False)
        elif parent := as_text(meta.get("forked_from_id")):
            self._replayed_until = at
            self.findings.note(f"a fork; the turns that it replays belong to {parent[:80]}")

    def _read(self, payload: dict[str, Any]) -> dict[str, Any] | None:
        """Messages come from `event_msg` alone, as `response_item` has injected text too."""
        kind, call = payload.get("type"), as_text(payload.get("call_id"))
        if kind in ("user_message", "agent_message"):
            # An editor puts the open files before the person's words.
            text = as_text(payload.get("message")).rpartition("## My request for Codex:\n")[2]
            return {"role": "user" if kind == "user_message" else "assistant", "text": text}
        if kind == "turn_aborted":
            return {"kind": "interrupt"}
        if kind == "thread_name_updated":
            return {"kind": "title", "text": as_text(payload.get("thread_name"))}
        if kind in ("function_call", "custom_tool_call"):
            process = _PROCESS.search(as_text(payload.get("arguments"))[:200])
            self._calls[call] = as_text(payload.get("name")), process[1] if process else ""
        elif kind == "exec_command_end":
            text, failed = (
                as_text(payload.get("aggregated_output")),
                payload.get("exit_code") not in (0, None),
            )
            return self._result(call, as_text(payload.get("process_id")), text, failed)
        elif kind == "patch_apply_end":
            text = as_text(payload.get("stdout")) + as_text(payload.get("stderr"))
            return self._result(call, "", text, payload.get("success") is False)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            text = text_of(payload.get("output"))
            if "Process running with session ID" not in text[:200]:
                code = _EXIT.search(text[:300]) or (
                    text.startswith("{") and _EXIT.search(text[-120:])
                )
                failed = code[1] != "0" if code else text.startswith(_FAILED)
                process_id = self._calls.get(call, ("", ""))[1]
                return self._result(
                    call, process_id, text.partition("\nOutput:\n")[2] or text, failed
                )
        return None

    def _result(self, call: str, process: str, text: str, failed: bool) -> dict[str, Any] | None:
        """A command's end is reported up to three times. The first counts."""
        names = {digest(name) for name in (call, process) if name}
        repeated = names & self._finished
        self._finished |= names
        name = self._calls.get(call, ("", ""))[0].replace("write_stdin", "exec_command")
        return (
            None
            if repeated
            else {"role": "tool", "text": text, "name": name or None, "is_error": failed}
        )
