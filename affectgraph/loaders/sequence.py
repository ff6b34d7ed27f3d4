"""What every format's messages go through: times filled in and kept in order, context added."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from affectgraph.loaders.authors import is_own_result, without_added_context
from affectgraph.loaders.base import Findings
from affectgraph.model.limits import MAX_MESSAGE, MAX_NAME, well_formed
from affectgraph.model.messages import Message, digest
from affectgraph.model.text import quote

_QUESTION = 400


@dataclass(slots=True)
class _Conversation:
    at: datetime
    reply: str = ""
    answered: bool = False


Conversations = dict[str | None, _Conversation]


def in_sequence(
    messages: Iterable[Message],
    fallback: datetime,
    findings: Findings,
    coding_agent: bool,
    conversations: Conversations,
) -> Iterator[Message]:
    """`conversations` says how far each has come, and is updated."""
    storable = _storable(messages, findings, coding_agent)
    for message in _dated(storable, fallback, findings, set(conversations)):
        known = conversations.setdefault(message.scenario_id, _Conversation(message.at or fallback))
        message.at = known.at = max(known.at, message.at or known.at)
        if message.role == "assistant":
            message.routine = coding_agent and known.answered
            known.reply, known.answered = quote(message.text), True
        elif message.role == "user":
            message.before = known.reply
            known.reply, known.answered = "", False
        yield message


def _storable(messages: Iterable[Message], findings: Findings, coding: bool) -> Iterator[Message]:
    questions: dict[str | None, str] = {}
    for message in messages:
        if message.role == "tool" and is_own_result(message.name, message.text):
            continue
        names = (message.scenario_id, message.domain, message.user)
        if any(len(name or "") > MAX_NAME for name in names):
            findings.skip(message.line, f"an id or name is longer than {MAX_NAME} characters")
            continue
        message.scenario_id, message.domain, message.user = (n and well_formed(n) for n in names)
        if len(message.id) > MAX_NAME or not message.id.isascii():
            message.id = digest(message.id)
        if message.role != "tool" and len(message.text) > MAX_MESSAGE:
            findings.skip(
                message.line, f"a message is cut at the limit of {MAX_MESSAGE:,} characters"
            )
            message.text = message.text[:MAX_MESSAGE]
        others = (message.parent, message.project, message.branch)
        message.parent, message.project, message.branch = (
            n and well_formed(n[:MAX_NAME]) for n in others
        )
        if coding:
            message.usual_domain, message.routine = "coding", message.role == "tool"
        message.source = findings.path
        if coding and message.role == "user":
            message.text = without_added_context(message.text)
        message.cleaned(questions.get(message.scenario_id, ""))
        if message.role == "assistant":
            questions[message.scenario_id] = message.text[-_QUESTION:]
        if message.text.strip() or message.role in (None, "tool"):
            yield message


def _dated(
    messages: Iterable[Message], fallback: datetime, findings: Findings, started: set[str | None]
) -> Iterator[Message]:
    """Messages before a conversation's first time take that time.

    With none, they take the file's.
    """
    waiting: list[Message] = []

    def release(at: datetime | None) -> Iterator[Message]:
        if any(message.kind != "title" for message in waiting) or at:
            if at is None:
                findings.note("messages with no time were given the file's")
            for message in waiting:
                started.add(message.scenario_id)
                message.at = message.at or at or fallback
                yield message
        waiting.clear()

    for message in messages:
        if waiting and (waiting[0].scenario_id != message.scenario_id or len(waiting) > 10_000):
            yield from release(None)
        if message.scenario_id in started:
            yield message
        else:
            waiting.append(message)
            if message.at:
                yield from release(message.at)
    yield from release(None)
