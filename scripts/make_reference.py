"""Write docs/reference.md and the list of MCP tools from the code. Tests check both."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from affectgraph import Memory
from affectgraph.agents.resident.mcp_calls import describe_tools
from affectgraph.agents.thin.mcp import ABOUT
from affectgraph.cli.commands import app
from affectgraph.sessions.session import Session

PATH = Path(__file__).parents[1] / "docs" / "reference.md"
_HEAD = """# Reference

Written by `scripts/make_reference.py`. [Results](results.md) has the types. Times are aware
datetimes, and `at` and `now` default to the clock. Every error is an `AffectGraphError`:
`InvalidInputError`, `NotFoundError`, `FormatError`, `StorageError` or `ModelError`, and from a
server also `AccessError` or `RateLimitError`.

`Memory(user=None, *, home=None, encoder=None, reader=None, settings=None)` is safe across
threads. `recall` and `understand` also take [the parts of a query](recall.md#what-a-query-can-say).
"""


def _calls(owner: type) -> Iterator[str]:
    yield f"\n## {owner.__name__}\n\n| Call | Does |\n| --- | --- |"
    for name, call in inspect.getmembers(owner, inspect.isfunction):
        if not name.startswith("_"):
            parameters = list(inspect.signature(call).parameters.values())[1:]
            bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
            yield f"| `{name}{bare}` | {' '.join((call.__doc__ or '').split())} |"


def commands(group: Any = None, above: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each command that can be run, with its whole name."""
    for name, command in sorted((group or typer.main.get_command(app)).commands.items()):
        if not hasattr(command, "commands") or command.invoke_without_command:
            yield above + name, command
        if hasattr(command, "commands"):
            yield from commands(command, f"{above}{name} ")


def _commands() -> Iterator[str]:
    yield (
        "\n## Commands\n\nMost also take `--user` and `--json`. Results go to stdout, and progress "
        "and warnings to stderr.\n\n| Command | Flags | Does |\n| --- | --- | --- |"
    )
    for name, command in commands():
        words = [option for p in command.params for option in (*p.opts[:1], *p.secondary_opts)]
        arguments = "".join(f" {word.upper()}" for word in words if word[0] != "-")
        flags = [f"`{w}`" for w in words if w[0] == "-" and w not in ("--user", "--json")]
        yield f"| `{name}{arguments}` | {' '.join(flags)} | {' '.join(command.help.split())} |"


def reference() -> str:
    """Return the text of docs/reference.md."""
    return "\n".join([_HEAD.rstrip(), *_calls(Memory), *_calls(Session), *_commands(), ""])


if __name__ == "__main__":
    PATH.write_text(reference(), "utf-8")
    ABOUT.write_text(json.dumps(describe_tools(), indent=1) + "\n", "utf-8")
