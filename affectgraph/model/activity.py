"""What an agent did with its tools: as a scenario keeps it, and as the calls return it."""

from datetime import datetime
from typing import NamedTuple

from pydantic import ConfigDict

from affectgraph.model.base import Record
from affectgraph.model.beliefs import Said

MOST_REMEDIES = 20


class Commit(Record):
    """A commit that the agent made. `hash` is empty if its output did not show one."""

    hash: str = ""
    subject: str


class CheckResult(Record):
    """How a test, a build or a linter last ran. `failure` is the line that says what failed."""

    command: str
    passed: bool
    failure: str = ""


class KnownError(Record):
    """An `error` that the command `failed` gave, and the command that then `worked`.

    `wrong` are the words that had to go, and `added` those that came. `times` counts the
    conversations in which it was overcome, and the other fields are of the latest.
    """

    error: str
    failed: str
    worked: str
    wrong: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    at: datetime
    scenario_id: str
    event_id: str
    project: str | None = None
    times: int = 1


class Mistake(NamedTuple):
    """A command that was not understood, and how many more may yet show its remedy."""

    error: str
    command: str
    tries: int


class Activity(Record):
    """Where a scenario's work stands. The words of its turns stay in their events.

    `goal` is the id of the message or plan that began the last topic, `request` that of the last
    message, and `answer` that of the reply to it. The work `is_midway` if calls followed that,
    and `is_stopped` if the user then broke it off. `earlier` has the two exchanges before.
    `unchecked` has the domains that were edited since a check last ran. `worked_on` weighs the
    domains of the calls since the last message, and `has_edited` says that one of them edited code.
    `changes` counts all edits and commits, and `passed` the checks that passed, by command.
    `stops` and `overrides` count by the start of a lesson's id.
    """

    goal: str = ""
    request: str = ""
    answer: str = ""
    earlier: tuple[str, ...] = ()
    is_midway: bool = False
    is_stopped: bool = False
    has_edited: bool = False
    changes: int = 0
    commits: tuple[Commit, ...] = ()
    pull_request: str = ""
    pull_request_branch: str = ""
    is_merged: bool = False
    uncommitted: tuple[str, ...] = ()
    check: CheckResult | None = None
    unchecked: tuple[str, ...] = ()
    worked_on: dict[str, int] = {}
    passed: dict[str, int] = {}
    mistakes: tuple[Mistake, ...] = ()
    remedies: tuple[KnownError, ...] = ()
    stops: dict[str, int] = {}
    overrides: dict[str, int] = {}

    @property
    def taught(self) -> tuple[object, ...]:
        """Return the parts that lessons and hints are made from."""
        return self.remedies, bool(self.passed), self.stops, self.overrides


class Handover(Record):
    """Where the latest conversation of a project left its work.

    `request` is the user's last message, and `earlier` has some turns that led to it. `answer` is
    the agent's last reply, which is no closing one if the work `is_midway`. The pull request
    `is_merged` if a call merged it. `check` is the last test, build or linter, and `is_checked`
    says that no code was edited since. `open` lists what the calls or a note show to be unfinished.
    """

    scenario_id: str
    title: str
    project: str | None
    branch: str | None
    client: str | None
    at: datetime
    earlier: list[Said] = []
    request: str = ""
    answer: str = ""
    is_midway: bool = False
    commits: list[Commit] = []
    pull_request: str | None = None
    is_merged: bool = False
    check: CheckResult | None = None
    is_checked: bool = True
    open: list[str] = []


class LessonCheck(Record):
    """What a lesson forbids, as data. docs/checks.md says how each field is matched.

    It stops one of the `commands`, `unless` the line also runs one of those, and perhaps only on
    some `branches`. With `needs`, it does so only until one of those has passed since the last
    edit, and with no `commands` it stops a claim of success. Otherwise it stops an edit to the
    `paths`, or one there that `adds` such a line.
    """

    model_config = ConfigDict(extra="forbid")

    commands: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    adds: tuple[str, ...] = ()

    def describe(self) -> str:
        """Say in one line what it stops."""
        edit = "an edit to {paths}" if self.paths else "an edit"
        parts = {
            "{commands}": self.commands,
            "a claim of success": self.needs and not self.commands,
            "on {branches}": self.branches,
            "until {needs} has passed since": self.needs,
            edit: self.needs or not self.commands,
            "that adds {adds}": self.adds,
            "unless {unless}": self.unless,
        }
        named = {name: " or ".join(f"`{one}`" for one in own) for name, own in self}
        return " ".join(part for part, is_given in parts.items() if is_given).format(**named)
