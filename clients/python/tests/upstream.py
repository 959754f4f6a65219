"""Scripts the repository's strict provider, internal/model/providertest, which speaks every wire form."""

import json
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

Json = dict[str, Any]


@dataclass
class Reply:
    text: str = ""
    call: tuple[str, Json] | None = None  # a tool's name and arguments
    status: int = 200
    gate: threading.Event | None = None  # a stream waits for it after its first words
    thinking: str = ""


@dataclass
class Request:
    headers: dict[str, str]
    body: Json
    thinking: int  # the blocks or items of it that the model gets to read
    tokens: int
    cached: int

    @property
    def text(self) -> str:
        return json.dumps(self.body.get("messages") or self.body["input"], ensure_ascii=False)


class Upstream:
    """Gives the replies in its script, which may be functions of the request's text, and after them "Noted."."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.script: deque[Reply | Callable[[str], Reply]] = deque()
        self.requests: list[Request] = []
        self.failures: list[str] = []  # each fails the test

    def play(self, events: IO[str], answers: IO[str]) -> None:
        reply = Reply()
        for event in map(json.loads, events):
            if event.get("paused"):
                if reply.gate and not reply.gate.wait(20):
                    self.failures.append("the first words never reached the client")
                print(file=answers, flush=True)
            elif event["refusal"]:
                self.failures.append(f"the provider refused a request: {event['refusal']}")
            else:
                headers = {name.lower(): ", ".join(values) for name, values in event["headers"].items()}
                body = json.loads(event["body"])
                self.requests.append(Request(headers, body, event["thinking"], event["tokens"], event["cached"]))
                step = self.script.popleft() if self.script else Reply("Noted.")
                reply = step(self.requests[-1].text) if callable(step) else step
                print(json.dumps(_answer(reply)), file=answers, flush=True)


def _answer(reply: Reply) -> Json:
    return {
        "thinking": reply.thinking,
        "text": reply.text,
        "calls": [{"name": reply.call[0], "arguments": json.dumps(reply.call[1])}] if reply.call else [],
        "status": reply.status,
        "pause": reply.gate is not None,
    }


@contextmanager
def serve() -> Iterator[Upstream]:
    """Builds and runs the provider, which ends when its input is closed."""
    command, root = ["go", "run", "./internal/model/providertest/serve"], Path(__file__).parents[3]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as p:
        assert p.stdin is not None
        assert p.stdout is not None
        upstream = Upstream(p.stdout.readline().strip())
        assert upstream.url, "the provider did not start"
        player = threading.Thread(target=upstream.play, args=(p.stdout, p.stdin), daemon=True)
        player.start()
        try:
            yield upstream
        finally:
            p.stdin.close()
            player.join()
