"""What a format is given, and helpers for values of uncertain shape."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from affectgraph.errors import FormatError
from affectgraph.loaders.opt_outs import opted_out_notice
from affectgraph.loaders.options import Options
from affectgraph.loaders.projects import is_folder, lies_in, project_of, repository_in
from affectgraph.loaders.sources import Source
from affectgraph.loaders.times import Times, UnreadableTimeError
from affectgraph.model.limits import is_too_far_ahead
from affectgraph.model.messages import Message, digest
from affectgraph.model.results import Skipped

_MOST_PROBLEMS = 200


class Item(NamedTuple):
    """A JSON value or a table's row. Elements of one top-level array share an `array` number.

    A row's `value` is a plain message, and `cells` is the row under the table's own column names.
    """

    line: int
    value: Any
    array: int | None = None
    cells: dict[str, str] | None = None


class Document(str):
    """A Markdown file's whole text, as the value of its one item."""


class BadRecordError(FormatError):
    """One record cannot be read. It is reported, and the rest of the file is kept."""


@dataclass
class Findings:
    """What was left out of a file, and what was assumed about it."""

    path: str
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def skip(self, line: int | None, reason: str, *, error: bool = True) -> None:
        if len(self.skipped) == _MOST_PROBLEMS:
            line, reason = None, f"more than {_MOST_PROBLEMS} problems; the rest are not listed"
        if len(self.skipped) <= _MOST_PROBLEMS:
            self.skipped.append(Skipped(path=self.path, line=line, reason=reason, error=error))

    def note(self, text: str) -> None:
        if (note := f"{self.path}: {text}") not in self.notes:
            self.notes.append(note)


class Context(NamedTuple):
    """What a format knows of its file. `stem` is the file's name without its suffix.

    `path` is None for a copy, whose surroundings say nothing. `folder` is where a hook saw it run.
    """

    stem: str
    times: Times
    findings: Findings
    options: Options
    path: Path | None = None
    folder: str = ""

    @classmethod
    def of(cls, source: Source, times: Times, findings: Findings, options: Options) -> "Context":
        in_place = not (source.label or source.members)
        return cls(source.stem, times, findings, options, source.path if in_place else None)


class Format:
    """Turns a file's items, fed in order, into messages.

    A message's id may not depend on later items, so that importing a growing file bit by bit
    equals importing it once. A message that was yielded lately can still be amended, and one whose
    text is emptied is left out.
    """

    name: ClassVar[str]
    client: ClassVar[str | None] = None
    # Coding agents narrate and call tools all the time; little of that says what the work is about.
    coding_agent: ClassVar[bool] = False

    def __init__(self, context: Context) -> None:
        self.times, self.findings = context.times, context.findings
        self._repeats: Counter[str] = Counter()
        self._opted_out = context.options.opted_out
        self._private: dict[tuple[str, str, str], bool] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        raise NotImplementedError

    def feed(self, item: Item) -> Iterable[Message]:
        raise NotImplementedError

    def placed(self, message: Message) -> Message | None:
        """The message with its project, branch and client, or None to leave it out."""
        message.client = self.client
        return None if self.is_opted_out(message.project or "") else message

    def is_opted_out(self, place: str, branch: str = "", remote: str = "") -> bool:
        """Return whether a folder or file is in a project that is opted out, and report it."""
        if not (self._opted_out and is_folder(place)):
            return False
        key = place, branch, remote
        if key not in self._private:
            self._private[key] = any(entry.covers(*key) for entry in self._opted_out)
            if self._private[key]:
                self.leave_out(opted_out_notice(project_of(place)))
        return self._private[key]

    def leave_out(self, reason: str) -> None:
        if not any(entry.reason == reason for entry in self.findings.skipped):
            self.findings.skip(None, reason, error=False)

    def finish(self) -> Iterable[Message]:
        """The messages that had to wait for the end of the file."""
        return ()

    def checked(self, messages: Iterable[Message]) -> Iterable[Message]:
        """Pass the file's messages on, and warn if they do not add up."""
        return messages

    def time(self, value: Any, line: int) -> datetime | None:
        try:
            at = self.times.parse(value)
        except UnreadableTimeError as error:
            self.findings.skip(line, f"{error}; the message is kept, at its neighbour's time")
            return None
        if at and is_too_far_ahead(at):
            self.findings.note(
                f"the time {at:%Y-%m-%d} on line {line} lies years ahead, so that message is "
                "kept at its neighbour's time"
            )
            return None
        return at

    def derived_id(self, *parts: object) -> str:
        """For a record with no id of its own. The same words twice get two ids."""
        key = digest(*parts)
        self._repeats[key] += 1
        return f"{key}-{self._repeats[key]}"


