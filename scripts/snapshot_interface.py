"""Record what a release's manual shows: its names, its Python snippets and its command lines.

`python scripts/snapshot_interface.py NAME` writes tests/released/NAME.json, and the tests then hold
every later version to it. Never write a released one again.
"""

import inspect
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import typer

import affectgraph
from affectgraph import AsyncMemory, Memory, RemoteMemory, evaluation, results
from affectgraph.agents.resident.mcp_calls import describe_tools
from affectgraph.cli.commands import app
from affectgraph.http.app import create_app
from affectgraph.settings import Settings

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "tests" / "released"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


class Name(NamedTuple):
    """A public name, such as a parameter, and its owner, such as a call."""

    owner: str
    name: str
    required: bool = False


def code_blocks(page: Path, language: str) -> list[str]:
    pattern = rf"^```{language}\n(.*?)^```"
    return re.findall(pattern, page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def command_lines() -> list[str]:
    """Return the lines of the manual that run `affectgraph`."""
    blocks = [block for page in PAGES for block in code_blocks(page, "sh")]
    lines = "".join(blocks).splitlines()
    return [line for line in lines if line.startswith("affectgraph ")]


def _calls(owner: type) -> Iterator[Name]:
    for name, call in inspect.getmembers(owner, inspect.isfunction):
        if name.startswith("_") and (name != "__init__" or owner is results.Session):
            continue
        yield Name(owner.__name__, name)
        for parameter in list(inspect.signature(call).parameters.values())[1:]:
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                required = parameter.default is parameter.empty
                yield Name(f"{owner.__name__}.{name}", parameter.name, required)


def _fields(owner: Any) -> Iterator[Name]:
    properties = inspect.getmembers(owner, lambda member: isinstance(member, property))
    for name in (*getattr(owner, "model_fields", ()), *dict(properties)):
        yield Name(owner.__name__, name)


def _commands(command: Any, path: str) -> Iterator[Name]:
    for parameter in command.params:
        for flag in (*parameter.opts, *parameter.secondary_opts):
            yield Name(path, flag, parameter.required)
    for name, below in getattr(command, "commands", {}).items():
        yield Name(path, name)
        yield from _commands(below, f"{path} {name}")


def _properties(owner: str, schema: dict[str, Any]) -> Iterator[Name]:
    for name in schema.get("properties", ()):
        yield Name(owner, name, name in schema.get("required", ()))


def _routes() -> Iterator[Name]:
    described = create_app(Memory(), "token").openapi()
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            owner = f"{method.upper()} {path}"
            yield Name("HTTP", owner)
            for parameter in route.get("parameters", ()):
                yield Name(owner, parameter["name"], parameter["required"])
            for body in re.findall(r"schemas/(\w+)", str(route.get("requestBody"))):
                yield from _properties(owner, described["components"]["schemas"][body])


def public_names() -> Iterator[Name]:
    """Yield every export, call, parameter, field, setting, command, flag, route and tool."""
    for module in (affectgraph, evaluation, results):
        yield from (Name(module.__name__, name) for name in module.__all__)
    for owner in (Memory, AsyncMemory, RemoteMemory, results.Session):
        yield from _calls(owner)
    for name in results.__all__:
        yield from _fields(getattr(results, name))
    yield from _fields(Settings)
    yield from _commands(typer.main.get_command(app), "affectgraph")
    yield from _routes()
    for tool in describe_tools()["tools"]:
        yield Name("MCP", tool["name"])
        yield from _properties(f"MCP {tool['name']}", tool["inputSchema"])


def _snapshot() -> dict[str, Any]:
    words = set(re.findall(r"\w+", "".join(page.read_text("utf-8") for page in PAGES)))
    shown: dict[str, list[str]] = {}
    for owner, name, required in public_names():
        last_word = re.findall(r"\w+", name)[-1]
        if required or name == "__init__" or last_word in words:
            shown.setdefault(owner, []).append(name + "!" * required)
    return {
        "names": {owner: " | ".join(names) for owner, names in shown.items()},
        "snippets": {p.name: blocks for p in PAGES if (blocks := code_blocks(p, "python"))},
        "commands": command_lines(),
    }


if __name__ == "__main__":
    text = json.dumps(_snapshot(), indent=1, sort_keys=True, ensure_ascii=False)
    (FOLDER / f"{sys.argv[1]}.json").write_text(text + "\n", "utf-8")
