"""Score several memories on a suite."""

import uuid
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from affectgraph.errors import InvalidInputError
from affectgraph.evaluation import pillars
from affectgraph.evaluation.pillars import Pillar
from affectgraph.evaluation.protocol import ACTIONS, Factory, Plan
from affectgraph.evaluation.suite import Played, Script, Task, play
from affectgraph.model.base import Record
from affectgraph.model.limits import check_choice, check_number
from affectgraph.understand.chat import Chat
from affectgraph.write.jobs import Progress

PILLARS = ("binding", "retrieval", "behaviour", "trajectory")
_PLANNING = f"""You are an assistant about to do a task. The input is JSON data: the task, and \
what your memory offers. Answer with JSON only: {{"plan": two or three sentences, "actions": those \
of {", ".join(ACTIONS)} that you will take, "uses_memory": true or false}}"""


class SystemScores(Record):
    """One system's result, overall and for each pillar."""

    overall: float
    pillars: dict[str, Pillar]


class Evaluation(Record):
    """The result of running the suite on several systems."""

    scripts: int
    weights: dict[str, float]
    planner: str
    systems: dict[str, SystemScores]


def pillar_weights(given: Mapping[str, str]) -> dict[str, float]:
    """Parse and check the pillars' weights. One that is not given is 1."""
    weights = dict.fromkeys(PILLARS, 1.0)
    for name, text in given.items():
        try:
            number = float(text)
        except ValueError:
            raise InvalidInputError(f"The weight of {name} must be a number.") from None
        weights[check_choice(name, "A pillar", PILLARS)] = check_number(number, name, 0, 1000)
    if not any(weights.values()):
        raise InvalidInputError("At least one pillar needs a weight above 0.")
    return weights


def _plan_by_model(chat: Chat, task: Task, offered: Plan) -> Plan:
    """Ask a language model for its own plan, given what the memory offers."""
    answer = chat.ask(_PLANNING, {"task": task.task, "memory": offered.text}).value
    chosen = answer.get("actions")
    actions = [action for action in ACTIONS if isinstance(chosen, list) and action in chosen]
    heeded = [a for a in offered.actions if a not in ACTIONS and answer.get("uses_memory") is True]
    return Plan([*actions, *heeded], str(answer.get("plan", "")))


def evaluate(
    systems: Mapping[str, Factory],
    scripts: Sequence[Script],
    weights: Mapping[str, float],
    chat: Chat | None,
    progress: Progress,
) -> Evaluation:
    """Play the scripts into each system and score it. With `chat`, a model makes the plans."""
    by_user = defaultdict(list)
    for script in scripts:
        by_user[script.user].append(script)

    def play_all(factory: Factory, form: Callable[[Script], Script]) -> list[Played]:
        played = [play(factory(uuid.uuid4().hex), list(map(form, own))) for own in by_user.values()]
        if chat is None:
            return played
        return [
            run._replace(
                plans=[(task, _plan_by_model(chat, task, plan)) for task, plan in run.plans]
            )
            for run in played
        ]

    scored = {}
    for number, (name, factory) in enumerate(systems.items()):
        progress(f"Scoring {name}", number, len(systems))
        present = play_all(factory, lambda script: script)
        found = {
            "binding": pillars.binding(present),
            "retrieval": pillars.retrieval(present),
            "behaviour": pillars.behaviour(
                present, play_all(factory, Script.masked), play_all(factory, Script.inverted)
            ),
            "trajectory": pillars.trajectory(present),
        }
        counted = {pillar: weight for pillar, weight in weights.items() if found[pillar].n}
        total = sum(weight * found[pillar].score for pillar, weight in counted.items())
        scored[name] = SystemScores(overall=total / (sum(counted.values()) or 1), pillars=found)
    planner = "a language model" if chat else "each memory's own advice"
    return Evaluation(scripts=len(scripts), weights=dict(weights), planner=planner, systems=scored)
