"""Have the model at `llm_url` write notes, and keep count of what that costs."""

import logging
import threading
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from affectgraph.errors import InvalidInputError, ModelAnswerError, NotFoundError
from affectgraph.graph import notes
from affectgraph.model.notes import Claim, Reflected, Reflection
from affectgraph.model.scenarios import StoredPersona
from affectgraph.notes.service import Notes
from affectgraph.settings import Settings
from affectgraph.understand.chat import Chat
from affectgraph.write.writer import Writer

ANSWER_TOKENS = 3000
"""The most that one note may take."""
_TIMEOUT_FACTOR = 10  # a note is far longer than any other answer that we ask for
_IDLE = timedelta(minutes=20)  # a resident ends after 30
GIVES_UP_AFTER = 5
"""A model whose first notes are all refused is sent no more than so many."""
_SYSTEM = "You write notes for a memory. Follow the task, and answer with one JSON object."


def today() -> str:
    """Name the day that spending is counted for. It ends at midnight UTC."""
    return f"{datetime.now(UTC):%Y-%m-%d}"


def reflect_on(
    service: Notes, settings: Settings, ids: Sequence[str], budget: int | None = None
) -> Iterator[Reflected]:
    """Ask the model once about each scenario, and yield what the gate made of its note.

    It stops before a call that could take the store's spending today past `budget`.
    """
    chat = Chat(settings, timeout=_TIMEOUT_FACTOR * settings.llm_timeout)
    for task in service.tasks(ids):
        most = task.tokens + ANSWER_TOKENS
        # The most is booked first, so that the budget holds across processes and crashes.
        if not service.writes.transact([], partial(_book, most, budget)):
            return
        yield _reflect(service, chat, task, str(settings.llm_model), most)


def _reflect(service: Notes, chat: Chat, task: Reflection, by: str, booked: int) -> Reflected:
    """Make one call, and settle its cost. One that never reached the model costs nothing."""
    used = 0
    try:
        answer = chat.ask_once(_SYSTEM, task.prompt, task.schema, ANSWER_TOKENS)
        used = answer.tokens or booked
        return service.reflect(task.scenario_id, answer.value, by, is_paid=True)
    except (ModelAnswerError, InvalidInputError, NotFoundError) as error:
        used = used or getattr(error, "tokens", 0) or booked
        refusal = Claim(part="note", reason=str(error))
        result = Reflected(scenario_id=task.scenario_id, kept=[], refused=[refusal])
        if not isinstance(error, NotFoundError):
            service.count_failure(result)
        return result
    finally:
        service.writes.transact([], partial(spend, used - booked, int(used > 0)))


def _book(tokens: int, budget: int | None, writer: Writer) -> bool:
    """Count tokens as spent, unless they would pass the budget."""
    fits = budget is None or notes.spent_on(writer.ledger.reads, today()) + tokens <= budget
    if fits:
        spend(tokens, 0, writer)
    return fits


def spend(tokens: int, calls: int, writer: Writer) -> None:
    """Add to what the user has spent, in all and today."""
    ledger = writer.ledger
    earlier = spending(ledger.persona)["note_tokens_today"]
    ledger.change_persona(spending_day=today(), day_tokens=max(0, earlier + tokens))
    ledger.count(note_tokens=tokens, note_calls=calls)


def spending(persona: StoredPersona) -> dict[str, int]:
    """Return what a user has spent, by the fields of `Stats`."""
    spent = {"note_calls": persona.note_calls, "note_tokens": persona.note_tokens}
    return spent | {
        "note_tokens_today": persona.day_tokens if persona.spending_day == today() else 0
    }


def reflect_when_idle(service: Notes, settings: Settings, stopped: threading.Event) -> None:
    """Write notes on idle conversations within the daily budget. With none set, do nothing.

    A conversation whose note was refused is not paid for again.
    """
    if settings.reflect_daily_tokens:
        ids = service.waiting(idle_since=datetime.now(UTC) - _IDLE, tries=1)
        for result in reflect_on(service, settings, ids, settings.reflect_daily_tokens):
            if not result.kept:
                logging.getLogger("affectgraph").warning("A note of the model's was refused.")
            if stopped.is_set():
                return
