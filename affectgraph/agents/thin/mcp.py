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

from affectgraph.agents.thin.link import LOG, Link
from affectgraph.agents.thin.workspace import Workspace
from affectgraph.caller import Json

ABOUT = Path(__file__).with_name("mcp.json")
"""The version and the tools, as scripts/make_reference.py writes them from `serve.mcp_tools`."""

_WITH_HANDSHAKE, _STATELESS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"), "2026-07-28"
_META = "io.modelcontextprotocol/"
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
_PARSE_ERROR, _INVALID_REQUEST, _INVALID_PARAMS, _INTERNAL_ERROR = -32700, -32600, -32602, -32603
_MAY_WAIT = ("tools/call", "tools/list")
_ROOTS = "affectgraph-roots"
_ASK_FOR_ROOTS = ("notifications/initialized", "notifications/roots/list_changed")
_BESIDE_A_HOOK = ("recall", "scenario", "brief", "lessons", "teach")
_INSTRUCTIONS = (
    "Memory of this user's past conversations, and of how they went. Use `recall` when the user "
    "refers to the past."
)
_WITHOUT_A_HOOK = (
    " If briefings come with the user's messages, a hook stores every turn. If none do, call "
    "`brief` before you answer, and pass the user's messages and failed tool calls to `observe`."
)


class _Refusal(Exception):
    """Its arguments are a JSON-RPC error's code, message and data."""


def _error(code: int, message: str, data: object = None) -> Json:
    """Return an error response. It has no id yet, and MCP allows none that is null."""
    error = {"code": code, "message": message} | ({} if data is None else {"data": data})
    return {"jsonrpc": "2.0", "error": error}


def _is_id(value: object) -> TypeGuard[str | int]:
    return isinstance(value, str | int) and not isinstance(value, bool)


def _as_dict(value: object) -> Json:
    return value if isinstance(value, dict) else {}


class Server:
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
        self._about, self._writing = json.loads(ABOUT.read_bytes()), threading.Lock()
        self._client, self._conversation = "", None
        self._workspace = Workspace(link, workspace)
        self._has_roots = False
        self._running: set[str | int] = set()
        """The requests that are neither answered nor cancelled."""
        self._wire = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # so that no stray print reaches the wire

    def run(self) -> None:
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
            if any(isinstance(one, dict) and one.get("method") in _MAY_WAIT for one in requests):
                threads = [*filter(threading.Thread.is_alive, threads)]
                threads.append(threading.Thread(target=self._reply, args=[requests, is_batch]))
                threads[-1].daemon = True
                threads[-1].start()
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
            if message.get("id") == _ROOTS:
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
            self._send({"jsonrpc": "2.0", "id": _ROOTS, "method": "roots/list"})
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
        method, given = request.get("method"), request.get("params") or {}
        try:
            if not (isinstance(method, str) and isinstance(given, dict)):
                raise _Refusal(_INVALID_REQUEST, "That is no request.")
            answer = {"jsonrpc": "2.0", "result": self._result(method, given)}
        except _Refusal as refusal:
            answer = _error(*refusal.args)
        except Exception as error:
            answer = _error(_INTERNAL_ERROR, f"affectgraph failed: {error!r:.300}")
        if request["id"] not in self._running:
            return None
        self._running.discard(request["id"])
        return answer | {"id": request["id"]}

    def _result(self, method: str, given: Json) -> Json:
        meta = _as_dict(given.get("_meta"))
        client = _as_dict(given.get("clientInfo") or meta.get(f"{_META}clientInfo"))
        self._client, version = (
            client.get("name", self._client),
            meta.get(f"{_META}protocolVersion"),
        )
        if version not in (None, _STATELESS, *_WITH_HANDSHAKE):
            versions = {"supported": [_STATELESS], "requested": version}
            raise _Refusal(-32022, "Unsupported protocol version", versions)
        result = self._call(given) if method == "tools/call" else self._describe(method, given)
        if version == _STATELESS:
            result |= {
                "resultType": "complete",
                "_meta": {f"{_META}serverInfo": self._about["info"]},
            }
            result |= {} if method == "tools/call" else {"cacheScope": "private", "ttlMs": 0}
        return result

    def _describe(self, method: str, given: Json) -> Json:
        greeting = {
            "capabilities": {"tools": {"listChanged": False}},
            "instructions": _INSTRUCTIONS + _WITHOUT_A_HOOK * (not self._beside_hook),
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
        raise _Refusal(-32601, "Method not found", method)

    def _call(self, given: Json) -> Json:
        """Each call has a line of its own, so that the resident may be replaced between two."""
        name, arguments = given.get("name"), given.get("arguments") or {}
        if not any(tool["name"] == name for tool in self._about["tools"]):
            raise _Refusal(_INVALID_PARAMS, f"Unknown tool: {name!s:.80}")
        if not isinstance(arguments, dict):
            raise _Refusal(_INVALID_PARAMS, "The arguments must be an object.")
        request = {"do": "tool", "name": name, "arguments": arguments}
        request |= {"client": str(self._client), "conversation": self._conversation}
        if refusal := self._workspace.refusal():
            found: Json = {"error": refusal}
        elif line := self._link.begin(request):
            lost = f"The resident process ended during this call. See {self._link.folder / LOG}."
            found = line.receive() or {"error": lost}
            line.close()
        else:
            found = self._alone(request | {"caller": self._link.caller})
        self._conversation = found.get("conversation") or self._conversation
        if "error" in found:
            return {"content": [{"type": "text", "text": found["error"]}], "isError": True}
        content = [{"type": "text", "text": json.dumps(found["result"], ensure_ascii=False)}]
        return {"content": content, "structuredContent": found["result"], "isError": False}
