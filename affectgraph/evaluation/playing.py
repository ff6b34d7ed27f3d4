"""Play one user's scripts into a memory, in time order."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from affectgraph.evaluation.protocol import Adapter, Plan, Written
from affectgraph.evaluation.suite import Script, ScriptEvent, Task


class Played(NamedTuple):
    """`plans` are the memory's decisions, each made at its task's own time."""

    adapter: Adapter
    scripts: Sequence[Script]
    events: list[tuple[ScriptEvent, Written]]
    plans: list[tuple[Task, Plan]]
    end: datetime


def play(adapter: Adapter, scripts: Sequence[Script]) -> Played:
    steps: list[tuple[ScriptEvent | Task, Script]] = []
    for script in scripts:
        steps += [(event, script) for event in script.events]
        steps += [(task, script) for task in script.tasks]
    steps.sort(key=lambda pair: pair[0].at)
    events, plans = [], []
    for number, (step, script) in enumerate(steps):
        if isinstance(step, Task):
            plans.append((step, adapter.decide(step.scenario, script.domain, step.task, step.at)))
            continue
        written = Written(
            f"e{number}", step.scenario, script.domain, step.role, step.text, step.is_error, step.at
        )
        adapter.write(written)
        events.append((step, written))
    end = steps[-1][0].at + timedelta(days=1) if steps else datetime.now().astimezone()
    return Played(adapter, scripts, events, plans, end)
