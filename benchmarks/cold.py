"""Archive 90% of 10,000 scenarios: the rate, the bytes, recall's time, and the client's memory."""

import os
import subprocess
import sys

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
print(f"archived {count:,} at {rate:.0f} a second; peak memory {int(peak) >> 10} MB")
"""


def time_recall(memory: Memory, when: str) -> None:
    questions = [query for query, _ in filler.questions()]
    calls = {
        name: lambda n, cold=cold: memory.recall(questions[n % len(questions)], cold=cold, now=NOW)
        for name, cold in (("plain", False), ("--cold", True))
    }
    found = medians(calls, rounds=64, warm_up=160)
    print(
        f"recall {when}, encoding aside:", ", ".join(f"{n} {ms:.1f} ms" for n, ms in found.items())
    )


def main() -> None:
    sys.stdout.reconfigure(line_buffering=True)
    variables = {k: v for k, v in os.environ.items() if not k.startswith("AFFECTGRAPH_NEO4J")}
    variables.pop("AFFECTGRAPH_COLD_URL", None)
    with scratch_memory("templates") as store:
        originals = filler.templates(store)
        for size in (1000, 10_000):
            memory = filler.fill(store.for_user(str(size)), originals, size)
            time_recall(memory, f"of {size:,} before")
            arguments = store.settings.home, memory.user, size // 10, NOW.isoformat()
            command = [sys.executable, "-c", _ARCHIVE, *map(str, arguments)]
            subprocess.run(command, env=variables, check=True)
            time_recall(memory, "after")
            stats = memory.stats()
            print(f"{stats.cold_bytes // stats.cold_scenarios:,} bytes for each cold scenario")


if __name__ == "__main__":
    main()
