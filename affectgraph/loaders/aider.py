"""Load aider's `.aider.chat.history.md`, which holds all of a project's conversations.

It ends each line of the user's (`#### `) and of its own (`> `) with two spaces. That tells them
from a reply's headings and quotations.
"""

import re
from collections.abc import Iterator
from typing import Any

from affectgraph.loaders.loader import CodingAgent, FileContext, Item, Markdown
from affectgraph.model.messages import Message

_START = re.compile(r"^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\s*$", re.M)
_SAID = re.compile(r"/(?:ask|code|architect|context)\s+")
_COMMAND = re.compile(r"/[a-z-]+(?:\s|\Z)|!|<blank>\Z")
_FAILURE = re.compile(
    r"^(?:The LLM did not conform|# \d+ SEARCH/REPLACE blocks? failed|Failed to apply edit"
    r"|litellm\.\w+Error|Unable to (?:commit|write|read|create)|# Fix any errors below)",
    re.MULTILINE,
)
_NO_HEADING = re.compile(r"[.?!。？！]$|^/|^[a-z]")
_EDITED = re.compile(r"^Applied edit to (.+)", re.MULTILINE)
_THINKING = re.compile(r"<(think(?:ing-content-\w+)?)>.*?</\1>", re.DOTALL)


class Aider(CodingAgent):
    """Reads the whole file."""

    name = client = "aider"

    def __init__(self, context: FileContext) -> None:
        super().__init__(context)
        location = context.source.location
        self.folder = str(location.parent) if location.name else ""

    @staticmethod
    def recognises(value: Any) -> bool:
        """Look for the line that starts a chat."""
        return isinstance(value, Markdown) and bool(_START.match(value.lstrip()))

    def feed(self, item: Item) -> Iterator[Message]:
        """Read every conversation in the file."""
        asked = False
        for kind, line, lines in _blocks(item.value.split("\n")):
            self.line = line
            text = "\n".join(lines).strip()
            message = None
            if kind == "start":
                self.session = "aider-" + re.sub(r"\D", "", text)
                self.at = self.time(text)
                asked = False
            elif kind == "user":
                self.saw_prompt = True
                said = _SAID.match(text)
                asked = bool(said or not _COMMAND.match(text))
                if asked:
                    message = self.message("", "user", text[said.end() if said else 0 :])
                elif text == "/undo":
                    message = self.message("", kind="rejection")
            elif kind == "reply":
                message = self.message("", "assistant", _THINKING.sub("", text).strip())
            elif asked and "^C KeyboardInterrupt" in text:
                message = self.message("", kind="interrupt")
            elif asked and (_FAILURE.search(text) or _EDITED.search(text)):
                message = self.message("", "tool", text, name="aider")
                message.is_error = bool(_FAILURE.search(text))
                message.target = "\n".join(_EDITED.findall(text)) or None
            if message:
                words = message.text if kind != "tool" else ""  # its block may yet grow
                message.id = self.derived_id(self.session, message.kind, kind, words[:2000])
                yield message


def _blocks(lines: list[str]) -> list[tuple[str, int, list[str]]]:
    """Group the lines into runs, each with its kind (start, user, tool or reply) and first line."""
    marked = any(line.startswith("> ") and line.endswith("  ") for line in lines)
    blocks: list[tuple[str, int, list[str]]] = []
    last = ""
    running_on = fenced = after_blank = False
    for number, line in enumerate(lines, 1):
        ends = line.endswith("  ")
        # An editor may have trimmed the spaces. Then what follows a reply's prose is the reply's.
        ours = ends if marked else not fenced
        may_be_prompt = ours and f"{line} ".startswith("#### ")
        if start := _START.match(line):
            kind, text = "start", start[1]
            running_on = fenced = False
        elif may_be_prompt and (marked or last != "reply" or _NO_HEADING.search(line[5:])):
            kind, text = "user", line[5:]
            running_on = False
        elif running_on:
            kind, text = "tool", line
            running_on = not ends
        elif f"{line} ".startswith("> ") and (ours or (last != "reply" and not after_blank)):
            kind, text = "tool", line[2:]
            running_on = marked and not ends
        elif line.strip() or last == "reply":
            kind, text = "reply", line
            fenced ^= line.startswith("```")
        else:
            after_blank = True
            continue
        if kind != last or kind == "start" or (kind == "user" and after_blank):
            blocks.append((kind, number, []))
        blocks[-1][2].append(text.rstrip())
        last = kind
        after_blank = False
    return blocks
