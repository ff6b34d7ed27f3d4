"""Load Claude Code's session files: `projects/<folder>/<session id>.jsonl`."""

import re
from collections.abc import Iterator
from typing import Any

from affectgraph.loaders import authors
from affectgraph.loaders.json_values import (
    as_dict,
    as_text,
    as_word,
    blocks_of,
    require_dict,
    text_of,
)
from affectgraph.loaders.loader import SUB_AGENT, CodingAgent, FileContext, Item
from affectgraph.model.messages import Message, digest
from affectgraph.model.tool_calls import PLAN, ToolCall, call_of

_REJECTED = "The user doesn't want to"
_KNOCK_ON = ("Sibling tool call errored", "Cancelled: parallel tool call")
_NONE = "<synthetic>"  # the model of a reply that the client wrote itself
_TOOL_LOADED = "Tool loaded."
_WORDS_OF_REJECTION = re.compile(r"(?:the user said:|reason for the rejection:)\s*(.*)", re.DOTALL)
_COMMAND_NAME = re.compile(r"<command-name>/?([^<]{0,200})</command-name>")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*?)(?:</command-args>|\Z)", re.DOTALL)
_SLASH_COMMAND = re.compile(r"/[\w:-]+")
# The arguments of these set something in the client. They are not said to the agent.
_SETTINGS = re.compile(
    r"add-dir|agents|color|config|effort|export|fast|ide|login|mcp|model|output-style|permissions"
    r"|plugin|rename|resume|theme"
)
_WITHOUT_SESSION = ("summary", "file-history-snapshot", "queue-operation")
_TITLES = ("custom-title", "ai-title")
_BOOKKEEPING = re.compile(
    r"system|progress|attachment|file-history-.*|api-request.*|.*mode|.*-latch|last-prompt|pr-link"
    r"|cost-state|tools-used|tag|agent-.*|queue-operation"
)


