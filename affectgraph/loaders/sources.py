"""Find the files that the given paths stand for."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import IO

from affectgraph.errors import FormatError, InvalidInputError
from affectgraph.loaders import packing
from affectgraph.model.limits import well_formed
from affectgraph.model.results import Skipped

SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".zip")
_CONVERSATIONS = re.compile(r"conversations(?:-\d+)?\.json")
_BOOKKEEPING = (".meta.json", "sessions-index.json")
_EXPORT_EXTRAS = (
    "user.json",
    "users.json",
    "projects.json",
    "memories.json",
    "message_feedback.json",
    "model_comparisons.json",
    "shared_conversations.json",
)
_FOREIGN_FOLDERS = (".git", "node_modules", "__MACOSX")
_DEEPEST_ZIP = 3
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Source:
    """A file, or a file inside it if it is a zip: `members` leads there, one zip at a time.

    `label` stands in for the path of a temporary copy, such as an upload.
    """

    path: Path
    size: int
    modified_ns: int
    members: tuple[str, ...] = ()
    workbook: bool = False
    label: str | None = None

    @property
    def name(self) -> str:
        return well_formed("/".join([self.label or str(self.path), *self.members]))

    @property
    def stem(self) -> str:
        return well_formed(PurePosixPath(self.members[-1]).stem if self.members else self.path.stem)

    @property
    def modified(self) -> datetime:
        return datetime.fromtimestamp(max(0, self.modified_ns) // 1000 / 1e6, UTC)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
            for member in self.members:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(archive.open(member))
            yield packing.unpacked(stream, packing.room_for(self.size))


@dataclass(frozen=True)
class Upload:
    """A temporary file that is reported, and remembered, under the `name` that its sender gave."""

    path: Path
    name: str

    def __fspath__(self) -> str:
        return str(self.path)


def as_paths(given: object) -> list[Path]:
    """One path or several."""
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    paths = []
    for path in listed:
        if not isinstance(path, str | os.PathLike) or not str(path) or "\0" in str(path):
            raise InvalidInputError(f"{path!r:.80} is not a path.")
        paths.append(Path(os.path.expanduser(path)))  # noqa: PTH111 (Path's raises on ~nobody)
    return paths


def sources_of(given: object) -> list[Source | Skipped]:
    """What `import_files` was given, as files to read and files left out."""
    if isinstance(given, Upload):
        return list(_file(given.path, given.name))
    return list(find_sources(as_paths(given)))


def find_sources(paths: Iterable[Path]) -> Iterator[Source | Skipped]:
    """A file that is named is always tried. In a folder, the suffix says which files to try."""
    for path in paths:
        if not path.is_dir():
            yield from _file(path)
            continue
        unreadable: list[OSError] = []
        for folder, below, names in os.walk(path, onerror=unreadable.append):
            below[:] = sorted(name for name in below if name not in _FOREIGN_FOLDERS)
            for file in (Path(folder, name) for name in sorted(names)):
                reason = _why_not(file.name, names)
                yield from [skipped(file, reason, error=False)] if reason else _file(file)
        yield from (skipped(error.filename, str(error.strerror)) for error in unreadable)


def skipped(path: object, reason: str, *, error: bool = True) -> Skipped:
    return Skipped(path=well_formed(str(path)), reason=reason, error=error)


def _file(path: Path, label: str | None = None) -> Iterator[Source | Skipped]:
    try:
        stat = path.stat()
        if not path.is_file():
            yield skipped(path, "not a regular file; save it to one first")
            return
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        yield skipped(label or path, str(error.strerror))
        return
    source = Source(path.resolve(), stat.st_size, stat.st_mtime_ns, label=label)
    if not start:
        yield skipped(label or path, "empty", error=False)
    elif start == _OLD_OFFICE:
        reason = "an old or password-protected Office file; save it as .xlsx or CSV"
        yield skipped(source.name, reason)
    elif path.suffix.lower() == ".zip" or start.startswith(b"PK\x03"):
        try:
            yield from list(_members(source, [packing.room_for(source.size)]))
        except FormatError as error:
            yield skipped(source.name, str(error))
    else:
        yield source


def _why_not(name: str, beside: Iterable[str]) -> str | None:
    plain = name.lower()
    if plain.endswith(packing.SUFFIXES):
        plain = plain.rpartition(".")[0]
    if not plain.endswith(SUFFIXES) or name.startswith(("._", "~$")):
        return "not a transcript, by its suffix"
    exported = name in _EXPORT_EXTRAS and any(map(_CONVERSATIONS.fullmatch, beside))
    return "the tool's own bookkeeping" if exported or name.endswith(_BOOKKEEPING) else None


def _members(source: Source, room: list[int]) -> Iterator[Source | Skipped]:
    """The transcripts in a zip. `room` holds the bytes left for it and for the zips around it.

    zipfile never reads more than a member's declared size, so checking those is enough.
    """
    try:
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            sizes = {m.filename: m.file_size for m in archive.infolist() if not m.is_dir()}
    except (*packing.UNREADABLE, ValueError) as error:
        yield skipped(source.name, f"cannot be read as a zip: {error}")
        return
    workbook = "xl/workbook.xml" in sizes
    names = {member: PurePosixPath(member).name for member in sorted(sizes)}
    wanted = [member for member, name in names.items() if _CONVERSATIONS.fullmatch(name)] or [
        member for member, name in names.items() if workbook or not _why_not(name, ())
    ]
    room[0] -= sum(sizes[member] for member in wanted)
    if room[0] < 0:
        raise packing.too_large("zip")
    if workbook:
        yield replace(source, workbook=True)
        return
    if not wanted:
        yield skipped(source.name, "the zip holds no transcript", error=not source.members)
    for member in wanted:
        inner = replace(source, members=(*source.members, member))
        if not member.lower().endswith((".zip", ".xlsx")):
            yield inner
        elif len(inner.members) < _DEEPEST_ZIP:
            yield from _members(inner, room)
        else:
            yield skipped(inner.name, f"zips are nested deeper than the limit of {_DEEPEST_ZIP}")
    if wanted and (others := len(sizes) - len(wanted)):
        yield skipped(source.name, f"its {others} other files are not transcripts", error=False)


def usual_folders() -> list[Path]:
    def home(variable: str, default: str) -> Path:
        return Path(os.environ.get(variable) or Path.home() / default)

    codex = home("CODEX_HOME", ".codex")
    return [
        home("CLAUDE_CONFIG_DIR", ".claude") / "projects",
        codex / "sessions",
        codex / "archived_sessions",
        Path(
            os.environ.get("PI_CODING_AGENT_SESSION_DIR")
            or home("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions"
        ),
    ]
