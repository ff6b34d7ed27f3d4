"""What ten times the data costs `recall`, `brief`, `why` and `forget`. `make bench` runs it.

One memory grows on a server of its own. At each size its calls take turns with those of a memory of
1,000 scenarios on a second server, so that the machine's drift cancels out.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import figures
import filler
from filler import NOW
from timing import forget_encodings, medians

from affectgraph import Memory
from affectgraph.evaluation.scratch import scratch_memory

_FIRST = 1000
LARGEST = 100_000
_QUESTIONS = filler.questions()
_ROUNDS = {"recall": (64, 160), "brief": (60, 120), "forget": (15, 10)}
_ROUNDS |= {"recall(domain=...)": (32, 48), "why": (30, 60)}


def calls_of(
    memory: Memory, gone: Iterator[int], missed: set[str]
) -> dict[str, Callable[[int], object]]:
    """Return the calls to time. `missed` collects the queries whose first hit was wrong."""

    def recall(number: int) -> None:
        query, wanted = _QUESTIONS[number % len(_QUESTIONS)]
        first = memory.recall(query, now=NOW)[0]
        if wanted not in f"{first.scenario_id} {first.title}":
            missed.add(query)

    def brief(number: int) -> None:
        subject = filler.SUBJECTS[number % len(filler.SUBJECTS)]
        assert memory.brief(f"Fix the {subject}, it is still broken.", now=NOW).lessons

    for rule in filler.rules(50):
        memory.teach(rule)
    domain = memory.scenario("f1").domain
    return {
        "recall": recall,
        "brief": brief,
        "forget": lambda _: memory.forget(f"f{next(gone)}"),
        "recall(domain=...)": lambda n: memory.recall(
            _QUESTIONS[n % 16][0], domain=domain, now=NOW
        ),
        "why": lambda n: memory.why(f"f{n}", now=NOW),
    }


def measure(largest: int) -> None:
    if largest <= _FIRST:
        return
    with scratch_memory("fixed") as fixed, scratch_memory("growing") as growing:
        originals = filler.templates(fixed.for_user("templates"))
        missed: set[str] = set()
        both = [
            calls_of(filler.fill(memory, originals, _FIRST), count(100, 7), missed)
            for memory in (fixed, growing)
        ]
        size = _FIRST
        last = dict.fromkeys(_ROUNDS, 1.0)
        header = ["Call"]
        rows = {name: [f"`{name}`"] for name in _ROUNDS}
        anew = partial(forget_encodings, fixed.settings.cache)
        while size < largest:
            filler.fill(growing, originals, 9 * size, needles=False, first=size)
            header.append(f"{size:,} to {10 * size:,}")
            size *= 10
            for name, rounds in _ROUNDS.items():
                calls = {"fixed": both[0][name], "grown": both[1][name]}
                found = medians(calls, *rounds, before=anew)
                ratio = found["grown"] / found["fixed"]
                print(f"{name} at {size:,}: {found['grown']:.1f} ms, {ratio / last[name]:.2f} x")
                rows[name].append(f"{ratio / last[name]:.2f} ×")
                last[name] = ratio
                if name == "forget":
                    forget_seconds = found["grown"] / 1000
    note = (
        f"The first hit was right at every size for {len(_QUESTIONS) - len(missed)} of "
        f"{len(_QUESTIONS)} queries. At the largest size, `forget` takes {forget_seconds:.2f} s."
    )
    figures.publish("growth", f"python benchmarks/growth.py {largest}", header, rows.values(), note)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    wanted = int(sys.argv[1]) if sys.argv[1:] else LARGEST
    figures.require_full_run(wanted >= LARGEST, f"{LARGEST:,} scenarios or more")
    measure(wanted)
