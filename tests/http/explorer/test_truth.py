"""Every count opens as many conversations as it shows, and every quote lands on its message.

TEST_HISTORY may name other files to hold this on, such as your own transcripts.
"""

import json
import os
import re
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from itertools import pairwise
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from tests.helpers import CORRECTIONS, claude, conversation, correct_three_times, write
from tests.http.explorer.pages import follow

PATHS = list(filter(None, os.environ.get("TEST_HISTORY", "").split(os.pathsep)))
CLOCKS_CHANGE = datetime(2026, 3, 28, 22, 30, tzinfo=UTC)


@pytest.fixture(scope="module")
def history(new_memory, tmp_path_factory):
    memory = new_memory()
    talks = [
        conversation(
            f"cli{i}",
            f"u:Add the flag --level{i}",
            "a:Added.",
            *[f"u:{CORRECTIONS[2]}"] * (i % 2),
            at=CLOCKS_CHANGE + timedelta(hours=12 * i),
            project=f"/work/tool{i % 7}/cli",
        )
        for i in range(12)
    ]
    made_up = write(tmp_path_factory.mktemp("truth") / "talks.jsonl", *talks)
    memory.import_files(PATHS or [made_up, str(files("affectgraph.cli") / "demo.jsonl")])
    return memory


def links(page, selector):
    return page.locator(selector).evaluate_all(
        "all => all.map((one) => [one.getAttribute('href'), one.title || one.textContent])"
    )


def test_every_count_and_bar_opens_as_many_as_it_shows(visit, new_page, history):
    page = visit(history, "overview", new_page(timezone_id="Europe/London"), period="all")
    counts, bars = links(page, ".figures a, a.all"), links(page, ".lane a")
    shown = {href: int(re.findall(r"\d+", text)[-1]) for href, text in [*counts, *bars]}
    assert sum(shown[href] for href, _ in bars) == len(history.scenarios(limit=1000))
    assert all(shown[href] for href, _ in counts)
    assert PATHS or any("Other projects" in title for _, title in bars)
    for href, count in shown.items():
        follow(page, href)
        assert page.locator(".lead").inner_text().split()[0] == str(count), href
    follow(page, "#/conversations?ending=unresolved")
    hanging = history.digest(since=datetime.fromtimestamp(0, UTC)).totals["left_hanging"]
    expect(page.locator(".lead")).to_contain_text(f"{hanging} conversation")


def test_tab_reaches_every_bar_in_reading_order(visit, history):
    page = visit(history, "overview", period="all")
    page.locator(".figures a").last.focus()
    reached = []
    for bar in page.locator(".lane a").all():
        page.keyboard.press("Tab")
        expect(bar).to_be_focused()
        lane, box = bar.locator("../../..").bounding_box(), bar.bounding_box()
        reached.append((lane["y"], box["x"], box["y"]))
    assert len(reached) > 10
    assert reached == sorted(reached)


def test_all_that_went_badly_can_be_reached_and_some_went_well(visit, memory):
    for day in range(6):
        correct_three_times(memory, f"bad{day}", CLOCKS_CHANGE + timedelta(days=day))
    memory.observe("Perfect, thank you! That is wonderful.", scenario="good", at=CLOCKS_CHANGE)
    page = visit(memory, "overview", period="all")
    expect(page.locator(".figures")).to_contain_text("Went well1Went badly6")
    badly = page.locator("section", has=page.get_by_role("heading", name="Went badly"))
    badly.get_by_role("link", name="See all 6").click()
    expect(page.locator(".rows .tone.bad")).to_have_count(6)


def test_a_bar_is_on_its_day_after_the_clocks_change(visit, new_page, memory):
    for name, days in (("before", 0), ("after", 3)):
        memory.observe("Book a table", scenario=name, at=CLOCKS_CHANGE + timedelta(days, hours=1))
    page = visit(memory, "overview", new_page(timezone_id="Europe/London"), period="all")
    assert [title.split(", ")[1] for _, title in links(page, ".lane a")] == [
        "28 Mar 2026",
        "1 Apr 2026",
    ]


