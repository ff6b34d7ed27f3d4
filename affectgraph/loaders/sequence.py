"""Prepare the messages of any format for storing: clean them, date them and add their context."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from affectgraph.loaders.authors import is_own_result, plan_in, without_added_context
from affectgraph.loaders.loader import CodingAgent, Loader
from affectgraph.model.limits import MAX_MESSAGE, MAX_NAME, well_formed
from affectgraph.model.messages import Message, digest
from affectgraph.model.text import quote
from affectgraph.model.tool_calls import PLAN

_QUESTION_LENGTH = 400
_MOST_UNDATED = 10_000


class Sequencer:
    """Prepares one loader's messages, and remembers how far each conversation has come."""

    def __init__(self, loader: Loader) -> None:
        self._findings = loader.findings
        # Coding agents narrate and call tools all the time, which says little about the work.
        self._is_coding = isinstance(loader, CodingAgent)
        self._latest_time: dict[str | None, datetime] = {}
        self._open_reply: dict[str | None, str] = {}

    def prepare(self, messages: Iterable[Message], file_time: datetime) -> Iterator[Message]:
        """Yield the messages that can be stored, with times that never go back."""
        for message in self._dated(self._storable(messages), file_time):
            scenario = message.scenario_id
            latest = self._latest_time.get(scenario) or message.at or file_time
            message.at = self._latest_time[scenario] = max(latest, message.at or latest)
            if message.role == "assistant":
                message.routine = self._is_coding and scenario in self._open_reply
                self._open_reply[scenario] = quote(message.text)
            elif message.role == "user":
                message.before = self._open_reply.pop(scenario, "")
            yield message

    def _storable(self, messages: Iterable[Message]) -> Iterator[Message]:
        """Clean the messages. Drop those that are empty or that our own tools returned."""
        questions: dict[str | None, str] = {}
        for message in messages:
            is_ours = message.role == "tool" and is_own_result(message.name, message.text)
            if is_ours or not self._fit_to_limits(message):
                continue
            message.source = self._findings.path
            if self._is_coding:
                message.usual_domain = "coding"
                if message.role == "user":
                    message.text = without_added_context(message.text)
                if message.role == "user" and (plan := plan_in(message.text)):
                    message = replace(message, role="tool", name=PLAN, text=plan)
                message.routine = message.role == "tool" and message.name != PLAN
            message.cleaned(questions.get(message.scenario_id, ""))
            if message.role == "assistant":
                questions[message.scenario_id] = message.text[-_QUESTION_LENGTH:]
            if message.text.strip() or message.role in (None, "tool"):
                yield message

    def _fit_to_limits(self, message: Message) -> bool:
        """Shorten a message's fields. Return False if one that cannot be shortened is too long."""
        skip = self._findings.skip
        names = (message.scenario_id, message.domain, message.user)
        if any(len(name or "") > MAX_NAME for name in names):
            skip(message.line, f"an id or name is longer than {MAX_NAME} characters")
            return False
        for field in ("scenario_id", "domain", "user", "parent", "project", "branch"):
            if name := getattr(message, field):
                setattr(message, field, well_formed(name[:MAX_NAME]))
        if len(message.id) > MAX_NAME or not message.id.isascii():
            message.id = digest(message.id)
        if message.role != "tool" and len(message.text) > MAX_MESSAGE:
            skip(message.line, f"a message is cut at the limit of {MAX_MESSAGE:,} characters")
            message.text = message.text[:MAX_MESSAGE]
        return True

    def _dated(self, messages: Iterable[Message], file_time: datetime) -> Iterator[Message]:
        """Give the messages before a conversation's first time that time, or else the file's."""
        waiting: list[Message] = []

        def release(at: datetime | None) -> Iterator[Message]:
            if at or any(message.kind != "title" for message in waiting):
                if at is None:
                    self._findings.note("messages with no time were given the file's")
                for message in waiting:
                    message.at = message.at or at or file_time
                    yield message
            waiting.clear()

        for message in messages:
            has_ended = waiting and waiting[0].scenario_id != message.scenario_id
            if has_ended or len(waiting) > _MOST_UNDATED:
                yield from release(None)
            if message.scenario_id in self._latest_time:
                yield message
            else:
                waiting.append(message)
                if message.at:
                    yield from release(message.at)
        yield from release(None)
