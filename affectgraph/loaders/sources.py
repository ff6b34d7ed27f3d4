"""Find the files that the given paths stand for."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from affectgraph.errors import InvalidInputError
from affectgraph.model.limits import well_formed
from affectgraph.model.results import Skipped

SUFFIXES = (".json", ".jsonl", ".ndjson", ".jsonl.gz")
_FOREIGN_FOLDERS = (".git", "node_modules", "__MACOSX")


@dataclass(frozen=True)
class Source:
    path: Path
    size: int
    modified_ns: int

    @property
    def name(self) -> str:
        return well_formed(str(self.path))

    @property
    def stem(self) -> str:
        return well_formed(self.path.stem)

    @property
    def modified(self) -> datetime:
        return datetime.fromtimestamp(max(0, self.modified_ns) // 1000 / 1e6, UTC)

    def open(self) -> IO[bytes]:
        return self.path.open("rb")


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
                if file.name.lower().endswith(SUFFIXES) and not file.name.startswith("._"):
                    yield from _file(file)
                else:
                    yield skipped(file, "not a transcript, by its suffix", error=False)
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
    else:
        yield Source(path.resolve(), stat.st_size, stat.st_mtime_ns)
