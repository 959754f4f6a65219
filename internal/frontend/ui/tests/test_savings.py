import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import Page, expect

from pages import rows, section
from service import HOSTILE, Service

FIGURE = re.compile(r"(?:lost )?\$[\d.]+(?: \(\d+%\))?")


def record(service: Service, run: str, days_ago: int, spent: float, direct: float, **more: object) -> None:
    time = datetime.now(UTC) - timedelta(days=days_ago)
    call = {"time": time.isoformat(), "day": str(time.date()), "run": run, "agent": "claude", "user": "dev", **more}
    bills = {"spent": {"input_tokens": 2**53 + 1, "cost": spent}, "direct": {"input_tokens": 9000, "cost": direct}}
    service.post("calls/record", call={**call, **bills, "project": f"/src/{run}"})


def test_the_savings_are_those_of_the_command(page: Page, scratch: Service) -> None:
    record(scratch, "old", 40, 0.000012, 0.00003)
    record(scratch, "dear", 3, 1.5, 1.25, cache_break={"cause": "compaction", "calls": 1, "tokens": 7000, "cost": 0.03})
    record(scratch, HOSTILE, 0, 0.0421, 0.75)
    record(scratch, HOSTILE, 0, 0.25, 2.5)
    *tables, total = scratch.run("savings").strip().split("\n")

    page.goto(scratch.view("savings"))
    expect(section(page, "What broke the cache").locator("td")).to_have_text(
        ["Winnow compacted", "1", "7,000", "$0.0300"]
    )
    shown = [cell for cell in page.locator("td.figure").all_text_contents() if "$" in cell]
    assert shown == FIGURE.findall("\n".join(tables))
    assert sorted(FIGURE.findall(page.locator(".stats").inner_text())) == sorted(re.findall(r"\$[\d.]+", total))

    page.get_by_role("link", name="All time").click()
    section(page, "By run").locator("tr", has_text="old").get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("Run old")
    expect(rows(page).locator(".figure")).to_contain_text(["9,007,199,254,740,993", "$0.000012", "$0.000030"])
