"""The command line. It hands a command to the resident if it can, and imports the rest if not."""

import os
import sys
from itertools import pairwise

from affectgraph.cli.agent_entry import run_hook, run_mcp

_THIN_FLAGS = {"hook": ("--user", "--home", "--client"), "mcp": ("--user", "--home", "--workspace")}
_FOR_A_PERSON = ("--help", "--print-settings")


def main() -> None:
    """Run the command line, and exit with its code."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = _run_thin(sys.argv[1:])
        if code is None:
            from affectgraph.cli import commands

            commands.log_to_stderr()
            code = commands.run(sys.argv[1:])
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except KeyboardInterrupt:
        code = 130
    sys.exit(code)


def _run_thin(arguments: list[str]) -> int | None:
    """Run the hook or MCP, or hand a command to the resident. Return None to leave it to typer.

    The hook and MCP ignore unknown flags, which a newer release's settings may send.
    """
    name, *words = arguments or [""]
    if name not in _THIN_FLAGS:
        from affectgraph.agents.thin import command

        return command.run(arguments)
    if any(word in _FOR_A_PERSON for word in words):
        return None
    words = [
        part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word])
    ]
    flags = {flag[2:]: value for flag, value in pairwise(words) if flag in _THIN_FLAGS[name]}
    if name == "mcp":
        run_mcp(beside_hook="--beside-hook" in words, **flags)
    else:
        run_hook(**flags)
    return 0
