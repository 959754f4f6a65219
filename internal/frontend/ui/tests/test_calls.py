import re
from urllib.error import HTTPError

import pytest
from playwright.sync_api import Page, expect

from pages import find, rows, section
from service import HOSTILE, SESSION, STEPS, USER, Service, said, step


def test_a_call_is_found_by_its_question_user_session_or_outcome(page: Page, scratch: Service) -> None:
    scratch.replay(
        said("Do walruses sleep?", "Yes.", f"And narwhals? {HOSTILE}", "Yes."), user="marine", session="arctic"
    )
    with pytest.raises(HTTPError):
        scratch.replay(said("Describe belugas. " * 200, "No."), user="marine", session="estuary", budget="100")
    questions = rows(page).locator(".clipped")

    page.goto(scratch.view("prompts"))
    for words, found in (
        ("WALRUS", ["walruses"]),
        ("arctic", ["narwhals", "walruses"]),
        ("marine", ["belugas", "narwhals", "walruses"]),
    ):
        find(page, words)
        expect(questions).to_have_text([re.compile(word) for word in found])
    page.get_by_label("Outcome").select_option("refused")
    expect(rows(page)).to_have_count(1)
    questions.click()
    expect(page.get_by_role("alert")).to_contain_text("budget")

    for name, title in (
        ("Previous call", f"And narwhals? {HOSTILE}"),
        ("Earlier", "Do walruses sleep?"),
        ("Next call", "And narwhals?"),
    ):
        page.get_by_role("link", name=name).click()
        expect(page.locator("h1")).to_contain_text(title)


def test_a_conversation_leads_to_what_was_pruned(page: Page, home: str) -> None:
    for name, calls in ((SESSION, STEPS + 1), (re.compile(r"^conversation \d"), STEPS)):
        page.goto(f"{home}#/prompts")
        expect(page.locator("h1")).to_have_text("Recent calls")
        row = (
            rows(page).filter(has_text=USER)
            if name == SESSION
            else rows(page).filter(has_text=f"{2 * STEPS - 1} turns")
        )
        row.get_by_role("link", name=name).first.click()
        expect(page.locator(".chart.tokens a")).to_have_count(calls)
        expect(section(page, "Calls").locator("tbody tr")).to_have_count(calls)

        compaction = section(page, "Compactions").locator("details").first
        compaction.locator("summary").press("Enter")
        compaction.locator("details summary").first.press("Enter")
        original = compaction.locator(".turn", has_text=f"output 0 {HOSTILE}")
        expect(original).to_contain_text("tool #2")
        expect(original).to_contain_text("step 0: crate 740 went")

        compaction.get_by_role("link", name="Open this prompt").click()
        expect(section(page, "As it was sent")).to_be_visible()
        page.go_back()
        expect(original).to_be_visible()


def test_a_summary_split_by_a_kept_message_opens_on_its_own_turns(page: Page, scratch: Service) -> None:
    run = said(*(f"<{n}> " + f"Booking {n} has a window seat. " * 20 for n in range(13)))
    for n in range(13, 73, 2):
        call, result = step(n)
        run += [
            {**call, "content": f"<{n}> " + "Checking the next one. " * 15},
            {**result, "content": f"<{n + 1}> Done."},
        ]
    scratch.replay(run, user="flyer", session="trip", budget="2000")
    [last] = scratch.post("receipts/list", user="flyer", limit=1)["receipts"]
    changes = scratch.post("receipts/get", id=last["id"], user="flyer")["receipt"]["changes"]
    ranges = [range(c["first_position"], c["last_position"] + 1) for c in changes if c["kind"] == "summarized"]
    assert len(ranges) > 1

    page.goto(scratch.view("prompt", id=last["id"], user="flyer"))
    for turns in ranges:
        row = page.locator("details", has_text=f"Turns {turns[0]}–{turns[-1]}")
        row.locator("summary").click()
        expect(row.locator(".turn")).to_have_text([re.compile(f"#{n}<{n}> ") for n in turns[:40]])


def test_deleting_a_near_miss_leaves_the_call(page: Page, scratch: Service) -> None:
    texts = {"best": "Otters hold hands while they sleep. " * 20, "miss": "Otters eat urchins all day long. " * 30}
    scratch.post("ingest", collection="otters", documents=[{"id": name, "text": text} for name, text in texts.items()])
    reply = scratch.post("assemble", model="gpt-4o", budget=330, query="otters hold hands", collections=["otters"])
    page.goto(scratch.view("prompt", id=reply["receipt"]["id"]))
    expect(section(page, "Left out")).to_contain_text("urchins")

    scratch.post("documents/delete", collection="otters", ids=["miss"])
    page.reload()
    expect(section(page, "In the prompt")).to_contain_text("hold hands")
    expect(page.locator("main")).not_to_contain_text(re.compile("urchins|miss:"))


def test_sessions_that_open_alike_have_their_own_calls(page: Page, scratch: Service) -> None:
    for session in ("cats", "dogs"):
        scratch.replay(said("hi", "Hello.", f"Tell me of {session}.", "Well."), user="twice", session=session)
    scratch.replay(said("hi", "Hello."), user="twice")
    for session in ("cats", "dogs"):
        page.goto(scratch.view("session", user="twice", session=session))
        expect(rows(page).locator(".clipped")).to_have_text([f"Tell me of {session}.", "hi"])


def test_a_call_has_its_own_title_and_its_own_compactions(page: Page, scratch: Service) -> None:
    request = {"model": "gpt-4o", "user": "varied", "session": "s"}
    turns = [*said("Count the crates."), *step(0), *step(1), *step(2), *step(3), *step(4), *step(5)]
    scratch.post("append", user="varied", session="s", messages=turns)
    scratch.post("assemble", budget=2000, **request)
    scratch.post("assemble", budget=50_000, query="Where is the ledger?", **request)
    scratch.post("assemble", budget=2000, **request)

    page.goto(scratch.view("session", user="varied", session="s"))
    expect(section(page, "Compactions").locator("summary b")).to_have_text(["Call 1"])
    rows(page).nth(1).get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("“Where is the ledger?”")
