"""Every view, as a deployed server shows it: over TLS and with keys, on a phone's screen."""

import subprocess
from pathlib import Path

from playwright.sync_api import Page, expect

from pages import find, forget, rows, section, sign_in
from service import COLLECTION, QUESTION, SESSION, USER, Service, fill
from test_savings import record

OFF_SCREEN = """() => [...document.querySelectorAll("header *, main *")]
  .filter((element) => !element.closest(".clipped, .clamped, .unseen, .bar"))
  .filter((element) => element.getBoundingClientRect().right > innerWidth)
  .map((element) => element.outerHTML.slice(0, 80))"""


def certificate(folder: Path) -> dict[str, str]:
    cert, key = str(folder / "cert.pem"), str(folder / "key.pem")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=winnow"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key], check=True)
    return {"WINNOW_TLS_CERT": cert, "WINNOW_TLS_KEY": key}


def test_every_view_works_over_tls_and_fits_390_pixels(page: Page, tmp_path: Path) -> None:
    def visit(link: str, title: str) -> None:
        page.get_by_role("link", name=link).first.click()
        arrive(title)

    def arrive(title: str) -> None:
        expect(page.locator("h1")).to_contain_text(title)
        expect(page.locator("main[aria-busy]")).to_have_count(0)
        assert page.evaluate(OFF_SCREEN) == [], title

    service = Service(tmp_path, **certificate(tmp_path))
    with service.serving():
        fill(service)
        record(service, "run", 0, 1.25, 2.5)
        page.set_viewport_size({"width": 390, "height": 844})
        page.goto(service.view("prompts"))
        arrive("Recent calls")
        key = service.run("keys", "create", "--role", "write").strip()
        find(page, "parcels")
        sign_in(page, "Key", key)
        expect(rows(page)).to_have_count(1)
        expect(rows(page).locator(".figure").last).to_be_in_viewport(ratio=1)

        visit(QUESTION, QUESTION)
        expect(section(page, "As it was sent")).to_contain_text("Parcels are weighed")
        visit("search for more", "Search")
        expect(page.locator(".hit").first).to_contain_text("Parcels are weighed")
        visit("Documents", "Documents")
        visit(COLLECTION, COLLECTION)
        find(page, "HARBOUR")
        expect(rows(page)).to_have_count(1)
        visit("harbour", "harbour")
        visit("Savings", "Savings")
        expect(page.locator(".stats")).to_contain_text("Saved$1.25")

        visit("Users", "Users")
        find(page, "USER")
        expect(rows(page)).to_have_count(1)
        visit(USER, USER)
        page.get_by_role("button", name="Correct: Works in Oslo").click()
        page.get_by_role("textbox").fill("Works in Bergen")
        page.get_by_role("button", name="Save").click()
        expect(section(page, "Facts")).to_contain_text("Works in Bergensuperseded")
        visit(SESSION, SESSION)
        page.get_by_role("link", name="Transcript").click()
        forget(page, page.get_by_role("button", name="Forget: turn 0"))
        arrive(SESSION)
        visit(USER, USER)
        forget(page, page.get_by_role("button", name="Forget this user"))
        expect(page.get_by_role("status")).to_contain_text("Forgot 1 session")
