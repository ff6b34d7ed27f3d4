"""What the command line does with a language model: it has notes written, and hits chosen."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph import caller
from affectgraph.cli import render
from affectgraph.cli.common import Run, command, confirm, print_json, progress_bar, warn
from affectgraph.cli.options import Yes, flag, option
from affectgraph.errors import InvalidInputError, ModelError
from affectgraph.model.text import counted

if TYPE_CHECKING:
    from affectgraph.model.recall import Hit

app = typer.Typer()


@command(app, encodes=True)
def reflect(
    run: Run,
    id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="[default: all that wait]")
    ] = None,
    next_: bool = flag("--next", "Print the next task as JSON, for any model to answer."),
    answer: Path | None = option("A file with the note on ID, or - for standard input."),
    by: str = option("With --answer: the model that wrote it.", "a model"),
    limit: int | None = option("Send at most this many conversations."),
    again: bool = flag("--again", "Also send those whose notes were refused before."),
    yes: Yes = False,
) -> None:
    """Have a language model write a note on each conversation, the most painful first."""
    scenario = None if id is None else run.full_id(id)
    if next_ and answer:
        raise InvalidInputError("Give --next or --answer, not both.")
    if next_:
        print_json(run.memory.reflection(scenario))
    elif answer is None:
        _send(run, scenario, limit, again=again, yes=yes)
    elif scenario is None:
        raise InvalidInputError("Give the task's scenario_id: reflect ID --answer FILE.")
    else:
        result = run.memory.reflect(scenario, _read_answer(answer), by)
        run.show(result, render.reflected)
        if not result.kept:
            raise typer.Exit(1)


def _read_answer(path: Path) -> str:
    from affectgraph.notes.reading import MAX_NOTE

    if str(path) == "-":
        return sys.stdin.read(MAX_NOTE + 1)
    try:
        with caller.path(path).open(encoding="utf-8-sig") as file:
            return file.read(MAX_NOTE + 1)
    except UnicodeError:
        raise InvalidInputError(f"{path} is not UTF-8. Save it as that.") from None


def _send(run: Run, scenario: str | None, limit: int | None, *, again: bool, yes: bool) -> None:
    """Show what the endpoint would be sent, and after a yes have it write the notes."""
    from affectgraph.model.limits import check_count
    from affectgraph.notes import endpoint
    from affectgraph.settings import without_login

    settings, notes = run.settings, run.parts.notes
    run.parts.catch_up()
    ids = [scenario] if scenario else notes.waiting(tries=sys.maxsize if again else 1)
    ids = ids[: None if limit is None else check_count(limit, "--limit", 1, 10**6)]
    report = {"waiting": len(ids), "written": 0, "refused": 0, "tokens": 0}
    if not ids or (scenario and notes.task(scenario) is None):
        run.say(report | {"waiting": 0}, "No conversation waits for a note.")
        return
    if not (settings.llm_url and settings.llm_model):
        raise InvalidInputError(
            f"No model is set, and {counted(len(ids), 'conversation')} could use a note. Set "
            "AFFECTGRAPH_LLM_URL and AFFECTGRAPH_LLM_MODEL, ask your coding agent to catch up on "
            "its affectgraph notes, or give any model the task of `affectgraph reflect --next`."
        )
    warn(
        f"This sends parts of {counted(len(ids), 'conversation')} to {settings.llm_model} at "
        f"{without_login(settings.llm_url)}, in one call each. That is about "
        f"{notes.estimate(ids):,} tokens in, and at most {endpoint.ANSWER_TOKENS:,} out for each."
    )
    if not yes:
        confirm("Go on?", "Nothing was sent.")
    before = run.memory.stats().note_tokens
    with progress_bar() as progress:
        progress("Reflecting", 0, len(ids))
        for done, result in enumerate(endpoint.reflect_on(notes, settings, ids), 1):
            report["written" if result.kept else "refused"] += 1
            progress("Reflecting", done, len(ids))
            if not result.kept:
                warn(f"{result.scenario_id}: {result.refused[0].part}: {result.refused[0].reason}")
            if report["refused"] == done == endpoint.GIVES_UP_AFTER:
                warn(
                    "No note of this model's has been sound, so no more are sent. Try a larger one."
                )
                break
    report["tokens"] = run.memory.stats().note_tokens - before
    written = counted(report["written"], "note")
    run.say(
        report, f"Kept {written}, and refused {report['refused']}, for {report['tokens']:,} tokens."
    )


def chosen_by_model(
    run: Run, question: str, find: "Callable[..., list[Hit]]"
) -> "list[Hit] | None":
    """Print the endpoint's answer to a question, and return the hits that it cites.

    If the model fails, say so and return None.
    """
    from affectgraph.notes import answering, endpoint
    from affectgraph.recall.cards import CARDS
    from affectgraph.understand.chat import Chat

    chat = Chat(run.settings)
    cards = run.parts.notes.sendable(find(limit=CARDS, min_score=0))
    try:
        answer = answering.answer(chat, question, cards)
    except ModelError as error:
        warn(f"{error} These hits are in recall's own order.")
        return None
    if answer.tokens:
        run.parts.writes.transact([], partial(endpoint.spend, answer.tokens, 1))
    if answer.text:
        cited = ", ".join(map(str, range(1, len(answer.hits) + 1)))
        (warn if run.as_json else run.screen.line)(f"{answer.text} [{cited}]")
    return answer.hits
