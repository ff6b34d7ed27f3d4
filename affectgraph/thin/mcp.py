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

from affectgraph.caller import Json
from affectgraph.hook_files import HookFiles
from affectgraph.loaders.projects import project_of
from affectgraph.thin.link import LOG, Link

ABOUT = Path(__file__).with_name("mcp.json")
"""The version and the tools, as scripts/make_reference.py writes them from `serve.mcp_tools`."""

_WITH_HANDSHAKE, _STATELESS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"), "2026-07-28"
_META = "io.modelcontextprotocol/"
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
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


class Server:
    """One client's connection. `alone` answers where there is no resident."""

    def __init__(self, link: Link, alone: Callable[[Json], Json], *, beside_hook: bool) -> None:
        self._link, self._alone, self._beside_hook = link, alone, beside_hook
        self._about, self._writing = json.loads(ABOUT.read_bytes()), threading.Lock()
        self._client, self._conversation = "", None
        self._wire = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # so that no stray print reaches the wire

    def run(self) -> None:
        if self._link.wanted and not self._is_opted_out():
            threading.Thread(target=self._link.begin, args=[{"do": "warm"}], daemon=True).start()
        calls = list[threading.Thread]()
        for line in filter(bytes.strip, sys.stdin.buffer):
            try:
                request = json.loads(line)
            except (ValueError, RecursionError):
                self._send({"id": None, "error": {"code": -32700, "message": "That is not JSON."}})
                continue
            if not isinstance(request, dict) or not isinstance(request.get("params") or {}, dict):
                self._send(
                    {"id": None, "error": {"code": -32600, "message": "That is no request."}}
                )
            elif request.get("method") == "tools/call":
                calls = [*filter(threading.Thread.is_alive, calls)]
                calls.append(threading.Thread(target=self._reply, args=[request], daemon=True))
                calls[-1].start()
            else:
                self._reply(request)
        for call in calls:
            call.join()

    def _send(self, message: Json) -> None:
        with self._writing:
            self._wire.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._wire.flush()

    def _reply(self, request: Json) -> None:
        if "id" not in request or "method" not in request:
            return
        try:
            answer = {"result": self._result(str(request["method"]), request.get("params") or {})}
        except _Refusal as refusal:
            answer = {"error": dict(zip(("code", "message", "data"), refusal.args, strict=False))}
        except (AttributeError, KeyError, TypeError) as error:
            answer = {"error": {"code": -32602, "message": f"Malformed parameters: {error!r}"}}
        self._send({"id": request["id"], **answer})

    def _result(self, method: str, given: Json) -> Json:
        meta = given.get("_meta") or {}
        client = given.get("clientInfo") or meta.get(f"{_META}clientInfo") or {}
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
            asked = given.get("protocolVersion")
            agreed = asked if asked in _WITH_HANDSHAKE else _WITH_HANDSHAKE[-1]
            return greeting | {"protocolVersion": agreed, "serverInfo": self._about["info"]}
        if method == "server/discover":
            return greeting | {"supportedVersions": [_STATELESS]}
        if method == "tools/list":
            tools = [] if self._is_opted_out() else self._about["tools"]
            few = [tool for tool in tools if tool["name"] in _BESIDE_A_HOOK]
            return {"tools": few if self._beside_hook else tools}
        if method in _EMPTY_LISTS:
            return {_EMPTY_LISTS[method]: []}
        if method == "ping":
            return {}
        raise _Refusal(-32601, "Method not found", method)

    def _is_opted_out(self) -> bool:
        folder = self._link.caller["folder"]
        return HookFiles(self._link.home, self._link.user).is_opted_out(folder, project_of(folder))

    def _call(self, given: Json) -> Json:
        """Each call has a line of its own, so that the resident may be replaced between two."""
        request = {"do": "tool", "name": given["name"], "arguments": given.get("arguments") or {}}
        request |= {"client": str(self._client), "conversation": self._conversation}
        if self._is_opted_out():
            found: Json = {"error": "The user has opted this project out of the memory."}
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
