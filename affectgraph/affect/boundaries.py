"""Keep the list of a user's boundaries, and tell whether a text touches one."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime

from affectgraph.model.beliefs import Boundary, BoundaryKind
from affectgraph.model.events import BoundaryRequest
from affectgraph.model.text import quote, terms, words_of


def boundary_on(kind: BoundaryKind, topic: str, scenario_id: str | None, at: datetime) -> Boundary:
    found = sorted(words_of(topic))
    needed = len(found) if len(found) <= 2 else (len(found) + 1) // 2
    return Boundary(
        kind=kind, topic=topic, terms=tuple(found), needed=needed, scenario_id=scenario_id, at=at
    )


def _referred_to(recent: Sequence[str], scenario_id: str | None, at: datetime) -> Boundary:
    """ "That" is what the last two turns share, or else what either was about."""
    each = [words_of(text[:600]) for text in recent]
    shared = set.intersection(*each) if len(each) > 1 else set()
    found = shared or set().union(*each)
    names = [w for w in re.findall(r"\w+", " ".join(recent)) if found & set(terms(w))]
    return Boundary(
        topic=quote(" ".join(dict.fromkeys(names)), 80) or "what was just raised",
        terms=tuple(sorted(found)),
        needed=min(len(found), 1 if len(found) <= 2 + bool(shared) else max(2, len(found) // 4))
        or 1,
        scenario_id=scenario_id,
        at=at,
    )


def with_boundary(active: Sequence[Boundary], new: Boundary) -> tuple[Boundary, ...]:
    return (*(b for b in active if (b.kind, b.terms) != (new.kind, new.terms)), new)


def without(active: Sequence[Boundary], kind: BoundaryKind, topic: str) -> tuple[Boundary, ...]:
    """With no topic, the latest of the kind is lifted."""
    same = [b for b in active if b.kind == kind]
    lifted = [b for b in same if b.topic == topic or touches([b], topic)] if topic else same[-1:]
    return tuple(b for b in active if b not in lifted)


def after_requests(
    active: Sequence[Boundary],
    requests: Sequence[BoundaryRequest],
    recent: Callable[[], Sequence[str]],
    scenario_id: str,
    at: datetime,
) -> tuple[Boundary, ...]:
    """Return the boundaries after one message's requests. `recent` gives the two turns before."""
    now = tuple(active)
    for kind, topic, lifts in requests:
        if lifts:
            now = without(now, kind, topic)
        elif kind == "topic" and not topic:
            now = with_boundary(now, _referred_to(recent(), scenario_id, at))
        else:
            now = with_boundary(now, boundary_on(kind, topic, scenario_id, at))
    return now


def touches(active: Sequence[Boundary], *texts: str | None) -> bool:
    if not any(boundary.terms for boundary in active):
        return False
    found = set(terms(" ".join(filter(None, texts))))
    return any(b.terms and len(found.intersection(b.terms)) >= b.needed for b in active)
