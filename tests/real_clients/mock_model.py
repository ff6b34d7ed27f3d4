"""A model on loopback that speaks Anthropic's, OpenAI's and Gemini's protocols, and keeps requests.

A prompt's line `CALL NAME {...}` makes it call the tool whose name ends so. Then it says `REPLY`.
The calls in its `script`, as names and arguments, come first.
"""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLY = "I have fixed it."
_CALL = re.compile(r"CALL (\w+) (\{.*\})")


def _walk(value):
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, dict | list):
            yield from _walk(inner)


def tool_names(body):
    """A tool inside a namespace is named after both."""
    names = []
    for tool in body.get("tools", []):
        inner = tool.get("functionDeclarations") or tool.get("tools") or [tool]
        space = f"{tool['name']}." if "tools" in tool else ""
        names += [space + one["name"] for one in inner if "name" in one]
    return names


def _wanted(body):
    """The tool and the arguments that the newest prompt asks for, unless it has been called."""
    for turn in reversed(body.get("messages") or body.get("input") or body["contents"]):
        if re.search(r"tool_use|function_?[cC]all", json.dumps(turn)) or (
            turn.get("role") in ("assistant", "model")
        ):
            return None
        texts = (part.get(key) for part in _walk(turn) for key in ("text", "content"))
        if asked := _CALL.search("\n".join(text for text in texts if isinstance(text, str))):
            name = next((name for name in tool_names(body) if name.endswith(asked[1])), None)
            return name and (name, asked[2])


def _anthropic(call, uid):
    usage = {"input_tokens": 10, "output_tokens": 5}
    start = {"id": f"msg_{uid}", "type": "message", "role": "assistant", "model": "mock"}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": REPLY}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{uid}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": call[1]}
    reason = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_start", "message": start | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": reason, "usage": usage}
    yield {"type": "message_stop"}


def _openai(call, uid):
    text = [{"type": "output_text", "text": REPLY}]
    item = {"type": "message", "role": "assistant", "content": text}
    if call:
        space, _, name = call[0].rpartition(".")
        item = {"type": "function_call", "call_id": uid, "name": name, "arguments": call[1]}
        item |= {"namespace": space} if space else {}
    yield {"type": "response.created", "response": {"id": uid}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item | {"id": uid}}
    yield {"type": "response.completed", "response": {"id": uid}}


def _gemini(call, _):
    part = {"text": REPLY}
    if call:
        part = {"functionCall": {"name": call[0], "args": json.loads(call[1])}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 10}}


class _Handler(BaseHTTPRequestHandler):
    def _answer(self, kind, text):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self._answer("application/json", '{"data": [], "models": []}')

    do_HEAD = do_GET

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count" in self.path:
            return self._answer("application/json", '{"input_tokens": 10, "totalTokens": 10}')
        self.server.requests.append(body)
        speak = _anthropic if "messages" in body else _openai if "input" in body else _gemini
        call = _wanted(body)
        if self.server.script and body.get("tools"):
            ending, arguments = self.server.script.pop(0)
            call = next(n for n in tool_names(body) if n.endswith(ending)), json.dumps(arguments)
        events = list(speak(call, uuid.uuid4().hex))
        if ":generateContent" in self.path:
            return self._answer("application/json", json.dumps(events[0]))
        names = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        stream = (f"{a}data: {json.dumps(b)}\n\n" for a, b in zip(names, events, strict=True))
        self._answer("text/event-stream", "".join(stream))

    def log_message(self, *_):
        pass


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.url = [], f"http://127.0.0.1:{self.server_port}"
        self.script = []
        threading.Thread(target=self.serve_forever, daemon=True).start()
