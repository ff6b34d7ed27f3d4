"""Add to messages the ids that stores of format 1 hold for them.

A message is looked up under its former id too, so that importing its file again adds nothing. Each
class here extends a loader that knows nothing of this. The lists describe stored data, and must
not grow.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from affectgraph.errors import FormatError
from affectgraph.loaders.chat import time_of
from affectgraph.loaders.claude_code import ClaudeCode
from affectgraph.loaders.codex import Codex, CodexReport
from affectgraph.loaders.json_values import Json, as_dict, as_text, as_word, first, folded
from affectgraph.loaders.loader import FileContext, Item
from affectgraph.loaders.plain import Plain, listed_messages
from affectgraph.model.messages import Message, digest

_CONVERSATION_KEYS = (
    *("conversation", "conversationid", "session", "sessionid", "scenario"),
    *("会话", "对话"),
)
_TIME_KEYS = ("timestamp", "createdat", "createtime", "datetime", "ts", "时间")
_ROLE_KEYS = ("role", "sender", "speaker", "from", "author", "角色", "type")
_ROLES = (
    *("user", "human", "customer", "用户", "tool", "function", "工具"),
    *("assistant", "ai", "agent", "bot", "model", "gpt", "助手"),
)


class ClaudeCodeWithFormerIds(ClaudeCode):
    """A turn that the SDK copied into a fork was stored under the copy's id, not the original's."""

    def _record_messages(self, record: Json, uuid: str) -> Iterator[Message]:
        own = uuid
        if as_text(as_dict(record.get("forkedFrom")).get("messageUuid")):
            own = as_text(record.get("uuid")) or self.derived_id(self.session, record)
        for message in super()._record_messages(record, uuid):
            if own != uuid:
                message.former_ids = (message.id.replace(uuid, own),)
            yield message


class CodexWithFormerIds(Codex):
    """Items were not read, so what an item reports first was stored under its next report's id."""

    def _earlier_report(self, report: CodexReport) -> CodexReport | None:
        earlier = super()._earlier_report(report)
        if earlier and earlier.is_item and not earlier.message.former_ids:
            earlier.message.former_ids = (report.message.id,)
        return earlier


class PlainWithFormerIds(Plain):
    """Fewer keys and roles were known, and a conversation with no id was named after its file."""

    def __init__(self, context: FileContext) -> None:
        super().__init__(context)
        self._stem = context.source.stem
        self._scenario = ""
        self._unnamed: dict[object, str] = {}
        self._former_repeats: Counter[str] = Counter()

    def feed(self, item: Item) -> Iterator[Message]:
        """Work out the former name of the item's conversation, and read the item."""
        if item.cells is None:
            self._scenario = self._scenario_of_record(item.value)
        else:
            columns = (name for name in (*_CONVERSATION_KEYS, "id") if name in item.cells)
            self._scenario = next(map(item.cells.get, columns), "") or self._scenario
        return super().feed(item)

    def _scenario_of_record(self, value: Any) -> str:
        record = folded(as_dict(value))
        named = as_text(first(record, *_CONVERSATION_KEYS))
        if listed_messages(value) is None:
            return named
        run = "-".join(as_text(record[key]) for key in ("taskid", "trial") if key in record)
        return as_text(record.get("id")) or named or (run and f"{self._stem}-{run}")

    def _turns(self, value: Any, item: Item, named: str, group: object) -> list[Message]:
        messages = super()._turns(value, item, named, group)
        written = folded(as_dict(value)) if item.cells is None else item.cells
        if not messages or as_word(first(written, *_ROLE_KEYS)) not in _ROLES:
            return messages
        at = None
        with suppress(FormatError):
            at = self.context.times.parse(time_of(written, _TIME_KEYS))
        for message in messages:
            message.former_scenario = self._scenario.strip() or self._unnamed.setdefault(
                group, f"{self._stem[:100]}-{digest(len(self._unnamed), at, message.text)[:8]}"
            )
            key = digest(message.former_scenario, message.role, at, message.text.strip())
            self._former_repeats[key] += 1
            message.former_ids = (f"{key}-{self._former_repeats[key]}",)
        return messages
