"""Conversations as lists of chat messages: the project's own format, and those of model APIs.

A record is a conversation that holds its messages, a bare list of messages, or a single message,
as a table's row is.
"""

from collections.abc import Iterator
from typing import Any

from affectgraph.loaders import chat
from affectgraph.loaders.base import (
    BadRecordError,
    Context,
    Format,
    Item,
    as_dict,
    as_text,
    first,
    folded,
)
from affectgraph.loaders.former_ids import FormerIds
from affectgraph.loaders.projects import project_of
from affectgraph.loaders.rows import LooseMessages, in_time_order
from affectgraph.model.messages import Message

_LIST_KEYS = ("messages", "traj", "conversation", "conversations")


def _listed(value: Any) -> list[Any] | None:
    if isinstance(value, list):
        return value
    record = folded(as_dict(value))
    return next((record[key] for key in _LIST_KEYS if isinstance(record.get(key), list)), None)


class Plain(Format):
    """Reads conversations, lists of messages, and rows."""

    name = (
        "plain conversations, message lists of OpenAI, Anthropic, LangChain or Pydantic AI, "
        "and tables with a role and a text column"
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._speakers = context.options.speakers
        self._tools: dict[str, str] = {}
        self._former = FormerIds(context.stem, context.times)
        self._loose = LooseMessages(self.findings)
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
        named = as_text(first(about, *chat.CONVERSATION_KEYS)).strip()
        if item.cells is None:
            former = self._former.scenario_of_record(about, listed=messages is not None)
        else:
            former = self._former.scenario_of_row(item.cells, item.cells)
        if messages is None:
            if "messages" in about or not chat.is_message(item.value, in_part=True):
                raise BadRecordError(
                    'neither a message nor a conversation with a list of "messages"'
                )
            if about.get("kind") in ("request", "response"):  # its id may be of one run only
                named = ""
            self._loose.add(self._read(item.value, about, named, former, item.array, item))
            return
        self._records += 1
        named, found = as_text(about.get("id")).strip() or named, []
        for number, message in enumerate(messages, 1):
            try:
                found += self._read(message, about, named, former, (self._records,), item)
            except BadRecordError as error:
                self.findings.skip(item.line, f"message {number}: {error}")
        yield from self._with_ids(in_time_order(found))

    def finish(self) -> Iterator[Message]:
        for conversation in self._loose.conversations():
            yield from self._with_ids(conversation)

    def _read(
        self, value: Any, about: dict[str, Any], named: str, former: str, group: object, item: Item
    ) -> list[Message]:
        """One message's turns. Until `_with_ids`, their `id` is the source's own, if any."""
        found = []
        for given in chat.plain_messages(value):
            turns = chat.turns_of(given, self._tools, self._speakers)
            fields = folded(given)
            at = self.time(chat.time_of(fields), item.line) if turns else None
            own_id = as_text(first(fields, *chat.ID_KEYS)).strip()
            for turn in turns:
                message = turn.as_message(
                    own_id,
                    named or f"conversation {group}",
                    at,
                    line=item.line,
                    title=as_text(about.get("title")).strip() or None,
                    domain=as_text(about.get("domain")).strip() or None,
                    user=as_text(about.get("user")).strip() or None,
                    project=project_of(as_text(about.get("project")).strip()) or None,
                    branch=as_text(about.get("branch")).strip() or None,
                    unnamed=not named,
                )
                as_written = folded(as_dict(value)) if item.cells is None else item.cells
                if was := self._former.of(as_written, former, group, turn.role, turn.text):
                    message.former_scenario, message.former_ids = was[0], (was[1],)
                found.append(message)
        return found

    def _with_ids(self, conversation: list[Message]) -> Iterator[Message]:
        """A column of ids is trusted only if it tells the messages apart."""
        own = [message.id for message in conversation]
        distinct = len(set(own)) == len(own)
        for message in conversation:
            message.own_id, message.own_time = distinct and bool(message.id), bool(message.at)
            message.by_content = True
            what = ("id", message.id) if message.own_id else (message.text.strip(),)
            message.id = self.derived_id(message.scenario_id, message.role, message.at, *what)
            yield message
