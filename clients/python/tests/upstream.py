"""A scripted model behind OpenAI's and Anthropic's wire formats."""

import json
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class Reply:
    text: str = ""
    call: tuple[str, Json] | None = None  # a tool's name and arguments
    status: int = 200
    gate: threading.Event | None = None  # a stream waits for it after its first words
    id: str = field(default="", init=False)


@dataclass
class Request:
    headers: dict[str, str]
    body: Json

    @property
    def text(self) -> str:
        return json.dumps(self.body["messages"], ensure_ascii=False)


class Upstream(ThreadingHTTPServer):
    """Gives the replies in its script, and after them "Noted."."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: deque[Reply] = deque()
        self.requests: list[Request] = []


class Handler(BaseHTTPRequestHandler):
    server: Upstream

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(Request({k.lower(): v for k, v in self.headers.items()}, body))
        reply = self.server.script.popleft() if self.server.script else Reply("Noted.")
        reply.id = f"call_{len(self.server.requests)}"
        whole, events = {
            "/v1/chat/completions": (openai_message, openai_events),
            "/v1/messages": (anthropic_message, anthropic_events),
        }[self.path]

        streamed = body.get("stream") and reply.status == 200
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        if streamed:
            for event in events(reply):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            if events is openai_events:
                self.wfile.write(b"data: [DONE]\n\n")
        else:
            error = {"type": "error", "error": {"type": "scripted", "message": reply.text}}
            self.wfile.write(json.dumps(whole(reply) if reply.status == 200 else error).encode())

    def log_message(self, *_: Any) -> None:
        pass


def halves(text: str, gate: threading.Event | None = None) -> Iterator[str]:
    yield text[: len(text) // 2]
    if gate and not gate.wait(20):
        raise TimeoutError("the first words never reached the client")
    yield text[len(text) // 2 :]


def openai_message(reply: Reply) -> Json:
    message: Json = {"role": "assistant", "content": reply.text or None}
    if reply.call:
        function = {"name": reply.call[0], "arguments": json.dumps(reply.call[1])}
        message["tool_calls"] = [{"id": reply.id, "type": "function", "function": function}]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if reply.call else "stop"}
    return {"id": reply.id, "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]}


def openai_events(reply: Reply) -> Iterator[Json]:
    def chunk(delta: Json, finish: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return openai_message(reply) | {"object": "chat.completion.chunk", "choices": [choice]}

    yield chunk({"role": "assistant"})
    if reply.text:
        yield from (chunk({"content": half}) for half in halves(reply.text, reply.gate))
    if reply.call:
        start = {"index": 0, "id": reply.id, "type": "function", "function": {"name": reply.call[0], "arguments": ""}}
        yield chunk({"tool_calls": [start]})
        for half in halves(json.dumps(reply.call[1])):
            yield chunk({"tool_calls": [{"index": 0, "function": {"arguments": half}}]})
    yield chunk({}, "tool_calls" if reply.call else "stop")


def anthropic_message(reply: Reply) -> Json:
    content: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
    if reply.call:
        content.append({"type": "tool_use", "id": reply.id, "name": reply.call[0], "input": reply.call[1]})
    return {
        "id": reply.id,
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": content,
        "stop_reason": "tool_use" if reply.call else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def anthropic_events(reply: Reply) -> Iterator[Json]:
    message = anthropic_message(reply)
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty: Json = {"text": ""}
            deltas = ({"type": "text_delta", "text": half} for half in halves(block["text"], reply.gate))
        else:
            empty = {"input": {}}
            deltas = ({"type": "input_json_delta", "partial_json": half} for half in halves(json.dumps(block["input"])))
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": {"output_tokens": 1}}
    yield {"type": "message_stop"}
