"""Run ONNX graphs, sharing the cores with Neo4j."""

import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from affectgraph.model.segments import Array

_BATCH_TOKENS = 256
_BULK_TEXTS, _SHORT_TOKENS = 8, 32
CORES = os.cpu_count() or 1
_CROWDED_SECONDS = 5
PROBE_WIDTH = 384
_all_cores = threading.Lock()


class Layers:
    """Runs a stack of layers on onnxruntime. Safe across threads.

    A few texts share the cores within each matrix product. Many get a core to a batch: threads
    that share a product wait for the slowest, so Neo4j's work meanwhile would stall them all.
    For the same reason, calls take one core each for a while after two have overlapped, and a short
    text always does.
    """

    _crowded_at = -math.inf

    def __init__(self, graph: Path, *, careful: bool) -> None:
        self._graph, self._careful = graph, careful
        self._sessions: dict[int, Any] = {}
        self._lock = threading.Lock()

    def run(self, states: Sequence[Array]) -> list[Array]:
        bulk = len(states) >= _BULK_TEXTS
        if not _all_cores.acquire(blocking=False):
            Layers._crowded_at = time.monotonic()
            return self._run(states, 1, bulk)
        try:
            crowded = time.monotonic() - Layers._crowded_at < _CROWDED_SECONDS
            short = sum(map(len, states)) <= _SHORT_TOKENS
            return self._run(states, 1 if bulk or crowded or short else min(4, CORES), bulk)
        finally:
            _all_cores.release()

    def _run(self, states: Sequence[Array], threads: int, bulk: bool) -> list[Array]:
        session = self._session(threads)

        def run_batch(batch: list[int]) -> list[tuple[int, Array]]:
            (output,) = session.run(None, {"x": np.stack([states[i] for i in batch])})
            return list(zip(batch, output, strict=True))

        with ThreadPoolExecutor(min(8, CORES)) as pool:
            done = (pool.map if bulk else map)(run_batch, _batches(states))
            results = dict(pair for batch in done for pair in batch)
        return [results[index] for index in range(len(states))]

    def _session(self, threads: int) -> Any:
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = open_session(self._graph, threads, careful=self._careful)
            return self._sessions[threads]


def _batches(states: Sequence[Array]) -> Iterator[list[int]]:
    """Indexes of states of one length. The longest come first, so that the cores end together."""
    by_length: dict[int, list[int]] = defaultdict(list)
    for index, state in enumerate(states):
        by_length[len(state)].append(index)
    for length, indexes in sorted(by_length.items(), reverse=True):
        step = max(1, _BATCH_TOKENS // length)
        yield from (indexes[start : start + step] for start in range(0, len(indexes), step))


@cache
def overflows(probe: Path) -> bool:
    """Whether this processor needs care with 8-bit products, as one without VNNI does."""
    ones = np.ones((1, 16, PROBE_WIDTH), np.float32)
    (found,) = open_session(probe, 1, careful=False).run(None, {"x": ones})
    return not np.allclose(found, ones, atol=1e-3)


def open_session(graph: Path, threads: int, *, careful: bool) -> Any:
    """A `careful` one never overflows in 8 bits, and takes 1.6 times as long."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    # A spinning worker would take a core from Neo4j, which runs right after.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.x64quantprecision", str(int(careful)))
    return onnxruntime.InferenceSession(
        str(graph),
        options,
        providers=["CPUExecutionProvider"],
        # It is slower than the two steps that it joins.
        disabled_optimizers=["SkipLayerNormFusion"],
    )
