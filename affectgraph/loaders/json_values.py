"""Read JSON values whose shape is uncertain."""

import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from affectgraph.errors import FormatError

Json = dict[str, Any]


class BadRecordError(FormatError):
    """One record cannot be read. It is reported, and the rest of the file is kept."""


def as_dict(value: Any) -> Json:
    """Return an object as it is, and anything else as an empty one."""
    return value if isinstance(value, dict) else {}


def as_dicts(value: Any) -> list[Json]:
    """Return each element of a list as an object. What is no list has no elements."""
    return list(map(as_dict, value)) if isinstance(value, list) else []


def as_text(value: Any) -> str:
    """Return text or a number as text, and anything else as the empty text."""
    return str(value) if isinstance(value, str | int | float) and value is not False else ""


def as_word(value: Any) -> str:
    """Normalise the spelling of a role or a type."""
    return unicodedata.normalize("NFKC", as_text(value)[:100]).strip().lower()


def require_dict(value: Any, what: str) -> Json:
    """Return an object, and raise BadRecordError for anything else."""
    if not isinstance(value, dict):
        raise BadRecordError(f"{what} should be an object, and is {value!r:.40}")
    return value


def folded(value: Mapping[str, Any]) -> Json:
    """Return a copy of an object with `fold` applied to its keys."""
    return {fold(str(key)[:100]): item for key, item in value.items()}


@lru_cache(maxsize=1024)
def fold(key: str) -> str:
    """Normalise the spelling of a key: `Is Error` and `isError` both become `iserror`."""
    return "".join(key.lower().split()).replace("_", "").replace("-", "")


def first(value: Mapping[str, Any], *keys: str) -> Any:
    """Return the value of the first of the keys that is neither missing nor blank."""
    return next((value[key] for key in keys if value.get(key) not in (None, "")), None)


def blocks_of(content: Any) -> list[Json]:
    """Return a message's content as blocks, whether it is a list, one block or a string."""
    parts = content if isinstance(content, list) else [content]
    return [
        p if isinstance(p, dict) else {"type": "text", "text": p} for p in parts if p is not None
    ]


def text_of(content: Any) -> str:
    """Join the texts of a message's content blocks."""
    texts = (as_text(block.get("text")) for block in blocks_of(content))
    return "\n".join(filter(None, texts))
