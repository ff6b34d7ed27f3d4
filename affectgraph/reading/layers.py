"""Run a stack of transformer layers on onnxruntime."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]

_BATCH_TOKENS = 256
_BULK_TEXTS = 8
_CORES = os.cpu_count() or 1


class Layers:
    """Safe across threads.

    A few texts share the cores within each matrix product. Many get a core to a batch: threads
    that share a product wait for the slowest, so Neo4j's work meanwhile would stall them all.
    """

    def __init__(self, graph: Path) -> None:
        self._graph = graph
        self._sessions: dict[int, Any] = {}
        self._lock = threading.Lock()

    def run(self, states: Sequence[Array]) -> list[Array]:
        bulk = len(states) >= _BULK_TEXTS
        session = self._session(1 if bulk else min(4, _CORES))

        def run_batch(batch: list[int]) -> list[tuple[int, Array]]:
            (output,) = session.run(None, {"x": np.stack([states[i] for i in batch])})
            return list(zip(batch, output, strict=True))

        with ThreadPoolExecutor(min(8, _CORES)) as pool:
            done = (pool.map if bulk else map)(run_batch, _batches(states))
            results = dict(pair for batch in done for pair in batch)
        return [results[index] for index in range(len(states))]

    def _session(self, threads: int) -> Any:
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = _open_session(self._graph, threads)
            return self._sessions[threads]


def _batches(states: Sequence[Array]) -> Iterator[list[int]]:
    """Indexes of states of one length. The longest come first, so that the cores end together."""
    by_length: dict[int, list[int]] = defaultdict(list)
    for index, state in enumerate(states):
        by_length[len(state)].append(index)
    for length, indexes in sorted(by_length.items(), reverse=True):
        step = max(1, _BATCH_TOKENS // length)
        yield from (indexes[start : start + step] for start in range(0, len(indexes), step))


def _open_session(graph: Path, threads: int) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    # A spinning worker would take a core from Neo4j, which runs right after.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
