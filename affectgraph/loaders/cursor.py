"""Load Cursor's transcripts: `projects/<slug>/agent-transcripts/<id>/<id>.jsonl`.

They hold no ids and no tool results. Only a prompt may have a time.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from affectgraph.loaders.authors import typed_text
from affectgraph.loaders.json_values import as_dict, as_text, require_dict, text_of
from affectgraph.loaders.loader import SUB_AGENT, CodingAgent, FileContext, Item
from affectgraph.model.messages import Message

_QUERY = re.compile(r"<user_query>(.*?)(?:</user_query>|\Z)", re.DOTALL)
_TIME = re.compile(r"<timestamp>([^<]{1,99})</timestamp>")
_CONTEXT = re.compile(r"\A(?:\s*<([a-z]+_[a-z_]+|timestamp|rules)\b[^>]*>.*?</\1>)+", re.DOTALL)
_NOT_TYPED = re.compile(
    r"</system_notification>\s*<user_query>|Implement the plan as specified, it is attached"
)
_HIDDEN_THOUGHT = re.compile(r"^\[REDACTED\]$", re.MULTILINE)


class Cursor(CodingAgent):
    """Reads one conversation."""

    name = "Cursor"
    client = "cursor"

    def __init__(self, context: FileContext) -> None:
        super().__init__(context)
        above = context.source.location.parts[:-1]
        self._is_sub_agent = above[-1:] == ("subagents",)
        if not self.folder and "agent-transcripts" in above[1:]:
            slug = above[above.index("agent-transcripts", 1) - 1]
            self.folder = _folder_of(Path(above[0]), _slug(slug)) or slug

    @staticmethod
    def recognises(value: Any) -> bool:
        """Look for a record that has only a role and a message."""
        record = as_dict(value)
        return record.keys() == {"role", "message"} and "content" in as_dict(record["message"])

    def feed(self, item: Item) -> Iterator[Message]:
        """Read a prompt, a reply or an interruption."""
        record = require_dict(item.value, "a record")
        role = as_text(record.get("role") or record.get("type"))
        self.count(role, known=role in ("user", "assistant", "turn_ended"))
        if self._is_sub_agent:
            self.findings.leave_out(SUB_AGENT)
            return
        text = text_of(as_dict(record.get("message")).get("content"))
        self.saw_prompt |= role == "user" and bool(text)
        if role == "user" and not _NOT_TYPED.search(text):
            words = "\n".join(_QUERY.findall(text)) or _CONTEXT.sub("", text)
            message = self.message("", "user", typed_text(words))
            if stamp := _TIME.search(text):
                message.at = self.time(stamp[1])
        elif role == "assistant":
            message = self.message("", "assistant", _HIDDEN_THOUGHT.sub("", text).strip())
        elif role == "turn_ended" and "abort" in f"{record.get('status')} {record.get('error')}":
            message = self.message("", kind="interrupt")
        else:
            return
        message.id = self.derived_id(self.session, role, message.text[:2000])
        yield message


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")


def _folder_of(above: Path, slug: str) -> str | None:
    """Find the folder below `above` that a slug, with dashes for slashes and dots, stands for."""
    with suppress(OSError):
        for folder in sorted(above.iterdir()):
            name = _slug(folder.name)
            if name == slug and folder.is_dir():
                return str(folder)
            rest = slug.removeprefix(f"{name}-")
            if name and rest != slug and (found := _folder_of(folder, rest)):
                return found
    return None
