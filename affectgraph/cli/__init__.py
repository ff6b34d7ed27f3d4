"""The command line. It hands a command to the resident if it can, and imports the rest if not."""

import os
import sys
from typing import Any

_THIN_FLAGS = {"hook": ("--user", "--home", "--client"), "mcp": ("--user", "--home")}


def main() -> None:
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
    """The hook and MCP are begun here when their flags are plain. Typer reads any others."""
    name, *words = arguments or [""]
    if name not in _THIN_FLAGS:
        from affectgraph.thin import command

        return command.run(arguments)
    beside_hook = name == "mcp" and "--beside-hook" in words
    words = [word for word in words if not (beside_hook and word == "--beside-hook")]
    if len(words) % 2 or not set(words[::2]) <= set(_THIN_FLAGS[name]):
        return None
    flags = {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
    run_mcp(beside_hook=beside_hook, **flags) if name == "mcp" else run_hook(**flags)
    return 0


def run_hook(**flags: str | None) -> None:
    from affectgraph.thin import hook

    hook.run(_answer_alone, **flags)


def run_mcp(*, beside_hook: bool, **whose: str | None) -> None:
    from affectgraph.thin import link, mcp

    mcp.Server(link.Link(**whose), _answer_alone, beside_hook=beside_hook).run()


def _answer_alone(request: dict[str, Any]) -> dict[str, Any]:
    from affectgraph.serve.answers import answer_alone

    return answer_alone(request)


def __getattr__(name: str) -> object:
    if name != "app":
        raise AttributeError(f"module 'affectgraph.cli' has no attribute {name!r}")
    from affectgraph.cli.commands import app

    return app