def test_every_quote_lands_on_its_message(visit, history):
    page = visit(history, "overview", period="all")
    quotes = links(page, "a.quote")
    views = [f"#/thread?id={one.id}" for one in history.scenarios(limit=1000 if PATHS else 12)]
    for view in (*views, "#/trust", "#/search?q=that+painful+bug+session"):
        follow(page, view)
        quotes += links(page, "a.quote:not(.ends *)")
    assert len(quotes) > 10
    for href, words in dict(quotes).items():
        (event,) = parse_qs(href.partition("?")[2])["event"]
        assert "`" not in words or words.count("`") % 2, words
        follow(page, href)
        is_call = page.locator("[data-here] .target").count()
        assert is_call or page.locator("[data-here]").get_attribute("id") == f"event-{event}"


def test_old_trouble_is_not_this_weeks(visit, memory):
    correct_three_times(memory, "old", datetime.now(UTC) - timedelta(days=60))
    memory.observe("Show me the log.", scenario="old")
    assert memory.digest().went_badly == []
    for period, count in (("7", 0), ("365", 1)):
        page = visit(memory, "overview", period=period)
        expect(page.locator(".figures")).to_contain_text(f"Went badly{count}")


def test_the_list_sorts_filters_and_tells_projects_apart(visit, history):
    page = visit(history, "conversations", order="longest")
    turns = [int(n) for n in re.findall(r"(\d+) turns?\b", page.locator(".rows").inner_text())]
    assert turns == sorted(turns, reverse=True) != turns[::-1]
    assert PATHS or {"tool0/cli", "tool1/cli"} <= {*page.locator(".rows [title]").all_inner_texts()}
    page.get_by_label("How it went").select_option("bad")
    expect(page.locator(".rows .tone:not(.bad)")).to_have_count(0)
    assert page.locator(".rows .tone.bad").count()


def test_the_list_finds_one_clients_conversations(visit, memory, tmp_path):
    memory.import_files(write(tmp_path / "s1.jsonl", claude("user", "Fix the checkout page", 0)))
    memory.observe("Book a table", scenario="table")
    page = visit(memory, "conversations")
    expect(page.locator(".rows .title")).to_have_count(2)
    page.get_by_label("Client").select_option("claude-code")
    expect(page.locator(".rows .title")).to_have_text(["Fix the checkout page"])


def test_search_gives_the_unresolved_an_exact_quote_and_more(visit, history):
    scenarios = history.scenarios(limit=1000)
    page = visit(history, "search", q="what did we leave unresolved")
    expect(page.locator(".hit").first).to_contain_text("Left unresolved")
    expect(page.locator(".hit .facts", has_text=re.compile(r"\bResolved"))).to_have_count(0)

    longest = max((history.scenario(one.id) for one in scenarios), key=lambda one: len(one.events))
    said = [one for one in longest.events if one.role == "user" and 30 < len(one.text) < 200][1]
    for query in (said.text, json.dumps(said.text, ensure_ascii=False)):
        visit(history, "search", page, q=query)
        assert f"event={said.id}" in page.locator(".hit .title").first.get_attribute("href")

    visit(history, "search", page, since="2020-01-01")
    expect(page.locator(".hit")).to_have_count(10)
    page.get_by_role("link", name="Show more").click()
    expect(page.locator(".hit")).to_have_count(min(20, len(scenarios)))


def test_each_diamond_picks_its_own_edge_and_no_labels_overlap(visit, memory):
    for i in range(6):
        at = CLOCKS_CHANGE + timedelta(days=i)
        memory.observe(
            "请帮我看一下为什么今天的数据库迁移脚本又失败了" * 2, scenario=f"s{i}", at=at
        )
        for earlier in range(max(0, i - 3), i):
            memory.link(f"s{earlier}", f"s{i}", valence=-0.8, weight=0.9, at=at)
    page = visit(memory, "thread", id="s3")
    diamonds = page.locator(".chart .trace").nth(-2).locator(".point")
    for diamond in diamonds.all():
        key = diamond.evaluate("node => node.__data__.data")
        diamond.scroll_into_view_if_needed()
        box = diamond.bounding_box()
        page.mouse.move(box["x"] + 4, box["y"] + 4, steps=3)
        page.wait_for_timeout(350)  # Plotly takes two clicks within 300 ms for a double one
        page.mouse.down()
        page.mouse.up()
        expect(page).to_have_url(re.compile(f"pick={key.replace(' ', '.')}$"))
    dates = [one.bounding_box() for one in page.locator(".xtick text").all()]
    assert all(a["x"] + a["width"] < b["x"] for a, b in pairwise(dates))
    assert len({*page.locator(".ytick").all_text_contents()}) == 6
