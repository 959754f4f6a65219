import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import pytest
from playwright.sync_api import Page, Route, expect

from pages import section
from service import COLLECTION, HOSTILE, QUESTION, USER, Service

BIRDS = "birds"


@pytest.fixture(scope="module", autouse=True)
def _birds(service: Service, tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """A folder with more passages than a page has rows, and a file that ingest skips."""
    folder = tmp_path_factory.mktemp(BIRDS)
    for n in range(24):
        (folder / f"duck{n}.md").write_text(f"Ducks swim in pond {n} by paddling. " + "Their feet are webbed. " * n)
    (folder / "taxes.md").write_text("File the quarterly return by April.")
    (folder / "geese.doc").write_text("old")
    service.run("ingest", str(folder), "--collection", BIRDS, "--wait")
    yield
    service.post("collections/delete", collection=BIRDS)


def search(page: Page, home: str, **params: str | int) -> None:
    page.goto(f"{home}#/search?{urlencode(params)}")
    expect(page.get_by_label("Query")).to_have_value(str(params["q"]))


def ask(page: Page, about: str) -> None:
    page.get_by_label("A document, passage, fact or turn").fill(about)
    page.keyboard.press("Enter")


def test_the_slider_shows_what_would_get_in_and_stores_nothing(page: Page, service: Service, home: str) -> None:
    receipts = service.post("receipts/list")
    search(page, home, q=QUESTION, collection=COLLECTION)
    expect(page.locator(".hit")).to_have_count(8)
    expect(page.locator(".hit").first).to_contain_text(re.compile(r"keyword \d+\.\d\dvector 0\.\d\d"))

    page.get_by_role("slider").press("End")
    expect(page.locator(".hit.chosen")).to_have_count(8)
    page.get_by_role("slider").press("Home")
    expect(page.locator(".verdict .tag")).to_have_text(["no room left in the budget of 100"] * 8)
    assert page.url.endswith("&budget=100")

    page.get_by_role("combobox").select_option(label=USER)
    page.get_by_label("Query").fill("where does she work?")
    page.keyboard.press("Enter")
    expect(page.locator(".hit", has_text=f"Works in Lima {HOSTILE}")).to_contain_text("already holds it")
    assert service.post("receipts/list") == receipts


def test_every_passage_in_the_prompt_has_a_row_at_any_budget(page: Page, service: Service, home: str) -> None:
    query = "how do ducks swim?"
    search(page, home, q=query, collection=BIRDS)
    for budget in (437, 1234, 5001):
        page.get_by_label("Budget in tokens").fill(str(budget))
        citations = service.post(
            "assemble", model="gpt-4o", budget=budget, query=query, collections=[BIRDS], store=False
        )["citations"]
        chosen = page.locator(".hit.chosen .source")
        expect(chosen).to_have_count(len(citations))
        assert sorted(chosen.all_inner_texts()) == sorted(f"{c['path']}:1 in {BIRDS}" for c in citations)
    assert len(citations) > 20

    page.get_by_role("link", name="duck3.md").click()
    expect(page.locator("main")).to_contain_text("Ducks swim in pond 3 by")
    expect(page.locator("h1")).to_contain_text("duck3.md")


def test_each_part_of_a_long_turn_has_its_own_verdict(page: Page, service: Service, home: str) -> None:
    text = "\n\n".join(
        f"Step {n} of baking bread. " + f"Knead the dough for {n} minutes, then let it rest. " * 8 for n in range(6)
    )
    service.post("append", user="baker", session="s", messages=[{"role": "assistant", "content": text}], wait=True)
    search(page, home, q="how long do I knead the dough?", user="baker", budget=330)
    expect(page.locator(".hit")).to_have_count(6)
    page.get_by_text("The prompt", exact=True).click()
    prompt = page.locator("details pre").inner_text()
    verdicts = {f"Step {n} of" in prompt for n in range(6)}
    assert verdicts == {True, False}
    for n in range(6):
        expect(page.locator(".hit.chosen", has_text=f"Step {n} of")).to_have_count(int(f"Step {n} of" in prompt))

    page.get_by_role("button", name="What would let it in?").first.click()
    expect(page.locator(".finding")).to_contain_text("no room left in the budget of 330")
    service.post("forget", user="baker", all=True)


def test_a_call_that_hangs_or_fails_leaves_no_verdict(page: Page, home: str) -> None:
    search(page, home, q=QUESTION, collection=COLLECTION, budget=5000)
    expect(page.locator(".hit.chosen")).to_have_count(8)
    held: list[Route] = []
    page.route("**/v1/explain", lambda route: held.append(route))  # noqa: PLW0108 - Playwright cannot wrap a builtin
    try:
        with page.expect_request("**/v1/explain"):
            page.get_by_label("Budget in tokens").fill("100")
        expect(page.locator(".verdict")).to_have_text(["not known yet"] * 8)
        expect(page.locator(".hit.chosen")).to_have_count(0)
        expect(page.locator(".legend")).to_be_hidden()
        while not held:  # the route is handed over some time after its request is announced
            page.wait_for_timeout(10)
        held[0].fulfill(status=404, json={"message": "It went wrong."})
        expect(page.get_by_role("alert")).to_have_text("It went wrong.")
        expect(page.locator(".verdict")).to_have_count(0)
    finally:
        page.unroute("**/v1/explain")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".verdict .tag")).to_have_text(["no room left in the budget of 100"] * 8)


