"""Keep one marked block of lessons in a file that agents read, such as AGENTS.md.

A team shares the file through git, so the block is merged: a line goes only if it was this user's
lesson and they have withdrawn it, or if its end date is past.
"""

import codecs
import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from affectgraph.errors import FormatError, InvalidInputError
from affectgraph.graph.reads import View
from affectgraph.lessons.index import Entry
from affectgraph.lessons.service import Lessons, resolved
from affectgraph.loaders.projects import is_folder, project_named
from affectgraph.model.files import overwrite
from affectgraph.model.lessons import Lesson
from affectgraph.model.limits import check_count
from affectgraph.model.scenarios import Array
from affectgraph.model.teachings import directions, withdrawn_wording, wording
from affectgraph.model.text import printable, words_of
from affectgraph.understand import stance
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.understand.prose import sentences

BEGIN, END = "<!-- affectgraph:lessons:begin -->", "<!-- affectgraph:lessons:end -->"
_LARGEST_FILE = 1_000_000
_HEADING = "## Lessons from earlier conversations"
_USUAL_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_MOST_SENTENCES = 1000
_SAME_MEANING = 0.75
_SAME_WORDS = 0.8
_RELATED = 0.4
_UNTIL = re.compile(r" \(until (\d{4}-\d\d-\d\d)\)$")
_MARKS = re.compile(rf"^({re.escape(BEGIN)}|{re.escape(END)})[ \t]*(?=\r?$)", re.MULTILINE)
_CONTACT = re.compile(r"[\w.+-]@[\w-]+\.\w|\d[\d -]{8,}\d")
# Clients read in the file that an @ names, and Markdown would hide a tag or load an image.
_ACTIVE = re.compile(
    r"(?<![A-Za-z\d])@\S{0,200}[\w/]|<[^<>]*>?|!?\[[^\[\]]*\](?:\([^()]*\)|:)|&#?\w+;"
)


class FileChange(NamedTuple):
    """A file's bytes as they are and as they would be, with this user's lessons that it would hold.

    `others` counts the block's other lines. `conflicts` pairs each lesson that is left out because
    the file opposes it with the sentence that does.
    """

    path: Path
    old: bytes
    new: bytes
    lessons: list[Lesson]
    said_already: int
    others: int
    conflicts: list[tuple[Lesson, str]]

    def diff(self) -> list[str]:
        """Return the lines of a unified diff."""
        old, new = (data.decode("utf-8-sig").splitlines() for data in (self.old, self.new))
        name = str(self.path)
        return list(difflib.unified_diff(old, new, name, name, lineterm="", n=1))

    def write(self) -> None:
        """Write the new bytes, unless the file has changed since it was read."""
        if _read(self.path.resolve()) != self.old:
            raise InvalidInputError(f"{self.path} changed meanwhile. Run the command again.")
        self.path.resolve().touch()
        overwrite(self.path, self.new)


def _read(path: Path) -> bytes:
    if not path.parent.is_dir():
        raise InvalidInputError(f"There is no folder {path.parent}.")
    if not path.exists():
        return b""
    if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
        raise InvalidInputError(f"{path} must be a text file of at most {_LARGEST_FILE:,} bytes.")
    return path.read_bytes()


def _split(path: Path, data: bytes) -> tuple[str, list[str], str | None]:
    """Return the text before the block, the block's lines, and the text after it if it is there."""
    try:
        text = data.removeprefix(codecs.BOM_UTF8).decode("utf-8")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise FormatError(f"{path} is not in the UTF-8 encoding, which agents read. Save it so.")
    marks = list(_MARKS.finditer(text))
    if marks and [mark[1] for mark in marks] != [BEGIN, END]:
        raise FormatError(
            f"{path} must have the line {BEGIN} once, and {END} once after it. Mend that, or "
            "delete both."
        )
    if not marks:
        return text, [], None
    inside = text[marks[0].end() : marks[1].start()].splitlines()
    if any(line.startswith("<<<<<<<") for line in inside):
        raise FormatError(f"The block of lessons in {path} has a merge conflict. Resolve it first.")
    lines = [line for line in inside if line.strip() and line.strip() != _HEADING]
    return text[: marks[0].start()], lines, text[marks[1].end(1) :]


def _rule_of(line: str) -> str:
    """Return a line of the block without its bullet and its end date."""
    return _UNTIL.sub("", line.strip().removeprefix("- ").removeprefix("* "))


def _has_ended(line: str, now: datetime) -> bool:
    found = _UNTIL.search(line.strip())
    return bool(found and found[1] < f"{now:%Y-%m-%d}")


class Comparison(NamedTuple):
    """The lessons that a text says already, and those that it opposes, each with the sentence."""

    said: set[Entry]
    opposed: dict[Entry, str]


@lru_cache(maxsize=4 * _MOST_SENTENCES)
def _parsed(sentence: str, reader: LessonReader) -> tuple[Array, set[str], stance.Stance]:
    return reader.vector(sentence), words_of(sentence), stance.stance_of(sentence, rule=True)


