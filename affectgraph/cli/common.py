"""Options and helpers that the commands share."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from affectgraph import caller
from affectgraph.errors import FormatError, InvalidInputError

if TYPE_CHECKING:
    from affectgraph.agents.resident.memories import Memories
    from affectgraph.cli.screen import Screen
    from affectgraph.memory import Memory

kept: "Memories | None" = None
"""In the resident, the memories that stay open between commands."""

User = Annotated[str | None, typer.Option("--user", help="Whose memory. [default: default]")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Now = Annotated[str | None, typer.Option("--now", metavar="TIME", help="Read as of this time.")]
At = Annotated[str | None, typer.Option("--at", metavar="TIME", help="When it happened.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
EventId = Annotated[str | None, typer.Option("--id", help="An event id, so a retry counts once.")]
Project = Annotated[str | None, typer.Option(help="A folder, or any name.")]
ScenarioId = Annotated[str, typer.Argument(metavar="ID", help="A scenario's id, or its start.")]


class Run:
    """One command's memory, and its way of printing."""

    def __init__(self, memory: "Memory", as_json: bool) -> None:
        self.memory, self.as_json = memory, as_json

    def time(self, text: str | None) -> datetime | None:
        from affectgraph.loaders.times import Times

        try:
            return Times(self.memory.settings.zone_of_bare_times).parse(text)
        except FormatError:
            example = f"{datetime.now(UTC):%Y-%m-%dT%H:%MZ}"
            raise InvalidInputError(
                f"Cannot read the time {text!r}. Write it as {example}."
            ) from None

    def full_id(self, prefix: str) -> str:
        """The one scenario id that is, or starts with, `prefix`."""
        from affectgraph.memory.wiring import parts_of
        from affectgraph.recall.views import full_id

        parts = parts_of(self.memory)
        parts.writes.jobs.finish()
        return full_id(parts.store.reads, prefix)

    def say(self, result: Any, sentence: str) -> None:
        self.show(result, lambda screen, _: screen.line(sentence))

    def show(self, result: Any, render: "Callable[[Screen, Any], None]") -> None:
        if self.as_json:
            print_json(result)
        else:
            from affectgraph.cli.screen import Screen

            render(Screen(self.memory.settings.zone), result)


@contextmanager
def running(user: str | None, as_json: bool = False, *, encodes: bool = False) -> Iterator[Run]:
    """With `encodes`, the models begin to load while the rest gets ready."""
    from affectgraph.memory import Memory
    from affectgraph.memory.wiring import parts_of
    from affectgraph.settings import load_settings

    settings = load_settings(user=user)
    with nullcontext(kept.of(settings)) if kept else closing(Memory(settings=settings)) as memory:
        if encodes:
            parts_of(memory).engine.load_meanwhile()
        yield Run(memory, as_json)


def print_json(result: Any) -> None:
    """Escaped to ASCII, so that it is valid in any locale and cannot steer a terminal."""
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(result), indent=2))


def agrees(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def confirm(question: str, otherwise: str) -> None:
    if not agrees(question):
        raise InvalidInputError(f"{otherwise} Answer y, or pass --yes.")


def warn(text: str) -> None:
    from affectgraph.model.text import printable

    print(printable(text), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    from rich.progress import MofNCompleteColumn, Progress

    console = caller.console("stderr")
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=console, transient=True, **caller.OWN_STREAMS)
    task = bar.add_task("")

    def advance(stage: str, done: int, total: int) -> None:
        caller.stop_if_interrupted()
        bar.update(task, description=stage, completed=done, total=total)
        if console.is_terminal:
            bar.start()  # not sooner, as a first download has a bar of its own

    try:
        yield advance
    finally:
        if console.is_terminal:
            bar.stop()


def pairs(given: list[str] | None, flag: str) -> dict[str, str] | None:
    if not given:
        return None
    if bad := next((item for item in given if "=" not in item), None):
        raise InvalidInputError(f"{flag} takes NAME=VALUE, and got {bad!r}.")
    return dict(item.split("=", 1) for item in given)
