"""Finding things in a page."""

from playwright.sync_api import Locator, Page


def section(page: Page, title: str) -> Locator:
    return page.locator("section", has=page.get_by_role("heading", name=title))
