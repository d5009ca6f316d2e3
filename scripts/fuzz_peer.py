"""Stands in for everything that the server calls during scripts/fuzz-api.

It answers as a model and as a webhook's receiver. As a platform or a proxy, it refuses.
"""

import contextlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

REPLY = {"role": "assistant", "content": "Hello there."}


class Peer(BaseHTTPRequestHandler):
    def do_CONNECT(self) -> None:
        print(f"refused {self.path}", flush=True)
        self.answer(403, "{}")

    def do_GET(self) -> None:
        if self.path == "/v1/models":
            self.answer(200, json.dumps({"object": "list", "data": [{"id": "scripted", "object": "model"}]}))
        else:
            self.answer(403, "{}")

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/v1/chat/completions":
            self.complete(json.loads(body))
        elif self.path == "/v1/embeddings":
            self.embed(json.loads(body))
        else:
            self.answer(200 if self.path == "/v1" else 403, "{}")

    def complete(self, request: dict[str, Any]) -> None:
        if request.get("stream") is True:
            chunk = {"choices": [{"index": 0, "delta": REPLY, "finish_reason": "stop"}]}
            self.answer(200, f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", "text/event-stream")
        else:
            self.answer(200, json.dumps({"choices": [{"index": 0, "message": REPLY, "finish_reason": "stop"}]}))

    def embed(self, request: dict[str, Any]) -> None:
        texts = request.get("input")
        count = len(texts) if isinstance(texts, list) else 1
        self.answer(200, json.dumps({"data": [{"index": index, "embedding": [0.6, 0.8]} for index in range(count)]}))

    def answer(self, status: int, text: str, content_type: str = "application/json") -> None:
        # The server hangs up when the request that it was serving is given up.
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(text.encode())))
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Requests are too many to log."""


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Peer)
    print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
