"""What ten times the data costs `recall`, `brief` and `forget`. `make bench` runs it.

One memory grows on a server of its own. At each size its calls take turns with those of a memory of
1,000 scenarios on a second server, so that the machine's drift cancels out.
"""

import sys
from collections.abc import Callable, Iterator
from itertools import count

import filler
from filler import NOW
from timing import medians

from affectgraph import Memory
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.understand.local_models import default_model

_FIRST = 1000
_QUESTIONS = filler.questions()
_ROUNDS = {"recall": (64, 160), "brief": (60, 120), "forget": (15, 10)}


def calls_of(memory: Memory, gone: Iterator[int]) -> dict[str, Callable[[int], object]]:
    def recall(number: int) -> None:
        query, wanted = _QUESTIONS[number % len(_QUESTIONS)]
        first = memory.recall(query, now=NOW)[0]
        if wanted not in f"{first.scenario_id} {first.title}":
            missed.add(query)

    def brief(number: int) -> None:
        subject = filler.SUBJECTS[number % len(filler.SUBJECTS)]
        assert memory.brief(f"Fix the {subject}, it is still broken.", now=NOW).lessons

    recall.missed = missed = set()
    for rule in filler.rules(50):
        memory.teach(rule)
    return {"recall": recall, "brief": brief, "forget": lambda _: memory.forget(f"f{next(gone)}")}


def measure(largest: int) -> None:
    with scratch_memory("fixed") as fixed, scratch_memory("growing") as growing:
        originals = filler.templates(fixed.for_user("templates"))
        both = [
            calls_of(filler.fill(memory, originals, _FIRST), count(100, 7))
            for memory in (fixed, growing)
        ]
        size, last = _FIRST, dict.fromkeys(_ROUNDS, 1.0)
        forget_encodings = default_model(fixed.settings.cache, None)._kept.clear
        while size < largest:
            filler.fill(growing, originals, 9 * size, needles=False, first=size)
            size *= 10
            for name, rounds in _ROUNDS.items():
                calls = {"fixed": both[0][name], "grown": both[1][name]}
                found = medians(calls, *rounds, before=forget_encodings)
                ratio = found["grown"] / found["fixed"]
                print(f"{name} at {size:,}: {found['grown']:.1f} ms, {ratio / last[name]:.2f} x")
                last[name] = ratio
            print(f"queries missed so far: {len(both[1]['recall'].missed)} of {len(_QUESTIONS)}")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    measure(int(sys.argv[1]) if sys.argv[1:] else 100_000)
