"""Read a suite of scripts, with their true emotions and answers, and play them into a memory."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from affectgraph.errors import FormatError
from affectgraph.evaluation.protocol import Adapter, Plan, Written
from affectgraph.model.events import PLACES, Label, Role

Model = TypeVar("Model", bound=BaseModel)

SHIPPED = Path(__file__).with_name("suite.jsonl")
"""Model-written and model-labelled."""

_OPPOSITES = {
    ("en", True): "That went really well, thank you.",
    ("en", False): "That went badly, and I am very annoyed.",
    ("zh", True): "这次非常顺利，谢谢你。",
    ("zh", False): "这次搞砸了，我非常恼火。",
}


class _Strict(BaseModel, frozen=True, extra="forbid"):
    pass


class ScriptEvent(_Strict):
    """A message of a script. `feeling` is the user's true emotion, and `agent` the agent's."""

    scenario: str = Field(min_length=1)
    at: AwareDatetime
    role: Role = "user"
    text: str = Field(min_length=1)
    is_error: bool = False
    feeling: Label | None = None
    agent: Label | None = None
    resolved_later: bool = False

    @property
    def valence(self) -> float:
        """Return the valence of the user's true emotion."""
        return PLACES[self.feeling or "neutral"][0]


class Question(_Strict):
    """A query of a script, with the scenarios that answer it."""

    query: str
    kind: Literal["factual", "emotional", "mixed", "unanswerable"]
    relevant: tuple[str, ...] = ()


class Task(_Strict):
    """A decision that a script asks for, with the right and wrong actions."""

    at: AwareDatetime
    scenario: str
    task: str
    expected: tuple[str, ...] = ()
    unwanted: tuple[str, ...] = ()


class Script(_Strict):
    """A history with its queries and tasks. Scripts of one `user` share a memory.

    `goes_badly` is what a memory should conclude about `domain`.
    """

    id: str
    user: str = "default"
    lang: Literal["en", "zh"] = "en"
    domain: str
    events: tuple[ScriptEvent, ...] = Field(min_length=1)
    queries: tuple[Question, ...] = ()
    tasks: tuple[Task, ...] = ()
    goes_badly: bool | None = None

    def masked(self) -> "Script":
        """Return the same history with every feeling and failure left out."""
        calm = [e for e in self.events if not (e.valence or e.is_error)]
        return self.model_copy(update={"events": tuple(calm)})

    def inverted(self) -> "Script":
        """Return the same history with every feeling turned into its opposite, and no failures."""
        turned = [
            e.model_copy(update={"text": _OPPOSITES[self.lang, e.valence < 0]}) if e.valence else e
            for e in self.events
            if not e.is_error
        ]
        return self.model_copy(update={"events": tuple(turned)})


def read_records(path: Path, model: type[Model]) -> list[Model]:
    """Read a file of JSON lines. A bad line is named by its number and field."""
    records = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        try:
            if line.strip():
                records.append(model.model_validate_json(line))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise FormatError(f"{path}:{number}: {where} {first['msg']}.") from None
    return records


def read_suite(path: Path) -> list[Script]:
    """Read a suite's scripts, of which there must be at least one."""
    scripts = read_records(path, Script)
    if not scripts:
        raise FormatError(f"{path} holds no scripts.")
    return scripts


class Played(NamedTuple):
    """A memory after one user's scripts. Each of its `plans` was made at its task's own time."""

    adapter: Adapter
    scripts: Sequence[Script]
    events: list[tuple[ScriptEvent, Written]]
    plans: list[tuple[Task, Plan]]
    end: datetime


def play(adapter: Adapter, scripts: Sequence[Script]) -> Played:
    """Play one user's scripts into a memory, in time order."""
    steps: list[tuple[ScriptEvent | Task, Script]] = []
    for script in scripts:
        steps += [(event, script) for event in script.events]
        steps += [(task, script) for task in script.tasks]
    steps.sort(key=lambda pair: pair[0].at)
    events = []
    plans = []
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
