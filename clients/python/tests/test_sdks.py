"""The common SDKs on their default settings, through the proxy, for long enough to be compacted.

The provider fails a test by refusing any request.
"""

import json
import uuid
from collections.abc import Callable
from itertools import pairwise

import pytest

import sdks
import winnow
from conftest import Server
from sdks import QUESTIONS, STEPS, Route
from upstream import Reply, Upstream

BUDGET = 7500
ANSWERS = ["The disk is full.", "Ingrid does."]
MEMORY = "My nightly build runs on a machine called Osprey."
PASSAGES = [  # one for each question
    "The nightly build fails whenever the scratch disk is full.",
    "Ingrid must approve every release of the firmware.",
]

LOOPS: dict[str, Callable[[Route], list[str]]] = {
    "openai-chat": sdks.openai_chat,
    "openai-responses": sdks.openai_responses,
    "anthropic": sdks.anthropic_messages,
    "agents": sdks.openai_agents,
    "vercel-chat": lambda route: sdks.vercel(route, "chat")["answers"],
    "vercel-messages": lambda route: sdks.vercel(route, "messages")["answers"],
    "vercel-responses-unstored": lambda route: sdks.vercel(route, "responses-unstored")["answers"],
}


@pytest.fixture(params=["whole", "streamed"])
def route(request: pytest.FixtureRequest, server: Server, client: winnow.Client, upstream: Upstream) -> Route:
    """A new user with a memory, a collection, and a model that calls its tool before each answer."""
    user = uuid.uuid4().hex
    client.remember(user=user, text=MEMORY)
    client.ingest(collection="runbook", documents=[{"id": f"{i}.md", "text": t} for i, t in enumerate(PASSAGES)])
    for turn, answer in enumerate(ANSWERS):
        for batch in range(turn * STEPS, (turn + 1) * STEPS):
            upstream.script.append(Reply("Let me look.", ("build", {"batch": batch}), thinking=f"Now {batch}."))
        upstream.script.append(Reply(answer, thinking="That will do."))
    headers = {"Budget": str(BUDGET), "User": user, "Session": "s", "Collections": "runbook"}
    return Route(server.url, {f"Winnow-{name}": value for name, value in headers.items()}, request.param == "streamed")


@pytest.mark.parametrize("sdk", LOOPS)
def test_a_long_tool_loop(sdk: str, route: Route, upstream: Upstream, client: winnow.Client) -> None:
    assert LOOPS[sdk](route) == ANSWERS
    sent, user = upstream.requests, route.headers["Winnow-User"]
    assert [bool(r.body.get("stream")) for r in sent] == [route.stream] * len(QUESTIONS) * (STEPS + 1)
    assert max(r.tokens for r in sent) <= BUDGET
    for call, request in enumerate(sent):
        turn = call // (STEPS + 1)
        for wanted in [QUESTIONS[0], QUESTIONS[turn], PASSAGES[turn]] + [MEMORY] * (turn == 0):
            assert wanted in json.dumps(request.body), f"call {call}"

    receipts = client.list_receipts(user=user)["receipts"][::-1]
    compacted = [after["compactions"] > before["compactions"] for before, after in pairwise(receipts)]
    assert 0 < sum(compacted) < len(compacted) / 2
    for (before, after), anew in zip(pairwise(sent), compacted, strict=True):
        if anew:
            continue
        assert after.thinking == (0 if sdk.endswith("chat") else before.thinking + 1)
        if before.tokens > 1024 + 128:  # the cache has a least size, and some models' goes by steps
            assert after.cached > before.tokens - 128

    stored = json.dumps(client.get_session(user=user, session="s")["turns"])
    assert [stored.count(text) for text in QUESTIONS + ANSWERS] == [1] * 4


@pytest.mark.parametrize(
    ("form", "route"),
    [("chat", "whole"), ("messages", "streamed"), ("responses", "whole"), ("responses-unstored", "streamed")],
    indirect=["route"],
)
def test_vercels_middleware(form: str, route: Route, upstream: Upstream, client: winnow.Client) -> None:
    result = sdks.vercel(route, form, middleware=True)
    assert result["answers"] == ANSWERS
    sent = upstream.requests
    assert max(r.tokens for r in sent) <= BUDGET
    for call, request in enumerate(sent):
        turn = call // (STEPS + 1)
        for wanted in [QUESTIONS[0], QUESTIONS[turn], PASSAGES[turn]] + [MEMORY] * (turn == 0):
            assert wanted in json.dumps(request.body), f"call {call}"

    receipts = client.list_receipts(user=route.headers["Winnow-User"])["receipts"][::-1]
    assert [receipt["id"] for receipt in receipts] == result["notes"]
    compacted = [after["compactions"] > before["compactions"] for before, after in pairwise(receipts)]
    assert 0 < sum(compacted) < len(compacted) / 2
    for (before, after), anew in zip(pairwise(sent), compacted, strict=True):
        assert anew or after.thinking == (0 if form == "chat" else before.thinking + 1)


def test_vercels_references_pass_through(route: Route, upstream: Upstream) -> None:
    """By default it sends only the ids of the model's earlier items, which the provider has stored."""
    result = sdks.vercel(route, "responses")
    assert result["answers"] == ANSWERS
    first, *later = upstream.requests
    assert (PASSAGES[0] in first.text, MEMORY in first.text) == (True, True)
    assert [r.thinking for r in later] == list(range(1, len(later) + 1))
    assert len(result["notes"]) == len(upstream.requests)
    for note in result["notes"][1:]:
        assert "sent as it came" in note
        assert "only the provider has the items" in note


def test_anthropics_threads_pass_through(route: Route, upstream: Upstream) -> None:
    """By default its tool runner starts a thread for each question, and then sends only the results."""
    result = sdks.anthropic_runner(route)
    assert result["answers"] == ANSWERS
    assert len(upstream.requests) == len(QUESTIONS) * (STEPS + 1)
    for call, (request, note) in enumerate(zip(upstream.requests, result["notes"], strict=True)):
        turn, step = divmod(call, STEPS + 1)
        if step == 0:
            assert (request.body["thread"]["type"], PASSAGES[turn] in request.text) == ("create", True)
            assert request.tokens <= BUDGET
        else:
            assert (len(request.body["messages"]), "sent as it came" in note) == (1, True)
