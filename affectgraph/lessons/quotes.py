"""Check that the user really typed what a model quotes to teach, change or drop a lesson."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from affectgraph.errors import InvalidInputError
from affectgraph.graph.reads import View
from affectgraph.lessons.index import Entry, meant_by, related_to
from affectgraph.lessons.likeness import opposed
from affectgraph.model.lessons import SHORT_ID
from affectgraph.model.limits import MAX_LESSON, check_text
from affectgraph.model.teachings import LEAST_CHANCE, Teaching, directions, letters
from affectgraph.model.text import count_words
from affectgraph.understand import stance
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.understand.prose import sentences, typed_sentences

_LATELY = timedelta(hours=12)
_SCENARIOS = 8
_EVENTS = 300
_LEAST_WORDS = 2
_LIKELY = 0.5
_CLOSE = 0.6
_REPLY_SENTENCES = 40


class Quote(NamedTuple):
    """The user's sentences that hold a quote, their message, and the reply that it answers."""

    sentences: list[str]
    message: str
    before: str
    project: str | None


def find_quote(view: View, quote: str) -> Quote:
    """Find a quote among the sentences that the user typed lately, and raise if it is not there."""
    wanted = letters(check_text(quote, "The quote", 4 * MAX_LESSON))
    if count_words(quote) < _LEAST_WORDS:
        raise InvalidInputError("The quote is too short. Give the user's whole sentence.")
    since = view.now - _LATELY
    for scenario in view.reads.recent(_SCENARIOS, None, False):
        events = view.reads.dialogue(scenario.id, _EVENTS) if scenario.last_at >= since else []
        for place, event in reversed(list(enumerate(events))):
            is_typed = event.role == "user" and event.kind == "message" and event.at >= since
            typed = typed_sentences(event.text) if is_typed else []
            if wanted in letters("".join(typed)):
                own = [one for one in typed if wanted in letters(one) or letters(one) in wanted]
                spoken = [one.text for one in events[:place] if one.role in ("user", "assistant")]
                before = spoken[-1] if spoken else ""
                return Quote(own or typed, event.text, before, scenario.project)
    raise InvalidInputError(
        "The user has not typed that quote lately. Copy it exactly from their own words, and not "
        "from anything that they pasted."
    )


def check_wording(text: str, quote: Quote, reader: LessonReader) -> None:
    """Raise unless a lesson says what the quote says, and grants nothing."""
    own, *quoted = reader.judge([text, *quote.sentences])
    if max(one.grant for one in (own, *quoted)) >= _LIKELY:
        raise InvalidInputError("It grants something, which only the user can accept outright.")
    if max(max(one.lesson.chance, one.retraction) for one in quoted) < LEAST_CHANCE:
        raise InvalidInputError("The quote does not read as a standing wish.")
    claimed = stance.rule_terms(text)
    typed = stance.rule_terms(quote.message)
    found = claimed & (typed | stance.rule_terms(quote.before))
    vector = reader.vector(text)
    is_close = max(reader.vector(one) @ vector for one in quote.sentences) >= _CLOSE
    if not (is_close or 2 * len(found) > len(claimed)):
        raise InvalidInputError("It says more than the quote does. Keep to the user's words.")
    # The model chose the lesson's scope, so another scope does not excuse an opposite.
    wanted = stance.stance_of(text, rule=True)._replace(where=frozenset())
    if any(stance.opposes(wanted, stance.stance_of(one, rule=True)) for one in quote.sentences):
        raise InvalidInputError("It says the opposite of the quote.")


def check_about(
    entry: Entry, others: Sequence[Entry], quote: Quote, reader: LessonReader, *, drops: bool
) -> None:
    """Raise unless the quote asks to change this lesson, and not one of the `others`.

    It may give the lesson's id, take the lesson back, or wish for its opposite. Any other wish
    about the lesson can reword it, but not drop it.
    """
    if any(entry.id[:SHORT_ID] in sentence for sentence in quote.sentences):
        return
    for judged in reader.judge(quote.sentences):
        said = Teaching(**judged.lesson._asdict(), at=entry.last_at)
        takes_back = judged.retraction >= _LIKELY
        is_standing = max(said.chance, judged.retraction) >= LEAST_CHANCE
        if takes_back and not stance.subject_terms(said.text):
            is_asked = _is_stated(entry, quote.before, reader)
        elif takes_back:
            is_asked = _is_meant(entry, others, said)
        else:
            is_opposed = bool(related_to(said, [entry])) and opposed(
                entry.representative, said, reader
            )
            is_asked = is_standing and (
                is_opposed or (not drops and _is_meant(entry, others, said))
            )
        if is_asked:
            return
    raise InvalidInputError(
        "The quote does not ask for that change to that lesson. Ask the user which one they mean."
    )


def _is_meant(entry: Entry, others: Sequence[Entry], said: Teaching) -> bool:
    """Return whether a sentence means this lesson, by more than a word such as "rule"."""
    own, theirs = directions([entry.representative, said])
    is_shared = bool(stance.subject_terms(said.text) & stance.rule_terms(entry.text))
    return meant_by(said, [entry, *others]) is entry and (is_shared or own @ theirs >= _LIKELY)


def _is_stated(entry: Entry, reply: str, reader: LessonReader) -> bool:
    """Return whether a reply gives a lesson's id, or says it in one of its last sentences."""
    terms = stance.subject_terms(entry.text)
    (vector,) = directions([entry.representative])
    return entry.id[:SHORT_ID] in reply or any(
        2 * len(terms & stance.rule_terms(one)) > len(terms)
        or reader.vector(one) @ vector >= _CLOSE
        for one in list(sentences(reply, code=True))[-_REPLY_SENTENCES:]
    )
