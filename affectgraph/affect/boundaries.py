"""Keep the list of a user's boundaries, and tell whether a text touches one."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache

from affectgraph.model.annotations import BoundaryRequest
from affectgraph.model.beliefs import Boundary, BoundaryKind
from affectgraph.model.text import quote, terms, words_of


def boundary_on(kind: BoundaryKind, topic: str, scenario_id: str | None, at: datetime) -> Boundary:
    """Make a boundary on a topic. A text must hold half of a long topic's terms to touch it."""
    found = sorted(words_of(topic))
    needed = len(found) if len(found) <= 2 else (len(found) + 1) // 2
    return Boundary(
        kind=kind, topic=topic, terms=tuple(found), needed=needed, scenario_id=scenario_id, at=at
    )


def _referred_to(recent: Sequence[str], scenario_id: str | None, at: datetime) -> Boundary:
    """Make a boundary on "that": what the last two turns share, or else what either was about."""
    each = [words_of(text[:600]) for text in recent]
    shared = set.intersection(*each) if len(each) > 1 else set()
    found = shared or set().union(*each)
    few = len(found) <= (3 if shared else 2)
    names = [w for w in re.findall(r"\w+", " ".join(recent)) if found & set(terms(w))]
    return Boundary(
        topic=quote(" ".join(dict.fromkeys(names)), 80) or "what was just raised",
        terms=tuple(sorted(found)),
        named=False,
        needed=1 if few else max(2, len(found) // 4),
        scenario_id=scenario_id,
        at=at,
    )


def with_boundary(active: Sequence[Boundary], new: Boundary) -> tuple[Boundary, ...]:
    """Add a boundary, replacing any of the same kind and terms, but for a request to erase."""
    same = [b for b in active if (b.kind, b.terms) == (new.kind, new.terms)]
    if any(b.erases for b in same) and not new.erases:
        return tuple(active)
    return (*(b for b in active if b not in same), new)


def without_boundary(
    active: Sequence[Boundary], kind: BoundaryKind, topic: str
) -> tuple[Boundary, ...]:
    """Lift the boundaries that `topic` touches. With no topic, lift the latest of the kind."""
    same = [b for b in active if b.kind == kind and (topic or not b.erases)]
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
    kept = tuple(active)
    for kind, topic, lifts, erases in requests:
        if lifts:
            kept = without_boundary(kept, kind, topic)
            continue
        is_unnamed = kind == "topic" and not topic
        new = (
            _referred_to(recent(), scenario_id, at)
            if is_unnamed
            else boundary_on(kind, topic, scenario_id, at)
        )
        kept = with_boundary(kept, new.model_copy(update={"erases": erases}))
    return kept


def touches(active: Sequence[Boundary], *texts: str | None) -> bool:
    """Return whether the texts together hold enough terms of some boundary."""
    if not any(boundary.terms for boundary in active):
        return False
    found = _terms_of(" ".join(filter(None, texts)))
    return any(b.terms and len(found.intersection(b.terms)) >= b.needed for b in active)


@lru_cache(maxsize=4096)
def _terms_of(text: str) -> frozenset[str]:
    """Return a text's terms. Every lesson is tested at every read, so they are cached."""
    return frozenset(terms(text))
