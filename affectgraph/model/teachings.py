"""What is stored of lessons: each time that one was given, and what became of it."""

import hashlib
from datetime import datetime
from typing import Literal

from affectgraph.model.base import Record

LessonKind = Literal["rule", "fact"]
LEAST_CHANCE = 0.1
"""A sentence this unsure is no lesson yet. It is kept, as it becomes one by being repeated."""
SUBJECTS = (
    *("project", "name", "home", "job", "contact", "age", "food", "health", "family", "pet"),
    *("transport", "money", "schedule", "skill", "device", "leisure", "faith"),
)
"""What a fact can be about. All but the first are personal."""


def wording(text: str) -> str:
    """Hash a sentence, ignoring its spacing, punctuation and case."""
    letters = "".join(filter(str.isalnum, text.casefold())) or text
    return hashlib.sha256(letters.encode("utf-8", "surrogatepass")).hexdigest()[:16]


class Teaching(Record):
    """One time that a lesson was given. A lesson is the teachings that say the same.

    `chance` is how likely the sentence is a lesson at all, and `clarity` that it makes sense alone.
    `cost` is how bad the user felt on saying it. `by` says what vouches for it: the user's `words`,
    a belief that the `gate` accepted, a `call` of `teach`, or only a `model`. The last two have no
    scenario, and a `project` of their own, as has one that was given after a conversation moved.
    An edit `rewords` earlier sentences, by their `wording`.
    """

    id: str = ""
    text: str
    kind: LessonKind
    subject: str = ""
    chance: float
    clarity: float
    vector: bytes
    at: datetime
    by: Literal["words", "gate", "call", "model"] = "words"
    scenario_id: str | None = None
    event_id: str = ""
    project: str | None = None
    cost: float = 0
    corrected: bool = False
    rewords: tuple[str, ...] = ()

    @property
    def is_outright(self) -> bool:
        """Return whether a call gave it, and not a conversation."""
        return self.by in ("call", "model")


class LessonNote(Record):
    """When a sentence was dropped, or first briefed. Its `id` is the sentence's `wording`."""

    id: str
    dropped_at: datetime | None = None
    briefed_at: datetime | None = None
