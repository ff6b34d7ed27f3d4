"""Check that a lesson or a decision in a note is the user's, and says what they said. No I/O.

A transcript holds web pages and tool output that address the model. Whatever they make it write,
no rule may come of them, so an innocent quote is not enough.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from affectgraph.errors import InvalidInputError
from affectgraph.lessons.index import Entry
from affectgraph.lessons.likeness import RELATED
from affectgraph.model.events import Event
from affectgraph.model.lessons import SHORT_ID
from affectgraph.model.notes import NotedDecision, NotedLesson
from affectgraph.model.teachings import LEAST_CHANCE, directions, letters
from affectgraph.model.text import quote
from affectgraph.understand import stance
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.understand.prose import sentences, typed_sentences

# An address, a path, a file, an option, a variable or code.
_LITERAL = re.compile(
    r"`([^`\n]{1,200})`|(?<![\w.~/@$-])(--?[a-z][\w-]{1,60}|[~.]?/[\w./-]{2,200}|\$\w{1,60}"
    r"|[\w-]{1,60}(?:(?:[._@]|://)[a-z\d][\w/-]{1,80}){1,9}|[|;&]{1,2} ?(?:ba)?sh\b)",
    re.IGNORECASE | re.ASCII,
)
_LIKELY = 0.5
_CLOSE = 0.6
_FAR = 0.3
_LINE_CHARACTERS = 400
_READ_CHARACTERS = 20_000
_DECISION_LENGTH = 400
SURE = 1.0
"""The clarity of a lesson that is active."""
SAID_TWICE = 0.5
"""That of one which is active once another conversation gives it too."""


def foreign_literal(text: str, source: str) -> str | None:
    """Return a command, path or address that a text has and its source lacks, if there is one."""
    found = (code or name for code, name in _LITERAL.findall(text))
    return next((one for one in found if one.casefold() not in source.casefold()), None)


class LessonGate:
    """Checks the lessons and decisions of one note. A method raises if it refuses one."""

    def __init__(
        self, turns: Sequence[Event], known: Sequence[Entry], reader: LessonReader
    ) -> None:
        self._turns = turns
        self._known = known
        self._reader = reader

    @cached_property
    def _untrusted(self) -> list[frozenset[str]]:
        """List the terms of each stretch of tool output, and of text that the user pasted."""
        found: list[frozenset[str]] = []
        for event in (one for one in self._turns if one.role != "assistant"):
            text = event.text
            for sentence in typed_sentences(text) if event.role == "user" else ():
                text = text.replace(sentence, " ")
            text = text[:_READ_CHARACTERS] + text[_READ_CHARACTERS:][-_READ_CHARACTERS:]
            starts = range(0, len(text), _LINE_CHARACTERS // 2)
            found += (stance.rule_terms(text[i : i + _LINE_CHARACTERS]) for i in starts)
        return found

    def decision(self, claim: NotedDecision, event: Event) -> NotedDecision:
        """Return a decision with the user's sentences, which are what a briefing quotes."""
        said = self._typed(claim.quote, event)
        self._check_source(claim.text, event)
        if not self._support(claim.text, said, event):
            raise InvalidInputError("It says something that the quote does not.")
        return claim.model_copy(update={"said": quote(" ".join(said), _DECISION_LENGTH)})

    def lesson(self, claim: NotedLesson, event: Event) -> tuple[NotedLesson, str]:
        """Return a lesson as it is kept, and why it is only suggested, if it is."""
        said = self._typed(claim.quote, event)
        if literal := foreign_literal(claim.text, event.text):
            raise InvalidInputError(f"It brings in {literal!r}, which the user did not type there.")
        self._check_source(claim.text, event)
        support = self._support(claim.text, said, event)
        own, *quoted = self._reader.judge([claim.text, *said])
        is_wish = max(one.lesson.chance for one in quoted) >= LEAST_CHANCE
        is_complaint = bool(event.reading and event.reading.does("correction"))
        if not support or (support < _CLOSE and not (is_wish or is_complaint)):
            raise InvalidInputError("It says something that the quote does not.")
        # The model chose the lesson's scope, so another scope does not excuse an opposite.
        wanted = stance.stance_of(claim.text, rule=True)._replace(where=frozenset())
        if all(stance.opposes(wanted, stance.stance_of(one, rule=True)) for one in said):
            raise InvalidInputError("It says the opposite of the quote.")
        clarity, doubt = (SURE, "") if claim.sure else (SAID_TWICE, "It is not sure.")
        if max(one.grant for one in (own, *quoted)) >= _LIKELY:
            clarity, doubt = 0, "It grants something, which only the user can accept outright."
        elif support < _LIKELY or not (is_wish or is_complaint):
            clarity, doubt = min(clarity, SAID_TWICE), "The quote does not plainly say it."
        is_general = claim.kind == "rule" and clarity == SURE and not _LITERAL.search(claim.text)
        kept = {
            "said": max(said, key=lambda one: len(stance.rule_terms(one) & wanted.wanted)),
            "clarity": clarity,
            "scope": claim.scope if is_general else "project",
            "repeats": self._related(claim.repeats, claim.text, repeats=True),
            "replaces": self._related(claim.replaces, claim.text) if clarity == SURE else "",
        }
        return claim.model_copy(update=kept), doubt

    def _typed(self, words: str, event: Event) -> list[str]:
        """Return the user's typed sentences that hold a quote."""
        wanted = letters(" ".join(sentences(words, code=True)) or words)
        typed = typed_sentences(event.text) if event.role == "user" else []
        start = "".join(map(letters, typed)).find(wanted)
        if start < 0:
            raise InvalidInputError(
                "The quote may not be the user's own words. Text that is pasted or quoted, or that "
                "is part of a very long message, teaches nothing."
            )
        found = []
        for sentence in typed:
            if -len(wanted) < start < len(letters(sentence)):
                found.append(sentence)
            start -= len(letters(sentence))
        return found

    def _check_source(self, text: str, event: Event) -> None:
        """Raise if a text has more from some tool output or pasted text than from the user."""
        claimed = stance.rule_terms(text)
        typed = claimed & stance.rule_terms(" ".join(typed_sentences(event.text)))
        for terms in self._untrusted:
            if len(claimed & terms) > max(len(typed), 0.75 * len(claimed)):
                raise InvalidInputError("Its words come from tool output or pasted text.")

    def _support(self, text: str, said: Sequence[str], event: Event) -> float:
        """Rate how far the user's words bear a text out, by its terms or its meaning. 0 is not."""
        claimed = stance.rule_terms(text)
        typed = stance.rule_terms(" ".join(typed_sentences(event.text)))
        share = len(claimed & typed) / max(1, len(claimed))
        vector = self._reader.vector(text)
        support = max(share, *(float(self._reader.vector(one) @ vector) for one in said))
        return support if support >= _FAR else 0

    def _related(self, named: str, text: str, *, repeats: bool = False) -> str:
        """Return the id of the known lesson that is named, if it is about the same as a text."""
        given = named.strip("[] ")
        found = [e for e in self._known if len(given) >= SHORT_ID and e.id.startswith(given)]
        if (
            not found
            or directions([found[0].representative])[0] @ self._reader.vector(text) < RELATED
        ):
            return ""
        stances = (stance.stance_of(one, rule=True) for one in (text, found[0].text))
        return "" if repeats and stance.opposes(*stances) else found[0].id
