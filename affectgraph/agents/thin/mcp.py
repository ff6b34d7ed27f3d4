"""The MCP server on standard input and output. The resident runs the tools.

Clients send their first request without waiting long for a server, and the SDK takes a second to
import. So the little that a server of tools needs is spoken here, and tested with the SDK's client.
"""

import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeGuard
from urllib.parse import unquote, urlsplit

from affectgraph.agents.thin.link import LOG, Link
from affectgraph.caller import Json
from affectgraph.errors import StorageError
from affectgraph.loaders.projects import is_opted_out, lies_in, local_path

_SECONDS_FOR_ROOTS = 2


ABOUT = Path(__file__).with_name("mcp.json")
"""The version and the tools, as scripts/make_reference.py writes them from `mcp_calls.about`."""

_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS = "2026-07-28"
_META = "io.modelcontextprotocol/"
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
_PARSE_ERROR, _INVALID_REQUEST, _INVALID_PARAMS, _INTERNAL_ERROR = -32700, -32600, -32602, -32603
_NO_SUCH_METHOD = -32601
_UNSUPPORTED_VERSION = -32022
_SLOW_METHODS = ("tools/call", "tools/list")
_ROOTS_REQUEST_ID = "affectgraph-roots"
_ASK_FOR_ROOTS = ("notifications/initialized", "notifications/roots/list_changed")
_BESIDE_A_HOOK = (
    "recall",
    "scenario",
    "brief",
    "lessons",
    "teach",
    "edit_lesson",
    "drop_lesson",
    "reflect",
)
_INSTRUCTIONS = (
    "Memory of this user's past conversations, and of how they went. Use `recall` when the user "
    "refers to the past."
)
_WITHOUT_A_HOOK = (
    " If briefings come with the user's messages, a hook stores every turn. If none do, call "
    "`brief` before you answer, and pass the user's messages and failed tool calls to `observe`."
)


class _RpcError(Exception):
    """Its arguments are a JSON-RPC error's code, message and data."""


def _error(code: int, message: str, data: object = None) -> Json:
    """Return an error response. It has no id yet, and MCP allows none that is null."""
    error = {"code": code, "message": message} | ({} if data is None else {"data": data})
    return {"jsonrpc": "2.0", "error": error}


def _is_id(value: object) -> TypeGuard[str | int]:
    return isinstance(value, str | int) and not isinstance(value, bool)


def _as_dict(value: object) -> Json:
    return value if isinstance(value, dict) else {}


