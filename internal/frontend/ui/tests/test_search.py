import re

from playwright.sync_api import Page, expect

from service import HOSTILE, QUESTION, USER, Service


def test_the_slider_shows_what_would_get_in_and_stores_nothing(page: Page, service: Service, home: str) -> None:
    receipts = service.post("receipts/list")
    page.goto(f"{home}#/search")
    page.get_by_label("Query").fill(QUESTION)
    page.keyboard.press("Enter")
    expect(page.locator(".hit")).to_have_count(8)
    expect(page.locator(".hit").first).to_contain_text(re.compile(r"keyword \d+\.\d\dvector 0\.\d\d"))

    page.get_by_role("slider").press("End")
    expect(page.locator(".hit.chosen")).to_have_count(8)
    page.get_by_role("slider").press("Home")
    expect(page.locator(".verdict")).to_have_text(["no room left in the budget of 100"] * 8)
    assert page.url.endswith("&budget=100")

    page.get_by_role("combobox").select_option(label=USER)
    page.get_by_label("Query").fill("works in Lima")
    page.keyboard.press("Enter")
    expect(page.locator(".hit").first).to_contain_text(f"Works in Lima {HOSTILE}")
    assert service.post("receipts/list") == receipts
