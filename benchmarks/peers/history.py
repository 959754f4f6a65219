"""LangChain's history tools, as policies for `winnow bench replay`."""

import hashlib
import json
import os
import shlex
import shutil
import socketserver
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import tiktoken
from langchain.agents.middleware import ClearToolUsesEdit
from langchain_core.messages import convert_to_messages, trim_messages

from figures import Report
from setting import REPOSITORY, Setting

VOCABULARY = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
# Tokens around a message's text, and around each call. They err high, so that no policy
# goes over the budget through counting otherwise than the benchmark does.
FRAMING, CALL_FRAMING = 10, 10

Counter = Callable[[list[Any]], int]
Policy = Callable[[list[Any], int, Counter], list[Any]]


def trim(messages: list[Any], budget: int, count: Counter) -> list[Any]:
    """Keeps the instructions and the latest messages, and never begins on a tool's result."""
    kept = trim_messages(
        messages, max_tokens=budget, token_counter=count, include_system=True, start_on=("human", "ai")
    )
    return list(kept)


def clear(messages: list[Any], budget: int, count: Counter) -> list[Any]:
    ClearToolUsesEdit(trigger=budget).apply(messages, count_tokens=count)  # type: ignore[arg-type, unused-ignore]
    return messages


@cache
def tokens(text: str) -> int:
    return len(tiktoken.get_encoding("o200k_base").encode_ordinary(text))


def answer(policy: Policy, request: dict[str, Any]) -> list[dict[str, Any]]:
    """Applies a policy. What it leaves alone goes back as it came, so that a prefix can be cached."""
    history = request["messages"]
    messages = convert_to_messages([{**m, "id": str(i)} for i, m in enumerate(history)])

    def size(message: Any) -> int:
        calls = [call["function"] for call in history[int(message.id)].get("tool_calls") or []]
        return (
            FRAMING + tokens(str(message.text)) + sum(CALL_FRAMING + tokens(c["name"] + c["arguments"]) for c in calls)
        )

    def original(message: Any) -> dict[str, Any]:
        i = int(message.id)
        return (
            dict(history[i]) if message.content == messages[i].content else {**history[i], "content": message.content}
        )

    return [original(m) for m in policy(list(messages), request["budget"], lambda some: sum(map(size, some)))]


def use_winnows_vocabulary(folder: Path) -> None:
    """Puts the file that Winnow counts with where tiktoken would have downloaded it."""
    command = ["go", "list", "-m", "-f", "{{.Dir}}", "github.com/pkoukk/tiktoken-go-loader"]
    module = Path(subprocess.check_output(command, cwd=REPOSITORY, text=True).strip())
    shutil.copyfile(module / "assets" / Path(VOCABULARY).name, folder / hashlib.sha1(VOCABULARY.encode()).hexdigest())
    os.environ["TIKTOKEN_CACHE_DIR"] = str(folder)


def measure(setting: Setting, report: Report) -> None:
    use_winnows_vocabulary(setting.scratch)
    for name, policy in {"trim_messages": trim, "ClearToolUsesEdit": clear}.items():
        replay(setting, report, name, policy)


def replay(setting: Setting, report: Report, name: str, policy: Policy) -> None:
    """The benchmark starts a command for every call, and LangChain takes a second to load. So it stays loaded here."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            self.wfile.write(json.dumps(answer(policy, json.load(self.rfile))).encode())

    address = str(setting.scratch / f"{name}.sock")
    relay = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("relay.py")), address])
    with socketserver.UnixStreamServer(address, Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            suite = setting.bench("replay", setting.data / "transcripts" / "swe.jsonl.gz", "--policy-command", relay)
        finally:
            server.shutdown()
    for row in suite["rows"]:
        if row["system"] in (relay, "winnow") and not row["group"].endswith(("tune", "held-out")):
            report.add_row(name if row["system"] == relay else "winnow", row["group"], row["figures"])
    report.notes += [note for note in suite["notes"] if note not in report.notes]
