import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import later, small_history

HOSTILE = "<script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'>"
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture
def page():
    """The Chromium on PATH, or else the one that `playwright install chromium` fetches."""
    with sync_playwright() as playwright:
        found = next(filter(None, map(shutil.which, BROWSERS)), None)
        yield playwright.chromium.launch(executable_path=found).new_page()


def test_search_open_and_restore(page, address, token, memory, tmp_path):
    small_history(memory, tmp_path)
    memory.observe(
        f"The printer is broken again, I'm furious\n{HOSTILE}", scenario="x", at=later(hours=6)
    )
    memory.open_scenario("x", title=HOSTILE, domain="<a href='x'>d</a>", at=later(hours=6))
    memory.archive(scenarios=["b"])
    errors, asked = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: asked.append(request.url))
    page.set_default_timeout(90_000)
    expect.set_options(timeout=60_000)

    page.goto(address)
    page.get_by_label("Paste the token").fill(token)
    page.get_by_role("button", name="Open").click()
    page.get_by_label("Search").fill("when I was angry about the printer")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("feeling: anger")
    page.locator(".card").first.click()
    expect(page.locator("#about h2")).to_have_text(HOSTILE)
    expect(page.locator(".event.evidence").first).to_contain_text(HOSTILE)
    expect(page.locator("#graph")).to_contain_text("<script>")

    page.get_by_role("button", name="Cold", exact=True).click()
    expect(page.locator("#status")).to_contain_text("1 of 1 cold")
    page.locator(".card").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.locator("#status")).to_have_text("Nothing is in cold storage.")
    assert not memory.scenario("b").cold
    assert (errors, page.evaluate("window.hacked")) == ([], None)
    assert all(url.startswith(address) for url in asked)
