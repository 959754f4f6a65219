import json
import re
from typing import Any

from playwright.sync_api import Page, expect

from pages import section
from service import HOSTILE, QUESTION, SESSION, USER, Service, said, step


def open_call(page: Page, service: Service, **request: Any) -> Any:
    reply = service.post("assemble", **{"model": "gpt-4o", "budget": 4000, **request})
    page.goto(service.view("prompt", id=reply["receipt"]["id"], user=request.get("user", "")))
    expect(section(page, "As it was sent")).to_be_visible()
    return reply


def test_a_prompt_shows_what_got_in_and_what_did_not(page: Page, service: Service, home: str) -> None:
    [receipt] = service.post("receipts/list", user=USER, session=SESSION, limit=1)["receipts"]
    page.goto(f"{home}#/prompt?{service.view('', id=receipt['id'], user=USER).split('?')[1]}")
    expect(page.locator("h1")).to_have_text(f"“{QUESTION}”")
    page.reload()  # as a bookmark would

    sections = [f"{s['name']}{s['tokens']:,}" for s in receipt["sections"]]
    expect(page.locator(".budget li")).to_have_text([*sections, f"unused{receipt['budget'] - receipt['tokens']:,}"])
    expect(section(page, "In the prompt")).to_contain_text(f"Works in Lima {HOSTILE}")
    expect(section(page, "In the prompt")).to_contain_text(f"{HOSTILE} Parcels are weighed")
    missed = section(page, "Left out").locator(".piece", has_text="no room left").first
    expect(missed).to_contain_text(re.compile(r"relevance 0\.\d\d.*Parcels are weighed"))
    expect(page.locator(".own", has_text="Parcels are weighed")).to_contain_text("passages")

    page.goto(f"{home}#/prompt?id=r1")
    expect(page.get_by_role("alert")).to_contain_text("may have expired")


def test_the_prompt_is_shown_as_the_provider_got_it(page: Page, scratch: Service) -> None:
    run = [{"role": "system", "content": f"Be brief. {HOSTILE}"}, *said("Count the crates.")]
    run += [message for n in range(12) for message in step(n)]
    scratch.replay(run, user="exact", session="s", budget="2000")
    [receipt] = scratch.post("receipts/list", user="exact", limit=1)["receipts"]
    sent = scratch.provider.prompts[-1]
    page.goto(scratch.view("prompt", id=receipt["id"], user="exact"))

    pruned = page.locator(".message", has=page.locator(".own")).filter(has_text="see the original").first
    pruned.get_by_text("see the original").click()
    expect(pruned.locator(".unsent")).to_contain_text("not sent")
    stub, original = pruned.locator("pre").all_text_contents()[:2]
    contents = [message["content"] for message in sent]
    assert stub in contents
    assert original in [message["content"] for message in run]
    assert original not in contents

    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert json.loads(download.value.path().read_text())["messages"] == sent
    page.get_by_label("JSON").check()
    page.get_by_label("Find in the prompt").fill('"role"')
    expect(page.locator(".message mark")).to_have_count(len(sent))
    shown = page.locator(".message pre:has(mark)").all_text_contents()
    assert [json.loads(text) for text in shown] == sent


def test_what_changed_since_the_call_before_is_marked(page: Page, scratch: Service) -> None:
    who = {"user": "grower", "session": "s"}
    scratch.post("ingest", collection="kilns", documents=[{"id": "kiln", "text": "The kiln fires at 1,200 degrees."}])
    scratch.post("tasks/update", state={"goal": "Glaze the pots"}, **who)
    scratch.post("append", messages=said("How hot is the kiln?"), **who)
    open_call(page, scratch, collections=["kilns"], **who)
    expect(page.locator(".own")).to_contain_text([re.compile("task state.*Glaze the pots", re.S)])
    expect(page.locator(".differences")).to_contain_text("No earlier prompt")

    scratch.post("append", messages=said("", "Very hot.", "Thanks.")[1:], **who)
    reply = open_call(page, scratch, collections=["kilns"], **who)
    expect(page.locator(".differences li:has(b)")).to_have_text([f"same{len(reply['messages']) - 2}", "new2"])
    expect(section(page, "In the prompt")).to_contain_text("added for an earlier call")
    page.get_by_label("Which messages").select_option(label="What changed")
    expect(page.locator(".message pre")).to_have_text(["Very hot.", "Thanks."])


