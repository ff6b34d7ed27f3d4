"""A suite: scripts of events with their true emotions, queries, and expected behaviour."""

from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from affectgraph.errors import FormatError
from affectgraph.model.events import Role
from affectgraph.model.labels import PLACES, Label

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
    """`feeling` is the user's true emotion, and `agent` the agent's."""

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
    """Scripts of one `user` share a memory. `goes_badly` is the lesson to draw about `domain`."""

    id: str
    user: str = "default"
    lang: Literal["en", "zh"] = "en"
    domain: str
    events: tuple[ScriptEvent, ...] = Field(min_length=1)
    queries: tuple[Question, ...] = ()
    tasks: tuple[Task, ...] = ()
    goes_badly: bool | None = None

    def masked(self) -> "Script":
        """The same history with every feeling and failure left out."""
        calm = [e for e in self.events if not (e.valence or e.is_error)]
        return self.model_copy(update={"events": tuple(calm)})

    def inverted(self) -> "Script":
        """The same history with every feeling turned into its opposite, and no failures."""
        turned = [
            e.model_copy(update={"text": _OPPOSITES[self.lang, e.valence < 0]}) if e.valence else e
            for e in self.events
            if not e.is_error
        ]
        return self.model_copy(update={"events": tuple(turned)})


def read_suite(path: Path) -> list[Script]:
    scripts = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        try:
            scripts += [Script.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise FormatError(f"{path}:{number}: {where} {first['msg']}.") from None
    if not scripts:
        raise FormatError(f"{path} holds no scripts.")
    return scripts
