"""Finding things in a page, and what a reader does with them."""

from playwright.sync_api import Locator, Page, expect


def section(page: Page, title: str) -> Locator:
    return page.locator("section", has=page.get_by_role("heading", name=title))


def rows(page: Page) -> Locator:
    return page.locator("tbody tr")


def find(page: Page, words: str) -> None:
    page.get_by_role("searchbox").fill(words)
    page.keyboard.press("Enter")


def sign_in(page: Page, label: str, secret: str) -> None:
    page.get_by_label(label, exact=True).fill(secret)
    page.keyboard.press("Enter")


def forget(page: Page, button: Locator) -> None:
    button.click()
    page.get_by_role("button", name="Forget it").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