class McpServer:
    """One client's connection. `alone` answers where there is no resident."""

    def __init__(
        self,
        link: Link,
        alone: Callable[[Json], Json],
        *,
        beside_hook: bool,
        workspace: str | None = None,
    ) -> None:
        self._link, self._alone, self._beside_hook = link, alone, beside_hook
        self._about = json.loads(ABOUT.read_bytes())
        self._writing = threading.Lock()
        self._client = ""
        self._conversation = None
        self._workspace = Workspace(link, workspace)
        self._has_roots = False
        self._running: set[str | int] = set()
        """The requests that are neither answered nor cancelled."""
        self._wire = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # so that no stray print reaches the wire

    def run(self) -> None:
        """Answer requests until standard input ends."""
        if self._link.wanted and not self._workspace.refusal():
            threading.Thread(target=self._link.begin, args=[{"do": "warm"}], daemon=True).start()
        threads = list[threading.Thread]()
        for line in filter(bytes.strip, sys.stdin.buffer):
            try:
                given = json.loads(line)
            except (ValueError, RecursionError):
                self._send(_error(_PARSE_ERROR, "That is not JSON."))
                continue
            is_batch = bool(given) and isinstance(given, list)
            requests = [one for one in (given if is_batch else [given]) if self._needs_reply(one)]
            if any(
                isinstance(one, dict) and one.get("method") in _SLOW_METHODS for one in requests
            ):
                thread = threading.Thread(
                    target=self._reply, args=[requests, is_batch], daemon=True
                )
                thread.start()
                threads = [*filter(threading.Thread.is_alive, threads), thread]
            else:
                self._reply(requests, is_batch)
        self._workspace.take_roots([])  # no answer can come now
        for thread in threads:
            thread.join()

    def _needs_reply(self, message: object) -> bool:
        """Act on a notification or a response. Return whether it is anything else."""
        if not isinstance(message, dict):
            return True
        if "method" not in message and message.keys() & {"result", "error"}:
            if message.get("id") == _ROOTS_REQUEST_ID:
                self._workspace.take_roots(_as_dict(message.get("result")).get("roots"))
            return False
        if "id" in message or "method" not in message:
            if _is_id(message.get("id")):
                self._running.add(message["id"])
            return True
        cancelled = _as_dict(message.get("params")).get("requestId")
        if message["method"] == "notifications/cancelled" and _is_id(cancelled):
            self._running.discard(cancelled)
        if message["method"] in _ASK_FOR_ROOTS and self._has_roots:
            self._workspace.expect_roots()
            self._send({"jsonrpc": "2.0", "id": _ROOTS_REQUEST_ID, "method": "roots/list"})
        return False

    def _send(self, message: Json | list[Json]) -> None:
        with self._writing:
            self._wire.write(json.dumps(message).encode() + b"\n")
            self._wire.flush()

    def _reply(self, requests: list[Any], is_batch: bool) -> None:
        if answers := list(filter(None, map(self._answer, requests))):
            self._send(answers if is_batch else answers[0])

    def _answer(self, request: object) -> Json | None:
        """Return the response to a request, or None if it was cancelled."""
        if not (isinstance(request, dict) and _is_id(request.get("id"))):
            return _error(_INVALID_REQUEST, "A request is an object whose id is text or a number.")
        method = request.get("method")
        given = request.get("params") or {}
        try:
            if not (isinstance(method, str) and isinstance(given, dict)):
                raise _RpcError(_INVALID_REQUEST, "That is no request.")
            answer = {"jsonrpc": "2.0", "result": self._result(method, given)}
        except _RpcError as refusal:
            answer = _error(*refusal.args)
        except Exception as error:
            answer = _error(_INTERNAL_ERROR, f"affectgraph failed: {error!r:.300}")
        if request["id"] not in self._running:
            return None
        self._running.discard(request["id"])
        return answer | {"id": request["id"]}

    def _result(self, method: str, given: Json) -> Json:
        """Return a request's result, in the form of the protocol version that it names."""
        meta = _as_dict(given.get("_meta"))
        client = _as_dict(given.get("clientInfo") or meta.get(f"{_META}clientInfo"))
        self._client = client.get("name", self._client)
        version = meta.get(f"{_META}protocolVersion")
        if version not in (None, _STATELESS, *_WITH_HANDSHAKE):
            versions = {"supported": [_STATELESS], "requested": version}
            raise _RpcError(_UNSUPPORTED_VERSION, "Unsupported protocol version", versions)
        result = self._call_tool(given) if method == "tools/call" else self._describe(method, given)
        if version == _STATELESS:
            result["resultType"] = "complete"
            result["_meta"] = {f"{_META}serverInfo": self._about["info"]}
            if method != "tools/call":
                result |= {"cacheScope": "private", "ttlMs": 0}
        return result

    def _describe(self, method: str, given: Json) -> Json:
        """Answer any method but a tool call."""
        greeting = {
            "capabilities": {"tools": {"listChanged": False}},
            "instructions": _INSTRUCTIONS + ("" if self._beside_hook else _WITHOUT_A_HOOK),
        }
        if method == "initialize":
            self._has_roots = "roots" in _as_dict(given.get("capabilities"))
            asked = given.get("protocolVersion")
            agreed = asked if asked in _WITH_HANDSHAKE else _WITH_HANDSHAKE[-1]
            return greeting | {"protocolVersion": agreed, "serverInfo": self._about["info"]}
        if method == "server/discover":
            return greeting | {"supportedVersions": [_STATELESS]}
        if method == "tools/list":
            tools = [] if self._workspace.refusal() else self._about["tools"]
            few = [tool for tool in tools if tool["name"] in _BESIDE_A_HOOK]
            return {"tools": few if self._beside_hook else tools}
        if method in _EMPTY_LISTS:
            return {_EMPTY_LISTS[method]: []}
        if method == "ping":
            return {}
        raise _RpcError(_NO_SUCH_METHOD, "Method not found", method)

    def _call_tool(self, given: Json) -> Json:
        """Run a tool. Each call connects anew, so that the resident may be replaced between two."""
        name = given.get("name")
        arguments = given.get("arguments") or {}
        if not any(tool["name"] == name for tool in self._about["tools"]):
            raise _RpcError(_INVALID_PARAMS, f"Unknown tool: {name!s:.80}")
        if not isinstance(arguments, dict):
            raise _RpcError(_INVALID_PARAMS, "The arguments must be an object.")
        request = {"do": "tool", "name": name, "arguments": arguments}
        request |= {"client": str(self._client), "conversation": self._conversation}
        if refusal := self._workspace.refusal():
            found: Json = {"error": refusal}
        elif channel := self._link.begin(request):
            lost = f"The resident process ended during this call. See {self._link.folder / LOG}."
            found = channel.receive() or {"error": lost}
            channel.close()
        else:
            found = self._alone(request | {"caller": self._link.caller})
        self._conversation = found.get("conversation") or self._conversation
        if "error" in found:
            return {"content": [{"type": "text", "text": found["error"]}], "isError": True}
        content = [{"type": "text", "text": json.dumps(found["result"], ensure_ascii=False)}]
        return {"content": content, "structuredContent": found["result"], "isError": False}


class Workspace:
    """Keeps the link's folder at the client's workspace.

    That is named by a flag, by Cursor's variable or by the client's roots. Else it is our own.
    """

    def __init__(self, link: Link, named: str | None) -> None:
        self._link = link
        self._started_in = link.caller["folder"]
        self._settled = threading.Event()
        self._settled.set()
        listed = os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",")
        given = [one for one in (named, *listed) if one and "${" not in one]
        self._named = [local_path(one) for one in given]
        self._use(self._named)

    def _use(self, folders: list[str]) -> None:
        """Work in the first of the folders, unless the server was started inside one of them."""
        self._folders = folders
        is_inside = any(lies_in(self._started_in, folder) for folder in folders)
        self._link.caller["folder"] = self._started_in if is_inside or not folders else folders[0]

    def expect_roots(self) -> None:
        """Make calls wait for the client's answer to `roots/list`."""
        self._settled.clear()

    def take_roots(self, roots: object) -> None:
        """Take the client's answer to `roots/list`."""
        listed = roots if isinstance(roots, list) else []
        addresses = [str(root.get("uri")) for root in listed if isinstance(root, dict)]
        paths = [unquote(urlsplit(one).path) for one in addresses if one.startswith("file://")]
        if paths:
            self._use([*map(local_path, paths), *self._named])
        self._settled.set()

    def refusal(self) -> str | None:
        """Return why the memory is closed here, if it is."""
        if not self._settled.wait(_SECONDS_FOR_ROOTS):
            self._settled.set()
        try:
            if is_opted_out(self._link.home, self._link.caller["folder"], *self._folders):
                return "The user has opted this project out of the memory."
        except StorageError as error:
            return str(error)
        return None
