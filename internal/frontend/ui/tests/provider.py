"""Stands in for the provider behind the proxy."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


class Provider:
    """It answers each call with `reply`, and keeps the messages that it was sent."""

    def __init__(self) -> None:
        self.reply: dict[str, Any] = {}
        self.prompts: list[list[dict[str, Any]]] = []

    @contextmanager
    def serving(self) -> Iterator[str]:
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                provider.prompts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"])
                choice = {"index": 0, "message": provider.reply, "finish_reason": "stop"}
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps({"object": "chat.completion", "choices": [choice]}).encode())

            def log_message(self, *_: Any) -> None:
                pass

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.02]).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}/v1"
            finally:
                server.shutdown()