class ClaudeCode(CodingAgent):
    """Reads one session.

    Text that is typed while the agent works is recorded when it is queued, and again when it is
    delivered. The first record counts, and the second can only amend it.
    """

    name = "Claude Code"
    client = "claude-code"

    def __init__(self, context: FileContext) -> None:
        super().__init__(context)
        self.folder = ""  # its records say, and a hook may have run in another
        self._uuids: set[str] = set()
        self._titles_by_last_record: dict[str, str] = {}
        self._calls: dict[str, tuple[str, ToolCall, str]] = {}  # a name, the call, and any plan
        self._queue: list[str] = []  # as the client has it
        self._undelivered: list[Message] = []
        self._absorbed: list[Message] = []
        # `-p` queues a fork's prompt before it copies the parent's turns, so that prompt waits.
        self._opening: list[Message] = []
        self._prompted = self._is_helper = self._agents_only = False

    @staticmethod
    def recognises(value: Any) -> bool:
        """Look for a record with a type and a session."""
        record = as_dict(value)
        return "type" in record and ("sessionId" in record or record["type"] in _WITHOUT_SESSION)

    def feed(self, item: Item) -> Iterator[Message]:
        """Read a turn, a change of the queue or a title."""
        record = require_dict(item.value, "a record")
        if record.get("isSidechain") is True:
            self.findings.leave_out(SUB_AGENT)
            return
        self.session = as_text(record.get("sessionId")) or self.session
        self.version = as_text(record.get("version")) or self.version
        self.folder = as_text(record.get("cwd")) or self.folder
        self.branch = as_text(record.get("gitBranch")).removeprefix("HEAD") or self.branch
        kind = as_word(record.get("type"))
        uuid = as_text(record.get("uuid"))
        if uuid in self._uuids or self._is_helper:
            return
        is_read = kind in ("user", "assistant", "summary", *_TITLES)
        self.count(kind, known=is_read or _BOOKKEEPING.fullmatch(kind))
        if kind in ("user", "assistant", "attachment"):
            yield from self._turn(record, uuid)
        elif kind == "queue-operation" and record.get("operation") == "enqueue":
            yield from self._enqueue(record)
        elif kind == "queue-operation":
            self._dequeue(record)
        elif kind in _TITLES:
            yield from self._titled(as_text(record.get("customTitle") or record.get("aiTitle")))
        elif kind == "summary":
            # A summary may be of another session: it is ours only if its last record is here.
            last = as_text(record.get("leafUuid"))
            if not last or last in self._uuids:
                yield from self._titled(as_text(record.get("summary")))
            else:
                self._titles_by_last_record[last] = as_text(record.get("summary"))
        if uuid:
            self._uuids.add(uuid)
            yield from self._titled(self._titles_by_last_record.pop(uuid, ""))

    def finish(self) -> Iterator[Message]:
        """Yield a prompt that still waits, and report a session in which no person typed."""
        yield from self._release_opening()
        if self._is_helper or self._agents_only:
            self.findings.leave_out("another program's session, in which no person typed")

    def _release_opening(self) -> list[Message]:
        opening = self._opening
        self._opening = []
        return [] if self._is_helper else opening

    def _titled(self, title: str) -> list[Message]:
        return [self.title(title)] if title and not self._agents_only else []

    def _enqueue(self, record: dict[str, Any]) -> Iterator[Message]:
        """Yield the text that was typed while the agent worked."""
        text = authors.typed_text(record.get("content"))
        self._queue.append(text)
        if text and not _SLASH_COMMAND.fullmatch(text):
            self.at = self.time(record.get("timestamp"))
            message = self.message(digest(self.at, text), "user", text)
            self._undelivered.append(message)
            self.saw_prompt = True
            if self._prompted:
                yield message
            else:
                self._opening.append(message)

    def _dequeue(self, record: dict[str, Any]) -> None:
        """Take text off the queue. If "removed", it joined the running turn, with no new record."""
        text = authors.typed_text(record.get("content")) or next(iter(self._queue), "")
        if record.get("operation") == "popAll":
            self._queue.clear()
        elif text in self._queue:
            self._queue.remove(text)
            if record.get("operation") == "remove":
                self._absorbed += [m for m in self._undelivered if m.text == text][:1]

    def _turn(self, record: dict[str, Any], uuid: str) -> Iterator[Message]:
        """Yield a record's messages, and mark those that a fork copied from its parent."""
        self.at = self.time(record.get("timestamp"))
        begun = self._opening[0].at if self._opening else None
        precedes_opening = bool(self.at and begun and self.at < begun)
        source = as_dict(record.get("forkedFrom"))
        original = as_text(source.get("messageUuid"))  # the SDK's fork gives its copies new ids
        event_id = original or uuid or self.derived_id(self.session, record)
        found = list(self._record_messages(record, event_id))
        if self._prompted and not precedes_opening:
            yield from self._release_opening()
        if self._is_helper or self._agents_only:
            return
        for message in found:
            message.copied = precedes_opening or bool(source)
            if original and original != uuid:
                message.parent = as_text(source.get("sessionId")) or None
            yield message

    def _record_messages(self, record: dict[str, Any], uuid: str) -> Iterator[Message]:
        kind = as_word(record["type"])
        if kind == "attachment":
            attached = as_dict(record.get("attachment"))
            if attached.get("type") == "queued_command":
                spoken = attached.get("commandMode", "prompt") == "prompt"
                if text := self._prompt(record | attached, attached.get("prompt"), spoken):
                    yield self.message(digest(self.at, text), "user", text)  # as in `_enqueue`
            return
        blocks = blocks_of(require_dict(record.get("message"), "its message").get("content"))
        if kind == "assistant":
            self._note_calls(blocks)
            text = text_of(blocks)
            is_clients = record.get("isApiErrorMessage") or record["message"].get("model") == _NONE
            if text and not is_clients:
                yield self.message(uuid, "assistant", text)
            return
        spoken = not (record.get("isMeta") or record.get("isCompactSummary"))
        for number, block in enumerate(blocks if spoken else ()):
            if block.get("type") == "tool_result":
                yield from self._result(record, block, f"{uuid}:{number}")
            elif as_text(block.get("text")).startswith(authors.INTERRUPTED):
                yield self.message(f"{uuid}:{number}", kind="interrupt")
        results = [part for block in blocks for part in blocks_of(block.get("content"))]
        if any(part.get("type") == "tool_reference" for part in results):
            blocks = [block for block in blocks if block.get("text") != _TOOL_LOADED]
        if text := self._prompt(record, blocks, spoken):
            yield self.message(uuid, "user", text)
        elif plan := authors.plan_in(text_of(blocks)):
            yield self.message(f"{uuid}:plan", "tool", plan, name=PLAN)

    def _note_calls(self, blocks: list[dict[str, Any]]) -> None:
        """Remember each tool call, for its result."""
        for block in blocks:
            if block.get("type") == "tool_use":
                name = as_text(block.get("name"))
                given = as_dict(block.get("input"))
                plan = as_text(given.get("plan")) if name == "ExitPlanMode" else ""
                self._calls[as_text(block.get("id"))] = name, call_of(given), plan

    def _prompt(self, record: dict[str, Any], content: Any, spoken: bool) -> str:
        """Return the person's words in a record, less those that a queue record has given."""
        whole = text_of(content).strip()
        if not whole:
            self.saw_prompt |= any(block.get("type") == "image" for block in blocks_of(content))
            return ""
        self.saw_prompt = True
        origin = as_dict(record.get("origin")).get("kind")
        relayed = origin not in (None, "human") or authors.is_from_an_agent(whole)
        if not self._prompted and (spoken or relayed):
            self._prompted = True
            self._agents_only = relayed
            if origin != "human":
                entry = as_text(record.get("entrypoint"))
                folder = as_text(record.get("cwd"))
                self._is_helper = authors.is_helper_session(folder, entry, whole)
                if self._opening and authors.is_a_scripts_brief(entry, whole):
                    self._opening[0].text = ""
                    spoken = False
        if relayed or not spoken:
            for queued in self._deliver(whole)[1]:
                queued.text = ""  # a queue record does not say who wrote it
            return ""
        if whole.startswith("<command-"):
            self._agents_only = False
            return self._command_arguments(whole)
        text = authors.typed_text(content, human=origin == "human")
        if text and record["type"] != "queued_command":
            self._undelivered = [m for m in self._undelivered if m not in self._absorbed]
            self._absorbed.clear()
        self._agents_only &= not text
        return self._deliver(text)[0]

    def _command_arguments(self, text: str) -> str:
        """Return what was typed after a slash command's name, unless a queue record has it."""
        name = _COMMAND_NAME.search(text)
        arguments = _COMMAND_ARGUMENTS.search(text)
        if not (name and arguments):
            return ""
        words = arguments[1].strip()
        said = "" if _SETTINGS.fullmatch(name[1]) or words.isdigit() else words
        for queued in self._deliver(f"/{name[1]} {words}")[1]:
            queued.text = said
            said = ""
        return said

    def _deliver(self, text: str) -> tuple[str, list[Message]]:
        """Take the queued messages that are whole lines of `text`. Return the rest, and those."""
        rest = f"\n{text}\n"
        taken = []
        for queued in self._undelivered:
            too_early = queued in self._opening and self.at and queued.at and self.at < queued.at
            if f"\n{queued.text}\n" in rest and not too_early:
                rest = rest.replace(f"\n{queued.text}\n", "\n", 1)
                taken.append(queued)
        self._undelivered = [queued for queued in self._undelivered if queued not in taken]
        return rest.strip(), taken

    def _result(self, record: dict[str, Any], block: dict[str, Any], id: str) -> Iterator[Message]:
        """Read a `tool_result` block, which may also be the person's answer or rejection."""
        text = text_of(block.get("content"))
        failed = block.get("is_error") is True
        tool, call, plan = self._calls.pop(as_text(block.get("tool_use_id")), ("", ToolCall(), ""))
        answers = as_dict(as_dict(record.get("toolUseResult")).get("answers"))
        if tool in ("AskUserQuestion", "") and answers and not failed:
            yield self.message(id, "user", "\n".join(map(text_of, answers.values())))
        elif failed and text.startswith(_REJECTED):
            if record.get("toolCallEnded") != "stopped_during_run":  # an interruption follows
                yield self.rejection(id, tool, call)
            words = _WORDS_OF_REJECTION.search(text)
            if words and (said := authors.typed_text(words[1])):
                yield self.message(f"{id}:said", "user", said)
        elif plan and not failed:
            yield self.message(id, "tool", plan, name=PLAN)
        elif not (failed and authors.INTERRUPTED in text[:80]):
            result = self.result(id, tool, text, failed, call)
            result.knock_on = failed and any(sign in text[:80] for sign in _KNOCK_ON)
            yield result
