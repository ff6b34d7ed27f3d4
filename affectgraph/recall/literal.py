"""Find the turns that hold a query's literals word for word."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from affectgraph.graph import activity
from affectgraph.graph.reads import View
from affectgraph.model.events import Event
from affectgraph.model.recall import Evidence
from affectgraph.model.text import quote, terms
from affectgraph.understand.literals import is_hash, is_number

_MOST_TERMS = 12
_BEFORE = 60


class Occurrence(NamedTuple):
    """The turn of a scenario that holds the most characters of the literals."""

    length: int
    position: int
    evidence: Evidence


def _terms_of(literal: str) -> list[str]:
    """Return the terms that a segment with this literal has. Its two ends may be parts of words."""
    if is_hash(literal):
        return [f"{literal[:5]}*"]  # a stem may lack its last letters
    found = terms(literal)
    return list(dict.fromkeys(found[:-1] if len(found) > 3 else found))[:_MOST_TERMS]


def _pattern(literal: str) -> str:
    end = r"(?![0-9a-z])" if is_number(literal) and not is_hash(literal) else ""
    start = r"(?<![0-9a-z])" if is_number(literal) and literal[0] != "#" else ""
    return f"(?i){start}{re.escape(literal)}{end}"


def occurrences(view: View, literals: Sequence[str]) -> dict[str, Occurrence]:
    """Return the best occurrence in each hot scenario that has one, the latest first."""
    wanted = [_terms_of(literal) for literal in literals]
    found: dict[str, Occurrence] = {}
    for event in activity.holding(view, literals, wanted) if any(wanted) else ():
        occurrence = _occurrence(event, literals)
        best = found.get(str(event.scenario_id))
        if occurrence and (best is None or occurrence.length >= best.length):
            found[str(event.scenario_id)] = occurrence
    return found


def _occurrence(event: Event, literals: Sequence[str]) -> Occurrence | None:
    matches = [match for one in literals if (match := re.search(_pattern(one), event.text))]
    if not matches:
        return None
    start = matches[0].start()
    line = event.text.rfind("\n", 0, start) + 1
    if start - line > _BEFORE:
        line = event.text.rfind(" ", line, start - _BEFORE) + 1 or start
    evidence = Evidence(
        scenario_id=event.scenario_id or "",
        event_id=event.id,
        at=event.at,
        role=event.role,
        quote=quote(event.text[line:].partition("\n")[0], 240),
        line=event.data.get("line"),
    )
    return Occurrence(sum(len(match[0]) for match in matches), event.position, evidence)