def test_an_unchanged_query_is_searched_again(page: Page, service: Service, home: str) -> None:
    search(page, home, q="grebes", collection=BIRDS)
    expect(page.locator(".hit").first).not_to_contain_text("Grebes dive")
    service.post("ingest", collection=BIRDS, documents=[{"id": "grebes", "text": "Grebes dive."}], wait=True)
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".hit").first).to_contain_text("Grebes dive")

    search(page, home, q="grebes", user="nobody")
    expect(page.get_by_role("alert")).to_have_text("There is no user “nobody”.")


def test_search_says_why_not_and_what_would_let_it_in(page: Page, home: str) -> None:
    search(page, home, q="how do ducks swim by padlding?", collection=BIRDS, budget=200)
    page.get_by_text("What was searched").click()
    expect(page.locator(".readings")).to_contain_text("by paddling? spelling corrected")

    ask(page, "geese")
    expect(page.locator(".finding")).to_contain_text(re.compile("skipped.*save it as DOCX"))
    ask(page, f"north {HOSTILE}")
    expect(page.locator(".finding")).to_contain_text("not searched")
    ask(page, "dukc23.md")
    expect(page.locator(".finding")).to_contain_text("not stored")
    ask(page, "ducks23.md")
    page.get_by_role("button", name="duck23.md").click()
    expect(page.locator(".finding")).to_contain_text(
        re.compile(r"left out.*budget of 200.*ranked \d+ of.*set budget to")
    )
    page.get_by_role("button", name="Try it").click()
    expect(page.locator(".finding")).to_contain_text("in the prompt")
    expect(page.locator(".hit.chosen", has_text="duck23.md")).to_have_count(1)


def test_a_stored_call_says_why_not_and_that_the_store_has_changed(page: Page, service: Service, home: str) -> None:
    request: dict[str, Any] = {
        "model": "gpt-4o",
        "budget": 100_000,
        "tail_budget": 150,
        "collections": [BIRDS],
        "user": "watcher",
    }
    receipt = service.post("assemble", **request, query="how do ducks swim?")["receipt"]
    page.goto(f"{home}#/prompt?id={receipt['id']}&user=watcher")
    expect(section(page, "Left out").locator(".piece").first).to_contain_text("no room left in the tail_budget of 150")
    why = section(page, "Why not this?")
    expect(why).to_contain_text(re.compile(f"Searched{BIRDS}.*how do ducks swim.*set by the tail_budget of 150"))
    ask(page, "duck23.md")
    expect(why.locator(".finding")).to_contain_text(
        re.compile("no room left in the tail_budget of 150.*set tail_budget to")
    )
    expect(why).not_to_contain_text("has changed")

    service.post("ingest", collection=BIRDS, documents=[{"id": "coots", "text": "Coots swim as ducks do."}], wait=True)
    ask(page, "coots")
    expect(why).to_contain_text(re.compile("has changed since this call.*stored later"))
    service.post("forget", user="watcher", all=True)


def test_search_fits_a_phone(page: Page, home: str) -> None:
    wide = page.viewport_size
    assert wide
    page.set_viewport_size({"width": 390, "height": 800})
    try:
        search(page, home, q=QUESTION, collection=COLLECTION, budget=400)
        page.get_by_role("button", name="What would let it in?").first.click()
        expect(page.locator(".remedy")).to_be_visible()
        edges = page.locator("main :is(td, input, select, button, .tag)").evaluate_all(
            "all => all.map(e => e.getBoundingClientRect().right)"
        )
        assert max(edges) <= 390
    finally:
        page.set_viewport_size(wide)
