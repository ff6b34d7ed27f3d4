"""Load lists of chat messages: the project's own format, those of model APIs, and tables."""

from collections.abc import Iterator
from typing import Any

from affectgraph.loaders import chat
from affectgraph.loaders.json_values import BadRecordError, as_dict, as_text, first, folded
from affectgraph.loaders.loader import FileContext, Item, Loader
from affectgraph.loaders.projects import project_of
from affectgraph.loaders.rows import LooseMessages, in_time_order
from affectgraph.model.messages import Message

_LIST_KEYS = ("messages", "traj", "conversation", "conversations")


def listed_messages(value: Any) -> list[Any] | None:
    """Return the list of messages that a record is or holds, if any."""
    if isinstance(value, list):
        return value
    record = folded(as_dict(value))
    return next((record[key] for key in _LIST_KEYS if isinstance(record.get(key), list)), None)


class Plain(Loader):
    """Reads records that are a conversation, a bare list of messages, or a single message."""

    name = (
        "plain conversations, message lists of OpenAI, Anthropic, LangChain or Pydantic AI, "
        "and tables with a role and a text column"
    )

    def __init__(self, context: FileContext) -> None:
        super().__init__(context)
        self._tools: dict[str, str] = {}
        self._loose = LooseMessages(self.findings)
        self._lists = 0
        self._about: dict[str, Any] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        """Look for a message, or a list of them."""
        return (
            chat.is_message(value)
            or "messages" in folded(as_dict(value))
            or any(map(chat.is_message, listed_messages(value) or []))
        )

    def feed(self, item: Item) -> Iterator[Message]:
        """Read a list of messages. Keep a single message until the end of the file."""
        record = folded(as_dict(item.value))
        named = as_text(first(record, *chat.CONVERSATION_KEYS)).strip()
        keys = ("title", "domain", "user", "project", "branch")
        self._about = {key: as_text(record.get(key)).strip() or None for key in keys}
        self._about["project"] = self._about["project"] and project_of(self._about["project"])
        messages = listed_messages(item.value)
        if messages is None:
            if "messages" in record or not chat.is_message(item.value, in_part=True):
                raise BadRecordError(
                    'neither a message nor a conversation with a list of "messages"'
                )
            if record.get("kind") in ("request", "response"):  # its id may be of one run only
                named = ""
            self._loose.add(self._turns(item.value, item, named, item.array))
            return
        self._lists += 1
        named = as_text(record.get("id")).strip() or named
        found = []
        for number, message in enumerate(messages, 1):
            try:
                found += self._turns(message, item, named, (self._lists,))
            except BadRecordError as error:
                self.findings.skip(item.line, f"message {number}: {error}")
        yield from self._with_ids(in_time_order(found))

    def finish(self) -> Iterator[Message]:
        """Yield the single messages, a conversation at a time."""
        for conversation in self._loose.conversations():
            yield from self._with_ids(conversation)

    def _turns(self, value: Any, item: Item, named: str, group: object) -> list[Message]:
        """Read one chat message's turns. Until `_with_ids`, their `id` is the source's, if any.

        `named` is the conversation's name. If it has none, `group` tells it from the others.
        """
        scenario = named or f"conversation {group}"
        about = self._about | {"line": item.line, "unnamed": not named}
        found = []
        for given in chat.plain_messages(value):
            turns = chat.turns_of(given, self._tools, self.context.options.speakers)
            fields = folded(given)
            at = self.time(chat.time_of(fields)) if turns else None
            own_id = as_text(first(fields, *chat.ID_KEYS)).strip()
            found += [turn.as_message(own_id, scenario, at, **about) for turn in turns]
        return found

    def _with_ids(self, conversation: list[Message]) -> Iterator[Message]:
        """Give the messages their ids. The source's ids count only if they are all different."""
        distinct = len({message.id for message in conversation}) == len(conversation)
        for message in conversation:
            message.own_id = distinct and bool(message.id)
            message.own_time = bool(message.at)
            message.by_content = True
            what = ("id", message.id) if message.own_id else (message.text.strip(),)
            message.id = self.derived_id(message.scenario_id, message.role, message.at, *what)
            yield message
