"""Find the files that the given paths stand for."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import IO

from affectgraph.errors import InvalidInputError
from affectgraph.model.limits import MAX_EXPANSION, well_formed
from affectgraph.model.results import Skipped

SUFFIXES = (".json", ".jsonl", ".ndjson", ".jsonl.gz", ".csv", ".tsv", ".zip")
_CONVERSATIONS = re.compile(r"conversations(?:-\d+)?\.json")
_BOOKKEEPING = (".meta.json", "sessions-index.json")
_ALWAYS_ALLOWED = 2**24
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


@dataclass(frozen=True)
class Source:
    """A file, or the `member` of one that is a zip."""

    path: Path
    size: int
    modified_ns: int
    member: str | None = None

    @property
    def name(self) -> str:
        return well_formed(f"{self.path}/{self.member}" if self.member else str(self.path))

    @property
    def stem(self) -> str:
        return well_formed(PurePosixPath(self.member).stem if self.member else self.path.stem)

    @property
    def modified(self) -> datetime:
        return datetime.fromtimestamp(max(0, self.modified_ns) // 1000 / 1e6, UTC)

    def open(self) -> IO[bytes]:
        if self.member is None:
            return self.path.open("rb")
        with zipfile.ZipFile(self.path) as archive:
            return archive.open(self.member)


def as_paths(given: object) -> list[Path]:
    """One path or several."""
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    paths = []
    for path in listed:
        if not isinstance(path, str | os.PathLike) or not str(path) or "\0" in str(path):
            raise InvalidInputError(f"{path!r:.80} is not a path.")
        paths.append(Path(os.path.expanduser(path)))  # noqa: PTH111 (Path's raises on ~nobody)
    return paths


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


def _file(path: Path) -> Iterator[Source | Skipped]:
    try:
        stat = path.stat()
    except OSError as error:
        yield skipped(path, str(error.strerror))
        return
    if not path.is_file():
        yield skipped(path, "not a regular file; save it to one first")
    elif not stat.st_size:
        yield skipped(path, "empty", error=False)
    elif path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
        yield from _members(Source(path.resolve(), stat.st_size, stat.st_mtime_ns))
    else:
        yield Source(path.resolve(), stat.st_size, stat.st_mtime_ns)


def _why_not(name: str, beside: Iterable[str]) -> str | None:
    if not name.lower().endswith(SUFFIXES) or name.startswith("._"):
        return "not a transcript, by its suffix"
    exported = name in _EXPORT_EXTRAS and any(map(_CONVERSATIONS.fullmatch, beside))
    return "the tool's own bookkeeping" if exported or name.endswith(_BOOKKEEPING) else None


def _members(source: Source) -> Iterator[Source | Skipped]:
    """zipfile never reads more than a member's declared size, so checking those is enough."""
    try:
        with zipfile.ZipFile(source.path) as archive:
            members = {m.filename: m for m in archive.infolist() if not m.is_dir()}
    except (OSError, zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        yield skipped(source.path, f"cannot be read as a zip: {error}")
        return
    names = {member: PurePosixPath(member).name for member in sorted(members)}
    wanted = [member for member, name in names.items() if _CONVERSATIONS.fullmatch(name)] or [
        member
        for member, name in names.items()
        if not (_why_not(name, ()) or name.lower().endswith(".zip"))
    ]
    if sum(members[m].file_size for m in wanted) > MAX_EXPANSION * source.size + _ALWAYS_ALLOWED:
        yield skipped(
            source.path, f"the zip expands past the limit of {MAX_EXPANSION} times its size"
        )
    elif not wanted:
        yield skipped(source.path, "the zip holds no transcript (a zip inside it is not opened)")
    else:
        yield from (replace(source, member=member) for member in wanted)
        if others := len(members) - len(wanted):
            yield skipped(source.path, f"its {others} other files are not transcripts", error=False)
