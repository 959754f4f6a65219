import re

from playwright.sync_api import Page, expect

from pages import find, forget, rows, section
from service import HOSTILE, Service, said


def history(service: Service, user: str) -> list[str]:
    facts = service.post("facts/list", user=user, history=True)["facts"]
    return [f"{fact['text']} {fact['time'][:4]}" for fact in facts]


def career(service: Service, user: str) -> None:
    for text, year in (("Acme", 2018), ("Globex", 2020), ("Acme", 2023)):
        service.post("remember", user=user, key=HOSTILE, text=text, source=HOSTILE, time=f"{year}-06-01T12:00:00Z")


def test_a_user_is_found_by_part_of_a_name_and_a_mistyped_one_is_not(page: Page, scratch: Service) -> None:
    name = f"Renée Dubois {HOSTILE}"
    for user in (name, "Renato"):
        scratch.post("remember", user=user, text="Swims")
    page.goto(scratch.view("users"))
    find(page, "ÉE du")
    expect(rows(page).locator("td")).to_have_text([name, "0", "1"])
    page.get_by_role("link", name=name).click()
    expect(page.locator("h1")).to_have_text(name)

    page.goto(scratch.view("user", user="Renatto"))
    expect(page.locator("h1")).to_have_text("There is no such user")
    expect(page.get_by_role("link", name="Renato")).to_be_visible()


def test_forgetting_an_old_stretch_leaves_the_present_fact(page: Page, scratch: Service) -> None:
    career(scratch, "mover")
    page.goto(scratch.view("user", user="mover"))
    facts = page.locator(".history li")
    expect(facts).to_contain_text(["Acmeholds", "Globexsuperseded", "Acmesuperseded"])
    expect(page.locator(".heading")).to_contain_text("2 facts")

    facts.last.get_by_role("button", name="Forget").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("stays for .*2023 onwards"))
    page.keyboard.press("Enter")  # the safe answer has the focus
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(history(scratch, "mover")) == 3

    forget(page, facts.last.get_by_role("button", name="Forget"))
    expect(facts).to_have_count(2)
    assert history(scratch, "mover") == ["Globex 2020", "Acme 2023"]

    forget(page, facts.first.get_by_role("button", name="Forget"))
    expect(page.get_by_role("status")).to_contain_text("Holds again: Globex")
    expect(facts).to_contain_text(["Globexholds"])


def test_a_fact_is_corrected_or_changed(page: Page, scratch: Service) -> None:
    career(scratch, "corrected")
    page.goto(scratch.view("user", user="corrected"))
    facts = page.locator(".history li")
    facts.first.get_by_role("button", name="Correct").click()
    page.get_by_role("textbox").fill(" ")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing to remember")
    page.get_by_role("textbox").fill(HOSTILE)
    page.get_by_role("button", name="Save").click()
    expect(facts.first).to_contain_text(f"{HOSTILE}holds")
    assert history(scratch, "corrected") == ["Acme 2018", "Globex 2020", f"{HOSTILE} 2023"]

    facts.first.get_by_role("button", name="Correct").click()
    page.get_by_role("textbox").fill("Initech")
    page.get_by_label("It has changed").check()
    page.get_by_role("button", name="Save").click()
    expect(facts).to_contain_text(["Initechholds", f"{HOSTILE}superseded", "Globex", "Acme"])


def test_a_turn_a_session_and_a_user_are_forgotten(page: Page, scratch: Service) -> None:
    user = "leaver"
    for session in ("one", "two"):
        scratch.post("append", user=user, session=session, messages=said("My PIN is 4921", "Noted", "Thanks"))
    page.goto(scratch.view("user", user=user))
    page.get_by_role("link", name="one", exact=True).click()
    forget(page, page.get_by_role("button", name="Forget: turn 0"))
    expect(page.locator(".turn pre")).to_have_text(["Noted", "Thanks"])

    forget(page, page.get_by_role("button", name="Forget this session"))
    expect(page.get_by_role("status")).to_contain_text("Forgot 1 session, 2 turns")
    expect(rows(page).get_by_role("link")).to_have_text(["two"])

    forget(page, page.get_by_role("button", name="Forget this user"))
    expect(page.locator("h1")).to_have_text("Users")
    assert scratch.post("users/list", name_contains=user)["users"] == []
    page.go_back()
    expect(page.locator("h1")).to_have_text("There is no such user")


def test_lasting_sentences_are_listed_and_lead_to_their_turn(page: Page, service: Service) -> None:
    sentence = "I am allergic to peanuts."
    service.post("append", user="zoe", session="s", messages=said(*["Hi"] * 60, sentence), wait=True)
    page.goto(service.view("user", user="zoe"))
    expect(section(page, "Facts")).to_contain_text("No facts")
    section(page, "Lasting sentences").locator("li", has_text=sentence).get_by_role("link").click()
    expect(page.locator(".target")).to_contain_text(sentence)
    expect(page.locator(".target")).to_be_in_viewport()
    service.post("forget", user="zoe", all=True)


def test_back_and_forgetting_keep_the_readers_place(page: Page, scratch: Service) -> None:
    for n in range(70):
        scratch.post("remember", user="long", key=f"k{n:02}", text=f"Fact {n}")
    page.goto(scratch.view("user", user="long"))
    page.get_by_role("button", name="Show more").click()
    neighbour = page.get_by_text("Fact 59", exact=True)
    neighbour.evaluate("element => element.scrollIntoView()")
    place = neighbour.bounding_box()

    forget(page, page.get_by_role("button", name="Forget: Fact 60"))
    expect(page.locator(".history")).to_have_count(69)
    assert neighbour.bounding_box() == place

    page.get_by_role("link", name="Their calls").dispatch_event("click")
    expect(page.locator("h1")).to_have_text("Recent calls")
    page.go_back()
    expect(neighbour).to_be_in_viewport()
    assert neighbour.bounding_box() == place
