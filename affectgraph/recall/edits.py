"""Read a scenario's turns as the edits that stood, and the passages that were said around them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from affectgraph.model.annotations import ToolUse
from affectgraph.model.events import Event
from affectgraph.model.text import generic_terms, short_path, words_of
from affectgraph.model.tool_calls import is_delegate
from affectgraph.understand.tool_use import commit_message, read_tool_use

_BREAK = re.compile(r"\n(?=\s{0,8}(?:\n|[-*|] |\d{1,2}\. |#))")
_PASSAGE = 500
_HEADING = 90
Voice = Literal["user", "agent", "commit", "tool"]


class Passage:
    """A paragraph, or an item of a list. `exchange` counts the user's messages up to it."""

    def __init__(self, event: Event, exchange: int, voice: Voice, text: str) -> None:
        self.event = event
        self.exchange = exchange
        self.voice = voice
        self.text = text

    @cached_property
    def words(self) -> set[str]:
        """Return its telling words."""
        return words_of(self.text[:_PASSAGE]) - generic_terms()


class Edit(NamedTuple):
    """An edit that was neither refused nor undone.

    `lead` is the agent's last remark before it, `distance` edits earlier. It is `verified` if the
    exchange's last check came after it and passed, or if the user's next message approves.
    """

    event: Event
    exchange: int
    file: str
    removed: list[str]
    added: list[str]
    words: set[str]
    lead: Passage
    distance: int
    follows_failure: bool
    verified: bool
    objected: bool


class Work:
    """The edits and the passages of one scenario, each in order."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.passages: list[Passage] = []
        self.edits: list[Edit] = []
        exchanges: list[list[Event]] = [[]]
        for event in events:
            exchanges += [[]] if event.role == "user" else []
            exchanges[-1].append(event)
        for number, (own, after) in enumerate(zip(exchanges, [*exchanges[1:], []], strict=True)):
            tools = [read_tool_use(one) if one.role == "tool" else ToolUse() for one in own]
            for event, tool in zip(own, tools, strict=True):
                self.passages += _passages(event, tool, number)
            self.edits += _edits(own, tools, number, after[0] if after else None)
        latest = {(one.file, *one.removed, "", *one.added): one for one in self.edits}
        self.edits = [
            one
            for one in self.edits
            if latest.get((one.file, *one.added, "", *one.removed), one).event.position
            <= one.event.position
        ]


def _passages(event: Event, tool: ToolUse, exchange: int) -> Iterator[Passage]:
    """Split what an event says. A heading goes with what follows it."""
    voice: Voice = "agent" if event.role == "assistant" else "user"
    text = event.text
    if tool.commit:
        voice, text = "commit", commit_message(tool.command)
    elif event.role == "tool":
        voice, text = "tool", text if tool.failed or tool.is_plan or is_delegate(event.name) else ""
    heading = ""
    for part in filter(None, map(str.strip, _BREAK.split(text))):
        if len(part) < _HEADING and not heading and (part[0] == "#" or part[-1] in ":：*"):
            heading = f"{part}\n"
        else:
            yield Passage(event, exchange, voice, heading + part)
            heading = ""
    if heading:
        yield Passage(event, exchange, voice, heading.strip())


def _edits(
    events: Sequence[Event], tools: Sequence[ToolUse], exchange: int, answer: Event | None
) -> Iterator[Edit]:
    """Yield the edits of one exchange. `answer` is the user's next message."""
    verdict = answer and answer.reading
    objected = bool(verdict and verdict.does("correction"))
    approved = bool(verdict and verdict.does("approval"))
    checks = [place for place, tool in enumerate(tools) if tool.verifier]
    passed_at = checks[-1] if checks and not tools[checks[-1]].failed else -1
    lead, distance, has_failed = None, 0, False
    for place, (event, tool) in enumerate(zip(events, tools, strict=True)):
        if event.role == "assistant":
            lead, distance = Passage(event, exchange, "agent", event.text), 0
        elif event.kind != "message":  # the user refused what was announced
            lead = None
        has_failed = tool.failed if tool.verifier else has_failed
        for file in map(short_path, tool.changed_files[:1]):
            change = event.data.get("change", "")
            lines = [(line[:1], " ".join(line[1:].split())) for line in change.splitlines()]
            removed, added = ([text for sign, text in lines if sign == own] for own in "-+")
            yield Edit(
                *(event, exchange, file, removed, added),
                words=words_of(f"{file} {change}") - generic_terms(),
                lead=lead or Passage(event, exchange, "agent", ""),
                distance=distance,
                follows_failure=has_failed,
                verified=not objected and (approved or place < passed_at),
                objected=objected,
            )
            distance += 1
