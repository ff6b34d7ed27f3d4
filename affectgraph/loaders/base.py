"""What a format is given, and helpers for values of uncertain shape."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

from affectgraph.errors import FormatError
from affectgraph.loaders.times import Times, UnreadableTimeError
from affectgraph.model.messages import Message, digest
from affectgraph.model.results import Skipped

_MOST_PROBLEMS = 200


class Item(NamedTuple):
    """A JSON value or a table's row. Elements of one top-level array share an `array` number."""

    line: int
    value: Any
    array: int | None = None


class BadRecordError(FormatError):
    """One record cannot be read. It is reported, and the rest of the file is kept."""


@dataclass
class Findings:
    """What was left out of a file, and what was assumed about it."""

    path: str
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def skip(self, line: int | None, reason: str, *, error: bool = True) -> None:
        if len(self.skipped) == _MOST_PROBLEMS:
            line, reason = None, f"more than {_MOST_PROBLEMS} problems; the rest are not listed"
        if len(self.skipped) <= _MOST_PROBLEMS:
            self.skipped.append(Skipped(path=self.path, line=line, reason=reason, error=error))

    def note(self, text: str) -> None:
        if (note := f"{self.path}: {text}") not in self.notes:
            self.notes.append(note)


class Format:
    """Fed a file's items in order. What it yields for an item may not depend on later ones, so
    that importing a growing file bit by bit equals importing it once."""

    name: ClassVar[str]
    # Coding agents narrate and call tools all the time; little of that says what the work is about.
    coding_agent: ClassVar[bool] = False

    def __init__(self, stem: str, times: Times, findings: Findings) -> None:
        self.stem, self.times, self.findings = stem, times, findings
        self._repeats: Counter[str] = Counter()

    @staticmethod
    def recognises(value: Any) -> bool:
        raise NotImplementedError

    def feed(self, item: Item) -> Iterable[Message]:
        raise NotImplementedError

    def time(self, value: Any, line: int) -> datetime | None:
        try:
            return self.times.parse(value)
        except UnreadableTimeError as error:
            self.findings.skip(line, f"{error}; the message is kept, at its neighbour's time")
            return None

    def derived_id(self, *parts: object) -> str:
        """For a record with no id of its own. The same words twice get two ids."""
        key = digest(*parts)
        self._repeats[key] += 1
        return f"{key}-{self._repeats[key]}"


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_text(value: Any) -> str:
    """Text or a number, as text; anything else as nothing."""
    return str(value) if isinstance(value, str | int | float) and value is not False else ""


def as_word(value: Any) -> str:
    """A role or a type, in one spelling."""
    return unicodedata.normalize("NFKC", as_text(value)[:100]).strip().lower()


def require_dict(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadRecordError(f"{what} should be an object, and is {value!r:.40}")
    return value


def folded(value: Mapping[str, Any]) -> dict[str, Any]:
    """The same object with its keys in one spelling: `Is Error` and `isError` as `iserror`."""
    return {fold(str(key)[:100]): item for key, item in value.items()}


@lru_cache(maxsize=1024)
def fold(key: str) -> str:
    return "".join(key.lower().split()).replace("_", "").replace("-", "")


def first(value: Mapping[str, Any], *keys: str) -> Any:
    return next((value[key] for key in keys if value.get(key) not in (None, "")), None)


def blocks_of(content: Any) -> list[dict[str, Any]]:
    """Content as a list of blocks, whether it came as that, as one block or as a string."""
    parts = content if isinstance(content, list) else [content]
    return [
        p if isinstance(p, dict) else {"type": "text", "text": p} for p in parts if p is not None
    ]


def text_of(content: Any) -> str:
    texts = (as_text(block.get("text")) for block in blocks_of(content))
    return "\n".join(filter(None, texts))
