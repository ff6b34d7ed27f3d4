"""Conversations as lists of chat messages: the project's own format, and OpenAI's and Anthropic's.

A record is a conversation that holds its messages, a bare list of messages, or a single message,
as a table's row is.
"""

from collections.abc import Iterator
from typing import Any

from affectgraph.loaders import chat
from affectgraph.loaders.base import (
    BadRecordError,
    Findings,
    Format,
    Item,
    as_dict,
    as_text,
    first,
    folded,
)
from affectgraph.loaders.times import Times
from affectgraph.model.messages import Message, digest

_LIST_KEYS = ("messages", "traj", "conversation", "conversations")


def _listed(value: Any) -> list[Any] | None:
    if isinstance(value, list):
        return value
    record = folded(as_dict(value))
    return next((record[key] for key in _LIST_KEYS if isinstance(record.get(key), list)), None)


class Plain(Format):
    name = (
        "plain conversations, OpenAI or Anthropic message lists, "
        "CSV or TSV with role and content columns"
    )

    def __init__(self, stem: str, times: Times, findings: Findings) -> None:
        super().__init__(stem, times, findings)
        self._tools: dict[str, str] = {}
        self._unnamed: dict[object, str] = {}
        self._records = 0

    @staticmethod
    def recognises(value: Any) -> bool:
        return (
            chat.is_message(value)
            or "messages" in folded(as_dict(value))
            or any(map(chat.is_message, _listed(value) or []))
        )

    def feed(self, item: Item) -> Iterator[Message]:
        about, messages = folded(as_dict(item.value)), _listed(item.value)
        named = first(about, *chat.CONVERSATION_KEYS)
        if messages is None:
            if "messages" in about or not about.keys() & {*chat.ROLE_KEYS, *chat.CONTENT_KEYS}:
                raise BadRecordError(
                    'neither a message nor a conversation with a list of "messages"'
                )
            yield from self._message(item.value, about, as_text(named), item.array, item.line)
            return
        self._records += 1
        run = "-".join(as_text(about[key]) for key in ("taskid", "trial") if key in about)
        scenario = as_text(about.get("id")) or as_text(named) or (run and f"{self.stem}-{run}")
        for number, message in enumerate(messages, 1):
            try:
                yield from self._message(message, about, scenario, (self._records,), item.line)
            except BadRecordError as error:
                self.findings.skip(item.line, f"message {number}: {error}")

    def _message(
        self, value: Any, about: dict[str, Any], scenario: str, group: object, line: int
    ) -> Iterator[Message]:
        turns = chat.turns_of(value, self._tools)
        at = self.time(chat.time_of(folded(value)), line) if turns else None
        for turn in turns:
            # With no id, the first words tell this conversation from another file's of the same
            # name.
            scenario = scenario.strip() or self._unnamed.setdefault(
                group, f"{self.stem[:100]}-{digest(len(self._unnamed), at, turn.text)[:8]}"
            )
            yield turn.as_message(
                self.derived_id(scenario, turn.role, at, turn.text.strip()),
                scenario,
                at,
                line=line,
                title=as_text(about.get("title")).strip() or None,
                domain=as_text(about.get("domain")).strip() or None,
                user=as_text(about.get("user")).strip() or None,
            )
