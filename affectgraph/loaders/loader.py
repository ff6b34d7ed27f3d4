"""The base classes of the loaders, each of which turns one format's records into messages."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, NamedTuple

from affectgraph.loaders.authors import reads_memory
from affectgraph.loaders.json_values import BadRecordError
from affectgraph.loaders.options import Options
from affectgraph.loaders.projects import (
    is_folder,
    lies_in,
    opted_out_notice,
    project_of,
    repository_in,
)
from affectgraph.loaders.sources import Source
from affectgraph.loaders.times import Times, UnreadableTimeError
from affectgraph.model.events import Role
from affectgraph.model.limits import is_too_far_ahead
from affectgraph.model.messages import Message, digest
from affectgraph.model.results import Skipped
from affectgraph.model.tool_calls import ToolCall

SUB_AGENT = "a sub-agent's turns, with no person in them"
_MOST_PROBLEMS = 200


class Item(NamedTuple):
    """A JSON value or a table's row. Elements of one top-level array share an `array` number.

    A row's `value` is a plain message, and `cells` is the row under the table's own column names.
    """

    line: int
    value: Any
    array: int | None = None
    cells: dict[str, str] | None = None


class Markdown(str):
    """A Markdown file's whole text, as the value of its one item."""


@dataclass
class Findings:
    """What was left out of a file, and what was assumed about it."""

    path: str
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def skip(self, line: int | None, reason: str, *, error: bool = True) -> None:
        """Report a record, or with no line a larger part, that was not read."""
        if len(self.skipped) == _MOST_PROBLEMS:
            line = None
            reason = f"more than {_MOST_PROBLEMS} problems; the rest are not listed"
        if len(self.skipped) <= _MOST_PROBLEMS:
            self.skipped.append(Skipped(path=self.path, line=line, reason=reason, error=error))

    def leave_out(self, reason: str) -> None:
        """Report, once, a part that is left out on purpose."""
        if not any(entry.reason == reason for entry in self.skipped):
            self.skip(None, reason, error=False)

    def note(self, text: str) -> None:
        """Report, once, something that was assumed."""
        if (note := f"{self.path}: {text}") not in self.notes:
            self.notes.append(note)

    def check_characters(self, text: str) -> None:
        """Add a note if the text has characters that could not be decoded."""
        if "\ufffd" in text:
            self.note(
                "some characters are damaged or not text, and are kept as \ufffd. "
                "If the file is in another encoding, pass --encoding"
            )


class FileContext(NamedTuple):
    """What a loader knows of its file. `folder` is where a hook saw the client run."""

    source: Source
    options: Options
    times: Times
    findings: Findings
    folder: str = ""


class Loader:
    """Turns a file's items, fed in order, into messages.

    A message's id may not depend on later items, so that importing a growing file bit by bit
    equals importing it once. A message that was yielded lately can still be amended, and one whose
    text is emptied is left out.
    """

    name: ClassVar[str]
    client: ClassVar[str | None] = None

    def __init__(self, context: FileContext) -> None:
        self.context = context
        self.findings = context.findings
        self.line = 0
        self._repeats: Counter[str] = Counter()
        self._opted_out: dict[tuple[str, str, str], bool] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        """Return whether an item's value shows that the file is in this format."""
        raise NotImplementedError

    def feed(self, item: Item) -> Iterable[Message]:
        """Read one item, or raise BadRecordError."""
        raise NotImplementedError

    def finish(self) -> Iterable[Message]:
        """Return the messages that had to wait for the end of the file."""
        return ()

    def load(self, items: Iterable[Item], *, to_the_end: bool = False) -> Iterator[Message]:
        """Yield the messages of the next items, and report the records that cannot be read."""
        for item in items:
            self.line = item.line
            try:
                yield from filter(self._admit, self.feed(item))
            except BadRecordError as error:
                self.findings.skip(item.line, str(error))
        if to_the_end:
            yield from filter(self._admit, self.finish())

    def _admit(self, message: Message) -> bool:
        """Add to a message where it came from, and return whether it may be stored."""
        message.client = self.client
        return not self._is_opted_out(message.project or "")

    def _is_opted_out(self, place: str, branch: str = "", remote: str = "") -> bool:
        """Return whether a folder or file is in a project that is opted out, and report it."""
        entries = self.context.options.opted_out
        if not (entries and is_folder(place)):
            return False
        key = place, branch, remote
        if key not in self._opted_out:
            self._opted_out[key] = any(entry.covers(*key) for entry in entries)
            if self._opted_out[key]:
                self.findings.leave_out(opted_out_notice(project_of(place)))
        return self._opted_out[key]

    def time(self, value: Any) -> datetime | None:
        """Parse a time on the present line. Report one that is unusable, and return None."""
        try:
            at = self.context.times.parse(value)
        except UnreadableTimeError as error:
            self.findings.skip(self.line, f"{error}; the message is kept, at its neighbour's time")
            return None
        if at and is_too_far_ahead(at):
            self.findings.note(
                f"the time {at:%Y-%m-%d} on line {self.line} lies years ahead, so that message is "
                "kept at its neighbour's time"
            )
            return None
        return at

    def derived_id(self, *parts: object) -> str:
        """Make an id for a record that has none. The same parts twice give two ids."""
        key = digest(*parts)
        self._repeats[key] += 1
        return f"{key}-{self._repeats[key]}"


