"""Spare a recall one round trip: plan it on the last persona seen, and check that afterwards."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from affectgraph.model.recall import Hit
from affectgraph.model.scenarios import StoredPersona
from affectgraph.recall.candidates import is_small

Check = Callable[[StoredPersona], None]


class _OutdatedError(Exception):
    pass


def _plan(persona: StoredPersona) -> tuple[object, ...]:
    """All that a search decides from the persona before it has candidates. Few writes change it."""
    sizes = is_small(persona, cold=False), is_small(persona, cold=True), persona.cold > 0
    return persona.encoder, persona.width, persona.boundaries, sizes


class LastPersona:
    def __init__(self, settle: Callable[[datetime], StoredPersona]) -> None:
        self._settle = settle
        self._seen: StoredPersona | None = None

    def run(self, search: Callable[[StoredPersona, Check], list[Hit]], now: datetime) -> list[Hit]:
        seen, self._seen = self._seen, None  # a search that fails leaves nothing to plan on

        def check(current: StoredPersona) -> None:
            if seen is None or _plan(current) != _plan(seen) or current.is_due(now):
                raise _OutdatedError

        if seen and (seen.segments or seen.cold):  # an empty memory's search reads nothing
            with suppress(_OutdatedError):
                hits = search(seen, check)
                self._seen = seen
                return hits
        persona = self._settle(now)
        hits = search(persona, lambda _: None)
        self._seen = persona
        return hits