class CodingAgent(Format):
    """A client's own session files. Their shape drifts from one version to the next.

    A loader sets `saw_prompt` at a prompt that it could read, whoever wrote it, and `saw_work` at
    a reply that it passes over.
    """

    coding_agent = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.session, self.version = context.stem, ""
        self.folder, self.branch, self.remote = context.folder, "", ""
        self.saw_prompt = self.saw_work = False
        self._has_private_turns: set[str | None] = set()
        self._known = 0
        self._projects: dict[tuple[str, str], str] = {}
        self._unknown: Counter[str] = Counter()

    def placed(self, message: Message) -> Message | None:
        message.project, message.branch = self._project() or None, self.branch or None
        message.remote = self.remote
        if self.is_opted_out(self.folder, self.branch, self.remote) or self._reads_opted_out(
            message
        ):
            self._has_private_turns.add(message.scenario_id)
            return None
        if message.kind == "title" and message.scenario_id in self._has_private_turns:
            return None  # the client made it from those turns too
        return super().placed(message)

    def _reads_opted_out(self, message: Message) -> bool:
        """Return whether a tool call names a file or folder of a project that is opted out."""
        target = message.target if self._opted_out else None
        places = [target, *(word.strip("\"';") for word in target.split()[:50])] if target else []
        return any(self.is_opted_out(place) for place in places)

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
        if known:
            self._known += 1
        else:
            self._unknown[kind[:40]] += 1

    def checked(self, messages: Iterable[Message]) -> Iterator[Message]:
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


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    """Text or a number, as text; anything else as nothing."""
    return str(value) if isinstance(value, str | int | float) and value is not False else ""


def as_word(value: Any) -> str:
    """A role or a type, in one spelling."""
    return unicodedata.normalize("NFKC", as_text(value)[:100]).strip().lower()


def require_dict(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadRecordError(f"{what} should be an object, and is {value!r:.40}")
    return value


def folded(value: Mapping[str, Any]) -> dict[str, Any]:
    """The same object with its keys in one spelling: `Is Error` and `isError` as `iserror`."""
    return {fold(str(key)[:100]): item for key, item in value.items()}


@lru_cache(maxsize=1024)
def fold(key: str) -> str:
    return "".join(key.lower().split()).replace("_", "").replace("-", "")


def first(value: Mapping[str, Any], *keys: str) -> Any:
    return next((value[key] for key in keys if value.get(key) not in (None, "")), None)


def target_of(arguments: Any) -> str | None:
    """The command or file of a tool call."""
    files = ("file_path", "filePath", "absolute_path", "path", "notebook_path")
    found = first(as_dict(arguments), "command", "cmd", *files)
    return (" ".join(map(as_text, found)) if isinstance(found, list) else as_text(found)) or None


def blocks_of(content: Any) -> list[dict[str, Any]]:
    """Content as a list of blocks, whether it came as that, as one block or as a string."""
    parts = content if isinstance(content, list) else [content]
    return [
        p if isinstance(p, dict) else {"type": "text", "text": p} for p in parts if p is not None
    ]


def text_of(content: Any) -> str:
    texts = (as_text(block.get("text")) for block in blocks_of(content))
    return "\n".join(filter(None, texts))
