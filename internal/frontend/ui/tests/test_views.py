import re

from playwright.sync_api import Page, expect

from pages import section
from service import HOSTILE, QUESTION, SESSION, STEPS, USER, Service


def test_a_prompt_shows_what_got_in_and_what_did_not(page: Page, service: Service, home: str) -> None:
    [receipt] = service.post("receipts/list", limit=1)["receipts"]
    page.locator("tbody a").first.press("Enter")
    expect(page.locator("h1")).to_have_text(f"“{QUESTION}”")
    page.reload()  # as a bookmark would

    sections = [f"{s['name']}{s['tokens']:,}" for s in receipt["sections"]]
    expect(page.locator(".legend li")).to_have_text([*sections, f"unused{receipt['budget'] - receipt['tokens']:,}"])
    expect(section(page, "In the prompt")).to_contain_text(f"Works in Lima {HOSTILE}")
    expect(section(page, "In the prompt")).to_contain_text(f"{HOSTILE} Parcels are weighed")
    missed = section(page, "Left out").locator(".piece", has_text="no room left").first
    expect(missed).to_contain_text(re.compile(r"relevance 0\.\d\d.*Parcels are weighed"))

    page.goto(f"{home}#/prompt?id=r1")
    expect(page.get_by_role("alert")).to_contain_text("may have expired")


def test_a_conversation_leads_to_what_was_pruned(page: Page, home: str) -> None:
    for name, calls in ((SESSION, STEPS + 1), (re.compile(r"^conversation \d"), STEPS)):
        page.goto(f"{home}#/prompts")
        expect(page.locator("h1")).to_have_text("Recent prompts")
        page.get_by_role("link", name=name).first.click()
        expect(page.locator(".chart.tokens a")).to_have_count(calls)
        expect(section(page, "Calls").locator("tbody tr")).to_have_count(calls)

        compaction = section(page, "Compactions").locator("details").first
        compaction.locator("summary").press("Enter")
        compaction.locator("details summary").first.press("Enter")
        original = compaction.locator(".turn", has_text=f"output 0 {HOSTILE}")
        expect(original).to_contain_text("tool #2")
        expect(original).to_contain_text("step 0: crate 740 went")


def test_facts_have_a_history_and_can_be_forgotten(page: Page, service: Service, home: str) -> None:
    service.post("remember", user=USER, key=HOSTILE, text="Works in Cairo")
    page.goto(f"{home}#/users")
    expect(page.locator("tbody td")).to_have_text([USER, "1", "3"])
    page.get_by_role("link", name=USER).click()
    facts = page.locator(".history li")
    expect(facts).to_contain_text(["Cairoholds", f"Lima {HOSTILE}superseded", f"Oslo {HOSTILE}superseded"])

    facts.first.get_by_role("button").press("Enter")
    page.keyboard.press("Enter")  # the safe answer has the focus
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(service.post("facts/list", user=USER, history=True)["facts"]) == 3

    facts.first.get_by_role("button").click()
    page.get_by_role("button", name="Forget it").click()
    expect(facts).to_contain_text([f"Lima {HOSTILE}holds", f"Oslo {HOSTILE}superseded"])
    assert len(service.post("facts/list", user=USER, history=True)["facts"]) == 2
