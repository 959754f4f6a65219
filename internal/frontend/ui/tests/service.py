"""Runs the binary that $WINNOW_BINARY names, and fills it through the API."""

import json
import os
import re
import secrets
import ssl
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from provider import Provider

# It is in every name and text. Taken for markup, it would leave an element behind and call out.
HOSTILE = """"'><img src=x onerror=alert(1)><script>alert(2)</script>&amp;#?/%"""
USER, SESSION, COLLECTION = (f"{name} {HOSTILE}" for name in ("user", "session", "collection"))
QUESTION = f"How are parcels weighed? {HOSTILE}"
STEPS = 8


class Service:
    """A data folder, and the commands that run on it.

    Where $WINNOW_TEST_POSTGRES and $WINNOW_TEST_QDRANT are set, a server keeps its store in those.
    """

    def __init__(self, folder: Path, **settings: str) -> None:
        self.folder, self.url = folder, ""
        self.provider = Provider()
        self.binary = os.path.abspath(os.environ["WINNOW_BINARY"])
        self.env = {name: value for name, value in os.environ.items() if not re.match("WINNOW_|OPENAI_", name)}
        self.env |= {"WINNOW_DATA": str(folder / "data"), "WINNOW_CONFIG": os.devnull, **settings}
        tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=settings.get("WINNOW_TLS_CERT")))
        self.direct = urllib.request.build_opener(urllib.request.ProxyHandler({}), tls)

    def run(self, *args: str) -> str:
        return subprocess.check_output([self.binary, *args], env=self.env, text=True)

    @contextmanager
    def running(self, ready: str, *args: str) -> Iterator[str]:
        """Starts a command, and yields what the pattern `ready` captures of its output."""
        log = self.folder / f"{args[0]}.log"
        with log.open("w") as out, subprocess.Popen([self.binary, *args], env=self.env, stdout=out, stderr=out) as p:
            try:
                while not (match := re.search(ready, log.read_text())):
                    assert p.poll() is None, log.read_text()
                    time.sleep(0.02)
                yield match[1]
            finally:
                p.terminate()

    @contextmanager
    def serving(self) -> Iterator[None]:
        with shared_store() as store, self.provider.serving() as upstream:
            self.env |= {**store, "WINNOW_PROXY_OPENAI": upstream}
            with self.running(r"listen=(\S+) ", "serve", "--listen", "127.0.0.1:0") as address:
                self.url = f"{'https' if 'WINNOW_TLS_CERT' in self.env else 'http'}://{address}"
                yield

    @contextmanager
    def inspecting(self) -> Iterator[str]:
        with self.running(r"(http://\S+)\n", "ui", "--no-open") as address:
            yield address

    def view(self, name: str, **params: str) -> str:
        """The address of a view on the server's own port."""
        return f"{self.url}/ui/#/{name}?{urlencode(params)}"

    def post(self, route: str, **request: Any) -> Any:
        return self.send(route, request, {})

    def send(self, route: str, request: dict[str, Any], headers: dict[str, str]) -> Any:
        headers = {"Content-Type": "application/json", **headers}
        call = urllib.request.Request(f"{self.url}/v1/{route}", json.dumps(request).encode(), headers)
        with self.direct.open(call) as reply:
            return json.load(reply)

    def replay(self, messages: list[dict[str, Any]], **headers: str) -> None:
        """Sends a conversation through the proxy, with one call for each of the assistant's messages."""
        headers = {f"Winnow-{name.title()}": value for name, value in headers.items()}
        for i, message in enumerate(messages):
            if message["role"] == "assistant":
                self.provider.reply = message
                self.send("chat/completions", {"model": "gpt-4o", "messages": messages[:i]}, headers)


@contextmanager
def shared_store() -> Iterator[dict[str, str]]:
    """Yields the settings for an empty schema of PostgreSQL with Qdrant, or none if those are not named."""
    postgres, qdrant = os.environ.get("WINNOW_TEST_POSTGRES"), os.environ.get("WINNOW_TEST_QDRANT")
    if not (postgres and qdrant):
        yield {}
        return
    schema = f"test_{secrets.token_hex(8)}"
    subprocess.run(["psql", "--quiet", postgres, "--command", f"CREATE SCHEMA {schema}"], check=True)
    try:
        url = f"{postgres}{'&' if '?' in postgres else '?'}search_path={schema}"
        yield {"WINNOW_POSTGRES": url, "WINNOW_QDRANT": qdrant}
    finally:
        subprocess.run(["psql", "--quiet", postgres, "--command", f"DROP SCHEMA {schema} CASCADE"], check=True)


def said(*texts: str) -> list[dict[str, Any]]:
    """Messages in which the user and the assistant take turns."""
    return [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(texts)]


def step(n: int) -> list[dict[str, Any]]:
    call = {"id": f"c{n}", "type": "function", "function": {"name": "shell", "arguments": f'{{"command": "test {n}"}}'}}
    log = "\n".join(f"step {n}: crate {i * 37} went to shelf {i * n}" for i in range(40))
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": f"c{n}", "content": f"output {n} {HOSTILE}\n{log}"},
    ]


def fill(s: Service) -> None:
    depots = ("north", "south", "east", "west", "harbour", "airport", "river", "hill")
    documents = [
        {"id": f"{d} {HOSTILE}", "text": f"{HOSTILE} " + f"Parcels are weighed on the {d} depot's scale. " * 8}
        for d in depots
    ]
    s.post("ingest", collection=COLLECTION, documents=documents, wait=True)
    s.post("remember", user=USER, key=HOSTILE, text=f"Works in Oslo {HOSTILE}", time="2024-01-01T12:00:00Z")
    s.post("remember", user=USER, key=HOSTILE, text=f"Works in Lima {HOSTILE}", source=HOSTILE, pinned=True)

    # One run twice: kept in a session, and resent whole with no user, as the proxy sends it.
    history = new = [{"role": "user", "content": f"Count the crates. {HOSTILE}"}]
    for n in range(STEPS):
        s.post("append", user=USER, session=SESSION, messages=new)
        s.post("assemble", model="gpt-4o", budget=2600, user=USER, session=SESSION)
        s.post("assemble", model=f"model {HOSTILE}", budget=2600, messages=history)
        new = step(n)
        history = history + new
    s.post("append", user=USER, session=SESSION, messages=[{"role": "user", "content": QUESTION}], wait=True)
    s.post("assemble", model="gpt-4o", budget=2600, user=USER, session=SESSION, collections=[COLLECTION])
