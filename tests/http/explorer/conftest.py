"""A browser on the real server. Every page is watched for errors and for calls to other hosts."""

import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from affectgraph.http.tokens import issue
from affectgraph.model.calls import USERS_SCOPES

BROWSERS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr",),
}


@pytest.fixture(scope="module")
def browser(request):
    """The Chromium or Firefox on PATH, or else the one that `playwright install` fetches."""
    expect.set_options(timeout=60_000)
    name = getattr(request, "param", "chromium")
    found = next(filter(None, map(shutil.which, BROWSERS[name])), None)
    channel = "moz-firefox" if found and name == "firefox" else None
    with sync_playwright() as playwright:
        yield playwright[name].launch(executable_path=found, channel=channel)


@pytest.fixture
def new_page(browser):
    errors, asked, contexts = [], [], []

    def make(**options):
        contexts.append(context := browser.new_context(**{"locale": "en-GB"} | options))
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda request: asked.append(request.url))
        return context.new_page()

    yield make
    for context in contexts:
        assert not any(page.evaluate("window.hacked") for page in context.pages)
        context.close()
    assert errors == []
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in asked)


@pytest.fixture
def visit(new_page, address, master):
    """Open a view of a user's memory, and wait until its charts are drawn too."""

    def at(memory, view, page=None, scopes=USERS_SCOPES, **values):
        page, place = page or new_page(), f"#/{view}" + f"?{urlencode(values)}" * bool(values)
        if page.url == "about:blank":
            token = issue(master, memory and memory.user, scopes)
            page.add_init_script(f"if (location.port) localStorage.token ??= '{token}'")
        page.goto(f"{address}/{place}")
        page.locator(f'#page[data-shown="{place}"]').wait_for()
        expect(page.locator(".chart:not([data-drawn])")).to_have_count(0)
        return page

    return at
