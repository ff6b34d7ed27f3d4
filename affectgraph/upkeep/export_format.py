"""The export format: JSON Lines, gzipped if the name ends in `.gz`. See docs/storage.md."""

import gzip
import hashlib
import json
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Literal, TypeVar

from pydantic import Field, ValidationError

from affectgraph.errors import FormatError
from affectgraph.model.base import Record
from affectgraph.model.beliefs import Boundary
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Event
from affectgraph.model.limits import MAX_EXPANSION
from affectgraph.model.scenarios import Domain, KnownProject
from affectgraph.model.signals import StoredRules
from affectgraph.model.teachings import LessonNote, Teaching

VERSION = 3
_LONGEST_LINE = 500_000_000
_GZIP = b"\x1f\x8b"
_R = TypeVar("_R", bound=Record)


class ExportedDomain(Domain):
    """A domain with its packed mood and its affinities."""

    mood: list[float]
    related: dict[str, float]


class Header(Record):
    """The first line: all of a user that belongs to no scenario."""

    format: Literal["affectgraph-export"] = "affectgraph-export"
    version: int = VERSION
    user: str
    encoder: str | None
    width: int
    type_domains: dict[str, str]
    domains: list[ExportedDomain]
    events: list[Event]
    forgotten: list[str]
    boundaries: tuple[Boundary, ...]
    rules: StoredRules | None = None
    derived: int = 1
    reader: str | None = None
    timezone: str | None = None
    teachings: tuple[Teaching, ...] = ()
    notes: tuple[LessonNote, ...] = ()
    projects: dict[str, KnownProject] = Field(default_factory=dict)


class Line(Record):
    """Each line after the header has one of these. `sha256` ends the file."""

    scenario: Bundle | None = None
    sha256: str | None = None


def write_export(
    file: IO[bytes] | gzip.GzipFile, header: Header, bundles: Iterable[Bundle]
) -> None:
    """Write the header, a line for each scenario, and the checksum of those lines."""
    checksum = hashlib.sha256()
    lines = (Line(scenario=bundle).model_dump_json(include={"scenario"}) for bundle in bundles)
    for line in map(str.encode, chain([header.model_dump_json()], lines)):
        checksum.update(line)
        file.write(line + b"\n")
    file.write(json.dumps({"sha256": checksum.hexdigest()}).encode() + b"\n")


def _open(path: Path) -> IO[bytes] | gzip.GzipFile:
    with path.open("rb") as file:
        zipped = file.read(2) == _GZIP
    return gzip.open(path) if zipped else path.open("rb")


def is_export(path: Path) -> bool:
    """Return whether a file begins as an export does."""
    try:
        with _open(path) as file:
            start = file.read(64).removeprefix(BOM_UTF8)
            return bool(re.match(rb'\{"format": ?"affectgraph-export"', start))
    except (OSError, EOFError, zlib.error):
        return False


def _raw_lines(path: Path) -> Iterator[bytes]:
    """Yield the lines that are not blank, within the limits on size."""
    room = MAX_EXPANSION * path.stat().st_size + 2**24
    try:
        with _open(path) as file:
            while line := file.readline(min(_LONGEST_LINE, room)):
                room -= len(line)
                if room <= 0 or len(line) == _LONGEST_LINE:
                    raise FormatError("the export expands past the limit")
                if stripped := line.removeprefix(BOM_UTF8).strip():
                    yield stripped
    except (OSError, EOFError, zlib.error) as error:
        raise FormatError(f"the export is damaged or cut off: {error}") from error


def read_header(path: Path) -> Header:
    """Return the header, after verifying the whole file so that no damaged one is imported."""
    lines = _raw_lines(path)
    first = last = next(lines)
    version = re.search(rb'"version": ?(\d{1,9})', first[:100])
    if version and int(version[1]) > VERSION:
        raise FormatError(
            f"it is export format {int(version[1])}, from a newer release: upgrade affectgraph"
        )
    checksum = hashlib.sha256()
    for line in lines:
        checksum.update(last)
        last = line
    if checksum.hexdigest().encode() not in last[:100]:
        raise FormatError("the export is damaged, edited or cut off: its checksum does not match")
    return _parsed(Header, first)


def read_lines(path: Path) -> Iterator[Line]:
    """Yield the lines after the header."""
    return (_parsed(Line, line) for line in islice(_raw_lines(path), 1, None))


def _parsed(kind: type[_R], line: bytes) -> _R:
    try:
        return kind.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        raise FormatError(f"the export is malformed at {first['loc']}: {first['msg']}") from None
