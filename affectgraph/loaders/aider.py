"""aider's `.aider.chat.history.md`, which holds all of a project's conversations.

It ends each line of the user's (`#### `) and of its own (`> `) with two spaces. That tells them
from a reply's headings and quotations.
"""

import re
from collections.abc import Iterator
from typing import Any

from affectgraph.loaders.base import CodingAgent, Context, Document, Item
from affectgraph.model.messages import Message

START = re.compile(r"^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\s*$", re.M)
_SAID = re.compile(r"/(?:ask|code|architect|context)\s+")
_COMMAND = re.compile(r"/[a-z-]+(?:\s|\Z)|!|<blank>\Z")
_FAILURE = re.compile(
    r"^(?:The LLM did not conform|# \d+ SEARCH/REPLACE blocks? failed|Failed to apply edit"
    r"|litellm\.\w+Error|Unable to (?:commit|write|read|create)|# Fix any errors below)",
    re.MULTILINE,
)
_EDITED = re.compile(r"^Applied edit to (.+)", re.MULTILINE)
_THINKING = re.compile(r"<(think(?:ing-content-\w+)?)>.*?</\1>", re.DOTALL)


class Aider(CodingAgent):
    """Reads the whole file."""

    name = client = "aider"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.folder = str(context.path.parent) if context.path else ""

    @staticmethod
    def recognises(value: Any) -> bool:
        return isinstance(value, Document) and bool(START.match(value.lstrip()))

    def feed(self, item: Item) -> Iterator[Message]:
        at, asked = None, False
        for kind, line, lines in _blocks(item.value.split("\n")):
            text = "\n".join(lines).strip()
            if kind == "start":
                self.session = "aider-" + re.sub(r"\D", "", text)
                at, asked = self.time(text, line), False
                continue
            message = Message("", self.session, at, line=line)
            if kind == "user":
                self.saw_prompt, said = True, _SAID.match(text)
                asked = bool(said or not _COMMAND.match(text))
                if asked:
                    message.role, message.text = "user", text[said.end() if said else 0 :]
                elif text == "/undo":
                    message.kind = "rejection"
            elif kind == "reply":
                message.role, message.text = "assistant", _THINKING.sub("", text).strip()
            elif asked and "^C KeyboardInterrupt" in text:
                message.kind = "interrupt"
            elif asked and (_FAILURE.search(text) or _EDITED.search(text)):
                message.role, message.text, message.name = "tool", text, "aider"
                message.is_error = bool(_FAILURE.search(text))
                message.target = " ".join(_EDITED.findall(text)) or None
            if message.role or message.kind != "message":
                words = message.text if kind != "tool" else ""  # its block may yet grow
                message.id = self.derived_id(self.session, message.kind, kind, words[:2000])
                yield message


def _blocks(lines: list[str]) -> Iterator[tuple[str, int, list[str]]]:
    """Runs of one kind, each with its first line's number: start, user, tool or reply."""
    marked = any(line.startswith("> ") and line.endswith("  ") for line in lines)
    kind, first, block = "", 0, list[str]()
    running_on = fenced = after_blank = False
    for number, line in enumerate(lines, 1):
        ends, start = line.endswith("  "), START.match(line)
        # An editor may have trimmed the spaces. Then what follows a reply's prose is the reply's.
        ours = ends if marked else not fenced
        if start:
            new, text, running_on, fenced = "start", start[1], False, False
        elif f"{line} ".startswith("#### ") and ours and (marked or _prompts(kind, lines, number)):
            new, text, running_on = "user", line[5:], False
        elif running_on:
            new, text, running_on = "tool", line, not ends
        elif f"{line} ".startswith("> ") and (ours or (kind != "reply" and not after_blank)):
            new, text, running_on = "tool", line[2:], marked and not ends
        elif line.strip() or kind == "reply":
            new, text, fenced = "reply", line, fenced ^ line.startswith("```")
        else:
            after_blank = True
            continue
        if new != kind or new == "start" or (new == "user" and after_blank):
            yield from [(kind, first, block)] if block else ()
            kind, first, block = new, number, []
        block.append(text.rstrip())
        after_blank = False
    yield from [(kind, first, block)] if block else ()


def _prompts(after: str, lines: list[str], number: int) -> bool:
    """Whether an unmarked `#### ` line is the user's: after a reply, if it reads as no heading."""
    words = lines[number - 1][5:]
    return after != "reply" or bool(re.search(r"[.?!。？！]$|^/|^[a-z]", words))
