"""The ids that stores of format 1 hold for the messages of plain files and tables.

Those stores knew fewer column and role names, and named a conversation with no id after its file.
A message is looked up under its former id too, so that importing the file again adds nothing.
These lists describe stored data, and must not grow.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from affectgraph.errors import FormatError
from affectgraph.loaders.base import as_text, as_word, first
from affectgraph.loaders.times import Times
from affectgraph.model.messages import digest

_CONVERSATION = (
    "conversation",
    "conversationid",
    "session",
    "sessionid",
    "scenario",
    "会话",
    "对话",
)
_TIME = ("timestamp", "createdat", "createtime", "datetime", "ts", "时间")
_ROLE = ("role", "sender", "speaker", "from", "author", "角色", "type")
_ROLES = {
    **dict.fromkeys(("user", "human", "customer", "用户"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "model", "gpt", "助手"), "assistant"),
    **dict.fromkeys(("tool", "function", "工具"), "tool"),
}


class FormerIds:
    """It must be shown a file's messages in the file's order."""

    def __init__(self, stem: str, times: Times) -> None:
        self._stem, self._times = stem, times
        self._unnamed: dict[object, str] = {}
        self._repeats: Counter[str] = Counter()
        self._last_row = ""

    def scenario_of_record(self, record: dict[str, Any], *, listed: bool) -> str:
        named = as_text(first(record, *_CONVERSATION))
        run = "-".join(as_text(record[key]) for key in ("taskid", "trial") if key in record)
        return (
            (as_text(record.get("id")) or named or (run and f"{self._stem}-{run}"))
            if listed
            else named
        )

    def scenario_of_row(self, row: dict[str, Any], columns: Iterable[str]) -> str:
        column = next((name for name in (*_CONVERSATION, "id") if name in columns), "")
        self._last_row = (as_text(row.get(column)) if column else "") or self._last_row
        return self._last_row

    def of(
        self, message: dict[str, Any], scenario: str, group: object, role: str, text: str
    ) -> tuple[str, str] | None:
        """The former scenario and event id of one turn of a folded message, if it was read."""
        if as_word(first(message, *_ROLE)) not in _ROLES:
            return None
        parts = [message[key] for key in ("date", "time") if message.get(key) not in (None, "")]
        apart = " ".join(map(str, parts)) if len(parts) == 2 else next(iter(parts), None)
        at, written = None, first(message, *_TIME)
        with suppress(FormatError):
            at = self._times.parse(apart if written is None else written)
        scenario = scenario.strip() or self._unnamed.setdefault(
            group, f"{self._stem[:100]}-{digest(len(self._unnamed), at, text)[:8]}"
        )
        key = digest(scenario, role, at, text.strip())
        self._repeats[key] += 1
        return scenario, f"{key}-{self._repeats[key]}"
