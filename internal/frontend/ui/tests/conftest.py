"""A browser in which any error, injected element or foreign request fails the test."""

import re
import shutil
from collections.abc import Iterator
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Page, Request, expect, sync_playwright

from service import Service, fill

# Without these, Chromium calls its maker's servers.
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def service(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Service]:
    service = Service(tmp_path_factory.mktemp("winnow"))
    with service.serving():
        fill(service)
        yield service


@pytest.fixture(scope="session")
def scratch(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Service]:
    """A server with no model and no keys, which each test fills under names of its own."""
    service = Service(tmp_path_factory.mktemp("scratch"), WINNOW_EMBEDDING_MODEL="none")
    with service.serving():
        yield service


@pytest.fixture(scope="session")
def address(service: Service) -> Iterator[str]:
    with service.inspecting() as address:
        yield address


@pytest.fixture
def home(page: Page, address: str) -> str:
    """Opens the address that `winnow ui` printed, and returns it without its token."""
    page.goto(address)
    expect(page.locator("h1")).to_have_text("Recent calls")
    return address.split("#")[0]


def is_own(request: Request) -> bool:
    """Whether it is for the page's own server, and has no query in which a key could leak."""
    host = urlsplit(request.url if request.is_navigation_request() else request.frame.url).netloc
    return bool(re.fullmatch(rf"https?://(?=127\.0\.0\.1:){re.escape(host)}/(ui|v1)/[^?]*", request.url))


@pytest.fixture(scope="session")
def _tab() -> Iterator[tuple[Page, list[str]]]:
    """One tab serves all tests, since a new one costs more than a test does."""
    # The shell has no browser's frame to draw, and so takes far less time.
    path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    assert path, "neither chromium-headless-shell nor chromium is on PATH"
    faults: list[str] = []

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *OFFLINE])
        tabs = browser.new_context(ignore_https_errors=True)  # a test makes its own certificate
        tabs.on("console", lambda message: faults.append(message.text))
        tabs.on("weberror", lambda failure: faults.append(failure.error.message))
        tabs.on("dialog", lambda dialog: faults.append(dialog.message))
        tabs.on("request", lambda request: faults.extend([] if is_own(request) else [request.url]))
        yield tabs.new_page(), faults


@pytest.fixture
def page(_tab: tuple[Page, list[str]]) -> Iterator[Page]:
    page, faults = _tab
    page.goto("about:blank")
    page.set_viewport_size({"width": 1280, "height": 720})
    faults.clear()
    yield page
    expect(page.locator("main img, main script")).to_have_count(0)
    # Chromium logs every refusal, even one that the page expects and explains.
    assert [fault for fault in faults if not re.search("status of 40[0134]", fault)] == []
