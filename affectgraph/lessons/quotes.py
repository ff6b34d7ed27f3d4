"""Check that the user really typed what a model quotes to teach, change or drop a lesson."""

from datetime import timedelta
from typing import NamedTuple

from affectgraph.errors import InvalidInputError
from affectgraph.graph.reads import View
from affectgraph.lessons.index import Entry
from affectgraph.model.lessons import SHORT_ID
from affectgraph.model.limits import MAX_LESSON, check_text
from affectgraph.model.teachings import LEAST_CHANCE, letters
from affectgraph.model.text import count_words
from affectgraph.understand import stance
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.understand.prose import typed_sentences

_LATELY = timedelta(hours=12)
_SCENARIOS = 8
_EVENTS = 300
_LEAST_WORDS = 2
_LIKELY = 0.5
_CLOSE = 0.6


class Quote(NamedTuple):
    """The user's sentences that hold a quote, their message, and the reply that it answers."""

    sentences: list[str]
    message: str
    before: str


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
                before = events[place - 1].text if place else ""
                return Quote(own or typed, event.text, before)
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


def check_about(entry: Entry, quote: Quote, reader: LessonReader) -> None:
    """Raise unless the quote names a lesson, or takes back some rule."""
    judged = reader.judge(quote.sentences)
    is_shared = not stance.rule_terms(entry.text).isdisjoint(stance.rule_terms(quote.message))
    is_standing = max(max(one.lesson.chance, one.retraction) for one in judged) >= LEAST_CHANCE
    takes_back = max(one.retraction for one in judged) >= _LIKELY
    if not (entry.id[:SHORT_ID] in quote.message or takes_back or (is_shared and is_standing)):
        raise InvalidInputError("The quote does not ask for a change to that lesson.")
