"""Read a scenario's turns as the edits that stood, and the passages that were said around them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from affectgraph.model.events import Event
from affectgraph.model.text import generic_terms, short_path, words_of
from affectgraph.model.tool_calls import PLAN, is_delegate, is_editor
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
        self.start = text[:_PASSAGE]

    @cached_property
    def words(self) -> set[str]:
        """Return its telling words."""
        return words_of(self.start) - generic_terms()


class Edit(NamedTuple):
    """An edit that was not refused. `lead` is the agent's last remark, `distance` edits earlier."""

    event: Event
    exchange: int
    file: str
    removed: list[str]
    added: list[str]
    words: set[str]
    lead: Passage
    distance: int


class Work:
    """The passages of one scenario, and its edits that were not undone, each in order."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._exchanges: list[list[Event]] = [[]]
        for event in events:
            self._exchanges += [[]] if event.role == "user" else []
            self._exchanges[-1].append(event)
        numbered = list(enumerate(self._exchanges))
        self.passages = [one for n, own in numbered for e in own for one in _passages(e, n)]
        edits = [edit for number, own in numbered for edit in _edits(own, number)]
        self.edits = _standing(edits)

    def is_verified(self, edit: Edit) -> bool:
        """Return whether the user approves of an edit, or the last check after it passed."""
        following = self._exchanges[edit.exchange + 1 :]
        verdict = following[0][0].reading if following else None
        if verdict and (verdict.does("correction") or verdict.does("approval")):
            return not verdict.does("correction")
        later = (e for e in self._exchanges[edit.exchange] if e.position > edit.event.position)
        checks = [t for e in later if e.role == "tool" and (t := read_tool_use(e)).verifier]
        return bool(checks) and not checks[-1].failed


def _standing(edits: Sequence[Edit]) -> list[Edit]:
    """Drop each edit that a later one undid, and that one too unless the user spoke in between."""
    standing = dict(enumerate(edits))
    made: dict[tuple[str, ...], int] = {}
    for number, one in enumerate(edits):
        earlier = made.pop((one.file, *one.added, "", *one.removed), None)
        if earlier is not None and standing.pop(earlier).exchange == one.exchange:
            del standing[number]
        else:
            made[one.file, *one.removed, "", *one.added] = number
    return list(standing.values())


def _passages(event: Event, exchange: int) -> Iterator[Passage]:
    """Split what an event says. A heading goes with what follows it."""
    voice: Voice = "agent" if event.role == "assistant" else "user"
    text = event.text
    if event.role == "tool":
        is_told = event.is_error or event.name == PLAN or is_delegate(event.name)
        voice, text = "tool", text if is_told else ""
        if event.target and " commit" in event.target and read_tool_use(event).commit:
            voice, text = "commit", commit_message(event.target)
    heading = ""
    for part in filter(None, map(str.strip, _BREAK.split(text))):
        if len(part) < _HEADING and not heading and (part[0] == "#" or part[-1] in ":：*"):
            heading = f"{part}\n"
        else:
            yield Passage(event, exchange, voice, heading + part)
            heading = ""
    if heading:
        yield Passage(event, exchange, voice, heading.strip())


def _edits(events: Sequence[Event], exchange: int) -> Iterator[Edit]:
    """Yield the edits of one exchange."""
    lead, distance = None, 0
    for event in events:
        if event.role == "assistant":
            lead, distance = Passage(event, exchange, "agent", event.text), 0
        elif event.kind != "message":  # the user refused what was announced
            lead = None
        files = read_tool_use(event).changed_files if is_editor(event.name) else ()
        for file in map(short_path, files[:1]):
            change = event.data.get("change", "")
            lines = [(line[:1], " ".join(line[1:].split())) for line in change.splitlines()]
            removed, added = ([text for sign, text in lines if sign == own] for own in "-+")
            words = words_of(f"{file} {change}") - generic_terms()
            told = lead or Passage(event, exchange, "agent", "")
            yield Edit(event, exchange, file, removed, added, words, told, distance)
            distance += 1
