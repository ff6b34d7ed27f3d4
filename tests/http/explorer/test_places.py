"""Dates, the strip and keeping the place, which browsers handle differently."""

import re

import pytest
from playwright.sync_api import expect

from tests.helpers import CORRECTIONS, conversation, later, write
from tests.http.explorer.pages import press

pytestmark = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)
FURIOUS = "This is broken again, I'm absolutely furious with you"


@pytest.fixture(scope="module")
def history(new_memory, tmp_path_factory):
    memory = new_memory()
    calm = [
        t for i in range(12) for t in (f"u:Show me page {i}", f"a:Here is page {i}.", "e:crash")
    ]
    turns = (*calm, f"u:{CORRECTIONS[0]}", *calm, f"u:{FURIOUS}", *calm)
    long = conversation("long", *turns)
    long["messages"][-1]["timestamp"] = later(days=3).isoformat()
    talks = (long, conversation("table", "u:Book a table", at=later(days=285)))
    memory.import_files(write(tmp_path_factory.mktemp("places") / "talks.jsonl", *talks))
    return memory


def test_a_typed_day_is_that_day_and_finds_what_began_on_it(visit, history):
    page = visit(history, "conversations", since="2026-03-01", words="table ")
    page.get_by_label("From").focus()
    page.keyboard.type("1212\n", delay=200)  # the day and the month, in either order
    expect(page).to_have_url(re.compile("since=2026-12-12"))
    expect(page.locator(".rows .title")).to_have_text(["Book a table"])
    visit(history, "conversations", page, since="2026-03-02", until="2026-03-02")
    expect(page.locator(".rows .title")).to_have_count(1)


def test_the_strip_has_the_users_feelings_and_its_steps_are_no_history(visit, history):
    emotions = history.scenario("long").emotions
    own = {f"event-{one.event_id}" for one in emotions if one.whose == "user"}
    assert len(own) < len(emotions)
    page = visit(history, "conversations")
    page.locator(".rows .title").last.click()
    expect(page.locator(".bars i")).to_have_count(len(own))
    for _ in range(4):
        press(page, "Next feeling")
        assert page.locator("[data-here]").get_attribute("id") in own
    press(page, "Previous feeling")
    press(page, "Go to the worst moment")
    expect(page.locator("[data-here]")).to_contain_text(FURIOUS)
    expect(page.locator("[data-here]")).to_be_in_viewport()
    page.get_by_label("Place in the conversation").press("End")
    expect(page.locator(".chat > li").last).to_be_in_viewport()
    page.evaluate("history.back()")
    expect(page.locator("h1")).to_have_text("Conversations")


def test_a_bookmark_keeps_the_place_that_was_scrolled_to(visit, history):
    page = visit(history, "conversation", id="long")
    page.mouse.move(700, 400)
    page.mouse.wheel(0, 3000)
    expect(page).to_have_url(re.compile("event="))
    place = page.url.partition("event=")[2]
    expect(page.locator(f"#event-{place}")).to_be_in_viewport()
    opened = page.context.new_page()
    opened.goto(page.url)
    expect(opened.locator(f"#event-{place}")).to_be_in_viewport()
