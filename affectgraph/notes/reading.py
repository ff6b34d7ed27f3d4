"""Read a model's answer as a note, and leave out the parts that are malformed."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from affectgraph.model.limits import check_json, check_text
from affectgraph.model.notes import Claim, Note
from affectgraph.model.redaction import redact
from affectgraph.model.text import printable

MAX_NOTE = 100_000
_Place = tuple[str | int, ...]
_REFUSED = object()


def read_note(answer: Mapping[str, Any] | str) -> tuple[Note | None, list[Claim]]:
    """Return the well-formed parts of a note, redacted, and what was wrong with the others.

    As text, it may have a code fence or a sentence around it.
    """
    if not isinstance(answer, Mapping):
        text = check_text(answer, "The note", MAX_NOTE).rpartition("</think>")[2]
        try:
            answer, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
        except (ValueError, RecursionError) as error:
            reason = error if "{" in text else "it has no opening brace"
            return None, [Claim(part="note", reason=f"It is not a JSON object: {reason}.")]
    value = check_json(dict(answer), "The note")
    check_text(json.dumps(value, ensure_ascii=False), "The note", MAX_NOTE)
    value = _cleaned(value)
    refused: list[Claim] = []
    while True:
        try:
            return Note.model_validate(value), refused
        except ValidationError as error:
            for fault in error.errors():
                place, reason = fault["loc"], f"{fault['msg']}."
                if fault["type"] == "too_long":
                    del _at(value, place)[fault["ctx"]["max_length"] :]
                    refused.append(Claim(part=part_named(place), reason=reason))
                    continue
                if fault["type"] == "missing":
                    place, reason = place[:-1], f"It lacks `{place[-1]}`."
                refused.append(Claim(part=part_named(place), reason=reason))
                if not place:
                    return None, refused
                if (parent := _at(value, place[:-1])) is not _REFUSED:
                    parent[place[-1]] = _REFUSED
            value = _without_refused(value)


def part_named(place: _Place) -> str:
    """Name a part of a note, as in `topics[0].fix`."""
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in place).lstrip(".") or "note"


def _at(value: Any, place: _Place) -> Any:
    for step in place:
        value = value if value is _REFUSED else value[step]
    return value


def _cleaned(value: Any) -> Any:
    """Redact every text, and drop the fields that a model left empty."""
    if isinstance(value, dict):
        return {k: _cleaned(v) for k, v in value.items() if v not in (None, "", {})}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    return redact(printable(value)) if isinstance(value, str) else value


def _without_refused(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _without_refused(v) for k, v in value.items() if v is not _REFUSED}
    if isinstance(value, list):
        return [_without_refused(item) for item in value if item is not _REFUSED]
    return value
