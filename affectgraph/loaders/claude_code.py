"""Claude Code's session files: `projects/<folder>/<session id>.jsonl`."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from affectgraph.loaders import authors
from affectgraph.loaders.authors import INTERRUPTED, typed
from affectgraph.loaders.base import (
    CodingAgent,
    Context,
    Item,
    as_dict,
    as_text,
    as_word,
    blocks_of,
    require_dict,
    target_of,
    text_of,
)
from affectgraph.model.messages import Message, digest

_REJECTED = "The user doesn't want to"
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
_NO_TALK = re.compile(
    r"system|progress|attachment|file-history-.*|api-request.*|.*mode|.*-latch|last-prompt|pr-link"
    r"|cost-state|tools-used|tag|agent-.*|queue-operation"
)


class ClaudeCode(CodingAgent):
    """Reads one session, a record at a time."""

    name, client = "Claude Code", "claude-code"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.folder = ""  # its records say, and a hook may have run in another
        self._uuids: set[str] = set()
        self._titles: dict[str, str] = {}
        self._tools: dict[str, tuple[str, str | None]] = {}
        self._queued: list[Message] = []
        self._waiting: list[str] = []
        self._absorbed: list[Message] = []
        # `-p` queues a fork's prompt before it copies the parent's turns, so that prompt waits.
        self._opening: list[Message] = []
        self._prompted = self._helper = self._agents_only = False

    @staticmethod
    def recognises(value: Any) -> bool:
        record = as_dict(value)
        return "type" in record and ("sessionId" in record or record["type"] in _WITHOUT_SESSION)

    def feed(self, item: Item) -> Iterator[Message]:
        record = require_dict(item.value, "a record")
        if record.get("isSidechain") is True:
            self.leave_out("a sub-agent's turns, with no person in them")
            return
        self.session = as_text(record.get("sessionId")) or self.session
        self.version = as_text(record.get("version")) or self.version
        self.folder = as_text(record.get("cwd")) or self.folder
        self.branch = as_text(record.get("gitBranch")).removeprefix("HEAD") or self.branch
        kind, uuid = as_word(record.get("type")), as_text(record.get("uuid"))
        if uuid in self._uuids or self._helper:
            return
        self.count(
            kind,
            known=kind in ("user", "assistant", "summary", *_TITLES) or _NO_TALK.fullmatch(kind),
        )
        if kind in ("user", "assistant", "attachment"):
            yield from self._in_order(record, uuid, item.line)
        elif kind == "queue-operation" and record.get("operation") == "enqueue":
            yield from self._enqueued(record, item.line)
        elif kind == "queue-operation":
            self._left_the_queue(record)
        elif kind in _TITLES:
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

    def finish(self) -> Iterator[Message]:
        waiting, self._opening = self._opening, []
        yield from () if self._helper else waiting
        if self._helper or self._agents_only:
            self.leave_out("another program's session, in which no person typed")

    def _title(self, title: str) -> Iterator[Message]:
        if title and not self._agents_only:
            yield Message(digest(self.session, title), self.session, None, None, title, "title")

    def _enqueued(self, record: dict[str, Any], line: int) -> Iterator[Message]:
        """Text typed while the agent works counts now, and not again in a later record."""
        text = typed(blocks_of(record.get("content")))
        self._waiting.append(text)
        if text and not _SLASH_COMMAND.fullmatch(text):
            at = self.time(record.get("timestamp"), line)
            message = Message(digest(at, text), self.session, at, "user", text, line=line)
            self._queued.append(message)
            self.saw_prompt = True
            if self._prompted:
                yield message
            else:
                self._opening.append(message)

    def _left_the_queue(self, record: dict[str, Any]) -> None:
        """Text that is removed went into the running turn, and gets no user record."""
        text = typed(blocks_of(record.get("content"))) or next(iter(self._waiting), "")
        if record.get("operation") == "popAll":
            self._waiting.clear()
        elif text in self._waiting:
            self._waiting.remove(text)
            if record.get("operation") == "remove":
                self._absorbed += [m for m in self._queued if m.text == text][:1]

    def _in_order(self, record: dict[str, Any], uuid: str, line: int) -> Iterator[Message]:
        """A record's messages. A fork's copies of its parent's are marked as such."""
        at = self.time(record.get("timestamp"), line)
        begun = self._opening[0].at if self._opening else None
        copied = bool(at and begun and at < begun)
        source = as_dict(record.get("forkedFrom"))
        own = uuid or self.derived_id(self.session, record)
        original = as_text(source.get("messageUuid")) or own
        found = list(self._read(record, original, at, line))
        if self._prompted and not copied:
            waiting, self._opening = self._opening, []
            yield from () if self._helper else waiting
        for message in () if self._helper or self._agents_only else found:
            message.copied = copied or bool(source)
            if original != own:  # the SDK's fork gives its copies new ids
                message.parent = as_text(source.get("sessionId")) or None
                message.former_ids = (message.id.replace(original, own),)
            yield message

    def _read(
        self, record: dict[str, Any], uuid: str, at: datetime | None, line: int
    ) -> Iterator[Message]:
        message = partial(Message, scenario_id=self.session, at=at, line=line)
        kind = as_word(record["type"])
        if kind == "attachment":
            attached = as_dict(record.get("attachment"))
            if attached.get("type") == "queued_command":
                spoken = attached.get("commandMode", "prompt") == "prompt"
                blocks = blocks_of(attached.get("prompt"))
                if text := self._prompt(record | attached, blocks, at, spoken=spoken):
                    yield message(digest(at, text), role="user", text=text)  # its queue record's id
            return
        blocks = blocks_of(require_dict(record.get("message"), "its message").get("content"))
        if kind == "assistant":
            self._note_calls(blocks)
            if (text := text_of(blocks)) and not record.get("isApiErrorMessage"):
                yield message(uuid, role="assistant", text=text)
            return
        spoken = not (record.get("isMeta") or record.get("isCompactSummary"))
        for number, block in enumerate(blocks if spoken else ()):
            if block.get("type") == "tool_result":
                yield from self._result(record, block, f"{uuid}:{number}", message)
            elif as_text(block.get("text")).startswith(INTERRUPTED):
                yield message(f"{uuid}:{number}", kind="interrupt")
        results = [part for block in blocks for part in blocks_of(block.get("content"))]
        if any(part.get("type") == "tool_reference" for part in results):
            blocks = [block for block in blocks if block.get("text") != _TOOL_LOADED]
        if text := self._prompt(record, blocks, at, spoken=spoken):
            yield message(uuid, role="user", text=text)

    def _note_calls(self, blocks: list[dict[str, Any]]) -> None:
        for block in blocks:
            if block.get("type") == "tool_use":
                ours = authors.runs_us(as_text(as_dict(block.get("input")).get("command")))
                name = "affectgraph" if ours else as_text(block.get("name"))
                self._tools[as_text(block.get("id"))] = name, target_of(block.get("input"))

    def _prompt(
        self,
        record: dict[str, Any],
        blocks: list[dict[str, Any]],
        at: datetime | None,
        *,
        spoken: bool,
    ) -> str:
        """The person's words in a record, but for those that a queue record has given already."""
        whole = text_of(blocks).strip()
        if not whole:
            self.saw_prompt |= any(block.get("type") == "image" for block in blocks)
            return ""
        self.saw_prompt = True
        origin = as_dict(record.get("origin")).get("kind")
        relayed = origin not in (None, "human") or authors.is_from_an_agent(whole)
        if not self._prompted and (spoken or relayed):
            where = as_text(record.get("cwd")), as_text(record.get("entrypoint"))
            self._helper = origin != "human" and authors.is_helper_session(*where, whole)
            self._prompted, self._agents_only = True, relayed
            if self._opening and origin != "human" and authors.is_a_scripts_brief(where[1], whole):
                spoken, self._opening[0].text = False, ""
        if relayed or not spoken:
            for queued in self._take_queued(whole, at)[1]:
                queued.text = ""  # a queue record does not say who wrote it
            return ""
        if whole.startswith("<command-"):
            self._agents_only = False
            return self._command(whole, at)
        text = typed(blocks, human=origin == "human")
        if text and record["type"] != "queued_command":
            self._queued = [m for m in self._queued if m not in self._absorbed]
            self._absorbed.clear()
        self._agents_only &= not text
        return self._take_queued(text, at)[0]

    def _command(self, record: str, at: datetime | None) -> str:
        """What was typed after a slash command's name."""
        name, arguments = _COMMAND_NAME.search(record), _COMMAND_ARGUMENTS.search(record)
        if not (name and arguments):
            return ""
        words = arguments[1].strip()
        said = "" if _SETTINGS.fullmatch(name[1]) or words.isdigit() else words
        for queued in self._take_queued(f"/{name[1]} {words}", at)[1]:
            queued.text, said = said, ""
        return said

    def _take_queued(self, text: str, at: datetime | None) -> tuple[str, list[Message]]:
        """The rest of `text`, and the queued messages that it delivers, each as some lines."""
        rest, taken = f"\n{text}\n", []
        for queued in self._queued:
            too_early = queued in self._opening and at and queued.at and at < queued.at
            if f"\n{queued.text}\n" in rest and not too_early:
                rest = rest.replace(f"\n{queued.text}\n", "\n", 1)
                taken.append(queued)
        self._queued = [queued for queued in self._queued if queued not in taken]
        return rest.strip(), taken

    def _result(
        self,
        record: dict[str, Any],
        block: dict[str, Any],
        event_id: str,
        message: "partial[Message]",
    ) -> Iterator[Message]:
        text, failed = text_of(block.get("content")), block.get("is_error") is True
        tool, target = self._tools.pop(as_text(block.get("tool_use_id")), (None, None))
        message = partial(message, target=target)
        answers = as_dict(as_dict(record.get("toolUseResult")).get("answers"))
        if tool in ("AskUserQuestion", None) and answers and not failed:
            chosen = "\n".join(text_of(answer) for answer in answers.values())
            yield message(event_id, role="user", text=chosen)
        elif failed and text.startswith(_REJECTED):
            if record.get("toolCallEnded") != "stopped_during_run":  # an interruption follows
                yield message(event_id, kind="rejection", name=tool)
            words = _WORDS_OF_REJECTION.search(text)
            if words and (said := typed(blocks_of(words[1]))):
                yield message(f"{event_id}:said", role="user", text=said, target=None)
        elif not (failed and INTERRUPTED in text[:80]):
            knock_on = failed and "Sibling tool call errored" in text[:80]
            yield message(
                event_id, role="tool", text=text, name=tool, is_error=failed, knock_on=knock_on
            )