def compare(entries: Sequence[Entry], found: Sequence[str], reader: LessonReader) -> Comparison:
    """Tell which lessons these sentences say already, in any words, and which they oppose."""
    result = Comparison(set(), {})
    parsed = {one: _parsed(one, reader) for one in found[:_MOST_SENTENCES]} if entries else {}
    for entry in entries if parsed else ():
        (own_vector,) = directions([entry.representative])
        words = words_of(entry.text)
        own = stance.stance_of(entry.text, rule=True)
        for sentence, (vector, their_words, other) in parsed.items():
            alike = float(vector @ own_vector)
            share = len(words & their_words) / max(len(words), 1)
            is_same = share >= _SAME_WORDS or alike + 0.3 * (share - 0.5) >= _SAME_MEANING
            if stance.opposes(own, other, related=alike >= _RELATED):
                result.opposed.setdefault(entry, sentence)
            elif is_same and not stance.differ_in_scope(own, other):
                result.said.add(entry)
    return result


@lru_cache(maxsize=256)
def _block_in(path: Path, version: object) -> tuple[str, ...]:
    """Return the lines of a file's block. A new `version` makes the cache miss."""
    try:
        return tuple(_split(path, _read(path))[1])
    except (FormatError, InvalidInputError):
        return ()


def team_rules(view: View, named: str | None, project: str | None) -> list[str]:
    """Return the rules in the blocks of a project's usual files. A faulty file gives none."""
    known = view.persona.projects.get(project or "")
    folder = project_named(named) or ""
    if not is_folder(folder) and known and known.folders:
        folder = known.folders[-1]
    lines: list[str] = []
    for name in _USUAL_FILES if is_folder(folder) else ():
        path = Path(folder, name)
        with suppress(OSError, ValueError):
            stat = path.stat()
            lines += _block_in(path, (stat.st_size, stat.st_mtime_ns))
    return [_rule_of(line) for line in lines if not _has_ended(line, view.now)]


def conflicts(view: View, lessons: Lessons, project: str) -> list[tuple[Lesson, str]]:
    """Pair a project's active lessons that its rules file opposes with the line that does."""
    place = resolved(view, project)
    active = lessons.active(view, lessons.index(view), place)
    opposed = compare(active, team_rules(view, project, place), lessons.reader).opposed
    return [(entry.lesson(view.now), line) for entry, line in opposed.items()]


def _inert(text: str) -> str:
    """Put in code spans whatever Markdown or a client would act on."""
    parts = " ".join(printable(text).split()).lstrip("~").split("`")
    is_paired = len(parts) % 2 and all(parts[1:-1]) and not any(p.endswith("\\") for p in parts)
    if not is_paired:  # a stray backtick would turn the spans inside out
        parts = ["'".join(parts)]
    parts[::2] = (_ACTIVE.sub(_as_code, prose) for prose in parts[::2])
    return "`".join(parts).replace("``", "` `")


def _as_code(active: re.Match[str]) -> str:
    is_escaped = active.string[active.start() - 1 : active.start()] == "\\"
    return f" `{active[0]}`" if is_escaped else f"`{active[0]}`"


def _line_of(lesson: Lesson) -> str:
    until = f" (until {lesson.until:%Y-%m-%d})" if lesson.until else ""
    return f"- {_inert(lesson.text)}{until}"


def plan(view: View, lessons: Lessons, path: Path, project: str, limit: int) -> FileChange:
    """Work out the file with up to `limit` of the active lessons in its block, and write nothing.

    The file is often committed, so it gets nothing personal.
    """
    limit = check_count(limit, "limit", 1, 1000)
    now = view.now
    place = resolved(view, project)
    index = lessons.index(view)
    active = lessons.active(view, index, place)
    withdrawn = index.withdrawn | {
        withdrawn_wording(entry.text)
        for entry in index.entries
        if entry.holds_in(place) and (entry.retraction or entry.is_replaced(place, now))
    }
    old = _read(path)
    before, lines, after = _split(path, old)
    records = {entry: entry.lesson(now) for entry in active}
    own = {wording(entry.text): entry for entry in active}
    lines = [
        line
        for line in lines
        if wording(_rule_of(line)) in own or withdrawn_wording(_rule_of(line)) not in withdrawn
        if not _has_ended(line, now)
    ]
    there = [own[key] for key in dict.fromkeys(wording(_rule_of(x)) for x in lines) if key in own]
    others = [_rule_of(line) for line in lines if wording(_rule_of(line)) not in own]
    outside = (line.lstrip("# ") for line in (before + (after or "")).splitlines())
    stated = [*others, *(part for line in outside for part in sentences(line, code=True))]
    public = [e for e in active if not (records[e].personal or _CONTACT.search(e.text))]
    found = compare(public[: 5 * limit], list(dict.fromkeys(stated)), lessons.reader)
    known = {*there, *found.said, *found.opposed}
    added = [entry for entry in public[: 5 * limit] if entry not in known]
    added = added[: max(0, limit - len(there))]
    lines += [_line_of(records[entry]) for entry in added]
    newline = "\r\n" if b"\r\n" in old else "\n"
    block = newline.join([BEGIN, *([_HEADING, "", *lines] if lines else []), END])
    if after is None:
        gap = "" if not before else newline if before.endswith("\n") else newline * 2
        block = gap + block + newline if lines else ""
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    new = mark + (before + block + (after or "")).encode()
    held = [records[entry] for entry in (*there, *added)]
    opposed = [(records[entry], sentence) for entry, sentence in found.opposed.items()]
    return FileChange(path, old, new, held, len(found.said - set(there)), len(others), opposed)
