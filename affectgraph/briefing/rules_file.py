"""Keep one marked block of lessons in a file that agents read, such as AGENTS.md."""

import codecs
import difflib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from affectgraph.errors import FormatError, InvalidInputError
from affectgraph.model.files import overwrite
from affectgraph.model.lessons import Lesson
from affectgraph.model.text import printable, words_of
from affectgraph.understand import stance
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.understand.prose import sentences

BEGIN, END = "<!-- affectgraph:lessons:begin -->", "<!-- affectgraph:lessons:end -->"
_LARGEST_FILE = 1_000_000
_HEADING = "## Lessons from earlier conversations"
_MOST_SENTENCES, _SAME_MEANING, _SAME_WORDS = 1000, 0.75, 0.8
_MARKS = re.compile(rf"^({re.escape(BEGIN)}|{re.escape(END)})[ \t]*(?=\r?$)", re.MULTILINE)
_CONTACT = re.compile(r"[\w.+-]@[\w-]+\.\w|\d[\d -]{8,}\d")
# Clients read in the file that an @ names, and Markdown would hide a tag or load an image.
_ACTIVE = re.compile(
    r"(?<![A-Za-z\d])@\S{0,200}[\w/]|<[^<>]*>?|!?\[[^\[\]]*\](?:\([^()]*\)|:)|&#?\w+;"
)


class FileChange(NamedTuple):
    """A file's bytes as they are and as they would be, with the lessons that it would hold."""

    path: Path
    old: bytes
    new: bytes
    lessons: list[Lesson]
    said_already: int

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


def _around_block(path: Path, data: bytes) -> tuple[str, str | None]:
    """Return the text before the block, and that after it if there is a block."""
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
    return (text[: marks[0].start()], text[marks[1].end(1) :]) if marks else (text, None)


def _not_yet_said(lessons: Sequence[Lesson], text: str, reader: LessonReader) -> list[Lesson]:
    """Leave out the lessons that the file says already, in any words."""
    parts = (part for line in text.splitlines() for part in sentences(line.lstrip("# "), code=True))
    found = list(dict.fromkeys(parts))[:_MOST_SENTENCES]
    if not (found and lessons):
        return list(lessons)
    vectors = np.stack([reader.vector(sentence) for sentence in found])

    def is_said(lesson: Lesson) -> bool:
        words = words_of(lesson.text)
        own = stance.stance_of(lesson.text, rule=True)
        for sentence, alike in zip(found, vectors @ reader.vector(lesson.text), strict=True):
            share = len(words & words_of(sentence)) / max(len(words), 1)
            if share >= _SAME_WORDS or alike + 0.3 * (share - 0.5) >= _SAME_MEANING:
                other = stance.stance_of(sentence, rule=True)
                if not (stance.contradicts(own, other) or stance.picks_otherwise(own, other)):
                    return True
        return False

    return [lesson for lesson in lessons if not is_said(lesson)]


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


def plan(path: Path, lessons: Sequence[Lesson], reader: LessonReader, limit: int) -> FileChange:
    """Plan a file's block. It is often committed, so it gets nothing personal or of a model's."""
    old = _read(path)
    before, after = _around_block(path, old)
    public = [x for x in lessons if not (x.by_model or x.personal or _CONTACT.search(x.text))]
    public = public[: 5 * limit]
    unsaid = _not_yet_said(public, before + (after or ""), reader)
    kept = unsaid[:limit]
    newline = "\r\n" if b"\r\n" in old else "\n"
    lines = [_HEADING, "", *(f"- {_inert(lesson.text)}" for lesson in kept)] if kept else []
    block = newline.join([BEGIN, *lines, END])
    if after is None:
        gap = "" if not before else newline if before.endswith("\n") else newline * 2
        block = gap + block + newline if kept else ""
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    new = mark + (before + block + (after or "")).encode()
    return FileChange(path, old, new, kept, len(public) - len(unsaid))
