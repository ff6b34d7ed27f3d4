"""Claude Code's session files: `projects/<folder>/<session id>.jsonl`."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from affectgraph.loaders.base import (
    Findings,
    Format,
    Item,
    as_dict,
    as_text,
    as_word,
    blocks_of,
    require_dict,
    text_of,
)
from affectgraph.loaders.times import Times
from affectgraph.model.messages import Message, digest

_INTERRUPTED = "[Request interrupted by user"
_REJECTED = "The user doesn't want to"
_WORDS_OF_REJECTION = re.compile(r"(?:the user said:|reason for the rejection:)\s*(.*)", re.DOTALL)
_NOT_TYPED = (
    "<command-",
    "<local-command-",
    "Caveat:",
    "<bash-",
    "<ide_",
    "<task-notification>",
    "<system-reminder>",
    "<user-prompt-submit-hook>",
    "Base directory for",
    "Implement the following plan",
    "This session is being continued from",
    "The user wants to clarify",
)
_REMINDER = re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL)
_SLASH_COMMAND = re.compile(r"/[\w:-]+")
_WITHOUT_SESSION = ("summary", "file-history-snapshot", "queue-operation")


class ClaudeCode(Format):
    name = "Claude Code"
    coding_agent = True

    def __init__(self, stem: str, times: Times, findings: Findings) -> None:
        super().__init__(stem, times, findings)
        self._session = stem
        self._uuids: set[str] = set()
        self._titles: dict[str, str] = {}
        self._tools: dict[str, str] = {}
        self._queued: list[str] = []
        self._said_sidechain = False

    @staticmethod
    def recognises(value: Any) -> bool:
        record = as_dict(value)
        return "type" in record and ("sessionId" in record or record["type"] in _WITHOUT_SESSION)

    def feed(self, item: Item) -> Iterator[Message]:
        record = require_dict(item.value, "a record")
        if record.get("isSidechain") is True:
            if not self._said_sidechain:
                self.findings.skip(None, "a sub-agent's turns, with no person in them", error=False)
            self._said_sidechain = True
            return
        self._session = as_text(record.get("sessionId")) or self._session
        kind, uuid = as_word(record.get("type")), as_text(record.get("uuid"))
        if uuid in self._uuids:
            return
        if kind in ("user", "assistant"):
            yield from self._turn(record, uuid or self.derived_id(self._session, record), item.line)
        elif kind == "queue-operation" and record.get("operation") == "enqueue":
            yield from self._enqueued(record, item.line)
        elif kind in ("custom-title", "ai-title"):
            yield from self._title(as_text(record.get("customTitle") or record.get("aiTitle")))
        elif kind == "summary":
            # A summary may be of another session: it is ours only if its last record is here.
            leaf, title = as_text(record.get("leafUuid")), as_text(record.get("summary"))
            if not leaf or leaf in self._uuids:
                yield from self._title(title)
            else:
                self._titles[leaf] = title
        if uuid:
            self._uuids.add(uuid)
            yield from self._title(self._titles.pop(uuid, ""))

    def _title(self, title: str) -> Iterator[Message]:
        if title:
            yield Message(digest(self._session, title), self._session, None, None, title, "title")

    def _enqueued(self, record: dict[str, Any], line: int) -> Iterator[Message]:
        """Text typed while the agent works counts now, and not again in a later record."""
        text = _typed(blocks_of(record.get("content")))
        if text and not _SLASH_COMMAND.fullmatch(text):
            self._queued.append(text)
            at = self.time(record.get("timestamp"), line)
            yield Message(digest(at, text), self._session, at, "user", text, line=line)

    def _turn(self, record: dict[str, Any], uuid: str, line: int) -> Iterator[Message]:
        blocks = blocks_of(require_dict(record.get("message"), "its message").get("content"))
        at = self.time(record.get("timestamp"), line)
        message = partial(Message, scenario_id=self._session, at=at, line=line)
        if as_word(record["type"]) == "assistant":
            for block in blocks:
                if block.get("type") == "tool_use":
                    self._tools[as_text(block.get("id"))] = as_text(block.get("name"))
            if text := text_of(blocks):
                yield message(uuid, role="assistant", text=text)
            return
        if record.get("isMeta") or record.get("isCompactSummary"):
            return
        for number, block in enumerate(blocks):
            if block.get("type") == "tool_result":
                yield from self._result(block, f"{uuid}:{number}", message)
            elif as_text(block.get("text")).startswith(_INTERRUPTED):
                yield message(f"{uuid}:{number}", kind="interrupt")
        if text := self._not_queued(_typed(blocks)):
            yield message(uuid, role="user", text=text)

    def _not_queued(self, text: str) -> str:
        """Several queued messages can arrive as the lines of one."""
        rest = f"\n{text}\n"
        for queued in list(self._queued):
            if f"\n{queued}\n" in rest:
                rest = rest.replace(f"\n{queued}\n", "\n", 1)
                self._queued.remove(queued)
        return rest.strip()

    def _result(
        self, block: dict[str, Any], event_id: str, message: "partial[Message]"
    ) -> Iterator[Message]:
        text, failed = text_of(block.get("content")), block.get("is_error") is True
        tool = self._tools.pop(as_text(block.get("tool_use_id")), None)
        if failed and text.startswith(_REJECTED):
            yield message(event_id, kind="rejection", name=tool)
            words = _WORDS_OF_REJECTION.search(text)
            if words and (said := _typed(blocks_of(words[1]))):
                yield message(f"{event_id}:said", role="user", text=said)
        elif not (failed and _INTERRUPTED in text[:80]):
            knock_on = failed and "Sibling tool call errored" in text[:80]
            yield message(
                event_id, role="tool", text=text, name=tool, is_error=failed, knock_on=knock_on
            )


def _typed(blocks: list[dict[str, Any]]) -> str:
    texts = (_REMINDER.sub("", as_text(block.get("text"))).strip() for block in blocks)
    return "\n".join(t for t in texts if t and not t.startswith((*_NOT_TYPED, _INTERRUPTED)))
