"""What is stored of lessons: each time that one was given, and what became of it."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Literal

from affectgraph.model.activity import LessonCheck
from affectgraph.model.base import Record
from affectgraph.model.scenarios import Array, unpack

LessonKind = Literal["rule", "fact"]
TeachingKind = Literal["rule", "fact", "decision", "retraction", "told"]
Voucher = Literal["words", "gate", "note", "call", "quoted", "model"]
LEAST_CHANCE = 0.07
"""A sentence that is less likely to be a lesson is not stored as one."""
SUBJECTS = (
    *("project", "name", "home", "job", "contact", "age", "food", "health", "family", "pet"),
    *("transport", "money", "schedule", "skill", "device", "leisure", "faith"),
)
"""What a fact can be about. All but the first are personal."""
SINGLE_SLOTS = ("name", "nickname", "home", "address", "job", "phone", "email", "birth")
"""What a person has one of at a time."""
SLOTS = (
    *SINGLE_SLOTS,
    *("diet", "allergy", "medicine", "condition", "partner", "family", "pet", "vehicle", "device"),
    *("plan", "hobby", "money", "reference", "service"),
)
"""What a fact of someone's life can hold."""
SOMEONE = "someone else"
"""Whom a fact is about, if that is not the user and no one is named."""


def letters(text: str) -> str:
    """Return a text without its spacing, punctuation and case."""
    return "".join(filter(str.isalnum, text.casefold())) or text


@lru_cache(maxsize=20_000)
def wording(text: str) -> str:
    """Hash a sentence's letters."""
    return hashlib.sha256(letters(text).encode("utf-8", "surrogatepass")).hexdigest()[:16]


def withdrawn_wording(text: str) -> str:
    """Return the id of the note that a lesson with this text was dropped or reworded."""
    return f"was-{wording(text)}"


class Teaching(Record):
    """One time that a lesson was given, a decision made, a rule taken back or a code `told`.

    `chance` is how likely the sentence is of its `kind`, and `clarity` that it plainly stands and
    makes sense alone. `cost` is how bad the user felt on saying it. A decision's `context` holds
    the terms of its topic until then, and a fact's those of its message.

    `by` says what vouches for it: the user's `words`, a belief that the `gate` accepted, a `note`,
    a `call`, a model that `quoted` the user, or only a `model`. The last three have no scenario,
    and a `project` of their own, as has one that was given after a conversation moved. One of them
    that edits or accepts a lesson keeps its `lesson_id`, and `rewords` its sentences, by `wording`.

    One from a note has the user's sentence as its `text`, and the note's as `worded`. It may name
    the lesson that it repeats as its `lesson_id`, and one that it `replaces`.
    Only a `call` has a `check`.

    A fact of someone's life fills one of the `SLOTS`, or says that what filled it `ends`. It is
    `about` another person, such as "father", or else about the user.
    """

    id: str = ""
    text: str
    kind: TeachingKind
    subject: str = ""
    chance: float
    clarity: float
    vector: bytes
    at: datetime
    by: Voucher = "words"
    scenario_id: str | None = None
    event_id: str = ""
    project: str | None = None
    cost: float = 0
    corrected: bool = False
    rewords: tuple[str, ...] = ()
    lesson_id: str = ""
    until: datetime | None = None
    context: str = ""
    worded: str = ""
    replaces: str = ""
    is_general: bool = False
    check: LessonCheck | None = None
    slot: str = ""
    about: str = ""
    ends: bool = False

    @property
    def says(self) -> str:
        """Return the sentence that states it best."""
        return self.worded or self.text

    @property
    def is_outright(self) -> bool:
        """Return whether a call gave it, and not a conversation."""
        return self.by in ("call", "quoted", "model")


class LessonNote(Record):
    """When a sentence was dropped, or first briefed. Its `id` is the sentence's `wording`."""

    id: str
    dropped_at: datetime | None = None
    briefed_at: datetime | None = None


def directions(teachings: Sequence[Teaching]) -> Array:
    """Return the teachings' unit vectors, as rows."""
    width = len(teachings[0].vector) if teachings else 1
    return unpack(b"".join(teaching.vector for teaching in teachings), width)
