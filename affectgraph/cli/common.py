"""Register and run a command: open its memory, print its result, and ask the user."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import typer

from affectgraph import caller
from affectgraph.cli.options import Json, User
from affectgraph.errors import FormatError, InvalidInputError
from affectgraph.model.text import printable

if TYPE_CHECKING:
    from affectgraph.agents.resident.memories import Memories
    from affectgraph.cli.screen import Piece, Screen
    from affectgraph.memory import Memory
    from affectgraph.memory.wiring import Parts
    from affectgraph.settings import Settings

T = TypeVar("T")
Command = TypeVar("Command", bound=Callable[..., None])

open_memories: "Memories | None" = None
"""In the resident, the memories that stay open between commands."""


class Run(ExitStack):
    """One run of a command. Its settings, memory and screen are opened when first used.

    `arguments` holds the command's own parameters, for one that hands them all to a call.
    """

    def __init__(self, user: str | None, as_json: bool, *, encodes: bool = False) -> None:
        super().__init__()
        self.user = user
        self.as_json = as_json
        self.arguments: dict[str, Any] = {}
        self._encodes = encodes

    @cached_property
    def settings(self) -> "Settings":
        """Load the user's settings."""
        from affectgraph.settings import load_settings

        return load_settings(user=self.user)

    @cached_property
    def memory(self) -> "Memory":
        """Open the user's memory until the run ends, or borrow the resident's."""
        from affectgraph.memory import Memory
        from affectgraph.memory.wiring import parts_of

        if open_memories:
            memory = open_memories.of(self.settings)
        else:
            memory = self.enter_context(closing(Memory(settings=self.settings)))
        if self._encodes:
            parts_of(memory).engine.load_meanwhile()
        return memory

    @property
    def parts(self) -> "Parts":
        """Return the memory's inner services, for what has no public call."""
        from affectgraph.memory.wiring import parts_of

        return parts_of(self.memory)

    @cached_property
    def screen(self) -> "Screen":
        """Open the screen that prints for a person."""
        from affectgraph.cli.screen import Screen

        return Screen(self.settings.zone)

    def memories(self, all_users: bool) -> "Iterator[Memory]":
        """Yield the memory of every user, or only of this one."""
        return map(self.memory.for_user, self.memory.users() if all_users else [self.memory.user])

    def parse_time(self, text: str) -> datetime | None:
        """Parse a time. One with no zone is read in the user's."""
        from affectgraph.loaders.times import Times

        try:
            return Times(self.settings.zone_of_bare_times).parse(text)
        except FormatError:
            example = f"{datetime.now(UTC):%Y-%m-%dT%H:%MZ}"
            raise InvalidInputError(
                f"Cannot read the time {text!r}. Write it as {example}."
            ) from None

    def full_id(self, prefix: str) -> str:
        """Return the one scenario id that is, or starts with, `prefix`."""
        from affectgraph.recall.views import full_id

        self.parts.writes.jobs.finish()
        return full_id(self.parts.store.reads, prefix)

    def show(self, result: T, render: "Callable[[Screen, T], None]") -> None:
        """Print a result as JSON, or else render it on the screen."""
        if self.as_json:
            print_json(result)
        else:
            render(self.screen, result)

    def say(self, result: object, sentence: str) -> None:
        """Print a result as JSON, or else print the sentence."""
        self.show(result, lambda screen, _: screen.line(sentence))

    def table(
        self, result: object, headers: Sequence[str], rows: "Iterable[Sequence[Piece]]"
    ) -> None:
        """Print a result as JSON, or else print the table."""
        self.show(result, lambda screen, _: screen.table(headers, rows))

    def remark(self, text: str) -> None:
        """Print a line beside the result: to stderr, if stdout is for JSON."""
        print(printable(text), file=sys.stderr if self.as_json else sys.stdout, flush=True)


def command(
    app: typer.Typer,
    name: str | None = None,
    *,
    user: bool = True,
    json: bool = True,
    encodes: bool = False,
) -> Callable[[Command], Command]:
    """Register a command whose first parameter is a `Run`, and whose times arrive parsed.

    It gains `--user` and `--json`, unless those are turned off. With `encodes`, the models begin to
    load while the rest gets ready.
    """

    def register(function: Command) -> Command:
        _, *parameters = inspect.signature(function).parameters.values()
        times = [p.name for p in parameters if datetime | None in get_args(p.annotation)]
        keyword = inspect.Parameter.KEYWORD_ONLY
        if user:
            parameters.append(
                inspect.Parameter("user_name", keyword, default=None, annotation=User)
            )
        if json:
            parameters.append(inspect.Parameter("as_json", keyword, default=False, annotation=Json))

        @wraps(function)
        def invoke(user_name: str | None = None, as_json: bool = False, **given: Any) -> None:
            with Run(user_name, as_json, encodes=encodes) as run:
                parsed = {t: run.parse_time(given[t]) for t in times if given[t] is not None}
                run.arguments = given | parsed
                function(run, **run.arguments)

        invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        invoke.__annotations__ = {p.name: p.annotation for p in parameters}
        app.command(name)(invoke)
        return function

    return register


def print_json(result: object) -> None:
    """Print JSON as ASCII, so that it is valid in any locale and cannot steer a terminal."""
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(result), indent=2))


def agrees(question: str) -> bool:
    """Ask a question, and return whether the answer is yes."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def confirm(question: str, otherwise: str) -> None:
    """Ask a question, and stop the command unless the answer is yes."""
    if not agrees(question):
        raise InvalidInputError(f"{otherwise} Answer y, or pass --yes.")


def warn(text: str) -> None:
    """Print a line to stderr, without what could steer a terminal."""
    print(printable(text), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a callback that draws a progress bar on stderr, and notices the caller's Ctrl-C."""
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