def test_text_that_was_not_kept_says_how_to_keep_it(page: Page, scratch: Service) -> None:
    scratch.post("remember", user="shy", text="Keeps bees", pinned=True)
    open_call(page, scratch, user="shy", messages=said("A private matter"))
    sent = section(page, "As it was sent")
    expect(sent).to_contain_text("retention.request_text")
    expect(sent.locator(".own")).to_contain_text(["Keeps bees"])
    expect(sent.get_by_text("text not kept").first).to_be_visible()
    expect(sent).not_to_contain_text("A private matter")


def test_thinking_that_was_dropped_and_large_integers(page: Page, scratch: Service) -> None:
    order = 2**63 - 1
    thinking = {"type": "thinking", "thinking": "Look it up.", "signature": "c2ln"}
    messages = [
        *said("Where is my order?"),
        {
            "role": "assistant",
            "content": [thinking, {"type": "tool_use", "id": "t", "name": "f", "input": {"n": order}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "Shipped."}]},
        *said("", "It has shipped.", "Good.")[1:],
    ]
    request = {"model": "claude-sonnet-4-5", "format": "anthropic", "system": "Be kind.", "messages": messages}
    open_call(page, scratch, keep_prompt=True, drop_thinking=True, **request)
    expect(page.locator(".message").first).to_contain_text("Be kind.")
    expect(page.locator(".message", has_text="thinking dropped").locator("pre")).to_have_text([f'{{"n":{order}}}'])


def test_a_long_prompt_is_folded_and_can_be_searched(page: Page, scratch: Service) -> None:
    open_call(page, scratch, budget=100_000, keep_prompt=True, messages=said(*(f"Line {n}." for n in range(2001))))
    expect(page.locator(".message")).to_have_count(7)
    expect(page.locator(".message").last).to_contain_text("Line 2000.")
    page.get_by_text("1,994 more messages").click()
    expect(page.locator(".message")).to_have_count(57)
    page.get_by_label("Find in the prompt").fill("line 1234.")
    expect(page.locator(".message mark")).to_have_text(["Line 1234."])


def test_the_items_of_a_responses_prompt_are_readable(page: Page, scratch: Service) -> None:
    items = [
        {"role": "user", "content": [{"type": "input_text", "text": "List the files."}]},
        {"type": "function_call", "call_id": "c", "name": "shell", "arguments": '{"cmd": "ls"}'},
        {"type": "function_call_output", "call_id": "c", "output": "a.go"},
    ]
    tools = [{"type": "function", "name": "shell", "parameters": {"type": "object"}}]
    open_call(page, scratch, keep_prompt=True, format="responses", system="Be kind.", messages=items, tools=tools)
    expect(page.locator(".message .block")).to_have_text(
        ["Be kind.", "List the files.", 'calls shell{"cmd": "ls"}', "a.go"]
    )
    page.get_by_text("1 tool", exact=True).click()
    expect(page.locator("details pre")).to_contain_text('"parameters"')


def test_a_message_that_changed_opens_on_its_earlier_form(page: Page, scratch: Service) -> None:
    run = [*said("Count the crates."), *(message for n in range(5) for message in step(n))]
    for messages in (run[:-4], run):
        open_call(page, scratch, user="changer", keep_prompt=True, budget=2000, tail_budget=0, messages=messages)
    changed = page.locator(".message", has_text="tool #2")
    expect(changed.locator(".speaker")).to_contain_text("changed")
    changed.get_by_text("As the call before sent it").click()
    expect(changed.locator(".unsent pre")).to_have_text(run[2]["content"])
