"""Describe the public interface: calls, result fields, commands, routes and MCP tools.

`python scripts/snapshot_interface.py NAME` pins a release in tests/released/NAME.json. A test then
holds every later version to it. Never write a released one again.
"""

import inspect
import json
import sys
from pathlib import Path
from typing import Any

import typer

import affectgraph
from affectgraph import AsyncMemory, Memory, RemoteMemory, evaluation, results
from affectgraph.cli import app
from affectgraph.serve.app import create_app
from affectgraph.serve.mcp_calls import about

FOLDER = Path(__file__).parents[1] / "tests" / "released"
_PROSE = ("description", "summary", "title")


def _calls(owner: type) -> dict[str, Any]:
    def parameters(call: Any) -> dict[str, Any]:
        return {
            p.name: {
                "place": None if p.kind in (p.KEYWORD_ONLY, p.VAR_KEYWORD) else place,
                "default": "required" if p.default is p.empty else repr(p.default),
            }
            for place, p in enumerate(inspect.signature(call).parameters.values())
        }

    members = inspect.getmembers(owner, inspect.isfunction)
    return {n: parameters(f) for n, f in members if n == "__init__" or not n.startswith("_")}


def _commands(command: Any, path: str) -> dict[str, Any]:
    flags = {flag: {"required": p.required} for p in command.params for flag in p.opts}
    below = getattr(command, "commands", {}).items()
    return {path: flags} | {k: v for n, c in below for k, v in _commands(c, f"{path} {n}").items()}


def _without_prose(value: Any) -> Any:
    if isinstance(value, dict):
        kept = (item for item in value.items() if not (item[0] in _PROSE and type(item[1]) is str))
        return {key: _without_prose(item) for key, item in kept}
    return [_without_prose(item) for item in value] if isinstance(value, list) else value


def interface() -> dict[str, Any]:
    """The routes are made from the calls, so their schemas also list every result's fields."""
    memory = Memory()
    session = inspect.signature(Memory.session).return_annotation
    return {
        "names": {
            module.__name__: sorted(module.__all__) for module in (affectgraph, evaluation, results)
        },
        "calls": {owner.__name__: _calls(owner) for owner in (Memory, AsyncMemory, RemoteMemory)},
        "session": {name: call for name, call in _calls(session).items() if name != "__init__"},
        "commands": _commands(typer.main.get_command(app), "affectgraph"),
        "http": _without_prose(create_app(memory, "token").openapi()) | {"info": {}},
        "mcp": {tool["name"]: _without_prose(tool["inputSchema"]) for tool in about()["tools"]},
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{sys.argv[1]}.json").write_text(json.dumps(interface(), sort_keys=True) + "\n")
