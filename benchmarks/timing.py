"""Timing helpers that the benchmarks share."""

import statistics
import time
from collections.abc import Callable, Mapping


def medians(
    calls: Mapping[str, Callable[[int], object]],
    rounds: int,
    warm_up: int,
    before: Callable[[], None] = lambda: None,
) -> dict[str, float]:
    """Milliseconds. The calls take turns, so that drift in the machine touches all alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for number in range(warm_up + rounds):
        for name, call in calls.items():
            before()
            start = time.perf_counter()
            call(number)
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(found[warm_up:]) for name, found in times.items()}
