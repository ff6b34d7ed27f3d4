"""Timing helpers that the benchmarks share."""

import random
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from affectgraph.understand.local_models import default_model
from affectgraph.understand.search_encoder import search_model

# Lets Neo4j finish what the last call left it, which would otherwise slow the next.
_SETTLE = 0.02


def medians(
    calls: Mapping[str, Callable[[int], object]],
    rounds: int,
    warm_up: int,
    before: Callable[[], None] = lambda: None,
) -> dict[str, float]:
    """Milliseconds. The calls take turns in random order, so that drift touches all alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    rng = random.Random(0)
    for number in range(warm_up + rounds):
        for name, call in rng.sample(list(calls.items()), len(calls)):
            before()
            time.sleep(_SETTLE * (number >= warm_up))
            start = time.perf_counter()
            call(number)
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(found[warm_up:]) for name, found in times.items()}


def forget_encodings(cache: Path) -> None:
    """Make every model work anew on a text that it has seen."""
    for model in (default_model(cache, None), search_model(cache)):
        model._kept.clear()
