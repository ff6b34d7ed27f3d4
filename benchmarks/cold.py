"""Archive 90% of 10,000 scenarios: the rate, the bytes, recall's time, and the client's memory."""

import os
import subprocess
import sys

import figures
import filler
from filler import NOW
from timing import medians

from affectgraph import Memory
from affectgraph.evaluation.scratch import scratch_memory

# In a process of its own, so that its peak is the archiving's.
_ARCHIVE = """
import sys, time
from datetime import datetime
from affectgraph import Memory
home, user, budget, now = sys.argv[1:]
with Memory(user, home=home, settings={"affect": {"cold_days": 1e5}}) as memory:
    start = time.perf_counter()
    count = len(memory.archive(budget=int(budget), now=datetime.fromisoformat(now)).archived)
    rate = count / (time.perf_counter() - start)
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(round(rate), int(peak) >> 10)
"""


def time_recall(memory: Memory) -> dict[str, float]:
    """Return the milliseconds of a plain recall and of one with `--cold`, encoding aside."""
    questions = [query for query, _ in filler.questions()]
    calls = {
        name: lambda n, cold=cold: memory.recall(questions[n % len(questions)], cold=cold, now=NOW)
        for name, cold in (("plain", False), ("--cold", True))
    }
    return medians(calls, rounds=64, warm_up=160)


def main() -> None:
    sys.stdout.reconfigure(line_buffering=True)
    variables = {k: v for k, v in os.environ.items() if not k.startswith("AFFECTGRAPH_NEO4J")}
    variables.pop("AFFECTGRAPH_COLD_URL", None)
    rows = []
    with scratch_memory("templates") as store:
        originals = filler.templates(store)
        for size in (1000, 10_000):
            memory = filler.fill(store.for_user(str(size)), originals, size)
            before = time_recall(memory)
            arguments = store.settings.home, memory.user, size // 10, NOW.isoformat()
            command = [sys.executable, "-c", _ARCHIVE, *map(str, arguments)]
            rate, peak = subprocess.check_output(command, env=variables, text=True).split()
            after = time_recall(memory)
            stats = memory.stats()
            bytes_each = stats.cold_bytes // stats.cold_scenarios
            times = (f"{ms:.0f} ms" for ms in (before["plain"], after["plain"], after["--cold"]))
            rows.append((f"{size:,}", rate, f"{peak} MB", f"{bytes_each:,}", *times))
    header = ["Scenarios", "Archived a second", "Client's peak memory", "Bytes each"]
    header += ["Recall before", "After", "After, with `--cold`"]
    figures.publish("cold", "python benchmarks/cold.py", header, rows)


if __name__ == "__main__":
    main()
