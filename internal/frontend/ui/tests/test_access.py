from pathlib import Path

from playwright.sync_api import Page, expect

from pages import sign_in
from service import Service, said


def test_the_page_shows_the_keys_tenant_and_offers_what_its_role_may(page: Page, tmp_path: Path) -> None:
    service = Service(tmp_path, WINNOW_EMBEDDING_MODEL="none")
    with service.serving():
        service.post("remember", user="u", text="Likes tea")
        service.post("append", user="u", session="s", messages=said("Hello"))
        read, write, stranger = (
            service.run("keys", "create", "--role", role, "--tenant", tenant).strip()
            for role, tenant in (("read", "default"), ("write", "default"), ("read", "b"))
        )
        page.goto(service.view("user", user="u"))
        sign_in(page, "Key", "wrong")
        expect(page.get_by_role("alert")).to_be_visible()
        sign_in(page, "Key", stranger)
        expect(page.locator("h1")).to_have_text("There is no such user")
        expect(page.get_by_role("banner")).to_contain_text("tenant bread")

        for key, role, buttons in ((write, "write", (4, 2)), (read, "read", (0, 0))):
            page.get_by_role("button", name="Sign out").click()
            sign_in(page, "Key", key)
            expect(page.get_by_role("banner")).to_contain_text(f"tenant default{role}")
            views = {
                "Likes tea": service.view("user", user="u"),
                "Hello": service.view("session", user="u", session="s"),
            }
            for (text, view), count in zip(views.items(), buttons, strict=True):
                page.goto(view)
                expect(page.get_by_text(text)).to_be_visible()
                expect(page.get_by_role("main").get_by_role("button")).to_have_count(count)

        page.goto(service.view("search", user="u", q="tea"))
        expect(page.locator(".hit.chosen", has_text="Likes tea")).to_have_count(1)
        assert page.evaluate("[Object.values(sessionStorage), localStorage.length]") == [[read], 0]


def test_the_command_guards_its_port_and_outlives_the_owner(page: Page, tmp_path: Path) -> None:
    service = Service(tmp_path, WINNOW_EMBEDDING_MODEL="none")
    try:
        with service.inspecting() as address:
            home = address.split("#")[0]
            page.goto(f"{home}#/users")
            sign_in(page, "Address", address)
            expect(page.get_by_text("No users yet")).to_be_visible()

            service.run("stop")
            page.goto(address)
            expect(page.get_by_text("No calls yet")).to_be_visible()
            assert page.url == f"{home}#/prompts"
    finally:
        service.run("stop")


def test_a_new_tab_needs_no_token_and_another_port_gets_none(page: Page, home: str, scratch: Service) -> None:
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Users").click(modifiers=["ControlOrMeta"])
    tab = opened.value
    expect(tab.locator("h1")).to_have_text("Users")
    assert tab.url == f"{home}#/users"

    with page.context.new_page() as other:
        other.goto(scratch.view("users"))
        expect(other.locator("h1")).to_have_text("Users")
        other.evaluate("""() => {
          window.heard = [];
          window.channel = new BroadcastChannel("winnow.key");
          channel.onmessage = ({ data }) => heard.push(data);
          channel.postMessage({ wanted: true });
        }""")
        tab.get_by_role("button", name="Sign out").click()
        for signed_out in (tab, page):
            expect(signed_out.get_by_label("Address")).to_be_visible()
        assert other.evaluate("[heard, sessionStorage.length, localStorage.length]") == [[], 0, 0]
    assert page.context.cookies() == []
    tab.close()
