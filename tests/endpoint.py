"""A scripted OpenAI-compatible endpoint."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SILENCE = object()


class Endpoint(ThreadingHTTPServer):
    """Each request takes the next of `replies`.

    One is an object, raw text, a status code, a status code with the whole body, or SILENCE.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests, self.done = [], [], threading.Event()
        self.settings = {
            "llm_url": f"http://127.0.0.1:{self.server_port}/v1",
            "llm_model": "scripted",
            "llm_timeout": 1,
        }
        threading.Thread(
            target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True
        ).start()

    def __exit__(self, *_):
        self.done.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        reply = self.server.replies.pop(0) if self.server.replies else 404
        if reply is SILENCE:
            self.server.done.wait()
            return
        content = reply if isinstance(reply, str) else json.dumps(reply)
        body = json.dumps(
            {"choices": [{"message": {"content": content}}], "usage": {"total_tokens": 7}}
        )
        if isinstance(reply, tuple):
            reply, body = reply[0], json.dumps(reply[1])
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
