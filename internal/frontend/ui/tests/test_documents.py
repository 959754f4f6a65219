from playwright.sync_api import Page, expect

from pages import find, rows, section
from service import HOSTILE, Service

MANUAL = "".join(f"# Étape {n} 🦆\n\n{f'Le réglage{n} est décrit ici. ' * 40}\n\n" for n in range(70))


def test_documents_are_listed_and_show_how_they_were_cut(page: Page, scratch: Service) -> None:
    collection, name = f"manuals {HOSTILE}", f"{HOSTILE} Manual.md"
    documents = [{"id": "note.txt", "text": "A note."}, {"id": name, "text": MANUAL, "metadata": {"by": HOSTILE}}]
    scratch.post("ingest", collection=collection, documents=documents)
    chunks = scratch.post("documents/get", collection=collection, id=name)["chunks"]

    page.goto(scratch.view("collections"))
    expect(rows(page).filter(has_text=collection).locator(".figure")).to_contain_text(["2", str(len(chunks) + 1)])
    page.get_by_role("link", name=collection).click()
    expect(page.locator("h1")).to_have_text(collection)
    find(page, "manual")
    expect(rows(page)).to_have_count(1)
    page.get_by_role("link", name=name).click()
    expect(page.locator(".properties")).to_contain_text("onerror")
    shown = page.locator(".chunk pre").all_text_contents()
    assert shown == [MANUAL.encode()[c["start"] : c["end"]].decode() for c in chunks[:50]]


def test_a_passage_leads_to_its_chunk(page: Page, scratch: Service) -> None:
    scratch.post("ingest", collection="steps", documents=[{"id": "steps.md", "text": MANUAL}])
    reply = scratch.post("assemble", model="gpt-4o", budget=600, query="réglage64", collections=["steps"])
    page.goto(scratch.view("prompt", id=reply["receipt"]["id"]))
    piece = section(page, "In the prompt").locator(".piece").first
    expect(piece).to_contain_text("in steps")
    piece.get_by_role("link").click()
    expect(page.locator(".target").first).to_contain_text("Étape 64")
    expect(page.locator(".target").first).to_be_in_viewport()
    page.get_by_role("button", name="Show earlier").click()
    expect(page.locator(".chunk").first).not_to_be_in_viewport()
