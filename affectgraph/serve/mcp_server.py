"""The MCP server on stdio. The SDK keeps stray prints off the wire, and speaks UTF-8."""

import asyncio
import functools
import inspect
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from affectgraph.errors import AffectGraphError
from affectgraph.memory import Memory
from affectgraph.serve.mcp_tools import Tools
from affectgraph.serve.warming import warm_up

_INSTRUCTIONS = (
    "Episodic memory that remembers how things went. Pass the user's messages and failed tool "
    "calls to `observe`, call `advise` before risky work and after a correction, and use `recall` "
    "when the user refers to the past."
)


def _off_the_loop(tool: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(tool)
    async def call(**arguments: Any) -> Any:
        try:
            return await asyncio.to_thread(tool, **arguments)
        except AffectGraphError as error:
            raise ToolError(str(error)) from error

    return call


def create_server(memory: Memory) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "affectgraph",
        instructions=_INSTRUCTIONS,
        version=version("affectgraph"),
        log_level="WARNING",
    )
    tools = Tools(memory)
    for name in (*Tools.WRITING, *Tools.READ_ONLY):
        tool = getattr(tools, name)
        hints = ToolAnnotations(
            read_only_hint=name in Tools.READ_ONLY, destructive_hint=False, open_world_hint=False
        )
        description = " ".join((inspect.getdoc(tool) or "").split())
        server.add_tool(_off_the_loop(tool), description=description, annotations=hints)
    return server


def run(memory: Memory) -> None:
    server = create_server(memory)
    warm_up(memory)
    server.run()