class CodingAgent(Loader):
    """Loads a client's own session files, whose shape drifts from one version to the next.

    A subclass keeps `session`, `at`, `folder` and the like up to date, and messages take them over.
    It sets `saw_prompt` at a prompt that it could read, whoever wrote it, and `saw_work` at a reply
    that it passes over.
    """

    def __init__(self, context: FileContext) -> None:
        super().__init__(context)
        self.session = context.source.stem
        self.at: datetime | None = None
        self.folder = context.folder
        self.version = self.branch = self.remote = ""
        self.saw_prompt = self.saw_work = False
        self._has_private_turns: set[str | None] = set()
        self._projects: dict[tuple[str, str], str] = {}
        self._yielded: set[tuple[str, str]] = set()
        self._known = 0
        self._unknown: Counter[str] = Counter()

    def message(self, id: str, role: Role | None = None, text: str = "", **fields: Any) -> Message:
        """Make a message of the present session, time and line."""
        return Message(id, self.session, self.at, role, text, line=self.line, **fields)

    def title(self, text: str) -> Message:
        """Make the message that gives the present session a title."""
        return Message(digest(self.session, text), self.session, None, None, text, "title")

    def result(self, id: str, tool: str | None, text: str, failed: bool, call: ToolCall) -> Message:
        """Make a tool's result. That of a command which read the memory is named as ours."""
        name = "affectgraph" if reads_memory(call.command) else tool or None
        facts = {"target": call.target, "change": call.change}
        return self.message(id, "tool", text, name=name, is_error=failed, **facts)

    def rejection(self, id: str, tool: str | None, call: ToolCall) -> Message:
        """Make the message that says the user refused a call."""
        return self.message(id, kind="rejection", name=tool or None, target=call.target)

    def unseen(self, messages: Iterable[Message], scope: str = "") -> Iterator[Message]:
        """Yield the messages whose ids are new within `scope`."""
        for message in messages:
            if (scope, message.id) not in self._yielded:
                self._yielded.add((scope, message.id))
                yield message

    def _admit(self, message: Message) -> bool:
        message.project = self._project() or None
        message.branch = self.branch or None
        message.remote = self.remote
        is_private = self._is_opted_out(self.folder, self.branch, self.remote)
        if is_private or self._targets_opted_out(message.target):
            self._has_private_turns.add(message.scenario_id)
            return False
        if message.kind == "title" and message.scenario_id in self._has_private_turns:
            return False  # the client made it from those turns too
        return super()._admit(message)

    def _targets_opted_out(self, target: str | None) -> bool:
        """Return whether a tool call names a file or folder of a project that is opted out."""
        if not (target and self.context.options.opted_out):
            return False
        words = (word.strip("\"';") for word in target.split()[:50])
        return any(map(self._is_opted_out, [target, *words]))

    def _project(self) -> str:
        """Return the present folder's project.

        A folder with no repository of its own stays in a project of this session that it lies
        in or above, as when the agent has moved about in a checkout that is gone.
        """
        key = self.session, self.folder
        if key not in self._projects:
            project = project_of(self.folder)
            if not repository_in(project):
                earlier = [p for (name, _), p in self._projects.items() if name == key[0] and p]
                nested = (p for p in earlier if lies_in(project, p) or lies_in(p, project))
                project = next(nested, project)
            self._projects[key] = project
        return self._projects[key]

    def count(self, kind: str, *, known: object) -> None:
        """Count a record as being of a known or an unknown kind."""
        if known:
            self._known += 1
        else:
            self._unknown[kind[:40]] += 1

    def watch_for_drift(self, messages: Iterable[Message]) -> Iterator[Message]:
        """Pass the file's messages on, then warn if the client's format seems to have changed."""
        read = False
        for message in messages:
            read = True
            self.saw_work |= message.role in ("assistant", "tool")
            yield message
        if self._unknown.total() > self._known:
            kinds = ", ".join(repr(kind) for kind, _ in self._unknown.most_common(3))
            fault = f"most of its records are of unknown kinds ({kinds})"
        elif self.saw_work and not self.saw_prompt:
            fault = "it has replies or tool calls, but no message of the user's could be read"
        else:
            return
        client = f"{self.name} {self.version[:40] or '(version unknown)'}"
        warning = (
            f"{fault}. {client} may write a format that this affectgraph does not know. "
            "After an upgrade, the file is read again"
        )
        if read:
            self.findings.note(f"warning: {warning}")
        else:
            self.findings.skip(None, warning)
